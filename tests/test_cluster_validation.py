"""A validation study on Dask, against the in-memory engine."""

import pandas as pd
import pytest

import reporter
from reporter.tasks.classification import cuts, ranking
from tests.samples import sample
from tests.test_cluster import cluster, write_parts  # noqa: F401


def test_dask_finds_the_same_thresholds_lift_psi_and_gaps(work, cluster, monkeypatch):  # noqa: F811
    monkeypatch.setattr(cuts, "CANDIDATES", 16)
    write_parts(work, {name: sample("binary", 2500, seed=seed)["m0"] for seed, name in enumerate(("val", "oot"))})
    rules = {"cheap": {"best": "cost"}, "few": {"fpr": 0.1}}
    models = {name: {"path": "{test_set}", "threshold": rule | {"fit_on": "val"}} for name, rule in rules.items()}
    keys = {
        "test_sets": ["val", "oot"],
        "columns": {"weight": "w"},
        "costs": {"false_positive": 1, "false_negative": 3},
        "gates": [{"metric": "selection_rate", "slice": "region", "min_ratio": 0.8}],
    }
    own, other = (reporter.evaluate(models, engine=engine, **keys) for engine in (cluster.scheduler_address, "memory"))
    assert "Engine" in own.reading and own.thresholds == other.thresholds and own.gates == other.gates
    for table in ("metrics", "lift", "fairness"):
        pd.testing.assert_frame_equal(*(pd.DataFrame(getattr(results, table)) for results in (own, other)), atol=1e-9)


def test_ks_over_parts_is_within_the_stated_bound(work, cluster, monkeypatch):  # noqa: F811
    monkeypatch.setattr(ranking, "EDGES", 6)
    models = write_parts(work, {"m": sample("binary", 2500)["m0"]})
    own, other = (reporter.evaluate(models, engine=engine) for engine in (cluster.scheduler_address, "memory"))
    bound = float(own.reading["Engine"].split("within ")[1].split()[0])
    assert own.value("m", "ks") == pytest.approx(other.value("m", "ks"), abs=bound) and bound < 0.1
