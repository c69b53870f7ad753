"""A team's logo, style sheet and page settings, stored in the results so that `render` needs no other file."""

import re
from collections.abc import Mapping
from pathlib import Path

from reporter.config.encoding import decode
from reporter.config.keys import Output
from reporter.errors import InputError
from reporter.report.outputs.html import data_uri
from reporter.results.rows import Look

MAX_LOGO_BYTES = 2_000_000
IMAGES = {rb"\x89PNG": "image/png", rb"\xff\xd8": "image/jpeg", rb"(?s).{0,2000}<svg": "image/svg+xml"}


def read_look(output: Output, paths: Mapping[str, Path]) -> Look:
    look = Look(page_size=output.page_size)
    if output.sections:
        look["sections"] = output.sections
    if logo := paths.get("logo"):
        data = logo.read_bytes()
        kind = next((kind for start, kind in IMAGES.items() if re.match(start, data)), None)
        if kind is None or len(data) > MAX_LOGO_BYTES:
            raise InputError(
                f"output.logo: {logo.name} is not a PNG, JPEG or SVG image of at most 2 MB. Choose another."
            )
        look["logo"] = data_uri(kind, data)
    if css := paths.get("css"):
        look["css"] = decode(css.read_bytes(), css.name)
        if found := re.search(r"""@import|url\((?!\s*["']?(data:|#))""", look["css"], re.IGNORECASE):
            line = look["css"].count("\n", 0, found.start()) + 1
            raise InputError(
                f"{css.name}, line {line}: a report loads no other file. Put fonts and images in `data:` URLs."
            )
    if (templates := paths.get("templates")) and not any(templates.glob("*.html")) and not any(templates.glob("*.css")):
        raise InputError(
            f"output.templates: {templates.name} holds no template. Add a report.html that extends base.html."
        )
    return look
