"""Building one report: skip it if nothing changed; else evaluate, render, and only then write."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from reporter.config.project import Project
from reporter.core.metric import Metric
from reporter.core.parts import Engine
from reporter.errors import InputError
from reporter.jobs import history
from reporter.jobs.folder import LOCK, publish, refuse_overwrite, turn
from reporter.jobs.stamp import STAMP, Stamp, Summary, history_names, input_hashes, settings_hash, sha256, with_history
from reporter.report import headline
from reporter.report.outputs.formats import FILES, parse_formats, render
from reporter.report.outputs.look import read_look
from reporter.report.outputs.pdf import require_weasyprint
from reporter.results import Results
from reporter.results.record import Record
from reporter.tasks.presentations import PRESENTATIONS

Progress = Callable[[str], None]


def silent(step: str) -> None:
    """Progress that shows nothing."""


def evaluate(project: Project, custom: Sequence[Metric] = (), progress: Progress = silent) -> Results:
    """The results, with their look. Nothing is written."""
    from reporter.analysis.evaluate import evaluate_project
    from reporter.jobs.cluster import dask_engine

    refuse_stale(project)
    look = read_look(project.config.output, project.paths)
    with nullcontext(Engine()) if project.config.engine == "memory" else dask_engine(project) as engine:
        results = evaluate_project(project, engine, custom, progress)
    return replace(results, look=look)


def refuse_stale(project: Project) -> None:
    limit = project.config.max_age
    for model in project.models if limit is not None else []:
        age = time.time() - max(part.modified() for part in model.parts) if model.location.frame is None else 0
        if limit is not None and age > limit:
            raise InputError(
                f"{model.location.name}: it is {age / 3600:,.1f} hours old, and `max_age` allows {limit / 3600:,.4g}. "
                "Check the job that writes it."
            )


@dataclass
class Built:
    summary: Summary
    files: list[Path]
    results: Results | None  # None where the report was up to date
    removed: Sequence[Path] = ()


@dataclass
class Job:
    project: Project
    folder: Path
    formats: list[str]
    config_path: Path | None = None
    custom: Sequence[Metric] = ()

    @classmethod
    def of(
        cls,
        project: Project,
        path: Path | None,
        out: Path | None,
        formats: str | Sequence[str] | None,
        custom: Sequence[Metric] = (),
    ) -> "Job":
        default = path.parent / "reports" / path.stem if path else Path("reports", "comparison")
        chosen = parse_formats(project.config.output.formats if formats is None else formats)
        return cls(project, out or project.paths.get("dir") or default, chosen, path, custom)

    @property
    def names(self) -> list[str]:
        return [FILES[name] for name in self.formats]

    def unchanged(self) -> Built | None:
        """The report in the folder, if building would give the same. A custom metric's code cannot be compared."""
        refuse_stale(self.project)
        stamp = Stamp.read(self.folder)
        if (
            stamp is None
            or self.custom
            or stamp.settings != with_history(settings_hash(self.project), history_names(self.project))
            or not set(self.names) <= set(stamp.intact(self.folder))
            or stamp.inputs != input_hashes(self.project)
        ):
            return None
        return Built(stamp.summary, [self.folder / name for name in self.names], None)

    def run(self, force: bool = False, progress: Progress = silent) -> Built:
        refuse_overwrite(self.folder, self.names, [*self.project.local_files, *filter(None, [self.config_path])])
        # Bad input must leave no trace, so a folder's first build takes its turn only when it has a report.
        with turn(self.folder) if (self.folder / LOCK).exists() else nullcontext():
            return (None if force else self.unchanged()) or self._build(progress)

    def _build(self, progress: Progress) -> Built:
        project = self.project
        if "pdf" in self.formats:
            require_weasyprint()
        settings = settings_hash(project)
        results = evaluate(project, self.custom, progress)
        records = history_names(project)
        new: dict[str, Record] = {}
        if "history" in project.paths:
            shown, new = history.read_history(project.paths["history"], results)
            results = replace(results, history=shown)
        progress(f"rendering {', '.join(self.formats)}")
        presentation = PRESENTATIONS[results.task]
        rendered = render(results, presentation, self.formats, project.paths.get("templates"))
        files, notes = rendered.files, rendered.warnings
        failures = [gate["message"] for gate in results.gates if not gate["passed"]]
        summary = Summary(results.title, headline(results, presentation), len(results.gates), failures, notes)
        stamp = Stamp(
            "" if self.custom else with_history(settings, [*records, *new]),
            [item["sha256"] for item in results.inputs],
            {name: sha256(data) for name, data in files.items()},
            summary,
        )
        with turn(self.folder):
            outdated = self._other_formats(stamp)
            if new:
                history.add_records(project.paths["history"], new)
            publish(self.folder, files | {STAMP: stamp.to_bytes()})
            for path in outdated:
                path.unlink(missing_ok=True)
        return Built(summary, [self.folder / name for name in files], results, outdated)

    def _other_formats(self, stamp: Stamp) -> list[Path]:
        """Files of earlier builds that this one does not replace. They stay if they show the same results."""
        earlier = Stamp.read(self.folder)
        others = [name for name in earlier.intact(self.folder) if name not in stamp.outputs] if earlier else []
        if earlier and stamp.settings and (earlier.settings, earlier.inputs) == (stamp.settings, stamp.inputs):
            stamp.outputs |= {name: earlier.outputs[name] for name in others}
            return []
        return [
            path for name in others if not any(map((path := self.folder / name).samefile, self.project.local_files))
        ]
