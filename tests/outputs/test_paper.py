"""Tables and figures for a paper, and a user's own sections."""

import re
import shutil
import string
import subprocess

import matplotlib
import pandas as pd
import pypdf
import pytest
from PIL import Image

import reporter
from reporter.report.presentation import USER_SECTIONS
from tests.meaning.inputs import right_on
from tests.meaning.page import Page
from tests.meaning.test_binary import MODELS
from tests.shapes import SHAPES

NAMES = [
    string.punctuation,
    "[x] *y* --z",
    "\\end{table} %",
    "Größe ñandú łąka þ",
    "猫 кошка λ=0.1 😀",
    "_$x$",
    "a\x07b",
]


def compiled(folder):
    """The text of a document that holds the tables and loads nothing but booktabs."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdfLaTeX is not installed")
    (folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper"], cwd=folder, stdout=-1)
    log = (folder / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log[-1500:]
    assert "Missing character" not in log
    assert "Float too large" not in log
    return " ".join(page.extract_text() for page in pypdf.PdfReader(folder / "paper.pdf").pages)


def test_tables_compile_with_any_name(work):
    actual = [NAMES[k % len(NAMES)] for k in range(280)]
    frames = {
        name: pd.DataFrame({"actual": actual, "predicted": actual[at:] + actual[:at], "place": actual})
        for at, name in enumerate(NAMES)
    }
    gates = [{"metric": "accuracy", "min": 0.5, "slice": "place"}]
    reporter.evaluate(frames, slices="place", gates=gates).save(work.folder, "tex")
    text = "".join(compiled(work.folder).split())
    assert all(part in text for part in ("end{table}%", "[x]*y*--z", "[U+732B]", "λ=0.1", "$x$"))


@pytest.mark.parametrize("shape", ["study", "100-models", "long-names"])
def test_long_and_many_tables_compile(work, shape):
    results = SHAPES[shape]()
    results.save(work.folder, "tex")
    assert results.digits(results.primary_metric)(results.value(results.baseline, results.primary_metric)) in compiled(
        work.folder
    )


def test_the_comparison_has_each_value_in_its_row_with_the_best_in_bold(work):
    (path,) = reporter.evaluate(right_on(200, old=range(120), new=range(180)), primary_metric="accuracy").save(
        ".", "tex"
    )
    table = re.search(r"(?s)\\label\{tab:comparison\}.*?\\bottomrule", path.read_text(encoding="utf-8"))[0]
    new, old = (row.split(" & ") for row in table.split("\\midrule\n")[1].splitlines()[:2])
    assert (new[0], r"\textbf{0.900}" in new[1]) == ("{new}", True)
    assert ("old" in old[0], "0.600" in old[1], "textbf" in old[1]) == (True, True, False)


def test_figure_files_have_a_columns_width_and_repeat_their_bytes(work):
    results = reporter.evaluate(MODELS, output={"sections": ["confusion", "ranking"]})
    names = ["confusion-new", "confusion-old", "roc", "precision-recall", "calibration"]
    assert results.figure_names() == names
    first = {path: path.read_bytes() for path in results.save(work.folder, "figures")}
    assert {path.name for path in first} == {f"{name}.{kind}" for name in names for kind in ("pdf", "svg", "png")}
    assert pypdf.PdfReader(work.folder / "figures/roc.pdf").pages[0].mediabox.width == 246
    assert Image.open(work.folder / "figures/roc.png").width == 1025
    assert ">False positive rate</text>" in (work.folder / "figures/roc.svg").read_text(encoding="utf-8")
    with matplotlib.rc_context({"lines.linewidth": 9, "font.size": 30}):
        assert {path: path.read_bytes() for path in results.save(work.folder, "figures")} == first


def test_a_figure_holds_the_curves_and_any_name():
    results = reporter.evaluate({"_old $a$": MODELS["old"], "new": MODELS["new"]})
    figure = results.figure("roc")
    assert [(text.get_text(), text.get_parse_math()) for text in figure.legends[0].texts] == [
        ("new", False),
        ("_old $a$", False),
    ]
    colour = figure.legends[0].legend_handles[0].get_color()
    curve = next(line for line in figure.axes[0].lines if line.get_color() == colour)
    assert [9 / 60, 36 / 40] in curve.get_xydata().tolist()
    cells = {text.get_position(): text.get_text() for text in results.figure("confusion-new").axes[0].texts}
    assert cells[1, 0].startswith("9\nFP")
    with pytest.raises(reporter.InputError, match="Did you mean 'roc'"):
        results.figure("rocs")


def test_a_section_of_ones_own_yields_plain_things(request):
    request.addfinalizer(USER_SECTIONS.clear)

    @reporter.section("Our checks")
    def ours(report):
        def latency(axes):
            """Latency grows with the batch."""
            axes.plot([10, 20], [300, 700], color="#123456")
            axes.set(xlabel="Batch", ylabel="Latency")

        yield f"We **ship** {report.leader}."
        yield pd.DataFrame({"ms": [12.5, 1200], "note": ["<b>", "slow"]}, pd.Index(["new", "old"], name="Model"))
        yield latency

    section = Page(reporter.evaluate(MODELS, output={"sections": ["ours"]}))["ours"]
    assert "We ship new." in section.text
    assert [cell.text for cell in section.tables[0].row("old")] == ["old", "1,200", "slow"]
    assert section.tables[0]["new", "note"].text == "<b>"
    assert "Latency grows with the batch." in section.text
    assert section.chart("Batch", "Latency").passes("#123456", (10, 300), (20, 700))
