"""The PDF, from the same page as the HTML. It loads nothing but the page's own data URIs."""

import logging
import re
import sys
from contextvars import ContextVar
from dataclasses import dataclass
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
_messages: ContextVar[list[str] | None] = ContextVar("messages", default=None)  # of the PDF that this thread is making


class FontWarning(UserWarning):
    """No installed font has some of a report's characters."""


@dataclass(frozen=True)
class Pdf:
    data: bytes
    warnings: list[str]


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


def render_pdf(page: str) -> Pdf:
    weasyprint = require_weasyprint()
    logging.getLogger("weasyprint").addFilter(_keep_own_message)
    messages: list[str] = []
    token = _messages.set(messages)
    try:
        source = weasyprint.HTML(string=page, url_fetcher=weasyprint.URLFetcher(allowed_protocols={"data"}))
        data: bytes = source.write_pdf(font_config=weasyprint.text.fonts.FontConfiguration())
    finally:
        _messages.reset(token)
    codes = [code for message in messages if ".notdef" in message for code in re.findall(r"U\+([0-9A-F]+)", message)]
    if not codes:
        return Pdf(data, [])
    missing = dict.fromkeys(chr(int(code, 16)) for code in codes)
    warning = (
        f"No installed font has {quoted(missing, 5)}, so the PDF shows boxes for them. Install one, such as "
        "fonts-noto-core or fonts-noto-cjk, and build again with --force."
    )
    return Pdf(data, [warning])
