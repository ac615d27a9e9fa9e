"""Imitating a matrix whose background has a structure: choosing its model, and calibrating it by simulation."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import sqrt
from typing import NamedTuple

import numpy as np

from gbic_cli.fitting.backgrounds import EFFECT_DECIMALS, Adjustment, Counts, Model, models_of
from gbic_cli.fitting.calibration import Calibrated, replicates_for, simulate
from gbic_cli.fitting.candidates import Solution, mean_of
from gbic_cli.fitting.comparison import STRUCTURE_TOLERANCE, VIRTUAL_ERROR_MATCH
from gbic_cli.fitting.dataset import MAX_MISSING_RATE
from gbic_cli.fitting.distributions import ValueGrid, empirical_distribution
from gbic_cli.fitting.noise import Noise
from gbic_cli.fitting.relaxation import relax_until_feasible, with_key
from gbic_cli.fitting.resemblance import (
    MIN_CLASSIFIED_ROWS,
    classifier_auc,
    evenly_spaced,
    means_along,
    row_deviations,
    structure_of,
)
from gbic_cli.fitting.samples import round_plain, round_significant, sorted_sample
from gbic_cli.model.errors import InputError
from gbic_cli.model.types import Floats
from gbic_cli.spec.merging import Document
from gbic_cli.suite.loading import load_plan

# A smaller matrix gives too few rows' and columns' effects to describe by a distribution.
MIN_ROWS, MIN_COLUMNS = MIN_CLASSIFIED_ROWS, 6
# Structure is looked for, and the models are compared, on so many evenly spaced cells.
PILOT_CELLS = 500_000
# A statistic shows a structure if it is so many standard deviations above those of so many shuffles.
SHUFFLES, SHUFFLE_DEVIATIONS = 5, 6
# Where biclusters cover more than this, the other cells are no fair sample, and models are estimated from all.
MAX_HIDDEN = 0.25
# Calibration stops after so many trials, or once every miss is under this share of its tolerance.
MAX_TRIALS, CLOSE_ENOUGH = 8, 0.25
# It also stops once a trial leaves this share of the last one's miss.
STALLED = 0.95
# A spec that misses by less than this share of each tolerance is kept without trying another effect.
GOOD_ENOUGH = 0.8
# Fewer replicates than this do not show how much of a miss is chance.
MIN_REPLICATES = 8
# More are made if a mean's standard error would pass this share of its tolerance, as where a few columns dominate.
MAX_STANDARD_ERROR = 0.25
# One step changes an estimate by this factor at most, since its effect is known only nearby.
MAX_STEP = 2.5
# The virtual error grows in proportion to slight noise, and levels off at that of normal noise alone. Near there, it
# is taken to grow with this power of the noise, so that steps stay short.
PURE_NOISE_ERROR, MIN_NOISE_ELASTICITY = 0.8, 0.3
# The leading components' share of counts grows with about the cube of the power of the columns' scales.
COLUMN_ELASTICITY = 3
# The range is widened by the first of these shares of itself with which the generator accepts the spec.
MARGINS = (0, 0.1, 0.4, 2)
# The layers' quantiles need only be as fine as those of other biclusters' values.
LAYER_TOLERANCE = 0.05


class Figures(NamedTuple):
    """What calibration compares. The first four are those that must match."""

    components: float
    correlation: float
    deviation_spread: float
    virtual_error: float
    deviation: float
    level_spread: float
    mean: float

    @classmethod
    def of(cls, solution: Solution) -> "Figures":
        """Measure a matrix and its biclusters."""
        values = solution.matrix.values
        levels, deviation = means_along(values, 1), row_deviations(values).mean()
        return cls(*structure_of(values), solution.homogeneity, deviation, levels.std(), levels.mean())


@dataclass(frozen=True)
class _Trial:
    """A spec, and its replicates' greatest miss as a share of the tolerance, before and after a standard error."""

    calibrated: Calibrated
    miss: float
    sure_miss: float


def has_structure(real: Solution) -> bool:
    """Tell whether the cells outside the biclusters differ from the same cells shuffled within their columns."""
    matrix = real.matrix
    if matrix.symbolic.any() or matrix.shape[0] < MIN_ROWS or matrix.shape[1] < MIN_COLUMNS:
        return False
    cells = _pilot(np.where(real.depths > 0, np.nan, matrix.values))
    known = ~np.isnan(cells)
    if np.isnan(matrix.values).mean() > MAX_MISSING_RATE or not known.any():
        return False
    random, shuffled, shuffles = np.random.default_rng(0), cells.copy(), []
    for _ in range(SHUFFLES):
        # Missing cells sort last, so each column's known cells come first, in a random order.
        order = np.where(known, random.random(cells.shape), 2).argsort(axis=0)
        shuffled.T[known.T] = np.take_along_axis(cells, order, 0).T[np.take_along_axis(known, order, 0).T]
        shuffles.append(structure_of(shuffled))
    chance = np.mean(shuffles, axis=0)
    # An excess that is slight beside the whole matrix's own figure is what a search left of the biclusters.
    least = STRUCTURE_TOLERANCE * np.maximum(chance, structure_of(_pilot(matrix.values)))
    return bool((structure_of(cells) - chance > np.maximum(least, SHUFFLE_DEVIATIONS * np.std(shuffles, axis=0))).any())


def imitate_structure(spec: Document, noise: Noise, real: Solution) -> Calibrated | None:
    """Give a spec without a `dataset` a structured background, and calibrate it. Return None if no model will do."""
    hidden = (real.depths > 0) & (real.coverage <= MAX_HIDDEN)
    cells = np.where(hidden, np.nan, real.matrix.values)
    pilot = _pilot(cells)
    estimate = min(
        models_of(cells, noise.grid), key=lambda each: _unlikeness(pilot, spec["seed"], each(pilot, noise.grid))
    )
    model = estimate(cells, noise.grid)
    best: _Trial | None = None
    for planted in _plantings(spec, noise, real, model):
        with suppress(InputError):
            trial = _calibrate(planted, model, real)
            best = trial if best is None or trial.miss < best.miss else best
        if best and best.sure_miss < GOOD_ENOUGH:
            break
    return best.calibrated if best else None


def _pilot(values: Floats) -> Floats:
    return evenly_spaced(values, max(PILOT_CELLS // values.shape[1], MIN_ROWS))


def _unlikeness(cells: Floats, seed: int, model: Model) -> float:
    """Rate a model by the classifier's AUC and the structure's mean relative miss, on a background alone."""
    try:
        spec = _with_background({"seed": seed, "biclusters": {"count": 0}}, model, Adjustment(), cells.shape)
        made = np.where(np.isnan(cells), np.nan, simulate(spec).matrix.values)
    except InputError:
        return np.inf
    misses = np.abs(np.divide(structure_of(made), np.maximum(structure_of(cells), 1e-300)) - 1)
    # Calibration mends most of such a miss, and little of what the classifier sees.
    return float(np.nan_to_num(classifier_auc(cells, made)) + misses.mean() / 2)


def _plantings(spec: Document, noise: Noise, real: Solution, model: Model) -> Iterator[Callable[[float], Document]]:
    """Yield the ways to plant the biclusters, the likelier first. Each makes a spec with so many times the noise."""

    def replacing(factor: float) -> Document:
        return with_key(spec, "quality", noise.quality(factor))

    if not real.biclusters:
        yield replacing
        return
    layers, multiplies = _layers(real, model), model.effect == "multiply"

    def laid_over(factor: float) -> Document:
        # The background is the noise, so a flatter layer is a noisier one. A steeper layer would raise the rows'
        # deviations, so the background is damped instead. Counts are drawn last, and cannot be damped.
        damping = 0 if isinstance(model, Counts) else round_plain(max(0, 1 - factor), 3)
        values = layers.mean() + (layers - layers.mean()) / (1 if damping else factor)
        decimals = max(2, model.grid.decimals) if multiplies else model.grid.decimals
        values = (np.exp(values) if multiplies else values).round(min(decimals, EFFECT_DECIMALS))
        grid = ValueGrid(round_plain(values[0], decimals), round_plain(values[-1], decimals), decimals)
        section = {key: own for key, own in spec["biclusters"].items() if key not in ("range", "values")}
        section |= {"patterns": ["constant_columns"], "effect": model.effect, "range": [grid.low, grid.high]}
        section = with_key(section, "damping", damping)
        if (keys := empirical_distribution(values, grid, LAYER_TOLERANCE))["distribution"] == "empirical":
            section["values"] = keys
        quality = {key: own for key, own in noise.quality().items() if key == "missing"}
        laid = with_key(spec, "quality", quality) | {"biclusters": section}
        return laid | {"overlap": spec["overlap"] | {"plaid": "coherent"}} if "overlap" in spec else laid

    yield from (laid_over, replacing) if isinstance(model, Counts) else (replacing, laid_over)


def _layers(real: Solution, model: Model) -> Floats:
    """Return how far each column of each bicluster lies above the background, in logarithms if it multiplies."""
    layers = []
    for each in real.biclusters:
        cells = each.rows[:, None], each.columns
        block = real.matrix.values[cells]
        found, expected = means_along(block, 0), means_along(block * 0 + model.expected[cells], 0)
        # Half a step in all keeps a column of zeros finite. No factor takes a column below those.
        least = model.grid.step / 2 / len(block)
        multiplies = model.effect == "multiply"
        layers.append(np.log((found.clip(0) + least) / (expected + least)) if multiplies else found - expected)
    return sorted_sample(np.concatenate(layers, axis=None))


def _with_background(spec: Document, model: Model, by: Adjustment, shape: tuple[int, ...]) -> Document:
    """Give a spec the model's background, in the narrowest range that the generator accepts."""
    dataset = {"rows": shape[0], "columns": shape[1], **model.sections(by)}
    numeric = dataset["numeric"]
    (low, high), decimals = numeric["range"], numeric["decimals"]
    # A layer that would leave the range takes another row's background, which would add to the rows' deviations.
    for margin in MARGINS[spec["biclusters"].get("effect") == "add" :]:
        room = round_significant(margin * (high - low), 2)
        ends = [
            low if model.effect == "multiply" else round_plain(low - room, decimals),
            round_plain(high + room, decimals),
        ]
        widened = spec | {"dataset": dataset | {"numeric": numeric | {"range": ends}}}
        # Only the range is at stake here. An overlap that cannot be delivered is relaxed later.
        one = with_key(widened, "overlap", None) | {
            "biclusters": spec["biclusters"] | {"count": min(1, spec["biclusters"]["count"])}
        }
        with suppress(InputError):
            load_plan(one, replicate=0).check_sizes()
            return widened
    return spec | {"dataset": dataset}


def _calibrate(planted: Callable[[float], Document], model: Model, real: Solution) -> _Trial:
    """Adjust the model's estimates and the noise until the replicates' mean figures are the real ones."""
    replicates, wanted = replicates_for(real, MIN_REPLICATES), Figures.of(real)
    tolerances = np.array([*np.maximum(wanted[:3], 1e-300) * STRUCTURE_TOLERANCE, VIRTUAL_ERROR_MATCH])
    by, trials, notes = Adjustment(), list[_Trial](), list[str]()
    relaxed: Document | None = None
    while len(trials) < MAX_TRIALS:
        spec = _with_background(planted(by.noise), model, by, real.matrix.shape)
        try:
            made = np.array([Figures.of(simulate(spec, each)) for each in replicates])
            if not trials:
                scatter = (np.nan_to_num(made.std(axis=0))[:4] / tolerances).max()
                replicates = replicates_for(real, max(len(made), (scatter / MAX_STANDARD_ERROR) ** 2))
                made = np.array([*made, *(Figures.of(simulate(spec, each)) for each in replicates[len(made) :])])
        except InputError:
            if trials or relaxed:
                break
            relaxed, notes = relax_until_feasible(spec, replicates)
            planted = partial(_relaxed_like, relaxed, planted)
            continue
        means = Figures(*map(mean_of, made.T))
        misses = np.nan_to_num(np.abs(np.subtract(means, wanted)))
        errors = np.nan_to_num(made.std(axis=0)) / sqrt(max(1, len(made) - 1))
        miss, sure_miss = (float((each[:4] / tolerances).max()) for each in (misses, misses - errors))
        trials.append(_Trial(Calibrated(spec, notes, len(made)), miss, sure_miss))
        # A miss that is slight, or that the replicates' own scatter explains, is left alone.
        settled = misses <= errors
        settled[:4] |= misses[:4] < CLOSE_ENOUGH * tolerances
        stalled = len(trials) > 2 and trials[-1].miss > STALLED * trials[-2].miss
        if stalled or settled[: 4 if len(trials) > 1 else None].all():
            break
        by = _adjusted(by, wanted, Figures(*np.where(settled, wanted, means)), model)
    if not trials:
        raise InputError("the generator accepts no spec with this background")
    return min(trials, key=lambda trial: trial.miss)


def _relaxed_like(relaxed: Document, planted: Callable[[float], Document], factor: float) -> Document:
    """Make a spec with this noise that gives up what `relaxed` gave up."""
    spec = with_key(planted(factor), "overlap", relaxed.get("overlap"))
    own = {
        key: spec["biclusters"][key]
        for key in ("range", "values", "damping")
        if key in relaxed["biclusters"].keys() & spec["biclusters"]
    }
    return spec | {"biclusters": relaxed["biclusters"] | own}


def _adjusted(by: Adjustment, wanted: Figures, made: Figures, model: Model) -> Adjustment:
    """Move each estimate by the ratio of the figure that depends on it most."""
    with np.errstate(all="ignore"):
        ratio = Figures(*np.nan_to_num(np.divide(wanted, made), nan=1).clip(1 / MAX_STEP, MAX_STEP))
    size = ratio.deviation if model.effect == "add" else ratio.mean
    elasticity = max(MIN_NOISE_ELASTICITY, 1 - wanted.virtual_error * made.virtual_error / PURE_NOISE_ERROR**2)
    noise = min(max(ratio.virtual_error ** (1 / elasticity), 1 / MAX_STEP), MAX_STEP)
    by = by._replace(size=by.size * size, noise=by.noise * noise, offset=by.offset + wanted.mean - made.mean)
    if isinstance(model, Counts):
        # Counts correlate mostly through the library sizes, and their variance lies in the few largest columns.
        largest = sqrt(ratio.components * ratio.deviation_spread / size)
        return by._replace(
            row_scales=by.row_scales * sqrt(ratio.correlation),
            column_scales=by.column_scales * largest ** (1 / COLUMN_ELASTICITY),
        )
    # Where scales multiply, the size is set by the mean, and only the draws' tail is left to set the rows' deviations.
    return by._replace(
        tail=by.tail * ratio.deviation / size,
        strength=by.strength * sqrt(ratio.correlation * ratio.components),
        row_scales=by.row_scales * ratio.deviation_spread / ratio.deviation,
        row_shifts=by.row_shifts * ratio.level_spread,
    )
