"""The sections of a study: test sets, runs, ranks, settings and trade-offs."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import friedmanchisquare

from tests.meaning.inputs import off_by, right_on
from tests.meaning.page import numbers, report

SECTIONS = {"sections": ["test_sets", "ranks", "runs", "trade_offs", "settings", "models"]}
LONG = {"run": "seed", "test_set": "split"}

RIGHT = {  # the rows that each seed gets right, of 200
    "old": {"train": (130, 130, 130), "validation": (119, 120, 121), "test": (118, 120, 122)},
    "deep": {"train": (200, 200, 200), "validation": (148, 150, 152), "test": (184, 176, 180)},
    "wide": {"train": (190, 190, 190), "validation": (184, 186, 188), "test": (174, 178, 182)},
}


@pytest.fixture(scope="module")
def splits():
    def frame(sets):
        parts = (
            right_on(200, one=range(right))["one"].assign(id=range(200), seed=seed, split=name)
            for name, counts in sets.items()
            for seed, right in enumerate(counts, 1)
        )
        return pd.concat(parts, ignore_index=True)

    frames = {model: frame(sets) for model, sets in RIGHT.items()}
    return report(frames, columns=LONG, primary_metric="accuracy", output=SECTIONS)


def test_each_test_set_has_the_mean_and_spread_of_the_runs(splits):
    table = splits["test_sets"].tables[0]
    assert table.names == ["deep", "wide", "old"]
    for model, sets in RIGHT.items():
        for name, counts in sets.items():
            expected = [np.mean(counts) / 200, np.std(counts, ddof=1) / 200]
            assert table[model, f"{name} 200 rows"].numbers == approx(expected, abs=0.001)
    assert "Only “test” decides" in splits["test_sets"].text


def test_the_best_and_those_not_told_from_it_are_marked_on_unseen_rows(splits):
    table = splits["test_sets"].tables[0]

    def marks(name):
        return [(cell.bold, "•" in cell.text) for cell in table.column(f"{name} 200 rows")]

    assert marks("test") == [(True, False), (False, True), (False, False)]
    assert marks("validation") == [(False, False), (True, False), (False, False)]
    assert marks("train") == [(False, False)] * 3


def test_the_drop_from_training_to_test(splits):
    drops = [cell.value for cell in splits["test_sets"].tables[0].column("test − train")]
    assert drops == approx([0.9 - 1, 0.89 - 0.95, 0.6 - 0.65])
    assert "ranks" not in splits


def test_each_run_is_a_dot_on_the_scale_of_the_interval(splits):
    table = splits["runs"].tables[0]
    assert [table["deep", heading].value for heading in ("Runs", "Accuracy", "SD")] == [3, 0.9, 0.02]
    assert [table["deep", heading].numbers for heading in ("Worst run", "Best run")] == [[0.88, 2], [0.92, 1]]
    bar = table["deep", "Each run"]
    [[mean]], [[baseline]], [[left, width]] = (bar.position(kind) for kind in ("dot", "reference", "range"))
    assert mean > baseline
    places = [left, left + width, *(at for [at] in bar.position("run"))]
    values = [0.6 + 0.3 * (at - baseline) / (mean - baseline) for at in places]
    assert values == approx([*table["deep", "Accuracy"].numbers[1:], 0.92, 0.88, 0.9], abs=0.002)


ERRORS = {  # MAE on eight test sets, before each set's own scale
    "old": [2, 2, 2, 2, 2, 2, 2, 2],
    "new": [1, 1, 1, 1, 1, 1, 1, 3],
    "twin": [2, 2.2, 2.2, 2.2, 2.2, 1.8, 1.8, 1.8],
}
MEAN_RANKS = {"new": (7 * 1 + 3) / 8, "old": (2.5 + 4 * 2 + 2 * 3 + 2) / 8, "twin": (2.5 + 4 * 3 + 2 * 2 + 1) / 8}


def benchmark(sets, seeds=(1,)):
    """The errors on set k are k times as large. A seed multiplies them too."""

    def part(size, k, seed):
        frame = off_by(np.arange(40) + 0.5, one=np.array([0.5, -0.5, 1.5, -1.5]) * size * k * seed)["one"]
        return frame.assign(id=range(40), split=f"set{k}", seed=seed)

    frames = {
        model: pd.concat([part(size, k, seed) for k, size in enumerate(sizes[:sets], 1) for seed in seeds])
        for model, sizes in ERRORS.items()
    }
    return report(frames, columns=LONG, task="regression", primary_metric="mae", output=SECTIONS)


@pytest.fixture(scope="module")
def eight():
    return benchmark(8)


def test_many_test_sets_are_rows_and_the_lowest_error_is_bold(eight):
    table = eight["test_sets"].tables[0]
    for model, sizes in ERRORS.items():
        values = np.array(sizes) * np.arange(1, 9)
        assert [cell.value for cell in table.column(model)] == approx([*values, values.mean()], abs=0.01)
    bold = [[model for model in ERRORS if table[f"set{k}", model].bold] for k in range(1, 9)]
    assert bold == [["new"]] * 7 + [["twin"]]


def test_mean_ranks_wins_and_friedmans_test(eight):
    table = eight["ranks"].tables[0]
    assert table.names == ["new", "old", "twin"]
    assert [cell.value for cell in table.column("Mean rank")] == approx(list(MEAN_RANKS.values()), abs=0.006)
    counts = [[table[model, heading].value for heading in ("Wins", "Ties", "Losses")] for model in ("new", "twin")]
    assert counts == [[7, 0, 1], [3, 1, 4]]
    assert table["new", "Verdict"].text.startswith("▲ better")
    assert table["new", "Verdict"].value == approx(2 * 4 / 2**8, abs=0.001)  # the one loss has the lowest rank
    assert table["twin", "Verdict"].text.startswith("unclear")
    stated = numbers(
        re.search(r"Friedman's test, the ranks over 8 sets differ beyond chance \((.*?)\)", eight["ranks"].text)[1]
    )
    assert stated == approx([friedmanchisquare(*ERRORS.values()).pvalue], abs=0.001)


def test_the_diagram_leads_from_each_rank_to_its_name_and_joins_those_not_told_apart(eight):
    [chart] = eight["ranks"].charts
    for model, rank in MEAN_RANKS.items():
        [line] = chart.marks("line", eight.colour(model))
        assert line[0, 0] == approx(rank, abs=0.01)
        [name] = [text for text in chart.texts if text["text"].startswith(model)]
        assert numbers(name["text"]) == approx([rank], abs=0.006)
        assert (np.abs(chart.read(np.array([[name["x"], name["y"]]]))[0] - line[-1]) < (0.1, 4)).all()
    bars = [line[:, 0] for line in chart.marks("line") if len(line) == 2 and np.ptp(line[:, 0]) < 1.9]
    assert np.array(bars) == approx(np.array([[MEAN_RANKS["old"], MEAN_RANKS["twin"]]]), abs=0.03)


def test_few_test_sets_get_no_diagram_and_a_run_is_its_mean_over_them():
    page = benchmark(3, seeds=(1, 2))
    assert page["ranks"].charts == []
    assert page["test_sets"].tables[0]["new", "Mean"].value == 2 * 1.5
    table = page["runs"].tables[0]
    assert [table["new", heading].numbers for heading in ("Worst run", "Best run")] == [[4, 2], [2, 1]]


SWEEP = {  # rows right of 200, depth, rate, loss, milliseconds
    "tiny": (120, 2, 0.001, "log", 5),
    "small": (150, 4, 0.01, "hinge", 10),
    "slow": (140, 6, 0.1, "log", 30),
    "large": (180, 8, 0.01, "log", 40),
    "huge": (170, 10, 1.0, "hinge", 45),
    "broken": (110, 12, 1.0, "hinge", 20),
    "plain": (130, 3, 0.001, "log", 15),
}


@pytest.fixture(scope="module")
def sweep():
    models = {
        name: {
            "data": right_on(200, one=range(right))["one"],
            "metadata": {"depth": depth, "optimiser": {"rate": rate, "name": "adam"}, "loss": loss, "latency": time},
        }
        for name, (right, depth, rate, loss, time) in SWEEP.items()
    }
    return report(models, primary_metric="accuracy", measures={"latency": "lower"}, output=SECTIONS)


def test_every_model_has_its_settings(sweep):
    table = sweep["models"].tables[0]
    for model, (right, depth, rate, loss, _) in SWEEP.items():
        assert [table[model, heading].value for heading in ("Accuracy", "depth", "optimiser.rate")] == [
            right / 200,
            depth,
            rate,
        ]
        assert table[model, "loss"].text == loss
    assert "The same for all: optimiser.name = adam" in sweep["models"].text


def test_the_metric_against_each_setting_that_varies(sweep):
    section = sweep["settings"]
    assert [chart.x_title for chart in section.charts] == ["depth", "optimiser.rate", "loss"]
    chart = section.chart("depth", "Accuracy")
    assert chart.dots() == approx(np.array(sorted((row[1], row[0] / 200) for row in SWEEP.values())), abs=0.01)
    assert chart.dots(sweep.colour("large")) == approx(np.array([[8, 0.9]]), abs=0.01)
    assert chart.span(sweep.colour("large"), 8) == approx([0.851, 0.934], abs=0.003)  # Wilson's, for 180 of 200

    chart = section.chart("loss", "Accuracy")
    shown = {round(200 * y): chart.x_ticks[round(x)] for x, y in chart.dots()}
    assert shown == {row[0]: row[3] for row in SWEEP.values()}


def test_a_setting_that_spans_powers_of_ten_has_a_logarithmic_axis(sweep):
    chart = sweep["settings"].chart("optimiser.rate", "Accuracy")
    assert chart.x_ticks == ["0.001", "0.01", "0.1", "1"]
    steps = np.diff(np.unique(chart.dots()[:, 0]))
    assert steps == approx([steps[0]] * 3, rel=0.01)


def test_the_pareto_front(sweep):
    table = sweep["trade_offs"].tables[0]
    assert table.names == ["large", "small", "tiny"]
    assert [cell.value for cell in table.column("latency ↓")] == [40, 10, 5]
    assert "3 of the 7 models" in sweep["trade_offs"].text
    chart = sweep["trade_offs"].chart("latency", "Accuracy")
    assert chart.passes(None, (7, 0.6), (10, 0.7), (25, 0.75), (40, 0.8))  # what can be had within each latency
    marks = [(round(x), round(200 * y)) for x, y in chart.dots()]
    assert set(marks) == {(row[4], row[0]) for row in SWEEP.values()}
    assert {mark for mark in marks if marks.count(mark) == 2} == {(40, 180), (10, 150), (5, 120)}  # ringed
    names = sorted((text["x"], text["text"]) for text in chart.texts if text["text"] in SWEEP)
    assert [name for _, name in names] == ["tiny", "small", "large"]
