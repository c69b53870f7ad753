"""Mean ranks over the test sets, and the critical-difference diagram."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from reporter.core.text import p_value
from reporter.report.blocks import Block, Figure, Paragraph, Table
from reporter.report.cells import INK, Cell, count_cell
from reporter.report.charts import Axis, Chart, Line
from reporter.report.report import Report, mark
from reporter.results.rows import Rank

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIN_SETS = 6  # with fewer, Wilcoxon's test cannot tell any two models apart
MAX_MODELS = 60
AXIS_HEIGHT, BAR_STEP, NAME_STEP = 30, 5, 12  # points
NAME_WIDTH = 0.27  # of the chart, on each side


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
    head = [Cell("Model"), *(Cell(text, number=True) for text in ("Mean rank", "Wins", "Ties", "Losses", "Verdict"))]
    rows = [_row(report, by_model[model]) for model in models]
    yield Table(head, rows, kind="ranks dense" if len(rows) > 12 else "ranks", sortable=len(rows) > 2)
    if sets < MIN_SETS or results.rank_test is None:
        yield Paragraph(f"A critical-difference diagram needs {MIN_SETS} test sets, since fewer can separate no ranks.")
        return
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
    spans = sorted((min(bar) - last / 200, max(bar) + last / 200) for bar in joined if len(bar) > 1)
    levels = _stacked(spans, gap=last / 60)
    top = BAR_STEP * (max(levels, default=0) + 2) + 6
    left = models[: (len(models) + 1) // 2]
    ends = {model: (1, top + NAME_STEP * at) for at, model in enumerate(left)}
    ends |= {model: (last, top + NAME_STEP * at) for at, model in enumerate(reversed(models[len(left) :]))}
    depth = top + NAME_STEP * len(left)
    lines = []
    for model, (x, y) in ends.items():
        solid = replace(report.style(model), dashes=())
        lines.append(Line([mean_ranks[model], mean_ranks[model], x], [0, y, y], solid, width=0.9, label=model))
    lines += [Line(span, [BAR_STEP * (at + 1)] * 2, INK, width=2.6) for span, at in zip(spans, levels, strict=True)]

    def draw(axes: "Axes") -> None:
        axes.set_position((NAME_WIDTH, 0, 1 - 2 * NAME_WIDTH, depth / (depth + AXIS_HEIGHT)))
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set_visible(True)
        axes.yaxis.set_visible(False)
        axes.xaxis.tick_top()
        axes.xaxis.set_label_coords(0.5, 1 + (AXIS_HEIGHT - 3) / depth)
        for line in axes.lines:
            line.set_clip_on(False)
        for model, (x, y) in ends.items():
            text = f"{report.short_name(model, 24)} ({mean_ranks[model]:.2f})"
            shift, side = (-4, "right") if model in left else (4, "left")
            axes.annotate(text, (x, y), (shift, 0), textcoords="offset points", ha=side, va="center", color=INK.colour)

    step = 1 if last <= 12 else 5 * -(-last // 60)
    ticks = [(float(rank), str(rank)) for rank in range(1, last + 1) if rank == 1 or rank % step == 0]
    alt = f"{report.short_name(models[0])} has the best mean rank, {mean_ranks[models[0]]:.2f}, of {last} models"
    across, down = Axis("Mean rank", (1, last), ticks), Axis("", (depth, 0))
    return Chart("critical-difference", alt, across, down, lines, wide=True, height=depth + AXIS_HEIGHT, draw=draw)


def _stacked(spans: Sequence[tuple[float, float]], gap: float) -> list[int]:
    """For spans in order, the first level on which each is clear of the others."""
    ends: dict[int, float] = {}
    levels = []
    for start, end in spans:
        levels.append(next((level for level, taken in ends.items() if taken + gap < start), len(ends)))
        ends[levels[-1]] = end
    return levels
