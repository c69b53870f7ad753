"""The HTML in Chromium and the PDF through Poppler, for every shape."""

import io
import logging
import re
import shutil
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pypdf
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import reporter
from reporter.report.outputs.pdf import FontWarning
from tests.samples import TASKS, sample
from tests.shapes import SHAPES

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")
OVERFLOWING = """() => [...document.querySelectorAll('td, th, p, li, h1, h3')]
  .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"""
LOW_CONTRAST = """() => {
  const light = c => c.match(/[\\d.]+/g).slice(0, 3).map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((s, v, i) => s + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const fill = e => getComputedStyle(e).backgroundColor;
  const behind = e => fill(e).endsWith(', 0)') ? behind(e.parentElement) : fill(e);
  return [...document.querySelectorAll('body :is(td, th, p, li, a, small, span, figcaption)')].filter(e => {
    const [a, b] = [light(getComputedStyle(e).color), light(behind(e))];
    return e.textContent.trim() && Math.max(a / b, b / a) < 4.5;
  }).map(e => e.textContent);
}"""


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.mark.parametrize("shape", SHAPES)
def test_html_in_a_browser(work, browser, shape):
    (path,) = SHAPES[shape]().save(work.folder, "html")
    page, noise = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda found: noise.append(found))
    page.on("request", lambda request: request.url.startswith(("data:", path.as_uri())) or noise.append(request.url))
    page.goto(path.as_uri())
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(OVERFLOWING) == []
    assert page.evaluate(LOW_CONTRAST) == []
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.alt.length > 10)")
    assert page.evaluate("[...document.querySelectorAll('nav a')].every(a => document.querySelector(a.hash))")
    assert page.locator("tbody tr").count() == page.locator("tbody tr > th[scope=row]").count()
    assert noise == []
    page.close()


def test_tables_sort_and_need_no_javascript(work, browser):
    results = SHAPES["binary"]()
    (path,) = results.save(work.folder, "html")
    for scripts in (False, True):
        page = browser.new_page(java_script_enabled=scripts)
        page.goto(path.as_uri())
        names = page.locator(".comparison tbody th")
        assert [text.split()[0] for text in names.all_inner_texts()] == results.ranking
    page.locator(".comparison button", has_text="ROC AUC").click()
    assert [text.split()[0] for text in names.all_inner_texts()] == results.ranking[::-1]


@needs_poppler
@pytest.mark.parametrize("shape", SHAPES)
def test_pdf_text_stays_inside_the_margins_and_apart(work, shape):
    html, pdf = SHAPES[shape]().save(work.folder, "html,pdf")
    pages = subprocess.check_output(["pdftotext", "-bbox", pdf, "-"], text=True).split("<page ")[1:]
    for page in pages:
        boxes = np.array(
            re.findall(r'xMin="([\d.-]+)" yMin="([\d.-]+)" xMax="([\d.-]+)" yMax="([\d.-]+)"', page), float
        )
        assert boxes[:, 0].min() > 48
        assert boxes[:, 2].max() < 547
        shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
        assert np.triu((shared > [1, 3]).all(2), 1).sum() == 0
    assert len(pages) <= (8 if shape in TASKS else 12)
    assert max(html.stat().st_size, pdf.stat().st_size) < 1_000_000


@needs_poppler
@pytest.mark.parametrize(("task", "section"), [("binary", "ranking"), ("regression", "residuals")])
def test_pdf_charts_are_drawn(work, task, section):
    results = reporter.evaluate(sample(task, 3000, 3), output={"sections": [section]})
    (pdf,) = results.save(work.folder, "pdf")
    picture = np.array(
        Image.open(io.BytesIO(subprocess.check_output(["pdftoppm", "-r", "100", "-l", "1", "-png", pdf]))).convert(
            "RGB"
        ),
        int,
    )
    orange = (picture[..., 0] - picture[..., 2] > 60).sum()
    blue = (picture[..., 2] - picture[..., 0] > 60).sum()
    assert min(orange, blue) > 600  # a legend alone has under 200


def test_pdf_has_its_numbers_page_numbers_title_and_bookmarks(work):
    results = reporter.evaluate(sample("binary", 3000, 3), title="Churn review", output={"page_size": "letter"})
    reader = pypdf.PdfReader(results.save(work.folder, "pdf")[0])
    texts = [page.extract_text() for page in reader.pages]
    assert f"{results.value('m2', 'roc_auc'):.3f}" in texts[0]
    assert all("Churn review" in text and f"{at} / {len(texts)}" in text for at, text in enumerate(texts, 1))
    assert {"Comparison", "Glossary"} <= {item.title for item in reader.outline[1] if not isinstance(item, list)}
    assert reader.pages[0].mediabox.width == 612


def test_a_missing_font_is_reported(work):
    with pytest.warns(FontWarning, match="\U00016a40"):
        reporter.evaluate(sample("binary"), title="\U00016a40", output={"sections": "summary"}).save(work.folder, "pdf")


def test_a_template_cannot_load_files_into_the_pdf(work):
    Image.new("RGB", (9, 9), "red").save(work.folder / "secret.png")
    work.write("own/report.html", f'<img src="{(work.folder / "secret.png").as_uri()}">')
    (pdf,) = reporter.evaluate(sample("binary"), output={"templates": "own"}).save("out", "pdf")
    assert not pypdf.PdfReader(pdf).pages[0].images


def test_a_pdf_built_in_a_thread_leaves_the_process_alone(work, caplog):
    results = reporter.evaluate(sample("binary"), output={"sections": "summary"})
    logger, said = logging.getLogger("weasyprint"), 0
    results.save(work.folder / "first", "pdf")  # importing a library may add warning filters of its own
    before = (sys.stdout, sys.stderr, list(warnings.filters))
    with ThreadPoolExecutor() as pool:
        saving = pool.submit(results.save, work.folder, "pdf")
        while not saving.done():
            assert (sys.stdout, sys.stderr, warnings.filters) == before
            logger.warning("about another document")
            said += 1
            time.sleep(0.002)
    assert saving.result()
    assert caplog.messages == ["about another document"] * said
