"""One self-contained HTML page."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from importlib.resources import files
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, StrictUndefined, TemplateError
from markupsafe import Markup

from reporter.core.forks import call_prepared
from reporter.core.text import printable
from reporter.errors import InputError
from reporter.report import Document
from reporter.report.blocks import Figure
from reporter.report.cells import BASELINE, CHALLENGERS, ONLY, OTHER
from reporter.report.charts import Chart
from reporter.report.outputs.readings import readings
from reporter.report.outputs.rows import Rows, breakable

# In a checkout the templates are beside the package, and once installed inside it.
_inside = Path(str(files("reporter"))) / "templates"
TEMPLATES = _inside if _inside.is_dir() else _inside.parents[1] / "templates"
DRAWING = "reporter.report.drawing"  # slow to import
SCRIPTS = ("sort.js", "charts.js")
GENERATOR = '<meta name="generator" content="reporter">'  # by which a later build knows that it may replace the file


def data_uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


@cache
def _asset(name: str) -> str:
    """Text gets plain line ends, as a browser gives a script before it checks the script's hash."""
    path = TEMPLATES / name
    return Markup(data_uri("font/woff", path.read_bytes()) if name.endswith(".woff") else path.read_text("utf-8"))


def _markdown(text: str) -> Markup:
    """Raw HTML stays text, images are not loaded, and headings rank below the report's own."""
    from markdown_it import MarkdownIt

    page = MarkdownIt("js-default").disable("image").render(printable(text))
    return Markup(re.sub(r"<(/?)h[1-6]>", r"<\1h3>", page))


@cache
def environment(overrides: Path | None = None) -> Environment:
    loaders = [FileSystemLoader(folder) for folder in (overrides, TEMPLATES) if folder]
    env = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    env.filters |= {"markdown": _markdown, "breakable": breakable, "kind": lambda block: type(block).__name__.lower()}
    env.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": True}
    hashes = [base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode() for name in SCRIPTS]
    env.globals |= {
        "asset": _asset,
        "script_hashes": hashes,
        "styles": (BASELINE, ONLY, OTHER, *CHALLENGERS),
        "readings": readings,
        "paper": False,
    }
    return env


@dataclass(frozen=True)
class Page:
    """A document with its charts drawn, for the screen and for paper."""

    document: Document
    templates: Path | None = None

    def for_screen(self, links: Sequence[tuple[str, str]] = ()) -> str:
        """`links` lead to the report's other files, each as its title and relative path."""
        return self._render(links=links, paper=False)

    def for_paper(self) -> str:
        """Without what only a screen uses, which would take long to parse."""
        return self._render(links=(), paper=True)

    def _render(self, **context: Any) -> str:
        look = self.document.results.look
        logo = look.get("logo", "")
        context |= {
            "document": self.document,
            "results": self.document.results,
            "rows": Rows(self.document, context["paper"]),
            "picture": partial(self._picture, paper=context["paper"]),
            "page_size": look.get("page_size", "A4"),
            "logo": logo if logo.startswith("data:image/") else "",
            "css": Markup(look.get("css", "").replace("</", "<\\/")),
        }
        try:
            page = environment(self.templates).get_template("report.html").render(context)
        except TemplateError as error:
            if self.templates is None:
                raise
            line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
            raise InputError(
                f"output.templates, {getattr(error, 'name', 'report.html')}{line}: {type(error).__name__}: {error}. "
                "Correct the template."
            ) from None
        return page if GENERATOR in page else f"{page}\n{GENERATOR}\n"

    def _picture(self, chart: Chart, wide: bool, paper: bool) -> Markup | None:
        if (svg := self._pictures.get((id(chart), wide))) is None:
            return None
        return Markup(data_uri("image/svg+xml", (_flattened(svg) if paper else svg).encode(errors="replace")))

    @cached_property
    def _charts(self) -> dict[tuple[int, bool], Chart]:
        """By a chart's identity and whether it is wide. A wide chart also gets a narrow picture for phones."""
        charts = [chart for block in self.document.blocks if isinstance(block, Figure) for chart in block.charts]
        narrow = {
            (id(chart), False): replace(chart, wide=False) for chart in charts if chart.wide and not chart.scrolls
        }
        return {(id(chart), chart.wide): chart for chart in charts} | narrow

    @cached_property
    def drawing(self) -> Callable[[], list[str]]:
        """Reading this sets the charts going, on another core if there is one. Calling it waits for them."""
        return call_prepared(DRAWING, "as_svg", list(self._charts.values())) if self._charts else list

    @cached_property
    def _pictures(self) -> dict[tuple[int, bool], str]:
        return dict(zip(self._charts, self.drawing(), strict=True))


def _flattened(svg: str) -> str:
    """The same picture with no idle groups and no CSS, which WeasyPrint draws faster."""

    def inner(element: ElementTree.Element) -> Iterator[ElementTree.Element]:
        for child in element:
            child[:] = list(inner(child))
            child.attrib |= re.findall(r"([\w-]+): ?([^;]+)", child.attrib.pop("style", ""))
            if child.tag.endswith("}g") and set(child.attrib) <= {"id"}:
                yield from child
            elif not child.tag.endswith("}style"):
                yield child

    root = ElementTree.fromstring(svg)
    root[:] = list(inner(root))
    root.set("stroke-linejoin", "round")
    return ElementTree.tostring(root, "unicode")
