"""A quick seeded slice of benchmarks/simulation.py. The bounds allow for its few trials."""

import pytest

from benchmarks.simulation import DESIGNS, coverage, search, verdicts


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("world", ["normal errors", "2% positive"])
def test_intervals_cover(world, design):
    found = coverage(world, design, DESIGNS[design], 200, true_rows=500_000)
    shares = [covered for covered, shown in found.values() if shown > 0.9]
    assert len(shares) >= 8
    assert min(shares) >= 0.88
    assert 0.92 <= sum(shares) / len(shares) <= 0.98


@pytest.mark.parametrize(
    ("world", "design", "rows", "slices"),
    [
        ("30% positive", "clustered", 1000, 0),
        ("2% positive", "independent", 8000, 40),
        ("whole-number errors", "independent", 8000, 40),
    ],
)
def test_equal_models_stay_unclear(world, design, rows, slices):
    assert max(verdicts(world, design, rows, 60, slices=slices).values()) <= 0.14


def test_a_planted_difference_is_found():
    assert verdicts("normal errors", "independent", 2000, 20, gain=1.1)["rmse"] >= 0.9


@pytest.mark.parametrize("models", [1, 2])
def test_the_search_finds_a_planted_group_and_not_noise(models):
    assert search("normal errors", "independent", 4000, 10, models, planted=True) >= 0.9
    assert search("normal errors", "independent", 4000, 30, models) <= 0.1
