"""Sentences on how the files were read, so that no guess stays hidden."""

from collections.abc import Iterator

from reporter.config.project import Project
from reporter.core.text import count, percent, plain, quote, quoted
from reporter.data.load import Loaded
from reporter.results.rows import Finding, finding


def describe_reading(project: Project, loaded: Loaded) -> dict[str, str]:
    first, shared, problem = loaded.sources[0], loaded.shared, loaded.problem
    notes = {"Task": f"{problem.task.capitalize()}, {'' if project.config.task else 'because '}{loaded.plan.why}."}
    if problem.task == "binary":
        why = "as the config says" if project.config.positive else "by convention"
        notes["Positive class"] = f"{quote(problem.classes[problem.positive])}, {why}."
    holders = sum(bool(source.roles.actual) for source in loaded.sources)
    notes["Actual values"] = f"{quoted(first.roles.actual, 4)} in {first.name}" + (
        f"; the same in {count(holders - 1, 'other file')}." if holders > 1 else "."
    )
    if len(loaded.sources) > 1:
        notes["Join"] = f"By {quoted(first.roles.id)}." if first.roles.id else "By row order, as the files have no id."
    unused = dict.fromkeys(
        name
        for source in loaded.sources
        for name in source.names
        if name not in (*source.roles.assigned, *source.roles.extras.values())
    )
    used = {name for source in loaded.sources for name in source.roles.extras.values()}
    if names := [name for name in unused if name not in used and not name.startswith("Unnamed: ")]:
        notes["Unused columns"] = f"{quoted(names, 12)}."
    if "weight" in shared:
        notes["Weights"] = (
            f"{quoted(shared['weight'])}. Metrics, charts and confusion matrices are weighted; counts of rows are not."
        )
    if "fold" in shared:
        notes["Folds"] = (
            f"{quoted(shared['fold'])}. Values are pooled over all rows, and differences are tested over the folds."
        )
    return notes


def describe_models(project: Project, loaded: Loaded) -> list[str]:
    models = []
    for index, (model, outputs, threshold) in enumerate(
        zip(project.models, loaded.outputs, loaded.thresholds, strict=True)
    ):
        settings, regression = model.settings, loaded.problem.task == "regression"
        kind = {"probability": "probabilities", "logit": "logits", "rank": "rank scores"}[settings.scale]
        scores = [*outputs.probabilities.values(), *filter(None, [outputs.score])]
        parts = [f"{kind} from {quoted(scores, 3)}"] * bool(scores)
        if outputs.confidence:
            parts.append(f"the predicted class's probability from {quote(outputs.confidence)}")
        if threshold is not None:
            budget = ""
            if settings.threshold and (share := settings.threshold.top or settings.threshold.fpr):
                budget = (
                    f", which flags at most {percent(share)} of the "
                    f"{'rows' if settings.threshold.top else 'negatives'} here"
                )
            parts.append(f"positive from {plain(threshold)}{budget}")
        elif outputs.predicted:
            parts.insert(0, f"{'predictions' if regression else 'labels'} from {quoted(outputs.predicted, 3)}")
        elif loaded.problem.task == "multiclass":
            parts.append("the label is the most probable class")
        source = next(source for source in loaded.sources if index in source.roles.models)
        models.append(f"{source.name}: {'; '.join(parts)}.")
    return models


def input_findings(loaded: Loaded) -> Iterator[Finding]:
    if loaded.plan.doubtful:
        yield finding(
            "task_guessed",
            None,
            f"Whole numbers were read as {len(loaded.problem.classes)} classes",
            "If they are amounts, set “task: regression”; if classes, “task: multiclass” removes this note.",
        )
    names = [name for name in loaded.sources[0].names if name.lower() == "fold" and "fold" not in loaded.shared]
    if names and len(loaded.outputs) > 1:
        detail = (
            f"If these are cross-validation results, set “columns: {{fold: {names[0]}}}”, or the tests are too sure."
        )
        yield finding("unused_folds", None, f"The column “{names[0]}” is not used", detail)
