"""Writing to a folder so that a kill or a full disk leaves every earlier file whole."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from reporter.errors import InputError, ReporterError

LOCK = ".reporter.lock"
STAGED = ".reporter-staged-"


@contextmanager
def turn(folder: Path) -> Iterator[None]:
    """Wait for other runs on this folder, and clear what a killed one left. A turn can be taken within a turn."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(os.path.realpath(folder / LOCK), is_singleton=True)
        lock.acquire()
    except OSError as error:
        raise _cannot_write(folder, error) from None
    try:
        _clear_staged(folder)
        yield
    finally:
        lock.release()


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put all the files on the disk under other names first, and only then move each into place."""
    with turn(folder):
        try:
            for name, data in files.items():
                if (folder / name).is_dir():
                    raise IsADirectoryError(0, f"{name} is a folder")
                with open(folder / f"{STAGED}{name}", "xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
            for name in files:
                os.replace(folder / f"{STAGED}{name}", folder / name)
        except OSError as error:
            raise _cannot_write(folder, error) from None
        finally:
            _clear_staged(folder)


def _clear_staged(folder: Path) -> None:
    for path in folder.glob(f"{STAGED}*"):
        with suppress(OSError):
            path.unlink()


def _cannot_write(folder: Path, error: OSError) -> ReporterError:
    return ReporterError(
        f"{folder}: the report cannot be written here ({error.strerror}). Fix that, or choose another folder."
    )


def refuse_overwrite(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    targets = {folder.resolve() / name for name in names}
    for path in inputs:
        real = path.resolve()
        if real.is_dir() and folder.resolve().is_relative_to(real):
            raise InputError(
                f"{folder}: this lies in {path.name}, whose files are read as data. Choose another folder."
            )
        if real.exists() and any(target.exists() and target.samefile(real) for target in targets):
            raise InputError(f"{path.name} is an input, and the report would overwrite it. Choose another folder.")
