import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import reporter

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
ROOT = Path(__file__).parents[1]


class Workspace:
    """A folder to write files in and run reporter on, as a user would."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def build(self, config="models: [a.csv]", formats="json", **files):
        """`a="..."` writes a.csv."""
        for name, content in files.items():
            self.write(f"{name}.csv", content)
        return reporter.build(self.write("report.yaml", config), self.folder / "out", formats)

    def refusal(self, *args, **files):
        with pytest.raises(reporter.InputError) as caught:
            self.build(*args, **files)
        assert not (self.folder / "out").exists()
        return str(caught.value)

    def start(self, *arguments, before="", **options):
        """`before` is Python to run in the process first."""
        command = [sys.executable, "-c", f"{before}\nfrom reporter.cli import run; run()", *map(str, arguments)]
        return subprocess.Popen(command, **{"cwd": self.folder, "stdout": -1, "stderr": -1, "text": True, **options})

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=240)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return Workspace(tmp_path)
