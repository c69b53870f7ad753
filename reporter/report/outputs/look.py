"""A team's logo, style sheet and page settings, stored in the results so that `render` needs no other file."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from reporter.config.encoding import decode
from reporter.config.keys import Config
from reporter.errors import InputError
from reporter.report.outputs.html import data_uri
from reporter.results.rows import Look

MAX_LOGO_BYTES = 2_000_000
OUTSIDE = re.compile(r"""@import|url\((?!\s*["']?(data:|#))""", re.IGNORECASE)  # what would load another file
JPEG_SCAN, JPEG_END = b"\xff\xda", b"\xff\xd9"
SVG = "{http://www.w3.org/2000/svg}"


def read_look(config: Config, paths: Mapping[str, Path]) -> Look:
    output = config.output
    look = Look(page_size=output.page_size)
    if output.sections:
        look["sections"] = output.sections
    if output.pdf_variant:
        look["pdf_variant"] = output.pdf_variant
    if config.sign_off:
        look["sign_off"] = config.sign_off
    if logo := paths.get("logo"):
        look["logo"] = _logo(logo)
    if css := paths.get("css"):
        look["css"] = _style_sheet(css)
    if (templates := paths.get("templates")) and not any(templates.glob("*.html")) and not any(templates.glob("*.css")):
        raise InputError(
            f"output.templates: {templates.name} holds no template. Add a report.html that extends base.html."
        )
    return look


def _logo(path: Path) -> str:
    """Read to its end, since browsers and PDF writers drop a damaged image without a word."""
    if path.stat().st_size > MAX_LOGO_BYTES:
        raise InputError(f"output.logo: {path.name} is larger than 2 MB. Choose a smaller image.")
    data = path.read_bytes()
    try:
        kind = _raster_kind(data) if data.startswith((b"\x89PNG", b"\xff\xd8")) else _svg_kind(data, path.name)
    except (OSError, SyntaxError, ValueError, LookupError):
        raise InputError(
            f"output.logo: {path.name} is damaged, or is not a PNG, JPEG or SVG image. Export it again."
        ) from None
    return data_uri(kind, data)


def _raster_kind(data: bytes) -> str:
    from PIL import Image

    try:
        Image.open(io.BytesIO(data)).verify()
        with Image.open(io.BytesIO(data)) as image:
            image.load()
    except Image.DecompressionBombError as error:
        raise ValueError from error
    if image.format == "PNG":
        return "image/png"
    if data.rfind(JPEG_END) < data.rfind(JPEG_SCAN):  # WeasyPrint tells Pillow to accept files that are cut short
        raise ValueError
    return "image/jpeg"


def _svg_kind(data: bytes, name: str) -> str:
    root = ElementTree.fromstring(data)
    if root.tag != f"{SVG}svg":
        raise ValueError
    parts = (element for element in root.iter() if element.tag in (f"{SVG}image", f"{SVG}use"))
    for target in (value for element in parts for key, value in element.items() if key.endswith("href")):
        if not target.startswith(("data:", "#")):
            raise InputError(f"output.logo: {name} refers to another file, which a report cannot load. Embed it.")
    return "image/svg+xml"


def _style_sheet(path: Path) -> str:
    text = decode(path.read_bytes(), path.name)
    if reference := OUTSIDE.search(text):
        line = text.count("\n", 0, reference.start()) + 1
        raise InputError(
            f"{path.name}, line {line}: a report loads no other file. Put fonts and images in `data:` URLs."
        )
    return text
