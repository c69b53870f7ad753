"""A quick seeded slice of benchmarks/studies.py. The bounds allow for its few trials."""

import pytest

from benchmarks.studies import GAIN, verdict_rate


@pytest.mark.parametrize("design", ["3 runs each", "2 against 5 runs", "5 random splits of 20%", "6 test sets"])
def test_equal_recipes_stay_unclear(design):
    assert verdict_rate(design, 50) <= 0.12


def test_a_better_recipe_is_found():
    assert verdict_rate("5 runs each", 20, GAIN) >= 0.7
