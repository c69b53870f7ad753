"""A gate passes only when it was judged and held."""

import numpy as np
import pandas as pd
import pytest

import reporter
from tests.samples import accuracy_models, sample

MODELS = accuracy_models(old=range(20), new=[*range(100, 108), 190, 191])


@pytest.mark.parametrize(
    ("gate", "passed", "words"),
    [
        ({"min": 0.95}, True, "0.950"),
        ({"min": 0.9501}, False, "0.9500"),
        ({"max": 0.9}, False, "at most 0.9"),
        ({"min": 0.95, "confident": True}, False, "0.910 to 0.973"),
        ({"min": 0.92, "model": "old"}, False, "0.900"),
        ({"min": 0.92, "model": "best"}, True, "new passes"),
        ({"better_than_baseline": True}, False, "unclear: adjusted p 0.099"),
        ({"max_regression": 0}, True, "+0.050"),
        ({"max_regression": 0, "confident": True}, False, "−0.005"),
        ({"max_regression": 0.01, "slice": {"part": "HIGH"}}, False, "−0.089"),
        ({"min": 0.9, "slice": "part"}, True, "too small to judge: tiny"),
        ({"min": 0.92, "slice": "part"}, False, "0.911 in part = high"),
        ({"metric": "fnr", "max_regression": 0.01}, True, "−0.050"),
        ({"metric": "recall", "class": "0", "min": 0.96}, False, "0.950"),
    ],
)
def test_gates(gate, passed, words):
    results = reporter.evaluate(MODELS, gates=[{"metric": "accuracy", **gate}])
    assert results.passed == passed
    assert words in results.gates[0]["message"]


def test_a_regression_of_exactly_the_limit_passes():
    models = accuracy_models(old=range(20), new=range(30))
    assert reporter.evaluate(models, gates=[{"metric": "accuracy", "max_regression": 0.05}]).passed


def test_a_gate_over_tiny_groups_says_that_it_judged_nothing():
    results = reporter.evaluate(sample("binary", 60), gates=[{"metric": "f1", "min": 0.5, "slice": "region"}])
    assert (results.passed, results.gates[0]["status"]) == (False, "unjudged")


@pytest.mark.parametrize("rule", [{"max": 0.1}, {"max_regression": 0.5}])
def test_a_group_with_few_positives_still_fails_beyond_doubt(rule):
    base = pd.DataFrame({"y_true": [1] * 3 + [0] * 97 + [0, 1] * 200, "s": ["w"] * 100 + ["e"] * 400})
    models = {"old": base.assign(y_pred=base.y_true), "new": base.assign(y_pred=base.y_true | (base.s == "w"))}
    assert "in s = w" in reporter.evaluate(models, gates=[{"metric": "fpr", "slice": "s", **rule}]).gates[0]["message"]


def test_a_sure_regression_spread_thinly_over_the_groups_fails():
    models = {
        name: frame.assign(part=[f"g{k % 5}" for k in range(200)])
        for name, frame in accuracy_models(old=[], new=range(15)).items()
    }
    (gate,) = reporter.evaluate(models, gates=[{"metric": "accuracy", "max_regression": 0.02, "slice": "part"}]).gates
    assert (gate["passed"], gate["measured"]) == (False, "−0.075 over all groups together")


def test_a_gate_can_name_one_of_many_numeric_codes():
    (gate,) = reporter.evaluate(
        sample("regression", 2000), gates=[{"metric": "mae", "max": 99, "slice": {"age": 30}}]
    ).gates
    assert gate["slice"] == {"age": "30"}


def test_a_gate_on_an_undefined_value_fails():
    results = reporter.evaluate({"a": [1.5, 2]}, truth=[0, 2.5], gates=[{"metric": "mape", "max": 50}])
    assert not results.passed
    assert "undefined" in results.gates[0]["message"]


@pytest.mark.parametrize(
    "gate", [{"slice": {"part": "hihg"}}, {"metric": "recall", "class": "2"}, {"class": "1"}, {"min": 60}]
)
def test_a_gate_that_matches_nothing_is_an_error(gate):
    with pytest.raises(reporter.InputError, match=r"gates\[0\]"):
        reporter.evaluate(MODELS, gates=[{"metric": "accuracy", "min": 0, **gate}])


def labelled(**groups):
    """Each group as its numbers of true positives, false negatives, false positives and true negatives."""
    cells = [(1, 1), (1, 0), (0, 1), (0, 0)]
    rows = [
        (*cell, name) for name, sizes in groups.items() for cell, n in zip(cells, sizes, strict=True) for _ in range(n)
    ]
    return pd.DataFrame(rows, columns=["y_true", "y_pred", "g"])


def only_gate(models, gate, **keys):
    (result,) = reporter.evaluate(models, gates=[gate], **keys).gates
    assert result["passed"] == (result["status"] == "passed")
    return result


GOOD = (100, 0, 0, 100)


@pytest.mark.parametrize(
    ("rule", "group", "status"),
    [
        ({"metric": "accuracy", "min": 0.8}, (0, 15, 14, 0), "failed"),  # Wilson's upper end is 0.12
        ({"metric": "accuracy", "min": 0.8}, (2, 1, 1, 2), "passed"),  # 4 of 6 reaches 0.90
        ({"metric": "accuracy", "min": 0.8}, (12, 3, 4, 11), "failed"),  # 23 of 30 is large enough
        ({"metric": "accuracy", "min": 0.8, "confident": True}, (2, 0, 0, 2), "failed"),  # 4 of 4 starts at 0.51
        ({"metric": "fpr", "max": 0.1}, (0, 0, 12, 88), "failed"),  # it rests on the 100 negatives
        ({"metric": "precision", "min": 0.5}, (0, 0, 12, 88), "failed"),
        ({"metric": "precision", "min": 0.5}, (0, 20, 0, 80), "unjudged"),  # 20 positives, and none flagged
        ({"metric": "recall", "min": 0.8}, (0, 0, 0, 100), "passed"),  # nothing to find
        ({"metric": "recall", "min": 0.8, "confident": True}, (0, 0, 0, 100), "unjudged"),
        ({"metric": "recall", "min": 0.8}, (0, 6, 0, 94), "failed"),
        ({"metric": "f1_macro", "min": 0.8}, (0, 0, 100, 0), "failed"),
        ({"metric": "balanced_accuracy", "min": 0.8}, (0, 9, 9, 82), "failed"),
        ({"metric": "balanced_accuracy", "min": 0.8}, (1, 1, 9, 89), "passed"),  # one of two positives
        ({"metric": "mcc", "min": 0.5}, (0, 50, 0, 50), "unjudged"),
        ({"metric": "rows", "min": 10}, (2, 0, 0, 2), "failed"),
    ],
)
def test_one_group_beside_a_perfect_one(rule, group, status):
    gate = only_gate(labelled(main=GOOD, odd=group), rule | {"slice": "g"})
    assert gate["status"] == status
    assert "odd" in gate["message"]


@pytest.mark.parametrize(("rule", "status"), [({}, "unjudged"), ({"confident": True}, "failed")])
def test_groups_that_are_all_small_never_pass(rule, status):
    frame = labelled(a=(4, 0, 0, 4), b=(4, 0, 0, 4))
    assert only_gate(frame, {"metric": "accuracy", "min": 0.8, "slice": "g", **rule})["status"] == status


def stores(rows_each, shift):
    """Twelve stores. The new model is a little better in eleven, and `shift` further off in the last."""
    store = np.repeat(np.arange(12), rows_each)
    error = 5 + np.sin(np.arange(len(store)))
    base = pd.DataFrame({"y_true": 100.5, "store": [f"s{k:02}" for k in store], "month": store})
    return {
        "old": base.assign(y_pred=100.5 + error),
        "new": base.assign(y_pred=100.5 + error + np.where(store == 11, shift, -1) + np.cos(np.arange(len(store))) / 9),
    }


@pytest.mark.parametrize("rows_each", [8, 40])
@pytest.mark.parametrize(
    ("metric", "keys"),
    [
        ("mae", {}),
        ("mae", {"columns": {"cluster": "store"}}),
        ("mae", {"columns": {"time": "month"}}),
        ("max_error", {}),
    ],
)
def test_a_regression_in_one_group_fails_with_a_test_or_without(rows_each, metric, keys):
    gate = {"metric": metric, "max_regression": 2, "slice": "store"}
    result = only_gate(stores(rows_each, 9), gate, **keys)
    assert (result["status"], "s11" in result["message"]) == ("failed", True)
    assert only_gate(stores(40, 1), gate, **keys)["status"] == "passed"


def test_a_regression_that_could_be_chance_passes():
    models = accuracy_models(old=range(20), new=range(100, 103))
    gate = only_gate(models, {"metric": "accuracy", "max_regression": 0.01, "slice": "part"})
    assert (gate["status"], "−0.033 (within the noise) in part = high" in gate["measured"]) == ("passed", True)


def test_other_slices_gates_and_models_leave_a_gate_alone():
    """Seven rows broken and none fixed has p = 0.016: sure among two groups, but not among seven."""
    models = accuracy_models(old=range(20), new=range(100, 107), third=range(21))
    models = {name: frame.assign(shop=frame.index % 5, size=frame.index % 20) for name, frame in models.items()}
    gate = {"metric": "accuracy", "max_regression": 0.01, "slice": "part", "model": "new"}
    others = [{"metric": "accuracy", "min": 0, "slice": {"size": 3}}, {"metric": "accuracy", "min": 0, "slice": "size"}]
    alone = only_gate({name: models[name] for name in ("old", "new")}, gate)
    together = reporter.evaluate(models, slices=["shop"], gates=[gate, *others]).gates
    assert (alone["status"], together[0]) == ("failed", alone)
    assert together[-1] in reporter.evaluate(models, gates=others[1:]).gates


@pytest.mark.parametrize(("limit", "status"), [(0.05, "passed"), (0.049, "failed")])
def test_a_regression_as_a_share_of_the_baseline(limit, status):
    models = {"old": np.full(40, 20.5), "new": np.full(40, 21.5)}
    gate = {"metric": "mae", "max_relative_regression": limit}
    assert only_gate(models, gate, truth=np.full(40, 0.5))["status"] == status


def test_a_lead_that_cannot_be_tested_is_unjudged():
    models = {"old": [1.5, 2.5, 9.0], "new": [1.5, 2.5, 4.0]}
    gate = only_gate(models, {"metric": "mae", "better_than_baseline": True}, truth=[1.5, 2.5, 3.5])
    assert gate["status"] == "unjudged"


def partly_known(labels=100, old=100, new=100, weights=100):
    """100 rows, of which only the first few have each value."""

    def first(number, values):
        return pd.Series(values, dtype=float).where(np.arange(100) < number)

    actual = np.arange(100) + 0.5
    base = pd.DataFrame({"id": range(100), "y_true": first(labels, actual), "w": first(weights, np.ones(100))})
    return {"old": base.assign(y_pred=first(old, actual + 2)), "new": base.assign(y_pred=first(new, actual + 1))}


@pytest.mark.parametrize(
    ("known", "limits", "failures"),
    [
        ({"labels": 50}, {}, []),
        ({"labels": 49}, {}, ["labelled_share"]),
        ({"labels": 5}, {"coverage": 0.99}, ["labelled_share"]),
        ({"labels": 5}, {"labelled_share": 0.04}, []),
        ({"labels": 5}, {"rows": 5}, []),
        ({"labels": 5}, {"rows": 6}, ["rows"]),
        ({"new": 20}, {}, ["coverage"]),
        ({"new": 20}, {"labelled_share": 0}, ["coverage"]),
        ({"new": 20}, {"coverage": 0.2}, []),
        ({"old": 20}, {"coverage": 0.99}, ["coverage"]),  # a gate does not see the baseline
        ({"weights": 20}, {"coverage": 0, "labelled_share": 0}, ["rows"]),
    ],
)
def test_a_build_keeps_half_of_its_rows_or_states_a_limit(known, limits, failures):
    gates = [{"metric": metric, "min": limit} for metric, limit in limits.items()]
    results = reporter.evaluate(partly_known(**known), missing="drop", columns={"weight": "w"}, gates=gates)
    assert [gate["metric"] for gate in results.gates if not gate["passed"]] == failures
    assert results.as_dict()["passed"] == (not failures)


def test_rows_coverage_and_labelled_share():
    results = reporter.evaluate(partly_known(labels=80, old=60, new=90), missing="drop")
    values = [
        results.value(model, metric) for metric in ("rows", "coverage", "labelled_share") for model in ("old", "new")
    ]
    assert values == [60, 60, 60 / 80, 1, 1, 80 / 90]
