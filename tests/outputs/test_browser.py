"""The HTML in Chromium: its layout and accessibility for every shape, and what a reader can do with it."""

import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import reporter
from tests.conftest import ROOT
from tests.meaning.inputs import off_by
from tests.meaning.test_binary import COSTS, MODELS
from tests.meaning.test_groups import SLICED
from tests.shapes import SHAPES

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
AXE = ROOT / "build/axe/node_modules/axe-core/axe.min.js"
PHONE = {"width": 360, "height": 740}
CUT_OFF = """() => [...document.querySelectorAll('td, th, p, li, h1, h3, dd, button')]
  .filter(e => e.scrollWidth > e.clientWidth + (e.querySelector('.sort') ? 8 : 1)).map(e => e.textContent)"""
SMALLEST_TYPE = """() => Math.min(...[...document.querySelectorAll('.chart text')]
  .map(text => parseFloat(text.style.fontSize) * text.ownerSVGElement.getScreenCTM().a))"""
VIOLATIONS = """async () => {
  const runOnly = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa'];
  const { violations } = await axe.run({ runOnly, resultTypes: ['violations'] });
  return violations.map(rule => `${rule.id}: ${rule.nodes[0].html.slice(0, 200)} ${rule.nodes[0].failureSummary}`);
}"""


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, work):
    """Opens a report, and fails the test if the page logs, throws, asks or loads anything."""
    pages, noise = [], []

    def show(results, formats="html", **options):
        path = results.save(work.folder, formats)[0]
        page = browser.new_page(**options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda message: noise.append(message))
        page.on("request", lambda request: request.url.startswith(("data:", path.as_uri())) or noise.append(request))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield show
    for page in pages:
        page.close()
    assert noise == []


@pytest.fixture(scope="module")
def binary():
    return reporter.evaluate(MODELS, costs=COSTS)


def first_words(cells):
    return [text.split()[0] for text in cells.all_inner_texts()]


@pytest.mark.parametrize("shape", SHAPES)
def test_nothing_is_cut_off_and_every_link_leads_somewhere(show, shape):
    page = show(SHAPES[shape]())
    for size in ({"width": 1280, "height": 800}, PHONE):
        page.set_viewport_size(size)
        page.evaluate("new Promise(requestAnimationFrame)")
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert page.evaluate(CUT_OFF) == []
        assert page.evaluate(SMALLEST_TYPE) >= 10
    assert page.evaluate("[...document.querySelectorAll('a[href^=\"#\"]')].every(a => document.querySelector(a.hash))")
    assert page.evaluate("[...document.querySelectorAll('.chart')].every(chart => chart.ariaLabel.length > 20)")
    assert page.locator("tbody tr").count() == page.locator("tbody tr > th[scope=row]").count()


@pytest.mark.skipif(not AXE.exists(), reason="run: npm install --no-save --prefix build/axe axe-core@4")
@pytest.mark.parametrize("shape", ["five-models", "multiclass", "study", "hostile"])
def test_wcag(show, shape):
    page = show(SHAPES[shape](), "html,json")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    page.locator(".legend button").first.click()
    page.locator(".chart[data-readings]:visible").first.press("ArrowRight")
    for size in ({"width": 1280, "height": 800}, PHONE):
        page.set_viewport_size(size)
        assert page.evaluate(VIOLATIONS) == []


def test_the_page_is_whole_without_javascript(show, binary):
    page = show(binary, java_script_enabled=False, viewport=PHONE)
    assert page.locator(".chart img:visible").count() == page.locator(".chart").count() > 5
    assert page.locator("button, .slider:visible").count() == 0
    assert page.locator("#thresholds table").first.is_visible()


def test_the_scripts_survive_windows_line_ends(show, binary, work):
    page = show(binary)
    path = work.folder / "report.html"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    page.reload()
    assert page.locator(".slider").is_visible()


def test_the_scripts_survive_a_checkout_with_windows_line_ends(browser, work):
    for source in (ROOT / "templates").iterdir():
        data = source.read_bytes()
        work.write(f"templates/{source.name}", data if source.suffix == ".woff" else data.replace(b"\n", b"\r\n"))
    MODELS["new"].to_csv("new.csv", index=False)
    before = "import pathlib, reporter.report.outputs.html as html; html.TEMPLATES = pathlib.Path('templates')"
    assert work.run("compare", "new.csv", "--format", "html", "--out", "out", before=before).returncode == 0
    page = browser.new_page()
    page.goto((work.folder / "out/report.html").as_uri())
    assert page.locator(".slider").is_visible()


def test_sorting_puts_the_best_first_and_says_so(show):
    actual = [k + 0.5 for k in range(60)]
    frames = off_by(actual, under=[3, 3.2], noisy=[9, -9.4], over=[-5, -5.2])
    page = show(reporter.evaluate(frames, task="regression", metrics=["mae", "r2", "mean_error"]))
    names, status = page.locator(".comparison tbody th"), page.locator("#comparison [role=status]")
    steps = [
        ("MAE", ["under", "over", "noisy"], "Sorted by MAE, best first."),
        ("MAE", ["noisy", "over", "under"], "Sorted by MAE, worst first."),
        ("R²", ["under", "over", "noisy"], "Sorted by R², best first."),
        ("Mean error", ["noisy", "under", "over"], "Sorted by Mean error, best first."),
        ("Mean error", ["over", "under", "noisy"], "Sorted by Mean error, worst first."),
        ("Mean error", ["under", "over", "noisy"], "Back in the report's order."),
    ]
    for metric, order, said in steps:
        page.locator("#comparison").get_by_label(f"Sort by {metric}").press("Enter")
        assert (first_words(names), status.inner_text()) == (order, said)


def test_sorting_keeps_small_groups_and_totals_last(show):
    page = show(reporter.evaluate(SLICED, primary_metric="accuracy", slices=["region"]))
    for order in (["north", "south", "isle"], ["south", "north", "isle"]):
        page.get_by_label("Sort by Accuracy of new").click()
        assert first_words(page.locator(".slices tbody th")) == order
    page = show(SHAPES["multiclass"]())
    page.get_by_label("Sort by Rows").first.click()
    assert page.locator("#changes .dense tr").last.inner_text().startswith("All classes")


def test_row_names_stay_in_view_while_a_table_scrolls(show):
    page = show(SHAPES["binary"](), viewport=PHONE)
    assert page.locator("#comparison .scroll").evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 100
    assert page.locator(".comparison tbody th").first.bounding_box()["x"] == 15


def test_a_chart_is_read_by_pointer_touch_and_keyboard(show, binary):
    """The old model's ROC curve has a corner at 20 false alarms of 60, where it has found 24 positives of 40."""
    page = show(binary, has_touch=True)
    chart = page.locator("#ranking .chart").first
    chart.scroll_into_view_if_needed()
    across, up = (chart.locator(f"[id^='matplotlib.axis_{k}'] text") for k in (1, 2))
    x, y = (label.bounding_box() for label in (across.get_by_text("0.6"), up.get_by_text("0.6")))
    readout = chart.get_by_role("status")
    corner = "old\nFalse positive rate: 0.333\nRecall: 0.6"
    page.mouse.move(x["x"] - 110, y["y"] + y["height"] / 2)
    assert readout.inner_text().replace(", its own labels", "") == corner
    page.keyboard.press("Escape")
    assert readout.inner_text() == ""
    page.touchscreen.tap(x["x"] - 110, y["y"] + y["height"] / 2)
    assert readout.inner_text().replace(", its own labels", "") == corner
    chart.blur()
    seen = []
    for key in ("Home", "ArrowDown", "ArrowDown", "Home", "ArrowRight", "ArrowRight", "End"):
        chart.press(key)
        seen.append(readout.inner_text())
    assert "new\nFalse positive rate: 0\nRecall: 0.75" in seen
    assert seen[-1] == "new\nFalse positive rate: 1\nRecall: 1"


def test_a_histogram_reads_as_bins_and_a_density_as_rows(show):
    frame = pd.DataFrame({"actual": [0.5, 10.5] * 100, "predicted": [1.25, 9.0] * 100})
    page = show(reporter.evaluate({"one": frame}, task="regression"))
    fit, _, histogram, _ = page.locator("#residuals .chart").all()
    fit.press("Home")
    assert re.fullmatch(
        r"Predicted: 1\.[123]\d*\nActual: 0\.[456]\d*\n100 rows near this point", fit.locator("p").inner_text()
    )
    histogram.press("Home")
    assert re.fullmatch(r"Residual: −1\.\d+ to −1\.\d+\nShare of rows: 0", histogram.locator("p").inner_text())


def test_a_model_is_hidden_in_every_chart_and_shown_again(show, binary):
    page = show(binary)
    lines, panel = page.locator("g[id^=baseline-]:visible"), page.locator(".panel[data-style=baseline]")
    drawn, others = lines.count(), page.locator("g[id^=first-]:visible").count()
    page.locator("#ranking").get_by_role("button", name="old").first.click()
    assert (lines.count(), panel.is_visible(), page.locator("g[id^=first-]:visible").count()) == (0, False, others)
    page.locator("#thresholds").get_by_role("button", name="old", pressed=False).first.click()
    assert (lines.count(), panel.is_visible()) == (drawn, True)
    assert drawn > 10


def test_the_threshold_moves_the_counts_rates_and_cost(show, binary):
    slider = show(binary).locator(".slider")

    def reading():
        return [slider.locator(".position").inner_text(), *slider.locator("dd").all_inner_texts()]

    assert reading() == ["0.5 (in use)", "36", "9", "4", "51", "45.0%", "0.800", "0.900", "0.150", "0.847", "0.290"]
    slider.get_by_label("Model").select_option("old")
    assert reading()[1:5] == ["24", "20", "16", "40"]
    slider.get_by_role("slider").press("End")
    assert 0.61 < float(reading()[0]) <= 0.91
    assert reading()[1:] == ["10", "0", "30", "60", "10.0%", "1.000", "0.250", "0.000", "0.400", "1.500"]


def test_links_lead_to_the_evidence_the_meaning_and_the_other_files(show, work):
    page = show(reporter.evaluate(SLICED, primary_metric="accuracy", slices=["region"]), "html,json,csv")
    page.locator("#findings").get_by_role("link").click()
    assert page.locator(":target").inner_text() == "By region"
    page.locator("#comparison").get_by_role("link", name="Recall").click()
    assert "TP / (TP + FN)" in page.locator("tr:has(:target)").inner_text()
    files = [link.get_attribute("href") for link in page.locator("nav ul a").all()]
    assert files == ["results.json", "metrics.csv"]


def test_links_in_a_notebook_stay_in_its_frame(browser, work, binary):
    page = browser.new_page()
    page.goto(work.write("notebook.html", binary._repr_html_().encode()).as_uri())
    frame = page.frame_locator("iframe")
    frame.locator("#comparison").get_by_role("link", name="Recall").click()
    assert "TP / (TP + FN)" in frame.locator("tr:has(:target)").inner_text()
