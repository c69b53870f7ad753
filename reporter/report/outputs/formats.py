"""Each format's file name and content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from reporter.core.text import did_you_mean, quote, quoted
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
    "tex": "tables.tex",
    "figures": "figures",
}
LINKED = {"pdf": "PDF", "json": "results.json", "csv": "metrics.csv", "tex": "tables.tex"}  # from the HTML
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
    results: Results,
    presentation: Presentation,
    formats: Sequence[str],
    templates: Path | None = None,
    index: str | None = None,
) -> Rendered:
    """`index` is the relative path of a page that lists this report."""
    from reporter.report.outputs import exports, html, junit, markdown, pdf, tex

    document = cache(lambda: compose(results, presentation))
    page = cache(lambda: html.Page(document(), templates))
    links = [("All reports", index)] if index else []
    links += [(title, FILES[name]) for name, title in LINKED.items() if name in formats]
    writers: dict[str, Callable[[], str]] = {
        "html": lambda: page().for_screen(links),
        "json": results.to_json,
        "md": lambda: markdown.render_markdown(results, presentation),
        "csv": lambda: exports.render_csv(results),
        "junit": lambda: junit.render_junit(results),
        "tex": lambda: tex.render_tex(document()),
    }
    files: dict[str, bytes] = {}
    missing: list[str] = []
    paged = [name for name in ("html", "pdf") if name in formats]
    if paged:
        _ = page().drawing
    for name in sorted(formats, key=paged.__contains__):  # the others are written while the charts are drawn
        if name == "pdf":
            files[FILES[name]], lacking = pdf.render_pdf(page().for_paper(), results.look.get("pdf_variant"))
        elif name == "figures":
            from reporter.report.outputs.figures import render_figures

            figures, lacking = render_figures(document())
            files |= {f"{FILES[name]}/{file}": data for file, data in figures.items()}
        else:
            files[FILES[name]], lacking = writers[name]().encode(errors="replace"), []
        missing += lacking
    in_order = {file: files[file] for name in formats for file in files if file.split("/")[0] == FILES[name]}
    return Rendered(in_order, [_font_warning(missing)] if missing else [])


def _font_warning(missing: Sequence[str]) -> str:
    return (
        f"No installed font has {quoted(dict.fromkeys(missing), 5)}, so they are drawn as boxes. Install one, such as "
        "fonts-noto-core or fonts-noto-cjk, and build again with --force."
    )
