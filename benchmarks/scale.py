"""Two models on many rows, with Dask workers of limited memory.

    python -m benchmarks.scale [MILLIONS OF ROWS] [binary|regression]

The files are joined by id, and the second model's rows are in another order. Needs about 100 bytes of disk a row.
"""

import contextlib
import resource
import sys
import tempfile
import time
from pathlib import Path

import distributed
import numpy as np
import pyarrow as pa
import pyarrow.parquet

import reporter
from benchmarks.worlds import WORLDS, Rows

PART = 1_000_000


def write(millions, world):
    """Returns each model's mean loss, added up here as a check: the accuracy, or the MAE."""
    totals = np.zeros(2)
    for part in range(millions):
        random = np.random.default_rng(part)
        actual, models = world.draw(Rows("independent", PART, random), [1.4, 1.41])
        segment = pa.array(list("ABCDEFGH")).take(random.integers(0, 8, PART))
        for at, columns in enumerate(models):
            table = pa.table({"id": part * PART + np.arange(PART), "y_true": actual, "segment": segment, **columns})
            Path(f"m{at}").mkdir(exist_ok=True)
            name = f"m{at}/part-{millions - 1 - part if at else part}.parquet"
            pa.parquet.write_table(table.take(random.permutation(PART)) if at else table, name)
            totals[at] += np.mean(
                actual == columns["y_pred"] if world.task == "binary" else abs(actual - columns["y_pred"])
            )
    return totals / millions


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


if __name__ == "__main__":
    millions = int(sys.argv[1]) if sys.argv[1:] else 100
    world = WORLDS["normal errors" if "regression" in sys.argv else "30% positive"]
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "memory_limit": "2GB",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster) as client,
    ):
        expected, before = write(millions, world), set(client.scheduler_info()["workers"])
        start = time.perf_counter()
        results = reporter.evaluate(["m0", "m1"], slices="segment", engine=cluster.scheduler_address)
        results.save("report", "html,json")
        found = [results.value(model, "accuracy" if world.task == "binary" else "mae") for model in ("m0", "m1")]
        print(f"{world.task}, {results.rows:,} rows x 2 models: {time.perf_counter() - start:.0f} s")
        print(f"Off the direct sums by {np.abs(found - expected).max():.1e}. {results.reading.get('Engine', '')}")
        restarts = len(set(client.scheduler_info()["workers"]) - before)
        print(
            f"Peak MB: workers {list(client.run(peak_mb).values())}, {restarts} restarted; "
            f"client and scheduler {peak_mb()}"
        )
