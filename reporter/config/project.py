"""A config, checked and with its paths resolved. Every mistake in it is reported at once."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from reporter.config import yaml_text
from reporter.config.encoding import decode
from reporter.config.folders import parts_of
from reporter.config.keys import MAX_MODELS, Config, File, Keys, Model
from reporter.config.locations import Location, expand, is_url, locate
from reporter.config.patterns import distinct_names, matches
from reporter.config.yaml_text import Document, Place
from reporter.core.text import did_you_mean, quote
from reporter.errors import InputError
from reporter.report import section_titles
from reporter.tasks.registry import TASKS, catalogue

OTHER_NAMES = {"pr_auc": "average_precision", "auprc": "average_precision", "auc": "roc_auc", "sensitivity": "recall"}
EXPECTED = {
    "model_type": "expected keys and values, as in {key: value}",
    "dict_type": "expected keys and values, as in {key: value}",
    "list_type": "expected a list, as in [a, b]",
    "string_type": "expected text. Put quotes around text that holds { } [ ] or :",
    "float_parsing": "expected a number, with a decimal point, such as 0.95",
    "string_pattern_mismatch": "expected memory, dask, or a scheduler's address such as tcp://host:8786",
}


@dataclass(frozen=True)
class Input:
    """A prediction file or the truth file."""

    name: str
    settings: Model
    location: Location
    parts: list[Location]


@dataclass
class Project:
    config: Config
    document: Document
    folder: Path
    models: list[Input] = field(default_factory=list)
    truth: Input | None = None
    paths: dict[str, Path] = field(default_factory=dict)  # history, dir, logo, css and templates, where set

    @property
    def inputs(self) -> list[Input]:
        return [self.truth, *self.models] if self.truth else self.models

    @property
    def local_files(self) -> list[Path]:
        """The files and folders that a build reads, and so must not write."""
        places = (where for item in self.inputs for where in (item.location, *item.parts))
        data = [Path(where.address) for where in places if not where.remote and where.frame is None]
        templates = list(self.paths["templates"].glob("*.html")) if "templates" in self.paths else []
        return [*data, *templates, *(self.paths[key] for key in ("logo", "css") if key in self.paths)]

    @property
    def baseline(self) -> int:
        return [model.name for model in self.models].index(self.config.baseline or self.models[0].name)

    def error(self, place: Place, message: str) -> InputError:
        return InputError(f"{self.document.at(place)}: {message}")


def read_project(path: Path, settings: Sequence[str] = (), extra_metrics: Iterable[str] = ()) -> Project:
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
    return make_project(document, Path(os.path.abspath(path)).parent, settings, extra_metrics=extra_metrics)


def make_project(
    document: Document,
    folder: Path,
    settings: Sequence[str] = (),
    frames: Mapping[str, Any] | None = None,
    extra_metrics: Iterable[str] = (),
) -> Project:
    """`frames` maps the paths that stand for in-memory tables to those tables."""
    for setting in settings:
        _override(document, setting)
    config = _validate(document)
    project = Project(config, document, folder)
    if not any(mistake.startswith(document.at(("models",)) + ":") for mistake in document.mistakes):
        _resolve(project, frames or {})
    for place, message in _contradictions(project, [*catalogue(), *extra_metrics, *config.measures]):
        document.mistakes.append(str(project.error(place, message)))
    _raise_mistakes(document)
    return project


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


def _resolve(project: Project, frames: Mapping[str, Any]) -> None:
    config, document = project.config, project.document

    @contextmanager
    def noting(*place: str | int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            document.mistakes.append(str(project.error(place, str(error))))

    def find(file: File) -> tuple[list[Location], bool]:
        if file.path in frames:
            return [Location(file.path, file.path, frames[file.path])], False
        found = matches(path := expand(file.path), project.folder)
        return found or [locate(path, project.folder)], found is not None

    found: list[tuple[Model, Location, list[Location]]] = []
    if config.truth:
        with noting("truth"):
            truths, _ = find(config.truth)
            if len(truths) > 1:
                raise InputError("the pattern matches several files. Name one file, or a folder of parts.")
            project.truth = Input("truth", Model(**dict(config.truth)), truths[0], parts_of(truths[0]))
    for index, model in enumerate(config.models):
        with noting("models", index):
            locations, pattern = find(model)
            if (
                pattern
                and index == 0
                and not config.baseline
                and any(not gate.model or gate.relative for gate in config.gates)
            ):
                raise InputError("a pattern supplies the first model, and gates depend on it. Name the `baseline:`.")
            if pattern and project.truth:
                locations = [where for where in locations if where != project.truth.location] or locations
            if len(locations) > 1 and model.name:
                raise InputError(f"the pattern matches {len(locations)} files, which cannot share a name. Remove it.")
            if len(found) + len(locations) > MAX_MODELS:
                raise InputError(f"the limit is {MAX_MODELS} models in a report. Narrow the pattern.")
            found += [(model, where, parts_of(where)) for where in locations]
    unnamed = iter(_default_names([(model, where) for model, where, _ in found if not model.name]))
    project.models = [Input(model.name or next(unnamed), model, where, parts) for model, where, parts in found]

    for key in ("history", "dir", "logo", "css", "templates"):
        if text := getattr(config if key == "history" else config.output, key):
            with noting(*(["history"] if key == "history" else ["output", key])):
                if is_url(text := expand(text)):
                    raise InputError("this must be a local path, not a URL.")
                path = project.paths[key] = project.folder / text
                if (key in ("logo", "css") and not path.is_file()) or (key == "templates" and not path.is_dir()):
                    raise InputError(f"{quote(text)} does not exist. Paths are relative to the config file.")


def _default_names(models: list[tuple[Model, Location]]) -> list[str]:
    """Models that share a file are named after their columns."""
    files = list(dict.fromkeys(where for _, where in models))
    names = dict(zip(files, distinct_names(files) if files else [], strict=True))
    shared = {where for where in files if sum(other == where for _, other in models) > 1}
    return [
        (where in shared and (model.columns.predicted or model.columns.score)) or names[where]
        for model, where in models
    ]


def _contradictions(project: Project, metrics: list[str]) -> Iterator[tuple[Place, str]]:
    config = project.config
    typed = project.document.value.get("models")  # names can be checked only if every model was found
    complete = len({id(model.settings) for model in project.models}) == (len(typed) if isinstance(typed, list) else 1)
    names = [model.name for model in project.models]

    def unknown(place: Place, kind: str, value: str | None, choices: Sequence[str]) -> Iterator[tuple[Place, str]]:
        if value is not None and value not in choices and (complete or kind != "model"):
            yield place, f"there is no {kind} {quote(value)}. {did_you_mean(OTHER_NAMES.get(value, value), choices)}"

    for name in sorted({name for name in names if names.count(name) > 1}):
        yield ("models",), f"two models are called {quote(name)}. Give each its own `name:`."
    yield from unknown(("baseline",), "model", config.baseline, names)
    yield from unknown(("primary_metric",), "metric", config.primary_metric, metrics)
    for index, name in enumerate(config.metrics):
        yield from unknown(("metrics", index), "metric", name, metrics)
    for index, name in enumerate(config.output.sections or []):
        yield from unknown(
            ("output", "sections", index),
            "section",
            name,
            list(section_titles(task.presentation for task in TASKS.values())),
        )
    for index, gate in enumerate(config.gates):
        yield from unknown(("gates", index, "metric"), "metric", gate.metric, metrics)
        yield from unknown(("gates", index, "model"), "model", gate.model, [*names, "best"])
        limits = (gate.min, gate.max, gate.max_regression)
        if (
            gate.metric in catalogue()
            and catalogue()[gate.metric].unit == "share"
            and any((limit or 0) > 1 for limit in limits)
        ):
            yield ("gates", index), f"{gate.metric} is at most 1. Write a limit of 5% as 0.05."
        if gate.relative and complete and (len(names) == 1 or gate.model == (config.baseline or names[0])):
            yield ("gates", index), "this compares the baseline with itself. Use min or max, or gate another model."
    if config.history and not (config.task and config.primary_metric):
        yield ("history",), "a history needs `task` and `primary_metric` stated, so that no run infers others."
    if config.task == "multilabel" and not config.classes:
        yield ("task",), "a multilabel task needs `classes`, such as `classes: [cat, dog]`."
