"""Other cores, for Python work that threads cannot share out.

Only the command forks, as it owns its process. A fork is never needed: what it fails to do is done here instead, which
also raises any error in the usual way.
"""

import atexit
import os
import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, BinaryIO, TypeVar

T = TypeVar("T")
U = TypeVar("U")
MAX_PROCESSES = 4

_processes = 1
_prepared: dict[str, "Fork"] = {}  # by the module that each has imported


class Fork:
    """A copy of this process that works out one answer. `work` can read what is sent to it."""

    def __init__(self, work: Callable[[BinaryIO], Any]) -> None:
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.close(our_output)
                os.close(our_input)
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                with open(their_input, "rb") as question, open(their_output, "wb") as answer:
                    _send(work(question), answer)
            finally:
                os._exit(0)
        os.close(their_input)
        os.close(their_output)
        self.question, self.answer = open(our_output, "wb"), open(our_input, "rb")  # noqa: SIM115
        atexit.register(self.stop)

    def result(self, otherwise: Callable[[], T]) -> T:
        try:
            result: T = pickle.load(self.answer)
        except (EOFError, pickle.UnpicklingError):
            result = otherwise()
        finally:
            self.stop()
        return result

    def stop(self) -> None:
        atexit.unregister(self.stop)
        with suppress(OSError):
            os.kill(self.pid, signal.SIGKILL)
            self.answer.close()
            self.question.close()


def _send(value: Any, pipe: BinaryIO) -> None:
    import cloudpickle

    cloudpickle.dump(value, pipe)
    pipe.flush()


def allow_forks() -> None:
    global _processes
    if sys.platform == "linux":
        _processes = min(len(os.sched_getaffinity(0)), MAX_PROCESSES)


def prepare(module: str, meanwhile: str | None = None) -> None:
    """Import a module on another core, for one later call of `call_prepared`. `meanwhile` names a function of it."""

    def serve(question: BinaryIO) -> Any:
        imported = import_module(module)
        if meanwhile:
            getattr(imported, meanwhile)()
        name, args = pickle.load(question)
        return getattr(imported, name)(*args)

    if _processes > 1:
        with suppress(OSError):
            _prepared[module] = Fork(serve)


def call_prepared(module: str, name: str, *args: Any) -> Callable[[], Any]:
    """Start a function of a module where that has been imported. Gives a function that waits for its result."""

    def here() -> Any:
        return getattr(import_module(module), name)(*args)

    if fork := _prepared.pop(module, None):
        with suppress(OSError):
            _send((name, args), fork.question)
        return partial(fork.result, here)
    return here


def in_forks(function: Callable[[list[T]], list[U]], items: Sequence[T]) -> list[U]:
    """`function` gives a result for each item of a list. Each core gets a stretch of the items."""
    size = max(-(-len(items) // _processes), 1)
    own, *others = [list(items[start : start + size]) for start in range(0, len(items), size)] or [[]]
    forks = []
    with suppress(OSError):
        for stretch in others:
            forks.append(Fork(lambda _: function(stretch)))  # noqa: B023  # it runs at once
    results = function(own)
    for at, stretch in enumerate(others):
        results += forks[at].result(partial(function, stretch)) if at < len(forks) else function(stretch)
    return results
