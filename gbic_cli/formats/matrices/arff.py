"""Weka's ARFF, dense or sparse. Its lines are cut into tokens as Weka cuts them, and then read as a table of text."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gbic_cli.formats.matrices.cells import MISSING
from gbic_cli.formats.matrices.columns import choose_columns
from gbic_cli.formats.matrices.delimited import open_delimited
from gbic_cli.formats.matrices.dialect import TableDialect, missing_words
from gbic_cli.formats.matrices.source import ColumnTypes, MatrixSource, merged_order
from gbic_cli.formats.text import chunks_of, numbered_lines
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.text import quoted

# Commas and white space separate tokens, and a comment runs to the end of its line.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%'"]+|['"]""")
_NUMERIC = ("numeric", "real", "integer")


class _Attribute(NamedTuple):
    line: int
    name: str
    kind: str
    symbols: list[str]


def open_arff(path: Path, options: MatrixOptions) -> MatrixSource:
    attributes, data_line = _header(path)
    names, label = [attribute.name for attribute in attributes], 0 if attributes[0].kind == "string" else None
    columns = choose_columns(path, names, label, range(label is not None, len(names)), options)
    kept = [attributes[column] for column in columns.values]
    for line, name, kind, _ in kept:
        if kind not in ("{", *_NUMERIC):
            raise InputError(
                f"{path}, line {line}: {quoted(name)} is of type {quoted(kind)}, and values must be numeric or "
                f"nominal. Give --drop-column {quoted(name)} or --label-column {quoted(name)}"
            )
    alphabet = merged_order(attribute.symbols for attribute in kept)
    # Only quotes tell the symbol '?' from a missing ?, so a missing cell is then spelled in another way.
    missing = max(MISSING.difference(alphabet)) if "?" in alphabet else "?"
    zeros = [_as_cell(attribute.symbols[0]) if attribute.symbols else "0" for attribute in attributes]

    def lines() -> Iterator[tuple[int, str]]:
        for number, line in islice(numbered_lines(path), data_line, None):
            if missing != "?" or any(mark in line for mark in " \t'\"%{"):
                line = ",".join(_cells(line, zeros, missing, f"{path}, line {number}")) + "\n"
            yield number, line

    dialect = TableDialect(lambda: chunks_of(lines()), ",", names, columns, missing=missing_words(options))
    types = ColumnTypes(np.array([attribute.kind == "{" for attribute in kept], dtype=bool), alphabet)
    return open_delimited(path, "an ARFF file", dialect, types)


def _header(path: Path) -> tuple[list[_Attribute], int]:
    """Read the attributes, and the number of the @data line."""
    attributes = []
    for number, line in numbered_lines(path):
        keyword, *tokens = _tokens(line, f"{path}, line {number}") if line.lstrip().startswith("@") else [""]
        if keyword.lower() == "@attribute":
            if len(tokens) < 2 or (tokens[1] == "{" and tokens[-1] != "}"):
                raise InputError(f"{path}, line {number}: an attribute needs a name, and a type or {{its, symbols}}")
            symbols = [*map(_unquoted, tokens[2:-1])] if tokens[1] == "{" else []
            attributes.append(_Attribute(number, _unquoted(tokens[0]), tokens[1].lower().partition("[")[0], symbols))
        elif keyword.lower() == "@data" and attributes:
            return attributes, number
    raise InputError(f"{path} lacks the @attribute and @data lines of an ARFF file")


def _cells(line: str, zeros: list[str], missing: str, place: str) -> list[str]:
    """Give a row's cells as CSV has them, without its weight. A sparse row leaves out zeros and first symbols."""
    tokens = _tokens(line, place)
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        del tokens[-3:]
    cells = [
        missing if token == "?" else _as_cell(_unquoted(token)) if token[0] in "'\"" else token for token in tokens
    ]
    if tokens[:1] != ["{"]:
        return cells
    row, positions = zeros.copy(), cells[1:-1:2]
    if tokens[-1] != "}" or len(tokens) % 2 or not all(at.isdecimal() and int(at) < len(row) for at in positions):
        raise InputError(f"{place}: a sparse row is {{position value, …}}, with positions from 0 to {len(row) - 1}")
    for at, cell in zip(positions, cells[2:-1:2], strict=True):
        row[int(at)] = cell
    return row


def _tokens(line: str, place: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise InputError(f"{place}: a quote is not closed. Close it, or put the word in quotes and write \\' within")
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    """Undo quotes and escapes. An escaped line break becomes a space, because no cell may hold one."""
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: {"n": " ", "r": " ", "t": "\t"}.get(escape[1], escape[1]), token[1:-1])


def _as_cell(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'
