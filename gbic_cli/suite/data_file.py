"""Reading the real matrix that a spec's `dataset.file` names, into a temporary file that gives any rows on demand."""

import itertools
import math
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gbic_cli.engine.codes import MAX_STEPS
from gbic_cli.formats.safe_write import sha256_of
from gbic_cli.model.errors import GbicError, InputError
from gbic_cli.model.settings import DataFile
from gbic_cli.model.text import quoted
from gbic_cli.model.types import Floats, Ints, keep_freed_memory
from gbic_cli.spec.data_file import MAX_DECIMALS

Options = tuple[tuple[str, Any], ...]
Stamp = tuple[int, ...]

SAMPLE_CELLS = 2**18  # So many give the file's distribution to a few parts in a thousand. It decides the bytes.
BLOCK_CELLS = 2**17  # Stays in the processor's cache.


def read_data_file(path: Path, options: Options, keep_labels: bool) -> DataFile:
    """Read a matrix to plant into. The datasets of a grid share one copy for as long as the file is the same."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a pipe. Name the matrix's file")
    stamp, sha256 = _stamp(path), sha256_of(path)
    matrix = _read(path.absolute(), stamp, sha256, options, keep_labels)
    return DataFile(path.name, sha256, options, keep_labels, matrix)


class SpooledMatrix:
    """A RealMatrix whose values lie in a temporary file. A worker that lacks it reads the matrix's own file again."""

    def __init__(self, path: Path, stamp: Stamp, sha256: str, options: Options, keep_labels: bool) -> None:
        from gbic_cli.formats.matrices.read import stream_matrix
        from gbic_cli.formats.matrices.source import DefaultLabels

        self._source = path, stamp, sha256, options, keep_labels
        self.shape, self.range = (0, 0), (math.inf, -math.inf)
        row_labels: list[str] = []
        column_labels: Sequence[str] = ()
        present, labelled = 0, False

        def values() -> Iterator[Floats]:
            nonlocal column_labels, present, labelled
            for block in stream_matrix(path, **dict(options)):
                (height, width), column_labels = block.shape, block.column_labels
                if block.symbolic.any():
                    reason = "holds text, and only numbers can be planted into. Use drop_column"
                    raise InputError(f"{path}: column {quoted(column_labels[int(block.symbolic.argmax())])} {reason}")
                if keep_labels:
                    labelled |= list(block.row_labels) != DefaultLabels.of("x", height, self.shape[0])
                    row_labels.extend(block.row_labels)
                self.shape = self.shape[0] + height, width
                present += int(np.count_nonzero(block.values == block.values))
                least, greatest = (end.reduce(block.values, axis=None) for end in (np.fmin, np.fmax))
                self.range = float(np.fmin(self.range[0], least)), float(np.fmax(self.range[1], greatest))
                yield np.ascontiguousarray(block.values, np.float64)

        keep_freed_memory()
        self._file = _spooled(values())
        weakref.finalize(self, self._file.close)
        if not present:
            raise InputError(f"{path} holds only missing cells. Name a matrix that has numbers")
        if abs(greatest := max(self.range, key=abs)) > MAX_STEPS:
            raise InputError(f"{path} holds {greatest:g}, which has over 15 digits. Rescale it, or use missing_value")
        labelled |= keep_labels and list(column_labels) != DefaultLabels.of("y", self.shape[1])
        self.labels: tuple[Sequence[str], Sequence[str]] | None = (row_labels, column_labels) if labelled else None
        for axis, labels in zip(("row", "column"), self.labels or (), strict=False):
            _require_distinct(path, axis, labels)
        self.has_missing = present < math.prod(self.shape)
        self.decimals, self.sample = self._decimals(), self._sample(present)

    def __reduce__(self) -> tuple[Any, ...]:
        return _read, self._source

    def rows(self, start: int, stop: int) -> Floats:
        """Map only these rows, so that they leave memory again when they have been used."""
        width = self.shape[1]
        return np.asarray(np.memmap(self._file, np.float64, "r", 8 * start * width, (stop - start, width)))

    def scratch(self, dtype: DTypeLike) -> Ints:
        """Map a second temporary file. It is written first, since a full disk would crash a write to the map."""
        cells = math.prod(self.shape)
        zeros = np.zeros(BLOCK_CELLS, dtype)
        with _spooled(zeros[: cells - start] for start in range(0, cells, BLOCK_CELLS)) as file:
            return np.asarray(np.memmap(file, dtype, "r+", shape=cells))

    def _numbers(self) -> Iterator[Floats]:
        height, step = self.shape[0], max(1, BLOCK_CELLS // self.shape[1])
        blocks = (self.rows(start, min(start + step, height)) for start in range(0, height, step))
        return (block[block == block] if self.has_missing else block.reshape(-1) for block in blocks)

    def _sample(self, present: int) -> Floats:
        """Return the ascending values of evenly spaced cells. Their spacing comes to every column in turn."""
        steps = itertools.count(-(-present // SAMPLE_CELLS))
        step = next(step for step in steps if math.gcd(step, self.shape[1]) == 1)
        taken, passed = [], 0
        for numbers in self._numbers():
            taken.append(numbers[-passed % step :: step].copy())
            passed += len(numbers)
        return np.sort(np.concatenate(taken))

    def _decimals(self) -> int:
        """Return the fewest decimals that hold every value, in the precision in which the values were stored."""
        with np.errstate(over="ignore"):
            singles = all((numbers.astype(np.float32) == numbers).all() for numbers in self._numbers())
        precision, greatest = np.float32 if singles else np.float64, max(map(abs, self.range))
        for decimals in range(MAX_DECIMALS):
            # The next decimal must leave a digit to spare, for a range that is widened.
            is_last = greatest * 10 ** (decimals + 2) > MAX_STEPS
            if is_last or all((each.round(decimals).astype(precision) == each).all() for each in self._numbers()):
                return decimals
        return MAX_DECIMALS


@lru_cache(maxsize=4)
def _read(path: Path, stamp: Stamp, sha256: str, options: Options, keep_labels: bool) -> SpooledMatrix:
    """Read a file that had this stamp when it was hashed. It is hashed again only if it has another now."""
    matrix = SpooledMatrix(path, stamp, sha256, options, keep_labels)
    if _stamp(path) != stamp and sha256_of(path) != sha256:
        raise InputError(f"{path} changed while gbic was using it. Run again")
    return matrix


def _stamp(path: Path) -> Stamp:
    """Return what the system changes when a file is written to or replaced."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _spooled(blocks: Iterable[NDArray[Any]]) -> IO[bytes]:
    """Write blocks of values to a temporary file, which goes when it is closed and no longer mapped."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        for block in blocks:
            try:
                file.write(block.data)
                file.flush()
            except OSError as error:
                where = f"cannot write a copy of dataset.file in {tempfile.gettempdir()}: {error.strerror}"
                raise GbicError(f"{where}. Free 8 bytes for each cell, or set TMPDIR to another folder") from None
    except BaseException:
        with suppress(OSError):
            file.close()
        raise
    return file


def _require_distinct(path: Path, axis: str, labels: Sequence[str]) -> None:
    """Refuse labels by which an algorithm's result could not name one row or column."""
    for label, count in Counter(labels).items():
        if count > 1 or not label.strip() or any(mark in label for mark in "\t\r\n"):
            fault = f"stands {count} times" if count > 1 else "is empty, or holds a tab or a line end"
            raise InputError(
                f"{path}: the {axis} label {quoted(label)} {fault}. Change it, or write "
                "`file: {path: …, keep_labels: false}` to number the rows and columns"
            )
