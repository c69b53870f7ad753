"""The answer in words: which model, how sure, and what stands against it."""

from reporter.core.text import count, group_name, listing, p_value, shorten
from reporter.report.blocks import Tone, Verdict
from reporter.report.report import Report
from reporter.results.rows import Comparison, Status


def verdict(report: Report) -> Verdict:
    results, leader = report.results, report.leader
    headline, text, tone = _compared(report) if report.several else _alone(report)
    own = [gate["status"] for gate in results.gates if gate["model"] == leader]
    others = [gate for gate in results.gates if gate["model"] != leader and gate["status"] != "passed"]
    held = all(status == "passed" for status in own)
    if not held:
        failure = _shortfall(own)
        headline += f", but {failure}" if headline.startswith(shorten(leader)) else f"; {shorten(leader)} {failure}"
    elif own:
        text += (
            f" {shorten(leader)} passes {['its gate', 'both gates', f'all {len(own)} gates'][min(len(own), 3) - 1]}."
        )
    elif results.gates and not others:
        text += " Every gate passes."
    for status, one, many in (("failed", "fails", "fail"), ("unjudged", "is unjudged on", "are unjudged on")):
        if names := list(dict.fromkeys(shorten(gate["model"]) for gate in others if gate["status"] == status)):
            text += f" {listing(names, 3)} {one if len(names) == 1 else many} a gate."
    regressions = [
        f["slice"] or {} for f in results.findings if f["kind"] == "slice_regression" and f["model"] == leader
    ]
    if regressions:
        more = f" and {count(len(regressions) - 1, 'other group')}" * (len(regressions) > 1)
        text += f" {shorten(leader)} is worse than {shorten(report.baseline)} in {group_name(regressions[0])}{more}."
    if not held or (others and not own):
        tone = "bad"
    elif regressions or others:
        tone = "neutral"
    return Verdict(headline, text, tone)


def _shortfall(statuses: list[Status]) -> str:
    verb, status = ("fails", "failed") if "failed" in statuses else ("is unjudged on", "unjudged")
    if len(statuses) == 1:
        return f"{verb} its gate"
    return f"{verb} {sum(own == status for own in statuses)} of {len(statuses)} gates"


def _alone(report: Report) -> tuple[str, str, Tone]:
    name, digits = shorten(report.leader), report.digits(report.primary)
    value, low, high = report.estimate(report.leader, report.primary)
    if value is None:
        return _undefined(report)
    text = f"With {report.level} confidence, its true value on rows like these is {digits.span(low, high)}."
    headline = f"{name} scores {digits(value)} on {report.term(report.primary)}"
    return (
        headline,
        text if low is not None else "This test set cannot say how precise that is.",
        "good" if report.results.gates else "neutral",
    )


def _undefined(report: Report) -> tuple[str, str, Tone]:
    row = report.results.metric(report.leader, report.primary)
    return (
        f"{report.title(report.primary)} is undefined on this test set",
        f"Here {row and row['reason']}. The other metrics still apply.",
        "neutral",
    )


def _compared(report: Report) -> tuple[str, str, Tone]:
    results, metric = report.results, report.term(report.primary)
    if results.value(report.leader, report.primary) is None:
        return _undefined(report)
    leader, baseline = shorten(report.leader), shorten(report.baseline)
    rival = report.challengers[0]
    row = results.comparison(rival, report.primary)
    ties = [shorten(model) for model in results.tied_with_leader if model not in (rival, report.baseline)]
    also = (
        f" {listing(ties, 3)} cannot be told from {leader}{' either' * bool(row and row['verdict'] == 'unclear')}."
        * bool(ties)
    )
    if row is None or row["difference"] is None:
        return (
            f"{leader} ranks first on {metric}",
            "It cannot be tested against the baseline, as a value is undefined.",
            "neutral",
        )
    if row["verdict"] == "untested":
        first = (
            f"{leader} ranks first on {metric}"
            if row["difference"]
            else f"{shorten(rival)} matches {baseline} on {metric}"
        )
        return f"{first}, in a comparison that could not be tested", _unclear(report, rival, row) + also, "neutral"
    if row["verdict"] == "unclear":
        nobody = not any(
            (r := results.comparison(model, report.primary)) and r["verdict"] == "better" for model in results.ranking
        )
        headline = (
            f"No model is clearly better than {baseline} on {metric}"
            if nobody
            else f"{leader} ranks first on {metric}, but its lead is unclear"
        )
        if len(results.models) == 2:
            headline = f"This test set cannot tell {shorten(rival)} from {baseline} on {metric}"
        return headline, _unclear(report, rival, row) + also, "neutral"
    if report.leader == report.baseline:
        return (
            f"{baseline}, the baseline, stays ahead on {metric}",
            f"{shorten(rival)} trails it by {_gap(report, row)}.{also}",
            "neutral",
        )
    alone = len(results.behind_leader) == len(results.models) - 1 > 1
    headline = f"{leader} is the best model on {metric}" if alone else f"{leader} beats {baseline} on {metric}"
    rest = " Its lead over every other model is also beyond chance." if alone else ""
    return headline, f"It is ahead of {baseline} by {_gap(report, row)}.{also}{rest}", "good"


def _gap(report: Report, row: Comparison) -> str:
    """The size of a difference, with its interval turned the same way."""
    digits, difference = report.change_digits(row), row["difference"] or 0
    if report.results.catalogue[report.primary]["better"] == "zero":
        own, other = (
            abs(report.results.value(model, report.primary) or 0) for model in (row["model"], report.baseline)
        )
        return f"{digits(abs(own - other))} in distance from 0"
    if row["low"] is None or row["high"] is None:
        return digits(abs(difference))
    low, high = (row["low"], row["high"]) if difference >= 0 else (-row["high"], -row["low"])
    return f"{digits(abs(difference))} ({report.level} interval {digits.span(low, high)})"


def _unclear(report: Report, rival: str, row: Comparison) -> str:
    name = shorten(rival)
    text = (
        f"{name} {'leads' if rival == report.leader else 'trails'} by {_gap(report, row)}"
        if row["difference"]
        else f"{name} scores the same"
    )
    if row["p_adjusted"] is None:
        return f"{text}, which was not tested: {row['reason']}."
    if row["difference"]:
        text += (
            f", which could be chance ({'adjusted ' * (len(report.results.models) > 2)}p "
            f"{'= ' * (row['p_adjusted'] >= 0.001)}{p_value(row['p_adjusted'])})"
        )
    if row["detectable"]:
        text += (
            f". This test set would reliably show only a difference of {report.change_digits(row)(row['detectable'])} "
            "or more"
        )
    return f"{text}."
