"""The gate that every build with `missing: drop` has: it must keep half of its rows, or state another limit."""

from collections.abc import Iterator, Mapping

from reporter.analysis.evaluation import Evaluation, Kept
from reporter.analysis.scope import gate_result
from reporter.config.keys import Config
from reporter.core.text import percent, shorten
from reporter.results import Results
from reporter.results.rows import GateResult

MIN_KEPT = 0.5


def dropped_rows_gates(
    config: Config, results: Results, evaluations: Mapping[str | None, Evaluation]
) -> Iterator[GateResult]:
    """Only failures are listed."""
    named_alike = {name for own in evaluations.values() for name in own.choice.from_data}
    gates = [gate for gate in config.gates if not gate.slice and gate.metric not in named_alike]
    limits = {gate.metric: gate.min for gate in gates if gate.min is not None}
    if "rows" in limits:
        return
    for test_set, evaluation in evaluations.items():
        if not evaluation.kept:  # the summary over the sets
            continue
        kept = min(evaluation.kept, key=lambda own: own.rows / (own.rows + own.left_out))
        total = kept.rows + kept.left_out
        unlabelled = 0 if "labelled_share" in limits else total - kept.labelled
        unpredicted = kept.labelled - kept.rows - _allowed_by_coverage(kept, limits.get("coverage"))
        if kept.rows >= MIN_KEPT * (kept.rows + unlabelled + unpredicted):
            continue
        worst, predicted = min(kept.predicted, key=lambda run: run[1])
        model, metric, cause = results.ranking[0], "labelled_share", f"{total - kept.labelled:,} have no actual value"
        if unpredicted > unlabelled and predicted < kept.labelled:
            model, cause = worst, f"{worst} lacks {kept.labelled - predicted:,}"
            metric = "coverage" if "coverage" in evaluation.choice.metrics else "rows"
        elif unpredicted > unlabelled:
            metric, cause = "rows", "the others lack a cell that all models need"
        rule = "At least half of the rows kept" + (f", on {shorten(test_set)}" if test_set else "")
        measured = (
            f"{kept.rows:,} of {total:,} ({percent(kept.rows / total)}), as {cause}. "
            f"A gate with a `min` on {metric} sets another limit"
        )
        yield gate_result(model, metric, test_set, rule, "failed", measured)


def _allowed_by_coverage(kept: Kept, limit: float | None) -> int:
    """The rows lost to runs that are within the limit. A gate does not see the baseline, but its losses count too."""
    if limit is None:
        return 0
    allowed = sum(kept.labelled - rows for _, rows in kept.predicted if rows >= limit * kept.labelled)
    return min(allowed, kept.labelled - kept.rows)
