"""From a project to its study."""

from reporter.config.project import Project
from reporter.core.parts import Engine
from reporter.data import describe
from reporter.data.load import load
from reporter.data.study import Model, NamedSet, Run, Sample, Study


def load_study(project: Project, engine: Engine) -> Study:
    loaded = load(project, engine)
    task, readings = loaded.problem.task, describe.describe_models(project, loaded)
    runs = []
    for index, (model, own) in enumerate(zip(project.models, loaded.outputs, strict=True)):
        scored, threshold = bool(own.score or own.probabilities or own.confidence), loaded.thresholds[index]
        gives = {
            "predicted": own.predicted or threshold is not None or task == "multiclass",
            "scores": scored,
            "probabilities": scored and model.settings.scale != "rank",
        }
        outputs = frozenset(kind for kind, given in gives.items() if given)
        counts = loaded.predicted_rows[index], loaded.unlabelled_rows[index]
        runs.append(Run(model.name, None, outputs, model.settings.scale, threshold, *counts, readings[index]))
    sample = Sample(
        parts=loaded.parts,
        problem=loaded.problem,
        runs=runs,
        rows=loaded.rows,
        labelled_rows=loaded.known_rows,
        left_out=loaded.left_out,
        fingerprint=loaded.test_set,
        roles=loaded.shared,
        dated=any(source.dated for source in loaded.sources),
        folds_per_repeat=loaded.folds_per_repeat(),
        searchable=loaded.searchable,
        inputs=list({source.files[0]: source.info() for source in loaded.sources}.values()),
        reading=describe.describe_reading(project, loaded),
        findings=list(describe.input_findings(loaded)),
    )
    models = [Model(model.name, model.settings.notes, model.settings.metadata) for model in project.models]
    return Study(
        task,
        models,
        models[project.baseline].name,
        [NamedSet(None, False, lambda: iter([sample]))],
        None,
        False,
        sample.inputs,
    )
