"""Reading the text that users bring: UTF-8, gzipped or not, with any line ends."""

import csv
import gzip
import io
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import AnyStr, NamedTuple, TextIO

import numpy as np

from gbic_cli.model.errors import InputError

GZIP_MAGIC = b"\x1f\x8b"
# In characters. A line of ten million numbers fits, and a text that is held whole takes a gigabyte or so.
MAX_LINE, MAX_TEXT = 10**8, 10**9
# So many characters make the cost of each call to NumPy or Arrow negligible, and still fit the processor's cache.
CHUNK_CHARACTERS = 1 << 19
# A file's first chunks are a quarter as large, because claiming fresh memory takes much of a small file's time.
SMALL_CHUNKS = 8


class LineChunk(NamedTuple):
    """Some lines' numbers, counted from 1, and their text in UTF-8. Each line ends in a line feed."""

    numbers: Sequence[int]
    text: bytes

    def lines(self) -> Iterator[tuple[int, str]]:
        return zip(self.numbers, map(bytes.decode, io.BytesIO(self.text)), strict=True)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a text file, and turn a wrong encoding or a damaged gzip file into an InputError."""
    with path.open("rb") as raw:
        binary = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP_MAGIC) else raw
        try:
            yield io.TextIOWrapper(binary, encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f'{path} is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in a spreadsheet)') from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{path} is a damaged gzip file ({error}). Fetch or write it again") from None


def read_text(path: Path) -> str:
    with open_text(path) as stream:
        return join_within_limit(iter(partial(stream.read, 1 << 22), ""), path, "")


def join_within_limit(pieces: Iterable[AnyStr], source: object, empty: AnyStr) -> AnyStr:
    """Join pieces of text, and refuse them as soon as they pass MAX_TEXT. `source` is for the message."""
    kept, length = [], 0
    for piece in pieces:
        kept.append(piece)
        if (length := length + len(piece)) > MAX_TEXT:
            raise InputError(f"{source} is past the limit of {MAX_TEXT:,} characters. Keep a part of it")
    return empty.join(kept)


def line_chunks(path: Path) -> Iterator[LineChunk]:
    """Yield a file in chunks of whole lines."""
    with open_text(path) as stream:
        first, sizes = 1, chain([CHUNK_CHARACTERS // 4] * SMALL_CHUNKS, repeat(CHUNK_CHARACTERS))
        while start := stream.read(next(sizes)):
            room = MAX_LINE - (len(start) - start.rfind("\n") - 1)
            rest = stream.readline(room)
            text = (start + rest).encode()
            text += b"" if text.endswith(b"\n") else b"\n"
            stop = first + int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))  # Faster than `count`.
            if len(rest) == room:
                raise InputError(f"{path}, line {stop - 1} is past the limit of {MAX_LINE:,} characters. Use .npy")
            yield LineChunk(range(first, stop), text)
            first = stop


def chunks_of(lines: Iterable[tuple[int, str]]) -> Iterator[LineChunk]:
    """Gather numbered lines into chunks."""
    numbers, texts, size = [], [], 0
    for number, line in lines:
        numbers.append(number)
        texts.append(line)
        if (size := size + len(line)) >= CHUNK_CHARACTERS:
            yield LineChunk(numbers, "".join(texts).encode())
            numbers, texts, size = [], [], 0
    if numbers:
        yield LineChunk(numbers, "".join(texts).encode())


def lines_of(chunks: Iterable[LineChunk]) -> Iterator[tuple[int, str]]:
    return chain.from_iterable(map(LineChunk.lines, chunks))


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, counted from 1."""
    return lines_of(line_chunks(path))


def split_line(line: str, separator: str) -> list[str]:
    """Split a line into stripped cells. A space as the separator stands for any run of white space."""
    line = line.strip() if separator == " " else line.rstrip("\n")
    if '"' not in line:
        return line.split() if separator == " " else [*map(str.strip, line.split(separator))]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [*map(str.strip, cells)]


def folded(name: str) -> str:
    """Put a name in the form for comparing: without letter case, and with accents joined, which macOS stores apart."""
    return unicodedata.normalize("NFKC", name).casefold()
