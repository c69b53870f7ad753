"""What a backtest's intervals and tests rest on. That depends on how many windows fit into its dates, end to end."""

from dataclasses import replace

import numpy as np

from reporter.core.arrays import Array
from reporter.core.buckets import MIN_UNITS
from reporter.core.dataset import Dataset
from reporter.core.groups import Blocks, bin_of
from reporter.core.text import count
from reporter.data.study import Sample
from reporter.tasks.forecast import order
from reporter.tasks.forecast.columns import HORIZON

BLOCKS = 3  # of cutoffs, and the windows that they need
WINDOWS_FOR_TIME = 5


def with_design(sample: Sample) -> Sample:
    """Series share their shocks by date, so a test by series alone holds only for the dates that it saw."""
    dates, steps, units, cutoffs = sample.parts.total(_extent, "cutoff" in sample.roles)
    windows = round(dates / steps, 1) if len(cutoffs) >= BLOCKS else 1
    by_series = len(units) >= MIN_UNITS or windows < BLOCKS
    unit = "series" if sample.roles.get("cluster") == sample.roles.get("series") else "clusters"
    bases, caveats, blocks = [f"whole {unit}"] if by_series else [], [], None
    if windows >= WINDOWS_FOR_TIME:
        bases.append("stretches of the forecast dates")
    elif windows >= BLOCKS:
        bases.append(f"{BLOCKS} blocks of cutoffs{', whichever gives the wider interval' if by_series else ''}")
        blocks = Blocks(BLOCKS, sample.parts.map(lambda data, edges: bin_of(_cutoff(data), edges), _edges(cutoffs)))
    elif len(units) >= MIN_UNITS:
        caveats.append(f"The backtest has {_shortfall(len(cutoffs))}, so the verdict holds on these dates only.")
    else:
        caveats.append(f"With {count(len(units), unit, unit)} and {_shortfall(len(cutoffs))}, nothing can be tested.")
    if len(units) > 1 and not by_series:
        caveats.append(f"With only {len(units)} {unit}, the verdict holds for these {unit} and not for others.")
    roles = {role: names for role, names in sample.roles.items() if role not in ("cluster", "time")}
    roles |= {"cluster": sample.roles.get("cluster", [])} if by_series else {}
    roles |= {"time": sample.roles["time"]} if windows >= WINDOWS_FOR_TIME else {}
    note = f"The dates hold {dates / steps:.1f} times the horizon, so the intervals rest on {' and '.join(bases)}."
    return replace(sample, roles=roles, blocks=blocks, caveats=caveats, reading={**sample.reading, "Intervals": note})


def _shortfall(cutoffs: int) -> str:
    return "one cutoff" if cutoffs < 2 else f"dates for fewer than {BLOCKS} separate windows"


def _cutoff(data: Dataset) -> Array:
    return np.asarray(data.arrays["cutoff"])


def _extent(data: Dataset, has_cutoffs: bool) -> tuple[int, int, set[int], dict[float, int]]:
    """Summed over the series, their distinct dates and their longest horizons. A few units, and each cutoff's rows."""
    names, series = order.numbered(np.asarray(data.arrays["series"]))
    units = set(order.numbered(data.unit)[0][:MIN_UNITS].tolist())
    if not has_cutoffs:
        return len(data), len(data), units, {}
    times, rank = order.numbered(np.asarray(data.time))
    longest = np.zeros(len(names))
    np.maximum.at(longest, series, np.asarray(data.columns[HORIZON]))
    cutoffs, index = order.numbered(_cutoff(data))
    rows = dict(zip(cutoffs.tolist(), np.bincount(index).tolist(), strict=True))
    return len(order.numbered(series * len(times) + rank)[0]), int(longest.sum()), units, rows


def _edges(rows: dict[float, int]) -> Array:
    """The cutoffs at which the later blocks start, so that each has about as many rows and none is empty."""
    cutoffs = np.array(sorted(rows))
    sizes = np.array([rows[cutoff] for cutoff in cutoffs])
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    first = np.searchsorted(middles, 1 / 3).clip(1, len(cutoffs) - 2)
    return cutoffs[[first, np.searchsorted(middles, 2 / 3).clip(first + 1, len(cutoffs) - 1)]]
