"""An MLflow experiment as input, from real stores."""

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from reporter.cli import main
from reporter.config import mlflow_store
from tests.conftest import ROOT

ACTUAL = np.random.default_rng(0).permutation(400)[:40] + 0.5
STUDY = "model: params.arch, run: params.seed"


def config(keys=STUDY, artifact="test.csv", store="mlflow.db", experiment="churn"):
    source = f"experiment: {experiment}, artifact: '{artifact}', tracking_uri: '{store}', {keys}"
    return f"models: [{{mlflow: {{{source}}}}}]\nprimary_metric: mae\n"


class Store:
    def __init__(self, uri, artifacts):
        import mlflow

        self.client = mlflow.MlflowClient(uri)
        self.experiment = self.client.create_experiment("churn", artifacts.as_uri())

    def log(self, name, files, status="FINISHED", ended=None, **parameters):
        """`files` gives the MAE of each artifact."""
        run = self.client.create_run(self.experiment, run_name=name).info.run_id
        for key, value in parameters.items():
            self.client.log_param(run, key, value)
        for path, error in files.items():
            rows = pd.DataFrame({"id": range(len(ACTUAL)), "y_true": ACTUAL, "y_pred": ACTUAL + error})
            self.client.log_text(run, rows.to_csv(index=False), path)
        if status != "RUNNING":
            self.client.set_terminated(run, status, ended)
        return run

    def log_sweep(self):
        """Mean MAEs of 3 and 13."""
        for arch, depth, error in (("small", 4, 1), ("large", 12, 11)):
            for seed in range(5):
                parameters = {"arch": arch, "seed": seed, "depth": depth, "version": "3.10", "host": f"node{seed}"}
                self.log(f"{arch}-{seed}", {"test.csv": error + seed}, **parameters)


@pytest.fixture(scope="module", autouse=True)
def no_telemetry():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(scope="module")
def empty_database(tmp_path_factory, no_telemetry):
    """Creating the tables takes seconds, so it is done once."""
    import mlflow

    path = tmp_path_factory.mktemp("mlflow") / "mlflow.db"
    mlflow.MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture
def store(work, empty_database):
    return Store(f"sqlite:///{shutil.copy(empty_database, work.folder)}", work.folder / "the artifacts")


def maes(results, **where):
    return {name: results.value(name, "mae", **where) for name in (model["name"] for model in results.models)}


def test_every_page_is_read_and_the_runs_that_are_left_out_are_named(work, store, monkeypatch):
    monkeypatch.setattr(mlflow_store, "PAGE_RUNS", 4)
    store.log("crashed", {"test.csv": 100}, "FAILED", arch="small", seed=0)
    store.client.delete_run(store.log("mistake", {"test.csv": 100}, arch="small", seed=1))
    store.log("parent", {})
    store.log_sweep()
    store.log("busy", {"test.csv": 100}, "RUNNING", arch="small", seed=7)
    store.log("stopped", {"test.csv": 100}, "KILLED", arch="small", seed=8)
    store.log("forgot", {"other.csv": 100}, arch="small", seed=9)
    results = work.build(config(), "json,html")
    assert maes(results) == pytest.approx({"large": 13, "small": 3})
    assert results.caveats[0] == (
        "Left out of the MLflow experiment 'churn': 1 run failed ('crashed'); 1 run deleted ('mistake'); "
        "1 run without params.arch and params.seed ('parent'); 1 run not finished ('busy'); "
        "1 run killed ('stopped'); 1 run without a file 'test.csv' ('forgot')."
    )
    assert "crashed" in (work.folder / "out/report.html").read_text(encoding="utf-8")
    assert results.models[1]["metadata"] == {"arch": "small", "depth": 4, "version": "3.10"}


def test_the_manuals_example_reads_the_store_that_the_environment_names(work, store, monkeypatch):
    store.log_sweep()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{work.folder}/mlflow.db")
    example = re.search(r"```yaml\n(models:\n  - mlflow:[^`]*)", (ROOT / "docs/studies.md").read_text("utf-8"))[1]
    assert maes(work.build(example)) == pytest.approx({"large": 13, "small": 3})


def test_runs_are_models_by_default_and_a_placeholder_finds_test_sets_in_a_file_store(work, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    store = Store((work.folder / "mlruns").as_uri(), work.folder / "artifacts")
    for name, error in (("m10", 1), ("m2", 3), ("old", 5)):
        files = {"out/test.csv": error, "out/last year.csv": error + 1, "out/notes.txt": 9, "model/test.csv": 9}
        store.log(name, files, sweep="old" if name == "old" else "new")
    results = work.build(config("filter: \"params.sweep = 'new'\"", "out/{test_set}.csv", "mlruns"))
    assert list(maes(results).items()) == [("m2", 3), ("m10", 1)]
    assert maes(results, test_set="last year") == {"m2": 4, "m10": 2}


def test_a_build_is_skipped_until_a_run_a_parameter_or_a_file_changes(work, store):
    def is_rebuilt():
        page = work.folder / "out/results.json"
        before = page.stat().st_mtime_ns
        assert main(["build", "report.yaml", "--out", "out", "--format", "json"]) == 0
        return page.stat().st_mtime_ns != before

    first = store.log("a", {"test.csv": 1}, arch="small", seed=0)
    work.build(config())
    is_rebuilt()
    assert not is_rebuilt()
    second = store.log("b", {"test.csv": 2}, arch="small", seed=1)
    assert is_rebuilt()
    store.log("c", {}, "FAILED", arch="small", seed=2)
    assert is_rebuilt()
    store.client.log_param(first, "depth", 4)
    assert is_rebuilt()
    store.client.log_text(second, next(work.folder.glob(f"*/{first}/*/test.csv")).read_text(), "test.csv")
    assert is_rebuilt()
    assert not is_rebuilt()


def test_mistakes_are_explained(work, store):
    assert "has no run to report on" in work.refusal(config())
    store.log("slow", {"test.csv": 1}, ended=1_000, arch="small", seed=0, rate=0.1)
    store.log("fast", {"test.csv": 1}, arch="small", seed=0, rate=0.2)
    by_rate = "model: [params.arch, params.rate]"
    refusals = {
        config(): "'slow' and 'fast' are both the run '0' of 'small'. They differ in params.rate.",
        config(experiment="chrun"): "Did you mean 'churn'?",
        config("model: params.arc"): "Did you mean 'params.arch'?",
        config("filter: nonsense"): "MLflow refuses this",
        config(artifact="tset.csv"): "2 runs without a file 'tset.csv' ('slow' and 'fast')",
        config(artifact="{model}.csv"): "the only placeholder here is {test_set}",
        config(store="sqlite:///typo.db"): "there is no MLflow store 'typo.db'",
        config(store="report.yaml"): "report.yaml cannot be read as an MLflow store",
        config(store="postgresql://localhost/mlflow"): "Set `tracking_uri` to its tracking server",
        config(by_rate) + "max_age: 1d": "`max_age` allows 24",
        config(by_rate) + "gates: [{metric: mae, max: 1}]": "Name the `baseline:`",
    }
    for text, expected in refusals.items():
        assert expected in work.refusal(text)
    assert not (work.folder / "typo.db").exists()
    assert maes(work.build(config(by_rate))) == {"small 0.1": 1, "small 0.2": 1}


def test_a_database_that_mlflow_would_migrate_is_left_as_it_is(work):
    with closing(sqlite3.connect(work.folder / "mlflow.db")) as database:
        database.execute("create table notes (text)")
    before = (work.folder / "mlflow.db").read_bytes()
    assert "no experiment 'churn'" in work.refusal(config())
    assert (work.folder / "mlflow.db").read_bytes() == before


def test_a_missing_extra_is_named(work):
    work.write("report.yaml", config())
    done = work.run("build", "report.yaml", before="import sys; sys.modules['mlflow'] = None")
    assert done.returncode == 3
    assert "need the `mlflow` extra" in done.stderr


def test_telemetry_is_off_when_mlflow_is_imported_and_the_environment_is_restored(work, monkeypatch):
    """A stand-in takes MLflow's place, so that a failure sends nothing."""
    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY")
    work.write("mlflow/__init__.py", "import os; print(os.environ.get('MLFLOW_DISABLE_TELEMETRY'))")
    work.write("mlflow/artifacts.py", "")
    work.write("report.yaml", config())
    code = """
import contextlib, os, reporter
with contextlib.suppress(reporter.InputError):
    reporter.build("report.yaml")
print(os.environ.get("MLFLOW_DISABLE_TELEMETRY"))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["true", "None"]
