"""The task that docs/architecture.md adds works through the command."""

import json
import math
import re

import pytest

from tests.conftest import ROOT


def test_a_task_is_one_value(work):
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    declaration = re.findall(r"(?s)```python\n(.*?)```", page)[-1]
    work.write("m.csv", "y_true,y_pred\n0,0.5\n2,1\n4,4\n1,2\n")
    work.write("r.yaml", "task: counts\nmodels: [m.csv]")
    assert work.run("build", "r.yaml", "--format", "html,json", before=declaration).returncode == 0
    stored = json.loads((work.folder / "reports/r/results.json").read_text(encoding="utf-8"))
    assert (stored["task"], stored["primary_metric"]) == ("counts", "deviance")
    by_row = [1, 2 * (2 * math.log(2) - 1), 0, 2 * (1 - math.log(2))]
    values = [row["value"] for row in stored["metrics"] if row["metric"] == "deviance"]
    assert values == [pytest.approx(sum(by_row) / 4)]
