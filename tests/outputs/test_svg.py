"""A chart's marks sit where its axis labels say."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from reporter.report import Axis, Chart, Density, Line, Style
from reporter.report.drawing import as_svg


def drawn(x=(0, 10), y=(0, 100), **layers):
    return ElementTree.fromstring(as_svg([Chart("", "", Axis("Across", x), Axis("Up", y), **layers)])[0])


def test_a_marker_lines_up_with_its_tick_labels():
    svg = drawn(lines=[Line([2], [80], Style("", "#000000"), markers=True)])
    texts = {text.text: (float(text.get("x")), float(text.get("y"))) for text in svg.iterfind(".//{*}text")}
    marker = svg.findall(".//{*}use")[-1]
    assert float(marker.get("x")) == pytest.approx(texts["2"][0], abs=0.2)
    assert float(marker.get("y")) == pytest.approx(texts["80"][1], abs=4)
    assert texts["100"][1] < texts["20"][1] < texts["2"][1] < texts["Across"][1]


def test_a_density_cell_is_in_its_corner():
    image = drawn(density=Density([0], [9], [500], 10, 500, "#000000")).find(".//{*}image")
    data = base64.b64decode(next(value for key, value in image.items() if key.endswith("href")).split(",")[1])
    row, column = np.argwhere(np.array(Image.open(io.BytesIO(data)).convert("L")) < 200).mean(0)
    a, _, _, d, e, f = map(float, re.findall(r"-?[\d.]+", image.get("transform")))
    assert (a * column + e, d * row + f) == pytest.approx((52, 18), abs=3)  # the top left of the plot


@pytest.mark.parametrize(
    ("limits", "factor"), [((0, 4e12), "1e12"), ((-2e-9, 2e-9), "1e−9"), ((1e9 + 1, 1e9 + 50), "+1e9")]
)
def test_tick_labels_stay_short(limits, factor):
    texts = [text.text for text in drawn(x=limits).iterfind(".//{*}text")]
    assert factor in texts
    assert max(len(text) for text in texts if text not in (factor, "Across")) <= 4
