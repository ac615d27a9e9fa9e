"""The table of result formats. To add one, write its parser and give it a row here and in docs/results.md."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gbic_cli.formats.biclusters import json_formats, mask_formats, named_formats, text_formats
from gbic_cli.formats.biclusters.resolve import Malformed, RawBiclusters
from gbic_cli.formats.triplet import parse_json, without_data
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import quoted

# Every format shows its sign in its first lines, so a large file need not be searched to its end.
SIGN_CHARACTERS = 1 << 16
_JSON_START = re.compile(r"\s*(?!\[\[1\]\]\n)[\[{]")  # R prints a list under the title [[1]].


@dataclass(frozen=True)
class ResultFile:
    """A file of biclusters, read at most once. `unlabelled` says that `matrix` is known to lack labels of its own."""

    path: Path
    unlabelled: bool
    matrix: Any = None

    def starts_with(self, sign: bytes) -> bool:
        if not self.path.is_file():  # A pipe can be read only once.
            return False
        with self.path.open("rb") as file:
            return file.read(len(sign)) == sign

    @cached_property
    def text(self) -> str:
        return without_data(self.path)

    @cached_property
    def document(self) -> Any:
        return parse_json(self.text, self.path)


@dataclass(frozen=True)
class ResultFormat:
    """`matches` recognises a file by its content, and `read` parses it."""

    matches: Callable[[ResultFile], bool]
    read: Callable[[ResultFile], RawBiclusters]
    aliases: tuple[str, ...] = ()
    is_text: bool = True


def _json(layout: str, parse: Callable[[Any], RawBiclusters], *aliases: str) -> ResultFormat:
    return ResultFormat(
        lambda file: bool(_JSON_START.match(file.text)) and json_formats.layout_of(file.document) == layout,
        lambda file: parse(file.document),
        aliases,
    )


def _text(sign: str, parse: Callable[[str], RawBiclusters], *aliases: str) -> ResultFormat:
    return ResultFormat(_shows(sign), lambda file: parse(file.text), aliases)


def _is_npz(file: ResultFile) -> bool:
    return file.path.is_file() and zipfile.is_zipfile(file.path)


def _is_mat(file: ResultFile) -> bool:
    return file.starts_with(b"MATLAB ")


def _is_table(file: ResultFile) -> bool:
    """Whether the file holds masks, or has beside it the other of a pair of tables."""
    truth_values = _shows(r'[,;\t] *"?(?i:TRUE|FALSE)\b|\A\s*""(,"V\d+")*\s*(\Z|\n"1"(\s|,NA\s*\Z))')
    return truth_values(file) or any(mask_formats.files_beside(file.path))


def _tables(file: ResultFile, tool: str) -> RawBiclusters:
    """Read a tool's two tables of scores, from whichever kind of file holds them."""
    read = mask_formats.npz if _is_npz(file) else mask_formats.mat if _is_mat(file) else mask_formats.text_tables
    return read(file.path, file.matrix, tool)


def _shows(sign: str) -> Callable[[ResultFile], bool]:
    return lambda file: bool(re.search(sign, file.text[:SIGN_CHARACTERS], re.MULTILINE))


# The first format that matches is taken, so those with the plainest signs come last.
FORMATS = {
    "npz": ResultFormat(_is_npz, lambda file: mask_formats.npz(file.path, file.matrix), ("sklearn",), is_text=False),
    "mat": ResultFormat(_is_mat, lambda file: mask_formats.mat(file.path, file.matrix), is_text=False),
    "found": _json("found", json_formats.found, "json"),
    "gbic-json": _json("truth", json_formats.truth),
    "biclustlib": _json("biclustlib", json_formats.biclustlib),
    "ebic-jl": _json("records", json_formats.without_index_base, "ebic.jl"),
    "pairs": _json("pairs", json_formats.without_index_base),
    "gbic-txt": _text(r"of planted biclusters: \d", text_formats.gbic_txt),
    "bicpams": _text(r"FOUND BICS:|\(\d+,\d+\) *[XY]=\[", text_formats.bicpams),
    "blocks": _text(r"^ *# *(?i:qubic|unibic)|^ *Genes *\[\d+\]:", text_formats.blocks, "qubic", "qubic2"),
    "ebic": _text(r"^ *Bicluster\(|\A\s*#\d+\s*\Z", text_formats.ebic),
    "bibit": _text(f"(?i:{text_formats.BIBIT_HEADER.pattern})", text_formats.bibit),
    "unpast": ResultFormat(
        _shows(r'(?i:genes"? *[\t;,] *"?samples)|\A#seed='),
        lambda file: text_formats.unpast(file.text, by_label=not file.unlabelled),
    ),
    "members": _text(f"(?i:{named_formats.MEMBERS_HEADER.pattern})", named_formats.members),
    "ebic-blocks": _text(f"(?i:{named_formats.SIZED_TITLE.pattern})", named_formats.submatrices),
    "biclust-slots": ResultFormat(_is_table, lambda file: mask_formats.text_tables(file.path, file.matrix), ("masks",)),
    "isa": ResultFormat(lambda _: False, lambda file: _tables(file, "isa"), ("scores",), is_text=False),
    "fabia": ResultFormat(lambda _: False, lambda file: _tables(file, "fabia"), is_text=False),
    "biclust": _text(
        r"\A\s*(?:\S.*\n\s*){0,5}?(?:\d+(?:[ \t]+| *[,;|] *)\d+[ \t,;]*\n|0[ \t,;|]0\s*\Z)", text_formats.biclust
    ),
    "submatrices": ResultFormat(
        lambda file: named_formats.holds_submatrices(file.text), lambda file: named_formats.submatrices(file.text)
    ),
}


def find_format(name: str) -> ResultFormat:
    """Look up a format by its name or an alias, in any letter case."""
    for own_name, format in FORMATS.items():
        if name.lower() in (own_name, *format.aliases):
            return format
    raise InputError(f"{quoted(name)} is no format of biclusters. Choose from {', '.join(FORMATS)}")


def parse(file: ResultFile, name: str | None) -> RawBiclusters:
    """Parse the file in the named format, or else in the one that its content shows."""
    format = find_format(name) if name else next((each for each in FORMATS.values() if each.matches(file)), None)
    is_empty = (format is None or format.is_text) and re.fullmatch(r"\s*(\[\s*\]\s*)?", file.text)
    if is_empty and not any(mask_formats.files_beside(file.path)):
        return RawBiclusters([])
    if format is None:
        raise Malformed(f"these are no biclusters in a format that gbic knows. Give --format: {', '.join(FORMATS)}")
    return format.read(file)
