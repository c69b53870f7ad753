"""The walk-through and the recipes work when a reader types them, and print what the pages quote.

On those pages an `sh` block has a command on each line, which exits with 0 unless its comment says `exits with N`. A
`text` block right after it quotes the output, with `...` for what is left out. A block marked `file=NAME` or
`append=NAME` is what the reader saves.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

import reporter
from tests.conftest import ROOT

BLOCK = re.compile(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?")
WALKTHROUGH = (ROOT / "docs/walkthrough.md").read_text(encoding="utf-8")
RECIPES = (ROOT / "docs/recipes.md").read_text(encoding="utf-8").split("\n## ")[1:]


class Reader:
    """Someone with a shell in a clone."""

    def __init__(self, folder):
        shutil.copytree(ROOT / "configs", folder / "configs", ignore=shutil.ignore_patterns("reports"))
        self.folder = folder

    def save(self, mark, text):
        action, name = mark.split("=")
        with (self.folder / name).open({"file": "w", "append": "a"}[action], encoding="utf-8") as file:
            file.write(text)

    def type(self, command):
        """Returns what the command prints."""
        if command.startswith("cd "):
            self.folder /= command.removeprefix("cd ")
            return ""
        python = shlex.quote(sys.executable)
        done = subprocess.run(
            ["sh", "-ec", f'python() {{ {python} "$@"; }}\nreporter() {{ python -m reporter "$@"; }}\n{command}'],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(ROOT)},
            capture_output=True,
            encoding="utf-8",
        )
        stated = re.search(r"# exits with (\d)", command)
        assert done.returncode == (int(stated[1]) if stated else 0), f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout + done.stderr


def assert_quoted(quote, output):
    """Each passage is there, in order, however its lines are broken."""
    rest = " ".join(output.split())
    for passage in re.split(r"(?m)^\.\.\.$", quote):
        words = " ".join(passage.split())
        assert words in rest, f"The page says:\n{passage}\nThe commands print:\n{output}"
        rest = rest.partition(words)[2]


@pytest.mark.parametrize("page", [WALKTHROUGH, *RECIPES], ids=lambda page: page.partition("\n")[0].strip("# "))
def test_the_commands_do_what_the_page_says(tmp_path, page):
    reader, quotes = Reader(tmp_path), 0
    for language, mark, code, quote in BLOCK.findall(page):
        if mark:
            reader.save(mark, code)
            continue
        assert language == "sh", f"Nothing checks this block:\n{code}"
        output = "".join(map(reader.type, code.replace("\\\n", "").splitlines()))
        if quote:
            assert_quoted(quote, output)
            quotes += 1
    assert quotes


def test_the_manual_names_every_key_of_results_json():
    page = (ROOT / "docs/reports.md").read_text(encoding="utf-8").partition("## results.json")[2].partition("\n## ")[0]
    results = reporter.evaluate({"m": [1.5, 2.5]}, truth=[1.25, 2.25])
    assert [key for key in results.as_dict() if f"`{key}`" not in page] == []
    assert set(json.loads(BLOCK.findall(page)[0][2])) == set(results.metrics[0])


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [path.name for path in (ROOT / "docs").glob("*.md") if f"(docs/{path.name}) |" not in readme] == []


@pytest.mark.parametrize("path", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda path: path.name)
def test_links_lead_to_headings(path):
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\(([\w/.]*)#([\w-]+)\)", path.read_text(encoding="utf-8"))
    assert [link for link in links if link[1] not in anchors(path.parent / (link[0] or path.name))] == []
