"""One file's raw columns as checked numbers and codes. A missing cell becomes a null."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config.keys import MAX_GROUPS, Model
from reporter.core.arrays import Array, each
from reporter.core.text import quote, quoted
from reporter.data import conventions
from reporter.data.classes import present
from reporter.data.plan import Plan
from reporter.data.sources import Piece, Source
from reporter.data.survey import Seen, blaming, spread
from reporter.data.values import arrow, cells, dates
from reporter.data.values.cells import CellError
from reporter.data.values.hashing import hash_text, mix
from reporter.data.values.ids import ids
from reporter.data.values.numbers import ends_in_sum, numbers

ID_SEPARATOR = "\x1f"
ROUNDING = 1e-6


@dataclass(frozen=True)
class Field:
    """A column of the encoded table. `item` is a class's index, or the name of a fold or slice column."""

    role: str
    columns: tuple[str, ...]
    model: int | None = None
    item: int | str = 0

    @property
    def key(self) -> str:
        return f"{self.role}:{self.model}:{self.item}"


def fields(source: Source) -> Iterator[Field]:
    roles = source.roles
    if roles.id:
        yield Field("id", tuple(roles.id))
    yield from (Field("actual", (name,), item=k) for k, name in enumerate(roles.actual))
    for role, names in roles.shared.items():
        if role == "fold":
            yield from (Field(role, (name,), item=k) for k, name in enumerate(names))
        else:
            yield Field(role, tuple(names))
    for model, outputs in roles.models.items():
        yield from (Field("predicted", (name,), model, k) for k, name in enumerate(outputs.predicted))
        scores = [*outputs.probabilities.values(), *filter(None, [outputs.score, outputs.confidence])]
        yield from (Field("score", (name,), model, k) for k, name in enumerate(scores))
    yield from (Field("slice", (column,), item=name) for name, column in roles.extras.items())
    yield from (Field("witness", (name,), item=conventions.kin(name)) for name in roles.witnesses)


@dataclass(frozen=True)
class Encoder:
    source: Source
    at: int  # the source's index
    plan: Plan
    seen: Seen
    models: list[Model]

    def __call__(self, piece: Piece, offset: int) -> Any:
        raw = dict(piece.columns)
        for name in filter(None, (outputs.vector for outputs in self.source.roles.models.values())):
            with blaming(self.source, offset, name):
                raw |= {f"{name}[{k}]": entry for k, entry in enumerate(spread(raw[name]))}
        position = np.arange(offset, offset + piece.rows)

        def encode(field: Field) -> dict[str, Any]:
            with blaming(self.source, offset, field.columns[0]):
                columns = [raw[name] if piece.rows else pa.array([], pa.string()) for name in field.columns]
                column = arrow.single(self._encode(field, columns))
            return {field.key: column} | ({"hash": pa.array(hash_text(column))} if field.role == "id" else {})

        table = {"position": pa.array(position)}
        for encoded in each(encode, list(fields(self.source)), piece.rows):
            table |= encoded
        for model in self.source.roles.models:
            self._check_model(table, model, offset)
        return pa.table(table if "hash" in table else table | {"hash": pa.array(mix(position))})

    def _encode(self, field: Field, columns: list[Any]) -> Any:
        source, column, name = self.source, columns[0], field.columns[0]
        kind = self.seen.get((field.role, name), set())
        if field.role == "witness":
            if pa.types.is_dictionary(column.type):
                values, index = arrow.distinct(column)
                return self._encode(field, [values]).take(index)
            return pa.array(hash_text(ids(arrow.as_text(column), source.decimal).fill_null("")))
        if field.role in ("id", "cluster"):
            parts = [ids(part, source.decimal) for part in columns]
            text = pc.binary_join_element_wise(*parts, ID_SEPARATOR) if len(parts) > 1 else parts[0]
            return text if field.role == "id" else pa.array(hash_text(text), mask=arrow.to_numpy(text.is_null()))
        if field.role == "fold" or (field.role == "slice" and kind):
            column = pc.utf8_slice_codeunits(arrow.as_text(column), 0, 7) if "months" in kind else column
            return self._groups(column, keep_empty=field.role == "slice")
        if field.role == "time" and source.dated:
            return dates.seconds(column, source.options.date_format)
        if field.role in ("actual", "predicted") and self.plan.problem.task != "regression":
            return self._codes(column, self.plan.codes[self.at, name])
        has_limits = field.role == "slice" or (field.model is not None and self.models[field.model].threshold)
        if has_limits and column.type == pa.float32():
            column = arrow.as_text(column)  # widened directly, 0.7 would fall just short of a limit of 0.7
        values = numbers(column, source.decimal, stated=bool(source.options.decimal))
        if field.role == "weight":
            _refuse_outside(values, 0, np.inf, "a weight cannot be negative. Correct the cell.")
        if field.role == "score" and self.models[field.model or 0].scale == "probability":
            fix = (
                "Divide percentages by 100. "
                "For logits set the model's `scale: logit`, and for other scores `scale: rank`."
            )
            hint = " If these are amounts, set `task: regression`." * (self.plan.problem.task == "binary")
            _refuse_outside(values, -ROUNDING, 1 + ROUNDING, f"a probability lies between 0 and 1. {fix}{hint}")
        return values

    def _groups(self, column: Any, keep_empty: bool) -> Any:
        values, index = arrow.distinct(column)
        if len(values) > MAX_GROUPS:
            raise CellError(
                0,
                f"it has {len(values):,} distinct values, and the limit is {MAX_GROUPS:,} groups. "
                "Choose a coarser column.",
            )
        labels = arrow.labels_of(values, self.source.decimal)
        usable = present(labels)
        labels = [label if label in usable else "" for label in labels]
        names = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        codes = pa.array([names[label] if label or keep_empty else None for label in labels], pa.int16())
        return pa.DictionaryArray.from_arrays(codes.take(index), pa.array(list(names), pa.string()))

    def _codes(self, column: Any, codes: dict[str, int | None]) -> Any:
        values, index = arrow.distinct(column)
        labels = arrow.labels_of(values, self.source.decimal)
        for position, label in enumerate(labels):
            if label not in codes:
                problem = self.plan.problem
                fix = f"is none of the classes {quoted(problem.classes)}. Correct the cell, or list all the `classes`."
                if problem.task == "multilabel" or cells.SPREADSHEET_ERROR.fullmatch(label):
                    fix = f"is not {'0 or 1' if problem.task == 'multilabel' else 'a label'}. Correct the cell."
                raise CellError(arrow.first(pc.equal(index, position)), f"{quote(label)} {fix}")
        return pa.array([codes[label] for label in labels], pa.int32()).take(index)

    def _check_model(self, table: dict[str, Any], model: int, offset: int) -> None:
        own = [field for field in fields(self.source) if field.model == model]
        scores = [field for field in own if field.role == "score"]
        task = self.plan.problem.task
        with blaming(self.source, offset, (scores or own)[0].columns[0]):
            if len(scores) > 1 and task != "multilabel" and self.models[model].scale == "probability":
                _refuse_bad_sums([arrow.to_numpy(table[field.key]) for field in scores])
            if task in ("regression", "multiclass") and self.source.roles.actual and own[0].role == "predicted":
                columns = [table[key] for key in (Field("actual", ()).key, own[0].key)]
                if task == "multiclass":
                    amounts = pa.array([cells.as_number(label) for label in self.plan.problem.labels], pa.float64())
                    columns = [amounts.take(column) for column in columns]
                _refuse_sum_row([arrow.to_numpy(column) for column in columns])


def _refuse_outside(values: Any, low: float, high: float, problem: str) -> None:
    array = arrow.to_numpy(values)
    if (outside := (array < low) | (array > high)).any():
        raise CellError(int(outside.argmax()), f"found {array[outside.argmax()]:.10g}, but {problem}")


def _refuse_bad_sums(columns: list[Array]) -> None:
    """Half-precision floats explain an error of 0.005; values cut to few decimals explain half a last digit each."""
    sums = reduce(np.add, columns)
    suspects = np.flatnonzero(np.abs(sums - 1) > 0.005)
    if len(suspects):
        values = np.concatenate(
            [column[:10_000] for column in columns] + [column[suspects[:100]] for column in columns]
        )
        decimals = next((d for d in range(1, 7) if not (np.abs(values - values.round(d)) > 1e-7).any()), 7)
        wrong = suspects[
            np.abs(sums[suspects] - 1)
            >= min(len(columns) * 0.5 * 10.0**-decimals, 0.5) + (1e-9 if decimals > 1 else -1e-9)
        ]
        if len(wrong):
            raise CellError(
                int(wrong[0]),
                f"the probabilities of this row sum to {sums[wrong[0]]:.6g}, not 1. If a class's column was not found, "
                "list the `classes`; if these are not probabilities, set the model's `scale: logit` or `scale: rank`.",
            )


def _refuse_sum_row(columns: list[Array]) -> None:
    """A totals row that has no word to give it away."""
    if len(columns[0]) > 3 and all(ends_in_sum(column, 1e-6) for column in columns):
        raise CellError(len(columns[0]) - 1, "this row holds the totals of the rows above it. Remove it.")
