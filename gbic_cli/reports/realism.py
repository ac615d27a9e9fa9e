"""The lines of the asked-and-delivered table for a background's structure, observed counts and a real matrix."""

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats, Mask
from gbic_cli.reports.defects import DESCRIBED

# Enough for two digits of each figure, and few enough that the eigenvalues take no time.
MAX_ROWS, MAX_COLUMNS = 5000, 500
MIN_SIDE = 3  # Fewer rows or columns have no spread or correlation to speak of.


def realism_lines(
    asked: Mapping[str, Any], matrix: Matrix, outside: Mask, in_words: Callable[[Any], str]
) -> Iterator[tuple[str, ...]]:
    """Yield what is compared, what was asked and what was delivered. `outside` marks the background's values."""
    if "file" in asked:
        shuffled = f", with its {asked['shuffle']} shuffled" if "shuffle" in asked else ""
        recorded = f"the truth records the file's SHA-256, {asked['file']['sha256'][:16]}…"
        # Where the file is not at hand, verify finds no fault and has compared nothing, so there is no verdict.
        yield "Planted into", asked["file"]["path"] + shuffled, recorded, DESCRIBED
    if "observe" in asked and outside.any():
        totals, zeros = np.nansum(matrix.values, axis=1), (matrix.values == 0).mean(where=outside)
        delivered = f"{zeros:.1%} zeros in the background; rows sum to {totals.mean():,.4g}, std {totals.std():,.3g}"
        yield "Counts", in_words(asked["observe"]), delivered
    for kind, columns in (("numeric", np.flatnonzero(~matrix.symbolic)), ("symbolic", np.flatnonzero(matrix.symbolic))):
        listed = asked.get(kind, {}).get("background", [])
        groups = listed if isinstance(listed, list) else [listed]
        ends = [round(share * len(columns)) for share in accumulate(group.get("share", 1) for group in groups)]
        for number, (group, (start, end)) in enumerate(zip(groups, pairwise([0, *ends]), strict=True), 1):
            sample = np.s_[:MAX_ROWS, columns[start:end][:MAX_COLUMNS]]
            for key in (key for key in MEASURES if key in group):
                name = key.replace("_", " ").capitalize() + (f" of {kind} group {number}" if len(groups) > 1 else "")
                cells = np.where(outside[sample], matrix.values[sample], np.nan)
                yield name, in_words(group[key]), _measured(key, group[key], cells)


def _measured(key: str, asked: Any, cells: Floats) -> str:
    present = cells == cells
    cells = cells[present.any(axis=1)][:, present.any(axis=0)]
    if min(cells.shape) < MIN_SIDE or np.nanmin(cells) == np.nanmax(cells):
        return "too few values to measure"
    return MEASURES[key](cells, asked)


def _effects(lines: Floats) -> str:
    means, deviations = np.nanmean(lines, axis=1), np.nanstd(lines, axis=1)
    return (
        f"their means have mean {means.mean():.3g}, std {means.std():.3g}; "
        f"their deviations have mean {deviations.mean():.3g}, std {deviations.std():.3g}"
    )


def _standardised(cells: Floats) -> Floats:
    """Give each column mean 0 and length 1, with 0 for a missing cell."""
    centred = np.nan_to_num(cells - np.nanmean(cells, axis=0))
    lengths = np.linalg.norm(centred, axis=0)
    return np.asarray(centred / np.where(lengths, lengths, 1))


def _factors(cells: Floats, asked: Mapping[str, Any]) -> str:
    columns = _standardised(cells)
    share = np.linalg.eigvalsh(columns.T @ columns)[-asked["rank"] :].sum() / columns.shape[1]
    return f"as many components hold {share:.1%} of the standardised columns' variance, with effects and noise"


def _autocorrelation(cells: Floats, _: float) -> str:
    columns = _standardised(cells)
    return f"adjacent columns correlate at {(columns[:, 1:] * columns[:, :-1]).sum(axis=0).mean():.2f}"


MEASURES: dict[str, Callable[[Floats, Any], str]] = {
    "row_effects": lambda cells, _: _effects(cells),
    "column_effects": lambda cells, _: _effects(cells.T),
    "factors": _factors,
    "autocorrelation": _autocorrelation,
}
