"""Models, runs and test sets, from paths and from columns."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.config import patterns
from reporter.config.project import read_project
from reporter.core.parts import Engine
from reporter.data import inventory, sources
from reporter.tasks.load import load_study
from reporter.tasks.registry import vocabulary

N = 40
VALUES = np.random.default_rng(0).permutation(10 * N) + 0.5


def rows(error, ids=range(N), **columns):
    """Predictions whose MAE is `error`."""
    ids = np.array(ids)
    return pd.DataFrame({"id": ids, "y_true": VALUES[ids], "y_pred": VALUES[ids] + error, **columns})


def write(work, files):
    for name, frame in files.items():
        work.write(name, frame.to_csv(index=False))


@pytest.fixture(autouse=True, params=[None, 15], ids=["whole", "in parts"])
def part_rows(request, monkeypatch):
    """Rows in several parts take the path that they take on Dask."""
    monkeypatch.setattr(Engine, "part_rows", request.param)


def study(work, config):
    return load_study(read_project(work.write("report.yaml", config), vocabulary()), Engine())


def mae(sample, at):
    return sample.parts.total(lambda data: np.abs(data.runs[at].predicted - data.actual).sum()) / sample.rows


def errors(loaded):
    """Each run's MAE, by test set, model and run."""
    return {
        (test_set.name, run.model, run.name): round(mae(sample, at), 6)
        for test_set in loaded.test_sets
        for sample in test_set.samples()
        for at, run in enumerate(sample.runs)
    }


GRID = {key: at + 1 for at, key in enumerate(product(["s2", "s10"], ["m2", "m10"], ["0", "1"]))}


def grid(work, without=()):
    write(work, {f"{m}/seed{r}/{s}.csv": rows(e) for (s, m, r), e in GRID.items() if (s, m, r) not in without})
    return "models: ['{model}/seed{run}/{test_set}.csv']\n"


def test_placeholders_give_models_runs_and_test_sets_in_natural_order(work):
    loaded = study(work, grid(work))
    assert list(errors(loaded).items()) == list(GRID.items())
    assert (loaded.baseline, loaded.decide_on, loaded.random_splits) == ("m2", "all", False)


@pytest.mark.parametrize("with_id", [True, False])
def test_a_long_file_gives_the_same(work, with_id):
    frame = pd.concat([rows(error, dataset=s, method=m, seed=r) for (s, m, r), error in GRID.items()])
    write(work, {"all.csv": frame if with_id else frame.drop(columns="id")})
    loaded = study(work, "models: [all.csv]")
    assert list(errors(loaded).items()) == list(GRID.items())
    assert "To pool their rows" in loaded.caveats[0]


def test_a_long_data_frame_with_stated_columns():
    frame = pd.concat([rows(error, arm=arm, trial=run) for error, (arm, run) in enumerate(product("ba", "xy"))])
    results = reporter.evaluate(frame, columns={"model": "arm", "run": "trial"})
    assert (results.baseline, results.value("b", "mae"), results.value("a", "mae")) == ("b", 0.5, 2.5)


@pytest.mark.parametrize(
    ("pattern", "paths", "names"),
    [
        ("*/seed{run}.csv", ["a/seed0.csv", "a/seed1.csv", "b/seed0.csv"], ["a", "b"]),
        ("prod/{test_set}.csv", ["prod/x.csv", "prod/y.csv"], ["prod"]),
        ("*_seed{run}.csv", ["a_b_seed0.csv", "c_seed0.csv"], ["a_b", "c"]),
        ("{model}/{model}.csv", ["a/a.csv", "a/b.csv", "b/b.csv"], ["a", "b"]),
        ("./{model}.csv", ["a.csv", "b/c.csv"], ["a"]),
        ("{test_set}.csv", ["x.csv", "y.csv"], ["model"]),
    ],
)
def test_names_from_paths(work, pattern, paths, names):
    write(work, {path: rows(1) for path in paths})
    assert [model.name for model in study(work, f"models: ['{pattern}']").models] == names


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("models: ['{model}/seed{seed}/*.csv']", "{seed} is no placeholder"),
        ("models: [{model}/a.csv]", "quotes"),
        ("models:\n  - {model}/a.csv", "quotes"),
        ("models: ['{model}/seed*/{test_set}.csv']", "{run}"),
        ("models: ['{model}/seed0/{test_set}.csv']\ntest_sets: [s3]", "no test set 's3'"),
        ("models: ['{model}/seed0/{test_set}.csv']\ndecide_on: test", "no test set 'test'"),
        ("models: ['{model}/seed0/{test_set}.csv']\nbaseline: m3", "no model 'm3'"),
        ("models: ['m2/seed0/{test_set}.csv', {name: x, path: m10/seed0/s2.csv}]", "'x' apart with {test_set}"),
        ("models: [m2/seed0/s2.csv]\nwhere: {epok: 1}", "no file has a column 'epok'"),
        ("models: [m2/seed0/s2.csv]\nwhere: {id: x}", "no row matches"),
    ],
)
def test_refusals(work, config, words):
    grid(work)
    assert words in work.refusal(config)


def test_a_test_set_that_a_model_lacks_is_refused_or_left_out_and_named(work):
    config = grid(work, without=[("s10", "m10", "0"), ("s10", "m10", "1")])
    assert "'s10' lacks 'm10'" in work.refusal(config)
    loaded = study(work, config + "missing: drop")
    assert [own.name for own in loaded.test_sets] == ["s2"]
    assert "'s10' lacks 'm10'" in loaded.caveats[0]


def test_an_absent_run_is_named(work):
    assert study(work, grid(work, without=[("s10", "m10", "1")])).caveats == [
        "Some runs are absent: 'm10' lacks '1' in 's10'."
    ]


@pytest.mark.parametrize("models", [["a"], ["a", "b"]])
def test_a_run_that_is_cut_short_is_no_random_split(work, models):
    write(work, {f"{model}/{run}.csv": rows(1) for model in models for run in "01"} | {"a/1.csv": rows(1)[:-7]})
    assert "a/1.csv: 7 ids" in work.refusal("models: ['{model}/{run}.csv']")


def test_runs_with_other_rows_are_a_sample_each_and_may_share_a_truth(work):
    splits = {f"{m}/{r}.csv": rows(r + 1, range(r * 30, r * 30 + N)) for m in "ab" for r in range(3)}
    write(work, {name: frame[["id", "y_pred"]] for name, frame in splits.items()})
    write(work, {"t.csv": rows(0, range(200))[["id", "y_true"]]})
    config = "truth: t.csv\nmodels: ['{model}/{run}.csv']\n"
    loaded = study(work, config)
    samples = list(loaded.test_sets[0].samples())
    assert loaded.random_splits
    assert [(sample.rows, [run.name for run in sample.runs]) for sample in samples] == [(N, [r, r]) for r in "012"]
    (work.folder / "b/1.csv").unlink()
    assert "'b' lacks '1'" in work.refusal(config)
    assert {run for _, _, run in errors(study(work, config + "missing: drop"))} == {"0", "2"}


def test_the_name_of_a_frame_is_no_pattern():
    assert reporter.evaluate({"a *b* {x}": rows(1)}, gates=[{"metric": "mae", "max": 2}]).passed


def test_test_share_marks_runs_as_random_splits(work):
    assert study(work, grid(work) + "test_share: 0.2").random_splits


def test_a_truth_for_each_test_set(work):
    for name, ids in (("x", range(N)), ("y", range(N, 3 * N))):
        write(work, {f"t/{name}.csv": rows(0, ids)[["y_true"]], f"m/{name}.csv": rows(len(ids), ids)[["y_pred"]]})
    config = "truth: 't/{test_set}.csv'\nmodels: ['m/{test_set}.csv']"
    assert errors(study(work, config)) == {("x", "m", None): N, ("y", "m", None): 2 * N}
    (work.folder / "t/y.csv").unlink()
    assert "no actual values in the test set 'y'" in work.refusal(config)


@pytest.mark.parametrize(
    ("names", "deciding"),
    [
        ("train val test oot", "test"),
        ("a b", "all"),
        ("train validation oot", "oot"),
        ("Train dev", "dev"),
        ("holdout", "holdout"),
    ],
)
def test_the_deciding_set(work, names, deciding):
    write(work, {f"m/{name}.csv": rows(1) for name in names.split()})
    assert study(work, "models: ['m/{test_set}.csv']").decide_on == deciding


SPLIT = np.repeat(["train", "test"], [30, 10])


@pytest.mark.parametrize("holder", ["t.csv", "m.csv"])
@pytest.mark.parametrize("key", [["id"], []])
def test_a_column_of_one_file_divides_the_rows_of_the_other(work, holder, key):
    frame = rows(np.where(SPLIT == "train", 1, 5))
    files = {"t.csv": frame[[*key, "y_true"]], "m.csv": frame[[*key, "y_pred"]]}
    write(work, files | {holder: files[holder].assign(split=SPLIT, region=SPLIT)})
    config = "truth: t.csv\nmodels: [m.csv]\n"
    assert errors(study(work, config)) == {("train", "m", None): 1, ("test", "m", None): 5}
    results = work.build(config + "columns: {test_set: []}\nwhere: {region: test}")
    assert (results.rows, results.value("m", "mae"), results.value("m", "labelled_share")) == (10, 5, 1)
    assert f"30 rows of {holder}" in results.reading["Removed rows"]


def test_where_hides_no_missing_rows(work):
    epochs = pd.concat([rows(1, epoch=1), rows(2, epoch=2)[:-3]])
    write(work, {"t.csv": rows(0)[["id", "y_true"]], "m.csv": epochs.drop(columns="y_true")})
    assert "3 ids" in work.refusal("truth: t.csv\nmodels: [m.csv]\nwhere: {epoch: 2}")


def test_where_for_each_model_of_one_file(work):
    write(work, {"m.csv": pd.concat([rows(1, lr="0.10"), rows(2, lr="1e-3")])})
    config = "models: [{name: a, path: m.csv, where: {lr: 0.1}}, {name: b, path: m.csv, where: {lr: 0.001}}]"
    assert errors(study(work, config)) == {(None, "a", None): 1, (None, "b", None): 2}


@pytest.mark.parametrize("key", ["slices: [split]", "gates: [{metric: mae, max: 9, slice: split}]"])
def test_a_slice_pools_guessed_test_sets_but_not_the_training_rows(work, key):
    split = np.repeat(["train", "a", "b"], [10, 10, 20])
    write(work, {"m.csv": rows(np.repeat([0, 2, 5], [10, 10, 20]), split=split)})
    loaded = study(work, f"models: [m.csv]\n{key}")
    assert errors(loaded) == {(None, "m", None): 4}
    assert "training data are left out" in loaded.caveats[0]


def test_features_named_like_a_model_or_a_run_divide_nothing(work):
    write(work, {"m.csv": rows(1, model=np.tile(["Golf", "Polo"], 20), run=np.arange(N) % 4, seed=7)})
    assert errors(study(work, "models: [m.csv]")) == {(None, "m", None): 1}


def test_training_rows_are_left_out_of_a_test_set_that_another_column_names(work):
    write(work, {"m/x.csv": rows(np.where(SPLIT == "train", 1, 5), split=SPLIT), "m/train.csv": rows(2, split="train")})
    assert errors(study(work, "models: ['m/{test_set}.csv']")) == {("x", "m", None): 5, ("train", "m", None): 2}


def test_a_seed_for_each_row_is_no_run(work):
    write(work, {"m.csv": rows(1, seed=np.arange(N))})
    assert errors(study(work, "models: [m.csv]")) == {(None, "m", None): 1}


def test_models_without_an_id_are_never_pooled(work):
    rare = pd.DataFrame({"y_true": np.repeat([0, 1], [280, 20]), "y_pred": 0})
    write(work, {"sorted.csv": pd.concat([rare.assign(model=name) for name in "xy"])})
    assert [model.name for model in study(work, "models: [sorted.csv]").models] == ["x", "y"]
    shuffled = pd.concat([rows(1, model=name) for name in "xy"]).drop(columns="id").sample(frac=1, random_state=0)
    write(work, {"shuffled.csv": shuffled})
    assert "another order" in work.refusal("models: [shuffled.csv]")


def test_one_test_set_with_three_classes_makes_all_multiclass(work):
    work.write("m/x.csv", "y_true,y_score\n0,0.2\n1,0.9\n1,0.4\n0,0.1\n")
    work.write("m/y.csv", "y_true,y_pred\na,a\nb,b\nc,a\n")
    results = work.build("models: ['m/{test_set}.csv']")
    assert (results.task, results.value("m", "accuracy")) == ("multiclass", pytest.approx((3 / 4 + 2 / 3) / 2))


def test_only_predicted(work):
    write(work, {"t.csv": rows(0, range(200))[["id", "y_true"]], "a.csv": rows(1)[["id", "y_pred"]]})
    write(work, {"b.csv": rows(1)[["id", "y_pred"]][2:]})
    config = "truth: {path: t.csv, only_predicted: true}\nmodels: [a.csv"
    assert "b.csv: 2 ids" in work.refusal(config + ", b.csv]")
    results = work.build(config + "]")
    assert (results.rows, results.value("a", "coverage")) == (N, 1)


def test_metadata_from_files_keeps_its_types(work):
    config = grid(work).replace("['", "[{metadata: '{model}/seed{run}/p.%s', path: '").replace("']", "'}]")
    for model, run in product(["m2", "m10"], [0, 1]):
        work.write(f"{model}/seed{run}/p.json", f'{{"ms": {run + 1}, "seed": {run}, "net": {{"depth": 3}}, "v": "2"}}')
        work.write(f"{model}/seed{run}/p.yaml", "lr: 1e-3\ndepth: 6\nspark: 3.10\nopt: adam")
    assert study(work, config % "json").models[0].metadata == {"ms": 1.5, "net.depth": 3, "v": "2"}
    assert study(work, config % "yaml").models[1].metadata == {"lr": 0.001, "depth": 6, "spark": "3.10", "opt": "adam"}


def test_a_changed_metadata_file_is_a_new_build(work):
    write(work, {"m.csv": rows(1)})
    for depth in (1, 2):
        work.write("p.json", f'{{"depth": {depth}}}')
        assert work.build("models: [{path: m.csv, metadata: p.json}]").models[0]["metadata"] == {"depth": depth}


def test_files_are_read_once_unless_they_pass_the_memory_kept(work, monkeypatch):
    opened, original = [], sources.open_file
    monkeypatch.setattr(sources, "open_file", lambda file, request: opened.append(file) or original(file, request))
    monkeypatch.setattr(Engine, "part_rows", None)
    config = grid(work)
    assert (errors(study(work, config)), len(opened)) == (GRID, 8)
    monkeypatch.setattr(inventory, "KEPT_CELLS", 0)
    assert (errors(study(work, config)), len(opened)) == (GRID, 8 + 12)
    loaded = study(work, config)
    write(work, {"m2/seed0/s10.csv": rows(9)})
    with pytest.raises(reporter.InputError, match="changed while"):
        errors(loaded)


def test_limits(work, monkeypatch):
    write(work, {"m.csv": pd.DataFrame({"y_true": 0.5, "y_pred": 1, "seed": np.arange(2002) // 2})})
    assert "the limit is 1,000 runs" in work.refusal("models: [m.csv]")
    monkeypatch.setattr(patterns, "MAX_FILES", 7)
    assert "the limit is 7 files" in work.refusal(grid(work))


def repeated_folds(repeats, folds):
    random = np.random.default_rng(1)
    return pd.concat([rows(1, range(200), fold=r * folds + random.permutation(200) % folds) for r in range(repeats)])


@pytest.mark.parametrize(("repeats", "folds"), [(1, 20), (3, 5), (5, 2)])
@pytest.mark.parametrize(("dropped", "ids"), [([], ""), ([], ", id: [fold, id]"), (["id"], "")])
def test_folds_that_are_numbered_straight_through(work, repeats, folds, dropped, ids):
    write(work, {"m.csv": repeated_folds(repeats, folds).drop(columns=dropped)})
    sample = next(study(work, f"models: [m.csv]\ncolumns: {{fold: fold{ids}}}").test_sets[0].samples())
    assert sample.folds_per_repeat == folds


def test_many_folds_that_may_be_repeats_are_a_question(work):
    write(work, {"m.csv": repeated_folds(3, 5).assign(y_true=np.arange(600) % 2, y_pred=1).drop(columns="id")})
    config = "models: [m.csv]\ncolumns: {fold: fold}\n"
    assert "`test_share: 0.2`" in work.refusal(config)
    assert next(study(work, config + "test_share: 0.2").test_sets[0].samples()).folds_per_repeat == 5


@pytest.mark.parametrize(
    ("columns", "config", "cluster"),
    [
        ({"patientId": np.arange(N) // 2}, "", ["patientId"]),
        ({"patient_id": [None, None, *(np.arange(N - 2) % 25)]}, "", ["patient_id"]),
        ({"patient_id": np.arange(N) // 2}, "columns: {cluster: []}", None),
        ({"patient_id": np.arange(N)}, "", None),
        ({"site_id": np.arange(N) % 19, "class_id": np.arange(N) // 2}, "", None),
    ],
)
def test_the_cluster_guess(work, columns, config, cluster):
    write(work, {"m.csv": rows(1, **columns)})
    sample = next(study(work, f"models: [m.csv]\n{config}").test_sets[0].samples())
    assert (sample.roles.get("cluster"), sample.rows, "Cluster" in sample.reading) == (cluster, N, bool(cluster))
    assert (len(sample.parts.total(lambda data: set(data.unit))) < N) == bool(cluster)


def test_tidymodels_resamples(work):
    frame = repeated_folds(2, 4).rename(columns={"id": ".row", "y_pred": ".pred"})
    write(
        work,
        {"m.csv": frame.assign(id=[f"Repeat{k // 4}" for k in frame.fold], id2=frame.fold % 4).drop(columns="fold")},
    )
    sample = next(study(work, "models: [m.csv]").test_sets[0].samples())
    assert (sample.rows, sample.folds_per_repeat, sample.roles["cluster"]) == (400, 4, [".row"])


def test_where_on_the_actual_values_keeps_some_classes_unless_another_column_holds_them():
    frame = pd.DataFrame({"label": [*"aabbcc"], "y_pred": [*"abbbca"]})
    results = reporter.evaluate({"m": frame}, where={"label": ["a", "b"]}, task="multiclass")
    assert results.value("m", "accuracy") == 0.75
    long = rows(2, target="sales").rename(columns={"y_true": "y"})
    assert reporter.evaluate({"m": long}, where={"target": "sales"}).value("m", "mae") == 2


def test_a_test_set_without_labels_can_be_left_out():
    frame = pd.concat([rows(1, split="val"), rows(1, split="test").assign(y_true=np.nan)], ignore_index=True)
    with pytest.raises(reporter.InputError, match=r"`test_sets: \[val\]`"):
        reporter.evaluate({"m": frame})
    assert reporter.evaluate({"m": frame}, test_sets=["val"]).value("m", "mae") == 1


def test_a_measure_may_rank_models_that_have_runs():
    runs = pd.concat([rows(1, seed=0), rows(2, seed=1)], ignore_index=True)
    models = {name: {"data": runs, "metadata": {"size": size}} for name, size in (("large", 9), ("small", 2))}
    results = reporter.evaluate(models, measures={"size": "lower"}, primary_metric="size")
    assert results.ranking == ["small", "large"]
    assert results.value("small", "mae", run=1) == 2


@pytest.mark.parametrize("rule", ["max_drop: 1", "max_gap: 1, slice: half"])
def test_a_gate_on_every_model_needs_no_baseline_beside_a_pattern(work, rule):
    write(work, {f"runs/{name}.csv": rows(1, range(2 * N), half=[0, 1] * N) for name in "ab"})
    config = "models: [runs/*.csv]\ntask: regression\nprimary_metric: mae\nhistory: history\n"
    path = work.write("report.yaml", config + f"gates: [{{metric: mae, {rule}}}]")
    assert [gate["status"] for gate in reporter.build(path, formats="json").gates] == ["passed", "passed"]
    assert "Name the `baseline:`" in work.refusal(config + f"gates: [{{metric: mae, max: 2, {rule}}}]")


def test_ignore_is_refused_for_multilabel():
    frame = pd.DataFrame({"true_a": [0, 1, 1], "true_b": [1, 1, 0], "pred_a": [0, 1, 0], "pred_b": [1, 0, 0]})
    with pytest.raises(reporter.InputError, match="ignore: this does not apply to a multilabel task"):
        reporter.evaluate(frame, task="multilabel", classes=["a", "b"], ignore=[-1])


@pytest.mark.parametrize("repeats", [1, 2])
def test_caret_resamples_are_folds_and_its_tuning_grid_is_never_pooled(work, repeats):
    frame = repeated_folds(repeats, 4).rename(columns={"id": "rowIndex", "y_true": "obs", "y_pred": "pred"})
    frame["Resample"] = [f"Fold{k % 4 + 1}.Rep{k // 4 + 1}" for k in frame.pop("fold")]
    write(work, {"m.csv": pd.concat([frame.assign(mtry=2), frame.assign(mtry=4, pred=frame.pred + 1)])})
    assert "`columns: {model: mtry}`" in work.refusal("models: [m.csv]")
    loaded = study(work, "models: [m.csv]\ncolumns: {model: mtry}")
    assert errors(loaded) == {(None, "2", None): 1, (None, "4", None): 2}
    sample = next(loaded.test_sets[0].samples())
    assert (sample.rows, sample.folds_per_repeat) == (200 * repeats, 4)


def test_a_mean_over_runs_that_meets_its_limit_is_written_plainly():
    frame = pd.DataFrame({"id": range(10), "y_true": 1, "y_pred": [1] + [0] * 9})
    runs = pd.concat([frame.assign(seed=seed) for seed in range(3)], ignore_index=True)
    (gate,) = reporter.evaluate(runs, gates=[{"metric": "accuracy", "max": 0.1}]).gates
    assert gate["passed"] and "0.100000" not in gate["message"]


@pytest.mark.parametrize("task", ["", "task: multiclass"])
def test_a_one_hot_truth_is_told_how_to_become_labels(work, task):
    folder = work.write("report.yaml", "").parent
    np.save(folder / "truth.npy", np.eye(3)[np.arange(9) % 3])
    np.save(folder / "m.npy", np.arange(9) % 3)
    assert "argmax" in work.refusal(f"models: [m.npy]\ntruth: truth.npy\n{task}")


def test_a_date_in_another_spelling_is_shown_the_right_one(work):
    write(work, {"m.csv": rows(1)})
    assert "such as 2026-03-01" in work.refusal("models: [m.csv]\nas_of: 1/2/2027")


@pytest.mark.parametrize(
    ("other", "keys", "expected"),
    [
        ("Test", "", {("Train", "m", None): 1, ("Test", "m", None): 3}),
        ("Test", "slices: [phase]", {(None, "m", None): 3}),
        ("Test", "columns: {test_set: []}", {(None, "m", None): 2}),
        ("Bus", "", {(None, "m", None): 2}),
        ("Bus", "slices: [phase]", {(None, "m", None): 2}),
    ],
)
def test_a_column_of_any_name_may_mark_the_training_rows(work, other, keys, expected):
    first, second = rows(1, range(200), phase="Train"), rows(3, range(200, 400), phase=other)
    write(work, {"m.csv": pd.concat([first, second])})
    assert errors(study(work, f"models: [m.csv]\n{keys}")) == expected


@pytest.mark.parametrize(("predicted", "sets"), [(range(N, 2 * N), ["test"]), (range(2 * N), ["train", "test"])])
def test_the_truth_may_hold_training_rows_that_no_model_predicts(work, predicted, sets):
    truth = rows(0, range(2 * N), split=["train"] * N + ["test"] * N).drop(columns="y_pred")
    write(work, {"truth.csv": truth, "m.csv": rows(2, predicted).drop(columns="y_true")})
    assert errors(study(work, "models: [m.csv]\ntruth: truth.csv")) == {(name, "m", None): 2 for name in sets}


@pytest.mark.parametrize(("column", "training", "tested"), [("is_train", True, False), ("isTest", 0, 1)])
def test_a_flag_that_marks_training_rows_is_a_question(column, training, tested):
    frame = pd.concat([rows(1, range(300), **{column: training}), rows(3, range(300, 400), **{column: tested})])
    with pytest.raises(reporter.InputError, match=rf"(?si)training rows.*where: .*{column}: \W?{tested}"):
        reporter.evaluate({"m": frame})
    assert reporter.evaluate({"m": frame}, where={column: tested}).value("m", "mae") == 3
    assert reporter.evaluate({"m": frame}, columns={"test_set": []}).value("m", "mae") == 1.5
    assert reporter.evaluate({"m": frame[300:]}).value("m", "mae") == 3
