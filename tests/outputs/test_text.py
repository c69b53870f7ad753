"""Users' text stays text, rows stay private, and teams can restyle."""

import csv
import html
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import reporter
from reporter.core.text import Digits
from tests.samples import TASKS, sample, settings
from tests.shapes import HOSTILE, SHAPES

FORMATS = "html,json,md,csv,junit"


@pytest.fixture
def hostile(work):
    return {path.suffix: path.read_text(encoding="utf-8") for path in SHAPES["hostile"]().save(work.folder, FORMATS)}


def test_html(hostile):
    page = hostile[".html"]
    assert f"<h1>{html.escape(HOSTILE)}</h1>" in page
    assert "<strong>bold</strong>" in page
    assert not re.search(r'<script>alert|<img src="?(x|http)|href="javascript|\x07', page)


def test_markdown(hostile):
    rendered = MarkdownIt("commonmark").enable("table").render(hostile[".md"])
    assert set(re.findall(r"<(\w+)", rendered)) <= {
        "h2",
        "h3",
        "p",
        "strong",
        "ul",
        "li",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert HOSTILE in html.unescape(rendered).replace("\u200b", "")
    assert not re.search(r"@\w", hostile[".md"])


def test_csv(hostile):
    rows = list(csv.DictReader(hostile[".csv"].splitlines()))
    assert {row["class"] for row in rows} == {"", "'=1+1", HOSTILE}
    assert not any(cell.startswith(("=", "@", "+")) for row in rows for cell in row.values())


def test_junit(hostile):
    suite = ElementTree.fromstring(hostile[".xml"]).find("testsuite")
    assert (suite.get("name"), suite.get("tests"), suite.get("failures")) == (HOSTILE, "2", "1")
    assert "Recall at least 1" in suite.find("testcase/failure").get("message")


def test_a_summary_of_100_models_fits_a_comment(work):
    (path,) = SHAPES["100-models"]().save(work.folder, "md")
    assert "all 100 models are ranked" in path.read_text(encoding="utf-8")
    assert path.stat().st_size < 65_536


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("examples", [0, 2])
def test_no_id_or_absolute_path_unless_examples_are_asked_for(work, task, examples):
    frame = sample(task, models=1)["m0"].assign(id=lambda f: f.id + "@example.com")
    path = work.write("data/a.csv", frame.to_csv(index=False))
    results = reporter.evaluate(str(path), slices="auto", examples=examples, **settings(task))
    text = "".join(file.read_text(encoding="utf-8") for file in results.save("out", FORMATS)).replace("<wbr>", "")
    assert len(set(re.findall(r"r\d+@example", text))) == examples
    assert str(work.folder) not in text


def test_examples_are_the_worst_rows():
    frame = sample("regression")["m0"]
    worst = frame.id[abs(frame.y_true - frame.y_pred).nlargest(3).index]
    assert [row["id"] for row in reporter.evaluate(frame, examples=3).examples] == list(worst)


def test_branding(work):
    work.write("logo.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    work.write("brand.css", "h1 { color: teal } </style><b>")
    work.write(
        "own/report.html",
        '{% extends "base.html" %}{% block footer %}Owner: {{ results.metadata.owner }}{% endblock %}',
    )
    models = {name: {"data": frame, "metadata": {"depth": name, "seed": 1}} for name, frame in sample("binary").items()}
    output = {"logo": "logo.svg", "css": "brand.css", "templates": "own", "sections": ["models", "summary"]}
    page = (
        reporter.evaluate(models, metadata={"owner": "R&D"}, output=output)
        .save("out", "html")[0]
        .read_text(encoding="utf-8")
    )
    assert re.findall(r'<section id="(\w+)"', page) == ["models", "summary"]
    assert all(
        text in page
        for text in ("color: teal", 'class="logo" src="data:image/svg', "Owner: R&amp;D", "The same for all: seed = 1")
    )
    assert "</style><b>" not in page
    work.write("brand.css", "\nbody { background: url(http://example.com/a.png) }")
    with pytest.raises(reporter.InputError, match=r"brand\.css, line 2"):
        reporter.evaluate(models, output=output)


@pytest.mark.parametrize(
    ("value", "margin", "unit", "text"),
    [
        (0.89249, 0.006, "share", "0.892"),
        (0.89249, 0.0004, "share", "0.8925"),
        (1234.5, 40, "target", "1,230"),
        (-12.345, 1, "percent", "−12.3%"),
        (1.2345e-9, 1e-10, "target", "1.23e−9"),
        (1.2345e12, 1e11, "target", "1.23e12"),
    ],
)
def test_digits_follow_the_precision(value, margin, unit, text):
    assert Digits.fitting([value], [margin], unit)(value) == text


def test_the_fullest_page_stays_within_its_size(work):
    sets, models = 2, 5
    frames = [
        frame.assign(model=name, test_set=f"set{seed}")
        for seed in range(sets)
        for name, frame in sample("binary", 3000, models, seed).items()
    ]
    ages = {"column": "age", "edges": list(range(24, 90, 6))}
    results = reporter.evaluate(
        pd.concat(frames),
        slices=[
            ages,
            *(["age", other] for other in ("region", "w", "day")),
            ["region", "w"],
            ["day", "w"],
            "region",
            "w",
        ],
        costs={"false_positive": 1, "false_negative": 3},
        gates=[{"metric": metric, "max": 1} for metric in ("fpr", "f1", "recall")],
    )
    (page,) = results.save(work.folder, "html")
    assert page.stat().st_size < 1_500_000
