"""The Dask engine: the same functions of one part, run on workers."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from reporter.config.project import Project
from reporter.core.parts import Engine
from reporter.errors import InputError, ReporterError

PART_ROWS = 1_000_000
MAX_FILE_BYTES = 512 * 2**20


@dataclass(frozen=True)
class Sealed:
    """Keeps Dask from reading the lists and tuples inside a value as tasks."""

    value: Any


class DaskEngine(Engine):
    def __init__(self, client: Any, part_rows: int) -> None:
        self.client, self.part_rows = client, part_rows

    def submit(self, function: Callable[..., Any], *args: Any) -> Any:
        return self.client.submit(_run, Sealed(function), *args, pure=False)

    def share(self, value: Any) -> Any:
        """A task rather than scattered data, so that it outlives the worker that holds it."""
        return self.submit(_same, Sealed(value))

    def fetch(self, handle: Any) -> Any:
        return handle.result()


def _same(value: Any) -> Any:
    return value


def _run(function: Sealed, *args: Any) -> Any:
    _teach_sizes()
    with np.errstate(all="ignore"):
        return function.value(*(arg.value if isinstance(arg, Sealed) else arg for arg in args))


@cache
def _teach_sizes() -> None:
    """A worker spills to disk by what it believes results weigh, and takes a dataclass for a few bytes."""
    from dask.sizeof import sizeof

    from reporter.core.dataset import Categories, Dataset, Prediction
    from reporter.core.quantiles import Run
    from reporter.core.ranks import Side
    from reporter.core.sums import Cells
    from reporter.data.align import Joined
    from reporter.data.sources import Piece

    for kind in (Joined, Piece, Categories, Dataset, Prediction, Cells, Run, Side):
        sizeof.register(kind)(lambda value: sum(map(sizeof, vars(value).values())))


@contextmanager
def dask_engine(project: Project) -> Iterator[Engine]:
    try:
        import dask
        import distributed
    except ImportError:
        raise ReporterError("`engine: dask` needs the `dask` extra: pip install '.[dask]'") from None
    _refuse_unsupported(project)
    address = project.config.engine
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            target = (
                address
                if address != "dask"
                else stack.enter_context(
                    distributed.LocalCluster(
                        host="127.0.0.1",
                        threads_per_worker=1,
                        dashboard_address=None,
                        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                        silence_logs=logging.CRITICAL,  # a clean shutdown can log errors; real ones are raised
                    )
                )
            )
            client = stack.enter_context(distributed.Client(target, set_as_default=False))
            client.wait_for_workers(1, timeout=60)
        except OSError:
            raise ReporterError(
                "engine: no Dask scheduler with workers answers at this address. Check that it runs."
            ) from None
        try:
            yield DaskEngine(client, int(dask.config.get("reporter.part-rows", PART_ROWS)))
        except distributed.KilledWorker:
            raise ReporterError(
                "engine: Dask workers died repeatedly on one part. Give them more memory, or write smaller files."
            ) from None


def _refuse_unsupported(project: Project) -> None:
    for file in (file for item in project.inputs for file in item.parts):
        if file.frame is not None:
            raise InputError(
                f"{file.name}: `engine: dask` reads files, not DataFrames. "
                "Write it as Parquet, or use `engine: memory`."
            )
        if file.size() > MAX_FILE_BYTES:
            raise InputError(
                f"{file.name}: `engine: dask` reads a file whole, up to {MAX_FILE_BYTES >> 20} MB. "
                "Write it as a folder of smaller parts."
            )
