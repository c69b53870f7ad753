"""Finished results against their earlier records: `max_drop` gates, the `history_drop` finding and the new record."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import NormalDist, median

from reporter.analysis.drops import DropJudge, Earlier, badness_of, group_key, groups_of
from reporter.analysis.scope import Scope, scopes
from reporter.config.project import Project
from reporter.core.text import count, in_sentence, shorten
from reporter.results import Results
from reporter.results.record import Drop, Measurement, Record, deciding_measurement, is_deciding
from reporter.results.results import FORMAT_VERSION
from reporter.results.rows import Finding, GateResult, Value, finding

MAX_PARTIAL_ROWS = 5_000  # beyond this, a record keeps only the gated metrics of its classes and groups
FALL_WINDOW = 28
FALL_LEVEL = 0.005  # one-sided, over all models; ordinary nights are less alike than the normal curve says
MIN_RECORDS_WITHOUT_INTERVAL = 10
NORMAL = NormalDist()


def monitor(results: Results, project: Project, earlier: Earlier, sequence: int) -> tuple[Results, Record]:
    gated = list(scopes(project, results))
    gates: list[GateResult] = []
    drops: list[Drop] = []
    for scope in gated:
        if scope.gate.max_drop is not None:
            for gate, own in DropJudge(scope, scope.gate.max_drop, earlier).results():
                gates.append(gate)
                drops += own
    told = {drop["model"] for drop in drops if is_deciding(drop, results.primary_metric, results.deciding_set)}
    falls = [item for item in sure_falls(results, earlier) if item["model"] not in told]
    results = replace(results, gates=[*results.gates, *gates], findings=[*falls, *results.findings])
    return results, _record(results, gated, drops, sequence)


def sure_falls(results: Results, earlier: Earlier) -> Iterator[Finding]:
    """Where the primary metric is worse than both its intervals and the spread between earlier dates explain."""
    metric, records = results.primary_metric, list(islice(earlier(), FALL_WINDOW))
    critical = NORMAL.inv_cdf(1 - FALL_LEVEL / len(results.ranking))
    for model in results.ranking:
        row = results.metric(model, metric)
        past = [own for record in records if (own := deciding_measurement(record, model, metric))]
        values = [own["value"] for own in past if own["value"] is not None]
        if row is None or row["value"] is None or not values:
            continue
        levels = [badness_of(results, metric, value) for value in values]
        error = _error_of_a_fall(results, row, past, levels, median(record["rows"] for record in records))
        if error and badness_of(results, metric, row["value"]) - median(levels) > critical * error:
            digits, title = results.digits(metric), in_sentence(results.catalogue[metric]["title"])
            detail = (
                f"Its {title} is {digits(row['value'])} on {results.as_of}, against a median of "
                f"{digits(median(values))} in {count(len(values), 'earlier record')}. "
                "That is more than chance and the usual change between dates explain."
            )
            yield finding("history_drop", model, f"{shorten(model)} does worse than on earlier dates", detail)


def _error_of_a_fall(
    results: Results, row: Value, past: Sequence[Measurement], levels: Sequence[float], usual_rows: float
) -> float:
    """The standard error of this date's value minus the median of the earlier ones; 0 where nothing gives it."""
    z = NORMAL.inv_cdf((1 + results.confidence) / 2)

    def sampling_error(own: Value | Measurement) -> float:
        return 0 if own["low"] is None or own["high"] is None else (own["high"] - own["low"]) / (2 * z)

    usual = median(map(sampling_error, past))
    if not usual and len(levels) < MIN_RECORDS_WITHOUT_INTERVAL:
        return 0
    centre = median(levels)
    spread = median(abs(level - centre) for level in levels) / NORMAL.inv_cdf(
        0.75
    )  # an earlier fall leaves it as it is
    spread *= 1 + 4 / len(levels)  # it is itself uncertain, as in Student's t
    between_dates = max(spread**2 - usual**2, 0)
    median_variance = (usual**2 + between_dates) * min(1, 1.57 / len(levels))
    own = sampling_error(row) or usual * (usual_rows / results.rows) ** 0.5  # constant scores give no interval
    return float((own**2 + between_dates + median_variance) ** 0.5)


def _record(results: Results, gated: Sequence[Scope], drops: list[Drop], sequence: int) -> Record:
    return Record(
        format_version=FORMAT_VERSION,
        as_of=results.as_of,
        sequence=sequence,
        created=results.created,
        task=results.task,
        rows=results.rows,
        fingerprint=results.fingerprint,
        deciding_set=results.deciding_set,
        passed=results.passed,
        metrics=list(map(_measurement, _kept_rows(results, gated))),
        drops=drops,
    )


def _kept_rows(results: Results, gated: Sequence[Scope]) -> list[Value]:
    """Every metric, overall and in each gated class or group, so that a gate that is added later has a past."""
    places = {
        (scope.label, group_key(group), scope.results.deciding_set) for scope in gated for group in groups_of(scope)
    }
    overall, partial = [], []
    for row in (row for row in results.metrics if row["run"] is None):
        if row["class"] is None and row["slice"] is None:
            overall.append(row)
        elif (row["class"], group_key(row["slice"]), row["test_set"]) in places:
            partial.append(row)
    if len(partial) > MAX_PARTIAL_ROWS:
        metrics = {scope.gate.metric for scope in gated}
        partial = [row for row in partial if row["metric"] in metrics]
    return overall + partial


def _measurement(row: Value) -> Measurement:
    return {
        "model": row["model"],
        "metric": row["metric"],
        "class": row["class"],
        "slice": row["slice"],
        "test_set": row["test_set"],
        "value": row["value"],
        "low": row["low"],
        "high": row["high"],
    }
