"""Making biclusters maximal, by replacing one background cell in each outside row or column that fits their pattern.

The new value comes from the same column of the background, so it suits a background of any kind. Where other biclusters
leave a line no cell that would help, the pattern is drawn again.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gbic_cli.engine.background import Cells, add_background_defects, column_groups
from gbic_cli.engine.codes import Codebook, codebook_of
from gbic_cli.engine.counts import planted_stride
from gbic_cli.engine.defects import KINDS, perturbation_of
from gbic_cli.engine.fitting_lines import LineTest, line_tests
from gbic_cli.engine.planted import Part, Planted, PlantedIndex, RowSource, cells_within
from gbic_cli.engine.rng import Rng, Stage
from gbic_cli.engine.visibility import Blanks
from gbic_cli.model.errors import Infeasible
from gbic_cli.model.settings import Settings
from gbic_cli.model.types import Floats, Ints, Mask

MAX_PASSES = 24  # Over the matrix. One is enough unless a pattern is drawn again or a column fits.
MAX_ROUNDS = 50  # Over a run of rows. A cell that is replaced for one bicluster seldom makes its row fit another.
RANDOM_TRIES = 16  # Random cells and values to try in a line, before each column's least and greatest value.
FIRST_LOOK = 4  # So many cells already rule out nearly all lines, which saves reading the rest.
RUN_CELLS = 2**21  # In runs of this many cells, NumPy's work outweighs Python's. Changing it changes the bytes.
DONOR_ROWS, DONOR_CELLS = 256, 2**20  # New values come from the first rows of the background, up to either limit.

CleanPlanting = Callable[[Mapping[int, int]], tuple[Sequence[Planted], PlantedIndex]]


class Corrections(NamedTuple):
    """How often each bicluster's pattern is drawn again, and the background cells that are replaced, row by row."""

    redraws: Mapping[int, int]
    cells: Cells


def corrections_of(settings: Settings, replicate: int, background: RowSource, plant: CleanPlanting) -> Corrections:
    """Find what makes the biclusters maximal, or raise Infeasible. `plant` plants them, given the redraws."""
    codebook, planted = codebook_of(settings.dataset), settings.biclusters
    redraws, nothing, blanks = Counter[int](), np.empty(0, np.int64), Blanks(codebook)
    _, donors = next(_runs(background, min(DONOR_ROWS * background.shape[1], DONOR_CELLS), codebook.missing))
    replaced, (biclusters, index) = Cells(nothing, nothing, nothing), plant(redraws)
    for number in range(MAX_PASSES):
        targets = [_Target(each, codebook, blanks) for each in biclusters if planted.entry_of(each.id).maximal]
        scan = _Pass(codebook, donors, Rng(settings.seed, replicate, Stage.MAXIMAL, number))
        replaced = scan.run(background, index, replaced, targets)
        if not scan.unsettled:
            return Corrections(redraws, replaced)
        if scan.stuck:
            redraws.update(scan.stuck)
            replaced, (biclusters, index) = Cells(nothing, nothing, nothing), plant(redraws)
    id = min(scan.unsettled)
    refusal = Infeasible(
        "biclusters.maximal",
        f"some row or column always fits bicluster {id}: its pattern asks too little of so few cells or values, or "
        "other biclusters continue it. Make it larger, use `disjoint: both`, or remove this",
    )
    raise refusal.in_entry(planted.entries.index(planted.entry_of(id)), len(planted.entries))


def with_quality(cells: Cells, settings: Settings, replicate: int) -> tuple[Cells, list[int]]:
    """Give replaced cells the jitter and the defects of the background, and count each kind of defect."""
    codebook, codes, counts = codebook_of(settings.dataset), cells.codes.copy(), np.zeros(len(KINDS), np.int64)
    rng, rates = Rng(settings.seed, replicate, Stage.REPLACED_CELLS), settings.quality.in_background
    for group in (group for each in codebook.column_types for group in column_groups(each, codebook.missing)):
        perturbation = perturbation_of(settings.quality, group.column_type)
        drawn = (cells.columns >= group.columns.start) & (cells.columns < group.columns.stop)
        drawn &= (cells.codes != codebook.missing) & ((cells.codes != group.fill) | (group.density == 1))
        own = perturbation.jittered(codes[drawn], rng) if perturbation.jitter else codes[drawn]
        defect_rng = Rng(settings.seed, replicate, Stage.REPLACED_CELLS, group.columns.start)
        counts += add_background_defects(own, own[:0], perturbation, rates, codebook.missing, defect_rng)
        codes[drawn] = own
    return cells._replace(codes=codes), counts.tolist()


def _runs(background: RowSource, cells: int, missing: int) -> Iterator[tuple[range, Ints]]:
    """Yield the background in runs of rows that have so many cells or more, but for the last.

    The codes have the smallest signed type that holds the last one, `missing`, so that a run stays in cache.
    """
    start, blocks = 0, []
    for chunk in background.row_chunks():
        blocks.append(background.codes(chunk).astype(np.min_scalar_type(-missing - 1)))
        if (chunk.stop - start) * background.shape[1] >= cells or chunk.stop == background.shape[0]:
            codes, blocks = np.concatenate(blocks), []
            yield range(start, start := chunk.stop), codes


class _TargetPart:
    """One part of a maximal bicluster, and the outside columns that fit it in the rows seen so far."""

    def __init__(self, bicluster: Planted, part: Part, codebook: Codebook, blanks: Blanks) -> None:
        column_type = next(each for each in codebook.column_types if int(part.columns[0]) in each.columns)
        self.columns, self._offset, self._missing = part.columns, column_type.code_offset, codebook.missing
        self._blanks = blanks
        assert part.codes is not None
        falling = np.isin(bicluster.rows, () if part.reversed_rows is None else part.reversed_rows)
        unit, stride = 10**column_type.decimals, planted_stride(column_type)
        tests = line_tests(part.pattern, self._steps(part.codes), part.factors, falling, unit, stride)
        self.row_test, self.column_test = tests
        self.lags = 0 * bicluster.rows if bicluster.lags is None else bicluster.lags
        within = np.arange(column_type.columns.start, column_type.columns.stop - int(self.lags.max()))
        self.candidates = np.setdiff1d(within, part.columns, assume_unique=True)
        self.seen = np.empty((len(self.candidates), 0), np.int64)
        self.free = np.empty(self.seen.shape, np.bool_)

    def _steps(self, codes: Ints) -> Floats:
        return np.where(codes == self._missing, np.nan, codes - np.float64(self._offset))

    def fits(self, test: LineTest, codes: Ints, columns: Ints) -> Mask:
        """Return which whole lines fit. One that holds nothing but the background's constant or fill does not."""
        fits = self.may_fit(test, codes)
        return fits & (codes != self._blanks.in_columns(columns)).any(axis=1) if self._blanks.codes else fits

    def may_fit(self, test: LineTest, codes: Ints) -> Mask:
        """Return which lines fit as far as their first cells tell."""
        return test.fits(self._steps(codes))

    def see_rows(self, codes: Ints, free: Mask, rows: Ints) -> None:
        """Read the bicluster's next `rows` of a run, and keep the columns that still fit."""
        start = 0
        while start < len(rows) and len(self.candidates):
            done = self.seen.shape[1]
            some = rows[start : (start := start + max(FIRST_LOOK, done))]
            at = some, self.candidates[:, None] + self.lags[done : done + len(some)]
            seen, open_cells = np.hstack([self.seen, codes[at]]), np.hstack([self.free, free[at]])
            kept = self.may_fit(self.column_test, seen)
            self.candidates, self.seen, self.free = self.candidates[kept], seen[kept], open_cells[kept]


class _Target:
    """A maximal bicluster. A row fits it if it fits each of its parts, at any lag that its own rows have room for."""

    def __init__(self, bicluster: Planted, codebook: Codebook, blanks: Blanks) -> None:
        self.id, self.rows, self.columns = bicluster.id, bicluster.rows, bicluster.columns
        self.spanned = bicluster.spanned
        self.parts = [_TargetPart(bicluster, part, codebook, blanks) for part in bicluster.parts]

    def own_rows(self, chunk: range) -> Ints:
        return self.rows[slice(*self.rows.searchsorted((chunk.start, chunk.stop)).tolist())] - chunk.start

    def rows_fit(self, codes: Ints, columns: Ints) -> Mask:
        fits, end = np.ones(len(codes), np.bool_), 0
        for part in self.parts:
            span = np.s_[:, end : (end := end + len(part.columns))]
            fits &= part.fits(part.row_test, codes[span], columns[span])
        return fits

    def fitting_rows(self, codes: Ints, rows: Ints, chunk: range) -> Iterator[tuple[Ints, Ints]]:
        """Yield, for each lag, those of these rows of a run that fit from outside, and the columns of their cells."""
        first, outside = self.parts[0], np.ones(len(chunk), np.bool_)
        outside[self.own_rows(chunk)] = False
        rows = rows[outside[rows]]
        for lag in range(int(first.lags.max()) + 1):
            # With one line of cells for each column, NumPy's loops run along the many rows.
            cells = codes.take(np.add.outer(first.columns[:FIRST_LOOK] + lag, rows * codes.shape[1]))
            if len(likely := rows[first.may_fit(first.row_test, cells.T)]):
                columns = (self.columns + lag)[None].repeat(len(likely), axis=0)
                if (fits := self.rows_fit(codes[likely[:, None], columns], columns)).any():
                    yield likely[fits], columns[fits]


class _Pass:
    """One pass over the clean matrix. `unsettled` biclusters need another, and the `stuck` ones a new pattern."""

    def __init__(self, codebook: Codebook, donors: Ints, rng: Rng) -> None:
        self._missing, self._donors, self._rng = codebook.missing, donors, rng
        self.unsettled: set[int] = set()
        self.stuck: set[int] = set()

    def run(self, background: RowSource, index: PlantedIndex, before: Cells, targets: Sequence[_Target]) -> Cells:
        """Return the cells that are replaced: those from `before`, and those for each line that still fits."""
        found, width = [before], background.shape[1]
        for chunk, codes in _runs(background, RUN_CELLS, self._missing):
            planted, earlier = index.cells(chunk), cells_within(before, chunk)
            free = np.ones(codes.shape, np.bool_)
            free[planted.rows, planted.columns] = False
            for cells in (planted, earlier):
                codes[cells.rows, cells.columns] = cells.codes
            found += (
                cells._replace(rows=cells.rows + chunk.start) for cells in self._mend_rows(codes, free, chunk, targets)
            )
            for target in targets:
                for part in target.parts:
                    part.see_rows(codes, free, target.own_rows(chunk))
        found += (
            self._mend_columns(target, part) for target in targets for part in target.parts if len(part.candidates)
        )
        rows, columns, codes = (np.concatenate(side)[::-1] for side in zip(*found, strict=True))
        latest = np.unique(rows * width + columns, return_index=True)[1]
        return Cells(rows[latest], columns[latest], codes[latest])

    def _mend_rows(self, codes: Ints, free: Mask, chunk: range, targets: Sequence[_Target]) -> Iterator[Cells]:
        """Replace cells of a run of rows, in place, until none of them fits a bicluster from outside."""
        suspects = dict.fromkeys(targets, np.arange(len(chunk)))
        for _ in range(MAX_ROUNDS):
            changes = []
            for target, rows in suspects.items():
                for fitting, columns in target.fitting_rows(codes, rows, chunk) if target.id not in self.stuck else ():
                    at = fitting[:, None], columns
                    lines, places, values = self._break(target.id, target.rows_fit, codes[at], free[at], columns)
                    yield (cells := Cells(fitting[lines], columns[lines, places], values))
                    codes[cells.rows, cells.columns] = values
                    changes.append(cells)
            if not changes:
                return
            # Only a row that has changed in a bicluster's own columns can have come to fit it.
            down, across, _values = map(np.concatenate, zip(*changes, strict=True))
            changed = np.zeros(codes.shape[::-1], np.bool_)
            changed[across, down] = True
            touched = ((target, np.flatnonzero(changed[target.spanned].any(axis=0))) for target in targets)
            suspects = {target: rows for target, rows in touched if len(rows)}
        busy = {target.id for target in suspects}
        self.stuck |= busy
        self.unsettled |= busy

    def _mend_columns(self, target: _Target, part: _TargetPart) -> Cells:
        def fits(codes: Ints, columns: Ints) -> Mask:
            return part.fits(part.column_test, codes, columns)

        columns = part.candidates[:, None] + part.lags
        fitting = fits(part.seen, columns)
        lines, places, values = self._break(target.id, fits, part.seen[fitting], part.free[fitting], columns[fitting])
        if len(lines):
            self.unsettled.add(target.id)  # The new cells may make a row fit.
        return Cells(target.rows[places], columns[fitting][lines, places], values)

    def _break(
        self, id: int, fits: Callable[[Ints, Ints], Mask], codes: Ints, free: Mask, columns: Ints
    ) -> tuple[Ints, Ints, Ints]:
        """Find a free cell and a value with which each line no longer fits. Return lines, places and values."""
        (count, length), donors = codes.shape, self._donors
        places, values, left = np.full(count, -1), np.zeros(count, np.int64), np.flatnonzero(free.any(axis=1))
        for attempt in range(RANDOM_TRIES + 2 * length):
            if not len(left):
                break
            if attempt < RANDOM_TRIES:
                place = self._rng.below(length, len(left))
                value = donors[self._rng.below(len(donors), len(left)), columns[left, place]]
            else:
                place = np.full(len(left), (attempt - RANDOM_TRIES) // 2)
                used, which = np.unique(columns[left, place], return_inverse=True)
                ranked = np.sort(donors[:, used], axis=0)
                greatest = np.maximum(np.count_nonzero(ranked != self._missing, axis=0) - 1, 0)
                value = ranked[greatest * (attempt % 2), np.arange(len(used))][which]
            trial = codes[left]
            trial[np.arange(len(left)), place] = value
            broken = free[left, place] & ~fits(trial, columns[left])
            broken &= (value != self._missing) | (attempt >= RANDOM_TRIES)  # A cell is emptied only as a last resort.
            places[left[broken]], values[left[broken]], left = place[broken], value[broken], left[~broken]
        if (places < 0).any():
            self.stuck.add(id)
            self.unsettled.add(id)
        lines = np.flatnonzero(places >= 0)
        return lines, places[lines], values[lines]
