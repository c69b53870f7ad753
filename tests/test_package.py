"""What users install."""

import subprocess
import sys
import zipfile

from tests.conftest import ROOT


def test_the_wheel_holds_every_file_and_builds_a_report_outside_the_checkout(work, monkeypatch):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", work.folder], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(work.folder.glob("*.whl"))) as wheel:
        wheel.extractall(work.folder / "site")
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    code = [path.relative_to(ROOT).as_posix() for path in (ROOT / "reporter").rglob("*.py")]
    templates = [f"reporter/templates/{path.name}" for path in (ROOT / "templates").glob("[!.]*")]
    assert shipped == {*code, *templates, "reporter/py.typed"}

    monkeypatch.setenv("PYTHONPATH", str(work.folder / "site"))
    where = "from reporter.report.outputs.html import TEMPLATES; print(TEMPLATES)"
    done = work.run("build", ROOT / "configs/multiclass.yaml", "--out", "out", "--format", "html", before=where)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(work.folder / "site"))


def test_requests_accepts_the_chardet_that_is_installed():
    done = subprocess.run([sys.executable, "-c", "import requests"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
