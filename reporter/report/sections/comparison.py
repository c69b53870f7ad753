"""The tables that rank the models."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reporter.core.text import listing
from reporter.report.blocks import Block, Table
from reporter.report.cells import Cell, width_of
from reporter.report.report import Report
from reporter.results.rows import Value

MAX_MODELS = 10
LEADERS = 6  # shown of more than that
TABLE_CHARACTERS = 84  # that fit beside the names


def on_page_one(report: Report) -> list[str]:
    ranking = report.results.ranking
    if len(ranking) <= MAX_MODELS:
        return ranking
    return [model for at, model in enumerate(ranking) if at < LEADERS or model == report.baseline]


def comparison(report: Report) -> Iterator[Block]:
    models, total = on_page_one(report), len(report.results.ranking)
    notes = _notes(report, models)
    if len(models) < total:
        notes.insert(0, f"The leaders and the baseline; all {total} models are ranked in the last part of the report.")
    columns = [_values(report, models, metric, interval=True) for metric in report.results.table_metrics]
    yield from _tables(_names(report, models), [*_ranks(report, models), *columns], " ".join(notes))


def leaderboard(report: Report) -> Iterator[Block]:
    results, models = report.results, report.results.ranking
    if len(models) <= MAX_MODELS:
        return
    columns = _ranks(report, models)
    for metric in results.table_metrics:
        columns.append(_values(report, models, metric, interval=False))
        if metric == report.primary:
            changes = (report.change(results.comparison(model, metric), interval=False) for model in models)
            columns.append([report.change_heading(metric), *(replace(cell, mark="") for cell in changes)])
    names = [cell if cell.below == "baseline" else replace(cell, below="") for cell in _names(report, models)]
    note = f"{len(results.tied_with_leader)} of them cannot be told from the leader. The intervals are in results.json."
    yield from _tables(names, columns, note)


def _names(report: Report, models: Sequence[str]) -> list[Cell]:
    tags = dict.fromkeys(report.results.tied_with_leader, "not surely behind")
    if report.several:
        tags[report.baseline] = "baseline"
    return [Cell("Model"), *(replace(report.name(model), below=tags.get(model, "")) for model in models)]


def _values(report: Report, models: Sequence[str], metric: str, interval: bool) -> list[Cell]:
    """A column, with its heading."""
    results = report.results
    badness = {
        m: report.badness(metric, value) for m in results.ranking if (value := results.value(m, metric)) is not None
    }
    least = min(badness.values()) if len(set(badness.values())) > 1 else None
    best = {model for model, value in badness.items() if value == least}
    return [report.heading(metric), *(report.value(m, metric, strong=m in best, interval=interval) for m in models)]


def _ranks(report: Report, models: Sequence[str]) -> list[list[Cell]]:
    """A column of mean ranks where all test sets decide, and else none."""
    ranks = {row["model"]: row for row in report.results.ranks if row["metric"] == report.primary}
    if not (report.several and report.over_sets and all(model in ranks for model in models)):
        return []
    least = min(row["mean_rank"] for row in ranks.values())
    column = [Cell("Mean rank", number=True, better="lower")]
    for row in (ranks[model] for model in models):
        record = "" if row["model"] == report.baseline else f"{row['wins']}–{row['ties']}–{row['losses']}"
        column.append(Cell(f"{row['mean_rank']:.2f}", record, True, row["mean_rank"], row["mean_rank"] == least))
    return [column]


def _tables(names: list[Cell], columns: list[list[Cell]], note: str) -> Iterator[Table]:
    parts = _fitting(columns, TABLE_CHARACTERS - min(max(len(cell.text) for cell in names), 40) // 4)
    for part in parts:
        head, *rows = zip(names, *part, strict=True)
        yield Table(head, rows, note if part is parts[-1] else "", kind="comparison", sortable=len(rows) > 2)


def _fitting(columns: list[list[Cell]], room: int) -> list[list[list[Cell]]]:
    """Split columns evenly over as many tables as it takes for each to fit the page."""
    widths, size = list(map(width_of, columns)), len(columns)
    while size > 1 and any(sum(widths[at : at + size]) > room for at in range(0, len(columns), size)):
        size -= 1
    size = math.ceil(len(columns) / math.ceil(len(columns) / size))
    return [columns[at : at + size] for at in range(0, len(columns), size)]


def _notes(report: Report, models: Sequence[str]) -> list[str]:
    results, notes = report.results, []
    if report.several:
        metric = report.term(report.primary)
        order = f"mean rank on {metric}, with wins–ties–losses against the baseline" if report.over_sets else metric
        notes.append(
            f"Ranked by {order}; best values in bold. ▲ better and ▼ worse than the baseline in a paired test."
        )
    if report.over_sets:
        notes.append("Values are means over the test sets.")
    rows = [row for metric in results.table_metrics for model in models if (row := results.metric(model, metric))]
    with_runs = any(row["run_sd"] is not None for row in rows)
    if with_runs:
        notes.append("A value is the mean over a model's runs, and sd the standard deviation between them.")
    if any(row["low"] is not None for row in rows):
        luck = "of the test rows and of training" if with_runs else "of the test set, not that of training again"
        notes.append(f"Ranges are {report.level} intervals. They cover the luck {luck}.")
    return notes + _reasons(report, rows)


def _reasons(report: Report, rows: Sequence[Value]) -> list[str]:
    """Why values or intervals are absent, each reason once."""
    reasons: dict[str, dict[str, None]] = {}
    for row in rows:
        if row["reason"]:
            reason = f"n/a: {row['reason']}" if row["value"] is None else row["reason"]
            reasons.setdefault(reason, {})[report.title(row["metric"])] = None
    return [f"{listing(titles)}, {reason}." for reason, titles in reasons.items()]
