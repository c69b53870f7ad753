"""Building one report: skip it if nothing changed; else evaluate, render, and only then write."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from reporter.config.clock import now
from reporter.config.inputs import Input
from reporter.config.project import Project
from reporter.core.metric import Metric
from reporter.core.parts import Engine
from reporter.errors import InputError
from reporter.jobs import history
from reporter.jobs.backend import ignore_invalid_backend
from reporter.jobs.folder import LOCK, locked, publish
from reporter.jobs.index import link_to_index
from reporter.jobs.ownership import Inputs, refuse_foreign
from reporter.jobs.stamp import STAMP, Stamp, hash_of, input_hashes, settings_hash, sha256
from reporter.jobs.summary import Built, Summary
from reporter.report import Presentation, headline
from reporter.report.outputs.formats import FILES, parse_formats, render
from reporter.report.outputs.look import read_look
from reporter.report.outputs.pdf import require_weasyprint
from reporter.report.presentation import USER_SECTIONS
from reporter.results import Results
from reporter.tasks.registry import ADDED, TASKS

Progress = Callable[[str], None]


def silent(step: str) -> None:
    """Progress that shows nothing."""


def evaluate(project: Project, custom: Sequence[Metric] = (), progress: Progress = silent) -> Results:
    """The results, with their look. Nothing is written."""
    from reporter.analysis.evaluate import evaluate_project
    from reporter.jobs.cluster import dask_engine

    ignore_invalid_backend()
    refuse_stale(project)
    look = read_look(project.config, project.paths)
    with nullcontext(Engine()) if project.config.engine == "memory" else dask_engine(project) as engine:
        results = evaluate_project(project, engine, custom, progress)
    return replace(results, look=look)


def refuse_stale(project: Project) -> None:
    config = project.config
    _refuse_older(project.models, config.max_age, "max_age")
    _refuse_older(project.truths, config.truth.max_age if config.truth else None, "truth.max_age")


def _refuse_older(inputs: Sequence[Input], seconds: float | None, key: str) -> None:
    if seconds is None:
        return
    for item in (item for item in inputs if item.location.frame is None):
        age = time.time() - max(part.modified() for part in item.parts)
        if age > seconds:
            raise InputError(
                f"{item.location.name}: it is {age / 3600:,.1f} hours old, and `{key}` allows {seconds / 3600:,.4g}. "
                "Check the job that writes it."
            )


def presentation_of(results: Results) -> Presentation:
    return TASKS[results.task].presentation


def default_folder(config: Path | None) -> Path:
    return config.parent / "reports" / config.stem if config else Path("reports", "comparison")


def write_files(folder: Path, files: Mapping[str, bytes], inputs: Inputs) -> None:
    """Write all of a report's files, or none if one would replace an input or a file of someone else's."""
    inputs.refuse_writing(folder, {*files, *(name.split("/")[0] for name in files)})
    refuse_foreign(folder, [name for name in files if name != STAMP])
    publish(folder, files)


@dataclass(frozen=True)
class Job:
    project: Project
    config: Path | None
    folder: Path
    formats: list[str]
    custom: Sequence[Metric] = ()
    read_by_others: Sequence[Path] = ()  # earlier outputs that other reports of the batch take as input
    index: str | None = None  # the link to the page that lists this report

    @staticmethod
    def of(
        project: Project,
        config: Path | None,
        out: Path | None,
        formats: str | Sequence[str] | None,
        custom: Sequence[Metric] = (),
    ) -> "Job":
        folder = out or project.paths.get("dir") or default_folder(config)
        chosen = parse_formats(project.config.output.formats if formats is None else formats)
        return Job(project, config, folder, chosen, custom, index=link_to_index(folder) if config else None)

    @property
    def sources(self) -> list[Path]:
        """The local files and folders that the build reads."""
        return [*self.project.local_files, *filter(None, [self.config]), *self.read_by_others]

    @property
    def runs_user_code(self) -> bool:
        """Such code cannot be compared with that of an earlier build."""
        return bool(self.custom or USER_SECTIONS or any(ADDED.values()))

    def refuse_overwrite(self, inputs: Inputs) -> None:
        """The checks that need no results, so that a refusal comes before the work."""
        places = [self.folder / FILES[name] for name in self.formats]
        within = [f"{place.name}/{name}" for place in places if place.is_dir() for name in os.listdir(place)]
        inputs.refuse_writing(self.folder, [*(place.name for place in places), *within])
        if folder := self.project.paths.get("history"):
            inputs.refuse_writing(folder, history.record_names(folder), "the history")
        refuse_foreign(self.folder, [place.name for place in places if place.suffix])

    def run(self, force: bool = False, progress: Progress = silent) -> Built:
        inputs = Inputs(self.sources)
        self.refuse_overwrite(inputs)
        # Bad input must leave no trace, so a folder's first build takes the lock only when it has a report.
        with locked(self.folder) if (self.folder / LOCK).exists() else nullcontext():
            return (None if force else self.unchanged()) or self._build(inputs, progress)

    def unchanged(self) -> Built | None:
        """The report in the folder, if building would give the same."""
        refuse_stale(self.project)
        stamp = Stamp.read(self.folder)
        if stamp is None or self.runs_user_code or self._date_moved(stamp.summary):
            return None
        names = stamp.intact_files(self.folder, self.formats)
        if not names or stamp.settings != self._with_history(settings_hash(self.project)):
            return None
        if any(old != new for old, new in zip(stamp.inputs, input_hashes(self.project), strict=False)):
            return None
        return Built(self.config, self.folder, stamp.summary, [self.folder / name for name in names], skipped=True)

    def _date_moved(self, summary: Summary) -> bool:
        """A report that took the day of its build for its date owes the history a record on the next."""
        dated_by_build = self.project.config.as_of is None and summary.as_of == summary.created[:10]
        return "history" in self.project.paths and dated_by_build and summary.as_of != now()[:10]

    def _with_history(self, settings: str) -> str:
        folder = self.project.paths.get("history")
        return hash_of(settings, history.contents(folder) if folder else None)

    def _build(self, inputs: Inputs, progress: Progress) -> Built:
        project = self.project
        if "pdf" in self.formats:
            require_weasyprint()
        settings = settings_hash(project)
        results = evaluate(project, self.custom, progress)
        progress(f"rendering {', '.join(self.formats)}")
        folder, record = project.paths.get("history"), None
        with locked(folder) if folder else nullcontext():  # until the record is in, so that no build misses another's
            if folder:
                results, record = history.with_history(results, project)
            files, summary = self._render(results)
            if folder and record:
                history.add_record(folder, record)
            settings = "" if self.runs_user_code else self._with_history(settings)
        hashes = {name: sha256(data) for name, data in files.items()}
        stamp = Stamp(settings, list(input_hashes(project, results.inputs)), hashes, summary)
        removed = self._write(files, stamp, inputs)
        paths = [self.folder / name for name in files]
        return Built(self.config, self.folder, summary, paths, removed=removed, results=results)

    def _render(self, results: Results) -> tuple[dict[str, bytes], Summary]:
        presentation = presentation_of(results)
        rendered = render(results, presentation, self.formats, self.project.paths.get("templates"), self.index)
        return rendered.files, Summary.of(results, headline(results, presentation), rendered.warnings)

    def _write(self, files: dict[str, bytes], stamp: Stamp, inputs: Inputs) -> list[Path]:
        """Unedited files of earlier builds stay if they show the same results. Otherwise they go, and are returned."""
        with locked(self.folder):
            earlier = Stamp.read(self.folder) or stamp
            others = {
                name: digest
                for name, digest in earlier.outputs.items()
                if name not in files and earlier.is_intact(self.folder, name)
            }
            if stamp.settings and (earlier.settings, earlier.inputs) == (stamp.settings, stamp.inputs):
                stamp, others = replace(stamp, outputs=stamp.outputs | others), {}
            write_files(self.folder, files | {STAMP: stamp.to_bytes()}, inputs)
            outdated = [self.folder / name for name in others if self.folder / name not in inputs]
            for path in outdated:
                path.unlink(missing_ok=True)
            for subfolder in {path.parent for path in outdated} - {self.folder}:
                with suppress(OSError):  # it still holds files
                    subfolder.rmdir()
        return outdated
