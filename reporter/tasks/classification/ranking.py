"""The passes over the rows that give ROC AUC, average precision and KS, with their jackknife, for one class."""

from dataclasses import dataclass

import numpy as np

from reporter.core.arrays import Array
from reporter.core.methods import actual
from reporter.core.parts import Parts
from reporter.core.ranks import Side, Tally
from reporter.core.sums import Rows, Sums, add_up

EDGES = 2**16  # in a tally over many parts, at first; more where the error could pass MAX_ERROR
MAX_ERROR = 9e-5
RECALLS = np.unique(np.concatenate([np.linspace(0, 1, 51), 1 - np.geomspace(0.002, 0.1, 10)]))
Sides = list[tuple[Side, Side]]  # by group, the positives and the negatives
Cuts = list[tuple[Array, Array]]
Tables = list[list[tuple[Array, Array]]]  # by quantity and group: a value per level, for positives and negatives


@dataclass(frozen=True)
class Ranking:
    """The last four are for a binary task alone. Slices keep neither a tally nor false alarms."""

    auc: Array
    false_alarms: tuple[Array, Array] | None  # at each of `RECALLS`: their rate, and the precision
    tally: Tally | None = None
    average_precision: Array | None = None
    placements: Parts[Array] | None = None  # each row's, for DeLong's test
    separation: Array | None = None  # KS, whose replicates keep the cut that all rows give


def rank(sums: Sums, column: int, label: int) -> Ranking:
    """Rank the class `label` against the rest, by the model's score in `column`."""
    binary = sums.problem.positive is not None
    sides = sums.map(_sort, column, label)
    cuts, tallies, bound = _fine_tallies(sides)
    sums.context.error_bounds.append(bound)

    quantities = [[tally.placements() for tally in tallies]]
    if binary:
        quantities.append([tally.precision_influence() for tally in tallies])
    values = [np.array([value for value, _, _ in groups]) for groups in quantities]
    tables = [[(of_positive, of_negative) for _, of_positive, of_negative in groups] for groups in quantities]
    totals = [sums.design.replicates(part) for part in sums.total(_influence, sides, cuts, tables, sums.shape)]

    positives = actual(sums)[..., label]
    negatives = np.where(sums.weight - positives > 1e-12 * sums.weight[0], sums.weight - positives, 0)
    # Without a bucket, each side's mean placement moves; the AUC moves by the sum of both moves.
    auc = np.where((positives > 0) & (negatives > 0), totals[0] / positives + totals[1] / negatives - values[0], np.nan)
    auc[0] = np.where(np.isnan(auc[0]), np.nan, values[0].clip(0, 1))
    tally = tallies[0] if sums.grouping.overall and tallies[0].hits[0] and tallies[0].alarms[0] else None
    if not binary:
        return Ranking(auc, _false_alarms(tally) if tally else None)
    pull = totals[2] + totals[3]
    precision = np.where(positives > 0, values[1] + (pull - pull[0]) / positives, np.nan)
    placements = sums.map(_placements, sides, cuts, tables[0]) if sums.design.plain else None
    levels, signs = zip(*(tally.separation() for tally in tallies), strict=True)
    hits, alarms = map(sums.design.replicates, sums.total(_flagged, sides, cuts, levels, sums.shape))
    separation = np.where(np.isnan(auc), np.nan, (hits / positives - alarms / negatives) * signs)
    separation[0] = separation[0].clip(0, 1)
    return Ranking(auc, None, tally, precision, placements, separation)


def _false_alarms(tally: Tally) -> tuple[Array, Array]:
    hits, alarms = np.append(0, tally.hits[::-1]), np.append(0, tally.alarms[::-1])
    caught = np.maximum(RECALLS, 1e-9) * hits[-1] * (1 - 1e-12)
    false = np.interp(caught, hits, alarms)
    return false / alarms[-1], caught / (caught + false)


def _fine_tallies(sides: Parts[Sides]) -> tuple[Parts[Cuts], list[Tally], float]:
    """With enough edges, and the error that is left. One part is tallied exactly."""
    if len(sides) == 1:
        return *_tallies(sides, None), 0.0
    for edges in (EDGES, 4 * EDGES, 16 * EDGES):
        cuts, tallies = _tallies(sides, edges // len(sides))
        if (bound := max(tally.error_bound() for tally in tallies)) < MAX_ERROR:
            break
    return cuts, tallies, bound


def _tallies(sides: Parts[Sides], most: int | None) -> tuple[Parts[Cuts], list[Tally]]:
    """Each part gives at most `most` of its positive scores as edges, and is then counted between all of them."""
    by_group = sides.total(_edges, sides.numbered(), most)
    edges = [own[0] if len(own) == 1 else np.unique(np.concatenate(own)) for own in by_group]
    cuts = sides.map(_cut, edges)
    return cuts, [Tally(own, *weights) for own, weights in zip(edges, sides.total(_tally, cuts), strict=True)]


def _sort(rows: Rows, column: int, label: int) -> Sides:
    score, weight = rows.output.scores[column], rows.data.weight
    flags = rows.actual[label] if rows.problem.multilabel else rows.actual == label
    if rows.cells.members is None:
        groups = [(np.flatnonzero(flags), np.flatnonzero(~flags))]
    else:
        groups = [
            (members.compress(own := flags.take(members)), members.compress(~own)) for members in rows.cells.members
        ]
    return [(Side.of(score, weight, positives), Side.of(score, weight, negatives)) for positives, negatives in groups]


def _edges(sides: Sides, part: int, most: int | None) -> tuple[list[Array], ...]:
    phase = (part * 0.6180339887 + 0.5) % 1  # so that the parts' edges fall between each other's
    return tuple([positives.edges(most, phase)] for positives, _ in sides)


def _cut(sides: Sides, edges: list[Array]) -> Cuts:
    return [
        (positives.cuts(own), negatives.cuts(own)) for (positives, negatives), own in zip(sides, edges, strict=True)
    ]


def _tally(sides: Sides, cuts: Cuts) -> tuple[tuple[Array, ...], ...]:
    return tuple(
        tuple(np.diff(side.run.weight_before(at)) for side, at in zip(pair, ats, strict=True))
        for pair, ats in zip(sides, cuts, strict=True)
    )


def _influence(rows: Rows, sides: Sides, cuts: Cuts, tables: Tables, shape: tuple[int, int]) -> tuple[Array, ...]:
    """For each quantity, and for positives and then negatives, the sum of the rows' table values per bucket."""
    sums = np.zeros((len(tables), 2, *shape))
    for group, (pair, ats) in enumerate(zip(sides, cuts, strict=True)):
        for which, (side, at) in enumerate(zip(pair, ats, strict=True)):
            bucket, lengths = rows.cells.bucket.take(side.rows).astype(np.intp), np.diff(at)
            for quantity, table in enumerate(tables):
                values = np.repeat(table[group][which], lengths)
                if rows.data.weight is not None:
                    values *= rows.data.weight.take(side.rows)
                sums[quantity, which, :, group] = np.bincount(bucket, values, shape[0])
    return tuple(sums.reshape(-1, *shape))


def _flagged(rows: Rows, sides: Sides, cuts: Cuts, levels: tuple[int, ...], shape: tuple[int, int]) -> Array:
    """For positives and then negatives, the weight per bucket from each group's level on."""
    sums, weight = np.zeros((2, *shape)), rows.data.weight
    for group, (pair, ats) in enumerate(zip(sides, cuts, strict=True)):
        for which, (side, at) in enumerate(zip(pair, ats, strict=True)):
            own = side.rows[at[levels[group]] :]
            weights = None if weight is None else weight.take(own)
            sums[which, :, group] = np.bincount(rows.cells.bucket.take(own), weights, shape[0])
    return sums


def _placements(rows: Rows, sides: Sides, cuts: Cuts, table: list[tuple[Array, Array]]) -> Array:
    placements = np.zeros(len(rows.data))
    for pair, ats, values in zip(sides, cuts, table, strict=True):
        for side, at, by_level in zip(pair, ats, values, strict=True):
            placements[side.rows] = np.repeat(by_level, np.diff(at))
    return placements


def delong_variance(sums: Sums, own: Parts[Array], other: Parts[Array]) -> Array:
    """The variance of a difference in AUC, from the differences of the rows' placements."""
    first, second = sums.total(_placement_moments, own, other, sums.shape)
    rows = actual(sums)[0]
    return np.asarray((np.maximum(second - first**2 / rows, 0) / (rows - 1) / rows).sum(1, keepdims=True))


def _placement_moments(rows: Rows, own: Array, other: Array, shape: tuple[int, int]) -> tuple[Array, ...]:
    difference, cell = own - other, rows.cells.cell * 2 + rows.actual
    return tuple(add_up(cell, values, rows.cells.stride, shape, 2).sum(0) for values in (difference, difference**2))
