"""The data files in a folder of parts."""

import re
from pathlib import Path, PurePosixPath

from reporter.config.locations import Location
from reporter.core.text import natural
from reporter.errors import InputError

NO_DATA = re.compile(r"(^|/)([._]|~\$|readme|license|thumbs\.db|desktop\.ini)|\.(md|ya?ml|log|crc)$", re.IGNORECASE)


def parts_of(where: Location) -> list[Location]:
    """The file itwhere, or a folder's data files. Markers such as _SUCCESS and hidden files are no data."""
    if where.frame is not None or where.address.startswith("http"):
        return [where]
    with where.reaching():
        if where.remote:
            system = where.file_system()
            if system.info(where.address)["type"] != "directory":
                return [where]
            root = system._strip_protocol(where.address)
            found = [PurePosixPath(path).relative_to(root).as_posix() for path in system.find(where.address)]
        else:
            folder = Path(where.address)
            folder.stat()
            if not folder.is_dir():
                return [where]
            found = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()]
    if any(path.startswith(("_delta_log/", "_temporary/")) for path in found):
        raise InputError(f"{where.name}: this is a Delta table or still being written. Export it as plain parts.")
    names = sorted((path for path in found if not NO_DATA.search(path)), key=natural)
    if not names:
        raise InputError(f"{where.name}: the folder holds no data files. Check the path.")
    parts = [Location(f"{where.address.rstrip('/')}/{name}", f"{where.name}/{name}") for name in names]
    return [part for part in parts if part.size()] or parts  # Spark writes empty parts
