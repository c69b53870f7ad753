"""The promises to scheduled jobs, with real processes."""

import hashlib
import json
import os
import shutil
import time
from pathlib import Path

import pytest

import reporter
from tests.conftest import ROOT
from tests.samples import sample

CONFIG = "models: [m0.csv, m1.csv]\noutput: {formats: [html, json, md]}\n"
NAMES = ("report.html", "results.json", "summary.md")
HISTORY = CONFIG + "task: binary\nprimary_metric: roc_auc\nhistory: history\n"
# Dies just before its n-th step on the disk.
KILL_AT = """
import os, signal, sys
steps = iter(range(1000))
def step():
    if next(steps) == {n}: os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(lambda event, args: event in ("open", "os.rename") and ".reporter-staged" in str(args[0]) and step())
sync = os.fsync
os.fsync = lambda file: (step(), sync(file))
"""


def predictions(work, seed=0):
    for name, frame in sample("binary", 200, seed=seed).items():
        work.write(f"{name}.csv", frame.to_csv(index=False))


def contents(folder, names=NAMES):
    return {name: (folder / name).read_bytes() for name in names}


@pytest.fixture
def out(work, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    predictions(work)
    work.write("r.yaml", CONFIG)
    return work.folder / "reports/r"


def test_an_unchanged_report_is_skipped_with_its_exit_code(work, out):
    work.write("r.yaml", CONFIG + "gates: [{metric: f1, min: 1}]")
    runs = [work.run("build", "r.yaml", *flags) for flags in ([], [], ["--force"])]
    assert [(done.returncode, "Unchanged" in done.stdout) for done in runs] == [(1, False), (1, True), (1, False)]
    assert "Gate failed" in runs[1].stdout


def swap_a_digit(work, out):
    path = work.folder / "m1.csv"
    stat, text = path.stat(), path.read_text()
    path.write_text(text[:-3] + str(9 - int(text[-3])) + text[-2:])
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        swap_a_digit,
        lambda work, out: (out / "summary.md").unlink(),
        lambda work, out: os.truncate(out / "report.html", 5000),
        lambda work, out: work.write("brand.css", "h1 { color: red }"),
        lambda work, out: work.write("own/report.html", '{% extends "base.html" %}{% block footer %}x{% endblock %}'),
        lambda work, out: shutil.copy(work.folder / "m1.csv", work.folder / "m2.csv"),
    ],
)
def test_any_change_rebuilds(work, out, change):
    work.write("brand.css", "")
    work.write("own/report.html", '{% extends "base.html" %}')
    work.write("r.yaml", "models: ['m*.csv']\noutput: {formats: [html, md], css: brand.css, templates: own}")
    reporter.build("r.yaml")
    assert "Unchanged" in work.run("build", "r.yaml").stdout
    change(work, out)
    assert "Wrote" in work.run("build", "r.yaml").stdout


def test_a_changed_program_rebuilds(work, out, monkeypatch):
    for name in ("reporter", "templates"):
        shutil.copytree(ROOT / name, work.folder / "program" / name)
    monkeypatch.setenv("PYTHONPATH", str(work.folder / "program"))
    work.run("build", "r.yaml")
    assert "Unchanged" in work.run("build", "r.yaml").stdout
    work.write("program/reporter/version.py", 'VERSION = "9.0"')
    assert "Wrote" in work.run("build", "r.yaml").stdout


@pytest.mark.parametrize("step", range(15))
def test_a_kill_at_any_step_leaves_whole_files_and_the_next_run_completes(work, out, step):
    work.write("r.yaml", HISTORY)
    reporter.build("r.yaml")
    old = contents(out)
    predictions(work, seed=1)
    assert work.run("build", "r.yaml", before=KILL_AT.format(n=step)).returncode == -9
    left = contents(out)
    assert [record["sequence"] for record in reporter.build("r.yaml").history] == [2]
    new = contents(out)
    assert all(left[name] in (old[name], new[name]) and old[name] != new[name] for name in NAMES)
    assert not list(work.folder.rglob(".reporter-staged*"))


def test_a_full_disk_leaves_the_earlier_report(work, out):
    reporter.build("r.yaml")
    old = contents(out)
    predictions(work, seed=1)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))"
    done = work.run("build", "r.yaml", "--format", "md,json,html", before=limit)
    assert (done.returncode, "cannot be written" in done.stderr) == (3, True)
    assert contents(out) == old
    assert not list(out.glob(".reporter-staged*"))


def test_bad_input_leaves_the_earlier_report(work, out):
    reporter.build("r.yaml")
    old = contents(out)
    work.write("m1.csv", "y_true,y_score\n")
    assert work.run("build", "r.yaml").returncode == 2
    assert contents(out) == old


def test_bad_input_leaves_an_empty_folder_empty(work, out):
    out.mkdir(parents=True)
    work.write("m1.csv", "y_true,y_score\n")
    assert (work.run("build", "r.yaml").returncode, os.listdir(out)) == (2, [])


def test_overlapping_runs_take_turns(work, out):
    slow = "import os, time; move = os.replace; os.replace = lambda *args: (time.sleep(0.3), move(*args))"
    runs = [work.start("build", "r.yaml", "--set", f"title=Title{n}", before=slow) for n in range(3)]
    assert [("error" in run.communicate()[1], run.returncode) for run in runs] == [(False, 0)] * 3
    title = json.loads((out / "results.json").read_bytes())["title"]
    assert all(title.encode() in data for data in contents(out).values())


def test_inputs_and_other_files_are_left_alone(work, out):
    shutil.copy(work.folder / "m0.csv", work.folder / "metrics.csv")
    done = work.run("compare", "metrics.csv", "--out", ".", "--format", "csv")
    assert (done.returncode, (work.folder / "metrics.csv").read_bytes()) == (2, (work.folder / "m0.csv").read_bytes())
    with pytest.raises(reporter.InputError, match="is an input"):
        reporter.evaluate("metrics.csv").save(".", "csv")
    reporter.build("r.yaml")
    (out / "summary.md").write_text("my notes")
    predictions(work, seed=1)
    reporter.build("r.yaml", formats="json")
    assert (out / "summary.md").read_text() == "my notes"
    assert not (out / "report.html").exists()  # it showed the earlier predictions


def test_the_hash_is_that_of_the_bytes_evaluated(work, out, monkeypatch):
    original, read = (work.folder / "m1.csv").read_bytes(), Path.read_bytes

    def read_then_replace(path):
        data = read(path)
        if path.name == "m1.csv":
            path.write_bytes(original[: original.rindex(b"\n", 0, 2000)])
        return data

    monkeypatch.setattr(Path, "read_bytes", read_then_replace)
    assert reporter.build("r.yaml").inputs[1] == {
        "path": "m1.csv",
        "sha256": hashlib.sha256(original).hexdigest(),
        "rows": 200,
        "notes": ["comma-separated"],
    }


def test_bytes_repeat_from_any_folder_and_with_any_jobs(work, out):
    for name, frame in sample("regression", 200).items():
        work.write(f"x{name}.csv", frame.to_csv(index=False))
    work.write("s.yaml", "models: [xm0.csv, xm1.csv]\nslices: [region, auto]")
    flags, names = ("--format", "html,pdf,json", "--out"), ("report.html", "report.pdf", "results.json")
    work.run("build", "r.yaml", "s.yaml", "--jobs", "1", *flags, "a")
    work.run("build", work.folder, "--jobs", "2", *flags, work.folder / "b", cwd="/")
    work.run("build", "../s.yaml", *flags, "../c/s", cwd=work.folder / "a")
    assert contents(work.folder / "a/r", names) == contents(work.folder / "b/r", names)
    assert contents(work.folder / "a/s", names) == contents(work.folder / "b/s", names)
    alone, listed = (contents(work.folder / place, names) for place in ("c/s", "b/s"))
    assert [b'href="../index.html"' in own.pop("report.html") for own in (alone, listed)] == [False, True]
    assert alone == listed


def test_one_failure_does_not_stop_a_batch(work, out):
    work.write("bad.yaml", "models: [absent.csv]")
    work.write("gated.yaml", CONFIG + "title: <b>G</b>\ngates: [{metric: f1, min: 1}]")
    done = work.run("build", ".")
    assert done.returncode == 2
    assert "3 reports: 2 built and 1 not built; 1 with a failed or unjudged gate." in done.stdout
    index = (work.folder / "reports/index.html").read_text(encoding="utf-8")
    assert all(
        text in index
        for text in ('href="r/report.html"', "&lt;b&gt;G", "1 of 1 gate failed", "not built", " on ROC AUC")
    )
    work.write("reports/index.html", "mine")
    assert "2 unchanged" in work.run("build", ".").stdout
    assert (work.folder / "reports/index.html").read_text() == "mine"


def test_a_dead_worker_takes_only_its_own_report(work, out, monkeypatch):
    hook = (
        "import os, sys\nsys.addaudithook(lambda e, a: "
        "e == 'open' and str(a[0]).endswith('deadly.csv') and os._exit(9))"
    )
    work.write("site/sitecustomize.py", hook)
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}{os.pathsep}{work.folder / 'site'}")
    shutil.copy(work.folder / "m0.csv", work.folder / "deadly.csv")
    work.write("a.yaml", "models: [deadly.csv]")
    done = work.run("build", "a.yaml", "r.yaml", "--jobs", "1", "--format", "json")
    assert (done.returncode, "worker process died" in done.stderr, (out / "results.json").exists()) == (3, True, True)


def test_two_configs_for_one_folder_are_refused(work, out):
    work.write("other/r.yaml", "models: [../m0.csv]")
    done = work.run("build", "r.yaml", "other/r.yaml", "--out", "all")
    assert (done.returncode, "would both write" in done.stderr, (work.folder / "all").exists()) == (2, True, False)


def test_max_age_is_checked_before_a_skip(work, out):
    work.write("r.yaml", CONFIG + "max_age: 36h")
    assert work.run("build", "r.yaml").returncode == 0
    os.utime(work.folder / "m1.csv", (time.time() - 37 * 3600,) * 2)
    for configs in ("r.yaml", "."):
        done = work.run("build", configs)
        assert (done.returncode, "m1.csv: it is 37.0 hours old" in done.stderr) == (2, True)
