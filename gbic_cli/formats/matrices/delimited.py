"""Reading a table of text whose dialect is known, a chunk of rows on each core."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from gbic_cli.formats.matrices.cells import MISSING, is_number, is_text
from gbic_cli.formats.matrices.columns import column_name
from gbic_cli.formats.matrices.dialect import TableDialect
from gbic_cli.formats.matrices.row_chunks import RowChunk, row_chunks
from gbic_cli.formats.matrices.source import (
    Block,
    ColumnTypes,
    DefaultLabels,
    MatrixSource,
    declared_types,
    natural_order,
)
from gbic_cli.formats.text import SMALL_CHUNKS, folded
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import quoted
from gbic_cli.model.types import Floats, Ints, keep_freed_memory
from gbic_cli.runtime.workers import available_cores

# A column with more different words than this holds free text. Alphabets in this field have tens of symbols.
MAX_SYMBOLS_IN_A_COLUMN = 1000
# A column holds names if it has so many words, for such a share of the rows, and no other column has any of them.
MIN_NAMES, NAMES_SHARE = 10, 0.5
# A column is taken as numeric if the table's first cells show no word in it. If they show nothing, more are read.
_CELLS_FOR_TYPES, _CELLS_FOR_EMPTY_COLUMNS = 2**16, 2**19
# One thread finds the cells, and it keeps no more than these busy with parsing them.
_MAX_THREADS = 6
# More than the arrays that a thread makes of one chunk.
_WORKING_BYTES = 1 << 23


def open_delimited(path: Path, kind: str, dialect: TableDialect, types: ColumnTypes | None = None) -> MatrixSource:
    """Open a table. Unless `types` or a truth file beside it say so, its columns' types are inferred."""
    table, fields = Table(path, dialect, list(dialect.columns.left_out)), dialect.columns.values
    labels = [dialect.names[field] for field in fields]
    if not dialect.has_header:
        labels = DefaultLabels.of("y", len(fields))
        labels.first_line = dialect.first_line
    return MatrixSource(
        kind,
        labels,
        lambda: types or declared_types(path, labels) or table.infer_types(),
        table.row_labels,
        table.blocks,
        left_out=table.left_out,
        options=("label_column", "drop_column"),
    )


@dataclass(frozen=True)
class Table:
    path: Path
    dialect: TableDialect
    left_out: list[str]

    @cached_property
    def fields(self) -> Ints:
        return np.array(self.dialect.columns.values)

    def chunks(self) -> Iterator[RowChunk]:
        return row_chunks(self.path, self.dialect, self.left_out)

    def row_labels(self) -> Sequence[str]:
        labels = [label for rows in self.chunks() for label in rows.labels]
        return DefaultLabels.of("x", len(labels)) if self.dialect.columns.label is None else labels

    def blocks(self, types: ColumnTypes) -> Iterator[Block]:
        def block(rows: RowChunk) -> Block:
            return None if self.dialect.columns.label is None else rows.labels, self._values(rows, types)

        chunks = self.chunks()
        yield from map(block, islice(chunks, SMALL_CHUNKS))  # A small table is read sooner than threads start.
        if (following := next(chunks, None)) is None:
            return
        keep_freed_memory(_WORKING_BYTES)
        threads, waiting = min(available_cores(), _MAX_THREADS), deque[Future[Block]]()
        with ThreadPoolExecutor(threads) as pool:
            for rows in chain([following], chunks):
                waiting.append(pool.submit(block, rows))
                if len(waiting) > 2 * threads:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def numbers(self, rows: RowChunk, fields: Ints) -> Floats:
        """Parse these fields as numbers. Arrow says what is wrong but not where, so a fault is looked for here."""
        mark, missing = self.dialect.decimal_mark, self.dialect.missing
        try:
            return rows.cells.numbers(fields, mark, missing)
        except ValueError:
            codes, words = rows.cells.symbols(fields)
            right = [word in missing or (is_number(word) and (",", ".")[mark == ","] not in word) for word in words]
            advice = f"Write numbers like 1234{mark}5, and a missing value as NA, or name it with --missing-value"
            self._refuse(rows, fields, codes, words, right, f"a number. {advice}")
            raise

    def _values(self, rows: RowChunk, types: ColumnTypes) -> Floats:
        symbolic, fields = types.symbolic, self.fields[types.symbolic]
        if not symbolic.any():
            return self.numbers(rows, self.fields)
        codes, words = rows.cells.symbols(fields)
        positions = dict.fromkeys(self.dialect.missing, np.nan) | {s.strip(): at for at, s in enumerate(types.alphabet)}
        self._refuse(rows, fields, codes, words, [w in positions for w in words], f"in {quoted([*types.alphabet])}")
        values = np.array([positions[word] for word in words], dtype=np.float64)[codes]
        if symbolic.all():
            return np.asarray(values)
        both = np.empty((len(values), len(symbolic)))
        both[:, symbolic], both[:, ~symbolic] = values, self.numbers(rows, self.fields[~symbolic])
        return both

    def _refuse(
        self, rows: RowChunk, fields: Ints, codes: Any, words: list[str], right: list[bool], wanted: str
    ) -> None:
        """Name the first cell, if any, whose word is not right."""
        if not all(right):
            row, column = np.argwhere(~np.array(right)[codes])[0]
            place, name = f"{self.path}, line {rows.numbers[row]}", column_name(self.dialect.names, fields[column])
            raise InputError(f"{place}: {quoted(words[codes[row, column]])} in column {name} is not {wanted}") from None

    def infer_types(self) -> ColumnTypes:
        """Find the symbolic columns and their alphabet.

        A column is symbolic if it has no fractions, and at least as many different words as numbers. In any other
        column a word is a typing error.
        """
        doubtful = self._columns_with_words()
        symbolic, alphabet = np.zeros_like(doubtful), set[str]()
        seen, height = self._distinct_cells(doubtful) if doubtful.any() else ({}, 0)
        for cells, columns in seen.items():
            # Whatever has a digit and no letter is a number, however badly written.
            numbers = sum(is_number(cell) or bool(re.fullmatch(r"\W*\d[\d\W]*", cell)) for cell in cells)
            fractions = any(is_number(cell) and not cell.lstrip("+-").isalnum() for cell in cells)
            if cells and 2 * numbers <= len(cells) and not fractions:
                names = len(cells) >= max(MIN_NAMES, NAMES_SHARE * height) and all(
                    cells.isdisjoint(o) for o in seen if o != cells
                )
                if names or len(cells) > MAX_SYMBOLS_IN_A_COLUMN:
                    name = column_name(self.dialect.names, self.fields[columns[0]])
                    raise InputError(
                        f"{self.path}: column {name} holds {len(cells)} or more different words, so it is text and "
                        f"not symbols. Give --label-column {name} or --drop-column {name}"
                    )
                symbolic[columns] = True
                alphabet |= cells
        self._refuse_two_spellings(alphabet)
        return ColumnTypes(symbolic, natural_order(alphabet))

    def _columns_with_words(self) -> Any:
        """Which columns may be symbolic, by the first rows. An empty column beside words may be."""
        worded, empty, count = np.zeros(len(self.fields), dtype=bool), np.ones(len(self.fields), dtype=bool), 0
        for rows in self.chunks():
            try:
                blank = np.isnan(rows.cells.numbers(self.fields, self.dialect.decimal_mark, self.dialect.missing))
            except ValueError:
                codes, cells = rows.cells.symbols(self.fields)
                words, missing = np.array([(is_text(cell), cell in self.dialect.missing) for cell in cells]).T
                worded, blank = worded | (words & ~missing)[codes].any(axis=0), missing[codes]
            empty &= blank.all(axis=0)
            count += blank.size
            enough = _CELLS_FOR_EMPTY_COLUMNS if empty.any() and not worded.any() else _CELLS_FOR_TYPES
            if count >= enough and not empty.all():
                break
        return worded | (empty & worded.any())

    def _distinct_cells(self, wanted: Any) -> tuple[dict[frozenset[str], list[int]], int]:
        """Group the wanted columns by their sets of different cells, and count the table's rows.

        A column's cells are no longer collected once they pass MAX_SYMBOLS_IN_A_COLUMN.
        """
        wanted, height = wanted.copy(), 0
        numbered: dict[str, int] = {}
        pairs = np.empty(0, np.int64)
        for rows in self.chunks():
            if not wanted.any():
                break
            codes, cells = rows.cells.symbols(self.fields[wanted])
            numbers = np.array([numbered.setdefault(cell, len(numbered)) for cell in cells])
            codes = np.sort(codes.T)
            new = np.diff(codes, prepend=-1) > 0
            pairs = np.union1d(pairs, np.flatnonzero(wanted)[new.nonzero()[0]] << 32 | numbers[codes[new]])
            wanted &= np.bincount(pairs >> 32, minlength=len(wanted)) <= MAX_SYMBOLS_IN_A_COLUMN + len(MISSING)
            height += len(rows.labels)
        spelled, by_column, by_cells = list(numbered), defaultdict(set), defaultdict(list)
        for pair in pairs.tolist():
            by_column[pair >> 32].add(spelled[pair & 0xFFFFFFFF])
        for column, distinct in by_column.items():
            by_cells[frozenset(distinct - self.dialect.missing)].append(column)
        return by_cells, height

    def _refuse_two_spellings(self, alphabet: set[str]) -> None:
        """Refuse a word in two spellings, such as `Low` and `low`. `Aa` and `aa` are genotypes, and stay apart."""
        spellings: dict[str, str] = {}
        for symbol in sorted(alphabet):
            plain = folded(symbol).rstrip(".")
            if spellings.setdefault(plain, symbol) != symbol and len(set(filter(str.isalpha, plain))) > 1:
                raise InputError(
                    f"{self.path}: {spellings[plain]!a} and {symbol!a} could be one symbol or two. "
                    "Spell them alike, or let them differ in a letter"
                )
