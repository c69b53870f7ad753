"""The command line. Anything heavy is imported by the command that needs it."""

import argparse
import gc
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from reporter.core import forks
from reporter.errors import InputError, ReporterError, describe
from reporter.jobs import terminal
from reporter.jobs.flags import add_flags, project_from_flags
from reporter.jobs.terminal import Progress, complain, say
from reporter.version import VERSION

if TYPE_CHECKING:
    from reporter.config.project import Project

EXIT_CODES = "exit codes: 0 built, 1 a gate does not pass, 2 bad config or input, 3 anything else"


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        "reporter", description="Compare models from their prediction files.", epilog=EXIT_CODES
    )
    root.add_argument("--version", action="version", version=f"reporter {VERSION}")
    root.add_argument("--debug", action="store_true", help="show tracebacks")
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Callable[[argparse.Namespace], int]) -> argparse.ArgumentParser:
        sub = commands.add_parser(action.__name__, help=action.__doc__, description=action.__doc__, epilog=EXIT_CODES)
        sub.add_argument("--debug", action="store_true", default=argparse.SUPPRESS, help="show tracebacks")
        sub.set_defaults(action=action)
        return sub

    building, comparing, starting, checking, rendering, _ = map(command, (build, compare, init, check, render, schema))
    for sub in (building, checking):
        sub.add_argument("configs", nargs="+", type=Path, metavar="CONFIG", help="a YAML config, or a folder of them")
    rendering.add_argument("results", type=Path, metavar="RESULTS", help="a results.json")
    rendering.add_argument("--templates", type=Path, metavar="DIR", help="template overrides")
    starting.add_argument("--out", type=Path, default=Path("report.yaml"), metavar="FILE", help="default: report.yaml")
    for sub in (building, comparing, rendering):
        sub.add_argument("--out", type=Path, metavar="DIR", help="the report's folder")
        sub.add_argument("--format", metavar="LIST", help="any of html,pdf,json,md,csv,junit,tex,figures")
    for sub in (building, comparing):
        sub.add_argument("--force", action="store_true", help="build even if nothing changed")
    building.add_argument("--jobs", "-j", type=int, metavar="N", help="worker processes (default: the cores, up to 8)")
    for sub in (comparing, starting):
        add_flags(sub)
    for sub in (building, comparing, starting, checking):
        sub.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="set a config key, such as confidence=0.9"
        )
        sub.add_argument(
            "--as-of", dest="set", action="append", type="as_of={}".format, metavar="DATE", help="the date of the data"
        )
    return root


def build(args: argparse.Namespace) -> int:
    """Build each config's report."""
    if len(args.configs) > 1 or args.configs[0].is_dir():
        return _build_many(args)
    _prepare_drawing(args)
    from reporter.config.project import read_project
    from reporter.tasks.registry import vocabulary

    return _build_one(lambda: read_project(args.configs[0], vocabulary(), args.set), args.configs[0], args)


def compare(args: argparse.Namespace) -> int:
    """Build a report from prediction files, with no config."""
    _prepare_drawing(args)
    return _build_one(lambda: project_from_flags(args), None, args)


def init(args: argparse.Namespace) -> int:
    """Write a commented config from what the files hold."""
    if args.out.exists():
        raise InputError(f"{args.out} exists and is left as it is. Name another file with --out.")
    from reporter.jobs.starter import starter_config

    text = starter_config(project_from_flags(args), args.out.absolute().parent)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with args.out.open("x", encoding="utf-8") as file:
        file.write(text)
    say(f"{text}\nWrote {args.out}. Next: reporter build {args.out}")
    return 0


def check(args: argparse.Namespace) -> int:
    """Validate configs and their data, and write nothing."""
    from reporter.config.project import read_project
    from reporter.jobs.batch import find_configs
    from reporter.jobs.job import evaluate
    from reporter.tasks.registry import vocabulary

    def check_one(config: Path) -> int:
        terminal.show_reading(config, evaluate(read_project(config, vocabulary(), args.set), progress=Progress()))
        return 0

    return max(_guarded(partial(check_one, config), args.debug) for config in find_configs(args.configs))


def render(args: argparse.Namespace) -> int:
    """Render saved results again, without the prediction files."""
    from reporter.api import load
    from reporter.jobs.failure import failure_shown
    from reporter.jobs.summary import gate_messages
    from reporter.report.outputs.formats import FILES, parse_formats

    formats, folder = parse_formats(args.format or "html,pdf"), args.out or args.results.parent
    if (folder / FILES["json"]).resolve() == args.results.resolve():
        formats = [name for name in formats if name != "json"] or formats
    with failure_shown(None, folder, ()) if "junit" in formats else nullcontext():
        if args.templates and not args.templates.is_dir():
            raise InputError(f"--templates: {args.templates} is no folder. Check the path.")
        results = replace(load(args.results), templates=args.templates, sources=[args.results])
        files = results.save(folder, formats)
    terminal.show_gates(gate_messages(results, "failed"), gate_messages(results, "unjudged"))
    terminal.show_files("Wrote", folder, files)
    return 0 if results.passed else 1


def schema(args: argparse.Namespace) -> int:
    """Print the config's JSON Schema, for editors."""
    import json

    from reporter.config.keys import Config

    keys = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}
    return 0 if say(json.dumps(keys, indent=2)) else ReporterError.exit_code


def _prepare_drawing(args: argparse.Namespace) -> None:
    """matplotlib takes as long to import as a small report takes to evaluate, so both happen at once."""
    if any(name in (args.format or "html").lower() for name in ("html", "pdf")):
        forks.prepare("reporter.report.drawing", "warm_up")


def _build_one(read: Callable[[], "Project"], config: Path | None, args: argparse.Namespace) -> int:
    from reporter.jobs.failure import failure_shown
    from reporter.jobs.index import refresh_indexes
    from reporter.jobs.job import Job

    with failure_shown(config, args.out, args.set):
        built = Job.of(read(), config, args.out, args.format).run(args.force, Progress())
    refresh_indexes([built])
    terminal.show_built(built)
    return built.exit_code


def _build_many(args: argparse.Namespace) -> int:
    from reporter.jobs.batch import Batch, find_configs
    from reporter.jobs.summary import tally_of

    if args.jobs is not None and args.jobs < 1:
        raise InputError(f"--jobs: found {args.jobs}; use 1 or more.")
    workers = args.jobs or min(os.cpu_count() or 1, 8)
    batch = Batch(find_configs(args.configs), args.out, args.format, args.set, args.force, workers, _prepare_process)
    outcomes = []
    for outcome in batch.run():
        outcomes.append(outcome)
        terminal.show_in_batch(outcome, f"{len(outcomes)}/{len(batch.configs)}", args.debug)
    say(tally_of(outcomes))
    if index := batch.write_index(outcomes):
        say(f"Wrote {terminal.short_path(index)}")
    return max(outcome.exit_code for outcome in outcomes)


def _guarded(action: Callable[[], int], debug: bool) -> int:
    """Python ends with 1 on an error that nothing catches, and here 1 means a gate."""
    try:
        return action()
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in a library's Rust, or its call of sys.exit, is no Exception
        message, code = describe(error)
        complain(f"{message}\n{traceback.format_exc()}" if debug else message)
        return code


def main(arguments: Sequence[str] | None = None) -> int:
    args = parser().parse_args(arguments)
    return _guarded(lambda: args.action(args), args.debug)


def _prepare_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here multiplies matrices, and its threads spin
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every package's metadata
    os.environ.pop("MPLBACKEND", None)
    gc.set_threshold(200_000, 20, 50)


def run() -> None:
    """The `reporter` command."""
    _prepare_process()
    forks.allow_forks()
    warnings.showwarning = lambda message, *_, **__: complain(str(message), "warning")
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        code = main()
    except KeyboardInterrupt:
        code = 130
    except MemoryError:  # even for a message
        code = ReporterError.exit_code
    gc.freeze()  # or the interpreter would walk every object once more on its way out
    sys.exit(code)
