"""junit.xml: a test for the build itself, and one for each gate."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reporter.core.text import printable
from reporter.results import Results
from reporter.results.rows import GateResult


def render_junit(results: Results) -> str:
    return _suite(results.title, [_build_test(), *map(_gate_test, results.gates)])


def render_junit_error(title: str, message: str) -> str:
    """What stands in for the gates when the report could not be built."""
    test = _build_test()
    SubElement(test, "error", message=printable(message)).text = printable(message)
    return _suite(title, [test])


def _build_test() -> Element:
    return Element("testcase", classname="reporter", name="The report is built")


def _gate_test(gate: GateResult) -> Element:
    """An unjudged gate is a failure, since CI systems show a skipped test as green."""
    name = gate["rule"] if gate["test_set"] is None else f"{gate['rule']} [{gate['test_set']}]"
    test = Element("testcase", classname=printable(gate["model"]), name=printable(name))
    message = printable(gate["message"])
    if gate["passed"]:
        SubElement(test, "system-out").text = message
    else:
        SubElement(test, "failure", message=message, type=gate["status"]).text = message
    return test


def _suite(title: str, tests: Sequence[Element]) -> str:
    counts = {
        "tests": str(len(tests)),
        "failures": str(sum(test.find("failure") is not None for test in tests)),
        "errors": str(sum(test.find("error") is not None for test in tests)),
    }
    root = Element("testsuites", counts)
    SubElement(root, "testsuite", counts, name=printable(title)).extend(tests)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n<!-- generator: reporter -->\n{tostring(root, "unicode")}\n'
