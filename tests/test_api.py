import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, mean_pinball_loss

import reporter
from tests.conftest import ROOT
from tests.samples import sample


def pinball(actual, predicted):
    return np.maximum(0.9 * (actual - predicted), 0.1 * (predicted - actual))


def test_a_custom_loss_gets_intervals_slices_tests_and_gates():
    frames = sample("regression", 1000)
    results = reporter.evaluate(
        frames,
        losses=[reporter.Loss("pinball", pinball, title="Pinball loss")],
        columns={"weight": "w"},
        primary_metric="pinball",
        gates=[{"metric": "pinball", "max": 0.1, "slice": "region"}],
    )
    west = frames["m1"].query("region == 'west'")
    row = results.metric("m1", "pinball", group={"region": "west"})
    assert row["value"] == pytest.approx(mean_pinball_loss(west.y_true, west.y_pred, alpha=0.9, sample_weight=west.w))
    assert row["low"] < row["value"] < row["high"]
    assert results.comparison("m1", "pinball")["verdict"] == "better"
    assert not results.passed
    assert "Pinball loss" in results._repr_html_()


def test_custom_losses_on_labels_and_probabilities():
    frame = sample("binary")["m0"]
    losses = [
        reporter.Loss("missed", lambda actual, predicted: (actual == "1") & (predicted == "0")),
        reporter.Loss("surprise", lambda actual, p: -np.log(np.where(actual, p, 1 - p)), on="probabilities"),
    ]
    results = reporter.evaluate(frame, losses=losses)
    assert results.value("model", "missed") == ((frame.y_true == 1) & (frame.y_score < 0.5)).mean()
    assert results.value("model", "surprise") == pytest.approx(log_loss(frame.y_true, frame.y_score))


def test_arrays_and_frames_out():
    results = reporter.evaluate({"a": np.array([1.0, 2, 5]), "b": [1, 2, 3.5]}, truth=pd.Series([1.5, 2, 3], [7, 3, 9]))
    assert results.table()["mae"].to_dict() == pytest.approx({"b": 1 / 3, "a": 2.5 / 3})
    assert results.to_frame("comparisons").query("metric == 'mae'").difference.item() == pytest.approx(-0.5)


def test_series_in_another_order_are_refused():
    truth = pd.Series([1.5, 2, 3])
    with pytest.raises(reporter.InputError, match="another order"):
        reporter.evaluate({"a": truth[::-1] + 1}, truth=truth)


def test_results_survive_a_round_trip(work):
    results = reporter.evaluate(sample("binary"), slices="region", examples=2, gates=[{"metric": "f1", "min": 0}])
    results.save("one", "json,html")
    reporter.load("one/results.json").save("two", "json,html")
    for name in ("results.json", "report.html"):
        assert (work.folder / "one" / name).read_bytes() == (work.folder / "two" / name).read_bytes()


def assert_kept(stored, opened):
    """Every stored value is there, apart from what format 2 renamed."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            if key == "verdict" and stored["p_value"] is None:
                assert opened[key] == "untested"
            elif key == "test_set" and "sequence" in stored:
                assert opened["fingerprint"] == value
            elif key != "format_version":
                assert_kept(value, opened[key])
    elif isinstance(stored, list):
        for own, other in zip(stored, opened, strict=True):
            assert_kept(own, other)
    else:
        assert opened == stored


@pytest.mark.parametrize("path", sorted((ROOT / "tests/stored").glob("results-*.json")), ids=lambda path: path.name)
def test_stored_results_open_whole(work, path):
    results = reporter.load(path)
    stored, opened = json.loads(path.read_bytes()), results.as_dict()
    assert opened["fingerprint"] == stored.pop("test_set" if stored["format_version"] == 1 else "fingerprint")
    assert_kept(stored, opened)
    assert work.run("render", path, "--out", "out", "--format", "html,md").returncode == int(not results.passed)
    assert results.ranking[0] in (work.folder / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "words"), [('{"format_version": 3}', "Upgrade"), ('{"format_version": 1}', "damaged"), ("[", "damaged")]
)
def test_other_results_are_refused(work, content, words):
    with pytest.raises(reporter.InputError, match=words):
        reporter.load(work.write("results.json", content))


def test_a_loss_may_have_the_name_of_another_task_s_metric_but_not_of_its_own():
    def evaluate(name):
        loss = reporter.Loss(name, lambda actual, predicted: abs(actual - predicted))
        gates = [{"metric": name, "max": 3}]
        return reporter.evaluate({"m": [1.5, 6.5]}, truth=[2.5, 3.5], losses=[loss], gates=gates)

    results = evaluate("ks")
    assert (results.value("m", "ks"), results.passed) == (2, True)
    with pytest.raises(reporter.InputError, match="already has that metric"):
        evaluate("mae")


def test_several_tables_for_one_model_are_told_how_to_become_runs():
    frame = pd.DataFrame({"y_true": [1.5, 2], "y_pred": [1, 2]})
    for tables in ([frame, frame], {"val": frame, "test": frame}):
        with pytest.raises(reporter.InputError, match="a column `seed` or `test_set`"):
            reporter.evaluate({"a": tables})
