"""`reporter init`: a short commented config, from what the files hold."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from reporter.analysis.choose import choose
from reporter.config.locations import is_url
from reporter.config.project import Project
from reporter.config.yaml_text import flow
from reporter.core.parts import Engine
from reporter.data import conventions
from reporter.data.classes import is_number
from reporter.data.load import Loaded, load
from reporter.tasks.load import load_study

MAX_SUGGESTED = 4
COMMENTS = {
    "title": "",
    "task": "regression, binary, multiclass or multilabel",
    "truth": "the actual values",
    "columns": "also: weight, cluster (rows that belong together), fold, time",
    "positive": "the class to find",
    "baseline": "the others are tested against this model",
    "primary_metric": "ranks the models",
}


def starter_config(project: Project, folder: Path) -> str:
    """`folder` is where the config will be; its paths are relative to that."""
    with np.errstate(all="ignore"):
        loaded = load(project, Engine())
    study = load_study(project, Engine())
    primary = choose(project, study, next(study.test_sets[0].samples())).primary
    given, problem = project.document.value, loaded.problem

    def path(address: str) -> str:
        return address if is_url(address) else Path(os.path.relpath(address, folder)).as_posix()

    keys: dict[str, Any] = {"title": project.config.title, "task": problem.task}
    if project.truth:
        keys["truth"] = path(project.truth.location.address)
    keys["columns"] = _common_columns(loaded, project) | given.get("columns", {})
    if problem.task == "binary":
        keys["positive"] = problem.classes[problem.positive]
    keys["models"] = [
        {"name": model.name, "path": path(model.location.address)}
        | model.settings.model_dump(include={"columns", "read", "threshold", "scale"}, exclude_unset=True)
        for model in project.models
    ]
    for entry, own in zip(keys["models"], loaded.outputs, strict=True):
        if own.score and "score" not in keys["columns"] and "predicted" in keys["columns"]:
            entry["columns"] = {"score": own.score} | entry.get("columns", {})
    if len(project.models) > 1:
        keys["baseline"] = project.models[project.baseline].name
    keys["primary_metric"] = primary.id
    keys |= {key: value for key, value in given.items() if key not in keys}

    lines = ["# Build with `reporter build`. Paths are relative to this file; `reporter schema` lists every key."]
    for key, value in keys.items():
        if key == "models":
            lines += ["models:", *(f"  - {flow(model)}" for model in value)]
        elif value:
            lines.append(
                f"{f'{key}: {flow(value)}':<40}  # {COMMENTS[key]}" if COMMENTS.get(key) else f"{key}: {flow(value)}"
            )
    lines.append("")
    if "slices" not in keys and (suggested := list(_sliceable(loaded))[:MAX_SUGGESTED]):
        lines += ["# Results for each group; `slices: auto` searches for weak groups.", f"# slices: {flow(suggested)}"]
    if "gates" not in keys:
        rule = (
            "max_regression: 0" if len(project.models) > 1 else "min: 0.8" if primary.better == "higher" else "max: 1"
        )
        lines += ["# A failed gate gives exit code 1.", f"# gates: [{{metric: {primary.id}, {rule}}}]"]
    return "\n".join(lines).rstrip() + "\n"


def _common_columns(loaded: Loaded, project: Project) -> dict[str, Any]:
    """The roles that have the same column in every file. The rest is found again at each build."""
    if loaded.problem.task == "multilabel":
        return {}
    roles = [source.roles for source in loaded.sources]
    found = {
        "id": [own.id for own in roles],
        "actual": [own.actual for own in (roles[:1] if project.truth else roles)],
        "predicted": [own.predicted for own in loaded.outputs],
        "score": [[own.score] if own.score else [] for own in loaded.outputs],
    }
    return {role: each[0][0] for role, each in found.items() if len(each[0]) == 1 and each.count(each[0]) == len(each)}


def _sliceable(loaded: Loaded) -> Iterator[str]:
    """Columns with a few repeated values, and then numeric ones."""
    kinds: dict[str, bool] = {}
    for source in loaded.sources[:2]:
        for name, values in source.open(0)[0].head.items():
            spare = name not in source.roles.assigned and conventions.is_feature(name)
            distinct = set(values) - {""}
            if spare and (few := 1 < len(distinct) <= min(20, len(values) / 2)) | (
                len(distinct) > 20 and all(map(is_number, distinct))
            ):
                kinds.setdefault(name, few)
    return iter(sorted(kinds, key=lambda name: not kinds[name]))
