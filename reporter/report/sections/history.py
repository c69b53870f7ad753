"""The primary metric on each date of the history."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby, pairwise

from reporter.core.text import count, shorten
from reporter.report.blocks import Block, Figure
from reporter.report.cells import Style
from reporter.report.charts import Axis, Chart, Line, day, extent, guide
from reporter.report.report import Report
from reporter.results.record import Record, deciding_measurement

FAILED = Style("failed", "#b42318", marker="v")
CHANGED = Style("guide", "#8b94a1", (2, 2))
MAX_TICKS = 7


def history(report: Report) -> Iterator[Block]:
    records, as_of = report.results.history, report.results.as_of
    if not records:
        return
    days = _days(records)
    lines = [_line(report, model, records, days) for model in reversed(report.featured)]
    low, high = extent((values for line in lines for values in (line.y, line.low, line.high)), margin=0.12)
    caption = (
        f"{report.title(report.primary)} in {count(len(records), 'evaluation')}, by the date of the data, "
        f"with {report.level} intervals."
    )
    marks = []
    if failed := [at for at, record in zip(days, records, strict=True) if record["passed"] is False]:
        top = high - 0.04 * (high - low)
        marks.append(Line(failed, [top] * len(failed), FAILED, joined=False, label="A gate did not pass"))
        caption += " A triangle marks each date on which a gate did not pass."
    if changes := _changes(records, days):
        marks += [Line([at, at], (low, high), CHANGED, width=0.7) for at in changes]
        caption += " A dashed vertical line marks where the test set changed."
    if records[-1]["as_of"] > as_of:
        marks.append(guide([day(as_of)] * 2, (low, high)))
        caption += f" The grey vertical line marks this report's date, {as_of}."
    x = _date_axis(days)
    y = Axis(shorten(report.title(report.primary), 30), (low, high))
    chart = Chart("history", _alt(report, records, len(failed)), x, y, marks + lines, wide=True)
    yield Figure(caption, [chart], report.legend(report.featured), [report.primary])


def _days(records: Sequence[Record]) -> list[float]:
    """Records of format 1 can share a date. They are spread over it, in their order."""
    days = []
    for as_of, same in groupby(record["as_of"] for record in records):
        number = len(list(same))
        days += [day(as_of) + at / number for at in range(number)]
    return days


def _date_axis(days: Sequence[float]) -> Axis:
    """Whole dates, counted back from the last."""
    first, last = int(days[0]), int(days[-1])
    steps = range(last, first - 1, -1 - (last - first) // MAX_TICKS)
    ticks = [(float(at), str(date(1970, 1, 1) + timedelta(at))) for at in reversed(steps)]
    room = max(0.08 * (last - first), 0.5)  # for the outer labels
    return Axis("Date of the data", (first - room, days[-1] + room), ticks, "date", thinned=True)


def _line(report: Report, model: str, records: Sequence[Record], days: Sequence[float]) -> Line:
    rows = [deciding_measurement(record, model, report.primary) for record in records]
    values, lows, highs = zip(*((r["value"], r["low"], r["high"]) if r else (None,) * 3 for r in rows), strict=True)
    notes = [f"{record['as_of']}, {count(record['rows'], 'row')}" for record in records]
    return Line(days, values, report.style(model), lows, highs, markers=True, notes=notes)


def _changes(records: Sequence[Record], days: Sequence[float]) -> list[float]:
    """Where a standing test set changed. In a job that has new rows on most dates, that is no news."""
    pairs = zip(pairwise(records), pairwise(days), strict=True)
    changes = [(start + end) / 2 for (old, new), (start, end) in pairs if old["fingerprint"] != new["fingerprint"]]
    return changes if len(changes) <= len(records) / 2 else []


def _alt(report: Report, records: Sequence[Record], failed: int) -> str:
    rows = [(record["as_of"], deciding_measurement(record, report.baseline, report.primary)) for record in records]
    points = [f"{report.digits(report.primary)(row['value'])} on {as_of}" for as_of, row in rows if row]
    text = f"{report.title(report.primary)} of {report.short_name(report.baseline)} by date: "
    text += " and ".join(dict.fromkeys([*points[:1], *points[-1:]]))
    return f"{text}. A gate did not pass on {count(failed, 'date')}." if failed else f"{text}."
