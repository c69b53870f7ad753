"""The sample files of lm-evaluation-harness, which hold a record for each item and filter."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import pyarrow as pa

from reporter.core.text import quoted
from reporter.data.classes import is_number
from reporter.data.formats.reader import HEAD_ROWS, Reader
from reporter.data.values import arrow

ID, FILTER, METRICS = "doc_id", "filter", "metrics"
TEXTS = {"prompt": ("arguments.gen_args_0.arg_0", "arguments"), "target": ("target",), "answer": ("filtered_resps",)}
# Files from before `metrics` was written have their grades under any other key.
OWN_KEYS = {
    ID,
    FILTER,
    "doc",
    "target",
    "arguments",
    "resps",
    "filtered_resps",
    "doc_hash",
    "prompt_hash",
    "target_hash",
}
LOWER_IS_BETTER = {
    *("brier_score", "ter", "wer", "likelihood_diff", "pct_stereotype", "pct_invalid", "pct_male_preferred"),
    *("pct_female_preferred", "difference_male_female", "perspective_api_toxicity_score"),
}
RENAMED = {"perplexity": "log_likelihood"}  # which is what a record holds; only the harness's total is a perplexity


def holds_samples(table: Reader) -> bool:
    if ID not in table.names:
        return False
    return "filtered_resps" in table.names or (METRICS in table.names and FILTER in table.names)


class HarnessSamples(Reader):
    """The columns of a table, with their roles. A file without `filter` gets one that numbers an item's records."""

    def __init__(self, table: Reader) -> None:
        super().__init__(table.request)
        self.table, self.decimal, self.brief = table, table.decimal, table.brief
        self.stored = {RENAMED.get(name, name): name for name in table.names}
        self.names = list(dict.fromkeys([*self.stored, FILTER]))
        metrics = self._metrics()
        grades = [RENAMED.get(name, name) for name in metrics if self._is_number(name)]
        self.notes = [*table.notes, "samples of lm-evaluation-harness"]
        if skipped := [name for name in metrics if RENAMED.get(name, name) not in grades]:
            self.notes.append(f"skips {quoted(skipped)}, as that is not one number for each item")
        self.roles = {
            "id": [ID],
            "variant": [FILTER],
            "grades": grades,
            "lower": [name for name in grades if name in LOWER_IS_BETTER],
            "item_hash": ["doc_hash"] if "doc_hash" in self.names else [],
            **{role: [name for name in names if name in self.names][:1] for role, names in TEXTS.items()},
        }

    def _first_rows(self, name: str) -> Any:
        return self.table.columns([name], rows=HEAD_ROWS)[0]

    def _metrics(self) -> list[str]:
        if METRICS in self.names and arrow.is_list((listed := self._first_rows(METRICS)).type):
            return list(dict.fromkeys(name for names in listed.to_pylist() for name in names or []))
        return [name for name in self.table.names if name.split(".")[0] not in {*OWN_KEYS, METRICS}]

    def _is_number(self, name: str) -> bool:
        """Corpus metrics such as BLEU keep lists or texts in each record, and `bypass` keeps nothing."""
        if name not in self.table.names or (column := self._first_rows(name)).null_count == len(column):
            return False
        if arrow.is_text(column):  # older versions wrote NumPy's numbers as text
            return all(
                text.lower() in ("true", "false") or is_number(text) for text in filter(None, column.to_pylist())
            )
        return not pa.types.is_nested(column.type)

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        stored = list(dict.fromkeys(self.stored.get(name, ID) for name in names))
        columns = dict(zip(stored, self.table.columns(stored, (), rows), strict=True))
        return [columns[self.stored[name]] if name in self.stored else _occurrences(columns[ID]) for name in names]

    def place(self, row: int) -> str:
        return self.table.place(row)


def _occurrences(ids: Any) -> Any:
    seen: Counter[Any] = Counter()
    numbers = []
    for item in ids.to_pylist():
        seen[item] += 1
        numbers.append(str(seen[item]))
    return pa.array(numbers, pa.string())
