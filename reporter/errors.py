"""The errors that users see. A message says where, what was found and what to do."""


class ReporterError(Exception):
    """A report could not be built."""

    exit_code = 3


class InputError(ReporterError):
    """The config or an input file is at fault."""

    exit_code = 2


def describe(error: BaseException) -> tuple[str, int]:
    """The message and the exit code for anything that stops a build."""
    if isinstance(error, ReporterError):
        return str(error), error.exit_code
    if isinstance(error, MemoryError):
        return "out of memory. Use fewer --jobs, a larger machine, or `engine: dask`.", 3
    if isinstance(error, OSError):
        return f"{error.filename or 'the system'}: {error.strerror or error}.", 3
    return f"unexpected {type(error).__name__}: {error}. This is a bug; run again with --debug to see where.", 3
