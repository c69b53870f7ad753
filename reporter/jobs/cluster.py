"""The Dask engine: the same functions of one part, run on workers."""

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from typing import Any

import numpy as np

from reporter.config.project import Project
from reporter.core.parts import Engine
from reporter.errors import InputError, ReporterError

PART_ROWS = 1_000_000
MAX_FILE_BYTES = 512 * 2**20
WORKER_WAIT_SECONDS = 30
SIZE_SAMPLE = 200  # items of a long list that are weighed


@dataclass(frozen=True)
class Sealed:
    """Keeps Dask from reading the lists and tuples inside a value as tasks, and tells it what the value weighs."""

    value: Any


class DaskEngine(Engine):
    def __init__(self, client: Any, part_rows: int, worker_wait: float) -> None:
        self.client, self.part_rows, self.worker_wait = client, part_rows, worker_wait

    def submit(self, function: Callable[..., Any], *args: Any) -> Any:
        return self.client.submit(_run, Sealed(function), *args, pure=False)

    def share(self, value: Any) -> Any:
        """A task rather than scattered data, so that it outlives the worker that holds it."""
        return self.submit(_same, Sealed(value))

    def fetch(self, handle: Any) -> Any:
        """A scheduler waits for ever for new workers, so look after them while waiting."""
        while True:
            try:
                return handle.result(timeout=1).value
            except TimeoutError:
                if handle.status == "error":
                    handle.result()  # the task's own error
            try:
                self.client.wait_for_workers(1, timeout=self.worker_wait)
            except OSError:
                raise ReporterError(
                    f"engine: the Dask cluster lost its last worker, and none came within {self.worker_wait:g} s. "
                    "See the workers' logs; they may have run out of memory."
                ) from None


def _same(value: Any) -> Any:
    return value


def _run(function: Sealed, *args: Any) -> Sealed:
    _teach_sizes()
    with np.errstate(all="ignore"):
        return Sealed(function.value(*(arg.value if isinstance(arg, Sealed) else arg for arg in args)))


@cache
def _teach_sizes() -> None:
    """A worker spills to disk by what it believes results weigh, and takes a dataclass for a few bytes."""
    from dask.sizeof import sizeof

    def weigh(value: Any) -> int:
        if is_dataclass(value) and not isinstance(value, type):
            return sum(weigh(getattr(value, field.name)) for field in fields(value))
        if isinstance(value, dict):
            return weigh(list(value.values()))
        if isinstance(value, list | tuple):
            step = 1 + len(value) // SIZE_SAMPLE
            return step * sum(map(weigh, value[::step]))
        return int(sizeof(value))

    sizeof.register(Sealed)(weigh)


@contextmanager
def dask_engine(project: Project) -> Iterator[Engine]:
    try:
        import dask
        import distributed
    except ImportError:
        raise ReporterError("`engine: dask` needs the `dask` extra: pip install '.[dask]'") from None
    _refuse_unsupported(project)
    part_rows = int(dask.config.get("reporter.part-rows", PART_ROWS))
    worker_wait = float(dask.config.get("reporter.worker-wait", WORKER_WAIT_SECONDS))
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            cluster = stack.enter_context(_local_cluster()) if project.config.engine == "dask" else None
            client = stack.enter_context(distributed.Client(cluster or project.config.engine, set_as_default=False))
            client.wait_for_workers(1, timeout=2 * worker_wait)
        except OSError:
            raise ReporterError(
                "engine: no Dask scheduler with workers answers at this address. Check that it runs."
            ) from None
        try:
            yield DaskEngine(client, part_rows, worker_wait)
        except distributed.KilledWorker:
            raise ReporterError(
                "engine: Dask workers died repeatedly on one part. Give them more memory, or write smaller files."
            ) from None
        except CancelledError:
            raise ReporterError("engine: the Dask scheduler went away. See its log.") from None


def _local_cluster() -> Any:
    import distributed

    return distributed.LocalCluster(
        host="127.0.0.1",
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        silence_logs=logging.CRITICAL,  # a clean shutdown can log errors; real ones are raised
    )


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
