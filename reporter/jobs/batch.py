"""Many configs in one run, each in a worker process."""

import multiprocessing
import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Thread

from reporter.config.project import read_project
from reporter.core.text import listing
from reporter.errors import InputError, ReporterError
from reporter.jobs.failure import folder_of_broken, mark_junit
from reporter.jobs.index import link_to_index, refresh_indexes, write_index
from reporter.jobs.job import Job
from reporter.jobs.ownership import Inputs
from reporter.jobs.stamp import Stamp
from reporter.jobs.summary import Failed, Outcome
from reporter.tasks.registry import vocabulary


def find_configs(paths: Sequence[Path]) -> list[Path]:
    configs = [config for path in paths for config in (_configs_in(path) if path.is_dir() else [path])]
    return list({os.path.abspath(path): path for path in configs}.values())


def _configs_in(folder: Path) -> list[Path]:
    configs = sorted(p for p in folder.iterdir() if p.suffix.lower() in (".yaml", ".yml") and p.name[0] != ".")
    if not configs:
        raise InputError(f"{folder}: the folder holds no .yaml file. Name a config, or write one with `reporter init`.")
    return configs


@dataclass(frozen=True)
class Batch:
    configs: Sequence[Path]
    out: Path | None
    formats: str | None
    settings: Sequence[str]
    force: bool
    workers: int
    prepare_worker: Callable[[], None]

    def run(self) -> Iterator[Outcome]:
        """Outcomes as they come."""
        for outcome in self._outcomes():
            if isinstance(outcome, Failed):
                mark_junit(outcome)
            yield outcome

    def write_index(self, outcomes: Sequence[Outcome]) -> Path | None:
        order = {config: at for at, config in enumerate(self.configs)}
        outcomes = sorted(outcomes, key=lambda outcome: order[outcome.config or Path()])
        page = write_index(self._index_folder([outcome.folder for outcome in outcomes]), outcomes)
        refresh_indexes(outcomes, page)
        return page

    def _index_folder(self, reports: Sequence[Path]) -> Path:
        """Beside the reports where they share a folder, and else `reports` beside the first config."""
        parents = {Path(os.path.abspath(report)).parent for report in reports}
        return parents.pop() if len(parents) == 1 else Path(os.path.abspath(self.configs[0].parent / "reports"))

    def _outcomes(self) -> Iterator[Outcome]:
        jobs, failures = [], []
        for config in self.configs:
            out = self.out / config.stem if self.out else None
            try:
                jobs.append(Job.of(read_project(config, vocabulary(), self.settings), config, out, self.formats))
            except Exception as error:
                failures.append(Failed.of(config, out or folder_of_broken(config, self.settings), error))
        yield from failures
        index_folder = self._index_folder([own.folder for own in jobs] + [own.folder for own in failures])
        yield from self._checked([replace(job, index=link_to_index(job.folder, index_folder)) for job in jobs])

    def _checked(self, jobs: Sequence[Job]) -> Iterator[Outcome]:
        """Refusals and unchanged reports are found here, before any worker has to start."""
        inputs = Inputs(path for job in jobs for path in job.sources)
        writers = defaultdict(list)
        for job in jobs:
            writers[os.path.realpath(job.folder)].append(str(job.config))
        pending = []
        for job in jobs:
            try:
                _refuse_sharing(job.folder, writers[os.path.realpath(job.folder)])
                job.refuse_overwrite(inputs)
                outcome: Outcome | None = None if self.force else job.unchanged()
            except Exception as error:
                outcome = Failed.of(job.config, job.folder, error)
            if outcome:
                yield outcome
            else:
                pending.append(replace(job, read_by_others=_outputs_read(job.folder, inputs)))
        yield from self._in_workers(deque(pending))

    def _in_workers(self, pending: deque[Job]) -> Iterator[Outcome]:
        """Each worker has a pool of its own: a process that dies takes one report with it, not the others'."""
        running: dict[Future[Outcome], tuple[Job, ProcessPoolExecutor]] = {}
        idle: list[ProcessPoolExecutor] = []
        try:
            while pending or running:
                while pending and len(running) < self.workers:
                    pool, job = idle.pop() if idle else self._pool(), pending.popleft()
                    running[pool.submit(_build, job, self.force)] = (job, pool)
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    job, pool = running.pop(future)
                    try:
                        outcome = future.result()
                        idle.append(pool)
                    except BrokenProcessPool:
                        died = ReporterError("its worker process died, perhaps for lack of memory. Try fewer --jobs.")
                        outcome = Failed.of(job.config, job.folder, died)
                    yield outcome
        finally:
            for pool in [*idle, *(pool for _, pool in running.values())]:
                pool.shutdown(cancel_futures=True)

    def _pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker, (self.prepare_worker,))


def _outputs_read(folder: Path, inputs: Inputs) -> list[Path]:
    stamp = Stamp.read(folder)
    return [folder / name for name in stamp.outputs if folder / name in inputs] if stamp else []


def _refuse_sharing(folder: Path, configs: Sequence[str]) -> None:
    if len(configs) > 1:
        raise InputError(
            f"{listing(configs)} would {'both' if len(configs) == 2 else 'all'} write to {folder}. "
            "Rename them, or give each its own `output.dir`."
        )


def _start_worker(prepare: Callable[[], None]) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(3)

    Thread(target=leave_with_parent, daemon=True).start()
    prepare()


def _build(job: Job, force: bool) -> Outcome:
    try:
        return replace(job.run(force), results=None)
    except Exception as error:
        return Failed.of(job.config, job.folder, error)
