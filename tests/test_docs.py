"""The docs' tables match the code, and their examples run."""

import re
import subprocess
import sys

import pandas as pd
import pytest

import reporter
from scripts.reference import refreshed
from tests.conftest import ROOT
from tests.forecast.backtests import backtest
from tests.graded.logs import write_documented
from tests.samples import sample

PAGES = {
    path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}


def examples(language):
    return [
        pytest.param(code, id=name)
        for name, text in PAGES.items()
        for code in re.findall(rf"(?s)```{language}\n(.*?)```", text)
    ]


def write_backtests(work):
    frame, past = backtest(50, 5, 8)
    work.write("cv.csv", frame.to_csv(index=False))
    work.write("sales.csv", past.to_csv(index=False))
    names = {"unique_id": "item", "ds": "day", "cutoff": "origin", "y": "sold", "new": "p50", "new-hi-80": "p90"}
    work.write("quantiles.csv", frame[list(names)].rename(columns=names).to_csv(index=False))
    single = backtest(1, 200, 10, yhat=1.0)[0].drop(columns="unique_id")
    single = single.rename(columns={"yhat-lo-80": "yhat_lower", "yhat-hi-80": "yhat_upper"})
    for name in ("default", "flexible"):
        work.write(f"prophet/{name}.csv", single.to_csv())


@pytest.fixture
def files(work, monkeypatch):
    monkeypatch.setenv("RUNS", str(work.folder))
    frames = [frame.assign(plan=frame.age % 2) for frame in sample("binary", 2000).values()]
    for name, frame in zip(("production", "candidate", "runs/v2"), [*frames, frames[1]], strict=True):
        work.write(f"{name}.csv", frame.to_csv(index=False))
    work.write("labels.csv", frames[0].rename(columns={"y_true": "churned"}).to_csv(index=False))
    for model, frame in zip(("small", "large"), frames, strict=True):
        work.write(f"sweep/{model}/params.json", f'{{"size": {len(model)}}}')
        for path in ("seed0/validation", "seed0/test", "seed1/validation", "seed1/test"):
            work.write(f"sweep/{model}/{path}.csv", frame.to_csv(index=False))
        for name in ("credit", "churn"):
            work.write(f"benchmark/{model}/{name}.csv", frame[:1000].to_csv(index=False))
    long = (frame.assign(arm=arm, seed=seed, epoch=10) for arm, frame in enumerate(frames) for seed in (0, 1))
    work.write("all.csv", pd.concat(long).to_csv(index=False))
    scorecard = frames[0].assign(points=(700 - 200 * frames[0].y_score).round()).drop(columns="y_score")
    for name in ("train", "validation", "oot"):
        work.write(f"scorecard/{name}.csv", scorecard.to_csv(index=False))
    write_backtests(work)
    write_documented(work)
    work.write("brand.css", "h1 { color: teal }")
    work.write("templates/report.html", examples("jinja")[0].values[0])


@pytest.mark.parametrize("name", PAGES)
def test_generated_tables_are_current_and_links_lead_somewhere(name):
    assert refreshed(PAGES[name]) == PAGES[name], "run: python -m scripts.reference"
    folder = ROOT if name == "README.md" else ROOT / "docs"
    assert [link for link in re.findall(r"\]\(([\w/.]+)", PAGES[name]) if not (folder / link).exists()] == []


# test_mlflow.py builds the examples that need a store.
@pytest.mark.parametrize("config", [own for own in examples("yaml") if "mlflow:" not in own.values[0]])
def test_configs_build(work, files, config):
    assert work.build(config, formats="html").rows == 2000


@pytest.mark.parametrize("code", examples("python"))
def test_python_runs(files, code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_metric_and_a_section_are_one_declaration_each(work):
    declarations = "\n".join(re.findall(r"(?s)```python\n(.*?)```", PAGES["architecture.md"]))
    for name, frame in sample("regression").items():
        work.write(f"{name}.csv", frame.to_csv(index=False))
    work.write("r.yaml", "models: [m0.csv, m1.csv]\ngates: [{metric: msle, max: 1, slice: region}]")
    assert work.run("build", "r.yaml", "--format", "html,json", before=declarations).returncode == 0
    row = reporter.load("reports/r/results.json").comparison("m1", "msle", group={"region": "west"})
    assert row["low"] < row["difference"] < row["high"]
    page = (work.folder / "reports/r/report.html").read_text(encoding="utf-8")
    assert "on a logarithmic scale" in page
    assert "The leader is m1" in page


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_shipped_examples_pass_their_gates(work, path):
    results = reporter.build(path, work.folder, "html")
    task = {"study": "multiclass", "validation": "binary"}.get(path.stem, path.stem)
    assert (results.task, results.passed) == (task, True)
