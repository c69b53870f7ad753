"""Opening a results.json or a history record of any format so far."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from reporter.errors import InputError
from reporter.results.record import Record
from reporter.results.results import FORMAT_VERSION, Results

T = TypeVar("T")
Stored = dict[str, Any]
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def read_results(data: bytes, name: str) -> Results:
    return _read(Results, _results_from_1, data, name)


def read_record(data: bytes, name: str) -> Record:
    return _read(Record, _record_from_1, data, name)


def _read(kind: type[T], from_1: Callable[[Stored], Stored], data: bytes, name: str) -> T:
    try:
        stored = json.loads(data)
        version = stored["format_version"]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{name}: it has format version {version}, and this reporter reads up to {FORMAT_VERSION}. "
                "Upgrade reporter."
            )
        return cast(T, _adapter(kind).validate_python(from_1(stored) if version == 1 else stored))
    except ValidationError as failure:
        error = failure.errors()[0]
        cause = f"{'.'.join(map(str, error['loc']))}: {error['msg'].lower()}"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cause = "it is not JSON with the keys of its format_version"
    raise InputError(f"{name}: this file is damaged or was not written by reporter ({cause}). Restore or remove it.")


def _record_from_1(old: Stored) -> Stored:
    record = old | {"format_version": 2, "as_of": old["created"][:10], "fingerprint": old["test_set"]}
    del record["test_set"]
    record["metrics"] = [row | {"class": None, "slice": None, "test_set": None} for row in old["metrics"]]
    return record | {"deciding_set": None, "passed": None, "drops": []}


def _results_from_1(old: Stored) -> Stored:
    new: Stored = old | {"format_version": 2, "fingerprint": old["test_set"], "as_of": old["created"][:10]}
    del new["test_set"]
    for key in ("metrics", "comparisons", "gates", "findings", "slices", "confusion", "changes", "curves", "examples"):
        new[key] = [row | {"test_set": None} for row in old[key]]
    for row in new["metrics"]:
        row |= {"run": None, "run_sd": None}
    for row in new["comparisons"]:
        if row["p_value"] is None:
            row["verdict"] = "untested"
    for gate in new["gates"]:
        gate["status"] = "passed" if gate["passed"] else "failed"
    new["behind_leader"] = [model for model in old["ranking"][1:] if model not in old["tied_with_leader"]]
    new["models"] = [model | {"runs": []} for model in old["models"]]
    new["history"] = list(map(_record_from_1, old["history"]))
    return new
