"""The time of a build."""

import os
from datetime import UTC, datetime

from reporter.core.text import quote
from reporter.errors import InputError


def now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is {quote(epoch)}. Set it to whole seconds since 1970.") from None
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
