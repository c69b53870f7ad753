"""The command shares work among processes. That changes no byte, and a fork that dies changes nothing."""

import os
import sys

import pytest

from tests.samples import sample

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
CORES = "import os; os.sched_getaffinity = lambda pid: range({})"
DYING = "\nfork = os.fork\nos.fork = lambda: fork() or os._exit(9)"


def test_any_number_of_cores_gives_the_same_files(work, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    for at in range(3):
        for name, frame in sample("binary", 200, seed=at).items():
            work.write(f"{name}/set{at}.csv", frame.to_csv(index=False))
    work.write("r.yaml", "models: ['{model}/{test_set}.csv']\nslices: [age]\noutput: {formats: [html, json]}")
    files = []
    for at, before in enumerate([CORES.format(1), CORES.format(3), CORES.format(3) + DYING]):
        done = work.run("build", "r.yaml", "--out", at, before=before)
        assert (done.returncode, "Error" in done.stderr) == (0, False)
        files.append([(work.folder / str(at) / name).read_bytes() for name in ("report.html", "results.json")])
    assert files[0] == files[1] == files[2]

    work.write("m1/set2.csv", sample("binary", 200, seed=2)["m1"].drop(7).to_csv(index=False))
    done = work.run("build", "r.yaml", before=CORES.format(3))
    assert (done.returncode, "'r7'" in done.stderr, os.path.exists("reports")) == (2, True, False)
