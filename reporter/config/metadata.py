"""A model's settings, from the config or from files."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from reporter.config import yaml_text
from reporter.config.encoding import decode
from reporter.config.inputs import Input
from reporter.config.locations import Location
from reporter.core.text import quote
from reporter.errors import InputError

# 010 and 1.10 stay text, since a number would lose their zeros.
NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(?P<fraction>(\.0|\.\d*[1-9])?|(\.\d+)?[eE][+-]?\d{1,2})")


def metadata_of(model: str, item: Input) -> dict[str, Any]:
    if not isinstance(item.settings.metadata, str):
        return {key: typed(value) for key, value in _flattened(item.settings.metadata, "")}
    prefix = f"{item.settings.name} " if item.settings.name else ""
    files = [m.location for m in item.metadata if "model" not in m.values or prefix + m.values["model"] == model]
    if not files:
        raise InputError(f"The model {quote(model)} has no file that matches its `metadata`. Add it.")
    if len(files) > 1 and not all(match.values for match in item.metadata):
        raise InputError(f"`metadata` of {quote(model)} matches {len(files)} files. Write {{model}} in place of *.")
    return common_settings([_read(file) for file in files])


def common_settings(mappings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Of a model's runs or test sets. A number is their mean, and other settings that differ are left out."""
    settings = {}
    for key in dict.fromkeys(key for mapping in mappings for key in mapping):
        values = [mapping[key] for mapping in mappings if key in mapping]
        if values.count(values[0]) == len(values):
            settings[key] = values[0]
        elif _are_numbers(values) and not re.search(r"seed$|^run$|random_state$", key):
            settings[key] = fmean(values)
    return settings


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def typed(value: Any) -> Any:
    if isinstance(value, str) and (match := NUMBER.fullmatch(value)):
        return float(value) if match["fraction"] else int(value)
    return value


def _read(file: Location) -> dict[str, Any]:
    if file.size() > yaml_text.MAX_BYTES:
        raise InputError(f"{file.name}: a metadata file has at most {yaml_text.MAX_BYTES:,} bytes. Is this data?")
    text, is_json = decode(file.read(), file.name), file.plain_name.suffix.lower() == ".json"
    try:
        value = json.loads(text, parse_constant=str) if is_json else yaml_text.parse(text, file.name).value
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name}: this is not valid JSON ({error}). Write it again.") from None
    if not isinstance(value, dict):
        raise InputError(f'{file.name}: a metadata file holds keys and values, as in {{"depth": 6}}.')
    return {key: item if is_json else typed(item) for key, item in _flattened(value, "")}


def _flattened(mapping: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
