"""Each format's file name and content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from reporter.core.text import did_you_mean, quote
from reporter.errors import InputError
from reporter.report import Presentation, compose
from reporter.results import Results

FILES = {
    "html": "report.html",
    "pdf": "report.pdf",
    "json": "results.json",
    "md": "summary.md",
    "csv": "metrics.csv",
    "junit": "junit.xml",
}
DEFAULT_FORMATS = ("html", "pdf", "json")


def parse_formats(formats: str | Sequence[str]) -> list[str]:
    names = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    for name in names or [""]:
        if name not in FILES:
            raise InputError(f"--format: there is no format {quote(name)}. {did_you_mean(name, FILES)}")
    return list(dict.fromkeys(names))


@dataclass(frozen=True)
class Rendered:
    files: dict[str, bytes]  # by name
    warnings: list[str]  # about characters that no font has


def render(
    results: Results, presentation: Presentation, formats: Sequence[str], templates: Path | None = None
) -> Rendered:
    from reporter.report.outputs import exports, html, junit, markdown, pdf

    page = cache(lambda: html.render_html(compose(results, presentation), templates))
    paper = cache(lambda: pdf.render_pdf(page()))
    renderers: dict[str, Callable[[], str | bytes]] = {
        "html": page,
        "pdf": lambda: paper().data,
        "json": results.to_json,
        "md": lambda: markdown.render_markdown(results, presentation),
        "csv": lambda: exports.render_csv(results),
        "junit": lambda: junit.render_junit(results),
    }
    contents = {FILES[name]: renderers[name]() for name in formats}
    files = {
        name: data if isinstance(data, bytes) else data.encode(errors="replace") for name, data in contents.items()
    }
    return Rendered(files, paper().warnings if "pdf" in formats else [])
