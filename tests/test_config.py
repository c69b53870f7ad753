import json

import jsonschema
import pytest
import yaml

from reporter.config.keys import Config
from tests.conftest import ROOT

A = "y_true,y_score,region\nno,0.5,a\nyes,0.0001,a\nno,0.002,b\nyes,0.01,b\n"


def test_text_stays_as_typed(work):
    config = "positive: no\ncolumns: {score: y_score}\ntitle: 010\nmodels: [{name: 1.10, path: a.csv, threshold: 1e-3}]"
    results = work.build(config, a=A)
    assert (results.title, results.positive, results.value("1.10", "precision")) == ("010", "no", 2 / 3)


def test_all_mistakes_come_at_once_with_their_lines(work):
    message = work.refusal(
        """\
        models: [a.csv, {path: a.csv, name: b, treshold: 0.3}]
        basline: a
        confidence: 95
        title: one
        title: two
        metrics: [recal]
        truth: absent.csv
        gates: [{metric: recall}, {metric: f1, min: 1, model: c}]
        output: {formats: [docx], sections: [sumary]}
        """,
        a=A,
    )
    for expected in (
        "line 1, models[1].treshold: unknown key 'treshold'. Did you mean 'threshold'?",
        "line 2, basline: unknown key 'basline'. Did you mean 'baseline'?",
        "line 3, confidence: found '95'",
        "line 5: the key 'title' is already on line 4",
        "line 6, metrics[0]: there is no metric 'recal'. Did you mean 'recall'?",
        "line 7, truth: absent.csv: no such file",
        "line 8, gates[0]: a gate needs a rule",
        "line 8, gates[1].model: there is no model 'c'",
        "line 9, output.formats[0]: found 'docx'",
        "Did you mean 'summary'?",
    ):
        assert expected in message
    assert message.startswith("10 mistakes")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("", "at least `models"),
        ("title: x", "'models' is required"),
        ("models:\n\t- a.csv", "line 2"),
        ("models: [a.csv, a.csv]", "two models are called 'a'"),
        ("models: ['b*.csv']", "no file matches"),
        ("models: ['${NOT_SET}/a.csv']", "NOT_SET is not set"),
        ("models: ['*.csv']\ngates: [{metric: f1, min: 0}]", "baseline"),
        ("models: [a.csv]\ngates: [{metric: f1, max_regression: 0}]", "with itself"),
        ("models: [a.csv]\nhistory: h", "`task` and `primary_metric`"),
        ("models: [a.csv]\nprimary_metric: rmse", "does not apply"),
        ("models: [a.csv]\nslices: [regoin]", "Did you mean 'region'"),
        ("models: [a.csv]\nslices: [{column: region, edges: [1]}]", "holds text"),
        ("models: [a.csv]\nmax_age: 36", "36h"),
        ("models: [a.csv]\ndescription: " + "x" * 1_000_000, "1,000,000 bytes"),
        ("models: " + "[" * 5000 + "]" * 5000, "20 levels"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)), "100,000 values"),
        ("models: &m [*m]", "aliases"),
        ("models: [" + "a.csv," * 201 + "]", "200"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(work, config, words):
    assert words in work.refusal(config, a=A)


def test_anchors_merges_and_windows_files(work):
    config = "title: Été\r\nmodels:\r\n  - &a {path: a.csv, name: x, threshold: 0.001}\r\n  - {<<: *a, name: y}\r\n"
    work.write("a.csv", A)
    results = work.build(config.encode("utf-16"))
    assert (results.title, results.models[1]["name"], results.models[1]["threshold"]) == ("Été", "y", 0.001)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["run10.csv", "run2.csv"], ["run2", "run10"]),
        (["a/out/p.csv", "b/out/p.csv"], ["a", "b"]),
        (["a/p.csv", "a/q.csv", "b/p.csv"], ["a/p", "a/q", "b/p"]),
    ],
)
def test_default_names(work, paths, names):
    for path in paths:
        work.write(f"runs/{path}", A)
    assert [model["name"] for model in work.build("models: ['runs/**/*.csv']").models] == names


def test_schema_accepts_the_examples_and_rejects_a_typo(work):
    schema = json.loads(work.run("schema").stdout)
    assert set(schema["properties"]) == set(Config.key_names())
    for path in (ROOT / "configs").glob("*.yaml"):
        jsonschema.validate(json.loads(json.dumps(yaml.safe_load(path.read_text(encoding="utf-8")))), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"models": ["a.csv"], "basline": "a"}, schema)
