"""Small samples of a dataset's background and layers, for judging settings before any dataset is made."""

from functools import lru_cache

import numpy as np

from gbic_cli.engine.codes import ColumnType
from gbic_cli.engine.dataset import background_of
from gbic_cli.engine.patterns.draw import draw_layers
from gbic_cli.engine.patterns.value_range import ValueRange
from gbic_cli.engine.real_cells import real_codes
from gbic_cli.engine.rng import Rng, Stage
from gbic_cli.model.settings import Data, Pattern
from gbic_cli.model.types import Ints

SAMPLE_CELLS = 2**13  # Gives a share of 1% to within a ninth of itself.
FILE_ROWS = 2**8  # A file may be sorted, so its sample comes from so many rows that are spread through it.
TRIAL_SIDE = 8  # Many small layers show the spread between biclusters as well as that within one.
TRIAL_LAYERS = 32


@lru_cache(maxsize=64)
def background_sample(data: Data, column_type: ColumnType) -> Ints:
    """Return the codes of random cells of one type in the clean background."""
    rng, columns = Rng(0, 0, Stage.TRIAL), column_type.columns
    if data.file:
        count = min(FILE_ROWS, data.rows)
        rows = (data.rows * part // count for part in range(count))
        values = [
            data.file.matrix.rows(row, row + 1)[0, rng.below(data.columns, SAMPLE_CELLS // count)] for row in rows
        ]
        return real_codes(np.concatenate(values), column_type)
    matrix = background_of(data, 0, 0)
    cells = matrix.codes(next(matrix.row_chunks()))[:, columns.start : columns.stop].ravel()
    return cells.take(rng.below(len(cells), SAMPLE_CELLS))


@lru_cache(maxsize=256)
def layer_sample(pattern: Pattern, value_range: ValueRange) -> Ints:
    """Return the codes of some small layers, one in each row."""
    side, rng = np.arange(TRIAL_SIDE), Rng(0, 0, Stage.TRIAL, 1)
    layers = (draw_layers(pattern, value_range, [(side, side)], rng)[0] for _ in range(TRIAL_LAYERS))
    return np.array([value_range.codes_of(layer.steps).ravel() for layer in layers])
