"""Mean ranks over the test sets, and the critical-difference diagram."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from reporter.core.text import p_value
from reporter.report.blocks import Block, Figure, Paragraph, Table
from reporter.report.cells import INK, Cell, count_cell
from reporter.report.charts import Axis, Chart
from reporter.report.report import Report, mark
from reporter.results.rows import Rank

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIN_SETS = 6  # with fewer, Wilcoxon's test cannot tell any two models apart
MAX_MODELS = 60
AXIS_HEIGHT, BAR_STEP, NAME_STEP = 30, 5, 12  # points
CHARACTER = 0.0098  # the share of the chart's width that one takes
HEAD = (
    Cell("Model"),
    Cell("Mean rank", number=True, better="lower"),
    Cell("Wins", number=True, better="higher"),
    Cell("Ties", number=True),
    Cell("Losses", number=True, better="lower"),
    Cell("Verdict", number=True),
)


def ranks(report: Report) -> Iterator[Block]:
    results = report.results
    by_model = {row["model"]: row for row in results.ranks if row["metric"] == report.primary}
    if len(by_model) < 2 or results.deciding_set is not None:
        return
    models = [model for model in report.leading(MAX_MODELS) if model in by_model]
    sets = sum(not info["training"] for info in results.test_sets) or len(results.test_sets)
    yield Paragraph(
        f"On each test set, the model with the best {report.term(report.primary)} has rank 1. Wins, ties and losses "
        f"count the sets on which a model's value is better than, equal to and worse than that of "
        f"{report.short_name(report.baseline)}.{_friedman(report, sets)}{report.left_out(models)}",
        lead=True,
    )
    rows, kind = [_row(report, by_model[model]) for model in models], "ranks dense" if len(models) > 12 else "ranks"
    if sets < MIN_SETS or results.rank_test is None:
        note = f"A critical-difference diagram needs {MIN_SETS} test sets, since fewer can separate no ranks."
        yield Table(HEAD, rows, note, kind, sortable=len(rows) > 2)
        return
    yield Table(HEAD, rows, kind=kind, sortable=len(rows) > 2)
    yield Figure(
        "The critical-difference diagram. Better models are further left. A thick bar joins models of which these "
        "test sets cannot tell any two apart, by Wilcoxon's signed-rank test with Holm's adjustment over all pairs.",
        [_diagram(report, {model: by_model[model]["mean_rank"] for model in models}, results.rank_test["bars"])],
    )


def _friedman(report: Report, sets: int) -> str:
    test = report.results.rank_test
    if test is None or (p := test["friedman_p"]) is None:
        return ""
    outcome = "differ beyond chance" if p < 1 - report.results.confidence else "could differ this much by chance"
    return f" By Friedman's test, the ranks over {sets:,} sets {outcome} (p {p_value(p)})."


def _row(report: Report, rank: Rank) -> list[Cell]:
    model = rank["model"]
    cells = [report.name(model), Cell(f"{rank['mean_rank']:.2f}", number=True, sort=rank["mean_rank"])]
    if model == report.baseline:
        return [*cells, Cell(), Cell(), Cell(), Cell("baseline", number=True, faint=True)]
    row = report.results.comparison(model, report.primary)
    verdict: str = row["verdict"] if row else "untested"
    if row and row["p_adjusted"] is not None:
        verdict += f" (p {p_value(row['p_adjusted'])})"
    counts = map(count_cell, (rank["wins"], rank["ties"], rank["losses"]))
    return [*cells, *counts, Cell(verdict, number=True, mark=mark(row))]


def _diagram(report: Report, mean_ranks: Mapping[str, float], bars: Sequence[Sequence[str]]) -> Chart:
    """A line hangs from each model's rank and turns towards its name. The y axis counts points from the top."""
    models, last = list(mean_ranks), len(report.results.models)
    joined = ([mean_ranks[model] for model in bar if model in mean_ranks] for bar in bars)
    spans = sorted((min(bar) - last / 300, max(bar) + last / 300) for bar in joined if len(bar) > 1)
    levels = _stacked(spans, gap=last / 60)
    top, half = BAR_STEP * (max(levels, default=0) + 3), (len(models) + 1) // 2
    depth = top + NAME_STEP * half
    names = {model: f"{report.short_name(model, 22)} ({rank:.2f})" for model, rank in mean_ranks.items()}
    colours = {model: report.style(model).colour for model in models}  # so that `draw` holds no results

    def draw(axes: "Axes") -> None:
        _hang_from_the_top(axes, depth, margin=CHARACTER * (max(map(len, names.values())) + 1))
        for side, edge, shift, align in ((models[:half], 1, -4, "right"), (models[half:][::-1], last, 4, "left")):
            for at, model in enumerate(side):
                rank, y = mean_ranks[model], top + NAME_STEP * at
                axes.plot([rank, rank, edge], [0, y, y], color=colours[model], linewidth=0.9, clip_on=False)
                axes.annotate(names[model], (edge, y), (shift, 0), textcoords="offset points", ha=align, va="center")
        for span, level in zip(spans, levels, strict=True):
            y = BAR_STEP * (level + 1)
            axes.plot(span, [y, y], color=INK.colour, linewidth=2.4, solid_capstyle="butt", clip_on=False)

    step = 1 if last <= 12 else 5 * math.ceil(last / 60)
    ticks = [(float(rank), str(rank)) for rank in sorted({1, *range(step, last + 1, step)})]
    alt = f"{report.short_name(models[0])} has the best mean rank, {mean_ranks[models[0]]:.2f}, of {last} models"
    across, down = Axis("Mean rank", (1, last), ticks), Axis("", (depth, 0))
    return Chart(
        "critical-difference", alt, across, down, wide=True, scrolls=True, height=depth + AXIS_HEIGHT, draw=draw
    )


def _hang_from_the_top(axes: "Axes", depth: float, margin: float) -> None:
    axes.set_position((margin, 0, 1 - 2 * margin, depth / (depth + AXIS_HEIGHT)))
    axes.grid(False)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.yaxis.set_visible(False)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_coords(0.5, 1 + (AXIS_HEIGHT - 3) / depth)


def _stacked(spans: Sequence[tuple[float, float]], gap: float) -> list[int]:
    """For spans in order, the first level on which each is clear of the others."""
    ends: dict[int, float] = {}
    levels = []
    for start, end in spans:
        levels.append(next((level for level, taken in ends.items() if taken + gap < start), len(ends)))
        ends[levels[-1]] = end
    return levels
