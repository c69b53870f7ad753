"""A config, checked and with its paths resolved. Every mistake in it is reported at once."""

import copy
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from reporter.config import yaml_text
from reporter.config.encoding import decode
from reporter.config.inputs import Input, find_inputs, names_models, of_test_sets, refuse_crowded, with_names
from reporter.config.keys import MAX_FILES, Config, File, Keys, Model
from reporter.config.locations import Location, expand, is_url
from reporter.config.yaml_text import Document, Place
from reporter.core.text import did_you_mean, quote
from reporter.errors import InputError

Mistakes = Iterator[tuple[Place, str]]
OTHER_NAMES = {"pr_auc": "average_precision", "auprc": "average_precision", "auc": "roc_auc", "sensitivity": "recall"}
AT_MOST_ONE = "{} is at most 1. Write a limit of 5% as 0.05."
EXPECTED = {
    "model_type": "expected keys and values, as in {key: value}",
    "dict_type": "expected keys and values, as in {key: value}",
    "list_type": "expected a list, as in [a, b]",
    "string_type": "expected text. Put quotes around text that holds { } [ ] or :",
    "float_parsing": "expected a number, with a decimal point, such as 0.95",
    "date_from_datetime_parsing": "expected a date as year, month and day, such as 2026-03-01",
    "string_pattern_mismatch": "expected memory, dask, or a scheduler's address such as tcp://host:8786",
}


@dataclass(frozen=True)
class Vocabulary:
    """The names that are known before any file is read."""

    tasks: Sequence[str]
    metrics: Sequence[str]
    shares: Collection[str]  # the metrics that are at most 1
    sections: Sequence[str]


@dataclass(frozen=True)
class Project:
    config: Config
    document: Document
    folder: Path
    models: Sequence[Input]  # one for each file, so a model with runs or test sets may have several
    truths: Sequence[Input]
    paths: Mapping[str, Path]  # history, dir, logo, css and templates, where set
    flags: Collection[str] = ()  # without a config file, the keys that a flag sets, such as columns.actual
    pasts: Sequence[Input] = ()  # one, or one for each test set
    caveats: Sequence[str] = ()  # sentences for page one, on the MLflow runs that were left out

    @property
    def inputs(self) -> list[Input]:
        """Every file and folder of data or metadata."""
        entries = {item.entry: item for item in self.models}.values()
        metadata = [replace(item, location=m.location, parts=[m.location]) for item in entries for m in item.metadata]
        return [*self.truths, *self.pasts, *self.models, *metadata]

    @property
    def local_files(self) -> list[Path]:
        """The files and folders that a build reads, and so must not write."""
        places = (where for item in self.inputs for where in (item.location, *item.parts))
        data = [Path(where.address) for where in dict.fromkeys(places) if not where.remote and where.frame is None]
        templates = list(self.paths["templates"].glob("*.html")) if "templates" in self.paths else []
        return [*data, *templates, *(self.paths[key] for key in ("logo", "css") if key in self.paths)]

    def spelled_as(self, metrics: Iterable[str]) -> "Project":
        return replace(self, config=self.config.spelled_as(metrics))

    def error(self, place: Place, message: str) -> InputError:
        return InputError(f"{self.document.at(place)}: {message}")


def read_project(path: Path, known: Vocabulary, settings: Sequence[str] = ()) -> Project:
    """Read a config file. `settings` are overrides such as `output.page_size=Letter`."""
    location = Location(str(path), str(path))
    if location.size() > yaml_text.MAX_BYTES:
        raise InputError(f"{path}: a config has at most {yaml_text.MAX_BYTES:,} bytes. Is this a data file?")
    document = yaml_text.parse(decode(location.read(), str(path)), str(path))
    if not isinstance(document.value, dict):
        raise InputError(
            f"{path}: a config holds keys and values, at least `models: [predictions.csv]`. "
            "To report on prediction files with no config, use `reporter compare`."
        )
    return make_project(document, Path(os.path.abspath(path)).parent, known, settings)


def make_project(
    document: Document,
    folder: Path,
    known: Vocabulary,
    settings: Sequence[str] = (),
    frames: Mapping[str, Any] | None = None,
    flags: Collection[str] = (),
) -> Project:
    """`frames` maps the paths that stand for in-memory tables to those tables."""
    for setting in settings:
        _override(document, setting)
    config = _validate(document)
    truths, pasts, models, caveats = _inputs(config, document, folder, frames or {})
    paths = _paths(config, document, folder)
    project = Project(config, document, folder, models, truths, paths, flags, pasts, caveats)
    _note(project, _contradictions(project, known))
    if document.mistakes:  # only the files can show that these are mistakes, but they very likely are
        _note(project, _unknown_metrics(config, known))
        _note(project, _unknown_models(config, _plain_names(project)))
    _raise_mistakes(document)
    return project


def refuse_unknown_models(project: Project, names: Sequence[str]) -> None:
    """Once the files have shown which models there are."""
    _note(project, _unknown_models(project.config, names))
    _raise_mistakes(project.document)


def _note(project: Project, mistakes: Mistakes) -> None:
    project.document.mistakes += [str(project.error(place, message)) for place, message in mistakes]


def _raise_mistakes(document: Document) -> None:
    mistakes = list(dict.fromkeys(document.mistakes))
    if len(mistakes) > 1:
        raise InputError("\n  ".join([f"{len(mistakes)} mistakes in the config:", *mistakes[:50]]))
    if mistakes:
        raise InputError(mistakes[0])


def _override(document: Document, setting: str) -> None:
    key, equals, text = setting.partition("=")
    place: Place = ()
    try:
        if not equals or not key:
            raise ValueError
        *steps, last = key.split(".")
        node = document.value
        for step in steps:
            at: Any = int(step) if isinstance(node, list) else step
            child = node[at] if isinstance(node, list) else node.get(at) or {}
            node[at] = node = {"path": child} if isinstance(child, str) else child
            place = (*place, at)
        at = int(last) if isinstance(node, list) else last
        node[at] = yaml_text.parse(text, f"--set {key}").value if text[:1] in ("[", "{", "'", '"') else text
    except (ValueError, IndexError):
        raise InputError(
            f"--set {setting}: write key=value, such as confidence=0.9 or models.0.threshold=0.4 (lists count from 0)."
        ) from None
    document.lines = {known: line for known, line in document.lines.items() if known[: len(place) + 1] != (*place, at)}


def _validate(document: Document) -> Config:
    """Note each mistake and validate again without it, so that the later checks still find theirs."""
    value = copy.deepcopy(document.value)
    for attempt in range(4):
        try:
            return Config.model_validate(value)
        except ValidationError as failure:
            errors = {_existing(value, error["loc"]): error for error in reversed(failure.errors())}
        for place, error in reversed(errors.items()):
            if attempt == 0:
                document.mistakes.append(f"{document.at(place)}: {_explain(error)}")
        for place in sorted(filter(None, errors), key=lambda p: [(isinstance(s, str), s) for s in p], reverse=True):
            node = value
            for step in place[:-1]:
                node = node[step]
            del node[place[-1]]
            document.dropped += [place] * isinstance(node, list)
    _raise_mistakes(document)
    raise AssertionError("a config failed validation with no mistake noted")


def _existing(value: Any, location: Place) -> Place:
    """The part of an error's location that is in the config as typed, short forms included."""
    place: Place = ()
    for step in location:
        steps = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
        if step in steps:
            value, place = value[step], (*place, step)
    return place


def _explain(error: Any) -> str:
    kind, key = error["type"], str(error["loc"][-1]) if error["loc"] else ""
    if kind == "extra_forbidden":
        return f"unknown key {quote(key)}. {_owner(error['loc'][:-1]).hint(key)}"
    if kind == "missing":
        return f"the key {quote(key)} is required. Add it."
    message = EXPECTED.get(kind) or error["msg"].removeprefix("Value error, ").replace("Input should be", "expected")
    found = f"found {quote(error['input'])}; " if isinstance(error["input"], str) else ""
    return f"{found}{message[0].lower()}{message[1:].replace(' after validation', '')}."


def _owner(place: Place) -> type[Keys]:
    """The group of keys that is valid at a place."""

    def inside(kind: Any) -> Iterator[type[Keys]]:
        with suppress(TypeError):
            if issubclass(kind, Keys):
                yield kind
        for argument in get_args(kind):
            yield from inside(argument)

    owner: type[Keys] = Config
    for step in place:
        if isinstance(step, str) and step in owner.model_fields:
            owner = next(inside(owner.model_fields[step].annotation), owner)
    return owner


@contextmanager
def _noting(document: Document, place: Place) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        document.mistakes.append(f"{document.at(place)}: {error}")


def _inputs(
    config: Config, document: Document, folder: Path, frames: Mapping[str, Any]
) -> tuple[list[Input], list[Input], list[Input], list[str]]:
    """The files of the truth, the past and the models, and sentences on what was left out."""

    def shared(key: str, file: File | None) -> list[Input]:
        with _noting(document, (key,)):
            files = find_inputs(file, (key,), folder, frames) if file else []
            if len({(item.run, item.test_set) for item in files}) < len(files):
                raise InputError("the pattern matches several files. Name one file, or a folder of parts.")
            return files
        return []

    truths, pasts, models = shared("truth", config.truth), shared("past", config.past), list[Input]()
    labels = {item.location for item in [*truths, *pasts]}
    caveats: list[str] = []
    for index, model in enumerate(config.models):
        with _noting(document, ("models", index)):
            files, left_out = _model_inputs(model, ("models", index), folder, frames)
            caveats += left_out
            gated = any(gate.depends_on_baseline for gate in config.gates)
            if (
                index == 0
                and gated
                and not config.baseline
                and model.path not in frames
                and names_models(model, folder)
            ):
                raise InputError("a pattern supplies the first model, and gates depend on it. Name the `baseline:`.")
            files = [item for item in files if item.location not in labels] or files
            refuse_crowded(files)
            models += files
    if len(models) > MAX_FILES:
        document.mistakes.append(f"{document.at(('models',))}: the limit is {MAX_FILES:,} files in a report.")
    wanted = config.test_sets
    return of_test_sets(truths, wanted), of_test_sets(pasts, wanted), of_test_sets(with_names(models), wanted), caveats


def _model_inputs(model: Model, entry: Place, folder: Path, frames: Mapping[str, Any]) -> tuple[list[Input], list[str]]:
    if not model.mlflow:
        return find_inputs(model, entry, folder, frames), []
    from reporter.config.mlflow_runs import mlflow_inputs

    return mlflow_inputs(model, model.mlflow, entry, folder)


def _paths(config: Config, document: Document, folder: Path) -> dict[str, Path]:
    paths = {}
    for key in ("history", "dir", "logo", "css", "templates"):
        if text := getattr(config if key == "history" else config.output, key):
            with _noting(document, ("history",) if key == "history" else ("output", key)):
                if is_url(expand(text)):
                    raise InputError("this must be a local path, not a URL.")
                path = paths[key] = folder / expand(text)
                if (key in ("logo", "css") and not path.is_file()) or (key == "templates" and not path.is_dir()):
                    raise InputError(f"{quote(text)} does not exist. Paths are relative to the config file.")
    return paths


def _plain_names(project: Project) -> list[str]:
    """The models' names if no file holds several; none unless every entry was found."""
    typed = project.document.value.get("models")
    complete = len({item.entry for item in project.models}) == (len(typed) if isinstance(typed, list) else 1)
    return list(dict.fromkeys(item.name for item in project.models)) if complete else []


def _unknown(place: Place, kind: str, value: str | None, choices: Sequence[str]) -> Mistakes:
    if value is not None and value not in choices:
        yield place, f"there is no {kind} {quote(value)}. {did_you_mean(OTHER_NAMES.get(value, value), choices)}"


def _unknown_models(config: Config, names: Sequence[str]) -> Mistakes:
    if not names:
        return
    yield from _unknown(("baseline",), "model", config.baseline, names)
    for index, gate in enumerate(config.gates):
        yield from _unknown(("gates", index, "model"), "model", gate.model, [*names, "best"])
        if gate.relative and (len(names) == 1 or gate.model == (config.baseline or names[0])):
            yield ("gates", index), "this compares the baseline with itself. Use min or max, or gate another model."


def _unknown_metrics(config: Config, known: Vocabulary) -> Mistakes:
    metrics = [*known.metrics, *config.measures, *(grade.column.lower() for grade in config.columns.grades or [])]
    yield from _unknown(("primary_metric",), "metric", config.primary_metric, metrics)
    for index, name in enumerate(config.metrics):
        yield from _unknown(("metrics", index), "metric", name, metrics)
    for index, gate in enumerate(config.gates):
        yield from _unknown(("gates", index, "metric"), "metric", gate.metric, metrics)
        if gate.metric in known.shares and gate.exceeds_one:
            yield ("gates", index), AT_MOST_ONE.format(gate.metric)


def _contradictions(project: Project, known: Vocabulary) -> Mistakes:
    config = project.config
    yield from _unknown(("task",), "task", config.task, known.tasks)
    for index, name in enumerate(config.output.sections or []):
        yield from _unknown(("output", "sections", index), "section", name, known.sections)
    for index, gate in enumerate(config.gates):
        if gate.max_drop is not None and not config.history:
            yield ("gates", index), "max_drop compares with earlier builds. Add `history: FOLDER` to keep them."
    if config.history and not (config.task and config.primary_metric):
        yield ("history",), "a history needs `task` and `primary_metric` stated, so that no run infers others."
