"""Rows that would be paired or pooled wrongly, and look-alikes that are right."""

import numpy as np
import pandas as pd
import pytest

N = 300
VALUES = np.arange(N) + 0.5
SHUFFLED = np.random.default_rng(0).permutation(N)
DAYS = pd.date_range("2024-01-01", periods=N + 1).strftime("%Y-%m-%d")
NAMES = np.array([f"c{k}" for k in range(N)])


def joined(action, truth, model, config=""):
    files = {"t": {**truth, "y_true": VALUES}, "a": {**model, "y_pred": VALUES + 1}}
    texts = {name: pd.DataFrame(columns).to_csv(index=False) for name, columns in files.items()}
    return action(f"truth: t.csv\nmodels: [a.csv]\n{config}", **texts)


MISALIGNED = {
    "dates one day on": ({"day": DAYS[:-1]}, {"day": DAYS[1:]}, "'day' differs"),
    "one key in two spellings": ({"customer_id": NAMES}, {"CustomerID": NAMES[SHUFFLED]}, "another order"),
    "one key under two names": ({"filename": NAMES}, {"image": NAMES[SHUFFLED]}, "each file's own"),
    "a lone shuffled index": ({}, {"": SHUFFLED}, "row numbers in another order"),
    "a panel that differs late": (
        {"shop": np.repeat(list("ABC"), [200, 50, 50])},
        {"shop": np.repeat(list("ACB"), [200, 50, 50])},
        "another order",
    ),
    "ids from 0 and from 1": ({"id": range(N)}, {"id": range(1, N + 1)}, "counts the rows from 1"),
}


@pytest.mark.parametrize("name", MISALIGNED)
def test_rows_that_do_not_line_up_are_a_question_that_the_config_settles(work, name):
    truth, model, words = MISALIGNED[name]
    assert words in joined(work.refusal, truth, model, "missing: drop")
    assert joined(work.build, truth, model, "columns: {id: []}").value("a", "mae") == 1


ALIGNED = {
    "the index of a random split": ({"": SHUFFLED * 3}, {"": range(N)}),
    "a lone index of a random split": ({}, {"": SHUFFLED * 3}),
    "a key that agrees beside one that does not": ({"k": NAMES, "n": range(N)}, {"k": NAMES, "n": SHUFFLED + N}),
    "the index of a shuffled truth": ({"": SHUFFLED}, {}),
    "dates in two forms": ({"day": DAYS[1:]}, {"day": pd.to_datetime(DAYS[1:]).strftime("%d/%m/%Y")}),
    "a recoded feature": ({"sex": np.tile(["f", "m"], N // 2)}, {"sex": np.tile([0, 1], N // 2)}),
    "dates with and without a time": ({"day": DAYS[1:]}, {"day": DAYS[1:] + "T00:00:00.000000"}),
    "actual values in both": ({"call": NAMES}, {"call": np.char.add(NAMES, "x"), "y_true": VALUES}),
}


@pytest.mark.parametrize("name", ALIGNED)
def test_rows_that_line_up_are_joined_by_order(work, name):
    assert joined(work.build, *ALIGNED[name]).value("a", "mae") == 1


def test_an_index_is_one_column_whatever_its_format_calls_it(work):
    pd.DataFrame({"y_pred": VALUES[SHUFFLED]}, index=SHUFFLED).to_parquet(work.folder / "a.parquet")
    config, truth = "truth: t.csv\nmodels: [a.parquet]\n", pd.DataFrame({"y_true": VALUES}).to_csv()
    fix = work.refusal(config, t=truth).split("`")[1]
    assert work.build(config + fix).value("a", "mae") == 0


LABELS = pd.DataFrame({"y_true": SHUFFLED % 2, "y_pred": 1})


@pytest.mark.parametrize(
    ("files", "pattern"),
    [
        ({"a": LABELS, "b": LABELS.astype(float)}, "m/*.csv"),
        ({"lr=0.1": LABELS, "lr=0.2": LABELS}, "m/*.csv"),
        ({"databricks": LABELS, "datarobot": LABELS}, "m/*.csv"),
        ({"a": LABELS, "b": LABELS[::-1], "c": LABELS}, "m/*.csv"),
        ({"a/part-0": LABELS, "b/part-0": LABELS}, "m/*"),
    ],
)
def test_a_folder_of_models_is_not_pooled(work, files, pattern):
    texts = {f"m/{name}": frame.to_csv(index=False) for name, frame in files.items()}
    assert f"'{pattern}'" in work.refusal("models: [m]", **texts)


def test_models_stacked_in_one_file_are_not_pooled(work):
    stacked = work.build(a=pd.concat([LABELS.assign(model=name) for name in "xy"]).to_csv(index=False))
    assert ([model["name"] for model in stacked.models], stacked.rows) == (["x", "y"], N)
    assert work.build("models: [a.csv]\ncolumns: {model: []}").rows == 2 * N
    assert work.build(a=LABELS.assign(model=np.repeat(["Golf", "Polo"], N // 2)).to_csv(index=False)).rows == N


@pytest.mark.parametrize("config", ["columns: {fold: k}", "slices: [k]"])
def test_a_folder_of_folds_with_the_same_actual_values_is_one_model(work, config):
    files = {f"m/fold{k}": LABELS.assign(k=k).to_csv(index=False) for k in range(3)}
    assert "columns.fold" in work.refusal("models: [m]", **files)
    assert work.build(f"models: [m]\n{config}").rows == 3 * N


def test_a_folder_of_parts_is_not_joined_by_order(work):
    halves = {f"m/rank{k}": pd.DataFrame({"y_pred": VALUES[k::2]}).to_csv(index=False) for k in (0, 1)}
    truth = pd.DataFrame({"y_true": VALUES}).to_csv(index=False)
    assert "order of a folder's rows" in work.refusal("truth: t.csv\nmodels: [m]", t=truth, **halves)


def test_a_data_set_that_was_written_twice_is_not_pooled(work):
    files = {f"m/day={day}/{write}-0": LABELS[day::2].to_csv(index=False) for day in (0, 1) for write in ("a1", "b2")}
    assert "written twice" in work.refusal("models: [m]", **files)
