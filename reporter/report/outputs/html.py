"""One self-contained HTML page."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, StrictUndefined, TemplateError
from markupsafe import Markup

from reporter.core.text import printable
from reporter.errors import InputError
from reporter.report import Document
from reporter.report.blocks import Figure
from reporter.report.cells import BASELINE, CHALLENGERS, ONLY, OTHER, SIGNS

# In a checkout the templates are beside the package, and once installed inside it.
_inside = Path(str(files("reporter"))) / "templates"
TEMPLATES = _inside if _inside.is_dir() else _inside.parents[1] / "templates"
WORD = 16  # the longest run of characters in a table that may not be broken


def data_uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


@cache
def _asset(name: str) -> str:
    data = (TEMPLATES / name).read_bytes()
    return Markup(data_uri("font/woff", data) if name.endswith(".woff") else data.decode())


def _markdown(text: str) -> Markup:
    """Raw HTML stays text, images are not loaded, and headings rank below the report's own."""
    from markdown_it import MarkdownIt

    page = MarkdownIt("js-default").disable("image").render(printable(text))
    return Markup(re.sub(r"<(/?)h[1-6]>", r"<\1h3>", page))


def _breakable(text: str) -> Markup:
    """Let a long name wrap: between its words, and within a run that has none."""
    pieces = []
    for word in re.split(r"(?<=\s)", printable(text)):
        pieces.append(
            Markup("<wbr>").join(
                re.findall(rf"(?s).{{1,{WORD}}}?(?:[_/-]|(?<=[a-z])(?=[A-Z]))|.{{1,{WORD}}}", word)
                if len(word) > WORD
                else [word]
            )
        )
    return Markup("").join(pieces)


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
    env.filters |= {"markdown": _markdown, "breakable": _breakable, "kind": lambda block: type(block).__name__.lower()}
    digest = base64.b64encode(hashlib.sha256(_asset("sort.js").encode()).digest()).decode()
    env.globals |= {
        "asset": _asset,
        "script_hash": digest,
        "styles": (BASELINE, ONLY, OTHER, *CHALLENGERS),
        "signs": SIGNS,
    }
    return env


def render_html(document: Document, templates: Path | None = None) -> str:
    pictures = _draw(document)
    look = document.results.look
    context: dict[str, Any] = {
        "document": document,
        "results": document.results,
        "picture": lambda chart: pictures[id(chart)],
        "page_size": look.get("page_size", "A4"),
        "logo": look.get("logo", "") * look.get("logo", "").startswith("data:image/"),
        "css": Markup(look.get("css", "").replace("</", "<\\/")),
    }
    try:
        return environment(templates).get_template("report.html").render(context)
    except TemplateError as error:
        if templates is None:
            raise
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        raise InputError(
            f"output.templates, {getattr(error, 'name', 'report.html')}{line}: {type(error).__name__}: {error}. "
            "Correct the template."
        ) from None


def _draw(document: Document) -> dict[int, str]:
    charts = [
        chart
        for part in document.sections
        for block in part.blocks
        if isinstance(block, Figure)
        for chart in block.charts
    ]
    if not charts:
        return {}
    from reporter.report.drawing import as_svg

    return {
        id(chart): Markup(data_uri("image/svg+xml", svg.encode()))
        for chart, svg in zip(charts, as_svg(charts), strict=True)
    }
