"""Whatever the table or the config, the outcome is a report or an InputError."""

import contextlib
import json
import os
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import reporter
from reporter.tasks.registry import TASKS, catalogue
from tests import samples

EXAMPLES = int(os.environ.get("STRESS_EXAMPLES", "150"))
NAMES = [
    "id",
    "y_true",
    "y_pred",
    "y_score",
    "proba_0",
    "proba_1",
    "a",
    "b",
    "w",
    "g",
    "",
    "probability",
    "prediction_score",
]
KINDS = [
    ["0", "1"],
    ["0.1", "0.9", "0.5", "1", "0"],
    ["a", "b", "A", "c"],
    ["-3.5", "1e70", "1e-300", "0", "7"],
    ["2024-01-02", "2024-03-04"],
    ["[0.5,0.5]", "[1,0]"],
]
ODD = ["", "NA", " ", "inf", "1,5", '"', "True", "Total", "é", "\x00", "-0.0", "[", "1e400", "#N/A"]

name, metric = st.sampled_from([*NAMES, "region", "age", "day", "household"]), st.sampled_from(list(catalogue()))
junk = st.recursive(
    st.sampled_from([*ODD, "1", "a", None]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(name, inner, max_size=2),
    max_leaves=3,
)
gate = st.fixed_dictionaries(
    {"metric": metric, "min": st.just(0.5)},
    optional={
        "max_regression": st.just(0),
        "better_than_baseline": st.booleans(),
        "confident": st.booleans(),
        "slice": name,
        "class": st.sampled_from(["1", "c1"]),
        "model": st.just("best"),
    },
)
KEYS = {
    "task": st.sampled_from(samples.TASKS),
    "columns": st.dictionaries(
        st.sampled_from(["id", "actual", "predicted", "score", "probabilities", "weight", "cluster", "fold", "time"]),
        name,
        max_size=2,
    ),
    "positive": st.sampled_from(["0", "1", "a"]),
    "classes": st.lists(st.sampled_from(["0", "1", "a", "b", "c"]), min_size=1, max_size=3),
    "missing": st.just("drop"),
    "primary_metric": metric,
    "metrics": st.lists(metric, max_size=3),
    "slices": st.lists(
        name
        | st.just("auto")
        | st.lists(name, min_size=2, max_size=2)
        | st.builds(lambda n: {"column": n, "edges": [0.5]}, name),
        max_size=2,
    ),
    "costs": st.just({"false_positive": 0, "false_negative": 2}),
    "examples": st.just(2),
    "gates": st.lists(gate, max_size=2),
    "read": st.sampled_from(
        [{"header": False}, {"skip_rows": 1}, {"decimal": ","}, {"separator": ";"}, {"date_format": "%Y"}]
    ),
}
model_keys = st.fixed_dictionaries(
    {},
    optional={
        "threshold": st.sampled_from([0.3, {"top": 0.5}, {"fpr": 0.1}]),
        "scale": st.sampled_from(["logit", "rank"]),
    },
)


@st.composite
def keys(draw, most):
    return {key: draw(KEYS[key]) for key in draw(st.lists(st.sampled_from(list(KEYS)), max_size=most))}


@st.composite
def tables(draw):
    rows = draw(st.integers(0, 9))
    columns = {}
    for column in [
        "y_true",
        draw(st.sampled_from(["y_pred", "y_score"])),
        *draw(st.lists(st.sampled_from(NAMES), max_size=3)),
    ]:
        cells = st.sampled_from(draw(st.sampled_from(KINDS[:4] if column.startswith("y_") else KINDS)))
        columns[column] = (
            list(map(str, range(rows))) if column == "id" else draw(st.lists(cells, min_size=rows, max_size=rows))
        )
    grid = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    for _ in range(draw(st.integers(0, 1))):
        draw(st.sampled_from(grid))[draw(st.integers(0, len(columns) - 1))] = draw(st.sampled_from(ODD))
    if draw(st.integers(0, 3)) == 3:
        return "".join(json.dumps(dict(zip(grid[0], row, strict=True))) + "\n" for row in grid[1:])
    return "".join(",".join(f'"{cell}"' if "," in cell else cell for cell in row) + "\n" for row in grid)


def attempt(config, files):
    with tempfile.TemporaryDirectory() as scratch, contextlib.suppress(reporter.InputError):
        for file, text in {"r.yaml": json.dumps(config), **files}.items():
            Path(scratch, file).write_text(text, encoding="utf-8")
        results = reporter.build(Path(scratch, "r.yaml"), formats="html,json,md,csv,junit")
        assert reporter.load(Path(scratch, "reports/r/results.json")).as_dict() == results.as_dict()
        for row in results.metrics:
            assert row["value"] is not None or row["reason"]
            assert row["low"] is None or row["low"] <= row["value"] <= row["high"]


@settings(max_examples=4 * EXAMPLES)
@given(tables(), st.none() | tables(), keys(2), model_keys, st.booleans())
def test_small_tables(a, b, config, own, as_truth):
    files = {"a.csv": a, "b.csv": b or a}
    attempt(
        config
        | {"models": [{"path": "a.csv", **own}, *["b.csv"] * (not as_truth)]}
        | ({"truth": "b.csv"} if as_truth else {}),
        files,
    )


@settings(max_examples=EXAMPLES)
@given(
    st.sampled_from(samples.TASKS), st.sampled_from([1, 2, 7, 60, 300]), st.integers(1, 3), st.integers(0, 9), st.data()
)
def test_configs(task, rows, models, seed, data):
    files = {
        f"{name}.csv": frame.to_csv(index=False) for name, frame in samples.sample(task, rows, models, seed).items()
    }
    own = st.sampled_from([*(m.id for m in TASKS[task].metrics), "rows", "coverage"])
    column = st.sampled_from(["region", "age", "household", "w", "y_true"])
    roles = {"weight": st.just("w"), "cluster": column, "fold": column, "time": st.sampled_from(["day", "age", "w"])}
    optional = {
        "primary_metric": own,
        "columns": st.fixed_dictionaries({}, optional=roles),
        "slices": st.lists(column | st.just("auto"), max_size=2),
        "examples": st.just(2),
    }
    optional["gates"] = st.builds(lambda rule, m: [rule | {"metric": m}], gate, own)
    config = data.draw(st.fixed_dictionaries({}, optional=optional)) | samples.settings(task)
    attempt(
        config
        | {"models": [{"path": file, **(data.draw(model_keys) if task != "regression" else {})} for file in files]},
        files,
    )


@settings(max_examples=EXAMPLES)
@given(
    st.dictionaries(
        st.sampled_from([*KEYS, "models", "truth", "output", "title", "history", "max_age", "metadata"]),
        junk,
        max_size=3,
    )
)
def test_values_of_the_wrong_kind(config):
    attempt({"models": ["a.csv"]} | config, {"a.csv": "y_true,y_pred\n1,1\n0,1\n"})
