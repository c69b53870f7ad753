"""Reading a backtest. A row is a series, a cutoff and a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.config.keys import MAX_GROUPS, Cut
from reporter.core.arrays import Array
from reporter.core.dataset import Dataset, Prediction, Problem
from reporter.core.text import count, listing, percent, quote, quoted
from reporter.data import converters
from reporter.data.encode import Slot, slots
from reporter.data.reading import Arrays, Coding, Evidence, Field, Reading, RunCoding
from reporter.data.study import Sample
from reporter.data.tables import Member, Table
from reporter.data.values import arrow
from reporter.errors import InputError
from reporter.results.rows import Finding, finding
from reporter.tasks import refusals
from reporter.tasks.forecast import columns, order
from reporter.tasks.forecast.columns import HORIZON, Forecasts, ends
from reporter.tasks.forecast.design import with_design
from reporter.tasks.forecast.gaps import refuse_gaps
from reporter.tasks.forecast.metrics import POINT, QUANTILES, Backtest, intervals_of
from reporter.tasks.forecast.past import Past, beside, is_dated, moments, read_past, with_scales

USUAL_LEVEL = 80
KEYS = ("past", "season", "columns.series", "columns.cutoff", "columns.quantiles", "columns.intervals")


def _code(evidence: Evidence) -> Coding:
    _refuse_settings(evidence)
    refuse_gaps(evidence)
    config = evidence.project.config
    given = [set(own.outputs.quantiles) for own in evidence.members if own.outputs.quantiles]
    shared = sorted(set.intersection(*given)) if given else []
    levels = {level for own in given for level in _levels(own)}
    backtest = Backtest(
        season=(config.season or 1) if config.past else None,
        quantiles=shared,
        levels=sorted(levels, key=lambda level: (abs(level - USUAL_LEVEL), level)),
    )
    notes = {}
    if any(len(own) > len(shared) for own in given):
        named = listing(map(percent, shared), 12) or "none"
        notes["Quantiles"] = f"Pinball loss and WQL use only those that all models with quantiles have: {named}."
    finish = partial(_finish, read_past(evidence) if config.past else None)
    problem = Problem("forecast", details=backtest)
    return Coding(problem, _fields, partial(_run, backtest), finish, notes, condense=_with_places)


def _levels(shares: set[float]) -> list[float]:
    """Of the intervals that these quantiles make."""
    levels = (round(100 - 200 * share, 6) for share in shares if share < 0.5)
    return [level for level in levels if shares.issuperset(ends(level))]


def _refuse_settings(evidence: Evidence) -> None:
    project = evidence.project
    refusals.refuse_settings(evidence, "forecast", ("positive", "costs", "classes"))
    if project.config.season and not project.config.past:
        raise project.error(("season",), "this needs `past`, the series before the forecasts. Add it.")
    for member in evidence.members:
        refusals.refuse_threshold(member, "this is a forecast")
    having = {"cutoff" in table.layout.roles: table for table in evidence.tables}
    if len(having) > 1:
        raise InputError(
            f"{having[False].name}: it has no cutoffs, but {having[True].name} has. Give every file a row for each "
            "cutoff; or, if each series has one cutoff, set `columns: {cutoff: []}`."
        )
    for table in evidence.tables:
        roles, header = table.layout.roles, table.layout.header
        if "fold" in roles:
            raise project.error(("columns", "fold"), "a backtest's folds are its cutoffs. Name `cutoff` instead.")
        times = [name for role in ("time", "cutoff") for name in roles.get(role, [])]
        if len({is_dated(table.source, pa.array(header.head[name], pa.string())) for name in times}) > 1:
            raise InputError(f"{table.name}: {quoted(times)} must both hold dates, or both numbers. Convert one.")


def _fields(table: Table) -> list[Field]:
    source, roles = table.source, table.layout.roles
    fields = [Field("actual", (name,), partial(converters.amounts, source)) for name in table.layout.claim.actual]
    for role, convert in (("series", converters.clusters), ("cutoff", moments)):
        if role in roles:
            fields.append(Field(role, tuple(roles[role]), partial(convert, source)))
    return fields


def _run(backtest: Backtest, member: Member) -> RunCoding:
    own: Forecasts = member.outputs
    convert, quantiles = partial(converters.amounts, member.table.source), dict(sorted(own.quantiles.items()))
    fields = [Field("quantile", (name,), convert, str(share)) for share, name in quantiles.items()]
    outputs = {intervals_of(level) for level in _levels(set(quantiles))}
    sentences = []
    if point := own.point or quantiles.get(0.5):
        fields.append(Field("predicted", (point,), convert))
        outputs |= {"predicted", POINT}
        sentences.append(f"forecasts from {quote(point)}")
    if quantiles:
        outputs |= {QUANTILES} if backtest.quantiles else set()
        sentences.append(f"quantiles from {listing(f'{quote(name)} ({percent(q)})' for q, name in quantiles.items())}")
    return RunCoding(fields, _predict, frozenset(outputs), "; ".join(sentences))


def _predict(arrays: Arrays, actual: Array) -> Prediction:
    further = {**arrays.get("quantile", {}), **arrays["place"]}
    return Prediction(arrays["predicted"][""] if "predicted" in arrays else None, [], [], arrays=further)


def _with_places(coded: Any, table: Table) -> Any:
    """Each row's step, and its window's first time. This precedes the join, so a row left out moves no other up."""
    held = list(slots(coded.column_names))
    series, cutoff, time = (
        coded[Slot(role).name] if Slot(role) in held else None for role in ("series", "cutoff", "time")
    )
    series = np.zeros(len(coded), np.uint64) if series is None else arrow.to_numpy(series.fill_null(0))
    window = order.windows(series, None if cutoff is None else arrow.to_numpy(cutoff))
    for item, values in zip(("step", "first"), order.steps(window, arrow.to_numpy(time)), strict=True):
        for run in {slot.run for slot in held} - {None}:
            coded = coded.append_column(Slot("place", run, item).name, pa.array(values))
    return coded


def _with_windows(data: Dataset, clustered: bool) -> Dataset:
    """Without a cutoff, the past ends just before a series' first forecast."""
    series = np.asarray(data.arrays.get("series", np.zeros(len(data), np.uint64)))
    cutoff = np.asarray(data.arrays["cutoff"]) if "cutoff" in data.arrays else None
    first = reduce(np.minimum, (run.arrays["first"] for run in data.runs))
    origin = np.nextafter(first, -np.inf) if cutoff is None else cutoff
    return replace(
        data,
        unit=data.unit if clustered else series,
        runs=[replace(run, arrays=_quantiles_of(run)) for run in data.runs],
        columns={**data.columns, HORIZON: reduce(np.maximum, (run.arrays["step"] for run in data.runs))},
        arrays={**data.arrays, "series": series, "window": order.windows(series, cutoff), "origin": origin},
    )


def _quantiles_of(run: Prediction) -> dict[str, Array]:
    return {name: values for name, values in run.arrays.items() if name not in ("step", "first")}


def _finish(past: Past | None, sample: Sample, members: Sequence[Member]) -> Sample:
    if len(sample.parts) > 1 and "series" not in sample.roles:
        raise InputError(f"{members[0].table.name}: Dask divides a backtest by series. For one, use `engine: memory`.")
    parts = sample.parts.map(_with_windows, "cluster" in sample.roles)
    longest = max(parts.total(lambda data: [np.max(data.columns[HORIZON], initial=1)]))
    tenths = np.linspace(1, longest, 11)[1:-1].round().tolist()
    roles = (f"{role} {quoted(sample.roles[role])}" for role in ("series", "cutoff", "time") if role in sample.roles)
    sample = replace(
        sample,
        parts=parts,
        slices=[Cut(column=HORIZON, edges=tenths if longest >= MAX_GROUPS else None)],
        searchable=list(dict.fromkeys([*sample.searchable, HORIZON])),
        reading={
            **sample.reading,
            "Rows": f"One for each {listing(roles)}, with up to {count(longest, 'step')} ahead.",
        },
    )
    sample = replace(sample, findings=[*sample.findings, *_leak(sample), *_crossings(sample)])
    return with_design(_with_past(sample, past) if past else sample)


def _with_past(sample: Sample, past: Past) -> Sample:
    source, season = past.source, sample.problem.details.season
    if past.dated != sample.dated:
        kinds = ("dates", "numbers") if past.dated else ("numbers", "dates")
        raise source.error(0, past.time, "it holds {}, but the forecasts' times are {}. Convert one.".format(*kinds))
    scaled = sample.parts.map(with_scales, beside(past, sample.parts), source, past.time, season)
    known, differing, windows, unscaled, gapped = scaled.total(itemgetter(1)).tolist()
    if not known:
        raise InputError(f"{source.name}: it has none of the forecasts' series. Check that both spell them alike.")
    findings = []
    if unscaled:
        title = (
            f"{unscaled:,} of {count(windows, 'window')} {'is' if unscaled == 1 else 'are'} left out of scaled metrics"
        )
        detail = "Up to its cutoff, such a series has too short a past, or one in which the naive forecast never errs."
        findings.append(finding("unscaled_windows", None, title, detail))
    if gapped:
        title = f"Times are missing from {gapped:,} series, so the season of {season:,} rows slips"
        detail = "This distorts the naive forecast and the scaled metrics. Give each time a row, with 0 or no value."
        findings.append(finding("gaps_in_past", None, title, detail))
    if differing:
        title = f"The past has other actual values than the backtest in {count(differing, 'row')}"
        findings.append(finding("past_differs", None, title, "Check that both have the same units and time zone."))
    note = (
        f"{source.name} scales the errors, by the naive forecast with a season of {season:,}. "
        f"Of {count(windows, 'window')}, each a series and a cutoff, {windows - unscaled:,} could be scaled."
    )
    return replace(
        sample,
        parts=scaled.map(itemgetter(0)),
        inputs=[*sample.inputs, source.info()],
        reading={**sample.reading, "Past": note},
        findings=[*sample.findings, *findings],
    )


def _leak(sample: Sample) -> Iterator[Finding]:
    if early := sample.parts.total(lambda data: np.count_nonzero(data.time <= data.arrays["origin"])):
        title = f"{early:,} of {sample.rows:,} forecasts {'is' if early == 1 else 'are'} dated at or before the cutoff"
        detail = "A model may have seen these actual values. Remove the rows, or make the cutoff the last time seen."
        yield finding("forecast_leak", None, title, detail)


def _crossings(sample: Sample) -> Iterator[Finding]:
    worst: dict[str, int] = {}
    for run, rows in zip(sample.runs, sample.parts.total(_crossed_rows).tolist(), strict=True):
        worst[run.model] = max(worst.get(run.model, 0), rows)
    for model, rows in worst.items():
        if rows:
            title = f"The quantiles of {model} cross in {rows:,} of {sample.rows:,} rows"
            detail = "A lower quantile lies above a higher one. They are scored as given; sorting them cannot hurt."
            yield finding("crossing_quantiles", model, title, detail)


def _crossed_rows(data: Dataset) -> Array:
    """By run."""
    crossed = ([low > high for low, high in pairwise(run.arrays.values())] for run in data.runs)
    return np.array([np.count_nonzero(np.any(flags, 0)) for flags in crossed])


READING = Reading(columns.claim, _code, columns.recognises, keys=KEYS)
