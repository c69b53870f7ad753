"""What a reviewer of a regression should look at."""

import math
from collections.abc import Iterator

from reporter.core.table import MIN_GROUP_ROWS
from reporter.core.text import Digits
from reporter.results import Results
from reporter.results.rows import Finding, finding
from reporter.tasks.checks import estimate, perfect_scores


def perfect_fit(results: Results) -> Iterator[Finding]:
    return perfect_scores(results, "r2")


def no_skill(results: Results) -> Iterator[Finding]:
    for model in results.ranking:
        r2, _, at_best = estimate(results, model, "r2")
        if r2 <= 1e-9 and results.rows >= MIN_GROUP_ROWS:
            title = f"{model} is {'worse' if at_best < 0 else 'no better'} than always predicting the mean"
            yield finding("no_skill", model, title, f"Its R² is {results.digits('r2')(r2)}.")


def biased_residuals(results: Results) -> Iterator[Finding]:
    """Beyond noise even among several models, and large enough to matter beside the error."""
    for model in results.ranking:
        bias, low, high = estimate(results, model, "mean_error")
        noise = (high - low) / 2 * (1 + math.log(len(results.models)) / 6)
        if abs(bias) > noise and abs(bias) >= 0.1 * estimate(results, model, "rmse")[0]:
            digits = Digits.fitting([bias])
            detail = f"Its mean error is {digits(bias, sign=True)} ({digits.span(low, high, sign=True)})."
            title = f"{model} predicts too {'low' if bias > 0 else 'high'} on average"
            yield finding("biased_residuals", model, title, detail)
