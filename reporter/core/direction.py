"""Which way a metric is better."""

from typing import Any, Literal

Better = Literal["higher", "lower", "zero", "neither"]


def badness(value: Any, better: Better, best: float = 0.0) -> Any:
    """A metric's value, or an array of them, turned so that lower is better. With "zero", the ideal is `best`."""
    if better == "zero":
        return abs(value - best)
    if better == "neither":
        return value - value  # 0, or NaN where the value is
    return -value if better == "higher" else value
