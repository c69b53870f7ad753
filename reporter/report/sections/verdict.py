"""The answer in words: may it ship, which model, how sure, and what stands against it."""

from collections.abc import Iterable, Iterator

from reporter.core.text import count, group_name, listing, p_value, shorten
from reporter.report.blocks import Tone, Verdict
from reporter.report.report import Report
from reporter.results.rows import Comparison, Status

MAX_NAMED_SETS = 8


def verdict(report: Report) -> Verdict:
    """A gate that did not pass is the headline, ahead of who leads."""
    standing = _compared(report) if report.several else _alone(report)
    against = [*_sets_lost(report), *_groups_lost(report)]
    gates = list(_gate_sentences(report))
    sentences = [standing.text, *against]
    statuses = {gate["status"] for gate in report.results.gates}
    if statuses <= {"passed"}:
        headline, sentences = standing.headline, [*sentences, *(f"{sentence}." for sentence in gates)]
        tone: Tone = "neutral" if against else standing.tone
    else:
        headline, sentences = gates[0], [*(f"{sentence}." for sentence in (*gates[1:], standing.headline)), *sentences]
        tone = "bad" if "failed" in statuses else "unjudged"
    return Verdict(headline, " ".join(filter(None, sentences)), tone, " ".join(report.results.caveats))


def _gate_sentences(report: Report) -> Iterator[str]:
    """The worst news first."""
    by_model: dict[str, list[Status]] = {model: [] for model in report.results.ranking}
    for gate in report.results.gates:
        by_model.setdefault(gate["model"], []).append(gate["status"])
    failing = [model for model, statuses in by_model.items() if "failed" in statuses]
    unjudged = [model for model, statuses in by_model.items() if "unjudged" in statuses]
    own, leader = by_model[report.leader], report.short_name(report.leader)
    if len(failing) > 1 and report.leader in failing:
        yield f"{leader} fails {_share(own, 'failed')}"
        failing.remove(report.leader)
    if len(failing) == 1:
        yield f"{_names(report, failing)} fails {_share(by_model[failing[0]], 'failed')}"
    elif failing:
        yield f"{_names(report, failing)} each fail a gate"
    if len(unjudged) == 1:
        yield f"{_names(report, unjudged)} could not be judged on {_share(by_model[unjudged[0]], 'unjudged')}"
    elif unjudged:
        yield f"{_names(report, unjudged)} could not be judged on a gate"
    if set(own) == {"passed"}:
        yield f"{leader} passes {_share(own, 'passed')}"
    elif report.results.gates and report.results.passed:
        yield "Every gate passes"


def _share(statuses: list[Status], status: Status) -> str:
    matching, total = statuses.count(status), len(statuses)
    if matching < total:
        return f"{matching} of {total} gates"
    return {1: "its gate", 2: "both gates"}.get(total, f"all {total} gates")


def _names(report: Report, models: Iterable[str]) -> str:
    return listing(map(report.short_name, models), 3)


def _alone(report: Report) -> Verdict:
    value, low, high = report.estimate(report.leader, report.primary)
    if value is None:
        return _undefined(report)
    digits = report.digits(report.primary)
    headline = f"{report.short_name(report.leader)} scores {digits(value)} on {report.term(report.primary)}"
    if low is not None:
        text = f"With {report.level} confidence, its true value on rows like these is {digits.span(low, high)}."
    elif report.over_sets:
        text = "That is its mean over the test sets."
    else:
        text = "This test set cannot say how precise that is."
    return Verdict(headline, text, "good" if report.results.gates else "neutral")


def _undefined(report: Report) -> Verdict:
    row = report.results.metric(report.leader, report.primary)
    headline = f"{report.title(report.primary)} is undefined on this test set"
    return Verdict(headline, f"Here {row and row['reason']}. The other metrics still apply.", "neutral")


def _compared(report: Report) -> Verdict:
    """Of two models the sentence gives the change. Of more, the table beneath it gives them all."""
    results = report.results
    if results.value(report.leader, report.primary) is None:
        return _undefined(report)
    rival = next(model for model in results.ranking if model != report.baseline)
    row = results.comparison(rival, report.primary)
    if row is None or row["difference"] is None:
        headline = f"{report.short_name(report.leader)} ranks first on {report.term(report.primary)}"
        return Verdict(headline, "It cannot be tested against the baseline, as a value is undefined.", "neutral")
    text = _change(report, row) if len(results.models) == 2 else " ".join(_how_sure(report, row))
    wins = report.leader != report.baseline and row["verdict"] == "better"
    return Verdict(_headline(report, row), text, "good" if wins else "neutral")


def _headline(report: Report, row: Comparison) -> str:
    """`row` compares the best model that is not the baseline."""
    results = report.results
    leader, baseline, rival = map(report.short_name, (report.leader, report.baseline, row["model"]))
    metric = report.term(report.primary)
    if report.over_sets:
        metric += f" over {len(results.test_sets)} test sets"
    if row["verdict"] == "untested":
        return f"{leader} ranks first on {metric}, in a comparison that could not be tested"
    if row["verdict"] == "worse" and report.leader == report.baseline:
        return f"{baseline}, the baseline, stays ahead on {metric}"
    if row["verdict"] == "better" and report.leader != report.baseline:
        best = len(results.behind_leader) == len(results.models) - 1 > 1
        return f"{leader} is the best model on {metric}" if best else f"{leader} beats {baseline} on {metric}"
    if len(results.models) == 2 and row["verdict"] == "unclear":
        return (
            f"{'The results' if report.over_sets else 'This test set'} cannot tell {rival} from {baseline} on {metric}"
        )
    verdicts = {other["verdict"] for model in results.ranking if (other := results.comparison(model, report.primary))}
    if "better" in verdicts:
        return f"{leader} ranks first on {metric}, but its lead is unclear"
    return f"No model is clearly better than {baseline} on {metric}"


def _change(report: Report, row: Comparison) -> str:
    """With the sign that the tables give it: the model minus the baseline."""
    digits, name = report.change_digits(row), report.short_name(row["model"])
    if row["difference"]:
        what = "mean change" if report.over_sets else "change"
        text = f"The {what} from {report.short_name(report.baseline)} to {name} is {digits(row['difference'], True)}"
        if span := digits.span(row["low"], row["high"], sign=True):
            text += f" ({report.level} interval {span})"
    else:
        text = f"{name} scores the same"
    if row["verdict"] == "untested":
        return f"{text}, which was not tested: {row['reason']}."
    if row["verdict"] != "unclear":
        return f"{text}."
    if row["difference"] and (p := row["p_adjusted"]) is not None:
        text += f", which could be chance (p {p_value(p) if p < 0.001 else '= ' + p_value(p)})"
    if row["detectable"]:
        text += f". These rows would reliably show only a difference of {digits(row['detectable'])} or more"
    return f"{text}."


def _how_sure(report: Report, row: Comparison) -> Iterator[str]:
    results, leader = report.results, report.short_name(report.leader)
    behind, tied = results.behind_leader, results.tied_with_leader
    if len(behind) == len(results.models) - 1:
        yield "Its lead over every other model is beyond chance."
        return
    if row["verdict"] == "unclear":
        yield f"The first in the ranking is {leader}."
    elif report.baseline in behind:
        yield "That lead is beyond chance."
    if tied:
        yield f"{_names(report, tied)} cannot be told from {leader}."
    untested = [model for model in results.ranking[1:] if model not in behind and model not in tied]
    if untested and row["verdict"] != "untested":
        yield f"{_names(report, untested)} could not be tested against {leader}."


def _sets_lost(report: Report) -> Iterator[str]:
    """The test sets on which the overall leader is not first."""
    results, leader = report.results, report.short_name(report.leader)
    sets = [info for info in results.test_sets if not info["training"]]
    sure = [info["name"] for info in sets if report.leader in info["behind_leader"]]

    def loses(name: str, first: str) -> bool:
        own, best = (results.value(model, report.primary, test_set=name) for model in (report.leader, first))
        return own != best

    lost = [info["name"] for info in sets if loses(info["name"], info["ranking"][0])]
    if not report.over_sets:
        lost = sure
    if not lost:
        return
    names = listing(map(shorten, sorted(lost, key=lambda name: name not in sure)), MAX_NAMED_SETS)
    whom = report.short_name(results.ranking[1]) if len(results.models) == 2 else "another model"
    text = f"{leader} loses to {whom} on {len(lost)} of {len(sets)} test sets: {names}."
    if len(sure) == len(lost):
        yield f"{text} That is beyond chance."
    elif sure:
        yield f"{text} On the first{f' {len(sure)}' if len(sure) > 1 else ''}, that is beyond chance."
    else:
        yield f"{text} That is not shown to be beyond chance."


def _groups_lost(report: Report) -> Iterator[str]:
    regressions = [
        finding
        for finding in report.results.findings
        if finding["kind"] == "slice_regression" and finding["model"] == report.leader
    ]
    if regressions:
        where = group_name(regressions[0]["slice"] or {})
        if report.over_sets and regressions[0]["test_set"]:
            where += f" of {shorten(regressions[0]['test_set'])}"
        if len(regressions) > 1:
            where += f" and {count(len(regressions) - 1, 'other group')}"
        yield f"{report.short_name(report.leader)} is worse than {report.short_name(report.baseline)} in {where}."
