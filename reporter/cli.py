"""The command line. Anything heavy is imported by the command that needs it."""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reporter.errors import InputError, describe
from reporter.jobs.terminal import Progress, complain, say, show_results, shown
from reporter.version import VERSION

if TYPE_CHECKING:
    from reporter.config.project import Project
    from reporter.jobs.job import Built

EXIT_CODES = "exit codes: 0 built, 1 a gate fails, 2 bad config or input, 3 anything else"
KEY_FLAGS = {
    "truth": "a file of actual values",
    "task": "regression, binary, multiclass or multilabel",
    "positive": "the positive class",
    "baseline": "the model that the others are tested against",
    "primary_metric": "the metric that ranks the models",
    "missing": "refuse or drop",
    "title": "the report's title",
}
COLUMN_FLAGS = ("id", "actual", "predicted", "score", "probabilities", "weight", "cluster", "fold", "time")
SEVERAL, PER_MODEL = ("id", "cluster", "fold"), ("predicted", "score")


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
        sub.add_argument("--format", metavar="LIST", help="any of html,pdf,json,md,csv,junit")
    for sub in (building, comparing):
        sub.add_argument("--force", action="store_true", help="build even if nothing changed")
    building.add_argument("--jobs", "-j", type=int, metavar="N", help="worker processes (default: the cores, up to 8)")
    for sub in (comparing, starting):
        sub.add_argument("files", nargs="+", metavar="FILE", help="prediction files; the first is the baseline")
        for key, text in KEY_FLAGS.items():
            sub.add_argument(f"--{key.replace('_', '-')}", help=text)
        sub.add_argument("--slice", action="append", metavar="COLUMN", help="a column to slice by, or auto; repeatable")
        for role in COLUMN_FLAGS:
            more = "; repeat it for a model per column" * (role in PER_MODEL) + "; repeatable" * (role in SEVERAL)
            sub.add_argument(f"--{role}", action="append", metavar="COLUMN", help=f"as columns.{role}{more}")
    for sub in (building, comparing, starting, checking):
        sub.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="set a config key, such as confidence=0.9"
        )
    return root


def build(args: argparse.Namespace) -> int:
    """Build each config's report."""
    if len(args.configs) > 1 or args.configs[0].is_dir():
        return _build_many(args)
    from reporter.config.project import read_project

    return _build_one(read_project(args.configs[0], args.set), args.configs[0], args)


def compare(args: argparse.Namespace) -> int:
    """Build a report from prediction files, with no config."""
    return _build_one(_project_from_flags(args), None, args)


def init(args: argparse.Namespace) -> int:
    """Write a commented config from what the files hold."""
    if args.out.exists():
        raise InputError(f"{args.out} exists and is left as it is. Name another file with --out.")
    _skip_pandas()
    from reporter.jobs.starter import starter_config

    text = starter_config(_project_from_flags(args), args.out.absolute().parent)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with args.out.open("x", encoding="utf-8") as file:
        file.write(text)
    say(f"{text}\nWrote {args.out}. Next: reporter build {args.out}")
    return 0


def check(args: argparse.Namespace) -> int:
    """Validate configs and their data, and write nothing."""
    _skip_pandas()
    from reporter.config.project import read_project
    from reporter.core.text import count
    from reporter.jobs.batch import find_configs
    from reporter.jobs.job import evaluate

    def one(path: Path) -> int:
        results = evaluate(read_project(path, args.set), progress=Progress())
        notes = [f"{topic}: {text}" for topic, text in results.reading.items()] + [
            f"{m['name']}: {m['reading']}" for m in results.models
        ]
        say(
            "\n  ".join(
                [f"{path} is valid: {count(len(results.models), 'model')}, {count(results.rows, 'row')}.", *notes]
            )
        )
        return 0

    return max(_guarded(lambda: one(path), args.debug) for path in find_configs(args.configs))  # noqa: B023


def render(args: argparse.Namespace) -> int:
    """Render saved results again, without the prediction files."""
    from reporter.api import load
    from reporter.report.outputs.formats import FILES, parse_formats

    formats, folder = parse_formats(args.format or "html,pdf"), args.out or args.results.parent
    results = load(args.results)
    if args.templates and not args.templates.is_dir():
        raise InputError(f"--templates: {args.templates} is no folder. Check the path.")
    results = replace(results, templates=args.templates, sources=[args.results])
    if (folder / FILES["json"]).resolve() == args.results.resolve():
        formats = [name for name in formats if name != "json"] or formats
    for path in results.save(folder, formats):
        say(f"Wrote {shown(path)}")
    return int(not results.passed)


def schema(args: argparse.Namespace) -> int:
    """Print the config's JSON Schema, for editors."""
    import json

    from reporter.config.keys import Config

    say(json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}, indent=2))
    return 0


def _project_from_flags(args: argparse.Namespace) -> "Project":
    from reporter.config.project import make_project
    from reporter.config.yaml_text import Document

    flags = vars(args)
    files = [path for path in args.files if not (args.truth and os.path.abspath(path) == os.path.abspath(args.truth))]
    keys: dict[str, Any] = {
        "models": files or args.files,
        **{key: flags[key] for key in KEY_FLAGS},
        "slices": args.slice,
    }
    keys["columns"] = {}
    for role, names in ((role, flags[role]) for role in COLUMN_FLAGS if flags[role]):
        if len(names) == 1 or role in SEVERAL:
            keys["columns"][role] = names if len(names) > 1 else names[0]
        elif role in PER_MODEL and len(keys["models"]) == 1:
            keys["models"] = [{"path": keys["models"][0], "columns": {role: name}} for name in names]
        else:
            raise InputError(f"--{role} is given {len(names)} times. Give it once, or write a config.")
    return make_project(
        Document("the command line", {key: value for key, value in keys.items() if value}), Path.cwd(), args.set
    )


def _build_one(project: "Project", path: Path | None, args: argparse.Namespace) -> int:
    _skip_pandas()
    from reporter.jobs.job import Job

    built = Job.of(project, path, args.out, args.format).run(args.force, Progress())
    if built.results:
        show_results(built.results)
    else:
        say(f"{built.summary.verdict}.")
    _show_notes(built)
    for file in built.files:
        say(f"{'Wrote' if built.results else 'Unchanged:'} {shown(file)}")
    return int(bool(built.summary.failures))


def _show_notes(built: "Built", indent: str = "") -> None:
    for message in built.summary.failures:
        say(f"{indent}Gate failed: {message}")
    for message in built.summary.warnings:
        complain(message, "warning")
    for file in built.removed:
        say(f"{indent}Removed {shown(file)}, which showed earlier results")


def _build_many(args: argparse.Namespace) -> int:
    from itertools import chain

    from reporter.jobs.batch import Batch, find_configs, summarize

    if args.jobs is not None and args.jobs < 1:
        raise InputError(f"--jobs: found {args.jobs}; use 1 or more.")
    configs = find_configs(args.configs)
    batch = Batch(
        args.out,
        args.format,
        args.set,
        args.force,
        args.jobs or min(os.cpu_count() or 1, 8),
        args.debug,
        _prepare_worker,
    )
    jobs, failures = batch.plan(configs)
    outcomes = []
    for outcome in chain(failures, batch.run(jobs)):
        outcomes.append(outcome)
        start = f"[{len(outcomes)}/{len(configs)}] {outcome.config}"
        if outcome.built:
            say(
                f"{start}: {'unchanged' if outcome.skipped else 'built'} in {shown(outcome.built.files[0].parent)}, "
                f"{outcome.gates}. {outcome.built.summary.verdict}."
            )
            _show_notes(outcome.built, "  ")
        else:
            complain(f"{start}: {outcome.error}")
    outcomes.sort(key=lambda outcome: configs.index(outcome.config))
    say(summarize(outcomes))
    if index := batch.write_index(jobs, outcomes):
        say(f"Wrote {shown(index)}")
    return max(outcome.code for outcome in outcomes)


def _guarded(action: Callable[[], int], debug: bool) -> int:
    try:
        return action()
    except Exception as error:
        message, code = describe(error)
        if debug:
            sys.excepthook(type(error), error, error.__traceback__)
        complain(message)
        return code


def main(arguments: Sequence[str] | None = None) -> int:
    args = parser().parse_args(arguments)
    code = _guarded(lambda: args.action(args), args.debug)
    if code == 2 and args.action in (compare, init):
        complain(
            "without a config, give a key as a flag or with --set, as in --actual NAME or --set read.header=false.",
            "hint",
        )
    return code


def _skip_pandas() -> None:
    """PyArrow imports pandas on first use, only to check whether an argument is one of its types.

    A command never passes one, and the import is a fifth of a small build. PyArrow tries once, so let that try fail.
    """
    import pyarrow

    class NoPandas:
        def find_spec(self, name: str, *_: Any) -> None:
            if name == "pandas":
                raise ImportError(name)

    sys.meta_path.insert(0, finder := NoPandas())
    try:
        pyarrow.array([0])
    finally:
        sys.meta_path.remove(finder)


def _prepare_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here multiplies matrices, and its threads spin
    gc.set_threshold(200_000, 20, 50)


def _prepare_worker() -> None:
    _prepare_process()
    _skip_pandas()


def run() -> None:
    """The `reporter` command."""
    import warnings

    _prepare_process()
    warnings.showwarning = lambda message, *_, **__: complain(str(message), "warning")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        code = main()
    except KeyboardInterrupt:
        code = 130
    gc.freeze()  # or the interpreter would walk every object once more on its way out
    sys.exit(code)
