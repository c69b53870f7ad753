"""Results as the sections need them: names, styles, formatted cells and shared scales."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from reporter.core.direction import badness
from reporter.core.text import Digits, in_sentence, level, listing, shorten
from reporter.report.cells import BASELINE, CHALLENGERS, ONLY, OTHER, Bar, Cell, Mark, Style
from reporter.report.charts import Line, extent
from reporter.report.names import shorten_apart
from reporter.report.presentation import Presentation
from reporter.results import Results
from reporter.results.results import ALL
from reporter.results.rows import Comparison, Curves, Group, Series

ARROWS = {"higher": "\xa0↑", "lower": "\xa0↓", "zero": "", "neither": ""}

Estimate = tuple[float | None, float | None, float | None]  # a value and the ends of its interval
Row = TypeVar("Row", bound=Mapping[str, Any])


@dataclass(frozen=True)
class Report:
    """What a section is written from. Its numbers are those of the deciding test set."""

    results: Results
    presentation: Presentation
    metrics_shown: frozenset[str] = frozenset()  # by the other sections; known to the glossary, which comes last
    whole: "Report | None" = None  # of which this is one test set
    charted_only: bool = False  # features only the models for which this test set has chart data
    _digits: dict[str, Digits] = field(default_factory=dict, init=False, repr=False)
    _names: dict[tuple[str, int], dict[str, str]] = field(default_factory=dict, init=False, repr=False)

    def within(self, test_set: str) -> "Report":
        """The report as though one test set decided. The same models are featured, in the same styles."""
        return replace(self, results=self.results.within(test_set), whole=self.whole or self)

    @property
    def over_sets(self) -> bool:
        """Whether the overall numbers sum up several test sets."""
        return self.results.decide_on == ALL and len(self.results.test_sets) > 1

    def deciding(self, rows: Iterable[Row]) -> list[Row]:
        """Of a list in the results, the rows of the deciding test set."""
        return [row for row in rows if row["test_set"] == self.results.deciding_set]

    # Models

    @property
    def baseline(self) -> str:
        return self.results.baseline

    @property
    def leader(self) -> str:
        return self.results.ranking[0]

    @property
    def several(self) -> bool:
        return len(self.results.models) > 1

    @cached_property
    def featured(self) -> list[str]:
        """The models that get charts, in rank order."""
        chosen = set((self.whole or self).results.featured)
        if self.charted_only:
            chosen &= set(self.results.featured)
        return [model for model in self.results.ranking if model in chosen]

    @property
    def challengers(self) -> list[str]:
        return [model for model in self.featured if model != self.baseline]

    def few(self, most: int) -> list[str]:
        """The leaders and the baseline, in rank order."""
        return [model for model in self.featured if model == self.baseline or model in self.challengers[: most - 1]]

    def leading(self, most: int) -> list[str]:
        """All models in rank order; or, of too many, the leaders and the baseline."""
        others = [model for model in self.results.ranking if model != self.baseline][: most - 1]
        return [model for model in self.results.ranking if model == self.baseline or model in others]

    def left_out(self, shown: Sequence[str]) -> str:
        """A sentence to append where only some models are shown."""
        rest = [self.short_name(model, 40) for model in self.results.ranking if model not in shown]
        if not rest:
            return ""
        others = listing(rest) if len(rest) <= 3 else "the others"
        return f" This shows {len(shown)} of {len(self.results.models)} models; for {others}, see results.json."

    def style(self, model: str) -> Style:
        return self._styles.get(model, OTHER)

    @cached_property
    def _styles(self) -> dict[str, Style]:
        if self.whole:
            return self.whole._styles
        listed = [info["name"] for info in self.results.models if info["name"] in self.challengers]
        return {self.baseline: BASELINE if self.several else ONLY} | dict(zip(listed, CHALLENGERS, strict=False))

    def short_name(self, model: str, length: int = 60) -> str:
        """No two models get the same one."""
        return self._shortened("model", length)[model]

    def _shortened(self, kind: str, length: int) -> dict[str, str]:
        if (kind, length) not in self._names:
            infos = self.results.models if kind == "model" else self.results.classes
            self._names[kind, length] = shorten_apart([info["name"] for info in infos], length)
        return self._names[kind, length]

    def name(self, model: str, number: bool = False, span: int = 1, length: int = 90) -> Cell:
        return Cell(self.short_name(model, length), style=self.style(model), number=number, span=span)

    def legend(self, models: Iterable[str]) -> list[Cell]:
        return [self.name(model, length=60) for model in models] if self.several else []

    def label(self, label: str, length: int = 60) -> str:
        """A class's name."""
        name = self.results.class_name(label)
        return self._shortened("class", length).get(name) or shorten(name, length)

    # Metrics

    @property
    def primary(self) -> str:
        return self.results.primary_metric

    @property
    def level(self) -> str:
        """The confidence, as in "95%"."""
        return level(self.results.confidence)

    def title(self, metric: str) -> str:
        return self.results.catalogue[metric]["title"]

    def term(self, metric: str) -> str:
        """A metric's title inside a sentence."""
        return in_sentence(self.title(metric))

    def heading(self, metric: str) -> Cell:
        better = self.results.catalogue[metric]["better"]
        return Cell(
            self.title(metric) + ARROWS[better],
            number=True,
            metric=metric,
            better=None if better == "neither" else better,
        )

    def change_heading(self, metric: str) -> Cell:
        """Where the best value lies in the middle, a change's sign does not say whether it is for the better."""
        better = self.results.catalogue[metric]["better"]
        return Cell("Change", number=True, better=None if better == "zero" else better)

    def digits(self, metric: str) -> Digits:
        if metric not in self._digits:
            self._digits[metric] = self.results.digits(metric)
        return self._digits[metric]

    def in_words(self, metric: str, models: Iterable[str]) -> str:
        """A sentence for a chart's alt text, with these models' overall values, best first. Empty if they have none."""
        values = {model: value for model in models if (value := self.results.value(model, metric)) is not None}
        if not values:
            return ""
        ranked = sorted(values, key=lambda model: self.badness(metric, values[model]))
        each = (f"{self.digits(metric)(values[model])} for {self.short_name(model, 40)}" for model in ranked)
        return f"{self.title(metric)} is {'best at ' if len(values) > 1 else ''}{', then '.join(each)}."

    def badness(self, metric: str, value: float) -> float:
        """A value turned so that lower is better."""
        info = self.results.catalogue[metric]
        return float(badness(value, info["better"], info.get("best", 0.0)))

    # Numbers

    def estimate(self, model: str, metric: str, label: str | None = None, group: Group | None = None) -> Estimate:
        row = self.results.metric(model, metric, label, group)
        return (row["value"], row["low"], row["high"]) if row else (None, None, None)

    def difference(
        self, model: str, group: Group | None = None, metric: str | None = None, label: str | None = None
    ) -> Estimate:
        """Against the baseline; by default on the primary metric."""
        row = self.results.comparison(model, metric or self.primary, label, group)
        return (row["difference"], row["low"], row["high"]) if row else (None, None, None)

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
        row = self.results.metric(model, metric, label, group)
        if interval and row and row["run_sd"] is not None and label is None and group is None:
            below = f"{below}\nsd {ends.apart(row['run_sd'], 0)(row['run_sd'])}".strip()
        comparison = self.results.comparison(model, metric, label, group)
        return Cell(digits(value), below, True, value, strong, faint or value is None, mark(comparison))

    def change(self, row: Comparison | None, interval: bool = True) -> Cell:
        """A model minus the baseline."""
        if row is None or row["difference"] is None:
            return Cell("" if row is None else "n/a", number=True, faint=True)
        digits = self.change_digits(row)
        below = digits.bare.span(row["low"], row["high"], sign=True) if interval else ""
        return Cell(digits(row["difference"], sign=True), below, True, row["difference"], mark=mark(row))

    def change_digits(self, row: Comparison) -> Digits:
        """A difference can be known far more precisely than the values that it is between."""
        digits = self.digits(row["metric"])
        size = max(abs(value or 0) for value in (row["difference"], row["low"], row["high"]))
        if size > 10.0 ** (digits.place - 4):
            digits = digits.apart(size / 3, 0)
        if mark(row):  # the interval of a sure change must not seem to reach 0
            digits = digits.apart(row["low"] or 0, 0).apart(row["high"] or 0, 0)
        return digits.of_change

    def bars(
        self,
        rows: Sequence[Mapping[str, Estimate]],
        reference: float | None,
        dots: Mapping[str, Sequence[float]] | None = None,
    ) -> list[Cell]:
        """A cell for each row with a bar for each of its models, all on one scale. `dots` are by model."""
        dots = dots or {}
        low, high = extent([[reference], *dots.values(), *(estimate for row in rows for estimate in row.values())])

        def place(value: float) -> float:
            return round(100 * (value - low) / (high - low), 1)

        def bar(model: str, value: float, *ends: float | None) -> Bar:
            start, end = (None if at is None else place(at) for at in ends)
            return Bar(self.style(model), place(value), start, end, [place(dot) for dot in dots.get(model, ())])

        return [
            Cell(
                bars=[bar(model, value, *ends) for model, (value, *ends) in row.items() if value is not None],
                reference=None if reference is None else place(reference),
            )
            for row in rows
        ]

    # Chart data

    @cached_property
    def curves(self) -> dict[str, Curves]:
        """By model."""
        return {item["model"]: item for item in self.deciding(self.results.curves)}

    def having(self, key: str) -> dict[str, dict[str, Series]]:
        """The series of the featured models that have this one, in rank order."""
        stored = {model: self.curves[model]["series"] for model in self.featured if model in self.curves}
        return {model: series for model, series in stored.items() if key in series}

    def lines(self, x: str, y: str) -> list[Line]:
        """One series against another for each model, with the leader on top."""
        return [Line(series[x], series[y], self.style(model)) for model, series in reversed(self.having(y).items())]


def mark(row: Comparison | None) -> Mark:
    return row["verdict"] if row and (row["verdict"] == "better" or row["verdict"] == "worse") else ""
