"""Where the levels of a study's axis stand in a chart."""

from collections.abc import Sequence

import numpy as np

from gbic_cli.measures.overview import numbers_of
from gbic_cli.model.types import Floats


def level_positions(levels: Sequence[str], logarithmic: bool) -> tuple[list[str], Floats, bool]:
    """Return the levels in the order of the axis, their places, and whether they are numbers, which lines may join.

    Numbers are placed to scale, or evenly if that would crowd them.
    """
    even = np.arange(len(levels), dtype=float)
    if (numbers := numbers_of(levels) if len(levels) > 1 else None) is None:
        return list(levels), even, False
    ascending, numbers = [levels[place] for place in numbers.argsort()], np.sort(numbers)
    if logarithmic and numbers[0] > 0:
        return ascending, np.log10(numbers), True
    crowded = np.diff(numbers).min() < np.ptp(numbers) / (3 * len(numbers))
    return ascending, even if crowded else numbers, True
