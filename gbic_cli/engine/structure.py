"""Structured backgrounds: draws that correlate, and that each row and column then scales and shifts."""

import math
from functools import lru_cache, partial

import numpy as np

from gbic_cli.engine.cdf import DISTRIBUTIONS, NORMAL_SIGMAS, SUM_TOLERANCE, Cdf, cdf_of, normal
from gbic_cli.engine.codes import ColumnType
from gbic_cli.engine.correlation import Correlation, MakeRng
from gbic_cli.engine.distributions import distribution_in
from gbic_cli.engine.quantiles import Effect, Quantiles, quantiles_at
from gbic_cli.engine.real_cells import file_cdf
from gbic_cli.engine.rng import Rng, Stage, Words
from gbic_cli.model.errors import Infeasible
from gbic_cli.model.settings import Background, Effects
from gbic_cli.model.types import Floats, Ints, Singles

NORMAL_KNOTS = 2**16  # A correlated count takes its nearest knot, which leaves the CDF off by 5e-5 at most.
SAMPLE_CELLS = 2**14  # Measures a share of 1% to within a tenth of itself.
MAX_OUTSIDE = 0.01  # If more cells than this were reflected into the range, the effects would no longer be as asked.
MAX_LOADINGS = 2 * 10**9  # In columns × rank². Balancing this many takes some minutes.


class Structure:
    """Draws the cells of one structured group of columns, in one replicate.

    A row's effects and factor scores depend only on its number, so all groups of columns and all blocks agree on them.
    """

    def __init__(
        self, background: Background, column_type: ColumnType, columns: range, key: str, make_rng: MakeRng
    ) -> None:
        self._column_type, self._make_rng, self._width = column_type, make_rng, len(columns)
        self._autocorrelated = bool(background.autocorrelation)
        self._draws = _draws_of(background, column_type, key)
        self._correlation = Correlation(background, columns, make_rng) if background.correlated else None
        self._row_effects, column_effects = _effects_of(background, column_type, key)
        self._column_shifts, self._column_scales = column_effects.at(np.arange(columns.start, columns.stop), make_rng)

    def codes(self, rows: range, places: Ints | None, rng: Rng) -> Ints:
        """Draw the cells at `places`, which count row by row within the group, or all cells of these rows."""
        count = len(rows) * self._width if places is None else len(places)
        return self._codes(rows, places, rng.words(count))

    def codes_among_all(self, rows: range, places: Ints, rng: Rng) -> Ints:
        """Return what drawing all cells of these rows gives at `places`, with little work on the others."""
        if self._autocorrelated:
            return self.codes(rows, None, rng).take(places)
        return self._codes(rows, places, rng.words(len(rows) * self._width).take(places))

    def _codes(self, rows: range, places: Ints | None, words: Words) -> Ints:
        if places is None:
            numbers, row_of = np.arange(rows.start, rows.stop), np.arange(len(rows))[:, None]
            columns = np.arange(self._width)
        else:
            numbers, row_of = np.unique(places // self._width + rows.start, return_inverse=True)
            columns = places % self._width
        words = words.reshape(np.broadcast_shapes(row_of.shape, columns.shape))
        if self._correlation:
            values = self._draws.of_normals(self._correlation.normals(numbers, row_of, columns, words))
        else:
            values = self._draws.independent(words)
        row_shifts, row_scales = self._row_effects.at(numbers, self._make_rng)
        for apply, effects, index in (
            (np.multiply, row_scales, row_of),
            (np.multiply, self._column_scales, columns),
            (np.add, row_shifts, row_of),
            (np.add, self._column_shifts, columns),
        ):
            if effects is not None:
                apply(values, effects[index], out=values)
        return _codes_of(values.reshape(-1), self._column_type)


class _Effects:
    """The shift and the scale of rows or of columns."""

    def __init__(self, given: Effects | None, stage: Stage, decimals: int, key: str) -> None:
        self._stage, self._unit = stage, 10**decimals
        self._shift = Effect(given.shift, f"{key}.shift") if given and given.shift else None
        self._scale = Effect(given.scale, f"{key}.scale") if given and given.scale else None

    def at(self, lines: Ints, make_rng: MakeRng) -> tuple[Floats | None, Floats | None]:
        """Return the shifts, in steps, and the scales of these rows or columns."""
        if not (self._shift or self._scale):
            return None, None
        for_shifts, for_scales = make_rng(self._stage).pairs_at(lines)
        shifts = self._shift(for_shifts) * self._unit if self._shift else None
        return shifts, self._scale(for_scales) if self._scale else None


@lru_cache(maxsize=64)
def _effects_of(background: Background, column_type: ColumnType, key: str) -> tuple[_Effects, _Effects]:
    """Return the effects of the rows and of the columns."""
    return (
        _Effects(background.row_effects, Stage.ROW_EFFECTS, column_type.decimals, f"{key}.row_effects"),
        _Effects(background.column_effects, Stage.COLUMN_EFFECTS, column_type.decimals, f"{key}.column_effects"),
    )


class _Draws:
    """A background's distribution before its effects, in steps that need not be whole."""

    def __init__(self, background: Background, column_type: ColumnType, key: str) -> None:
        given = background.draws
        knots = (np.arange(NORMAL_KNOTS + 1) * (2 / NORMAL_KNOTS) - 1) * NORMAL_SIGMAS
        self._slopes: Floats | None = None
        if given.distribution == "constant":
            self._constant: int | None = column_type.step_of(given.value or 0, f"{key}.value")
            return
        self._constant = None
        if DISTRIBUTIONS[given.distribution].counts or column_type.alphabet:
            shares = normal(0, 1).mass_below(knots + NORMAL_SIGMAS / NORMAL_KNOTS)
            codes = distribution_in(given, column_type, key).steps_below(shares)
            self._starts = (codes - column_type.code_offset).astype(np.float64)
            return
        # With effects, it is the finished cell that must lie in the range.
        cdf = cdf_of(given, column_type, key)
        if not background.has_effects:
            cdf = distribution_in(given, column_type, key).moved(-column_type.code_offset).cdf
        self._quantiles = Quantiles(cdf)
        if background.correlated:
            self._starts = quantiles_at(cdf, normal(0, 1).mass_below(knots))
            self._slopes = np.diff(self._starts, append=self._starts[-1])

    def independent(self, words: Words) -> Floats:
        return self._quantiles(words) if self._constant is None else np.full(words.shape, float(self._constant))

    def of_normals(self, normals: Singles) -> Floats:
        """Return the values that have the same ranks in this distribution as these standard normals have in theirs."""
        normals *= np.float32(NORMAL_KNOTS / 2 / NORMAL_SIGMAS)
        normals += np.float32(NORMAL_KNOTS / 2)
        whole = np.floor(normals)
        knots = whole.astype(np.int64)
        values = self._starts.take(knots, mode="clip")
        if self._slopes is not None:
            normals -= whole
            rises = self._slopes.take(knots, mode="clip")
            rises *= normals
            values += rises
        return values


_draws_of = lru_cache(maxsize=64)(_Draws)


def _codes_of(values: Floats, column_type: ColumnType) -> Ints:
    """Round steps to codes. A value outside the range is reflected at its ends, so that none pile up there."""
    np.rint(values, out=values)
    if len(values) and (values.min() < column_type.low or values.max() > column_type.high):
        outside, size = np.flatnonzero((values < column_type.low) | (values > column_type.high)), column_type.size
        folded = (values[outside] - column_type.low) % (2 * size)
        values[outside] = column_type.low + np.minimum(folded, 2 * size - 1 - folded).clip(0)
    codes = values.astype(np.int64)
    codes += column_type.code_offset
    return codes


def check_structure(background: Background, column_type: ColumnType, columns: int, key: str) -> None:
    """Raise Infeasible if a group of so many columns cannot have this structure."""
    name, factors = background.draws.distribution, background.factors
    if name == "missing":
        raise Infeasible(key, "a missing background has no values to give a structure. Name a distribution")
    if background.has_effects and column_type.alphabet:
        raise Infeasible(key, "symbols cannot be shifted or scaled. Use factors or autocorrelation")
    if background.has_effects and DISTRIBUTIONS[name].counts:
        raise Infeasible(
            key,
            "shifted or scaled counts would no longer be counts. Describe their means here, such as by "
            "{distribution: constant, value: 1} with these effects, and draw the counts with dataset.observe",
        )
    if background.correlated and name == "constant":
        raise Infeasible(key, "constant draws cannot correlate. Use a distribution that varies")
    if background.autocorrelation and background.density < 1:
        reason = "it needs a draw in every cell. Remove density, and leave cells empty with quality.missing"
        raise Infeasible(f"{key}.autocorrelation", reason)
    if factors and (total := math.fsum(factors.strength)) > 1 + SUM_TOLERANCE:
        raise Infeasible(f"{key}.factors.strength", f"the strengths sum to {total:.1%}. Lower them to 100% in all")
    if factors and factors.rank > (most := min(columns, math.isqrt(MAX_LOADINGS // columns))):
        raise Infeasible(f"{key}.factors", f"{columns:,} columns allow a rank of {most} at most. Lower it")
    if background.has_effects:
        values = _sample(background, column_type, key)
        if (outside := np.mean((values < column_type.low) | (values > column_type.high))) > MAX_OUTSIDE:
            low, high = values[[SAMPLE_CELLS // 1000, -SAMPLE_CELLS // 1000]] / 10**column_type.decimals
            raise Infeasible(
                key,
                f"the effects put {outside:.1%} of the cells outside dataset.numeric.range, and {MAX_OUTSIDE:.0%} may "
                f"be. Nearly all lie from {low:.3g} to {high:.3g}. Widen the range, or narrow the effects",
            )


@lru_cache(maxsize=16)
def cell_cdf(background: Background, column_type: ColumnType, key: str) -> Cdf:
    """Return the distribution of a background's cells, over all rows and columns."""
    if background.file:
        return file_cdf(background.file, column_type.decimals)
    if not background.has_effects:
        return cdf_of(background.draws, column_type, key)
    return Cdf(_sample(background, column_type, key), np.arange(SAMPLE_CELLS) / (SAMPLE_CELLS - 1))


@lru_cache(maxsize=16)
def _sample(background: Background, column_type: ColumnType, key: str) -> Floats:
    """Return the ascending steps of cells that each have a row and a column of their own. No seed changes them."""
    make_rng, lines = partial(Rng, 0, 0), np.arange(SAMPLE_CELLS)
    values = _draws_of(background, column_type, key).independent(make_rng(Stage.BACKGROUND).words(SAMPLE_CELLS))
    shifts = np.zeros(SAMPLE_CELLS)
    for effects in _effects_of(background, column_type, key):
        shift, scale = effects.at(lines, make_rng)
        values, shifts = values if scale is None else values * scale, shifts if shift is None else shifts + shift
    return np.sort(np.rint(values + shifts))
