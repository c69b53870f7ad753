"""`reporter init`: a short commented config, from what the files hold."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from reporter.analysis.choose import choose
from reporter.config.locations import is_url
from reporter.config.patterns import is_pattern
from reporter.config.project import Project
from reporter.config.yaml_text import flow
from reporter.core.metric import Metric
from reporter.core.parts import Engine
from reporter.data.study import Study
from reporter.tasks.load import load_study
from reporter.tasks.registry import TASKS

MAX_SUGGESTED = 4
COMMENTS = {
    "task": ", ".join(TASKS),
    "truth": "the actual values",
    "columns": "also: weight, cluster (rows that belong together), fold, time",
    "positive": "the class to find",
    "baseline": "the others are tested against this model",
    "primary_metric": "ranks the models",
}


def starter_config(project: Project, folder: Path) -> str:
    """`folder` is where the config will be; its paths are relative to that."""
    with np.errstate(all="ignore"):
        study = load_study(project, Engine())
        sample = next(study.test_sets[0].samples())
    primary, given, problem = choose(project, study, sample).primary, project.document.value, sample.problem
    keys: dict[str, Any] = {"title": project.config.title, "task": study.task}
    for key in (key for key in ("truth", "past") if given.get(key)):
        entry = _entry(given[key], project.folder, folder)
        keys[key] = entry if len(entry) > 1 else entry["path"]
    keys["columns"] = {**study.columns, **given.get("columns", {})}
    if problem.positive is not None and len(study.test_sets) == 1:
        keys["positive"] = problem.classes[problem.positive]
    keys["models"] = _models(project, study, folder)
    if len(study.models) > 1 and "${" not in project.models[0].settings.path:  # its name is a piece of that value
        keys["baseline"] = study.baseline
    keys["primary_metric"] = primary.id
    keys |= {key: value for key, value in given.items() if key not in keys}

    lines = ["# Build with `reporter build`. Paths are relative to this file; `reporter schema` lists every key."]
    for key, value in keys.items():
        line = f"{key}: {flow(value)}"
        if key == "models":
            lines += ["models:", *(f"  - {flow(model)}" for model in value)]
        elif value:
            lines.append(f"{line:<40}  # {COMMENTS[key]}" if key in COMMENTS else line)
    return "\n".join([*lines, "", *_suggestions(keys, study, primary)]).rstrip() + "\n"


def _entry(typed: str | dict[str, Any], base: Path, folder: Path) -> dict[str, Any]:
    """Paths stay as typed where they hold a variable, whose value may be a secret."""
    entry = {"path": typed} if isinstance(typed, str) else dict(typed)
    for key in ("path", "metadata"):
        if isinstance(path := entry.get(key), str) and not (is_url(path) or path.startswith(("${", "~"))):
            entry[key] = Path(os.path.relpath(base / path, folder)).as_posix()
    return entry


def _models(project: Project, study: Study, folder: Path) -> list[dict[str, Any]]:
    """A file of one model gets its name written out, so that renaming the file leaves the name as it is."""
    typed, names = project.document.value["models"], {model.name for model in study.models}
    entries = [_entry(item, project.folder, folder) for item in ([typed] if isinstance(typed, str) else typed)]
    for item in project.models:
        path, at = item.settings.path, int(item.entry[1])
        if item.name in names and "${" not in path and not is_pattern(path, project.folder):
            entries[at] = {"name": item.name, **entries[at]}
    return entries


def _suggestions(keys: dict[str, Any], study: Study, primary: Metric) -> list[str]:
    lines = []
    if "slices" not in keys and study.sliceable:
        lines.append("# Results for each group; `slices: auto` searches for weak groups.")
        lines.append(f"# slices: {flow(list(study.sliceable[:MAX_SUGGESTED]))}")
    if "gates" not in keys:
        limit = "min: 0.8" if primary.better == "higher" else "max: 1"
        rule = "max_regression: 0" if len(study.models) > 1 else limit
        lines += ["# A failed gate gives exit code 1.", f"# gates: [{{metric: {flow(primary.id)}, {rule}}}]"]
    return lines
