"""The planted biclusters of one dataset, with the final code of each of their cells."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gbic_cli.engine.background import Cells
from gbic_cli.engine.checkerboard import block_levels
from gbic_cli.engine.codes import ColumnType, codebook_of
from gbic_cli.engine.defects import KINDS, add_defects, jitter_planted
from gbic_cli.engine.distributions import IntegerDistribution
from gbic_cli.engine.effects import damped, lay_over, layer_type
from gbic_cli.engine.patterns.draw import draw_layers
from gbic_cli.engine.patterns.layers import Decimals
from gbic_cli.engine.patterns.plaid import SharedCells
from gbic_cli.engine.patterns.value_range import ValueRange, value_range_of
from gbic_cli.engine.placement.place import Placement, placement_of
from gbic_cli.engine.placement.shapes import GroupShape
from gbic_cli.engine.placement.sizes import COLUMNS, NUMERIC, ROWS, SYMBOLIC
from gbic_cli.engine.planted import Part, Planted, PlantedIndex, RowSource
from gbic_cli.engine.rng import Rng, Stage
from gbic_cli.engine.visibility import MAX_REDRAWS, NO_BLANK, WIDE_REDRAWS, beside_blanks, blanks_of, without_blanks
from gbic_cli.model.settings import Pattern, Settings
from gbic_cli.model.types import Ints

BATCH_CELLS = 2**16  # Enough that NumPy's work outweighs Python's. Changing it changes the bytes.


class PatternDraw(NamedTuple):
    """One draw of a pattern: a single bicluster, or all the members of a coherent group."""

    members: tuple[int, ...]
    depth: int


class DrawnLayer(NamedTuple):
    """One bicluster's pattern before overlap and defects."""

    parts: list[Part]
    codes: Ints

    @property
    def columns(self) -> Ints:
        return self.parts[0].columns if len(self.parts) == 1 else np.concatenate([part.columns for part in self.parts])


Layers = dict[int, DrawnLayer]  # By bicluster, in the order of a batch.
RangeChooser = Callable[[PatternDraw, Pattern, ColumnType], ValueRange]


class Planting:
    """All the planted biclusters of one replicate.

    `codes` holds their cells end to end, in the smallest type that fits, and `covered` counts the distinct ones.
    `trimmed` and `redrawn` record the two corrections that decide the dataset's revision. `background` is
    the clean matrix without biclusters, which only an effect needs. `redraws` says how often to draw a bicluster's
    pattern again, for it to be maximal.
    """

    def __init__(
        self, settings: Settings, replicate: int, background: RowSource | None = None, redraws: Mapping[int, int] = {}
    ) -> None:
        self._settings, self._replicate, self._redraws = settings, replicate, redraws
        self._levels = block_levels(settings, replicate)
        self._codebook, self._entry = codebook_of(settings.dataset), settings.biclusters.entry_of
        self._value_ranges: dict[tuple[int, int, str, int, bool], ValueRange] = {}
        self._plaid = settings.overlap.plaid if settings.overlap else "last"
        placement = placement_of(settings, replicate)
        self._positions = placement.place()
        self._lags = {
            id: self._draw_lags(id, lag) for id in range(len(placement.sizes)) if (lag := self._entry(id).lag)
        }
        self._sizes = [
            rows * (numeric + symbolic - self._entry(id).lag)
            for id, (rows, numeric, symbolic) in enumerate(placement.sizes)
        ]
        self._starts = [0, *accumulate(self._sizes)]
        compact = np.min_scalar_type(self._codebook.missing) if self._codebook.missing < 2**32 else np.int64
        self.codes: NDArray[Any] = np.empty(self._starts[-1], compact)
        self.index = PlantedIndex(
            [position[ROWS] for position in self._positions],
            [
                np.concatenate(position[1:]) if len(position[SYMBOLIC]) else position[NUMERIC]
                for position in self._positions
            ],
            [self._lags.get(id) for id in range(len(self._sizes))],
            self.codes,
        )
        if background and any(entry.effect != "replace" for entry in settings.biclusters.entries):
            self.index.copy_from(background)
        self._blanks = blanks_of(self._codebook)
        self.trimmed, self.redrawn = any(shape.trimmed for shape in placement.shapes), False
        self.covered = 0
        self.defects = [0] * len(KINDS)
        planted = [each for number, batch in enumerate(self._batches(placement)) for each in self._plant(number, batch)]
        self.biclusters = sorted(planted, key=lambda bicluster: bicluster.id)

    def replace_cells(self, cells: Cells, defects: list[int]) -> None:
        """Put these cells in the place of the background's, and count their defects."""
        self.index.replaced = cells
        self.defects = [before + more for before, more in zip(self.defects, defects, strict=True)]

    def _draw_lags(self, id: int, most: int) -> Ints:
        """Draw each row's lag, with 0 and `most` among them, and narrow the bicluster to the columns of lag 0."""
        rows, numeric, symbolic = self._positions[id]
        self._positions[id] = rows, numeric[:-most], symbolic[:-most]
        rng = self._rng(Stage.LAGS, id)
        lags = rng.below(most + 1, len(rows))
        lags[rng.sample(len(rows), min(2, len(rows)))] = (0, most)[: len(rows)]
        return lags

    def _batches(self, placement: Placement) -> Iterator[list[GroupShape]]:
        """Yield whole groups in batches of about BATCH_CELLS. Biclusters that stand alone get batches of their own.

        The members of a batch have one effect and one damping.
        """
        batch: list[GroupShape] = []
        cells = 0
        for group in placement.shapes:
            if batch and (cells >= BATCH_CELLS or self._batch_kind(group) != self._batch_kind(batch[-1])):
                yield batch
                batch, cells = [], 0
            batch.append(group)
            cells += sum(self._sizes[member] for member in group.members)
        if batch:
            yield batch

    def _batch_kind(self, group: GroupShape) -> tuple[bool, str, float, bool]:
        entry = self._entry(group.members[0])
        return len(group.members) == 1, entry.effect, entry.damping, bool(entry.checkerboard)

    def _plant(self, number: int, batch: list[GroupShape]) -> Iterator[Planted]:
        """Draw the layers of one batch, combine them where they overlap, and add jitter and defects."""
        settings = self._settings
        ids = [member for group in batch for member in group.members]
        sizes = [self._sizes[member] for member in ids]
        rng = self._rng(Stage.PATTERNS, number)
        draws = [draw for group in batch for draw in self._draws_of(group)]
        layers = {member: layer for draw in draws for member, layer in self._draw(draw, rng, self._first_range)}
        for draw in draws if self._redraws else ():
            if times := sum(self._redraws.get(member, 0) for member in draw.members):
                again = Rng(settings.seed, self._replicate, Stage.MAXIMAL_PATTERNS, draw.members[0], times)
                layers.update(self._draw(draw, again, self._value_range))
        columns = [layers[member].columns for member in ids]

        shared_cells = SharedCells.none(sizes)
        if len(ids) > len(batch):
            width = settings.dataset.columns
            rows = (self._positions[member][ROWS] for member in ids)
            shared_cells = SharedCells.of(
                [(down[:, None] * width + across).ravel() for down, across in zip(rows, columns, strict=True)]
            )
        codes = self._combine(layers, shared_cells)
        if self._entry(ids[0]).effect != "replace":
            codes = self._lay_over(codes, batch, layers, shared_cells, self._rng(Stage.EFFECTS, number))
        elif self._blanks.codes and not self._entry(ids[0]).checkerboard and np.isin(codes, self._blanks.codes).any():
            layers = self._made_visible(draws, layers, shared_cells, self._rng(Stage.REDRAWN_PATTERNS, number))
            codes = self._combine(layers, shared_cells)
        self.covered += len(codes)
        jitter_planted(codes, settings, partial(self._rng, Stage.BICLUSTER_JITTER, number))
        each, in_all = add_defects(
            codes, shared_cells, sizes, settings, partial(self._rng, Stage.BICLUSTER_DEFECTS, number)
        )
        self.defects = [before + more for before, more in zip(self.defects, in_all, strict=True)]

        slots, end = shared_cells.per_slot(codes), 0
        for member, size, across, counts in zip(ids, sizes, columns, each, strict=True):
            stored = self.codes[self._starts[member] : self._starts[member + 1]]
            stored[:] = slots[end : (end := end + size)]
            kind, down = settings.biclusters.pattern_of(member).kind, self._positions[member][ROWS]
            cells, lags = stored.reshape(-1, len(across)), self._lags.get(member)
            yield Planted(member, kind, down, across, layers[member].parts, cells, counts, lags)

    def _lay_over(
        self, combined: Ints, batch: list[GroupShape], layers: Layers, shared_cells: SharedCells, rng: Rng
    ) -> Ints:
        """Return the codes of the combined layers on the background, and note in each part what the truth needs."""
        numeric, entry = self._codebook.numeric, self._entry(next(iter(layers)))
        assert numeric
        beneath, effect = np.empty_like(combined), entry.effect
        cell_of = slice(None) if shared_cells.cell_of is None else shared_cells.cell_of
        slots = np.concatenate([self.codes[self._starts[member] : self._starts[member + 1]] for member in layers])
        beneath[cell_of] = slots
        if entry.damping:
            # Overlapping biclusters must agree on their shared cells, so a row has one mean for the whole group.
            height, lines = self._settings.dataset.rows, np.empty_like(combined)
            group_of = {member: number for number, group in enumerate(batch) for member in group.members}
            lines[cell_of] = np.concatenate(
                [
                    (group_of[member] * height + self._positions[member][ROWS]).repeat(layer.codes.shape[1])
                    for member, layer in layers.items()
                ]
            )
            beneath = damped(beneath, np.unique(lines, return_inverse=True)[1], entry.damping, numeric)
        codes = lay_over(combined, beneath, effect, numeric, rng)
        steps, end = shared_cells.per_slot(beneath) + numeric.low, 0
        for parts, own in layers.values():
            background = Decimals(steps[end : (end := end + own.size)], numeric.decimals)
            numbers = None if parts[0].factors else Decimals(own.ravel(), layer_type(numeric, effect).decimals)
            parts[0] = parts[0]._replace(effect=effect, background=background, layer=numbers)
        return codes

    def _rng(self, stage: Stage, batch: int) -> Rng:
        return Rng(self._settings.seed, self._replicate, stage, batch)

    def _draws_of(self, group: GroupShape) -> list[PatternDraw]:
        if self._plaid == "coherent":
            return [PatternDraw(group.members, group.depth)]
        return [PatternDraw((member,), group.depth) for member in group.members]

    def _draw(self, draw: PatternDraw, rng: Rng, choose_range: RangeChooser) -> Iterator[tuple[int, DrawnLayer]]:
        """Yield each member with its layer."""
        parts: list[list[Part]] = [[] for _ in draw.members]
        blocks: list[list[Ints]] = [[] for _ in draw.members]
        entry = self._settings.biclusters.pattern_of(draw.members[0])
        for axis, pattern, column_type in zip(COLUMNS, entry.parts, self._codebook.parts, strict=True):
            if not (pattern and column_type):
                continue
            value_range = choose_range(draw, pattern, column_type)
            positions = [(self._positions[member][ROWS], self._positions[member][axis]) for member in draw.members]
            for index, layer in enumerate(draw_layers(pattern, value_range, positions, rng)):
                blocks[index].append(block := value_range.codes_of(layer.steps))
                kept = block if self._entry(draw.members[index]).maximal else None
                parts[index].append(Part(pattern, positions[index][1], layer.factors, layer.reversed_rows, codes=kept))
        for member, its_parts, codes in zip(draw.members, parts, blocks, strict=True):
            yield member, DrawnLayer(its_parts, codes[0] if len(codes) == 1 else np.hstack(codes))

    def _first_range(self, draw: PatternDraw, pattern: Pattern, column_type: ColumnType) -> ValueRange:
        """Return the usual range, which for a constant block of a checkerboard gives only that block's level."""
        usual, level = self._value_range(draw, pattern, column_type), self._levels.get(draw.members[0])
        if level is None or draw.depth > 1:
            return usual
        return replace(usual, distribution=IntegerDistribution.uniform(level, level))

    def _value_range(
        self, draw: PatternDraw, pattern: Pattern, column_type: ColumnType, binary_rule: bool = True
    ) -> ValueRange:
        entry = self._entry(draw.members[0])
        key = id(entry), id(pattern), column_type.name, draw.depth, binary_rule  # Quicker to hash than the settings.
        if key not in self._value_ranges:
            self._value_ranges[key] = value_range_of(
                self._settings, entry, column_type, pattern, draw.depth, binary_rule
            )
        return self._value_ranges[key]

    def _combine(self, layers: Layers, shared_cells: SharedCells) -> Ints:
        """Return the code of each distinct cell of the layers."""
        codes = np.concatenate([layer.codes for layer in layers.values()], axis=None)
        numeric, effect = self._codebook.numeric, self._entry(next(iter(layers))).effect
        numbers = layer_type(numeric, effect) if numeric and effect != "replace" else numeric
        return shared_cells.combine(codes, np.array(list(layers)), self._plaid, numbers)

    def _made_visible(self, draws: list[PatternDraw], layers: Layers, shared_cells: SharedCells, rng: Rng) -> Layers:
        """Draw the layers that hold a blank again until none does, and return the layers with the fewest blanks."""
        best, fewest = layers, 0
        for attempt in range(MAX_REDRAWS + 1):
            blank_cells = self._blank_cells(layers, shared_cells)
            total = sum(blank_cells.values())
            if not attempt or total < fewest:
                best, fewest = layers, total
                self.redrawn |= attempt > 0
            if not total or attempt == MAX_REDRAWS:
                break
            hidden = (draw for draw in draws if any(blank_cells[member] for member in draw.members))
            choose_range = partial(self._visible_range, attempt)
            layers = layers | {each: layer for draw in hidden for each, layer in self._draw(draw, rng, choose_range)}
        return best

    def _blank_cells(self, layers: Layers, shared_cells: SharedCells) -> dict[int, int]:
        """Count each bicluster's cells that equal a blank of their column."""
        slots, end, counts = shared_cells.per_slot(self._combine(layers, shared_cells)), 0, {}
        for member, layer in layers.items():
            cells = slots[end : (end := end + layer.codes.size)].reshape(layer.codes.shape)
            columns = layer.columns + self._lags[member][:, None] if member in self._lags else layer.columns
            counts[member] = int(np.count_nonzero(cells == self._blanks.in_columns(columns)))
        return counts

    def _visible_range(self, attempt: int, draw: PatternDraw, pattern: Pattern, column_type: ColumnType) -> ValueRange:
        """Return a range that avoids the blanks of these members' columns, or the usual one if the spec allows none."""
        axis = SYMBOLIC if column_type.alphabet else NUMERIC
        columns = np.concatenate([self._positions[member][axis] for member in draw.members])
        blanks = tuple(sorted(set(self._blanks.in_columns(columns).tolist()) - {NO_BLANK}))
        usual = self._value_range(draw, pattern, column_type)
        whole = self._value_range(draw, pattern, column_type, binary_rule=False) if usual.steps_of(blanks) else usual
        if attempt >= WIDE_REDRAWS:
            parts = beside_blanks(whole, pattern, blanks, draw.depth if self._plaid == "additive" else 1)
            if parts:
                return parts[(attempt - WIDE_REDRAWS) % len(parts)]
        return without_blanks(whole, pattern, blanks) or usual
