"""BiBitR's column extension: widen biclusters of a 0/1 matrix while each row keeps few enough zeros."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Any

import numpy as np

from gbic_cli.mining.column_search import LIMIT_HINT, largest_sets
from gbic_cli.mining.containment import contained
from gbic_cli.mining.limits import LimitError, SizeLimit, resolve_count
from gbic_cli.mining.preprocessing import binarise
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Ints, Mask, Progress

BATCH_CELLS = 1 << 22  # Enough cells to make NumPy's cost per call negligible, in a few megabytes.
GUIDED_KINDS = ("full", "sub")
EXTENSION_NAME = re.compile(r"_Ext\d+$")


@dataclass(frozen=True)
class Addition:
    """What one original gained. `number` is the one in its extensions' names, and `source` is its own name."""

    pattern: str | None
    number: int
    source: str
    extensions: int
    added_columns: int


class Extended(list[Bicluster]):
    """Biclusters with their extensions. `additions` has an entry for each original that gained one."""

    def __init__(self) -> None:
        super().__init__()
        self.additions: list[Addition] = []


def extend_columns(
    matrix: Matrix,
    progress: Progress,
    biclusters: Sequence[Bicluster],
    *,
    threshold: float | None,
    ones: Sequence[str] | None,
    missing: bool | None,
    limit: int,
    **options: Any,
) -> Extended:
    """Binarise the matrix, and extend the biclusters in it. `options` are the fields of `Extension`."""
    flags = binarise(matrix, threshold, ones, missing)
    return Extension(flags, size_limit=SizeLimit(limit), **options).apply(biclusters, progress)


@dataclass
class Extension:
    """Column extension on one 0/1 matrix, with the options of `gbic extend`."""

    ones: Mask
    method: str
    noise: Fraction
    min_columns: float
    limit_columns: Fraction
    drop_contained: bool
    select: Sequence[int] | None
    size_limit: SizeLimit

    def apply(self, biclusters: Sequence[Bicluster], progress: Progress) -> Extended:
        """Return each selected original followed by its extensions.

        The originals of a guiding pattern are all kept, and stand together before their extensions.
        """
        result = Extended()
        for pattern, originals in _originals_by_pattern(biclusters).items():
            parents = self._selected(originals, pattern)
            details = {} if pattern is None else {"pattern": pattern, "kind": "extended"}
            if pattern is not None:
                result += originals
            for number, (parent, wider) in enumerate(
                zip(parents, self._new_extensions(parents, progress), strict=True), 1
            ):
                if pattern is None:
                    result.append(Bicluster(parent.rows, parent.columns, f"BC{number}"))
                result += (Bicluster(parent.rows, c, f"BC{number}_Ext{n}", details) for n, c in enumerate(wider, 1))
                if wider:
                    added = len(wider[0]) - len(parent.columns)
                    result.additions.append(Addition(pattern, number, parent.name, len(wider), added))
        return result

    def _selected(self, originals: list[Bicluster], pattern: str | None) -> list[Bicluster]:
        if self.select is None:
            return originals
        if max(self.select) > len(originals):
            holder = "the input" if pattern is None else f"pattern {pattern}"
            raise InputError(
                f"select: there is no bicluster {max(self.select)}; {holder} has {len(originals)}, extensions aside."
            )
        return [originals[number - 1] for number in self.select]

    def _new_extensions(self, parents: list[Bicluster], progress: Progress) -> list[list[Ints]]:
        """Return for each parent the columns of its extensions, without those that repeat an earlier bicluster."""
        found: list[list[Ints]] = [[]] * len(parents)
        widen = self._naive if self.method == "naive" else self._recursive
        for done, (position, wider) in enumerate(widen(parents)):
            found[position] = wider
            progress(done, len(parents))
        seen: dict[bytes, set[bytes]] = defaultdict(set)
        for parent in parents:
            seen[parent.rows.tobytes()].add(parent.columns.tobytes())
        new: list[list[Ints]] = []
        for parent, wider in zip(parents, found, strict=True):
            known = seen[parent.rows.tobytes()]
            unseen = {key: columns for columns in wider if (key := columns.tobytes()) not in known}
            known.update(unseen)
            new.append(list(unseen.values()))
        if not self.drop_contained:
            return new
        inside = iter(contained([Bicluster(p.rows, c) for p, wider in zip(parents, new, strict=True) for c in wider]))
        return [[columns for columns in wider if not next(inside)] for wider in new]

    def _ones_needed(self, height: int) -> int:
        """Return how many ones a new column needs in a bicluster of this many rows."""
        return ceil(self.limit_columns * height if self.limit_columns < 1 else self.limit_columns)

    def _naive(self, parents: list[Bicluster]) -> Iterator[tuple[int, list[Ints]]]:
        """Yield the position of each parent that gains columns in one greedy pass, with its one extension."""
        by_height = defaultdict(list)
        for position, parent in enumerate(parents):
            if parent.cells:
                by_height[len(parent.rows)].append(position)
        width = self.ones.shape[1]
        allowed = np.array([min(resolve_count(self.noise, size), size) for size in range(width + 2)])
        for height, positions in by_height.items():
            step = max(1, BATCH_CELLS // (height * width))
            for start in range(0, len(positions), step):
                batch = positions[start : start + step]
                for position, taken in zip(batch, self._greedy([parents[p] for p in batch], allowed), strict=True):
                    columns = taken.nonzero()[0]
                    if len(columns) - len(parents[position].columns) >= int(self.min_columns):
                        self.size_limit.add(1, len(columns) + height, LIMIT_HINT)
                        yield position, [columns]

    def _greedy(self, parents: list[Bicluster], allowed: Ints) -> Mask:
        """Add each column that fits, those with most ones first, and return a parents × columns mask.

        The parents have equally many rows, and advance together. `allowed[k]` is the zeros allowed in k columns.
        """
        zeros = ~self.ones[np.array([parent.rows for parent in parents]).T]  # rows by parents by columns
        widths = np.array([len(parent.columns) for parent in parents])
        each = np.arange(len(parents))
        taken = np.zeros(zeros.shape[1:], np.bool_)
        taken[each.repeat(widths), np.concatenate([parent.columns for parent in parents])] = True
        row_zeros = (zeros & taken).sum(2)
        column_zeros = zeros.sum(0, dtype=np.min_scalar_type(len(zeros)))
        blocked = (zeros & (row_zeros >= allowed[-1])[:, :, None]).any(0)
        candidate = ~taken & ~blocked & (column_zeros <= len(zeros) - self._ones_needed(len(zeros)))
        order = np.argsort(np.where(candidate, column_zeros, len(zeros)), axis=1, kind="stable")
        for column in order.T[: candidate.sum(1).max()]:
            after = row_zeros + zeros[:, each, column]
            fits = candidate[each, column] & (after.max(0) <= allowed[widths + 1])
            row_zeros = np.where(fits, after, row_zeros)
            widths += fits
            taken[each, column] |= fits
        return taken

    def _recursive(self, parents: list[Bicluster]) -> Iterator[tuple[int, list[Ints]]]:
        """Yield the position of each parent with all its widest extensions."""
        for position, parent in enumerate(parents):
            try:
                yield position, self._widest(parent) if parent.cells else []
            except LimitError as error:
                raise LimitError(f"extending {parent.name or f'bicluster {position + 1}'}: {error}") from None

    def _widest(self, parent: Bicluster) -> list[Ints]:
        """Return the columns of each widest extension of one bicluster, in lexicographic order."""
        ones, width = self.ones[parent.rows], len(parent.columns)
        candidate = ones.sum(0) >= self._ones_needed(len(ones))
        candidate[parent.columns] = False
        candidates = np.flatnonzero(candidate)
        row_zeros = width - ones[:, parent.columns].sum(1)

        def allowed(more: int) -> int:
            return min(resolve_count(self.noise, width + more), width + more)

        sets = list(largest_sets(~ones.T[candidates], row_zeros, allowed, int(self.min_columns), self.size_limit))
        if not sets:
            return []
        added = np.sort(candidates[np.array(sets)], axis=1)
        added = added[np.lexsort(added.T[::-1])]
        return list(np.sort(np.hstack([np.tile(parent.columns, (len(added), 1)), added]), axis=1))


def _originals_by_pattern(biclusters: Sequence[Bicluster]) -> dict[str | None, list[Bicluster]]:
    """Group the biclusters by their guiding pattern, or under None, and leave out earlier extensions."""
    groups: dict[str | None, list[Bicluster]] = defaultdict(list)
    for bicluster in biclusters:
        kind = bicluster.details.get("kind")
        if kind != "extended" and not EXTENSION_NAME.search(bicluster.name):
            guided = kind in GUIDED_KINDS and "pattern" in bicluster.details
            groups[str(bicluster.details["pattern"]) if guided else None].append(bicluster)
    return groups or {None: []}
