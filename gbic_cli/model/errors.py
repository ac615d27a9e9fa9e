"""The failures that users see as a message and an exit status, never as a traceback."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

# These mean that the user gave a wrong path, which is bad input. Any other OSError is a failure of the job.
BAD_PATH = (FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError)
# Under `ulimit -v`, memory can also run out while a library loads or a thread starts, and only the message tells.
NO_MEMORY = ("failed to map segment", "cannot allocate memory", "can't start new thread", "failed to launch worker")


class GbicError(Exception):
    """A check or a job failed."""

    exit_status = 1
    with_flags: str | None = None  # The message for the command line, where it differs from Python's.


class InputError(GbicError, ValueError):
    """Bad input. The message names the file, the place and the way out."""

    exit_status = 2


def os_message(error: OSError) -> str:
    """Word an error of the operating system as the file's name and what is wrong with it."""
    place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
    return f"{place}{error.strerror or error}"


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether an error, or one that led to it, comes from a lack of memory."""
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return True
    cause = error.__cause__ or error.__context__
    return any(sign in str(error).lower() for sign in NO_MEMORY) or bool(cause and is_out_of_memory(cause))


def raise_if_out_of_memory(error: BaseException) -> None:
    """Raise MemoryError for an error that comes from a lack of memory, so that a sound file is not blamed for it."""
    if is_out_of_memory(error):
        raise MemoryError(str(error)) from error


@contextmanager
def bad_paths_refused() -> Iterator[None]:
    """Raise `InputError` in place of the `OSError` of a wrong path. It also works as a decorator."""
    try:
        yield
    except BAD_PATH as error:
        raise InputError(os_message(error)) from error


def require_extra(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise InputError(
            f'{purpose} needs the "{extra}" extra. Install gbic again with [{extra}] after its folder or its wheel, '
            f'as in: pip install ".[{extra}]"'
        )


class Infeasible(Exception):
    """Settings that cannot be delivered. `key` is the dotted spec key at fault; the spec layer adds file and line."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(key, reason)
        self.key = key
        self.reason = reason

    def in_entry(self, index: int, entries: int) -> "Infeasible":
        """Return the same refusal for one of so many entries under `biclusters`. A lone entry needs no number."""
        section, dot, rest = self.key.partition(".")
        numbered = section == "biclusters" and entries > 1
        return Infeasible(f"{section}.{index}{dot}{rest}", self.reason) if numbered else self


@contextmanager
def naming_entry(index: int, entries: int) -> Iterator[None]:
    """Name one of so many entries under `biclusters` in any Infeasible that is raised within."""
    try:
        yield
    except Infeasible as refusal:
        raise refusal.in_entry(index, entries) from None
