"""How many rows, numeric columns and symbolic columns each bicluster has."""

from functools import lru_cache

from gbic_cli.engine.cdf import flat, normal
from gbic_cli.engine.distributions import IntegerDistribution, truncated
from gbic_cli.engine.rng import Rng, Stage
from gbic_cli.model.decimals import exact, share_of
from gbic_cli.model.errors import Infeasible, naming_entry
from gbic_cli.model.settings import Biclusters, Data, Distribution, Settings

Extent = tuple[int, int, int]
ROWS, NUMERIC, SYMBOLIC = AXES = range(3)
COLUMNS = NUMERIC, SYMBOLIC


def extent_of(data: Data) -> Extent:
    """Return the matrix's numbers of rows, numeric columns and symbolic columns."""
    return data.rows, data.numeric_columns, data.columns - data.numeric_columns


def height_distribution(planted: Biclusters, data: Data) -> IntegerDistribution:
    """Return the distribution of a bicluster's number of rows."""
    return _size_distribution(planted.rows, 1, data.rows, "rows", "rows")


def width_distributions(planted: Biclusters, data: Data) -> list[IntegerDistribution]:
    """Return the distribution of a bicluster's number of columns, for each entry of `patterns` in use."""
    _, numeric, symbolic = extent_of(data)
    mixed = data.heterogeneous
    bounds = {
        "Numeric": (1, numeric, "numeric columns" if mixed else "columns"),
        "Symbolic": (1, symbolic, "symbolic columns" if mixed else "columns"),
        "Mixed": (2, numeric + symbolic, "columns"),
    }
    return [
        _size_distribution(planted.columns, *bounds[entry.kind], "columns")
        for entry in planted.patterns[: planted.count]
    ]


def draw_sizes(settings: Settings, replicate: int) -> list[Extent]:
    """Draw each bicluster's numbers of rows, numeric columns and symbolic columns. Those that are `fixed` get 0."""
    sizes = []
    for index, entry in enumerate(settings.biclusters.entries):
        if entry.fixed:
            sizes += [(0, 0, 0)] * entry.count
        elif entry.count:
            varies = isinstance(entry.rows, Distribution) or isinstance(entry.columns, Distribution)
            with naming_entry(index, len(settings.biclusters.entries)):
                sizes += _entry_sizes(entry, settings.dataset, settings.seed, replicate if varies else 0, index)
    return sizes


def mean_sizes(planted: Biclusters, data: Data) -> tuple[float, float]:
    """Return the mean numbers of rows and of columns in an entry's biclusters."""
    if board := planted.checkerboard:
        return data.rows / board.rows, data.columns / board.columns
    widths = [distribution.mean for distribution in width_distributions(planted, data)]
    return (height_distribution(planted, data).mean, sum(widths) / len(widths)) if widths else (0, 0)


@lru_cache(maxsize=16)  # Sizes that are given as numbers are the same in every replicate.
def _entry_sizes(planted: Biclusters, data: Data, seed: int, replicate: int, number: int) -> list[Extent]:
    rng = Rng(seed, replicate, Stage.SIZES, *([number] if number else []))
    heights = height_distribution(planted, data).draw(rng, planted.count).tolist()
    distributions = width_distributions(planted, data)
    widths = [
        distribution.draw(rng, -(-planted.count // len(distributions))).tolist() for distribution in distributions
    ]
    share, kinds = exact(data.numeric_share), [entry.kind for entry in planted.patterns]
    sizes = []
    for index, height in enumerate(heights):
        turn, entry = divmod(index, len(distributions))
        width = widths[entry][turn]
        if kinds[entry] == "Mixed":
            numeric = min(max(share_of(share, width), 1), width - 1)
        else:
            numeric = width if kinds[entry] == "Numeric" else 0
        sizes.append((height, numeric, width - numeric))
    return sizes


@lru_cache(maxsize=256)
def _size_distribution(size: int | Distribution, least: int, most: int, noun: str, axis: str) -> IntegerDistribution:
    key = f"biclusters.{axis}"
    if isinstance(size, int):
        low = high = size
    elif size.distribution == "normal":
        cdf = normal(size.mean or 0, size.std or 0)
        return truncated([(1.0, cdf)], least, most, key, f"{least} to {most} {noun}")
    else:
        low, high = int(size.min or 0), int(size.max or 0)
    if low > high:
        raise Infeasible(key, f"min ({low}) is above max ({high}). Swap them")
    if high > most:
        raise Infeasible(
            key, f"{high} do not fit in the matrix's {most} {noun}. Ask for fewer, or raise dataset.{axis}"
        )
    if low < least:
        why = ", one of each type" if least > 1 else ""
        raise Infeasible(key, f"this comes to {low}, and a bicluster needs at least {least}{why}. Raise it")
    return IntegerDistribution.of([(1.0, flat(low, high))], low, high)
