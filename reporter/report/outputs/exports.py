"""metrics.csv."""

import csv
import io
import json
import re
from typing import Any

from reporter.core.text import printable
from reporter.results import Results

COLUMNS = ("model", "metric", "class", "slice", "rows", "value", "low", "high", "reason", "test_set", "run", "run_sd")


def render_csv(results: Results) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    writer.writerows([_inert(dict(row)[column]) for column in COLUMNS] for row in results.metrics)
    return text.getvalue()


def _inert(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula. A label such as -1 needs none."""
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    runs = re.match(r"\s*[=+@＝＋－＠-]", value) and not re.fullmatch(r"-[\d.]+", value)
    return f"'{printable(value)}" if runs else printable(value)
