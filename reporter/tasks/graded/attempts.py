"""Making one row of an item's attempts. A grade is NaN in a row that it does not apply to, and null where missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config.keys import Config
from reporter.core.arrays import Array
from reporter.data.encode import Slot, slots
from reporter.data.pieces import HASH, ID, ID_SEPARATOR, POSITION
from reporter.data.repeated import refuse_repeated_ids
from reporter.data.tables import Table
from reporter.data.values import arrow
from reporter.data.values.hashing import hash_text

REPEATS = ("attempt", "variant")  # the roles that tell an item's rows apart
ITEM_ROLES = ("weight", "cluster", "fold")


def has_attempts(config: Config, table: Table) -> bool:
    """Asking for pass@k says that rows with one id are attempts, even if no column numbers them."""
    return "attempt" in table.layout.roles or bool(config.pass_at and table.layout.id)


def condense(config: Config, coded: Any, table: Table) -> Any:
    """Grades are averaged, and other columns are those of the item's first row."""
    repeats = [slot.name for slot in slots(coded.column_names) if slot.role in REPEATS]
    if repeats:
        _refuse_copies(coded, repeats, table)
    elif not has_attempts(config, table):
        return coded
    sliced = {cut.column for cuts in config.declared_slices for cut in cuts}
    item = arrow.to_numpy(pc.dictionary_encode(arrow.single(coded[ID]), null_encoding="encode").indices)
    first = np.unique(item, return_index=True)[1]
    columns = {name: coded[name].take(first) for name in coded.column_names if name not in repeats}
    gaps = np.zeros(len(coded), bool)
    for slot in slots(list(columns)):
        if slot.role in ITEM_ROLES or (slot.role == "slice" and slot.item in sliced):
            _refuse_varying(coded, columns[slot.name].take(item), slot, table)
        if slot.role == "grade":
            missing = arrow.to_numpy(coded[slot.name].is_null())
            gaps |= missing
            averaged = _averaged(arrow.to_numpy(coded[slot.name]), missing, item)
            columns |= {slot._replace(role=role).name: column for role, column in averaged.items()}
    columns[POSITION] = coded[POSITION].take(np.lexsort((~gaps, item))[_starts(item)])  # a message names the gap
    return pa.table(columns)


def _refuse_copies(coded: Any, repeats: Sequence[str], table: Table) -> None:
    labels = (coded[name].fill_null("") for name in repeats)
    keys = arrow.single(pc.binary_join_element_wise(coded[ID], *labels, ID_SEPARATOR))
    rows = pa.table({ID: keys, HASH: hash_text(keys.fill_null("")), POSITION: coded[POSITION]})
    refuse_repeated_ids(rows.filter(keys.is_valid()), table)


def _starts(item: Array) -> Array:
    sizes = np.bincount(item)
    return np.asarray(np.cumsum(sizes) - sizes)


def _averaged(values: Array, missing: Array, item: Array) -> dict[str, Any]:
    graded = ~np.isnan(values)
    attempts = np.bincount(item, graded)
    mean = np.bincount(item, np.where(graded, values, 0)) / np.maximum(attempts, 1)
    incomplete = (attempts == 0) | (np.bincount(item, missing) > 0)
    return {"grade": pa.array(mean, mask=incomplete), "attempts": attempts, "passes": np.bincount(item, values >= 1)}


def _refuse_varying(coded: Any, of_first_row: Any, slot: Slot, table: Table) -> None:
    own, first = (column.cast(pa.string()).fill_null("") for column in (coded[slot.name], of_first_row))
    if (row := arrow.first(pc.not_equal(own, first))) >= 0:
        column = table.layout.slices[slot.item] if slot.role == "slice" else table.layout.roles[slot.role][0]
        problem = (
            f"a {slot.role} belongs to an item, but this differs from the item's first row. "
            "Use a column that is the same for all attempts, or keep one value with `where`."
        )
        raise table.source.error(coded[POSITION][row].as_py(), column, problem)
