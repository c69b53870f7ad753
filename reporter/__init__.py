"""Reports that say which model is better, how sure that is and where it fails."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reporter.errors import InputError, ReporterError
from reporter.version import VERSION as __version__

if TYPE_CHECKING:
    from reporter.api import Loss, Results, build, evaluate, load, metric, section

__all__ = [
    "InputError",
    "Loss",
    "ReporterError",
    "Results",
    "__version__",
    "build",
    "evaluate",
    "load",
    "metric",
    "section",
]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that `reporter --help` loads no numerical library."""
    if name in __all__:
        return getattr(import_module("reporter.api"), name)
    raise AttributeError(f"module 'reporter' has no attribute {name!r}")
