"""Charts need no matplotlib backend, so a wrong MPLBACKEND must not stop them."""

import os
import sys
from contextlib import suppress


def ignore_invalid_backend() -> None:
    """matplotlib reads the variable on import and raises if it is invalid. A valid one still applies to other plots."""
    if "matplotlib" in sys.modules or not (backend := os.environ.pop("MPLBACKEND", None)):
        return
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = backend
