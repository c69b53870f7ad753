"""The series before the forecasts: what scales the errors, and the seasonal naive forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.config.inputs import Input
from reporter.core.arrays import Array
from reporter.core.dataset import Dataset, Prediction
from reporter.core.parts import Parts
from reporter.core.text import quote
from reporter.data import conventions, converters
from reporter.data.align import concatenate, split
from reporter.data.dimensions import wanted_rows
from reporter.data.header import Finder
from reporter.data.inventory import sources_of
from reporter.data.layout import Claim, find_layout, note_unknown
from reporter.data.pieces import POSITION, Piece
from reporter.data.read import read_header, read_pieces
from reporter.data.reading import Evidence
from reporter.data.sources import Source
from reporter.data.tables import Table
from reporter.data.values import arrow, dates
from reporter.tasks.forecast import columns, order

ROUNDING = 1e-3  # by which the past and the backtest may differ in an actual value


@dataclass(frozen=True)
class Past:
    source: Source
    time: str  # its column
    dated: bool
    rows: Parts[Any]  # Arrow tables of series, time, actual and position


def moments(source: Source, column: Any) -> Any:
    """Dates as seconds, and numbers as they are."""
    if is_dated(source, column):
        return dates.seconds(column, source.options.date_format)
    return converters.amounts(source, column)


def is_dated(source: Source, column: Any) -> bool:
    return bool(source.options.date_format) or not converters.is_numeric(column[:1000], source.decimal)


def read_past(evidence: Evidence) -> Past:
    config, backtest = evidence.project.config, evidence.members[0].table
    item = _file_of(evidence, backtest.test_set)
    source, header, opened = read_header(sources_of([item], config)[0])

    def claim(finder: Finder) -> Claim:
        wanted = {"series": "the series", "time": "the times", "actual": "the actual values"}
        roles = {role: columns.find(finder, role) for role in wanted if role in (*backtest.layout.roles, "actual")}
        for role in (role for role, names in roles.items() if not names):
            note_unknown(finder, role, wanted[role], None)
        actual = roles.pop("actual")
        return Claim(actual, [], numeric=actual, roles=roles)

    own = item.settings.columns.model_copy(update={"id": [], "weight": "", "cluster": []})
    unfiltered = config.model_copy(update={"where": {}})  # that chooses the forecasts to judge, and not their scale
    finder = Finder(header, unfiltered, item.entry, [own], ())
    layout = find_layout(finder, claim, item.settings, conventions.DIMENSIONS)
    layout = replace(layout, entities=[])
    source, pieces = read_pieces(source, layout, config.ignore, evidence.engine, opened)
    time = layout.roles["time"][0]
    table = replace(backtest, source=source, layout=layout)
    return Past(
        source, time, bool(pieces.total(lambda piece: is_dated(source, piece[time]))), pieces.map(_coded, table)
    )


def _file_of(evidence: Evidence, test_set: str | None) -> Input:
    fitting = [item for item in evidence.project.pasts if item.test_set in (None, test_set)]
    if len(fitting) != 1:
        whose = f" for the test set {quote(test_set)}" if test_set else ""
        raise evidence.project.error(("past",), f"there must be one file or folder{whose}, not {len(fitting)}.")
    return fitting[0]


def _coded(piece: Piece, table: Table) -> Any:
    """A missing value keeps its row, and so its place in the season."""
    source, layout = table.source, table.layout
    piece = piece.filter(wanted_rows(piece, layout, source)) if layout.where else piece
    converting = {"series": converters.clusters, "time": moments, "actual": converters.amounts}
    coded = {"series": np.zeros(len(piece), np.uint64), POSITION: piece[POSITION]}
    for role, names in {**layout.roles, "actual": layout.claim.actual}.items():
        if role in converting:
            with source.blaming(piece[POSITION], names[0]):
                coded[role] = column = converting[role](source, *(piece[name] for name in names))
            if role != "actual" and column.null_count:
                position = piece[POSITION][arrow.first(column.is_null())].as_py()
                raise source.error(position, names[0], "the value is missing. Fill it in, or remove the row.")
    return pa.table(coded)


def beside(past: Past, parts: Parts[Dataset]) -> Parts[Any]:
    """The past's rows, each in the part that has its series."""
    return past.rows.regroup(len(parts), lambda table, number: split(table, number, "series"), concatenate)


@dataclass(frozen=True)
class Timeline:
    """The past and the backtest's actual values together, in order of series and time."""

    times: Array  # the distinct ones
    keys: Array  # series × the number of times + the rank of the time
    values: Array
    rows: Array  # where each row of the backtest is
    known: int  # the backtest's rows whose series is in the past
    differing: int  # those to which the past gives another actual value


def _timeline(data: Dataset, past: Any, source: Source, column: str) -> Timeline:
    """Where both have a value, the past's counts."""

    def both(name: str, own: Any) -> Array:
        return np.concatenate([own, arrow.to_numpy(past[name])])

    size, (names, keys) = len(data), order.numbered(both("series", data.arrays["series"]))
    known = np.count_nonzero(np.bincount(keys[size:], minlength=len(names)).take(keys[:size]))
    times, rank = order.ranked(both("time", data.time))
    keys *= len(times)
    keys += rank
    ordering = np.argsort(keys, kind="stable")
    ordered = keys.take(ordering)
    last = order.last_of_each(ordered)
    if len(copies := np.flatnonzero(~last & (ordering >= size))):
        first, second = (past[POSITION][ordering[copies[0] + at] - size].as_py() for at in (0, 1))
        problem = f"this series and time are repeated from {source.place(first)}. Keep one row, or set `past.where`."
        raise source.error(second, column, problem)
    if not last.all():
        ordered, ordering = ordered[last], ordering[last]
    values = both("actual", data.actual).take(ordering)
    rows = np.searchsorted(ordered, keys[:size])
    values[rows] = np.where(np.isnan(values[rows]), data.actual, values[rows])
    differing = np.abs(values[rows] - data.actual) > ROUNDING * np.abs(data.actual) + 1e-6
    return Timeline(times, ordered, values, rows, int(known), int(differing.sum()))


def with_scales(data: Dataset, past: Any, source: Source, column: str, season: int) -> tuple[Dataset, Array]:
    """The rows with their scales, and the naive forecast as a last run. Then the counts that findings need."""
    line, window = _timeline(data, past, source, column), np.asarray(data.arrays["window"])
    row = np.empty(window.max(initial=-1) + 1, np.intp)  # one of each window
    row[window] = np.arange(len(window))
    series = line.keys[line.rows[row]] // len(line.times)
    seen = np.searchsorted(line.times, np.asarray(data.arrays["origin"])[row], "right")
    start, stop = (np.searchsorted(line.keys, series * len(line.times) + times) for times in (0, seen))

    errors = np.zeros(len(line.values) + 1)  # one more, for a sum to stop at
    np.abs(line.values[season:] - line.values[:-season], out=errors[season:-1])
    absent = np.isnan(errors)
    errors[absent] = 0
    number, total, squares = _sums([~absent, errors, errors * errors], series, np.minimum(start + season, stop), stop)
    scale, square_scale = (np.where(total > 0, own / number, np.nan).take(window) for own in (total, squares))

    repeated = stop.take(window) - season + (line.rows - stop.take(window)) % season
    naive = np.where(repeated >= start.take(window), line.values.take(repeated, mode="clip"), np.nan)
    arrays = {**data.arrays, "scale": scale, "square_scale": square_scale}
    counts = np.array([line.known, line.differing, len(row), np.count_nonzero(total == 0), _gapped(line, season)])
    return replace(data, arrays=arrays, runs=[*data.runs, Prediction(naive, [], [])]), counts


def _gapped(line: Timeline, season: int) -> int:
    """The series in which `season` rows span more time at one place than at another, by over half a step.

    Weekends that are always skipped do not count, and neither do months of unequal length.
    """
    if season == 1 or not len(line.keys) or _is_regular(line):
        return 0
    series, rank = np.divmod(line.keys, len(line.times))
    times, within = line.times.take(rank), series[season:] == series[:-season]
    spans, series = (times[season:] - times[:-season])[within], series[season:][within]
    starts = np.flatnonzero(np.diff(series, prepend=-1))
    shortest, longest = np.minimum.reduceat(spans, starts), np.maximum.reduceat(spans, starts)
    return int(np.count_nonzero(longest - shortest > shortest / season / 2))


def _is_regular(line: Timeline) -> bool:
    """Whether the times are evenly spaced and no series skips one, which is quick to see."""
    starts = np.searchsorted(line.keys, np.arange(0, line.keys[-1] + 1, len(line.times)))
    stops = np.append(starts[1:], len(line.keys))
    is_whole = line.keys[stops - 1] - line.keys[starts] == stops - 1 - starts
    return bool(is_whole.all()) and len(np.unique(np.diff(line.times))) < 2


def _sums(arrays: Sequence[Array], series: Array, start: Array, stop: Array) -> Array:
    """Of each array from `start` to `stop`. A series' windows share their start, so each adds to the one before it.

    One running total over all the series would lose a small series beside a large one.
    """
    import pandas as pd

    ordering = np.lexsort((stop, series))
    series, start, stop = series[ordering], start[ordering], stop[ordering]
    follows = np.roll(~order.last_of_each(series), 1)
    start = np.where(follows, np.maximum(start, np.roll(stop, 1)), start)
    bounds = np.column_stack([start, stop]).ravel()
    pieces = [np.where(start < stop, np.add.reduceat(own, bounds, dtype=float)[::2], 0) for own in arrays]
    sums = np.empty((len(arrays), len(series)))
    sums[:, ordering] = pd.DataFrame(np.column_stack(pieces)).groupby(series).cumsum().to_numpy().T
    return sums
