"""One file over HTTP, by a plain GET of the URL as it was given, so that any server and any signature works."""

import string
import time
from collections.abc import Callable
from http.client import HTTPException, HTTPResponse
from typing import TypeVar
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlsplit
from urllib.request import HTTPBasicAuthHandler, HTTPPasswordMgrWithPriorAuth, OpenerDirector, build_opener

from reporter.errors import InputError, ReporterError
from reporter.version import VERSION

T = TypeVar("T")
SILENCE_SECONDS = 20
PAUSES = (0.5, 1.0, 2.0)  # before each further attempt
MAX_PAUSE = 10  # whatever Retry-After asks for


def get(url: str, name: str, take: Callable[[HTTPResponse], T]) -> T:
    """What `take` reads from the response. Messages give `name` and never an error's text, which can quote the URL."""
    opener, address = _opener(url, name)
    pauses = list(PAUSES)
    while True:
        try:
            with opener.open(address, timeout=SILENCE_SECONDS) as response:
                return take(response)
        except HTTPError as error:
            error.close()
            _refuse_client_error(error.code, name)
            cause, asked = f"the server answers {error.code}", error.headers.get("Retry-After", "")
        except (OSError, HTTPException) as error:
            reason = error.reason if isinstance(error, URLError) else error
            if isinstance(reason, TimeoutError):
                raise ReporterError(
                    f"{name}: the server was silent for {SILENCE_SECONDS} s. Try again later."
                ) from None
            cause, asked = getattr(reason, "strerror", None) or type(reason).__name__, ""
        if not pauses:
            raise ReporterError(f"{name}: it could not be fetched in {len(PAUSES) + 1} attempts ({cause}). Try later.")
        time.sleep(max(pauses.pop(0), min(int(asked), MAX_PAUSE) if asked.isdecimal() else 0))


def _opener(url: str, name: str) -> tuple[OpenerDirector, str]:
    """The opener follows the proxy variables. A password in the URL goes to its own host alone."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    if not parts.hostname:
        raise InputError(f"{name}: the URL names no host. Check it.")
    passwords = HTTPPasswordMgrWithPriorAuth()
    if parts.username is not None:
        user, password = unquote(parts.username), unquote(parts.password or "")
        passwords.add_password(None, f"{parts.scheme}://{host}/", user, password, is_authenticated=True)
    opener = build_opener(HTTPBasicAuthHandler(passwords)) if parts.username is not None else build_opener()
    opener.addheaders = [("User-Agent", f"reporter/{VERSION}")]
    rest = url.partition(parts.netloc)[2] or "/"
    return opener, f"{parts.scheme}://{host}{quote(rest, safe=string.punctuation)}"  # only spaces and non-ASCII change


def _refuse_client_error(status: int, name: str) -> None:
    if status in (404, 410):
        raise InputError(f"{name}: no such file. Check the URL.")
    if status < 500 and status not in (407, 408, 425, 429):
        raise InputError(f"{name}: the server refuses it ({status}). Check the URL, and that its signature holds.")
