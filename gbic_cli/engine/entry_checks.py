"""Refusing effects and lags that cannot be delivered, and entries whose biclusters cannot share cells."""

from collections.abc import Sequence

import numpy as np

from gbic_cli.engine.codes import MAX_STEPS, codebook_of
from gbic_cli.engine.effects import applied, layer_type
from gbic_cli.engine.patterns.value_range import ValueRange, products_fit, value_range_of
from gbic_cli.engine.placement.groups import pattern_source
from gbic_cli.engine.rng import Rng, Stage
from gbic_cli.engine.samples import background_sample, layer_sample
from gbic_cli.model.errors import Infeasible
from gbic_cli.model.settings import Biclusters, Pattern, PatternEntry, Settings

MAX_OUTSIDE = 0.01  # Truncating more of an effect's cells than this would weaken it noticeably.


def check_options(settings: Settings, entry: Biclusters, patterns: PatternEntry) -> None:
    """Raise Infeasible if an entry's `effect`, `lag` or `maximal` does not suit one of its patterns, or the data."""
    if entry.lag and patterns.kind == "Mixed":
        reason = "it needs columns of one type. Write the pattern as {numeric: …} or {symbolic: …}"
        raise Infeasible("biclusters.lag", reason)
    if entry.damping and (entry.effect == "replace" or settings.dataset.file):
        reason = "it needs an effect, and a background that is not a file's. Give `effect: add`, or remove it"
        raise Infeasible("biclusters.damping", reason)
    if entry.effect == "replace":
        return
    key, numeric = "biclusters.effect", settings.dataset.numeric
    if patterns.symbolic or not numeric:
        raise Infeasible(key, "symbols cannot be added or multiplied. Plant on numeric columns only, or remove it")
    if any(group.share and group.density < 1 and group.fill is None for group in numeric.background):
        raise Infeasible(key, "an empty background has no number to change. Give it a fill, or remove this")
    if entry.effect == "multiply" and entry.values == "background":
        raise Infeasible("biclusters.values", "these are factors, not cells. Give a distribution or a range")
    if entry.maximal:
        reason = "under an effect no row fits the pattern exactly, the bicluster's own included. Remove one of the two"
        raise Infeasible("biclusters.maximal", reason)


def check_effect(settings: Settings, entry: Biclusters, pattern: Pattern, values: ValueRange, depth: int) -> None:
    """Raise Infeasible if `depth` layers of an effect change nothing, or push too many cells out of range."""
    numeric = codebook_of(settings.dataset).numeric
    assert numeric
    try:
        background = background_sample(settings.dataset, numeric)
    except Infeasible:
        return  # The background's own check reports this.
    background = background[background < numeric.size]
    layers, rng = layer_sample(pattern, values).ravel(), Rng(0, 0, Stage.TRIAL, 2)
    stacked = layers.take(rng.below(len(layers), depth * len(background))).reshape(depth, -1).astype(np.float64)
    plaid, combined = settings.overlap.plaid if settings.overlap else "last", stacked[0]
    for layer in stacked[1:] if plaid in ("additive", "multiplicative") else ():
        product = combined * layer / 10 ** layer_type(numeric, entry.effect).decimals
        combined = (combined + layer if plaid == "additive" else product).clip(-MAX_STEPS, MAX_STEPS)
    codes, outside = applied(np.rint(combined).astype(np.int64), background, entry.effect, numeric)
    narrowed = entry.damping and (background != background[:1]).any()
    if depth == 1 and not narrowed and ((codes == background) & ~outside).all():
        reason = "these values would leave the background as it is, so nothing would show the biclusters. Change either"
        raise Infeasible("biclusters.effect", reason)
    if outside.sum() > MAX_OUTSIDE * len(outside):
        where = f" where {depth} layers meet" if depth > 1 else ""
        raise Infeasible(
            "biclusters.effect",
            f"about {outside.mean():.0%} of the planted cells{where} would leave dataset.numeric.range, and "
            f"{MAX_OUTSIDE:.0%} may. Widen the range beyond the background (a uniform one then needs its own min and "
            "max), or lower biclusters.range or biclusters.values",
        )


def check_group(settings: Settings, members: Sequence[int], depth: int) -> None:
    """Raise Infeasible if these biclusters, which may be of several entries, cannot share cells."""
    planted, plaid = settings.biclusters, settings.overlap.plaid if settings.overlap else "last"
    entries = [planted.entry_of(member) for member in members]
    if any(entry.lag for entry in entries):
        raise Infeasible("biclusters", "a bicluster with a lag would share cells, which it cannot. Keep it apart")
    if len({(entry.effect, entry.damping) for entry in entries}) > 1:
        reason = "biclusters with different effects or dampings would share cells. Make them alike, or keep them apart"
        raise Infeasible("biclusters", reason)
    if plaid == "coherent" and len({pattern_source(planted, member) for member in members}) > 1:
        reason = "coherent biclusters need the same pattern, range and values. Make them alike, or use another plaid"
        raise Infeasible("overlap.plaid", reason)
    if plaid != "multiplicative" or depth < 2 or entries[0].effect != "replace":
        return
    numeric, patterns = codebook_of(settings.dataset).numeric, (planted.pattern_of(id).numeric for id in members)
    assert numeric
    parts = zip(entries, patterns, strict=True)
    if not products_fit(
        [value_range_of(settings, own, numeric, each, depth) for own, each in parts if each], numeric, depth
    ):
        reason = "the product of layers from different entries could leave dataset.numeric.range. Widen it"
        raise Infeasible("overlap.plaid", reason)
