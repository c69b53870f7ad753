"""Inspect's logs as a table with a row for each sample and epoch. An .eval log is a zip of JSON files."""

import hashlib
import io
import math
import sys
from collections.abc import Collection, Sequence
from typing import Any

from reporter.config.compression import MAX_BYTES, refuse_expansion
from reporter.core.text import quote, quoted
from reporter.data.formats.reader import Reader, Request
from reporter.data.formats.records import column_at, load_json, paths_in

LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
COSTS = ("total_time", "total_tokens", "total_cost")
HEADER, SUMMARIES = "header.json", "summaries.json"
HASHED_CHARACTERS = 200  # an .eval log's summaries keep only the start of a long input
Record = dict[str, Any]


def is_log(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("eval"), dict) and "task" in value["eval"]


def open_archive(data: bytes, request: Request) -> Reader:
    """The summaries hold all that is needed, without the samples' transcripts."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    def member(name: str) -> Any:
        refuse_expansion(archive.getinfo(name).file_size, len(data), request.name, MAX_BYTES)
        return load_json(archive.read(name).decode(errors="replace"), request)

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if not {HEADER, SUMMARIES} <= set(archive.namelist()):
            return InspectLog({"status": "started"}, request)
        return InspectLog({**member(HEADER), "samples": member(SUMMARIES)}, request)
    except (zipfile.BadZipFile, ZstdError, RuntimeError) as error:
        raise request.error(f"the log is damaged or cut off ({error}). Copy it again.") from None


class InspectLog(Reader):
    def __init__(self, log: Record, request: Request) -> None:
        super().__init__(request)
        self._refuse_unfinished(log)
        self.notes.append("Inspect log")
        try:
            # A sample that was run again is listed again, and the last entry counts.
            samples = list({(str(sample["id"]), sample["epoch"]): sample for sample in log["samples"]}.values())
            self.records = [_record(sample, log["eval"]) for sample in samples]
            grades = self._add_grades([_scores(sample) for sample in samples], log)
        except (AttributeError, KeyError, TypeError) as error:
            raise self.error(f"this is not a log as Inspect writes it ({type(error).__name__}: {error}).") from None
        self.paths = paths_in(self.records)
        self.set_nested_names(self.paths)
        costs = [name for name in COSTS if all(record[name] is not None for record in self.records)]
        self.roles = {
            "id": ["id"],
            "attempt": ["epoch"],
            "model": ["model"],
            "grades": [*grades, *costs] if grades else [],
            "lower": costs,
            "item_hash": ["input_hash"],
            "prompt": ["input"],
            "target": ["target"],
            "answer": ["output"],
        }

    def _refuse_unfinished(self, log: Record) -> None:
        if (status := log.get("status", "started")) != "success":
            raise self.error(
                f"the log's status is {quote(status)} and not 'success', so samples may be missing. "
                "Finish it with `inspect eval-retry`."
            )
        if log.get("invalidated"):
            raise self.error("some of the log's samples were invalidated. Run them again with `inspect eval-retry`.")
        if not log.get("samples"):
            raise self.error("the log holds no samples. Run the evaluation without `--no-log-samples`.")

    def _add_grades(self, scores: Sequence[Record], log: Record) -> list[str]:
        """A column for each score, that of the log's headline first. Gives their names."""
        headline = (log.get("results") or {}).get("headline") or {}
        leading = {headline.get("scorer"), f"{headline.get('scorer')}.{headline.get('score')}"}
        names = sorted(dict.fromkeys(name for own in scores for name in own), key=lambda name: name not in leading)
        grades, skipped = [], []
        for name in names:
            values = [own.get(name) for own in scores]
            if all(_as_number(value) is None for value in values):
                skipped.append(name)
                continue
            grades.append(column := f"scores.{name}" if name in self.records[0] else name)
            for record, value in zip(self.records, values, strict=True):
                record[column] = None if value is None else _as_number(value) or 0.0  # as Inspect counts other text
        if skipped:
            self.notes.append(f"skips {quoted(skipped)}, as that is not one number for each item")
        if reducers := set(log["eval"].get("config", {}).get("epochs_reducer") or []) - {"mean"}:
            self.notes.append(f"epochs are averaged, and not reduced by {quoted(sorted(reducers))}")
        return grades

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        return [column_at(self.records[:rows], self.paths[self.names.index(name)]) for name in names]

    def place(self, row: int) -> str:
        return f"sample {quote(self.records[row]['id'])}, epoch {self.records[row]['epoch']}"


def _record(sample: Record, evaluation: Record) -> Record:
    prompt = " ".join(_text(sample.get("input")).split())
    answers = (score.get("answer") for score in (sample.get("scores") or {}).values())
    usages = (sample.get("model_usage") or {}).values()
    totals = {key: [usage.get(key) for usage in usages] for key in ("total_tokens", "total_cost")}
    return {
        "id": str(sample["id"]),
        "epoch": sample["epoch"],
        "model": evaluation.get("model"),
        "task": evaluation["task"],
        "input": prompt,
        "input_hash": hashlib.sha256(prompt[:HASHED_CHARACTERS].encode(errors="replace")).hexdigest(),
        "target": _text(sample.get("target")),
        "output": (sample.get("output") or {}).get("completion") or next(filter(None, answers), ""),
        "metadata": sample.get("metadata") or None,
        "total_time": sample.get("total_time"),
        **{key: sum(parts) if parts and None not in parts else None for key, parts in totals.items()},
    }


def _text(content: Any) -> str:
    """Of a text, a chat message, one of its parts, or a list of these."""
    if isinstance(content, list):
        return " ".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("content") or content.get("text"))
    return str(content or "")


def _scores(sample: Record) -> Record:
    """A scorer that gives a mapping has a score for each key."""
    scores: Record = {}
    for scorer, score in (sample.get("scores") or {}).items():
        value = score["value"]
        scores |= {f"{scorer}.{key}": own for key, own in value.items()} if isinstance(value, dict) else {scorer: value}
    return scores


def _as_number(value: Any) -> float | None:
    """By the rule of Inspect's `value_to_float`. NaN marks a sample that was not scored."""
    if not isinstance(value, str):
        return float(value) if isinstance(value, int | float) else None
    try:
        return float(value) if math.isfinite(float(value)) else None
    except ValueError:
        return LETTERS.get(value, WORDS.get(value.lower()))
