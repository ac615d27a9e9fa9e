"""Saying when the background alone holds blocks like the planted biclusters.

These are estimates from a sample of the background, whose cells are taken to be independent.
"""

from collections.abc import Iterator
from math import exp, hypot, inf, lgamma, log, log1p
from typing import NamedTuple

import numpy as np

from gbic_cli.engine.codes import ColumnType, codebook_of
from gbic_cli.engine.effects import layer_type
from gbic_cli.engine.patterns.value_range import value_range_of
from gbic_cli.engine.placement.sizes import mean_sizes
from gbic_cli.engine.samples import background_sample, layer_sample
from gbic_cli.engine.visibility import Blanks
from gbic_cli.model.settings import Biclusters, Pattern, Settings
from gbic_cli.model.types import Floats

NOTABLE_EXTRA = 0.1  # Outside rows that add a tenth to a bicluster cost the exact answer about a tenth of its score.
JITTER_REACH = 2  # A cell this many standard deviations of jitter from a pattern still passes for part of it.
TINY = 1e-300  # Stands for a chance of 0, which has no logarithm.


class Odds(NamedTuple):
    """The logarithms of a row's chance to fit one pattern, and of the number of patterns that there are to fit."""

    row: float
    patterns: float


def chance_warnings(settings: Settings) -> Iterator[tuple[str, str]]:
    """Yield a spec key and a warning for each entry whose biclusters cannot be told from chance."""
    entries = settings.biclusters.entries
    for index, entry in enumerate(entries):
        warnings = (_warning(settings, entry, number) for number in range(min(entry.count, len(entry.patterns))))
        if not entry.checkerboard and (warning := next(filter(None, warnings), None)):
            yield "biclusters" + (f".{index}" if len(entries) > 1 else ""), warning


def _warning(settings: Settings, entry: Biclusters, number: int) -> str | None:
    data, parts = settings.dataset, entry.patterns[number].parts
    height, width = map(round, mean_sizes(entry, data))
    typed = [(each, own) for each, own in zip(parts, codebook_of(data).parts, strict=True) if each and own]
    name = f"{height} × {width} {' and '.join(each.family.replace('_', '-') for each, _ in typed)} biclusters"
    first = min(max(1, round(width * data.numeric_share)), width - 1)
    widths = [width] if len(typed) == 1 else [first, width - first]
    choices = sum(
        log(max(1, len(own.columns) - across + 1)) if entry.contiguous else _log_choose(len(own.columns), across)
        for (_, own), across in zip(typed, widths, strict=True)
    )
    if entry.effect != "replace":
        if height * width * _evidence(settings, entry, *typed[0]) > choices + _log_choose(data.rows, height):
            return None
        reason = "their effect is too weak for the spread of the background. Strengthen or enlarge them"
        return f"{name} cannot be told from chance: {reason}"
    rows, lines = data.rows, "rows"
    if len(typed) == 1 and typed[0][0].rows == "order_preserving":
        # This pattern is an order of the rows, so it is columns that fit it or not.
        rows, choices, height, widths = len(typed[0][1].columns), _log_choose(rows, height), width, [height]
        lines = "columns"
    odds = [_odds(settings, entry, *part, across) for part, across in zip(typed, widths, strict=True)]
    log_chance = min(0.0, sum(each.row for each in odds) + log(entry.lag + 1))
    extra = (rows - height) * exp(log_chance)
    notable = extra >= max(1, NOTABLE_EXTRA * height) and not entry.maximal
    advice = f"About {extra:,.0f} other {lines} fit each one, so an exact answer scores low. Add `maximal: true`"
    if choices + sum(each.patterns for each in odds) + _log_tail(rows, height, log_chance) >= 0:
        told = f"{name} cannot be told from chance: the background is likely to hold others as large."
        return f"{told} {advice if notable else 'Enlarge them, or give them values that the background lacks'}"
    return f"{name} cannot be told from the {lines} that fit them by chance. {advice}" if notable else None


def _samples(settings: Settings, entry: Biclusters, pattern: Pattern, own: ColumnType) -> tuple[Floats, Floats, float]:
    """Return the codes of some background cells and of some layers, and the jitter in steps."""
    codes = background_sample(settings.dataset, own)
    background = np.where(codes == codebook_of(settings.dataset).missing, np.nan, codes)
    layers = layer_sample(pattern, value_range_of(settings, entry, own, pattern, 1)).astype(np.float64)
    return background, layers, 0 if own.alphabet else settings.quality.jitter * 10**own.decimals


def _evidence(settings: Settings, entry: Biclusters, pattern: Pattern, own: ColumnType) -> float:
    """Return the mean log-likelihood ratio of one cell of an effect, as if the background were normal."""
    background, layers, jitter = _samples(settings, entry, pattern, own)
    steps = background[~np.isnan(background)] + own.low
    if not len(steps) or not (variance := float(steps.var()) * (1 - entry.damping) ** 2 + jitter**2):
        return inf
    factors = layers / 10 ** layer_type(own, entry.effect).decimals
    moves = (layers**2).mean() if entry.effect == "add" else ((factors - 1) ** 2).mean() * (steps**2).mean()
    return float(moves / (2 * variance))


def _odds(settings: Settings, entry: Biclusters, pattern: Pattern, own: ColumnType, width: int) -> Odds:
    """Estimate the odds among the background's cells that lie within the values of the planted ones."""
    background, layers, jitter = _samples(settings, entry, pattern, own)
    reach = JITTER_REACH * jitter
    like = abs(background - (layers.min() + layers.max()) / 2) <= hypot(np.ptp(layers) / 2, reach)
    like &= ~np.isin(background, Blanks(codebook_of(settings.dataset)).codes)  # Planted cells keep clear of these.
    cells = np.sort(background[like])
    if len(cells) < 2:
        return Odds(log(TINY), 0)
    near = cells.searchsorted(cells + reach, "right") - cells.searchsorted(cells - reach) - 1
    # The chance that two such cells agree. The floor is what the sample is too small to show.
    agree = max(float(near.mean()) / (len(cells) - 1), 1 / (float(np.ptp(cells)) + 1))
    within = width * log(like.mean())
    if pattern.family == "order_preserving":
        values = 1 / agree  # A row is in order if it is one of the multisets of so many values, written in that order.
        rising = lgamma(values + width) - lgamma(values) - lgamma(width + 1) - width * log(values)
        rising = min(0.0, (rising if values < 1e9 else -lgamma(width + 1)) + (log(2) if pattern.reversed else 0))
        return Odds(within + rising, lgamma(width + 1) if pattern.time_profile in (None, "random") else 0)
    by_row, by_column = pattern.varies
    row_factors = min(width, 2 if pattern.family == "shift_scale" else int(by_row))
    column_factors = max(0, (width if by_column else 1) - row_factors)
    return Odds(within + (width - row_factors) * log(agree), -column_factors * log(agree))


def _log_choose(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1) if chosen < total else 0


def _log_tail(trials: int, least: int, log_chance: float) -> float:
    """Return the log of the chance of `least` successes or more, with the tail summed as a geometric series."""
    chance = exp(log_chance)
    if least <= trials * chance:
        return 0
    ratio = (trials - least) * chance / ((least + 1) * (1 - chance))
    return min(0, _log_choose(trials, least) + least * log_chance + (trials - least) * log1p(-chance) - log1p(-ratio))
