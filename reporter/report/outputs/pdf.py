"""The PDF, from the same page as the HTML. It loads nothing but the page's own data URIs."""

import logging
import re
import sys
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from reporter.core.text import quoted, shorten
from reporter.errors import InputError, ReporterError

INSTALL = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango (in MSYS2)",
    "debian": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "alpine": "apk add pango",
    "arch": "sudo pacman -S pango",
}
LOST = re.compile(
    r"^(Failed to (load|render)|Relative URI|Font-face .* cannot be loaded)"
)  # WeasyPrint only logs these
_messages: ContextVar[list[str] | None] = ContextVar("messages", default=None)  # of the PDF that this thread is making


class FontWarning(UserWarning):
    """No installed font has some of a report's characters."""


def require_weasyprint() -> Any:
    try:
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


def _keep_own_message(record: logging.LogRecord) -> bool:
    """Take what WeasyPrint says about our page, and let what it says about anyone else's reach their log."""
    messages = _messages.get()
    if messages is not None:
        messages.append(record.getMessage())
    return messages is None


def render_pdf(page: str, variant: str | None) -> tuple[bytes, list[str]]:
    """The file, and the characters that no font has."""
    weasyprint = require_weasyprint()
    logging.getLogger("weasyprint").addFilter(_keep_own_message)
    messages: list[str] = []
    token = _messages.set(messages)
    try:
        source = weasyprint.HTML(string=page, url_fetcher=weasyprint.URLFetcher(allowed_protocols={"data"}))
        fonts = weasyprint.text.fonts.FontConfiguration()
        sheets = [weasyprint.CSS(string="img { image-rendering: crisp-edges }")] if variant else []  # as PDF/A demands
        data: bytes = source.write_pdf(font_config=fonts, pdf_tags=True, pdf_variant=variant, stylesheets=sheets)
    finally:
        _messages.reset(token)
    if lost := next((message for message in messages if LOST.search(message)), None):
        raise InputError(
            f"The PDF would lack an image, a font or a style sheet of yours ({shorten(lost, 160)}). "
            "Put it whole in a `data:` URL, or remove it from `output.css` or `output.templates`."
        )
    codes = [code for message in messages if ".notdef" in message for code in re.findall(r"U\+([0-9A-F]+)", message)]
    missing = list(dict.fromkeys(chr(int(code, 16)) for code in codes))
    if variant and missing:
        raise ReporterError(
            f"No installed font has {quoted(missing, 5)}, so the PDF would not meet {variant}. "
            "Install one, such as fonts-noto-core or fonts-noto-cjk."
        )
    return data, missing
