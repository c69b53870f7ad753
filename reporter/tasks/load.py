"""From a project to its study."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from reporter.config.keys import Config
from reporter.config.metadata import metadata_of
from reporter.config.project import Project, refuse_unknown_models
from reporter.core.parts import Engine
from reporter.data import describe
from reporter.data.header import Header
from reporter.data.inventory import Inventory, take_inventory
from reporter.data.questions import worded_with
from reporter.data.reading import Reading
from reporter.data.runs_and_sets import Arrangement, arrange, is_training
from reporter.data.sample import evidence_of, samples_of
from reporter.data.study import Model, NamedSet, Study
from reporter.tasks.classification.reading import BINARY
from reporter.tasks.classification.thresholds import carried_over
from reporter.tasks.inference import Inferred, infer
from reporter.tasks.registry import TASKS


def load_study(project: Project, engine: Engine) -> Study:
    with worded_with(project.flags):
        inventory = take_inventory(project, engine, partial(_reading_of, project))
        arranged = arrange(project, inventory.tables)
        test_sets = [evidence_of(inventory, rosters) for rosters in arranged.test_sets.values()]
        inferred = _recognised(project, inventory.header) or infer(test_sets)
    names = list(arranged.models)
    refuse_unknown_models(project, names)
    models = [
        Model(name, first.input.settings.notes, metadata_of(name, first.input))
        for name, first in arranged.models.items()
    ]
    study = Study(
        task=inferred.task,
        models=models,
        baseline=project.config.baseline or names[0],
        test_sets=_named_sets(inventory, arranged, inferred),
        decide_on=arranged.decide_on,
        random_splits=arranged.random_splits,
        inputs=list({table.source.files[0]: table.source.info() for table in inventory.tables}.values()),
        caveats=[*project.caveats, *arranged.caveats],
        columns=describe.common_columns(inventory.tables),
        sliceable=describe.sliceable(inventory.tables),
    )
    return carried_over(study, project)


def _recognised(project: Project, header: Header) -> Inferred | None:
    """The task that the config names or implies, or that the first model's columns show."""
    config = project.config
    chosen = Inferred(config.task, "as the config says") if config.task else None
    for name, task in TASKS.items():
        for key in (key for key in task.reading.keys if _is_set(config, key)):
            chosen = chosen or Inferred(name, f"because the config sets “{key}”")
            if chosen.task != name:
                problem = f"this applies to a {name} task, and not to a {chosen.task} one. Remove it, or check `task`."
                raise project.error(tuple(key.split(".")), problem)
    if chosen:
        return chosen
    reasons = ((name, task.reading.recognises(header, config)) for name, task in TASKS.items())
    return next((Inferred(name, f"because {why}") for name, why in reasons if why), None)


def _is_set(config: Config, key: str) -> bool:
    """A role may also be named for one model alone."""
    owners = [config, *config.models] if key.startswith("columns.") else [config]
    return any(attrgetter(key)(owner) for owner in owners)


def _reading_of(project: Project, header: Header) -> Reading:
    """The tasks that only their values tell apart can all use the columns that a binary task would."""
    recognised = _recognised(project, header)
    return TASKS[recognised.task].reading if recognised else BINARY


def _named_sets(inventory: Inventory, arranged: Arrangement, inferred: Inferred) -> Sequence[NamedSet]:
    reading, note = TASKS[inferred.task].reading, f"{inferred.task.capitalize()}, {inferred.why}."
    return [
        NamedSet(name, is_training(name), partial(samples_of, inventory, rosters, reading, note))
        for name, rosters in arranged.test_sets.items()
    ]
