"""Which revision of the generator a dataset is of.

A dataset's revision is the first that gave its present bytes, so a fix in the generator leaves the files and locks of
all other datasets as they are. Revision 2 differs from revision 1 where one of three things happens:

- planted or noisy cells are kept whole on a background of counts;
- a bicluster is drawn again because some of its cells equal a constant background or a fill;
- the odd bicluster of a `core` layout shares fewer cells, so as to keep to `max_layers`.
"""

from collections.abc import Iterable
from functools import lru_cache

from gbic_cli.engine.cdf import DISTRIBUTIONS
from gbic_cli.engine.codes import codebook_of
from gbic_cli.engine.counts import planted_stride
from gbic_cli.engine.patterns.draw import needs_row_model
from gbic_cli.engine.placement.groups import overlap_groups
from gbic_cli.engine.placement.shapes import GroupShape, shape_of
from gbic_cli.engine.placement.sizes import draw_sizes
from gbic_cli.engine.planting import Planting
from gbic_cli.engine.visibility import blanks_of
from gbic_cli.model.settings import REVISION, Distribution, Pattern, Settings


def is_current(revision: object, settings: Settings, replicate: int) -> bool:
    """Return whether a dataset that was stored under `revision` has the bytes that it would get today."""
    return revision == REVISION or revision == revision_of(settings, replicate)


@lru_cache(maxsize=4096)
def revision_of(settings: Settings, replicate: int) -> int:
    """Return a dataset's revision. Its biclusters are drawn only if the answer depends on their values."""
    if _is_new(settings) or keeps_whole(settings) or any(shape.trimmed for shape in _chains(settings, replicate)):
        return 2
    return 2 if blanks_of(codebook_of(settings.dataset)).codes and Planting(settings, replicate).redrawn else 1


def revision_with(settings: Settings, planting: Planting) -> int:
    """Return the revision of a dataset whose biclusters are already drawn."""
    return 2 if planting.redrawn or planting.trimmed or _is_new(settings) or keeps_whole(settings) else 1


def _is_new(settings: Settings) -> bool:
    """Return whether the biclusters use a key that revision 1 did not have."""
    first, *others = settings.biclusters.entries
    return bool(
        others or first.fixed or first.lag or first.maximal or first.effect != "replace" or first.disjoint == "none"
    )


def _chains(settings: Settings, replicate: int) -> Iterable[GroupShape]:
    chains = [group for group in overlap_groups(settings.biclusters, settings.overlap) if group.chain]
    sizes = draw_sizes(settings, replicate) if chains else []
    return (shape_of(group, sizes, settings) for group in chains)


def keeps_whole(settings: Settings) -> bool:
    """Return whether revision 1 would have put fractions on a background of counts."""
    numeric, quality, planted = codebook_of(settings.dataset).numeric, settings.quality, settings.biclusters.entries[0]
    if not numeric or planted_stride(numeric) == 1:
        return False
    patterns = [entry.numeric for entry in planted.patterns[: planted.count] if entry.numeric]
    moved = any(rates.background or (patterns and rates.biclusters) for rates in (quality.noise, quality.errors))
    return (moved and not quality.jitter) or not all(_is_whole_anyway(pattern, settings) for pattern in patterns)


def _is_whole_anyway(pattern: Pattern, settings: Settings) -> bool:
    """Return whether the pattern only repeats base values, and those can only be whole."""
    values, ends = settings.biclusters.entries[0].values, settings.biclusters.entries[0].range
    assert ends
    if isinstance(values, Distribution):
        whole = DISTRIBUTIONS[values.distribution].counts or isinstance(values.value, int)
    else:
        whole = values == "background" or ends[0] == ends[1]
    rounded = settings.overlap and settings.overlap.plaid in ("multiplicative", "interpolated")
    return whole and not (rounded or needs_row_model(pattern) or pattern.family == "order_preserving")
