"""Biclusters whose positions the spec gives, and the groups that biclusters form by where they lie."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product

import numpy as np

from gbic_cli.engine.placement.shapes import GroupShape, Position
from gbic_cli.engine.placement.sizes import AXES, NUMERIC, ROWS, SYMBOLIC, Extent
from gbic_cli.engine.rng import Rng, Stage
from gbic_cli.model.errors import Infeasible, naming_entry
from gbic_cli.model.settings import Biclusters, Data, Settings
from gbic_cli.model.types import distinct


def fixed_positions(settings: Settings, replicate: int) -> dict[int, Position]:
    """Return the position of each bicluster that `at` or `checkerboard` places, with the columns that its lag needs."""
    positions: dict[int, Position] = {}
    entries = settings.biclusters.entries
    for index, (first, entry) in enumerate(zip(settings.biclusters.first_ids, entries, strict=True)):
        with naming_entry(index, len(entries)):
            check_fixed(entry, settings.dataset)
        if entry.at:
            positions[first] = _position_at(entry, settings.dataset)
        elif board := entry.checkerboard:
            data, rng = settings.dataset, Rng(settings.seed, replicate, Stage.CHECKERBOARD)
            rows = _bands(rng.permutation(data.rows).tolist(), board.rows)
            columns = range(data.columns) if entry.contiguous else rng.permutation(data.columns).tolist()
            for id, (down, across) in enumerate(product(rows, _bands(columns, board.columns)), first):
                positions[id] = [down, across, []] if data.numeric else [down, [], across]
    return positions


def _bands(indices: Sequence[int], count: int) -> list[Sequence[int]]:
    ends = [len(indices) * band // count for band in range(count + 1)]
    return [indices[start:stop] for start, stop in pairwise(ends)]


def _position_at(entry: Biclusters, data: Data) -> Position:
    assert entry.at
    last, split = entry.at.columns[-1], data.numeric_columns
    columns = [*entry.at.columns, *range(last + 1, last + 1 + entry.lag)]
    return [entry.at.rows, [each for each in columns if each < split], [e - split for e in columns if e >= split]]


def check_fixed(entry: Biclusters, data: Data) -> None:
    """Raise Infeasible if an entry's `at` or `checkerboard` does not suit the matrix or the entry's other keys."""
    if board := entry.checkerboard:
        if data.heterogeneous or entry.lag:
            reason = "its blocks need columns of one type, and no lag. Remove it, or give a count and sizes"
            raise Infeasible("biclusters.checkerboard", reason)
        for axis in ("rows", "columns"):
            if getattr(board, axis) > getattr(data, axis):
                reason = f"the matrix has only {getattr(data, axis)} {axis} to divide. Ask for fewer bands"
                raise Infeasible(f"biclusters.checkerboard.{axis}", reason)
    if not entry.at:
        return
    for axis, last in (("rows", entry.at.rows[-1]), ("columns", entry.at.columns[-1] + entry.lag)):
        if last >= getattr(data, axis):
            lagged = ", with the lag," if entry.lag and axis == "columns" else ""
            reason = f"this reaches{lagged} {last}, and the {axis} count from 0 to {getattr(data, axis) - 1}. Lower it"
            raise Infeasible(f"biclusters.at.{axis}", reason)
    columns = _position_at(entry, data)[1:]
    if [bool(each) for each in columns] != [bool(part) for part in entry.patterns[0].parts]:
        raise Infeasible(
            "biclusters.at.columns",
            f"the first {data.numeric_columns} columns are numeric, and the pattern is for a "
            f"{entry.patterns[0].kind.lower()} bicluster. Choose other columns, or name their types in `patterns`",
        )
    if entry.contiguous and any(each and each[-1] - each[0] >= len(each) for each in columns):
        raise Infeasible("biclusters.at.columns", "`contiguous` and `lag` need adjacent columns. Close the gaps")


def groups_by_position(positions: Mapping[int, Position], limits: Extent) -> list[GroupShape]:
    """Return the groups of these biclusters that are linked by shared cells. Their indices are the matrix's own."""
    ids, width = sorted(positions), limits[NUMERIC] + limits[SYMBOLIC]
    blocks = [
        np.add.outer(np.array(rows, np.int64) * width, [*numeric, *(limits[NUMERIC] + each for each in symbolic)])
        for rows, numeric, symbolic in map(positions.__getitem__, ids)
    ]
    places = np.concatenate([np.empty(0, np.int64), *blocks], axis=None)
    order = places.argsort(kind="stable")
    places, owners = places[order], np.arange(len(ids)).repeat([block.size for block in blocks])[order]
    again = np.flatnonzero(places[1:] == places[:-1]) + 1
    groups = [[number] for number in range(len(ids))]
    for link in distinct(owners[again - 1] * len(ids) + owners[again]).tolist():
        smaller, larger = sorted((groups[number] for number in divmod(link, len(ids))), key=len)
        if smaller is not larger:
            larger += smaller
            for number in smaller:
                groups[number] = larger
    depths, numbers = np.ones(len(ids), np.int64), again[places[again] % width < limits[NUMERIC]]
    np.maximum.at(depths, owners[numbers], numbers - places.searchsorted(places[numbers]) + 1)
    shapes = []
    for group in (sorted(group) for number, group in enumerate(groups) if group[0] == number):
        indices = [[positions[ids[number]][axis] for number in group] for axis in AXES]
        shapes.append(GroupShape(tuple(ids[number] for number in group), limits, indices, int(depths[group].max())))
    return shapes


def check_apart(groups: Sequence[GroupShape], positions: Mapping[int, Position], axes: Sequence[int]) -> None:
    """Raise Infeasible if two of these groups have an index in common on one of the `axes`."""
    for axis in axes:
        taken = [{index for member in group.members for index in positions[member][axis]} for group in groups]
        if sum(map(len, taken)) > len(set[int]().union(*taken)):
            shared = "rows" if axis == ROWS else "columns"
            reason = f"`at` or `checkerboard` gives two biclusters the same {shared}. Move them, or remove this key"
            raise Infeasible("biclusters.disjoint", reason)
