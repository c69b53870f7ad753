"""MLflow's client: an experiment's runs, and their files. Nothing is written to the store."""

import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit
from urllib.request import url2pathname

from reporter.config.keys import Mlflow
from reporter.config.locations import Location, copy_of, expand, is_url
from reporter.config.patterns import as_regex
from reporter.core.text import did_you_mean, quote, shorten
from reporter.errors import InputError, ReporterError

PAGE_RUNS = 1_000
MAX_LISTED_RUNS = 50_000
DEFAULTS = {  # MLflow takes these from the environment alone
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # its own default waits four minutes for a server that is down
}


@dataclass(frozen=True, kw_only=True)
class Artifact(Location):
    """A run's file. It is fetched when it is read, by a Dask worker too."""

    uri: str
    store: str
    listed_size: int
    finished: float  # when its run ended, in seconds since 1970

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def open(self) -> BinaryIO:
        with _library() as mlflow, self.reaching(), tempfile.TemporaryDirectory() as scratch:
            path = mlflow.artifacts.download_artifacts(self.uri, dst_path=scratch, tracking_uri=self.store)
            with open(path, "rb") as file:
                return copy_of(file)

    def size(self) -> int:
        return self.listed_size

    def modified(self) -> float:
        return self.finished


def store_of(source: Mlflow, folder: Path) -> str:
    """The tracking URI. A local store must exist, since MLflow would create it."""
    with _library() as mlflow:
        uri: str = expand(source.tracking_uri) if source.tracking_uri else mlflow.get_tracking_uri()
    if re.match(r"(postgresql|mysql|mssql)\b.*://", uri):
        raise InputError("MLflow may migrate a database that it opens. Set `tracking_uri` to its tracking server.")
    is_database = uri.startswith("sqlite:///")
    if uri == "databricks" or (is_url(uri) and not is_database and not uri.startswith("file:")):
        return uri
    typed = url2pathname(urlsplit(uri).path) if uri.startswith("file:") else uri.removeprefix("sqlite:///")
    path = ((folder if source.tracking_uri else Path()) / typed).absolute()
    if not path.exists():
        raise InputError(f"there is no MLflow store {quote(path.name)}. Set `tracking_uri` or MLFLOW_TRACKING_URI.")
    return f"sqlite:///{path}" if path.is_file() else path.as_uri()


def runs_of(source: Mlflow, store: str) -> list[Any]:
    """Oldest first, with the deleted ones. In this order, a run that starts meanwhile moves no other off its page."""
    with _library() as mlflow, _answering(), _snapshot(store) as uri:
        client = mlflow.MlflowClient(uri)
        experiment = client.get_experiment_by_name(source.experiment)
        if experiment is None or experiment.lifecycle_stage == "deleted":
            hint = did_you_mean(source.experiment, [other.name for other in client.search_experiments()])
            raise InputError(f"MLflow has no experiment {quote(source.experiment)}. {hint}")
        runs, token = [], None
        while True:
            page = client.search_runs(
                [experiment.experiment_id],
                source.filter,
                mlflow.entities.ViewType.ALL,
                max_results=PAGE_RUNS,
                order_by=["attributes.start_time ASC"],
                page_token=token,
            )
            runs += page
            if len(runs) > MAX_LISTED_RUNS:
                raise InputError(f"the limit is {MAX_LISTED_RUNS:,} runs in an experiment. Choose some with `filter`.")
            if not (token := page.token):
                return runs


def artifacts_of(run: Any, pattern: str, store: str) -> dict[str, Artifact]:
    """The run's files that fit a pattern, by their paths."""
    root = run.info.artifact_uri.rstrip("/")
    paths: dict[str, Any] = {"": None}  # each begins with a slash, and has MLflow's FileInfo
    with _library() as mlflow, _answering():
        for step in map(as_regex, pattern.split("/")):
            folders = [path for path, info in paths.items() if info is None or info.is_dir]
            paths = {
                f"{folder}/{name}": info
                for folder in folders
                for info in mlflow.artifacts.list_artifacts(root + folder, tracking_uri=store)
                if step.fullmatch(name := info.path.rpartition("/")[2])
            }
    return {
        path[1:]: Artifact(
            f"runs://{run.info.run_id}{path}",
            f"runs:/{run.info.run_id}{path}",
            uri=root + path,
            store=store,
            listed_size=info.file_size or 0,
            finished=(run.info.end_time or run.info.start_time) / 1000,
        )
        for path, info in paths.items()
        if not info.is_dir
    }


@contextmanager
def _library() -> Iterator[Any]:
    """MLflow, with our defaults for the variables that are not set. They do not outlast the call."""
    added = {name: value for name, value in DEFAULTS.items() if name not in os.environ}
    os.environ.update(added)
    try:
        import mlflow.artifacts

        yield mlflow
    except ImportError:
        raise ReporterError("Runs from MLflow need the `mlflow` extra: pip install '.[mlflow]'") from None
    finally:
        for name in added:
            os.environ.pop(name, None)


@contextmanager
def _snapshot(store: str) -> Iterator[str]:
    """MLflow migrates an older database in place, after which the version that wrote it cannot. So it gets a copy."""
    if not store.startswith("sqlite:///"):
        yield store
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        original, copy = Path(store.removeprefix("sqlite:///")), Path(scratch, "mlflow.db")
        try:
            with (
                closing(sqlite3.connect(f"{original.as_uri()}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(copy)) as target,
            ):
                source.backup(target)
        except sqlite3.Error as error:
            raise InputError(f"{original.name} cannot be read as an MLflow store ({error}).") from None
        yield f"sqlite:///{copy}"


@contextmanager
def _answering() -> Iterator[None]:
    """Turn MLflow's failures into messages, without the URLs in them, which can hold a password."""
    try:
        yield
    except (ReporterError, ImportError):
        raise
    except Exception as error:
        said = shorten(re.sub(r"\w+://\S+", "<URL>", str(error)), 700)
        if getattr(error, "error_code", None) == "INVALID_PARAMETER_VALUE":
            raise InputError(f"MLflow refuses this: {said}") from None
        raise ReporterError(f"MLflow's store could not be read. Check access to it. MLflow says: {said}") from None
