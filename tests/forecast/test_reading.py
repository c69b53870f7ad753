"""The layouts in which forecasts are saved, the past as an input, and what is refused."""

import hashlib

import pandas as pd
import pytest
from pytest import approx

import reporter
from tests.forecast.backtests import backtest, kinds, plain_mase

FRAME, PAST = backtest()
CSV = {"a": FRAME.to_csv(index=False), "p": PAST.to_csv(index=False)}
KEYS = ["unique_id", "ds", "cutoff", "y"]
MAE = (FRAME.y - FRAME.new).abs().mean()
WIDTH = (FRAME["new-hi-80"] - FRAME["new-lo-80"]).mean()


def named(point, low, high):
    names = {"new": point, "new-lo-80": low, "new-hi-80": high}
    return FRAME[[*KEYS, *names]].rename(columns=names)


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        (named("NHITS-median", "NHITS-lo-80.0", "NHITS-hi-80.0"), {}),
        (named("TimeGPT", "TimeGPT-q-10", "TimeGPT-q-90"), {}),
        (named("mean", "0.1", "0.9"), {}),
        (named("p50", "p10", "p90").assign(price=1.5), {}),
        (
            named("yhat", "yhat_lower", "yhat_upper").assign(trend=1.5),
            {"intervals": {80: ["yhat_lower", "yhat_upper"]}},
        ),
        (named("ETS", "low", "high"), {"intervals": {80: ["low", "high"]}}),
        (named("at 0.5", "at 0.1", "at 90"), {"quantiles": "at {quantile}"}),
        (named("mid", "low", "high"), {"quantiles": {0.1: "low", 0.5: "mid", 0.9: "high"}}),
        (FRAME, {"predicted": "new"}),
    ],
)
def test_layouts(frame, columns):
    results = reporter.evaluate({"m": frame}, columns=columns)
    assert results.ranking == ["m"]
    assert (results.value("m", "mae"), results.value("m", "interval_width_80")) == approx((MAE, WIDTH))


def test_a_column_to_slice_by_is_no_model():
    frame = FRAME.assign(floor=FRAME.index // 12 % 2, horizon=99)
    assert reporter.evaluate(frame, slices="floor").ranking == ["new", "old"]


def test_a_series_may_have_several_columns_and_the_past_other_names():
    def divided(table):
        return table.assign(store=table.unique_id.str[-1], chain=table.unique_id.str[:-1]).drop(columns="unique_id")

    results = reporter.evaluate(
        divided(FRAME),
        columns={"series": ["chain", "store"]},
        past={"data": divided(PAST).rename(columns={"y": "sold"}), "columns": {"actual": "sold"}},
    )
    assert results.value("new", "mase") == approx(plain_mase(FRAME, PAST, "new"))


def test_months_as_text_and_as_periods(work):
    frame, past = backtest(times=pd.period_range("2022-01", periods=40, freq="M"))
    expected = approx(plain_mase(frame, past, "new"))
    assert (
        work.build("models: [a.csv]\npast: p.csv", a=frame.to_csv(), p=past.to_csv()).value("new", "mase") == expected
    )
    assert reporter.evaluate(frame, past=past).value("new", "mase") == expected


def test_a_past_in_another_zone_is_the_same_past():
    frame, past = backtest(times=pd.date_range("2026-03-28", periods=40, freq="h", tz="Europe/Berlin"))
    results = reporter.evaluate(frame, past=past.assign(ds=past.ds.dt.tz_convert("Asia/Tokyo")))
    assert results.value("new", "mase") == approx(plain_mase(frame, past, "new"))
    assert not kinds(results, "past_differs")


@pytest.mark.parametrize(("step", "season"), [("D", 7), ("B", 5), ("MS", 3)])
def test_times_that_a_season_lacks_are_a_finding(step, season):
    frame, past = backtest(times=pd.date_range("2026-01-01", periods=40, freq=step))
    assert not kinds(reporter.evaluate(frame, past=past, season=season), "gaps_in_past")
    gapped = past.drop(past.sort_values(["unique_id", "ds"]).index[10])
    assert "from 1 series" in kinds(reporter.evaluate(frame, past=gapped, season=season), "gaps_in_past")[0]["title"]


def test_a_past_in_other_units_is_a_finding():
    assert "144 rows" in kinds(reporter.evaluate(FRAME, past=PAST.assign(y=PAST.y / 1000)), "past_differs")[0]["title"]


@pytest.mark.parametrize("cutoffs", [1, 3])
def test_actual_values_from_a_truth_file(cutoffs):
    frame, past = backtest(cutoffs=cutoffs, step=2)
    results = reporter.evaluate(frame.drop(columns="y"), truth=frame[KEYS], past=past)
    assert results.value("new", "mase") == approx(plain_mase(frame, past, "new"))


def test_models_without_a_point_forecast_are_ranked_by_pinball_loss(tmp_path):
    results = reporter.evaluate(FRAME.drop(columns=["old", "new"]), past=PAST, examples=1, slices="auto")
    assert (results.primary_metric, results.ranking) == ("pinball", ["new", "old"])
    assert " to " in results.examples[0]["predicted"]
    results.save(tmp_path, "html")


def test_the_past_is_hashed_and_decides_the_skip(work):
    first = work.build("models: [a.csv]\npast: p.csv", **CSV)
    assert first.inputs[-1]["sha256"] == hashlib.sha256(CSV["p"].encode()).hexdigest()
    second = work.build("models: [a.csv]\npast: p.csv", p=PAST.assign(y=2 * PAST.y).to_csv(index=False))
    assert second.value("new", "mase") == approx(first.value("new", "mase") / 2)


def test_init_writes_a_config_that_builds_from_its_own_folder(work):
    for name, content in CSV.items():
        work.write(f"data/{name}.csv", content)
    done = work.run("init", "data/a.csv", "data/p.csv", "--past", "data/p.csv", "--season", "4", "--out", "conf/r.yaml")
    assert done.returncode == 0, done.stderr
    results = reporter.build("conf/r.yaml", "out", "json")
    assert results.value("new", "mase") == approx(plain_mase(FRAME, PAST, "new", 4))


def test_the_past_is_never_overwritten_or_taken_for_a_model(work):
    path = work.write("metrics.csv", CSV["p"])
    work.write("a.csv", CSV["a"])
    config = work.write("r.yaml", "models: ['*.csv']\npast: metrics.csv")
    assert reporter.build(config, "out", "json").ranking == ["new", "old"]
    with pytest.raises(reporter.InputError, match=r"metrics\.csv"):
        reporter.build(config, ".", "csv")
    assert path.read_text() == CSV["p"]


@pytest.mark.parametrize(
    ("keys", "files", "words"),
    [
        ("gates: [{metric: coverage, min: 0.8}]", {}, "interval_coverage_80"),
        ("gates: [{metric: interval_coverage_80, max: 90}]", {}, "at most 1"),
        ("primary_metric: mase", {}, "Set `past`"),
        ("truth: p.csv", {}, "it has no cutoffs"),
        ("where: {horizon: 1}", {}, "no file has a column 'horizon'"),
        ("season: 7", {}, "needs `past`"),
        ("past: p.csv\ntask: regression", {}, "applies to a forecast task"),
        ("columns: {fold: cutoff}", {}, "its cutoffs"),
        ("columns: {quantiles: 'q{quantile}'}", {}, "no column fits"),
        ("columns: {intervals: {0.8: [new-lo-80, new-hi-80]}}", {}, "greater than 1"),
        ("past: p.csv", {"p": PAST.assign(unique_id=PAST.unique_id.str.upper())}, "none of the forecasts' series"),
        (
            "past: p.csv",
            {"p": pd.concat([PAST, PAST[3:4]])},
            "line 386, column 'ds': this series and time are repeated",
        ),
        (
            "past: p.csv",
            {"p": PAST.assign(ds=range(len(PAST)))},
            "it holds numbers, but the forecasts' times are dates",
        ),
        ("past: p.csv", {"p": PAST.drop(columns="unique_id")}, "known to hold the series"),
        (
            "past: p.csv",
            {"p": PAST.assign(ds=PAST.ds.mask(PAST.index == 2))},
            "line 4, column 'ds': the value is missing",
        ),
        ("", {"a": FRAME.assign(cutoff=FRAME.index // 4 % 3)}, "must both hold dates"),
        ("", {"a": pd.concat([FRAME, FRAME[:1]])}, "is repeated"),
        (
            "task: forecast",
            {"a": FRAME.drop(columns="cutoff").rename(columns={"ds": "date"})},
            "could each be the forecast",
        ),
    ],
)
def test_refusals(work, keys, files, words):
    files = CSV | {name: frame.to_csv(index=False) for name, frame in files.items()}
    assert words in work.refusal(f"models: [a.csv]\n{keys}", **files)


@pytest.mark.parametrize(
    "where",
    [
        {"unique_id": ["shop1", "shop2"]},
        {"unique_id": ["shop1"]},
        {"cutoff": ["2026-01-20", "2026-01-28"]},
        {"ds": ["2026-01-21", "2026-01-22"]},
        {"split": ["test"]},
    ],
)
def test_where_chooses_forecasts_and_changes_neither_roles_nor_scales(where):
    frame, past = (
        FRAME.assign(split="test"),
        PAST.assign(split=PAST.ds.gt("2026-01-20").map({False: "train", True: "test"})),
    )
    ((column, values),) = where.items()
    kept = frame[frame[column].astype(str).isin(values)]
    results = reporter.evaluate(frame, past=past, season=4, where=where)
    assert results.value("new", "mase") == approx(plain_mase(kept, PAST, "new", 4))
    second = kept[(kept.ds - kept.cutoff).dt.days == 2]
    assert results.value("new", "mae", group={"horizon": 2}) == approx((second.y - second.new).abs().mean())


@pytest.mark.parametrize("frame", [FRAME, FRAME.drop(columns="cutoff")])
def test_where_may_not_take_steps_out_of_a_window(frame):
    frame = frame.assign(day=frame.ds.dt.day_name())
    with pytest.raises(reporter.InputError, match=r"falsify their horizons.*`slices`"):
        reporter.evaluate(frame, where={"day": ["Saturday", "Sunday"]})


def test_where_may_leave_out_fitted_values_and_other_copies():
    fitted = FRAME.assign(ds=FRAME.ds - pd.Timedelta(days=4), kind="fitted")
    frame = pd.concat([fitted, FRAME.assign(kind="draft", new=0), FRAME.assign(kind="final")], ignore_index=True)
    assert reporter.evaluate(frame, where={"kind": "final"}).value("new", "mae") == approx(MAE)
