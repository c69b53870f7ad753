"""Refusing a `where` that takes steps out of a window, since the later ones would count as nearer than they are."""

import numpy as np

from reporter.core.arrays import Array
from reporter.core.text import quoted
from reporter.data import converters
from reporter.data.dimensions import wanted_rows
from reporter.data.pieces import HASH, POSITION, Piece
from reporter.data.read import read_pieces
from reporter.data.reading import Evidence
from reporter.data.tables import Table
from reporter.data.values import arrow
from reporter.errors import InputError
from reporter.tasks.forecast import order
from reporter.tasks.forecast.past import moments


def refuse_gaps(evidence: Evidence) -> None:
    tables = (member.table for member in evidence.members)
    filtered = {table.source: table for table in tables if table.layout.where and table.removed}
    for table in filtered.values():
        _, pieces = read_pieces(table.source, table.layout, (), evidence.engine, {})
        if pieces.total(_skipped_steps, table):
            raise InputError(
                f"{table.source.name}: `where` on {quoted(table.layout.where)} leaves out steps before others that it "
                "keeps, which would falsify their horizons. To judge some steps alone, list the column under `slices`."
            )


def _skipped_steps(piece: Piece, table: Table) -> int:
    """The rows that are left out after their window's start and before its last kept row, and have no kept copy."""
    source, roles = table.source, table.layout.roles

    def times(role: str) -> Array:
        with source.blaming(piece[POSITION], roles[role][0]):
            return arrow.to_numpy(moments(source, piece[roles[role][0]]))

    series = np.zeros(len(piece), np.uint64)
    if "series" in roles:
        series = arrow.to_numpy(converters.clusters(source, *piece.select(roles["series"]).columns).fill_null(0))
    time, cutoff = times("time"), times("cutoff") if "cutoff" in roles else None
    window, kept = order.windows(series, cutoff), wanted_rows(piece, table.layout, source)
    first, last = np.full(len(piece), np.inf), np.full(len(piece), -np.inf)
    np.fmin.at(first, window[kept], time[kept])
    np.fmax.at(last, window[kept], time[kept])
    within = (time > (first[window] if cutoff is None else cutoff)) & (time < last[window])
    ids = arrow.to_numpy(piece[HASH])
    return int(np.count_nonzero(within & ~np.isin(ids, ids[kept])))
