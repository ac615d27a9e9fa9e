"""Turning cells' codes into packed text."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from gbic_cli.engine.codes import Codebook
from gbic_cli.formats.writers.packed_text import (
    LENGTH_SHIFT,
    WORD_BYTES,
    Text,
    Words,
    compacted,
    numbers,
    unpack_text,
    words_of,
)
from gbic_cli.model.record import Record
from gbic_cli.model.types import Ints

# With up to so many different values, looking each cell up in a table is quicker than formatting it.
MAX_TABULATED = 2**18
# Where there are more, so many of the first are still tabulated, since counts seldom come near their bound.
FIRST_CODES = 2**16
# The table of runs of cells has this many entries at most, so that it stays in the processor's cache.
MAX_RUNS = 2**15


class CellStyle(Record):
    """How a format writes a cell: the text around it, the text of a missing cell, and how a symbol is escaped."""

    before: bytes
    after: bytes = b""
    missing: bytes = b""
    symbol: Callable[[str], str] = str


TABBED = CellStyle(before=b"\t")


class CellFormatter:
    """Formats the cells of one dataset in one style."""

    def __init__(self, codebook: Codebook, style: CellStyle) -> None:
        self._numeric, self._style, self._codes = codebook.numeric, style, codebook.missing + 1
        symbols = [
            style.symbol(symbol).encode() for symbol in (codebook.symbolic.alphabet if codebook.symbolic else ())
        ]
        self._others = words_of([style.before + text + style.after for text in (*symbols, style.missing)])
        self._table = None
        if codebook.missing < MAX_TABULATED:
            self._table = compacted(self._format(np.arange(codebook.missing + 1, dtype=np.int64)))

    def __call__(self, codes: Ints) -> Words:
        """Give each cell's words, along one more axis."""
        if self._table is None and codes.max(initial=0) < FIRST_CODES:
            return self._first_words.take(codes, axis=0)
        if self._table is None:
            return self._format(codes.reshape(-1).astype(np.int64, copy=False)).reshape(*codes.shape, -1)
        return self._table.take(codes, axis=0)

    def lines(self, codes: Ints, labels: Words) -> Text:
        """Write each row of codes after its label. Short cells share a word, because unpacking costs by the word."""
        height, width = codes.shape
        # Where all cells are as long, and all labels too, there is no gap to close.
        if (
            self._fixed_width is not None
            and labels.shape[1] == 1
            and np.ptp(labels >> LENGTH_SHIFT) == 0
            and codes.max() < len(self._fixed_width)
        ):
            heads = labels.astype("<i8").view(np.uint8)[:, : labels[0, 0] >> LENGTH_SHIFT]
            return np.concatenate([heads, self._fixed_width.take(codes).view(np.uint8)], axis=1).reshape(-1)
        run, table = self._runs
        in_runs = width // run * run if run > 1 else 0
        words = [labels]
        if in_runs:
            index = codes[:, 0:in_runs:run].copy()
            for offset in range(1, run):
                index *= self._codes
                index += codes[:, offset:in_runs:run]
            words.append(table.take(index))
        if in_runs < width:
            words.append(self(codes[:, in_runs:]).reshape(height, -1))
        return unpack_text(np.concatenate(words, axis=1))[0]

    @cached_property
    def _first_words(self) -> Words:
        return compacted(self._format(np.arange(FIRST_CODES, dtype=np.int64)))

    @cached_property
    def _fixed_width(self) -> NDArray[np.void] | None:
        """The text of every value if all have the same length, and else None."""
        if self._table is None or np.ptp((self._table[:-1] >> LENGTH_SHIFT).sum(axis=1)):
            return None
        text = unpack_text(self._table[:-1])[0]
        return text.view(f"V{len(text) // (self._codes - 1)}")

    @cached_property
    def _runs(self) -> tuple[int, Words]:
        """How many cells fit in one word, and the word of every such run."""
        if self._table is None or self._table.shape[1] > 1:
            return 1, self._others
        run = WORD_BYTES // int(self._table.max() >> LENGTH_SHIFT)
        while run > 1 and self._codes**run > MAX_RUNS:
            run -= 1
        every = np.indices((self._codes,) * run).reshape(run, -1).T
        return run, compacted(self._table.take(every)) if run > 1 else self._others

    def _format(self, codes: Ints) -> Words:
        column_type = self._numeric
        if column_type is None:
            return self._others.take(codes, axis=0)
        words = numbers(
            np.minimum(codes, column_type.size - 1) + column_type.low,
            column_type.decimals,
            self._style.before,
            self._style.after,
        )
        others = np.flatnonzero(codes >= column_type.size)
        if len(others):
            width = self._others.shape[1]
            if width > words.shape[1]:
                words = np.pad(words, ((0, 0), (0, width - words.shape[1])))
            words[others, width:] = 0
            words[others, :width] = self._others.take(codes.take(others) - column_type.size, axis=0)
        return words


formatter_of = lru_cache(maxsize=16)(CellFormatter)
