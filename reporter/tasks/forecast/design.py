"""What a backtest's intervals and tests rest on. That depends on how many windows fit into its dates, end to end."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from reporter.core.arrays import Array
from reporter.core.buckets import MIN_UNITS, TIME_BLOCKS
from reporter.core.dataset import Dataset
from reporter.core.groups import Blocks, bin_of
from reporter.data.study import Sample
from reporter.tasks.forecast import order
from reporter.tasks.forecast.columns import HORIZON

BLOCKS = 3  # of cutoffs, and the windows that they need
Counts = dict[float, int]  # the rows of each time


def with_design(sample: Sample) -> Sample:
    """Series share their shocks by date, so a test by series alone holds only for the dates that it saw."""
    dates, steps, units, cutoffs = sample.parts.total(_extent)
    windows = round(dates / steps, 1) if len(cutoffs) >= BLOCKS else 1
    by_series = len(units) >= MIN_UNITS or windows < BLOCKS
    unit = "series" if sample.roles.get("cluster") == sample.roles.get("series") else "clusters"
    bases, blocks = [f"whole {unit}"] if by_series else [], None
    if windows >= MIN_UNITS:
        # Errors grow with the horizon. Blocks shorter than a window would take that for noise.
        number = min(round(windows), TIME_BLOCKS)
        blocks = _blocks(sample, _time, sample.parts.total(lambda data: _counts(_time(data))), number)
        bases.append(f"{number} blocks of dates")
    elif windows >= BLOCKS:
        blocks = _blocks(sample, _cutoff, cutoffs, BLOCKS)
        bases.append(f"{BLOCKS} blocks of cutoffs{', whichever gives the wider interval' if by_series else ''}")
    roles = {role: names for role, names in sample.roles.items() if role not in ("cluster", "time")}
    note = f"The dates hold {dates / steps:.1f} times the horizon, so the intervals rest on {' and '.join(bases)}."
    return replace(
        sample,
        roles={**roles, "cluster": sample.roles.get("cluster", [])} if by_series else roles,
        blocks=blocks,
        caveats=list(_caveats(len(units), unit, len(cutoffs), blocks is not None)),
        reading={**sample.reading, "Intervals": note},
    )


def _caveats(units: int, unit: str, cutoffs: int, over_time: bool) -> Iterator[str]:
    shortfall = "one cutoff" if cutoffs < 2 else f"dates for fewer than {BLOCKS} separate windows"
    if over_time:
        if 1 < units < MIN_UNITS:
            yield f"With only {units} {unit}, the verdict holds for these {unit} and not for others."
    elif units >= MIN_UNITS:
        yield f"The backtest has {shortfall}, so the verdict holds on these dates only."
    else:
        yield f"With {units} {unit} and {shortfall}, nothing can be tested."


def _time(data: Dataset) -> Array:
    return np.asarray(data.time)


def _cutoff(data: Dataset) -> Array:
    return np.asarray(data.arrays["cutoff"])


def _counts(times: Array) -> Counts:
    distinct, index = order.numbered(times)
    return dict(zip(distinct.tolist(), np.bincount(index).tolist(), strict=True))


def _extent(data: Dataset) -> tuple[int, int, set[int], Counts]:
    """Summed over the series, their distinct dates and their longest horizons. Then a few units, and the cutoffs."""
    units = set(order.numbered(data.unit)[0][:MIN_UNITS].tolist())
    if "cutoff" not in data.arrays:
        return len(data), len(data), units, {}
    names, series = order.numbered(np.asarray(data.arrays["series"]))
    times, rank = order.numbered(_time(data))
    longest = np.zeros(len(names))
    np.maximum.at(longest, series, np.asarray(data.columns[HORIZON]))
    dates = np.count_nonzero(order.last_of_each(np.sort(series * len(times) + rank)))
    return int(dates), int(longest.sum()), units, _counts(_cutoff(data))


def _blocks(sample: Sample, time_of: Callable[[Dataset], Array], rows: Counts, number: int) -> Blocks:
    """Consecutive times, so that each block has about as many rows and none is empty."""
    times, later = np.array(sorted(rows)), np.arange(1, number)
    sizes = np.array([rows[time] for time in times])
    starts = np.searchsorted((np.cumsum(sizes) - sizes / 2) / sizes.sum(), later / number)
    edges = times[np.maximum.accumulate((starts - later).clip(0, len(times) - number)) + later]
    return Blocks(number, sample.parts.map(lambda data: bin_of(time_of(data), edges)))
