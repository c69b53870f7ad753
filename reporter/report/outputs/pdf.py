"""The PDF, from the same page as the HTML. It loads nothing but the page's own data URIs."""

import io
import logging
import re
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from reporter.core.text import quoted
from reporter.errors import ReporterError

INSTALL = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango (in MSYS2)",
    "debian": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "alpine": "apk add pango",
    "arch": "sudo pacman -S pango",
}


class FontWarning(UserWarning):
    """No installed font has some of a report's characters."""


def require_weasyprint() -> Any:
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), warnings.catch_warnings(action="ignore"):
            import weasyprint
    except OSError:
        release = Path("/etc/os-release")
        system = f"{sys.platform} {release.read_text() if release.exists() else ''}"
        command = next(
            (command for name, command in INSTALL.items() if re.search(rf"\b{name}\b", system)), INSTALL["debian"]
        )
        raise ReporterError(
            f"A PDF needs the Pango library, which is not installed. Run `{command}`, or use --format html,json."
        ) from None
    return weasyprint


def render_pdf(page: str) -> bytes:
    weasyprint = require_weasyprint()
    missing: dict[str, None] = {}

    def note_glyphs(record: logging.LogRecord) -> bool:
        if ".notdef" in (message := record.getMessage()):
            missing.update(dict.fromkeys(chr(int(code, 16)) for code in re.findall(r"U\+([0-9A-F]+)", message)))
        return False

    logger = logging.getLogger("weasyprint")
    logger.addFilter(note_glyphs)
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        source = weasyprint.HTML(string=page, url_fetcher=weasyprint.URLFetcher(allowed_protocols={"data"}))
        data: bytes = source.write_pdf(font_config=weasyprint.text.fonts.FontConfiguration())
    finally:
        logger.removeFilter(note_glyphs)
        logger.setLevel(level)
    if missing:
        warnings.warn(
            f"No installed font has {quoted(missing, 5)}, so the PDF shows boxes for them. Install one, such as "
            "fonts-noto-core or fonts-noto-cjk, and build again with --force.",
            FontWarning,
            stacklevel=2,
        )
    return data
