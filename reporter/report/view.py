"""Results as the sections need them: styles, formatted cells and shared scales."""

from collections.abc import Iterable, Sequence
from functools import cache

from reporter.core.text import Digits, in_sentence, level, shorten
from reporter.report.blocks import Bar, Cell, Limits, Line, Numbers, Style
from reporter.results import Results
from reporter.results.rows import Comparison, Group, Series

BASELINE = Style("baseline", "#5b6573")
STYLES = (
    Style("first", "#0072b2", (4, 1.6), "s"),
    Style("second", "#d55e00", (5, 1.2, 1, 1.2), "D"),
    Style("third", "#00875f", (1, 1.3), "P"),
    Style("fourth", "#a8508a", (8, 2), "X"),
)
ONLY = Style("only", STYLES[0].colour)
OTHER = Style("other", "#8b94a1")
GUIDE = Style("guide", "#aab1bb")
INK = Style("ink", "#1b2430")
ARROWS = {"higher": "\xa0↑", "lower": "\xa0↓", "zero": ""}
NAME_LENGTH = 90

Estimate = tuple[float | None, float | None, float | None]  # a value and the ends of its interval


class View:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.baseline, self.leader, self.primary = results.baseline, results.ranking[0], results.primary_metric
        self.featured = results.featured
        self.challengers = [model for model in self.featured if model != self.baseline]
        self.several = len(results.models) > 1
        self.level = level(results.confidence)
        listed = [model["name"] for model in results.models if model["name"] in self.challengers]
        self.styles = {self.baseline: BASELINE if self.several else ONLY, **dict(zip(listed, STYLES, strict=False))}
        self.series = {item["model"]: item["series"] for item in results.curves}
        self.digits = cache(results.digits)
        self.mentioned: set[str] = set()  # the metrics that the glossary explains

    def few(self, most: int) -> list[str]:
        """The leaders and the baseline, in rank order."""
        return [model for model in self.featured if model == self.baseline or model in self.challengers[: most - 1]]

    def left_out(self, shown: Sequence[str]) -> str:
        rest = len(self.results.models) - len(shown)
        return f" The other {rest} of {len(self.results.models)} models are in results.json." if rest else ""

    def style(self, model: str) -> Style:
        return self.styles.get(model, OTHER)

    def title(self, metric: str) -> str:
        self.mentioned.add(metric)
        return self.results.catalogue[metric]["title"]

    def term(self, metric: str) -> str:
        return in_sentence(self.title(metric))

    def heading(self, metric: str) -> Cell:
        return Cell(self.title(metric) + ARROWS[self.results.catalogue[metric]["better"]], number=True)

    def name(self, model: str, number: bool = False, span: int = 1, length: int = NAME_LENGTH) -> Cell:
        return Cell(shorten(model, length), style=self.style(model), number=number, span=span)

    def label(self, label: str, length: int = 60) -> str:
        return shorten(self.results.class_name(label), length)

    def value(
        self,
        model: str,
        metric: str,
        label: str | None = None,
        group: Group | None = None,
        strong: bool = False,
        interval: bool = True,
        faint: bool = False,
    ) -> Cell:
        """A value with its interval beneath, marked where it surely differs from the baseline's."""
        value, low, high = self.estimate(model, metric, label, group)
        digits = self.digits(metric) if label is None else Digits(-3)
        ends = digits.bare
        below = "" if low is None or not interval else f"{ends(low)}–{ends(high)}" if low >= 0 else ends.span(low, high)
        comparison = self.results.comparison(model, metric, label, group)
        return Cell(digits(value), below, True, value, strong, faint or value is None, mark(comparison))

    def change(self, row: Comparison | None, interval: bool = True) -> Cell:
        if row is None or row["difference"] is None:
            return Cell("" if row is None else "n/a", number=True, faint=True)
        digits = self.change_digits(row)
        below = digits.bare.span(row["low"], row["high"], sign=True) * interval
        return Cell(digits(row["difference"], sign=True), below, True, row["difference"], mark=mark(row))

    def change_digits(self, row: Comparison) -> Digits:
        """A difference can be known far more precisely than the values that it is between."""
        digits = self.digits(row["metric"])
        size = max(abs(value or 0) for value in (row["difference"], row["low"], row["high"]))
        return digits.apart(size / 3, 0) if size > 10.0 ** (digits.place - 4) else digits

    def estimate(self, model: str, metric: str, label: str | None = None, group: Group | None = None) -> Estimate:
        row = self.results.metric(model, metric, label, group)
        return (row["value"], row["low"], row["high"]) if row else (None, None, None)

    def difference(self, model: str, group: Group | None = None) -> Estimate:
        row = self.results.comparison(model, self.primary, None, group)
        return (row["difference"], row["low"], row["high"]) if row else (None, None, None)

    def bars(self, rows: Sequence[dict[str, Estimate]], reference: float | None) -> list[Cell]:
        """A cell for each row with a bar for each of its models, all on one scale."""
        low, high = extent([[reference], *(estimate for row in rows for estimate in row.values())])

        def at(value: float | None) -> float | None:
            return None if value is None else round(100 * (value - low) / (high - low), 1)

        return [
            Cell(
                bars=[
                    Bar(self.style(m), at(e[0]) or 0, at(e[1]), at(e[2])) for m, e in row.items() if e[0] is not None
                ],
                reference=at(reference),
            )
            for row in rows
        ]

    def having(self, key: str) -> dict[str, dict[str, Series]]:
        """The featured models that have a series, in rank order."""
        return {model: self.series[model] for model in self.featured if key in self.series.get(model, {})}

    def lines(self, x: str, y: str) -> list[Line]:
        return [Line(series[x], series[y], self.style(model)) for model, series in reversed(self.having(y).items())]

    def legend(self, models: Iterable[str]) -> list[Cell]:
        return [self.name(model, length=60) for model in models] * self.several


def mark(row: Comparison | None) -> str:
    return row["verdict"] if row and row["verdict"] in ("better", "worse") else ""


def count_cell(number: float) -> Cell:
    return Cell(f"{number:,.0f}", number=True, sort=number)


def extent(series: Iterable[Numbers], margin: float = 0.05) -> Limits:
    values = [value for numbers in series for value in numbers if value is not None] or [0.0]
    low, high = min(values), max(values)
    room = max((high - low) * margin, abs(high) * 1e-9) if high > low else abs(high) * 0.1 or 1.0
    return low - room, high + room


def guide(x: Numbers, y: Numbers) -> Line:
    return Line(x, y, GUIDE, width=0.7)


def steps(edges: Numbers, heights: Numbers, style: Style, filled: bool = False) -> Line:
    """A histogram's outline."""
    x, y = [edge for edge in edges for _ in (0, 1)], [0, *(height for height in heights for _ in (0, 1)), 0]
    return Line(x, y, style, [0] * len(y) * filled, y * filled, width=1.0)
