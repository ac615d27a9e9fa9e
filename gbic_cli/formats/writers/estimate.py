"""Estimating the size of a dataset's files from its settings alone."""

from collections.abc import Sequence
from functools import lru_cache

from gbic_cli.engine.background import column_groups
from gbic_cli.engine.codes import Codebook, codebook_of
from gbic_cli.engine.distributions import IntegerDistribution
from gbic_cli.engine.placement.sizes import mean_sizes
from gbic_cli.formats.matrices.registry import MatrixSize, matrix_format
from gbic_cli.model.settings import Settings

SAMPLES = 61  # A prime, so that the sampled steps do not all end in zeros.


def estimated_bytes(settings: Settings, formats: Sequence[str]) -> int:
    """Estimate the bytes of the JSON, the TXT and the matrix in each of these formats, all together."""
    data, planted = settings.dataset, settings.biclusters
    codebook = codebook_of(data)
    sizes = [(entry, *mean_sizes(entry, data)) for entry in planted.entries]
    cells, in_biclusters = data.rows * data.columns, sum(entry.count * height * width for entry, height, width in sizes)
    planted_share = min(1.0, in_biclusters / cells)
    text, filled, typical = _background_means(codebook)
    kept = 1 - settings.quality.missing.background
    text = cells * (text * kept * (1 - planted_share) + typical * planted_share)
    entries = cells * (filled * (1 - planted_share) + planted_share)
    row_digits, column_digits = _mean_digits(data.rows), _mean_digits(data.columns)
    size = MatrixSize(
        data.rows,
        data.columns,
        text,
        typical,
        entries,
        row_digits,
        column_digits,
        settings.can_miss,
        settings.mostly_zeros,
    )
    # The JSON and the TXT both hold each planted cell, each row's and column's index and factor, and some fixed text.
    lines = sum(entry.count * (height + width) for entry, height, width in sizes) * (3 * row_digits + 2 * typical + 8)
    laid_over = sum(entry.count * height * width for entry, height, width in sizes if entry.effect != "replace")
    truth = (in_biclusters + 0.75 * laid_over) * (2 * typical + 4) + lines + 350 * planted.count + 1000
    return int(truth + sum(matrix_format(kind).estimate(size) for kind in formats))


def _mean_digits(count: int) -> float:
    """The mean number of digits in the indices below `count`."""
    return 1 + sum(count - 10**power for power in range(1, len(str(count)))) / count


@lru_cache(maxsize=256)
def _background_means(codebook: Codebook) -> tuple[float, float, float]:
    """The mean bytes of a background cell, its chance of holding a draw, and the mean bytes of a value in the range."""
    text = filled = typical = 0.0
    columns = codebook.column_types[-1].columns.stop
    for column_type in codebook.column_types:
        anywhere = IntegerDistribution.uniform(column_type.first_code, column_type.first_code + column_type.size - 1)
        typical += _mean_length(codebook, anywhere) * len(column_type.columns) / columns
        for group in column_groups(column_type, codebook.missing):
            share = len(group.columns) / columns
            fill = _length(codebook, group.fill)
            text += share * (group.density * _mean_length(codebook, group.distribution) + (1 - group.density) * fill)
            filled += share * group.density
    return text, filled, typical


def _mean_length(codebook: Codebook, distribution: IntegerDistribution) -> float:
    return sum(_length(codebook, code) for code in distribution.quantiles(SAMPLES).tolist()) / SAMPLES


def _length(codebook: Codebook, code: int) -> int:
    if (column_type := codebook.numeric) and code < column_type.size:
        text = f"{(code + column_type.low) / 10**column_type.decimals:.{column_type.decimals + 1}f}"
        return len(text.rstrip("0").rstrip("."))
    column_type = codebook.symbolic
    return (
        len(column_type.alphabet[code - column_type.first_code].encode())
        if column_type and code < codebook.missing
        else 0
    )
