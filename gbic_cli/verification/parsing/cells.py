"""Parsing many cells at once into codes: a number times 10^decimals, a position in the alphabet, or NaN if empty."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gbic_cli.model.types import Ints, Mask

Codes = NDArray[np.float64]
Bits = NDArray[np.uint64]

REFUSED = np.inf
# G-Bic prints the least integer for each cell of a missing background.
GBIC_MISSING = -2147483648
# In characters. A longer number could overflow int64, and gbic writes none.
MAX_NUMBER = 18
# In bytes, which is more than the longest symbol that a spec allows.
MAX_CELL = 512

_MINUS = "−".encode()
# The cache of spellings has 2^18 slots, which holds every value of the default range and fits the processor's cache.
_SLOT_BITS = 18
# 2^64 over the golden ratio, the usual multiplier for hashing.
_SCATTER = np.uint64(0x9E3779B97F4A7C15)
_POWERS = 10 ** np.arange(MAX_NUMBER + 1)


class PaddedBytes:
    """Text with padding before it, so that the eight bytes before any position can be read as one integer."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        padded = bytes(MAX_CELL) + text
        self.bytes = np.frombuffer(padded, np.uint8, offset=MAX_CELL)
        self.byte_before = np.frombuffer(padded, np.uint8, offset=MAX_CELL - 1)
        self._padded = padded

    def word_before(self, ends: Ints, back: int = 0) -> Bits:
        words: Bits = np.ndarray(len(self.text), "<u8", self._padded, MAX_CELL - 8 - back, (1,))
        return words[ends]


class RefusedCell(Exception):
    """A cell that is no allowed value. `end` is the position after it, and `expected` says what it should be."""

    def __init__(self, end: int, cell: bytes, expected: str) -> None:
        self.end, self.cell, self.expected = end, cell, expected


class CellParser(ABC):
    """Parses the cells of one type. Most matrices repeat few spellings, so each is parsed once and then looked up."""

    expected: str

    def __init__(self, few_spellings: bool) -> None:
        slots = 1 << _SLOT_BITS if few_spellings else 0
        self._keys, self._codes = np.zeros(slots, np.uint64), np.full(slots, np.nan)
        every_byte = PaddedBytes(bytes(range(256)) + b"\n")
        self._of_byte = self._parse(every_byte, np.arange(1, 257), np.ones(256, np.int64))
        self._of_byte[[ord("\t"), ord("\n"), 0]] = np.nan

    @abstractmethod
    def _parse(self, text: PaddedBytes, ends: Ints, lengths: Ints) -> Codes:
        """Give each cell's code, or REFUSED if it is no allowed value."""

    def read(self, text: PaddedBytes, ends: Ints, lengths: Ints) -> Codes:
        """Give the codes of the cells that have these ends and lengths, or raise RefusedCell."""
        longest = int(lengths.max(initial=0))
        if longest > MAX_CELL:
            self._refuse(text, ends, lengths, np.where(lengths > MAX_CELL, REFUSED, 0))
        if longest <= 1:
            return self._refuse(text, ends, lengths, self._of_byte.take(text.byte_before.take(ends)))
        if not len(self._keys):
            return self._refuse(text, ends, lengths, self._parse(text, ends.ravel(), lengths.ravel())).reshape(
                ends.shape
            )
        keys = _keys(text, ends, lengths, longest)
        scattered = keys * _SCATTER
        scattered >>= np.uint64(64 - _SLOT_BITS)
        slots = scattered.view(np.int64)
        codes = self._codes.take(slots)
        missed = np.flatnonzero(self._keys.take(slots) != keys)
        if len(missed):
            # A spelling whose slot is taken lives next door.
            keys, slots = keys.take(missed), slots.take(missed)
            slots ^= self._keys.take(slots) != 0
            found, new = self._codes.take(slots), np.flatnonzero(self._keys.take(slots) != keys)
            if len(new):
                ends, lengths = ends.flat[missed[new]], lengths.flat[missed[new]]
                found[new] = parsed = self._refuse(text, ends, lengths, self._parse(text, ends, lengths))
                self._keys[slots[new]], self._codes[slots[new]] = keys[new], parsed
            codes.put(missed, found)
        return codes

    def _refuse(self, text: PaddedBytes, ends: Ints, lengths: Ints, codes: Codes) -> Codes:
        refused = codes == REFUSED
        if refused.any():
            end, length = int(ends.flat[refused.argmax()]), int(lengths.flat[refused.argmax()])
            raise RefusedCell(end, text.text[end - length : end], self.expected)
        return codes


def _keys(text: PaddedBytes, ends: Ints, lengths: Ints, longest: int) -> Bits:
    """Give each cell a key: its own bytes if they are eight at most, and else a hash of them."""
    spare_bits = 64 - 8 * lengths
    keys = text.word_before(ends)
    keys >>= (spare_bits if longest <= 8 else np.maximum(spare_bits, 0)).view(np.uint64)
    for back in range(8, longest, 8):
        word = text.word_before(ends, back) >> np.maximum(spare_bits + 8 * back, 0).view(np.uint64)
        word *= _SCATTER
        word ^= word >> np.uint64(32)
        keys += word * (_SCATTER + np.uint64(back))
    return keys


class NumberParser(CellParser):
    """Parses numbers from the code `low` to `high`, and only in the briefest spelling, which is gbic's."""

    def __init__(self, decimals: int, low: float, high: float, expected: str) -> None:
        self._decimals, self._low, self._high, self.expected = decimals, low, high, expected
        super().__init__(high - low < 1 << _SLOT_BITS)

    def _parse(self, text: PaddedBytes, ends: Ints, lengths: Ints) -> Codes:
        codes, readable, briefest = _decimals(text, ends, lengths, self._decimals, commas=False)
        codes[~(readable & briefest & (self._low <= codes) & (codes <= self._high))] = REFUSED
        codes[lengths == 0] = np.nan
        return codes


class GbicNumberParser(CellParser):
    """Parses numbers as G-Bic prints them in any locale: with a point or a comma, a hyphen or a minus sign, and -0."""

    expected = "a number"

    def __init__(self, decimals: int) -> None:
        self._decimals = decimals
        super().__init__(True)

    def _parse(self, text: PaddedBytes, ends: Ints, lengths: Ints) -> Codes:
        signed = lengths > len(_MINUS)
        for offset, byte in enumerate(_MINUS):
            signed &= text.bytes.take(ends - lengths + offset, mode="clip") == byte
        codes, readable, _ = _decimals(text, ends, lengths - len(_MINUS) * signed, self._decimals, commas=True)
        readable &= ~signed | (text.bytes.take(ends - lengths + len(_MINUS), mode="clip") != ord("-"))
        codes[signed] = 0 - codes[signed]
        codes[~readable] = REFUSED
        codes[(lengths == 0) | (codes == GBIC_MISSING * 10.0**self._decimals)] = np.nan
        return codes


def _decimals(
    text: PaddedBytes, ends: Ints, lengths: Ints, max_decimals: int, commas: bool
) -> tuple[Codes, Mask, Mask]:
    """Parse decimal numbers.

    Returns each cell times 10^max_decimals, whether it is a number with no more decimals than that, and whether its
    spelling is the briefest.
    """
    width = (min(int(lengths.max(initial=1)), MAX_NUMBER) + 1) // 2 * 2
    words = np.stack([text.word_before(ends, back) for back in range(0, width, 8)][::-1], axis=1)
    # One row for each place, with every cell's last character in the last row.
    characters = np.ascontiguousarray(words.view(np.uint8)[:, -width:].T)
    places = np.arange(width, 0, -1, dtype=np.uint8)[:, None]
    length = np.minimum(lengths, 255).astype(np.uint8)
    characters *= places <= length
    digits = characters - np.uint8(ord("0"))
    is_digit, is_point = digits < 10, characters == ord(".")
    if commas:
        is_point |= characters == ord(",")
    negative = ((characters == ord("-")) & (places == length)).any(axis=0)
    digit_count, points = is_digit.sum(axis=0, dtype=np.uint8), is_point.sum(axis=0, dtype=np.uint8)
    decimals = (is_point * (places - 1)).sum(axis=0, dtype=np.uint8)
    digits *= is_digit
    bases, size = np.uint8(10) - np.uint8(9) * is_point, np.zeros(len(ends), np.int64)
    for digit, base in zip(digits[::2] * bases[1::2] + digits[1::2], bases[::2] * bases[1::2], strict=True):
        size *= base
        size += digit
    readable = (digit_count + points + negative == length) & (points == (decimals > 0))
    readable &= (digit_count > decimals) & (decimals <= max_decimals)
    no_leading_zero = (digit_count == decimals + 1) | (size >= _POWERS.take(digit_count - 1, mode="clip"))
    briefest = no_leading_zero & ((decimals == 0) | (digits[-1] > 0)) & ((size > 0) | ~negative)
    size *= 1 - 2 * negative.view(np.int8)
    return size * _POWERS.astype(float).take(np.uint8(max_decimals) - decimals, mode="clip"), readable, briefest


class SymbolParser(CellParser):
    """Parses the symbols of an alphabet."""

    def __init__(self, alphabet: Sequence[str]) -> None:
        self._positions = {symbol.encode(errors="surrogateescape"): float(at) for at, symbol in enumerate(alphabet)}
        self._positions[b""] = np.nan
        self.expected = "in the alphabet"
        super().__init__(True)

    def _parse(self, text: PaddedBytes, ends: Ints, lengths: Ints) -> Codes:
        keys = _keys(text, ends, lengths, int(lengths.max()))
        _, firsts, spelling = np.unique(keys, return_index=True, return_inverse=True)
        spans = zip((ends - lengths)[firsts].tolist(), ends[firsts].tolist(), strict=True)
        return np.array([self._positions.get(text.text[start:end], REFUSED) for start, end in spans])[spelling]


class RowLabelParser:
    """Parses the labels x0, x1… into their numbers."""

    _numbers = NumberParser(0, 0, 1e15, "a row's label")

    def read(self, text: PaddedBytes, ends: Ints, lengths: Ints) -> Codes:
        unlabelled = (text.bytes[ends - lengths] != ord("x")) | (lengths < 2)
        try:
            if not unlabelled.any():
                return self._numbers.read(text, ends, lengths - 1)
            end = int(ends.flat[unlabelled.argmax()])
        except RefusedCell as refusal:
            end = refusal.end
        raise RefusedCell(end, text.text[text.text.rfind(b"\n", 0, end) + 1 : end], "a row's label")


class OwnLabels:
    """Collects the labels that a matrix has kept from its `dataset.file`. As a parser, it numbers the rows."""

    def __init__(self) -> None:
        self.rows: list[str] = []
        self.columns: list[str] = []

    def read(self, text: PaddedBytes, ends: Ints, lengths: Ints) -> Codes:
        start = len(self.rows)
        self.rows += (unquoted(text.text[end - size : end]) for end, size in zip(ends.flat, lengths.flat, strict=True))
        return np.arange(start, len(self.rows), dtype=np.float64).reshape(ends.shape)


def unquoted(field: bytes) -> str:
    label = field.decode(errors="replace")
    return label[1:-1].replace('""', '"') if label.startswith('"') else label
