"""The models' metadata: a table of it, and the primary metric against each setting that varies."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from reporter.core.text import listing, natural, shorten
from reporter.report.blocks import Block, Figure, Heading, Markdown, Paragraph, Table
from reporter.report.cells import Cell
from reporter.report.charts import Axis, Chart
from reporter.report.names import shorten_apart
from reporter.report.report import Report
from reporter.report.sections.scatter import AXIS_CHARACTERS, is_number, metric_axis, model_points, number_axis

MAX_MODELS = 100
MAX_MODELS_ACROSS = 5
MAX_SETTINGS = 30
SETTINGS_ACROSS = 6
MIN_CHARTED_MODELS = 3
MAX_CHARTS = 12
MAX_CATEGORIES = 8
WIDE_AXIS_CHARACTERS = 88

Setting = Mapping[str, Any]  # by model, for those that have it


def settings(report: Report) -> Iterator[Block]:
    varying, _ = _settings(report)
    charted = [key for key, values in varying.items() if key not in report.results.measures and _has_chart(values)]
    if not charted or report.results.value(report.leader, report.primary) is None:
        return
    caption = (
        f"{report.title(report.primary)} against each setting that varies, with a mark for each model; those in the "
        f"legend have their {report.level} intervals. Other settings vary too, so a trend need not be this one's doing."
    )
    if rest := charted[MAX_CHARTS:]:
        caption += f" Not charted: {listing(shorten(key, 30) for key in rest)}."
    charts = [_chart(report, key, varying[key]) for key in charted[:MAX_CHARTS]]
    yield Figure(
        caption, sorted(charts, key=lambda chart: chart.wide), report.legend(report.featured), [report.primary]
    )


def models(report: Report) -> Iterator[Block]:
    varying, shared = _settings(report)
    shown, sentences = report.leading(MAX_MODELS), []
    if shared:
        pairs = (f"{shorten(key)} = {shorten(_text(values[report.leader]))}" for key, values in shared.items())
        sentences.append(f"The same for all: {listing(pairs, 12)}.")
    if varying:
        yield from _tables(report, shown, list(varying.items())[:MAX_SETTINGS])
        sentences.append(report.left_out(shown))
    if len(varying) > MAX_SETTINGS:
        sentences.append(f" {len(varying) - MAX_SETTINGS} more settings are in results.json.")
    if note := "".join(sentences).strip():
        yield Paragraph(note)
    notes = {info["name"]: info["notes"] for info in report.results.models}
    for model in report.results.ranking:
        if notes[model]:
            yield Heading(report.short_name(model, 90))
            yield Markdown(notes[model])


def _tables(report: Report, shown: Sequence[str], listed: Sequence[tuple[str, Setting]]) -> Iterator[Table]:
    if len(shown) <= MAX_MODELS_ACROSS:
        head = [Cell("Setting"), *(report.name(model, length=40) for model in shown)]
        rows = [[Cell(shorten(key)), *(_cell(values, model) for model in shown)] for key, values in listed]
        yield Table(head, rows, kind="even")
        return
    for start in range(0, len(listed), SETTINGS_ACROSS):
        yield _models_down(report, shown, dict(listed[start : start + SETTINGS_ACROSS]))


def _settings(report: Report) -> tuple[dict[str, Setting], dict[str, Setting]]:
    """Those that vary, and those that all models share. A single model's count as varying, to be listed in full."""
    everything: dict[str, dict[str, Any]] = {}
    for info in report.results.models:
        for key, value in info["metadata"].items():
            everything.setdefault(key, {})[info["name"]] = value
    shared: dict[str, Setting] = {
        key: values
        for key, values in everything.items()
        if report.several and len(values) == len(report.results.models) and len(_distinct(values)) == 1
    }
    return {key: values for key, values in everything.items() if key not in shared}, shared


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', "")


def _distinct(values: Setting) -> list[str]:
    """Numbers in their order, then the rest."""
    ordered = sorted(values.values(), key=lambda v: (v if is_number(v) else math.inf, natural(_text(v))))
    return list(dict.fromkeys(map(_text, ordered)))


def _is_numeric(values: Setting) -> bool:
    return all(map(is_number, values.values()))


def _cell(values: Setting, model: str, number: bool = False) -> Cell:
    if model not in values:
        return Cell("–", number=number, faint=True)
    value = values[model]
    text = f"{value:.6g}" if isinstance(value, float) else _text(value)
    return Cell(shorten(text, 120), number=number, sort=value if number else None)


def _models_down(report: Report, shown: Sequence[str], columns: Mapping[str, Setting]) -> Table:
    numeric = {key: _is_numeric(values) for key, values in columns.items()}
    head = [
        Cell("Model"),
        report.heading(report.primary),
        *(Cell(shorten(key), number=numeric[key]) for key in columns),
    ]
    rows = [
        [
            report.name(model, length=60),
            report.value(model, report.primary, interval=False),
            *(_cell(values, model, numeric[key]) for key, values in columns.items()),
        ]
        for model in shown
    ]
    return Table(head, rows, kind="dense settings", sortable=True)


def _has_chart(values: Setting) -> bool:
    """Text with very many values, such as a path or a run's id, is a name and no setting."""
    distinct = len(_distinct(values))
    return len(values) >= MIN_CHARTED_MODELS and distinct > 1 and (_is_numeric(values) or distinct <= MAX_CATEGORIES)


def _chart(report: Report, key: str, values: Setting) -> Chart:
    if _is_numeric(values):
        axis, places, wide = number_axis(shorten(key, 40), list(values.values())), values, False
    else:
        names = _distinct(values)
        wide = len(names) * (max(map(len, names)) + 2) > AXIS_CHARACTERS
        axis, places = _category_axis(shorten(key, 40), names, wide), _side_by_side(values, names)
    points = model_points(report, places)
    best = next(model for model in report.results.ranking if model in values)
    alt = f"{report.title(report.primary)} against {shorten(key)}: the best model has {shorten(_text(values[best]))}"
    chart = Chart(f"setting-{key}", alt, axis, metric_axis(report, points), points, wide=wide, scrolls=wide)
    # A chart that draws for itself is not narrowed on a phone, where names would be thinned out.
    return replace(chart, draw=lambda axes: axes.xaxis.grid(False)) if wide else chart


def _category_axis(label: str, names: Sequence[str], wide: bool) -> Axis:
    room = WIDE_AXIS_CHARACTERS if wide else AXIS_CHARACTERS
    # These letters, and those of East Asian scripts, are twice as wide as most.
    breadth = max(1 + sum(c in "MW" or c > "\u2e7f" for c in name) / max(len(name), 1) for name in names)
    short = shorten_apart(names, int(room / len(names) / breadth) - 2)
    return Axis(label, (-0.5, len(names) - 0.5), [(float(at), short[name]) for at, name in enumerate(names)])


def _side_by_side(values: Setting, names: Sequence[str]) -> dict[str, float]:
    """Each model's place on an axis of these names."""
    places: dict[str, float] = {}
    for at, name in enumerate(names):
        group = [model for model, value in values.items() if _text(value) == name]
        places |= {model: at + 0.5 * ((k + 0.5) / len(group) - 0.5) for k, model in enumerate(group)}
    return places
