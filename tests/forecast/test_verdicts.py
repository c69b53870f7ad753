"""What a backtest's tests rest on, and that it gets all that other tasks have."""

import re

import dask
import distributed
import numpy as np
import pytest
from pytest import approx
from scipy import stats

import reporter
from tests.forecast.backtests import backtest, kinds, plain_mase
from tests.test_cluster import assert_same


def gains(frame, by):
    return ((frame.y - frame.new).abs() - (frame.y - frame.old).abs()).groupby(by).mean()


def p_by(frame, column):
    return stats.ttest_1samp(gains(frame, frame[column]), 0).pvalue


@pytest.mark.parametrize("cutoffs", [1, 2])
def test_under_three_windows_the_test_is_by_series_and_says_on_these_dates(cutoffs):
    frame, _ = backtest(cutoffs=cutoffs, old=1.0, new=0.8)
    results = reporter.evaluate(frame)
    assert results.comparison("new", "mae")["p_value"] == approx(p_by(frame, "unique_id"))
    assert "on these dates" in results.caveats[0]
    assert results.as_of == str(frame.ds.max().date())


def test_many_cutoffs_that_overlap_are_no_more_windows():
    assert "on these dates" in reporter.evaluate(backtest(cutoffs=6, horizon=8, step=1)[0]).caveats[0]


def test_from_three_windows_the_larger_p_of_series_and_of_cutoffs_counts():
    larger = set()
    for seed in range(6):
        frame, _ = backtest(seed=seed, old=1.0, new=0.8)
        by_series, by_cutoff = p_by(frame, "unique_id"), p_by(frame, "cutoff")
        results = reporter.evaluate(frame)
        assert results.comparison("new", "mae")["p_value"] == approx(max(by_series, by_cutoff))
        assert not any("these dates" in caveat for caveat in results.caveats)
        larger.add(by_series > by_cutoff)
    assert larger == {True, False}


def test_one_series_is_untested_on_two_windows_and_tested_on_three():
    assert reporter.evaluate(backtest(1, 2, 20)[0]).comparison("new", "mae")["verdict"] == "untested"
    frame, _ = backtest(1, 3, 20)
    assert reporter.evaluate(frame).comparison("new", "mae")["p_value"] == approx(p_by(frame, "cutoff"))


def test_a_lead_from_one_stretch_of_dates_is_no_verdict_but_a_steady_one_is():
    frame, _ = backtest(60, 8, 5, old=1.0, new=1.0)
    lucky = frame.assign(old=frame.old + np.where(frame.cutoff == frame.cutoff.unique()[3], 8, 0))
    assert p_by(lucky, "unique_id") < 1e-9
    assert reporter.evaluate(lucky).comparison("new", "mae")["verdict"] in ("unclear", "untested")
    assert reporter.evaluate(backtest(60, 8, 5)[0]).comparison("new", "mae")["verdict"] == "better"


@pytest.mark.parametrize(("cutoffs", "horizon", "step"), [(5, 28, 28), (30, 7, 1)])
def test_errors_that_grow_with_the_horizon_are_neither_noise_nor_a_decline(cutoffs, horizon, step):
    frame, _ = backtest(100, cutoffs, horizon, step, old=1.0, new=0.9)
    steps = frame.groupby(["unique_id", "cutoff"]).cumcount() + 1
    results = reporter.evaluate(frame.assign(**{m: frame.y + (frame[m] - frame.y) * steps for m in ("old", "new")}))
    assert results.comparison("new", "mae")["verdict"] == "better"
    assert not kinds(results, "decline")


def test_a_verdict_on_a_few_series_says_that_it_is_about_them():
    results = reporter.evaluate(backtest(3, 12, 5)[0])
    assert results.comparison("new", "mae")["verdict"] == "better"
    assert "these series" in results.caveats[0]


def test_a_cluster_of_series_is_one_unit():
    frame, _ = backtest(cutoffs=1, old=1.0, new=0.8)
    frame["town"] = [f"t{row // 8}" for row in frame.index]
    results = reporter.evaluate(frame, columns={"cluster": "town"})
    assert results.comparison("new", "mae")["p_value"] == approx(p_by(frame, "town"))


def test_every_step_is_a_group_and_can_be_gated_or_put_in_ranges():
    frame, _ = backtest(40, 1, 14)
    frame.loc[frame.ds == frame.ds.max(), "new"] += 50
    gates = [{"metric": "mae", "max": 5, "slice": where} for where in ("horizon", {"horizon": 13}, {"horizon": 14})]
    results = reporter.evaluate(frame, gates=gates)
    assert [gate["status"] for gate in results.gates] == ["failed", "passed", "failed"]
    assert [len(item["groups"]) for item in reporter.evaluate(frame).slices] == [14]
    ranges = reporter.evaluate(frame, slices=[{"column": "horizon", "edges": [8]}])
    assert ranges.metric("new", "mae", group={"horizon": "≥ 8"})["rows"] == 7 * 40


def test_a_horizon_of_more_steps_than_a_slice_can_have_is_put_in_ranges(tmp_path):
    results = reporter.evaluate(backtest(1, 1, 2500)[0])
    assert len(results.slices[0]["groups"]) == 10
    results.save(tmp_path, "html")


def test_the_search_finds_a_weak_group_of_series():
    frame, past = backtest(200, 1, 6, old=1.0, new=1.0)
    frame["region"] = np.array(list("abcd"))[frame.index // 6 % 4]
    frame["new"] += np.where(frame.region == "c", 6, 0)
    results = reporter.evaluate(frame, past=past, slices="auto")
    assert [item["groups"][0]["slice"] for item in results.slices if item["kind"] == "found"] == [{"region": "c"}]


def test_the_naive_forecast_is_not_ranked_gated_or_the_baseline():
    frame, past = backtest(old=9.0, new=5.0)
    results = reporter.evaluate(frame, past=past, season=4, gates=[{"metric": "mase", "max": 100}])
    assert (results.ranking, results.baseline) == (["new", "old"], "old")
    assert {row["model"] for row in results.metrics} == {"new", "old"}
    assert [gate["model"] for gate in results.gates] == ["new"]
    assert [item["model"] for item in kinds(results, "no_better_than_naive")] == ["new", "old"]


def test_too_many_dropped_rows_point_to_a_gate_that_a_forecast_allows():
    frame, _ = backtest()
    results = reporter.evaluate(frame.assign(new=frame.new.where(frame.index < 40)), missing="drop")
    assert [(gate["metric"], gate["status"]) for gate in results.gates] == [("rows", "failed")]


def test_runs_and_test_sets_each_with_its_own_past(work):
    expected = {}
    for at, name in enumerate(("hourly", "daily")):
        frame, past = backtest(seed=at, a1=1.0, a2=1.1, b1=0.5, b2=0.6)
        work.write(f"past/{name}.csv", past.to_csv(index=False))
        for run in ("a1", "a2", "b1", "b2"):
            own = frame[["unique_id", "ds", "cutoff", "y", run]]
            work.write(f"{run[0]}/seed{run[1]}/{name}.csv", own.to_csv(index=False))
        expected[name] = np.mean([plain_mase(frame, past, run) for run in ("b1", "b2")])
    results = work.build("models: ['{model}/seed{run}/{test_set}.csv']\npast: past/{test_set}.csv", "html,json")
    assert {name: results.value("b", "mase", test_set=name) for name in expected} == approx(expected)
    assert results.value("b", "mase") == approx(np.mean(list(expected.values())))
    assert "over rows and runs" in results.comparison("b", "mase", test_set="daily")["test"]
    assert len(results.inputs) == 10
    assert re.search(r"naive forecast scores [\d.]+ \(daily\) and", (work.folder / "out/report.html").read_text())


def test_a_long_frame_of_models():
    frame, past = backtest()
    long = frame.melt(["unique_id", "ds", "cutoff", "y"], ["old", "new"], "model", "y_hat")
    assert reporter.evaluate(long, past=past).value("new", "mase") == approx(plain_mase(frame, past, "new"))


def test_history_goes_by_the_last_forecast_date_and_gates_a_drop(work):
    config = "models: [a.csv]\ntask: forecast\nprimary_metric: mase\npast: p.csv\nhistory: kept\n"
    for days, noise in ((20, 1.0), (21, 1.0), (22, 3.0)):
        frame, past = backtest(past=days, m=noise)
        files = {"a": frame.to_csv(index=False), "p": past.to_csv(index=False)}
        results = work.build(config + "gates: [{metric: mase, max_drop: 0.3}]", **files)
        assert results.passed == (noise == 1)
    assert [record["as_of"] for record in results.history] == ["2026-02-01", "2026-02-02", "2026-02-03"]


def test_a_loss_of_the_users_own():
    frame, _ = backtest()
    short = reporter.Loss("short", lambda actual, forecast: (actual - forecast).clip(0))
    assert reporter.evaluate(frame, losses=[short]).value("new", "short") == approx(
        (frame.y - frame.new).clip(0).mean()
    )


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1, "processes": False}
    with (
        dask.config.set({"reporter.part-rows": 100}),
        distributed.LocalCluster(n_workers=1, protocol="tcp", **options) as running,
    ):
        yield running


@pytest.mark.parametrize(("series", "cutoffs"), [(15, 3), (2, 20)])
def test_dask_gives_the_results_of_memory(work, cluster, series, cutoffs):
    for name, frame in zip("ap", backtest(series, cutoffs), strict=True):
        frame = frame.drop(columns=["old-lo-80", "old-hi-80"], errors="ignore")
        (work.folder / name).mkdir()
        for part, rows in enumerate(np.array_split(np.random.default_rng(0).permutation(len(frame)), 3)):
            frame.iloc[rows].to_parquet(work.folder / name / f"part-{part}.parquet", index=False)
    keys = {"past": "p", "season": 4, "examples": 2}
    spread, together = (reporter.evaluate("a", engine=own, **keys) for own in (cluster.scheduler_address, "memory"))
    assert_same(spread, together)
    assert [own["labels"] for own in spread.curves] == [own["labels"] for own in together.curves]
