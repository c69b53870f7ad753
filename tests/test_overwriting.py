"""A build replaces only what reporter wrote, and keeps nothing green that no longer is."""

import os
import re
import shutil
import stat
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import reporter
from reporter.cli import main
from reporter.report.outputs.formats import FILES
from tests.conftest import ROOT

RIGHT = "id,y_true,y_pred\n1,1,1\n2,0,0\n3,0,0\n"
WRONG = "id,y_true,y_pred\n1,1,0\n2,0,1\n3,0,0\n"
GATED = "models: [{}.csv]\ngates: [{{metric: accuracy, min: 0.9}}]\n"
RELEASED = ROOT / "tests/stored/site-0.2"
THEIRS = {
    "html": "<!DOCTYPE html><title>Mine</title>",
    "pdf": "%PDF-1.7\n1 0 obj\n<</Creator (LaTeX)>>",
    "json": '{"format_version": 1, "accuracy": 0.9}',
    "md": "## My summary\n\n2 models are good.\n",
    "tex": "\\begin{tabular}{ll}\n",
    "csv": '"model","metric","value"\n"a","f1",0.5\n',
    "junit": '<?xml version="1.0" encoding="utf-8"?>\n<testsuites><testsuite name="pytest" errors="0"/></testsuites>',
}


@pytest.fixture(autouse=True)
def configs(work):
    for name in "rs":
        work.write(f"{name}.csv", RIGHT)
        work.write(f"{name}.yaml", GATED.format(name))


def build(*arguments, formats="json,junit"):
    return main(["build", *arguments, "--format", formats, "--jobs", "1"])


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", THEIRS)
def test_a_file_of_the_user_is_refused_by_name(work, capsys, kind):
    results = reporter.build("r.yaml", "saved", "json")
    work.write(FILES[kind], THEIRS[kind])
    before = files_in(work.folder)
    formats = ",".join(THEIRS) if kind == "pdf" else f"html,json,md,{kind}"
    assert build("r.yaml", "--out", ".", "--force", formats=formats) == 2
    assert main(["render", "saved/results.json", "--out", ".", "--format", kind]) == 2
    assert capsys.readouterr().err.count(f"{FILES[kind]}: reporter did not write this") == 2
    with pytest.raises(reporter.InputError, match=FILES[kind]):
        results.save(".", kind)
    assert files_in(work.folder) == before


def test_a_file_that_the_user_put_in_place_of_an_output_is_refused(work):
    build("r.yaml")
    path = work.write("reports/r/results.json", THEIRS["json"])
    assert (build("r.yaml"), path.read_text()) == (2, THEIRS["json"])


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_outputs_of_the_last_release_are_replaced_without_their_stamp(work, line_end):
    out = shutil.copytree(RELEASED / "r", work.folder / "out", ignore=shutil.ignore_patterns(".*"))
    for path in out.iterdir():
        if path.suffix != ".pdf":
            path.write_bytes(path.read_bytes().replace(b"\n", line_end))
    before = files_in(out)
    assert build("r.yaml", "--out", "out", formats="html,pdf,json,md,csv,junit") == 0
    assert all(path.read_bytes() != data for path, data in before.items())


def test_every_format_is_known_again_without_the_stamp(work):
    work.write("r.csv", "y_true,y_score\n1,0.9\n0,0.2\n0,0.4\n")
    work.write("own/report.html", "<p>{{ results.title }}</p>")
    results = reporter.build("r.yaml", "out", list(FILES))
    (work.folder / "out/.reporter.json").unlink()
    replace(results, title="Second", templates=work.folder / "own").save("out", list(FILES))
    assert b"<p>Second</p>" in (work.folder / "out/report.html").read_bytes()
    assert build("r.yaml", "--out", "out", formats=",".join(FILES)) == 0


def test_figures_are_skipped_replaced_and_cleared_like_other_outputs(work, capsys):
    work.write("r.csv", "y_true,y_score\n1,0.9\n0,0.2\n0,0.4\n1,0.3\n")
    work.write("r.yaml", "models: [r.csv]\noutput: {dir: out, sections: [ranking]}")
    theirs = work.write("out/figures/mine.svg", "<svg/>")
    build("r.yaml", formats="figures")
    figure = next(path for path in theirs.parent.glob("*.png"))
    build("r.yaml", formats="figures")
    assert "Unchanged: out/figures\n" in capsys.readouterr().out
    figure.write_text("a photo")
    assert (build("r.yaml", formats="figures"), figure.read_text()) == (2, "a photo")
    figure.unlink()
    assert (build("r.yaml", formats="figures"), figure.exists()) == (0, True)
    build("r.yaml", "--set", "title=New", formats="json")
    assert list(theirs.parent.iterdir()) == [theirs]


def test_a_rebuild_keeps_permissions(work):
    build("r.yaml")
    path = work.folder / "reports/r/results.json"
    path.chmod(0o600)
    os.utime(path, (0, 0))
    build("r.yaml", "--force")
    assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_mtime > 0) == (0o600, True)
    reporter.load(path).save(path.parent, "json")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("key", ["output: {dir: parts/out}", "history: parts/history", "history: link/history"])
@pytest.mark.parametrize("reader", "rs")
def test_nothing_is_written_into_a_folder_that_is_read(work, capsys, key, reader):
    work.write("parts/0.csv", RIGHT)
    (work.folder / "link").symlink_to("parts")
    work.write("s.yaml", "models: [parts]")
    work.write("r.yaml", f"models: [{'parts' if reader == 'r' else 'r.csv'}]\ntask: binary\nprimary_metric: f1\n{key}")
    assert (build("r.yaml") if reader == "r" else build("r.yaml", "s.yaml")) == 2
    assert "would lie in parts" in capsys.readouterr().err
    assert os.listdir(work.folder / "parts") == ["0.csv"]


def test_one_report_of_a_batch_spares_the_input_of_another(work, capsys):
    build("r.yaml", formats="html")
    page = (work.folder / "reports/r/report.html").read_bytes()
    work.write("s.yaml", "models: [s.csv]\noutput: {templates: reports/r}")
    work.write("r.csv", WRONG)
    assert build("r.yaml", "s.yaml", formats="html") == 2
    assert "report.html is an input" in capsys.readouterr().err
    assert build("r.yaml", "s.yaml", formats="json") == 1
    assert (work.folder / "reports/r/report.html").read_bytes() == page


def test_an_edit_behind_a_linked_folder_rebuilds(work):
    work.write("own/report.html", '{% include "parts/text.html" %}')
    work.write("shared/text.html", "one")
    (work.folder / "own/parts").symlink_to("../shared")
    (work.folder / "shared/loop").symlink_to("../own")
    work.write("r.yaml", "models: [r.csv]\noutput: {templates: own}")
    build("r.yaml", formats="html")
    work.write("shared/text.html", "two")
    build("r.yaml", formats="html")
    assert "two" in (work.folder / "reports/r/report.html").read_text()


def test_a_metadata_file_is_an_input(work, capsys):
    for name in "ab":
        work.write(f"runs/{name}/test.csv", RIGHT)
        work.write(f"runs/{name}/params.json", '{"depth": 1}')
    work.write("r.yaml", "models: [{path: 'runs/{model}/test.csv', metadata: 'runs/{model}/params.json'}]")
    assert [(build("r.yaml"), "Unchanged" in capsys.readouterr().out) for _ in range(2)] == [(0, False), (0, True)]
    work.write("runs/a/params.json", '{"depth": 2}')
    assert reporter.build("r.yaml", formats="json").models[0]["metadata"] == {"depth": 2}


def test_a_key_set_to_its_default_rebuilds(work):
    work.write("r.csv", "1,1\n0,0\n1,0\n")
    work.write("r.yaml", "models: [r.csv]\nread: {header: false}\ncolumns: {actual: 1, predicted: 2}")
    assert build("r.yaml") == 0
    work.write("r.yaml", "models: [{path: r.csv, read: {header: true}}]\nread: {header: false}")
    assert build("r.yaml", "--set", "columns={actual: 1, predicted: 2}") == 2


def junit(path):
    root = ElementTree.parse(path).getroot()
    return [int(root.get(key)) for key in ("tests", "failures", "errors")]


def test_junit_has_a_test_without_gates(work):
    work.write("r.yaml", "models: [r.csv]")
    build("r.yaml")
    assert junit("reports/r/junit.xml") == [1, 0, 0]


def test_an_unjudged_gate_passes_nowhere(work, capsys):
    work.write("r.csv", "y_true,y_pred,shop\n1,1,a\n0,0,a\n1,1,b\n0,0,b\n")
    work.write("r.yaml", "models: [r.csv]\ngates: [{metric: accuracy, min: 0.5, slice: shop}]")
    for arguments in (["r.yaml"], ["r.yaml", "s.yaml"]):
        assert build(*arguments) == 1
        assert "Gate unjudged: " in capsys.readouterr().out
    assert junit("reports/r/junit.xml") == [2, 1, 0]
    assert index_rows(work)["r.yaml"] == ("fail", "1 of 1 gate unjudged")


@pytest.mark.parametrize("batch", [[], ["s.yaml"]])
@pytest.mark.parametrize(
    ("name", "spoiled", "words"),
    [
        ("r.csv", "id,y_true,y_pred\n", "r.csv"),
        ("r.yaml", "modles: [r.csv]\noutput: {dir: site}", "modles"),
        ("r.yaml", "models: [r.csv\noutput:\n  dir: site\n", "not valid YAML"),
    ],
)
def test_an_error_goes_into_junit_and_the_report_stays(work, batch, name, spoiled, words):
    work.write("r.yaml", GATED.format("r") + "output: {dir: site}")
    build("r.yaml")
    before, whole = files_in(work.folder / "site"), (work.folder / name).read_bytes()
    work.write(name, spoiled)
    assert build("r.yaml", *batch) == 2
    assert junit("site/junit.xml") == [1, 0, 1]
    assert words in ElementTree.parse("site/junit.xml").find(".//error").get("message")
    assert [path.name for path, data in files_in(work.folder / "site").items() if data != before[path]] == ["junit.xml"]
    work.write(name, whole)
    assert (build("r.yaml"), junit("site/junit.xml")) == (0, [2, 0, 0])


def test_a_full_disk_leaves_no_green_junit(work):
    reporter.build("r.yaml", formats="json,junit")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert work.run("build", "r.yaml", "--force", "--format", "json,junit", before=limit).returncode == 3
    assert [path.name for path in (work.folder / "reports/r").glob("[!.]*")] == ["results.json"]


def index_rows(work):
    """By config: the class and the text of its cell on gates."""
    page = (work.folder / "reports/index.html").read_text(encoding="utf-8")
    rows = re.findall(r'(?s)<small>(\w+\.yaml)</small>.*?<td class="(fail|pass|faint)">(.*?)</td>', page)
    return {config: (mark, text) for config, mark, text in rows}


def test_the_index_follows_every_build(work, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    green, broken = ("pass", "1 gate passed"), ("fail", "not built")
    work.write("t.yaml", "models: [absent.csv]")
    build(".")
    assert index_rows(work) == {"r.yaml": green, "s.yaml": green, "t.yaml": broken}
    assert "built 2023-11-14 22:13 UTC" in (work.folder / "reports/index.html").read_text(encoding="utf-8")
    work.write("r.csv", WRONG)
    reporter.build("r.yaml", formats="json")
    work.write("s.csv", "")
    build("s.yaml")
    assert index_rows(work) == {"r.yaml": ("fail", "1 of 1 gate failed"), "s.yaml": broken, "t.yaml": broken}
    work.write("s.csv", RIGHT)
    work.write("u.yaml", GATED.format("s"))
    (work.folder / "t.yaml").unlink()
    build("s.yaml", "u.yaml")
    assert index_rows(work) == {"r.yaml": ("fail", "1 of 1 gate failed"), "s.yaml": green, "u.yaml": green}
    shutil.rmtree(work.folder / "reports/r")
    build("s.yaml")
    assert list(index_rows(work)) == ["s.yaml", "u.yaml"]


def test_an_index_of_the_last_release_keeps_its_reports(work):
    shutil.copytree(RELEASED, work.folder / "reports")
    work.write("s.csv", WRONG)
    build("s.yaml")
    assert index_rows(work) == {"r.yaml": ("pass", "1 gate passed"), "s.yaml": ("fail", "1 of 1 gate failed")}
