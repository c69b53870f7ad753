"""Writing to a folder so that a kill or a full disk leaves every earlier file whole."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from reporter.errors import ReporterError

LOCK = ".reporter.lock"
STAGED = ".reporter-staged-"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for other runs on this folder, and clear what a killed one left. The lock can be taken again within."""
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
    contents = {folder / name: data for name, data in files.items()}
    parents = {path.parent for path in contents}
    with locked(folder):
        try:
            for parent in parents - {folder}:
                parent.mkdir(exist_ok=True)
                _clear_staged(parent)
            for path, data in contents.items():
                _stage(path, data)
            for path in contents:
                os.replace(_staged(path), path)
        except OSError as error:
            raise _cannot_write(folder, error) from None
        finally:
            for parent in parents:
                _clear_staged(parent)


def _staged(path: Path) -> Path:
    return path.with_name(STAGED + path.name)


def _stage(path: Path, data: bytes) -> None:
    """A file that replaces another takes its permissions before it has any content."""
    with open(_staged(path), "xb") as file:
        if path.exists():
            with suppress(OSError, LookupError, AttributeError):  # a group that is not ours, or a system without groups
                shutil.chown(_staged(path), group=path.stat().st_gid)
            shutil.copystat(path, _staged(path))
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _clear_staged(folder: Path) -> None:
    for path in folder.glob(f"{STAGED}*"):
        with suppress(OSError):
            path.unlink()


def _cannot_write(folder: Path, error: OSError) -> ReporterError:
    return ReporterError(
        f"{folder}: the report cannot be written here ({error.strerror}). Fix that, or choose another folder."
    )
