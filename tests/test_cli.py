import json
import os
import pty

import pytest

import reporter
from reporter.cli import main
from tests.samples import sample

NO_PANGO = """
import cffi
def dlopen(self, name, *flags): raise OSError(name)
cffi.FFI.dlopen = dlopen
"""


@pytest.fixture
def files(work):
    for name, frame in sample("binary").items():
        work.write(f"runs/{name}.csv", frame.to_csv(index=False))
    return ["runs/m0.csv", "runs/m1.csv"]


def test_compare_prints_the_table_and_the_paths(work, files):
    done = work.run("compare", *files, "--slice", "region", "--weight", "w")
    assert (done.returncode, "warning" in done.stderr) == (0, False)
    results = json.loads((work.folder / "reports/comparison/results.json").read_bytes())
    auc = next(row["value"] for row in results["metrics"] if row["metric"] == "roc_auc")
    assert results["weighted"]
    assert f"{auc:.3f}" in next(line for line in done.stdout.splitlines() if line.startswith("m0  "))
    assert "Wrote reports/comparison/report.pdf" in done.stdout


def test_init_writes_a_config_that_builds_and_never_overwrites(work, files):
    assert work.run("init", *files, "--out", "conf/r.yaml", "--title", "No: #1 'x'").returncode == 0
    text = (work.folder / "conf/r.yaml").read_text(encoding="utf-8")
    assert "# slices: [" in text
    assert "region" in text
    assert work.run("init", *files, "--out", "conf/r.yaml").returncode == 2
    work.write("conf/r.yaml", text.replace("# slices", "slices").replace("# gates", "gates"))
    assert work.run("build", "conf/r.yaml", "--format", "json").returncode == 0
    assert json.loads((work.folder / "conf/reports/r/results.json").read_bytes())["title"] == "No: #1 'x'"


def test_repeated_columns_are_models_and_a_closed_pipe_is_no_error(work):
    work.write("wide.csv", "sales,ridge,trees\n1.5,1,2\n2,2,2.5\n")
    process = work.start(
        "compare", "wide.csv", "--actual", "sales", "--predicted", "ridge", "--predicted", "trees", "--format", "json"
    )
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)
    assert json.loads((work.folder / "reports/comparison/results.json").read_bytes())["ranking"] == ["ridge", "trees"]


def test_check_writes_nothing(work, files):
    work.write("good.yaml", "models: [runs/m0.csv]")
    work.write("bad.yaml", "models: [runs/m0.csv]\ncolumns: {weight: region}")
    done = work.run("check", "bad.yaml", "good.yaml")
    assert done.returncode == 2
    assert "good.yaml is valid" in done.stdout
    assert "line 2, column 'region'" in done.stderr
    assert sorted(os.listdir(work.folder)) == ["bad.yaml", "good.yaml", "runs"]


def test_overrides_and_environment_variables(work, files):
    work.write("r.yaml", "models: ['${RUNS}/m0.csv']")
    settings = ["--set", "models.0.threshold=0.2", "--set", "title=A: b", "--set", "slices=[region]"]
    work.run("build", "r.yaml", "--format", "json", *settings, env=os.environ | {"RUNS": str(work.folder / "runs")})
    results = json.loads((work.folder / "reports/r/results.json").read_bytes())
    assert (results["models"][0]["threshold"], results["title"], len(results["slices"])) == (0.2, "A: b", 1)
    assert results["inputs"][0]["path"] == "runs/m0.csv"


def test_without_pango(work, files):
    work.write("broken.csv", "y_true\n")
    done = work.run("compare", "broken.csv", before=NO_PANGO)
    assert done.returncode == 3
    assert "pango" in done.stderr
    assert work.run("compare", *files, "--format", "html,json", before=NO_PANGO).returncode == 0


def test_a_bug_shows_its_traceback_only_on_request(work, files):
    bug = "import reporter.jobs.job; reporter.jobs.job.evaluate = lambda *args: 1 / 0"
    for flags in ([], ["--debug"]):
        done = work.run("compare", *files, "--format", "json", *flags, before=bug)
        assert (done.returncode, "Traceback" in done.stderr) == (3, bool(flags))


def test_control_characters_do_not_reach_the_terminal(work):
    work.write("a.csv", "y_true,y_pred\n1.5,2\n")
    assert "\\x1b[2Jx" in work.run("compare", "a.csv", "--weight", "\x1b[2Jx", "--format", "json").stderr


def test_a_terminal_shows_progress(work, files):
    ours, theirs = pty.openpty()
    assert work.run("compare", *files, "--format", "json", stderr=theirs).returncode == 0
    assert "evaluating 2 models on 400 rows" in os.read(ours, 10_000).decode()


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"numpy", "pydantic"}),
        (["compare", "runs/m0.csv", "--format", "html"], {"weasyprint", "dask", "scipy.stats"}),
    ],
)
def test_slow_imports_stay_out(work, files, arguments, absent):
    done = work.run(*arguments, before="import atexit, sys; atexit.register(lambda: print(*sys.modules))")
    assert done.returncode == 0
    assert "reporter.cli" in done.stdout.split()
    assert not absent & set(done.stdout.split())


def test_a_full_or_closed_log_does_not_change_the_exit_code(work, files):
    with open("/dev/full", "w") as full:
        logs = {"stdout": full, "stderr": full}
        assert work.run("compare", *files, "--format", "json", **logs).returncode == 0
        assert work.run("compare", "absent.csv", **logs).returncode == 2
        assert work.run("schema", **logs).returncode == 3
    assert work.run("compare", *files, "--format", "json", preexec_fn=lambda: os.closerange(1, 3)).returncode == 0


def test_a_library_that_exits_is_no_failed_gate(work, files):
    bug = "import sys, reporter.jobs.job; reporter.jobs.job.evaluate = lambda *args: sys.exit(1)"
    assert work.run("compare", *files, "--format", "json", before=bug).returncode == 3


@pytest.mark.parametrize("use", ["*long", "{*long : 1}"])
def test_many_long_aliases_are_refused(work, use):
    config = f"models: [a.csv]\ndescription: &long {'x' * 500_000}\nmetadata: {{a: [{', '.join([use] * 5000)}]}}"
    assert "2,000,000 characters" in work.refusal(config)


@pytest.mark.parametrize(("backend", "kept"), [("nonsense", "None"), ("pdf", "pdf")])
def test_charts_need_no_valid_backend(work, files, monkeypatch, backend, kept):
    monkeypatch.setenv("MPLBACKEND", backend)
    program = (
        f"import os, reporter; reporter.evaluate({files}).save('api', 'html')\n"
        "import matplotlib; print(os.environ['MPLBACKEND'], matplotlib.get_backend(auto_select=False))"
    )
    assert work.run("--version", before=program).stdout.startswith(f"{backend} {kept}")
    assert work.run("compare", *files, "--format", "html").returncode == 0


def test_flags_describe_a_long_file(work):
    rows = [
        f"{k},{arm},{part},{epoch},{k % 2},{k % 2 if arm == 'b' else 1}"
        for k in range(8)
        for arm in "ab"
        for part in "xy"
        for epoch in (1, 2)
    ]
    work.write("long.csv", "\n".join(["id,arm,part,epoch,y_true,y_pred", *rows, "9,a,x,2,-100,1", "9,b,x,2,-100,1"]))
    flags = "--model arm --test-set part --decide-on x --where epoch=2 --ignore -100 --as-of 2026-03-01 --format json"
    assert main(["compare", "long.csv", *flags.split()]) == 0
    results = reporter.load("reports/comparison/results.json")
    assert (results.decide_on, results.rows, results.as_of) == ("x", 8, "2026-03-01")
    assert [results.value(model, "accuracy") for model in "ab"] == [0.5, 1]
