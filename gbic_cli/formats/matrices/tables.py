"""Opening a table, from text or from a workbook's sheet: by its format's own rules, as a long table, or as it looks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gbic_cli.formats.matrices.columns import choose_one
from gbic_cli.formats.matrices.delimited import open_delimited
from gbic_cli.formats.matrices.dialect import Chunks, detect_dialect, first_lines, generated_dialect
from gbic_cli.formats.matrices.expression_tables import open_expression_table
from gbic_cli.formats.matrices.long_table import open_long
from gbic_cli.formats.matrices.source import MatrixSource
from gbic_cli.formats.text import LineChunk, chunks_of, line_chunks, lines_of
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.text import quoted


def open_table(path: Path, options: MatrixOptions) -> MatrixSource:
    return _open_lines(path, partial(line_chunks, path), options)


def open_workbook(path: Path, options: MatrixOptions) -> MatrixSource:
    """Open a sheet as the table of text that it shows, so that a line's number is the number of the sheet's row."""
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        names, wanted = book.sheet_names, options.get("sheet")
        sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
        if wanted is None and len(names) > 1:
            names = [name for name in names if sheet(name).height] or names[:1]
        name, others = choose_one(path, names, wanted, "sheet", "--sheet")
        rows = sheet(name).to_python(skip_empty_area=False)
    lines = ["\t".join(map(_cell_text, row)) + "\n" for row in rows]
    try:
        source = _open_lines(path, lambda: chunks_of(enumerate(lines, 1)), options)
    except InputError as error:
        raise InputError(str(error).replace(str(path), f"{path}, sheet {quoted(name)}", 1)) from None
    kind = f"{source.kind} in sheet {quoted(name)}" + f" of {len(names)}" * bool(others)
    return replace(source, kind=kind, options=(*source.options, "sheet"))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    text = re.sub(r"[\t\r\n]+", " ", str(cell))
    return '"' + text.replace('"', '""') + '"' if '"' in text else text


def _open_lines(path: Path, chunks: Chunks, options: MatrixOptions) -> MatrixSource:
    def lines() -> Iterator[tuple[int, str]]:
        return lines_of(chunks())

    top = first_lines(path, lines)
    if all(re.match(r"\d+::\d+::", line) for line in top.values()):  # MovieLens separates its ratings so.
        return _open_lines(path, lambda: (LineChunk(at, text.replace(b"::", b"\t")) for at, text in chunks()), options)
    dialect = generated_dialect(path, chunks, top, options)
    if dialect is None and (source := open_expression_table(path, lines, top, options)):
        return source
    dialect = dialect or detect_dialect(path, chunks, top, options)
    if options.get("long"):
        return open_long(path, dialect, options.get("header"))
    parts = ["a header"] * dialect.has_header + ["row labels"] * (dialect.columns.label is not None)
    return open_delimited(path, f"a table with {' and '.join(parts) or 'no labels'}", dialect)
