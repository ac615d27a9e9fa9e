"""One dataset. Its biclusters are held in memory; any rows of its matrix are made on demand, by any thread."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np

from gbic_cli.engine.background import ColumnGroup, Draws, column_groups, draw_block, draw_cells
from gbic_cli.engine.codes import Codebook, codebook_of
from gbic_cli.engine.defects import KINDS, perturbation_of
from gbic_cli.engine.maximality import Corrections, corrections_of, with_quality
from gbic_cli.engine.observation import Observation
from gbic_cli.engine.planted import Planted, PlantedIndex
from gbic_cli.engine.planting import Planting
from gbic_cli.engine.revision import revision_with
from gbic_cli.engine.rng import Rng
from gbic_cli.model.settings import Biclusters, Data, Deviation, Quality, Rates, Settings
from gbic_cli.model.types import Ints

BLOCK_CELLS = 2**17  # A block holds about this many draws, so it stays in cache. Changing it changes the bytes.
CLEAN = Quality(Rates(0, 0), Rates(0, 0), Rates(0, 0), Deviation(0, 0), 0)


class Dataset:
    """One replicate of some settings. Making it plants the biclusters, and the background is drawn when asked for.

    The matrix is cut into blocks of rows, each with its own random streams, so any block can be drawn alone.
    With `dataset.observe`, the cells are first made as means, whose codes are those of `mean_codebook` and whose
    biclusters are `means`. Everything else that is public then gives the counts.
    """

    def __init__(self, settings: Settings, replicate: int) -> None:
        self.settings, self.replicate = settings, replicate
        self.shape = rows, columns = settings.dataset.rows, settings.dataset.columns
        self.codebook = self.mean_codebook = codebook = codebook_of(settings.dataset)
        self._planting = _planting_of(settings, replicate)
        self.biclusters, self.covered = self._planting.biclusters, self._planting.covered
        self.means = self.biclusters
        self.observation = Observation(settings, replicate) if settings.dataset.observe else None
        if self.observation:
            self.codebook = self.observation.codebook
            self.biclusters = list(map(self.observation.of_bicluster, self.means))
        self.revision = revision_with(settings, self._planting)
        self._planted_index = self._planting.index
        self._groups = _groups_of(codebook, settings.seed, replicate)
        self._perturbations = [perturbation_of(settings.quality, group.column_type) for group in self._groups]
        self._dense = all(group.density == 1 for group in self._groups)
        *_, drawn = accumulate(group.density * len(group.columns) for group in self._groups)
        # Biclusters that depend on the background have read it without them, so the blocks must be the same as there.
        per_row = min(columns, float(drawn) + (0 if _reads_background(settings) else self.covered / rows))
        self._block_rows = max(1, int(BLOCK_CELLS / max(per_row, BLOCK_CELLS / rows)))
        self._counted: dict[int, list[int]] = {}
        self._recent: deque[tuple[int, list[Draws]]] = deque(maxlen=4)

    def row_chunks(self) -> Iterator[range]:
        """Yield runs of rows with a bounded number of cells, to pass to `codes`."""
        for block in self.blocks():
            yield from _split(block, max(1, 2 * BLOCK_CELLS // self.shape[1]))

    def sparse_chunks(self, absent: int | None) -> Iterator[range]:
        """Yield runs of rows with a bounded number of cells that are not `absent`, to pass to `entries`."""
        return self.blocks() if self._fills_with(self._mean_of(absent)) else self.row_chunks()

    def codes(self, chunk: range) -> Ints:
        """Return the codes of all cells in one of the `row_chunks`."""
        codes = self._mean_codes(chunk)
        if not self.observation:
            return codes
        return self.observation.of_block(np.arange(chunk.start, chunk.stop), np.arange(self.shape[1]), codes)

    def _mean_codes(self, chunk: range) -> Ints:
        block, skipped = divmod(chunk.start, self._block_rows)
        draws = self._draws(block) if self._dense else self._shared_draws(block)
        if self._dense and len(draws) == 1:
            codes = draws[0].codes.reshape(len(chunk), -1)
        else:
            codes = np.empty((len(chunk), self.shape[1]), np.int64)
            for group, drawn in zip(self._groups, draws, strict=True):
                cells, width = codes[:, group.columns.start : group.columns.stop], len(group.columns)
                start, stop = skipped * width, (skipped + len(chunk)) * width
                if drawn.places is None:
                    cells[:] = drawn.codes[start:stop].reshape(cells.shape)
                    continue
                cells[:] = group.fill
                if len(drawn.places):
                    inside = slice(*drawn.places.searchsorted((start, stop)).tolist())
                    cells[np.divmod(drawn.places[inside] - start, width)] = drawn.codes[inside]
        planted = self._planted_index.cells(chunk)
        codes.reshape(-1)[planted.rows * self.shape[1] + planted.columns] = planted.codes
        return codes

    def entries(self, chunk: range, absent: int | None) -> tuple[Ints, Ints]:
        """Return the places and codes of a sparse chunk's cells that are not `absent`, ascending row by row."""
        width = self.shape[1]
        if not self._fills_with(self._mean_of(absent)):
            codes = self.codes(chunk).reshape(-1)
            places = np.flatnonzero(codes != absent) if absent is not None else np.arange(len(codes))
            return places, codes[places]
        planted = self._planted_index.cells(chunk)
        found, values = [planted.rows * width + planted.columns], [planted.codes]
        for group, drawn in zip(self._groups, self._draws(chunk.start // self._block_rows), strict=True):
            assert drawn.places is not None
            skipped = drawn.places // len(group.columns) * (width - len(group.columns))
            found.append(drawn.places + skipped + group.columns.start)
            values.append(drawn.codes)
        places = np.concatenate(found)
        order = places.argsort(kind="stable")
        places, codes = places.take(order), np.concatenate(values).take(order)
        if self.observation:
            codes = self.observation.of_cells(places + chunk.start * width, codes)
        kept = codes != absent
        kept[1:] &= places[1:] != places[:-1]
        return places[kept], codes[kept]

    def defects(self) -> list[int]:
        """Count the missing cells, the noisy ones and the errors. This is quick once the matrix has been made."""
        if any(self.settings.quality.in_background):
            for block in range(-(-self.shape[0] // self._block_rows)):
                if block not in self._counted:
                    self._draws(block)
        return [sum(counts[kind] for counts in (self._planting.defects, *self._counted.values())) for kind in KINDS]

    def blocks(self) -> Iterator[range]:
        """Yield the runs of rows that each have their own random streams."""
        return _split(range(self.shape[0]), self._block_rows)

    def clean_codes_at(self, block: range, rows: Ints, columns: Ints) -> Ints:
        """Return the clean background's codes in some cells of one block. The rows count from its first."""
        codes, make_rng = np.empty_like(rows), partial(Rng, self.settings.seed, self.replicate)
        for group in self._groups:
            inside = np.flatnonzero((columns >= group.columns.start) & (columns < group.columns.stop))
            if len(inside):
                places = rows[inside] * len(group.columns) + columns[inside] - group.columns.start
                codes[inside] = draw_cells(group, block.start // self._block_rows, block, places, make_rng)
        return codes

    def _mean_of(self, absent: int | None) -> int | None:
        """Return the code of the mean that is always written as `absent`, which is a missing cell or a zero."""
        if absent == self.codebook.missing:
            return self.mean_codebook.missing
        return self.mean_codebook.zero if absent == self.codebook.zero else absent

    def _fills_with(self, code: int | None) -> bool:
        return all(group.density < 1 and group.fill == code for group in self._groups)

    def _shared_draws(self, block: int) -> list[Draws]:
        """Return a block's draws from a small cache, since one sparse block serves many chunks."""
        for number, draws in self._recent.copy():
            if number == block:
                return draws
        draws = self._draws(block)
        self._recent.append((block, draws))
        return draws

    def _draws(self, block: int) -> list[Draws]:
        rows = range(self.shape[0])[block * self._block_rows : (block + 1) * self._block_rows]
        rates = self.settings.quality.in_background
        needed = any(group.gaps or (group.density and any(rates)) for group in self._groups)
        planted = self._planted_index.cells(rows) if needed else None
        make_rng = partial(Rng, self.settings.seed, self.replicate)
        draws = [
            draw_block(group, block, rows, planted, perturbation, rates, self.mean_codebook.missing, make_rng)
            for group, perturbation in zip(self._groups, self._perturbations, strict=True)
        ]
        if any(rates):
            self._counted[block] = [sum(drawn.defects[kind] for drawn in draws) for kind in KINDS]
        return draws


def background_of(data: Data, seed: int, replicate: int) -> Dataset:
    """Return a dataset's background alone, without jitter or defects, and before any count is drawn."""
    nothing = Biclusters(0, 0, 0, False, (), None, "uniform", None, "cells")
    return Dataset(Settings(seed, replace(data, observe=None), nothing, None, CLEAN), replicate)


def maximal_corrections(settings: Settings, replicate: int) -> Corrections | None:
    """Return what makes the biclusters maximal, if any should be, or raise Infeasible. It reads all cells."""
    wanted = any(entry.maximal and entry.count for entry in settings.biclusters.entries)
    return _corrections(replace(settings, quality=CLEAN), replicate) if wanted else None


@lru_cache(maxsize=4)  # A dataset is checked and then made, and datasets that differ in quality share the answer.
def _corrections(settings: Settings, replicate: int) -> Corrections:
    background = background_of(settings.dataset, settings.seed, replicate)

    def plant(redraws: Mapping[int, int]) -> tuple[list[Planted], PlantedIndex]:
        planting = Planting(settings, replicate, background, redraws)
        return planting.biclusters, planting.index

    return corrections_of(settings, replicate, background, plant)


@lru_cache(maxsize=1)  # A dataset shares its shuffle and its loadings with the background that it reads first.
def _groups_of(codebook: Codebook, seed: int, replicate: int) -> list[ColumnGroup]:
    groups = (group for column_type in codebook.column_types for group in column_groups(column_type, codebook.missing))
    return [group.in_replicate(partial(Rng, seed, replicate)) for group in groups]


def _reads_background(settings: Settings) -> bool:
    return any(entry.maximal or entry.effect != "replace" for entry in settings.biclusters.entries)


def _planting_of(settings: Settings, replicate: int) -> Planting:
    if not _reads_background(settings):
        return Planting(settings, replicate)
    background = background_of(settings.dataset, settings.seed, replicate)
    corrections = maximal_corrections(settings, replicate)
    planting = Planting(settings, replicate, background, corrections.redraws if corrections else {})
    if corrections:
        planting.replace_cells(*with_quality(corrections.cells, settings, replicate))
    return planting


def _split(rows: range, size: int) -> Iterator[range]:
    return (rows[start : start + size] for start in range(0, len(rows), size))
