"""The Dask engine, with worker processes on loopback, against the in-memory one."""

import os
import signal
from dataclasses import make_dataclass

import dask
import distributed
import numpy as np
import pandas as pd
import pytest
from dask.sizeof import sizeof

import reporter
from reporter.core.parts import Engine
from reporter.jobs.cluster import DaskEngine, Sealed, _run
from reporter.tasks.classification import ranking
from tests import samples
from tests.graded.logs import as_eval, harness, inspect_log
from tests.graded.test_grades import SECONDS, graded


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with dask.config.set({"reporter.part-rows": 1000}), distributed.LocalCluster(n_workers=2, **options) as running:
        yield running


def write_parts(work, frames):
    """Each model in its own row order, number of parts and format."""
    for at, (name, frame) in enumerate(frames.items()):
        frame = frame.sample(frac=1, random_state=at) if "id" in frame else frame
        (work.folder / name).mkdir()
        size = -(-len(frame) // (3 + at))
        for part in range(3 + at):
            piece = frame[part * size : (part + 1) * size]
            if at:
                piece.to_parquet(work.folder / name / f"part-{part}.parquet", index=False)
            else:
                piece.to_csv(work.folder / name / f"part-{part}.csv", index=False)
    return list(frames)


def assert_same(a, b):
    for table in ("metrics", "comparisons", "findings", "gates", "inputs", "examples"):
        pd.testing.assert_frame_equal(a.to_frame(table), b.to_frame(table), rtol=1e-9, atol=1e-9)
    assert (a.fingerprint, a.ranking, a.confusion, a.changes) == (b.fingerprint, b.ranking, b.confusion, b.changes)
    for own, other in zip(a.curves, b.curves, strict=True):
        assert own.get("grids") == other.get("grids")
        for key, series in own["series"].items():
            np.testing.assert_allclose(np.array(series, float), np.array(other["series"][key], float), rtol=1e-3)


@pytest.mark.parametrize(
    ("task", "keys"),
    [
        ("regression", {"columns": {"weight": "w", "time": "day"}, "slices": ["age"], "examples": 3}),
        ("binary", {"slices": ["region", "auto"]}),
        ("multiclass", {"columns": {"cluster": "household", "id": []}}),
        ("multilabel", {}),
    ],
)
def test_dask_gives_the_same_report(work, cluster, task, keys):
    frames = samples.sample(task, 2500, classes=3)
    if task == "multiclass":
        frames = {name: frame.drop(columns="id") for name, frame in frames.items()}
    keys = keys | samples.settings(task, 3)
    models = write_parts(work, frames)
    assert_same(reporter.evaluate(models, engine=cluster.scheduler_address, **keys), reporter.evaluate(models, **keys))


def test_dask_gives_the_same_report_of_a_long_file(work, cluster):
    frames = list(samples.sample("binary", 2500).values())
    truth = frames[0][["id", "y_true", "region"]].assign(user_id=np.arange(2500) // 5)
    work.write("t.csv", truth.assign(y_true=truth.y_true.mask(truth.index % 50 == 0, -100)).to_csv(index=False))
    split = np.repeat(["val", "test"], [500, 2000])
    runs = [
        frame[["id"]].assign(y_score=frame.y_score ** (seed + 1), model=at, seed=seed, split=split)
        for at, frame in enumerate(frames)
        for seed in (0, 1)
    ]
    models = write_parts(work, {"long": pd.concat(runs)})
    keys = {"truth": "t.csv", "ignore": -100, "where": {"region": "west"}}
    results = reporter.evaluate(models, engine=cluster.scheduler_address, **keys)
    assert results.rows == ((truth.index % 50 > 0) & (truth.region == "west") & (split == "test")).sum()
    assert_same(results, reporter.evaluate(models, **keys))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame: frame.assign(id=frame.id.replace("r2400", "r7")),
        lambda frame: frame.drop([5, 1500]),
        lambda frame: frame.assign(y_true=frame.y_true.mask(frame.index == 2000, 1 - frame.y_true)),
        lambda frame: frame.assign(y_score=frame.y_score.mask(frame.index == 2000, 1.5)),
    ],
)
def test_dask_makes_the_same_checks(work, cluster, spoil):
    frames = samples.sample("binary", 2500)
    models = write_parts(work, frames | {"m1": spoil(frames["m1"])})
    messages = []
    for engine in ("memory", cluster.scheduler_address):
        with pytest.raises(reporter.InputError) as caught:
            reporter.evaluate(models, engine=engine)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


def test_a_worker_killed_mid_run_changes_nothing(work, cluster, monkeypatch):
    models, fetches, fetch = write_parts(work, samples.sample("binary", 2500)), [], DaskEngine.fetch

    def kill_once(engine, handle):
        fetches.append(handle.key)
        if len(fetches) == 15:
            os.kill(next(iter(engine.client.run(os.getpid).values())), signal.SIGKILL)
        return fetch(engine, handle)

    monkeypatch.setattr(DaskEngine, "fetch", kill_once)
    assert_same(reporter.evaluate(models, engine=cluster.scheduler_address), reporter.evaluate(models))
    assert len(fetches) > 15


def test_a_build_ends_when_its_last_worker_dies(work, monkeypatch):
    models, fetch = write_parts(work, samples.sample("binary", 300)), DaskEngine.fetch
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://", "processes": False}
    with dask.config.set({"reporter.worker-wait": 1}), distributed.LocalCluster(n_workers=1, **options) as cluster:

        def fetch_then_kill(engine, handle):
            value = fetch(engine, handle)
            for worker in cluster.workers.values():
                cluster.sync(worker.close)
            return value

        monkeypatch.setattr(DaskEngine, "fetch", fetch_then_kill)
        with pytest.raises(reporter.ReporterError, match="lost its last worker"):
            reporter.evaluate(models, engine=cluster.scheduler_address)


def test_dask_knows_the_weight_of_any_record():
    record = make_dataclass("Record", ["columns"])
    result = _run(Sealed(lambda: (record({"a": [np.zeros(1000), np.zeros(500)]}),)))
    assert sizeof(result) == 12_000


def test_a_local_cluster_from_the_command_line(work):
    models = write_parts(work, samples.sample("binary", 300))
    done = work.run("compare", *models, "--set", "engine=dask", "--format", "json")
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr


def test_frames_are_refused_by_name():
    with pytest.raises(reporter.InputError, match="not DataFrames"):
        reporter.evaluate(samples.sample("binary"), engine="dask")


@pytest.mark.parametrize("edges", [2**6, ranking.EDGES])
def test_rank_metrics_over_parts_keep_their_stated_bound(monkeypatch, edges):
    frame = samples.sample("binary", 400_000, 1)["m0"][["y_true", "y_score"]]
    exact = reporter.evaluate(frame)
    monkeypatch.setattr(Engine, "part_rows", 50_000)
    monkeypatch.setattr(ranking, "EDGES", edges)
    results = reporter.evaluate(frame)
    bound = float(results.reading["Engine"].split("within ")[1].split()[0])
    assert (
        0
        < max(abs(results.value("model", m) - exact.value("model", m)) for m in ("roc_auc", "average_precision"))
        <= bound
    )
    assert (bound < 1e-4) == (edges > 2**6)


def test_dask_gives_the_same_graded_report(work, cluster):
    models = write_parts(work, {"old": graded(1, 0, 1500, 3), "new": graded(2, 0.3, 1500, 3)})
    columns = {"grades": ["correct", "judge", SECONDS], "attempt": "try", "cluster": "passage"}
    keys = {"columns": columns, "pass_at": 2, "slices": ["topic", "auto"], "examples": 3}
    on_dask = reporter.evaluate(models, engine=cluster.scheduler_address, **keys)
    assert on_dask.rows == 1500
    assert_same(on_dask, reporter.evaluate(models, **keys))


def test_dask_reads_graded_samples_and_logs_alike(work, cluster):
    right = [int(k % 3 == 0) for k in range(1500)]
    work.write("a.jsonl", harness({"strict": {"acc": right}, "loose": {"acc": right[::-1]}}))
    work.write("a.eval", as_eval(inspect_log({"match": ["CI" if own else "II" for own in right]})))
    for path, value in (("a.jsonl", 1 / 3), ("a.eval", 1 / 6)):
        on_dask = reporter.evaluate({"a": path}, engine=cluster.scheduler_address, examples=2)
        assert on_dask.value("a", on_dask.primary_metric) == pytest.approx(value)
        assert_same(on_dask, reporter.evaluate({"a": path}, examples=2))
