"""Rewrite the tables in docs/ that come from the code: python -m scripts.reference"""

import re
from pathlib import Path

from reporter.config import keys as config
from reporter.data import conventions
from reporter.report import section_titles
from reporter.tasks.facts import FACTS
from reporter.tasks.forecast import metrics as forecast
from reporter.tasks.registry import TASKS

DOCS = Path(__file__).parents[1] / "docs"


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def keys(group):
    def default(field):
        if field.is_required():
            return "required"
        simple = isinstance(field.default, str | int | float | list) and field.default not in ("", [])
        return f"`{field.default}`".replace("'", "").replace("True", "true").replace("False", "false") * simple

    fields = getattr(config, group).model_fields.items()
    return table(
        ["Key", "Default", "Meaning"], [[f"`{f.alias or name}`", default(f), f.description] for name, f in fields]
    )


def metric_rows(metrics):
    return [[f"`{m.id}`", m.formula, f"{m.best:g}" if m.best else m.better, m.meaning] for m in metrics]


def forecasts():
    own = [m for m in forecast.METRICS if m.id not in forecast.OF_POINTS]
    return table(["Id", "Formula", "Best", "Meaning"], metric_rows([*own, *forecast.interval_metrics(80)]))


def metrics(*names):
    """Of the tasks named; with none, those of every task. With several, a column says which have each."""
    by_id = {m.id: m for m in ([m for name in names for m in TASKS[name].metrics] if names else FACTS)}
    rows = metric_rows(by_id.values())
    if len(names) < 2:
        return table(["Id", "Formula", "Best", "Meaning"], rows)
    for row, metric in zip(rows, by_id, strict=True):
        having = {name: m for name in names for m in TASKS[name].metrics if m.id == metric}
        row.append(", ".join(f"{name}\\*" if m.per_class else name for name, m in having.items()))
    return table(["Id", "Formula", "Best", "Meaning", "Tasks"], rows)


def sections():
    return table(
        ["Id", "Title"],
        [[f"`{name}`", title] for name, title in section_titles(task.presentation for task in TASKS.values()).items()],
    )


def columns():
    rows = [[role, code(names)] for role, names in conventions.NAMES.items()]
    rows.append(["probabilities", code(f"{prefix}{{class}}" for prefix in conventions.PROBABILITY_PREFIXES)])
    rows.append(["probabilities, where the labels match", code(conventions.LOOSE_PATTERNS)])
    for role, tiers in conventions.FORMS.items():
        rows.append([f"{role}, failing the names above", "; then ".join(map(code, tiers))])
    rows += [[f"multilabel {role}", code(patterns)] for role, patterns in conventions.LABEL_PATTERNS.items()]
    return table(["Role", "Names"], rows)


def refreshed(text):
    """Fill each `<!-- function argument -->` … `<!-- end -->` block."""

    def fill(match):
        function, *arguments = match[1].split()
        return f"<!-- {match[1]} -->\n{globals()[function](*arguments)}<!-- end -->"

    return re.sub(r"(?s)<!-- ([\w ]+) -->\n.*?<!-- end -->", fill, text)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
