"""Many configs in one run: worker processes, a closing summary and an index page."""

import multiprocessing
import os
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Thread

from reporter.config.project import read_project
from reporter.core.text import count, listing
from reporter.errors import InputError, ReporterError, describe
from reporter.jobs.folder import publish
from reporter.jobs.job import Built, Job
from reporter.report.outputs.html import environment

INDEX, OTHER_INDEX = "index.html", "reporter-index.html"


@dataclass
class Outcome:
    config: Path
    built: Built | None = None
    skipped: bool = False
    error: str = ""
    error_code: int = 0

    @classmethod
    def failure(cls, config: Path, error: Exception, debug: bool) -> "Outcome":
        message, code = describe(error)
        return cls(config, error="".join(traceback.format_exception(error)) if debug else message, error_code=code)

    @property
    def code(self) -> int:
        return self.error_code or int(bool(self.built and self.built.summary.failures))

    @property
    def gates(self) -> str:
        if not self.built:
            return "not built"
        total, failed = self.built.summary.gates, len(self.built.summary.failures)
        return (
            f"{failed} of {count(total, 'gate')} failed"
            if failed
            else f"{count(total, 'gate')} passed"
            if total
            else "no gates"
        )


def find_configs(paths: Sequence[Path]) -> list[Path]:
    configs = []
    for path in paths:
        found = (
            sorted(p for p in path.iterdir() if p.suffix.lower() in (".yaml", ".yml") and p.name[0] != ".")
            if path.is_dir()
            else [path]
        )
        if not found:
            raise InputError(
                f"{path}: the folder holds no .yaml file. Name a config, or write one with `reporter init`."
            )
        configs += found
    return list({os.path.abspath(path): path for path in configs}.values())


@dataclass
class Batch:
    out: Path | None
    formats: str | None
    settings: Sequence[str]
    force: bool
    workers: int
    debug: bool
    prepare_worker: Callable[[], None]

    def plan(self, configs: Sequence[Path]) -> tuple[list[Job], list[Outcome]]:
        jobs, failures = [], []
        for path in configs:
            try:
                jobs.append(
                    Job.of(read_project(path, self.settings), path, self.out and self.out / path.stem, self.formats)
                )
            except Exception as error:
                failures.append(Outcome.failure(path, error, self.debug))
        folders: dict[str, Job] = {}
        for job in jobs:
            if (other := folders.setdefault(os.path.realpath(job.folder), job)) is not job:
                raise InputError(
                    f"{other.config_path} and {job.config_path} would both write to {job.folder}. "
                    "Rename one, or give each its own `output.dir`."
                )
        return jobs, failures

    def run(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        """Outcomes as they come. Unchanged reports are found here, before any worker has to start."""
        pending: deque[Job] = deque()
        for job in jobs:
            outcome = None if self.force else _attempt(job, Job.unchanged, self.debug)
            if outcome and (outcome.built or outcome.error):
                yield outcome
            else:
                pending.append(job)
        # A pool for each worker: a process that dies takes one report with it, not the others'.
        running: dict[Future[Outcome], tuple[Job, ProcessPoolExecutor]] = {}
        idle: list[ProcessPoolExecutor] = []
        try:
            while pending or running:
                while pending and len(running) < self.workers:
                    pool, job = idle.pop() if idle else self._pool(), pending.popleft()
                    running[pool.submit(_build, job, self.force, self.debug)] = (job, pool)
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    job, pool = running.pop(future)
                    try:
                        outcome = future.result()
                        idle.append(pool)
                    except BrokenProcessPool:
                        died = ReporterError("its worker process died, perhaps for lack of memory. Try fewer --jobs.")
                        outcome = Outcome.failure(job.config_path or Path(), died, False)
                    yield outcome
        finally:
            for pool in [*idle, *(pool for _, pool in running.values())]:
                pool.shutdown(cancel_futures=True)

    def _pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker, (self.prepare_worker,))

    def write_index(self, jobs: Sequence[Job], outcomes: Sequence[Outcome]) -> Path | None:
        """Beside the reports, and never over someone else's page. If nothing was built, only to correct an old one."""
        parents = Counter(Path(os.path.abspath(job.folder)).parent for job in jobs)
        folder = self.out or (next(iter(parents)) if len(parents) == 1 else outcomes[0].config.parent / "reports")
        theirs = (folder / INDEX).is_file() and b'name="generator" content="reporter"' not in (
            folder / INDEX
        ).read_bytes()
        name = OTHER_INDEX if theirs else INDEX
        if not any(outcome.built for outcome in outcomes) and not (folder / name).exists():
            return None
        entries = [
            {
                "config": outcome.config.name,
                "title": outcome.built.summary.title if outcome.built else outcome.config.stem,
                "link": outcome.built
                and Path(
                    os.path.relpath(min(outcome.built.files, key=lambda p: (p.stem != "report", p.name)), folder)
                ).as_posix(),
                "verdict": outcome.built.summary.verdict
                if outcome.built
                else f"The build failed with exit code {outcome.code}; the command's output says why.",
                "gates": outcome.gates,
                "mark": "fail"
                if outcome.code
                else "pass"
                if outcome.built and outcome.built.summary.gates
                else "faint",
            }
            for outcome in outcomes
        ]
        page = environment().get_template(INDEX).render(entries=entries, summary=summarize(outcomes, skips=False))
        publish(folder, {name: page.encode()})
        return folder / name


def summarize(outcomes: Sequence[Outcome], skips: bool = True) -> str:
    counts = {
        "built": sum(bool(outcome.built) and not (skips and outcome.skipped) for outcome in outcomes),
        "unchanged": sum(skips and outcome.skipped for outcome in outcomes),
        "not built": sum(not outcome.built for outcome in outcomes),
    }
    gated = sum(outcome.code == 1 for outcome in outcomes)
    return (
        f"{count(len(outcomes), 'report')}: {listing(f'{n} {word}' for word, n in counts.items() if n)}"
        + f"; {gated} with a failed gate" * bool(gated)
        + "."
    )


def _start_worker(prepare: Callable[[], None]) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(3)

    Thread(target=leave_with_parent, daemon=True).start()
    prepare()


def _attempt(job: Job, step: Callable[[Job], Built | None], debug: bool) -> Outcome:
    config = job.config_path or Path()
    try:
        built = step(job)
    except Exception as error:
        return Outcome.failure(config, error, debug)
    return Outcome(config, built and replace(built, results=None), skipped=bool(built and built.results is None))


def _build(job: Job, force: bool, debug: bool) -> Outcome:
    return _attempt(job, lambda job: job.run(force), debug)
