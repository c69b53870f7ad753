"""Reads a saved report as a person would: tables by their headings, and charts by their axes and colours.

All that the tests of meaning know about the page's markup is here.
"""

import base64
import io
import re
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.image import imread

import reporter

NUMBER = r"(?<![\w.])[-−+]?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
HREF = "{http://www.w3.org/1999/xlink}href"


def numbers(text):
    return [float(number.replace("−", "-").replace(",", "")) for number in re.findall(NUMBER, text)]


def saved(results, kind):
    with tempfile.TemporaryDirectory() as folder:
        return Path(results.save(folder, kind)[0]).read_text()


def report(models, **config):
    return Page(reporter.evaluate(models, **config))


def summary(models, **config):
    """summary.md without its escapes. It is quick, as it has no charts."""
    return saved(reporter.evaluate(models, **config), "md").replace("\\", "").replace("\xa0", " ")


def text_of(element):
    return " ".join("".join(element.itertext()).split())


def classes_of(element):
    return (element.get("class") or "").split()


def with_class(element, name):
    return [inner for inner in element.iter() if name in classes_of(inner)]


def only(items, what):
    assert len(items) == 1, f"{len(items)} matches for {what}"
    return items[0]


class _Parser(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tree = ElementTree.TreeBuilder()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tree.start(tag, dict(attributes))
        if tag in ("meta", "link", "img", "br", "wbr", "hr", "input", "col"):
            self.tree.end(tag)

    def handle_endtag(self, tag):
        self.handle_data("" if tag in ("span", "b", "i", "a", "abbr") else " ")
        self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


class Page:
    def __init__(self, results):
        self.html = saved(results, "html")
        self.root = _Parser(self.html.strip()).tree.close()
        self.subtitle = text_of(with_class(self.root, "subtitle")[0])

    def __getitem__(self, section):
        return Section(only([s for s in self.root.iter("section") if s.get("id") == section], section))

    def __contains__(self, section):
        return any(s.get("id") == section for s in self.root.iter("section"))

    @property
    def tone(self):
        return classes_of(with_class(self.root, "verdict")[0])[1]

    def colour(self, model):
        """That of the dot beside the model's name, which must be the same everywhere."""
        named = [e for e in self.root.iter() if re.fullmatch(rf"{re.escape(model)}( baseline)?", text_of(e))]
        dots = {classes_of(dot)[1] for element in named for dot in element if "dot" in classes_of(dot)}
        return self.colour_of_class(only(list(dots), model))

    def colour_of_class(self, name):
        return re.search(rf"\.{name}\b[^{{}}]*{{[^}}]*?(#\w{{6}})", self.html)[1]


class Section:
    def __init__(self, element):
        self.element, self.text = element, text_of(element)
        self.tables = [Table(table) for table in element.iter("table")]

    @property
    def legend(self):
        """Each name in the first legend, with the colour of its line."""
        keys = with_class(self.element, "legend")[0]
        return {text_of(key): key.find(".//path").get("stroke") for key in keys}

    def table(self, *headings):
        """The one table that has these column headings."""
        return only([t for t in self.tables if all(t.columns(heading) for heading in headings)], headings)

    def under(self, title):
        """The first table after a model's name or a heading."""
        elements = list(self.element.iter())
        titles = (e for e in elements if e.tag in ("h3", "caption") or "title" in classes_of(e))
        start = elements.index(next(e for e in titles if text_of(e) == title))
        return Table(next(e for e in elements[start:] if e.tag == "table"))

    @property
    def charts(self):
        panels = [panel for panel in with_class(self.element, "panel") if panel.find(".//img") is not None]
        return [Chart(panel.find(".//img").get("src"), text_of(panel)) for panel in panels]

    def chart(self, x, y, title=""):
        """The one chart whose axis titles match these patterns."""
        matches = [c for c in self.charts if re.match(x, c.x_title) and re.match(y, c.y_title) and title in c.title]
        return only(matches, f"{y} against {x} among {[(c.title, c.x_title, c.y_title) for c in self.charts]}")


class Cell:
    def __init__(self, element):
        self.element, self.text = element, text_of(element)
        self.numbers = numbers(self.text)  # the value, then what stands beneath it
        self.bold = bool(with_class(element, "strong"))
        self.mark = "".join(re.findall("[▲▼✓✗]", self.text))

    @property
    def value(self):
        return self.numbers[0]

    @property
    def lightness(self):
        return numbers(self.element.get("style").replace(",", " "))[-1]

    def position(self, kind):
        """The left end and width, in percent of the cell, of each `dot`, `range` or `reference` drawn in it."""
        return [numbers(re.sub("top:[^;]*", "", e.get("style", ""))) for e in with_class(self.element, kind)]


class Table:
    def __init__(self, element):
        head = [[text_of(c) for c in tr for _ in range(int(c.get("colspan", 1)))] for tr in element.findall("thead/tr")]
        self.head = [" ".join(parts).strip() for parts in zip(*head, strict=True)]  # "model Recall" under a span
        self.rows = [
            [Cell(cell) for cell in row] for row in (*element.findall("tbody/tr"), *element.findall("tfoot/tr"))
        ]
        self.names = [row[0].text for row in self.rows]

    def columns(self, heading):
        return [at for at, text in enumerate(self.head) if re.fullmatch(rf"{heading}( [↑↓])?", text)]

    def column(self, heading):
        return [row[only(self.columns(heading), f"{heading} in {self.head}")] for row in self.rows]

    def row(self, name):
        return only([row for row in self.rows if f"{row[0].text} ".startswith(f"{name} ")], f"{name} in {self.names}")

    def __getitem__(self, key):
        return self.row(key[0])[only(self.columns(key[1]), f"{key[1]} in {self.head}")]


class Chart:
    """Marks in the units of the axes, as their tick labels give them. Named ticks count from 0, left or top first."""

    def __init__(self, uri, title=""):
        self.title, self.texts, self._marks = title, [], []
        root = ElementTree.fromstring(base64.b64decode(uri.split(",")[1]))
        self._shapes = {f"#{e.get('id')}": _corners(e.get("d")) for e in root.iter() if e.get("id") and e.get("d")}
        self._walk(root)
        upright = [text for text in self.texts if not text["turned"]]
        self.y_title = " ".join(text["text"] for text in self.texts if text["turned"] and text["anchor"] == "middle")
        centred = sorted((t for t in upright if t["anchor"] == "middle" and t["axis"]), key=lambda t: (t["y"], t["x"]))
        self.x_title = centred[-1]["text"]
        across = [(t["x"], t["text"]) for t in centred if abs(t["y"] - centred[-2]["y"]) < 1]
        down = sorted((t["y"] - 0.37 * t["size"], t["text"]) for t in upright if t["anchor"] == "end" and t["axis"])
        self.x_ticks, self.y_ticks = ([label for _, label in ticks] for ticks in (sorted(across), down))
        self._scales = [_scale(sorted(across)), _scale(down)]

    def _walk(self, element, group=""):
        tag, style = element.tag.split("}")[1], dict(re.findall(r"([\w-]+): *([^;]+)", element.get("style", "")))
        group += " " + element.get("id", "")
        at = np.array([float(element.get(key, 0)) for key in "xy"])
        if tag == "defs" or "legend" in group:
            return
        if tag == "text":
            x, y = _transformed(at[None], element)[0]
            size = float(re.search(r"([\d.]+)px", element.get("style"))[1])
            turned = bool(re.search(r"rotate\(-?[1-9]", element.get("transform", "")))
            place = {"x": x, "y": y, "size": size, "turned": turned, "axis": "axes_" not in group or "axis_" in group}
            self.texts.append({"text": text_of(element), "anchor": style.get("text-anchor"), **place})
        elif tag == "use" and "axis_" not in group:
            shape = self._shapes[element.get(HREF)]  # a marker lies around 0, and a band where it is drawn
            kind, points = ("dot", at[None]) if np.abs(shape).max() < 10 else ("area", at + shape)
            self._marks.append((kind, {style.get("fill"), style.get("stroke")}, points))
        elif tag == "path" and "axis_" not in group:
            filled = style.get("fill") != "none"
            for piece in element.get("d", "").split("M")[1:]:
                points = _corners(piece)
                if "C" in piece:  # a marker that is written out in full
                    self._marks.append(("dot", {style.get("fill")}, (points.min(0) + points.max(0))[None] / 2))
                else:
                    self._marks.append(("area" if filled else "line", {style.get("fill"), style.get("stroke")}, points))
        elif tag == "image":
            pixels = imread(io.BytesIO(base64.b64decode(element.get(HREF).split(",")[1])))
            ink = (1 - pixels[..., :3].mean(2)) * pixels[..., -1]
            rows, columns = np.nonzero(ink > 0.03)
            step = [float(element.get("width")) / pixels.shape[1], float(element.get("height")) / pixels.shape[0]]
            points = _transformed(at + (np.c_[columns, rows] + 0.5) * step, element)
            self._marks += [("shade", set(), points), ("darkest", set(), points[ink[rows, columns] == ink.max()])]
        for child in element:
            self._walk(child, group)

    def read(self, points):
        """From the page's units to those of the axes."""
        return np.column_stack([np.polyval(scale, points[:, k]) for k, scale in enumerate(self._scales)])

    def marks(self, kind, colour=None):
        """Each `line`, `area`, `dot` or `shade`, or the `darkest` part of a shade, as rows of x and y."""
        wanted = [mark for mark in self._marks if mark[0] == kind and (colour is None or to_hex(colour) in mark[1])]
        return [self.read(points) for _, _, points in wanted]

    def points(self, *kinds, colour=None):
        return np.vstack([np.empty((0, 2)), *(mark for kind in kinds for mark in self.marks(kind, colour))])

    def dots(self, colour=None):
        return np.array(sorted(self.points("dot", colour=colour).round(4).tolist()))

    def passes(self, colour, *points):
        """Whether a line in this colour (None for any) goes through all the points, as near as the eye can tell."""
        slopes = np.abs([scale[0] for scale in self._scales])
        lines = [line / slopes for line in self.marks("line", colour) if len(line) > 1]
        return any(all(_distance(line, np.array(point) / slopes) < 1.2 for point in points) for line in lines)

    def span(self, colour, x):
        """The lowest and highest y of the band or bar in this colour, at x."""
        points = self.points("area", "line", colour=colour)
        near = points[np.abs(points[:, 0] - x) < 3.5 * abs(self._scales[0][0]), 1]
        return [near.min(), near.max()]


def _corners(path):
    return np.array(numbers(path)).reshape(-1, 2)


def _scale(ticks):
    if len(ticks) < 2:
        return [1, -ticks[0][0] if ticks else 0]
    numeric = all(re.fullmatch(f"{NUMBER}%?", label) for _, label in ticks)
    values = [numbers(label)[0] / (100 if "%" in label else 1) if numeric else k for k, (_, label) in enumerate(ticks)]
    return np.polyfit([at for at, _ in ticks], values, 1)


def _transformed(points, element):
    """A rotation is left out, since text turns about its own anchor."""
    for name, arguments in reversed(re.findall(r"(\w+)\(([^)]*)\)", element.get("transform", ""))):
        values = np.array(numbers(arguments))
        if name == "matrix":
            points = points @ values[:4].reshape(2, 2) + values[4:]
        elif name != "rotate":
            points = points * values if name == "scale" else points + values
    return points


def _distance(line, point):
    start, step = line[:-1], np.diff(line, axis=0)
    along = (((point - start) * step).sum(1) / np.maximum((step**2).sum(1), 1e-12)).clip(0, 1)
    return np.hypot(*(start + along[:, None] * step - point).T).min()
