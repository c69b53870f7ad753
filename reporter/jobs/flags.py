"""The flags of `compare` and `init`, which stand for the keys of a config."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reporter.errors import InputError

if TYPE_CHECKING:
    from reporter.config.project import Project

KEYS = {
    "truth": "a file of actual values",
    "task": "regression, binary, multiclass, multilabel, forecast or graded",
    "past": "for a forecast, a file of the series before it",
    "season": "for a forecast, the lag of the naive forecast",
    "positive": "the positive class",
    "baseline": "the model that the others are tested against",
    "primary_metric": "the metric that ranks the models",
    "missing": "refuse or drop",
    "decide_on": "the test set that gives the verdict, or all",
    "test_share": "with random splits, the share of the rows that is tested",
    "title": "the report's title",
}
LISTS = {
    "slices": ("--slice", "a column to slice by, or auto"),
    "pass_at": ("--pass-at", "adds the chance of a pass in this many attempts"),
    "ignore": ("--ignore", 'an actual value that means "not labelled"'),
}
ROLES = (
    *("id", "actual", "predicted", "score", "probabilities", "weight", "cluster", "fold", "time"),
    *("model", "run", "test_set", "series", "cutoff", "quantiles", "grades", "attempt"),
)
ROLES_OF_SEVERAL = ("id", "cluster", "fold", "series", "grades", "attempt")
ROLES_PER_MODEL = ("predicted", "score")


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="prediction files; the first is the baseline")
    for key, text in KEYS.items():
        parser.add_argument(_flag(key), help=text)
    for key, (flag, text) in LISTS.items():
        parser.add_argument(flag, dest=key, action="append", metavar="VALUE", help=f"{text}; repeatable")
    parser.add_argument("--where", action="append", metavar="COLUMN=VALUE", help="keep only such rows; repeatable")
    for role in ROLES:
        text = f"as columns.{role}"
        if role in ROLES_PER_MODEL:
            text += "; repeat it for a model per column"
        elif role in ROLES_OF_SEVERAL:
            text += "; repeatable"
        parser.add_argument(_flag(role), action="append", metavar="COLUMN", help=text)


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def project_from_flags(args: argparse.Namespace) -> "Project":
    from reporter.config.project import make_project
    from reporter.config.yaml_text import Document
    from reporter.tasks.registry import vocabulary

    flags = vars(args)
    others = {os.path.abspath(path) for path in (args.truth, args.past) if path}
    files = [path for path in args.files if os.path.abspath(path) not in others]
    models, columns = _models_and_columns(files or args.files, flags)
    keys = {"models": models, **{key: flags[key] for key in (*KEYS, *LISTS)}, "columns": columns}
    keys["where"] = _conditions(args.where or [])
    document = Document("the command line", {key: value for key, value in keys.items() if value})
    flagged = {*KEYS, *(f"columns.{role}" for role in ROLES)}
    return make_project(document, Path.cwd(), vocabulary(), args.set, flags=flagged)


def _conditions(texts: list[str]) -> dict[str, list[str]]:
    """Several values of one column are alternatives."""
    conditions: dict[str, list[str]] = {}
    for text in texts:
        column, equals, value = text.partition("=")
        if not (column and equals):
            raise InputError(f"--where {text}: write COLUMN=VALUE, such as --where epoch=10.")
        conditions.setdefault(column, []).append(value)
    return conditions


def _models_and_columns(files: list[str], flags: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """An empty name, as in `--id ''`, turns the guess of a role off."""
    models: list[Any] = files
    columns: dict[str, Any] = {}
    for role in (role for role in ROLES if flags[role]):
        names = [name for name in flags[role] if name not in ("", "[]")]
        if len(names) == 1:
            columns[role] = names[0]
        elif not names or role in ROLES_OF_SEVERAL:
            columns[role] = names
        elif role in ROLES_PER_MODEL and len(models) == 1:
            models = [{"path": files[0], "columns": {role: name}} for name in names]
        else:
            raise InputError(f"{_flag(role)} is given {len(names)} times. Give it once, or write a config.")
    return models, columns
