"""The files that the config's entries stand for."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reporter.config.folders import parts_of
from reporter.config.keys import MAX_MODELS, File, Model
from reporter.config.locations import Location, expand
from reporter.config.patterns import Match, distinct_names, is_pattern, matches
from reporter.config.yaml_text import Place
from reporter.core.text import natural
from reporter.errors import InputError

IN_MEMORY = " (in memory)"  # ends the path that stands for a table


@dataclass(frozen=True)
class Input:
    """A file or a folder of parts. A model with runs or test sets in its path has several."""

    name: str
    named: bool  # by the config or a placeholder, and not just after the file
    entry: Place  # in the config
    settings: Model
    location: Location
    parts: Sequence[Location]
    family: Location  # what the files of one model share
    run: str | None
    test_set: str | None
    metadata: Sequence[Match]  # every file that the entry's `metadata` stands for


def find_inputs(file: File, entry: Place, folder: Path, frames: Mapping[str, Any]) -> list[Input]:
    """`frames` maps the paths that stand for in-memory tables to those tables."""
    settings = file if isinstance(file, Model) else Model(**{key: getattr(file, key) for key in File.model_fields})
    if file.path in frames:
        plain = file.path.removesuffix(IN_MEMORY)
        found = [Match(Location(file.path, file.path, frames[file.path]), Location(plain, plain))]
    else:
        found = matches(expand(file.path), folder)
    metadata = matches(expand(settings.metadata), folder) if isinstance(settings.metadata, str) else []
    inputs = []
    for match in found:
        model, run, test_set = (match.values.get(key) for key in ("model", "run", "test_set"))
        name = " ".join(filter(None, [settings.name, model]))
        parts = parts_of(match.location)
        inputs.append(
            Input(name, bool(name), entry, settings, match.location, parts, match.family, run, test_set, metadata)
        )
    return sorted(inputs, key=lambda item: natural(item.name))


def names_models(model: Model, folder: Path) -> bool:
    """Whether an entry's path leaves it to the files that exist which models there are."""
    path = expand(model.path)
    return bool(model.mlflow or (is_pattern(path, folder) and re.search(r"[*?[]|\{model\}", path)))


def of_test_sets(inputs: Sequence[Input], wanted: Sequence[str]) -> list[Input]:
    """Files of other test sets are not read, unless that would hide a misspelt name or leave a model with none."""
    present = {item.test_set for item in inputs}
    if not wanted or not present.issuperset(wanted):
        return list(inputs)
    kept = [item for item in inputs if item.test_set is None or item.test_set in wanted]
    return kept if len({item.name for item in kept}) == len({item.name for item in inputs}) else list(inputs)


def refuse_crowded(inputs: Sequence[Input]) -> None:
    """Of one entry of `models`."""
    places = Counter((item.name, item.run, item.test_set) for item in inputs if item.named)
    for (name, _, _), files in places.items():
        if files > 1:
            raise InputError(
                f"the pattern matches {files} files, which cannot share the name '{name}'. Remove the name, or tell "
                "them apart in the path with {model}, {run} or {test_set}."
            )
    if len({item.name or item.family for item in inputs}) > MAX_MODELS:
        raise InputError(f"the limit is {MAX_MODELS} models in a report. Narrow the pattern.")


def with_names(inputs: Sequence[Input]) -> list[Input]:
    """A model without a name is called after its file; models that share a file, after their columns."""
    entries: dict[Location, set[Place]] = {}
    for item in inputs:
        if not item.named:
            entries.setdefault(item.family, set()).add(item.entry)
    names = dict(zip(entries, distinct_names(list(entries)), strict=True))

    def name(item: Input) -> str:
        column = item.settings.columns.predicted or item.settings.columns.score
        return column if column and len(entries[item.family]) > 1 else names[item.family]

    return [item if item.named else replace(item, name=name(item)) for item in inputs]
