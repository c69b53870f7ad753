"""The PDF through Poppler, for every shape."""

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

import reporter
from reporter.report.outputs.pdf import FontWarning
from tests.samples import TASKS, sample
from tests.shapes import SHAPES

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")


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
        assert boxes[:, 3].max() < 830
        shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
        assert np.triu((shared > [1, 3]).all(2), 1).sum() == 0
    assert len(pages) <= (8 if shape in TASKS else 14)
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
    with pytest.raises(reporter.InputError, match=r"would lack an image.*secret\.png"):
        reporter.evaluate(sample("binary"), output={"templates": "own"}).save("out", "pdf")
    assert not (work.folder / "out").exists()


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


def tagged(element, kind):
    element = element.get_object()
    if isinstance(element, pypdf.generic.ArrayObject):
        return [match for child in element for match in tagged(child, kind)]
    if not isinstance(element, pypdf.generic.DictionaryObject):
        return []
    own = [element] if element.get("/S") == kind else []
    return own + (tagged(element["/K"], kind) if "/K" in element else [])


def test_the_pdf_is_tagged_and_its_figures_state_their_point(work):
    results = reporter.evaluate(sample("binary", 900), output={"sections": ["comparison", "ranking"]})
    root = pypdf.PdfReader(results.save(work.folder, "pdf")[0]).root_object
    assert (root["/MarkInfo"]["/Marked"].value, root["/Lang"]) == (True, "en")
    texts = [figure["/Alt"] for figure in tagged(root["/StructTreeRoot"], "/Figure")]
    best, other = (f"{results.value(model, 'roc_auc'):.3f} for {model}" for model in results.ranking)
    assert any(text.endswith(f"ROC AUC is best at {best}, then {other}.") for text in texts)
    assert tagged(root["/StructTreeRoot"], "/TH")


def test_sign_off_lines_survive_in_the_stored_results(work):
    results = reporter.evaluate(sample("regression"), sign_off=["Model owner", "Validator"])
    (stored,) = results.save(work.folder, "json")
    text = pypdf.PdfReader(reporter.load(stored).save(work.folder, "pdf")[0]).pages[-1].extract_text()
    assert re.search(r"Sign-off\s+Role\s+Name\s+Date\s+Decision\s+Model owner\s+Validator", text)


@pytest.mark.parametrize("variant", ["pdf/a-3u", "pdf/ua-1"])
def test_a_variant_is_declared_and_met(work, variant):
    Image.new("RGBA", (40, 20), "teal").save(work.folder / "logo.png")
    output = {"pdf_variant": variant, "logo": "logo.png"}
    (pdf,) = reporter.evaluate(sample("regression"), slices="region", output=output).save("out", "pdf")
    declared = pypdf.PdfReader(pdf).root_object["/Metadata"].get_data().decode()
    assert ('pdfaid:part="3"' if variant == "pdf/a-3u" else "pdfuaid:part") in declared
    if not shutil.which("verapdf"):
        pytest.skip("veraPDF is not installed")
    assert subprocess.run(["verapdf", "--format", "text", "-v", pdf], stdout=-1, text=True).stdout.startswith("PASS")


def picture(kind):
    output = io.BytesIO()
    Image.effect_noise((64, 64), 50).save(output, kind)
    return output.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.png", picture("PNG")[:-200], "damaged"),
        ("flipped.png", picture("PNG").replace(b"IDAT", b"IDAT\0", 1), "damaged"),
        ("cut.jpg", picture("JPEG")[:-200], "damaged"),
        ("cut.svg", b'<svg xmlns="http://www.w3.org/2000/svg"><path', "damaged"),
        ("bare.svg", b"<svg/>", "damaged"),
        ("empty.png", b"", "damaged"),
        ("linked.svg", b'<svg xmlns="http://www.w3.org/2000/svg"><image href="a.png"/></svg>', "another file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_logo_that_would_not_show_is_refused(work, name, content, cause):
    work.write(name, content)
    with pytest.raises(reporter.InputError, match=f"{name}.*{cause}"):
        reporter.evaluate(sample("binary", 50), output={"logo": name})
