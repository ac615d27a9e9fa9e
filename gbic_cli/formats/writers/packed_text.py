"""Text as arrays of integers, which is many times as fast as formatting each cell in Python or with a library.

A word is a 64-bit integer that holds up to seven bytes of text, and their number in its top byte. Words are looked up
in tables, stacked like any array, and unpacked into text at the end.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gbic_cli.model.types import Ints

Words = NDArray[np.int64]
Text = NDArray[np.uint8]
Field = tuple[Words, int]  # One word for each item, and the most bytes that any holds.

WORD_BYTES = 7
LENGTH_SHIFT = 56
TEXT_MASK = 2**LENGTH_SHIFT - 1


def word(text: bytes) -> int:
    """Pack up to seven bytes into one word."""
    return int.from_bytes(text, "little") + (len(text) << LENGTH_SHIFT)


def unpack_text(words: Words) -> tuple[Text, Ints]:
    """Join words into text. Also returns where each word starts in it, with the text's length last."""
    flat = words.reshape(-1)
    starts = np.empty(len(flat) + 1, np.int64)
    starts[0] = 0
    np.right_shift(flat, LENGTH_SHIFT, out=starts[1:])
    starts.cumsum(out=starts)
    # The text is summed up as 64-bit integers, since NumPy stores to unaligned places very slowly. Each word is shifted
    # to its place in one integer, and the bytes that pass the end of that go in with the next word.
    shifts = starts & 7
    shifts <<= 3
    bare, shifted = flat & TEXT_MASK, np.empty_like(starts)
    np.left_shift(bare, shifts[:-1], out=shifted[:-1])
    shifted[-1] = 0
    bare >>= np.subtract(64, shifts, out=shifts)[:-1]
    shifted[1:] += bare
    text = np.zeros(starts[-1] // 8 + 1, "<i8")
    np.add.at(text, np.right_shift(starts, 3, out=shifts), shifted)
    return text.view(np.uint8)[: starts[-1]], starts


def compacted(rows: Words) -> Words:
    """Pack each row of words again, into as few words as the longest row needs."""
    text, starts = unpack_text(rows)
    return _table_of(text, starts[:: rows.shape[1]])


def _table_of(text: Text, starts: Ints) -> Words:
    """One row for each piece of `text`, in as few words as the longest needs."""
    lengths = np.diff(starts)
    offsets = np.arange(0, max(1, int(lengths.max())), WORD_BYTES)
    kept = (lengths[:, None] - offsets).clip(0, WORD_BYTES)
    padded = np.concatenate([text, np.zeros(offsets[-1] + 8, np.uint8)])
    whole = _at_every_byte(padded)[starts[:-1, None] + offsets]
    return np.asarray((whole & ((1 << 8 * kept) - 1)) + (kept << LENGTH_SHIFT), np.int64)


def words_of(pieces: Sequence[bytes]) -> Words:
    """Pack each piece of text into one row of words."""
    return _table_of(np.frombuffer(b"".join(pieces), np.uint8), np.cumsum([0, *map(len, pieces)]))


def numbers(steps: Ints, places: int = 0, before: bytes = b"", after: bytes = b"") -> Words:
    """Write each number steps × 10^-places as one row of words, with no trailing zeros."""
    fields: list[Field] = []
    if steps.min(initial=0) < 0:
        plus, minus = word(before), word(before + b"-")
        fields.append(((steps < 0) * (minus - plus) + plus, len(before) + 1))
        steps = np.abs(steps)
    elif before:
        fields.append((np.full(len(steps), word(before), np.int64), len(before)))
    whole = steps // 10**places if places else steps
    fields += _whole_part(whole)
    if places:
        fields += _fraction(steps - whole * 10**places, places)
    if after:
        fields.append((np.full(len(steps), word(after), np.int64), len(after)))
    return np.stack(_fused(fields), axis=1)


def _at_every_byte(text: Text) -> Words:
    """View the text as overlapping 64-bit integers, one starting at each byte."""
    return np.ndarray((len(text) - 7,), "<i8", text.data, strides=(1,))


def _whole_part(whole: Ints) -> list[Field]:
    """Write the digits before the point, three at a time."""
    digits = len(str(whole.max(initial=0)))
    fields = []
    for lowest in range(0, digits, 3):
        table = _leading_groups(zero=b"" if lowest else b"0")
        if lowest + 3 >= digits:
            fields.append((table.take(whole), digits - lowest))
        else:
            higher = whole // 1000
            fields.append((table.take(np.minimum(whole, whole - higher * 1000 + 1000)), 3))
            whole = higher
    return fields[::-1]


def _fraction(fraction: Ints, places: int) -> list[Field]:
    """Write the point and the digits after it, three at a time. A group keeps its zeros if a later one has a digit."""
    groups = -(-places // 3)
    rest = fraction * 10 ** (3 * groups - places) if places % 3 else fraction
    fields = []
    for group in range(groups):
        table, unit = _trailing_groups(point=b"" if group else b"."), 1000 ** (groups - 1 - group)
        digits = rest
        if unit > 1:
            digits = rest // unit
            rest = rest - digits * unit
            digits += (rest > 0) * 1000
        fields.append((table.take(digits), min(3, places - 3 * group) + (not group)))
    return fields


@cache
def _leading_groups(zero: bytes) -> Words:
    """The words of 0 to 999 without leading zeros, and then with them. `zero` is the text of a bare 0."""
    bare = [zero, *(b"%d" % group for group in range(1, 1000))]
    return words_of([*bare, *(b"%03d" % group for group in range(1000))])[:, 0]


@cache
def _trailing_groups(point: bytes) -> Words:
    """The words of 000 to 999 without trailing zeros, and then with them."""
    full = [point + b"%03d" % group for group in range(1000)]
    return words_of([b"", *(digits.rstrip(b"0") for digits in full[1:]), *full])[:, 0]


def _fused(fields: list[Field]) -> list[Words]:
    """Join neighbouring fields wherever their longest texts fit in one word."""
    fused = fields[:1]
    for right, longest in fields[1:]:
        left, used = fused[-1]
        if used + longest > WORD_BYTES:
            fused.append((right, longest))
            continue
        text = right & TEXT_MASK
        # The left word's seventh byte is empty, so this shift gives its length in bits.
        fused[-1] = left + (text << (left >> LENGTH_SHIFT - 3)) + (right - text), used + longest
    return [words for words, _ in fused]
