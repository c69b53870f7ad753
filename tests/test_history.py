"""Nights of a scheduled job. A model's accuracy on a night is a whole number of rows in 1,000."""

import json
import os
import shutil
import time

import pytest

import reporter
from reporter.cli import main
from tests.conftest import ROOT

CONFIG = "task: binary\nprimary_metric: accuracy\nhistory: history\nmodels: [{}]\n"
DROP = "gates: [{metric: accuracy, max_drop: 0.03, window: 3}]"
STORED = ROOT / "tests/stored/history"


def predictions(right, rows=1000, **columns):
    """The first `right` rows are right. Each further column is a function of the row's number."""
    lines = [["id", "y_true", "y_pred", *columns]]
    lines += [
        [k, k % 2, k % 2 if k < right else 1 - k % 2, *(make(k) for make in columns.values())] for k in range(rows)
    ]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


@pytest.fixture
def night(work):
    def build(day, right=None, keys="", formats="json", **models):
        models = models or {"a": right}
        for name, own in models.items():
            work.write(f"{name}.csv", own if isinstance(own, str) else predictions(own))
        work.write("r.yaml", CONFIG.format(", ".join(f"{name}.csv" for name in models)) + keys)
        return reporter.build("r.yaml", "out", formats, settings=[f"as_of=2026-03-{day:02}"] if day else [])

    return build


def points(results):
    return [(int(record["as_of"][-2:]), round(1000 * record["metrics"][0]["value"])) for record in results.history]


def statuses(results):
    return {gate["model"]: gate["status"] for gate in results.gates}


def records(work):
    return {path.name: path.read_bytes() for path in (work.folder / "history").glob("evaluation-*")}


def falls(results):
    return [item["model"] for item in results.findings if item["kind"] == "history_drop"]


def test_a_backfill_lands_in_its_place_and_is_judged_by_earlier_dates(night):
    night(1, 700, DROP)
    night(3, 900, DROP)
    results = night(2, 690, DROP)
    assert points(results) == [(1, 700), (2, 690), (3, 900)]
    assert results.passed
    assert "0.690 against a median of 0.700 on 1 date" in results.gates[0]["message"]


def test_a_rollback_is_recorded(work, night):
    for day, right in enumerate((800, 850, 800, 900), 1):
        results = night(day, right)
    assert points(results) == [(1, 800), (2, 850), (3, 800), (4, 900)]
    for right in (850, 900):
        results = night(4, right)
    assert points(results)[-1] == (4, 900)
    assert sorted(json.loads(data)["sequence"] for data in records(work).values()) == [1, 2, 3, 4, 5, 6]


def test_a_late_rebuild_replaces_its_point_and_destroys_no_record(work, night):
    night(1, predictions(90, rows=100))
    night(2, 700)
    before = records(work)
    results = night(1, 700)
    assert (points(results), results.history[0]["rows"]) == ([(1, 700), (2, 700)], 1000)
    assert before.items() < records(work).items()
    assert night(3, 700, DROP).passed  # against 0.9 and 0.7 it would fail


def test_the_same_results_on_the_same_date_are_one_record(work, night):
    night(1, 800)
    night(1, 800, "title: Another")
    assert len(records(work)) == 1


def test_a_collapse_stays_red_until_it_is_accepted(night):
    assert "no earlier record" in night(1, 900, DROP).gates[0]["message"]
    rights = (800, 810, 780, 510, 500, 505, 500)
    night(1, 790, DROP)
    outcomes = [night(day, right, DROP) for day, right in enumerate(rights, 2)]
    assert [results.passed for results in outcomes] == [True] * 3 + [False] * 4
    assert "0.500 against a median of 0.800 on 3 dates, without 3 that failed" in outcomes[-1].gates[0]["message"]
    assert [record["passed"] for record in outcomes[-1].history] == [True] * 4 + [False] * 4
    accepted = DROP.replace("}", ", since: 2026-03-05}")
    assert not night(9, 500, DROP.replace("}", ", since: 2026-04-01}")).passed
    assert [night(day, right, accepted).passed for day, right in enumerate((500, 400, 400, 400), 9)] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("metric", "right", "status"),
    [("accuracy", 770, "passed"), ("accuracy", 769, "failed"), ("fpr", 760, "failed"), ("fpr", 990, "passed")],
)
def test_a_gate_added_later_has_a_past(night, metric, right, status):
    for day, earlier in enumerate((100, 790, 990, 800), 1):
        night(day, earlier)
    assert statuses(night(5, right, DROP.replace("accuracy", metric))) == {"a": status}


def test_confident_judges_the_end_of_the_interval(night):
    night(1, 800)
    assert [night(2, right, DROP.replace("}", ", confident: true}")).passed for right in (790, 800)] == [False, True]


def test_every_model_is_covered_and_a_renamed_one_is_unjudged(night):
    night(1, a=800, b=800)
    assert statuses(night(2, keys=DROP, a=700, b=800, c=100)) == {"a": "failed", "b": "passed", "c": "passed"}
    assert statuses(night(3, keys=DROP, d=900)) == {"d": "unjudged"}


def test_groups_are_judged_against_their_own_past(night):
    """Rows 0 to 899 are the north, 900 to 979 the south, and the last 20 the isle."""

    def shops(right):
        return predictions(right, shop=lambda k: "north" if k < 900 else "south" if k < 980 else "isle")

    night(1, shops(1000), "gates: [{metric: f1, min: 0, slice: shop}]")
    gate = "gates: [{metric: accuracy, max_drop: 0.03, slice: shop}]"
    in_doubt, all_wrong, large = (night(2, shops(right), gate).gates[0] for right in (999, 980, 970))
    assert (in_doubt["status"], "too small to judge: isle" in in_doubt["message"]) == ("passed", True)
    assert (all_wrong["status"], "shop = isle" in all_wrong["message"]) == ("failed", True)
    assert "also fails in 1 other group" in large["message"]


def test_a_sure_fall_is_a_finding_without_a_gate(night):
    rights = (800, 815, 790, 805, 775, 950, 700, 800, 700)
    assert [falls(night(day, right)) for day, right in enumerate(rights, 1)] == [[]] * 6 + [["a"], [], ["a"]]


def test_scores_that_turn_constant_are_a_finding(work):
    work.write("r.yaml", CONFIG.format("a.csv").replace("accuracy", "roc_auc"))
    for day, signal in ((1, 0.3), (2, 0)):
        rows = (f"{k % 2},{signal * (k % 2 + 2 * (k % 7) / 7)}\n" for k in range(500))
        work.write("a.csv", "y_true,y_score\n" + "".join(rows))
        results = reporter.build("r.yaml", formats="json", settings=[f"as_of=2026-03-0{day}"])
    assert (results.value("a", "roc_auc"), falls(results)) == (0.5, ["a"])


def test_a_fall_within_the_usual_swings_is_no_finding(night):
    for day, right in enumerate((800, 700, 900, 750, 850, 720), 1):
        night(day, right)
    assert not falls(night(7, 690))


def test_records_of_format_1_stay_in_their_order(work, night):
    old = json.loads(next(STORED.glob("evaluation-6*")).read_bytes())
    for name, sequence, created in (("c", 1, "02T09"), ("b", 2, "02T10"), ("a", 2, "04T08")):
        record = old | {"sequence": sequence, "created": f"2026-03-{created}:00:00Z", "rows": ord(name)}
        work.write(f"history/evaluation-{name}.json", json.dumps(record, sort_keys=name == "b"))
    before = records(work)
    night(2, m0=800)
    results = night(3, keys=DROP, formats="html,json", m0=700)
    assert [(record["as_of"][-1], record["rows"]) for record in results.history] == [
        ("2", ord("c")),
        ("2", ord("b")),
        ("2", 1000),
        ("3", 1000),
        ("4", ord("a")),
    ]
    assert "median of 0.792 on 3" in results.gates[0]["message"]
    assert before.items() < records(work).items()


def test_stored_records_of_every_format_open(work, night):
    shutil.copytree(STORED, work.folder / "history")
    history = night(9, m0=800).history
    stored = sorted((json.loads(path.read_bytes()) for path in STORED.iterdir()), key=lambda own: own["format_version"])
    assert [own["format_version"] for own in stored] == [1, 2]
    for old, opened in zip(stored, history, strict=False):
        values = [row["value"] for row in old["metrics"] if row["metric"] == "accuracy" and not row.get("slice")]
        assert [row["value"] for row in opened["metrics"]] == values


@pytest.mark.parametrize(("text", "words"), [('{"format_version": 99}', "format version 99"), ("{", "damaged")])
def test_a_record_that_cannot_be_read_is_named(work, night, text, words):
    work.write("history/evaluation-x.json", text)
    with pytest.raises(reporter.InputError, match=f"evaluation-x.json.*{words}"):
        night(1, 800)


def test_concurrent_builds_lose_nothing(work, night):
    night(1, 800)
    slow = "import os, time; move = os.replace; os.replace = lambda *args: (time.sleep(0.3), move(*args))"
    flags = [("--as-of", f"2026-03-0{day}", "--out", f"out{day}", "--format", "json") for day in (2, 3, 4)]
    runs = [work.start("build", "r.yaml", *own, before=slow) for own in flags]
    assert [(run.communicate()[1].count("error"), run.returncode) for run in runs] == [(0, 0)] * 3
    assert sorted(record["sequence"] for record in night(5, 800).history) == [1, 2, 3, 4, 5]


def test_a_new_date_or_history_is_a_change(work, night, capsys, monkeypatch):
    def skipped(*flags):
        main(["build", "r.yaml", "--format", "json", "--out", "out", *flags])
        return "Unchanged" in capsys.readouterr().out

    night(2, 800)
    assert [skipped("--as-of", f"2026-03-0{day}") for day in (2, 3, 3)] == [True, False, True]
    skipped("--as-of", "2026-03-01", "--out", "other")
    assert [skipped("--as-of", "2026-03-03"), skipped(), skipped()] == [False, False, True]
    for module in ("jobs.job", "analysis.assemble"):
        monkeypatch.setattr(f"reporter.{module}.now", lambda: "2099-01-01T05:30:00Z")
    assert [skipped(), skipped()] == [False, True]
    assert reporter.load("out/results.json").as_of == "2099-01-01"


def test_the_date_is_that_of_the_newest_row(night):
    dated = predictions(800, day=lambda k: f"2025-12-{1 + k % 20:02}")
    assert night(None, dated, "columns: {time: day}").history[-1]["as_of"] == "2025-12-20"


def test_max_drop_needs_a_history(work):
    assert "`history" in work.refusal(f"models: [a.csv]\n{DROP}", a=predictions(800))
    assert "max_drop" in work.refusal("models: [a.csv]\ngates: [{metric: f1, min: 0, window: 3}]")


def test_the_truth_has_its_own_max_age(work):
    work.write("a.csv", "id,y_pred\n1,1\n2,0\n")
    os.utime(work.write("labels.csv", "id,y_true\n1,1\n2,0\n"), (time.time() - 50 * 3600,) * 2)
    message = work.refusal("models: [a.csv]\ntruth: {path: labels.csv, max_age: 2d}")
    assert "labels.csv: it is 50.0 hours old, and `truth.max_age` allows 48" in message
    assert work.build("models: [a.csv]\ntruth: labels.csv\nmax_age: 1h").passed


def test_a_study_is_recorded_by_test_set_as_the_mean_of_its_runs(work):
    gates = "gates: [{metric: accuracy, max_drop: 0.03}, {metric: accuracy, max_drop: 0.03, test_set: each}]"
    work.write("r.yaml", CONFIG.format("'{model}/{run}/{test_set}.csv'") + "baseline: a\n" + gates)
    for day, east in ((1, 800), (2, 750)):
        for run, shift in ((1, -20), (2, 20)):
            for name, right in (("east", east), ("west", 600)):
                work.write(f"a/{run}/{name}.csv", predictions(right + shift))
        results = reporter.build("r.yaml", formats="html,json", settings=[f"as_of=2026-03-0{day}"])
    assert points(results) == [(1, 700), (2, 675)]
    assert [(gate["test_set"], gate["status"]) for gate in results.gates] == [
        (None, "passed"),
        ("east", "failed"),
        ("west", "passed"),
    ]


def test_the_index_shows_the_date_and_the_trend(work, night):
    for day, right in enumerate((800, 810), 1):
        night(day, right)
    work.write("a.csv", predictions(500))
    assert main(["build", ".", "--as-of", "2026-03-03", "--format", "json"]) == 0
    page = (work.folder / "reports/index.html").read_text(encoding="utf-8")
    assert ">2026-03-03 <small>" in page
    assert "Accuracy of a: from 0.800 to 0.500 over 3 dates" in page
    assert 'points="0.0,0.6 50.0,0.0 100.0,20.0 "' in page


def test_max_drop_refuses_bins_that_would_move_from_date_to_date(night):
    rows, gate = predictions(800, age=lambda k: k % 100), "gates: [{metric: accuracy, max_drop: 0.03, slice: age}]"
    with pytest.raises(reporter.InputError, match=r"quartiles.*`edges: \[25, 50, 75\]`"):
        night(1, rows, gate)
    assert night(1, rows, gate + "\nslices: [{column: age, edges: [25, 50, 75]}]").passed
