"""metrics.csv and junit.xml."""

import csv
import io
import json
import re
from typing import Any
from xml.etree import ElementTree

from reporter.core.text import printable
from reporter.results import Results

COLUMNS = ("model", "metric", "class", "slice", "rows", "value", "low", "high", "reason")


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
    return "'" * bool(runs) + printable(value)


def render_junit(results: Results) -> str:
    counts = {"tests": str(len(results.gates)), "failures": str(sum(not gate["passed"] for gate in results.gates))}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=printable(results.title), errors="0")
    for gate in results.gates:
        case = ElementTree.SubElement(
            suite, "testcase", classname=printable(gate["model"]), name=printable(gate["rule"])
        )
        message = printable(gate["message"])
        detail = (
            ElementTree.SubElement(case, "system-out")
            if gate["passed"]
            else ElementTree.SubElement(case, "failure", message=message)
        )
        detail.text = message
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
