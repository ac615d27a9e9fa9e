"""Writing found biclusters as our JSON, one to a line."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from gbic_cli.formats.biclusters.json_formats import FOUND_FORMAT, details_of
from gbic_cli.formats.biclusters.resolve import LABEL_KEYS, weights_of
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.types import Ints

# Biclusters that are turned into text at once: enough to spread NumPy's overhead, and a few megabytes at most.
BATCH = 10_000


def found_pieces(
    biclusters: Sequence[Bicluster],
    shape: tuple[int, int] | None = None,
    labels: Sequence[Sequence[str] | None] = (None, None),
) -> Iterator[str]:
    """Yield the file's text, a piece at a time. A bicluster's `details` and weights become extra keys.

    `labels` are the matrix's, for its rows and for its columns. Those that are given stand beside the positions.
    """
    encode = json.JSONEncoder(default=_plain).encode
    labelled = [
        (axis, LABEL_KEYS[axis], np.array([*map(encode, each)], dtype=object))
        for axis, each in enumerate(labels)
        if each is not None
    ]
    sized = f'"shape": [{shape[0]}, {shape[1]}], ' if shape else ""
    yield f'{{"format": {FOUND_FORMAT}, {sized}"biclusters": ['
    for start in range(0, len(biclusters), BATCH):
        batch = biclusters[start : start + BATCH]
        rows, columns = _joined([each.rows for each in batch]), _joined([each.columns for each in batch])
        lines = []
        for number, (each, row_text, column_text) in enumerate(zip(batch, rows, columns, strict=True), start + 1):
            extra = details_of(each.details) | weights_of(each)
            more = f", {encode(extra)[1:-1]}" if extra else ""
            named = "".join(
                f', "{key}": [{", ".join(known[(each.rows, each.columns)[axis]])}]' for axis, key, known in labelled
            )
            name = encode(each.name or f"BC{number}")
            lines.append(f'{{"name": {name}, "rows": [{row_text}], "columns": [{column_text}]{named}{more}}}')
        yield (",\n" if start else "\n") + ",\n".join(lines)
    yield "\n]}\n"


def _joined(lists: Sequence[Ints]) -> list[str]:
    """Write each list as `1, 2, 3`. Positions repeat, so each is formatted once and then looked up."""
    flat = np.concatenate(lists, dtype=np.int64, casting="unsafe")
    top = int(flat.max(initial=0))
    distinct, codes = (np.arange(top + 1), flat) if top < len(flat) else np.unique(flat, return_inverse=True)
    words = np.array([f"{position}, " for position in distinct.tolist()], dtype=np.bytes_)
    text = words[codes].tobytes().replace(b"\0", b"").decode()
    ends = np.append(0, np.strings.str_len(words)[codes].cumsum())[np.cumsum([0, *map(len, lists)])]
    return [text[start : max(start, stop - 2)] for start, stop in pairwise(ends.tolist())]


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
