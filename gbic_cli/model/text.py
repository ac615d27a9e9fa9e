"""Numbers, values and tables as people read them."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import Any

_FLAG = re.compile(r"(?<![^ ])--(?P<no>no-)?(?P<name>[a-z]+(?:-[a-z]+)*)(?:=(?P<value>-?\w+)| (?P<digit>[01])\b)?")
_SWITCHES = ("header", "row_labels", "long")  # The flags that have a --no- form.


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_units(size: float) -> str:
    """Write a number of bytes in the unit that suits it, such as "1.5 MB"."""
    units = ["bytes", "kB", "MB", "GB", "TB", "PB", "EB"]
    while size >= 999.5 and len(units) > 1:
        size, units = size / 1000, units[1:]
    return f"{size:.3g} {units[0]}"


def quoted(value: object, limit: int = 60) -> str:
    """Quote a user's value for a message, cut to `limit` characters."""
    text = repr(value)
    return text if len(text) <= limit else f"{text[:limit]}…"


def without_flags(message: str, names: Container[str], in_spec: bool = False) -> str:
    """Reword a message's flags as Python's keywords or a spec's keys, such as `--index-base 1` as `index_base=1`.

    A flag that stands for none of these `names` is left as it is.
    """

    def reworded(flag: re.Match[str]) -> str:
        name = flag["name"].replace("-", "_")
        name = name if name in names else {"data": "matrix", "dataset": "datasets"}.get(name, name)
        if name not in names or f"({name}=" in message:  # The message may give Python's form itself.
            return flag[0]
        value = str(not flag["no"]) if name in _SWITCHES else flag["value"] or flag["digit"]
        return f"`{name}`" if not value else f"`{name}: {value.lower()}`" if in_spec else f"{name}={value}"

    return _FLAG.sub(reworded, message)


def aligned(lines: Sequence[Sequence[str]], sides: str = "") -> Iterator[str]:
    """Pad a table's cells into lines. `sides` holds < or > for each column; without it, all are flush left."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    layouts = [f"{side}{width}" for side, width in zip(sides or "<" * len(widths), widths, strict=True)]
    return ("  ".join(map(format, line, layouts)).rstrip() for line in lines)


def printable(text: str) -> str:
    """Replace each control character by a space, so that a user's text stays on its line and sends no escape code."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def natural_key(text: str) -> tuple[str, str]:
    """Give the key that sorts as text does, except that s2 comes before s10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text), text


def plain_number(number: Any) -> float:
    """Convert a number to an `int` if it is whole and else to a `float`, so that equal numbers are written alike."""
    return int(number) if number == int(number) else float(number)
