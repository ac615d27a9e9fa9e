"""Which pattern fits each of a stack of submatrices best, for numbers and for symbols."""

from math import lgamma, log
from typing import Any

import numpy as np
from scipy.special import entr

from gbic_cli.measures.batches import common_order, mean, ranks, ratio, rescaled, total, transpose
from gbic_cli.measures.models import MODELS, least_squares_residues, parameter_counts, trimmed_residues
from gbic_cli.model.types import Floats, Ints

MODEL_NAMES = np.array([model.name for model in MODELS], dtype=object)
SYMBOLIC_PATTERNS = ("constant", "constant_columns", "constant_rows", "order_preserving", "order_preserving_rows")
NO_PATTERN = "none"

# Residues, as shares of the submatrix's variance.
EXACT = 1e-9  # Less is floating-point error, and must not decide between two exact models.
MOSTLY_EXACT, NEARLY_EXACT = 1e-4, 1e-3  # What rounding the values may leave in the best-fitting cells, and in all.
LOOSE = 0.005  # An additive model leaves more than this of an order, and less of its own pattern with light noise.
# The best-fitting cells of pure noise leave 0.2 of a column's squared spread in the matrix. A model that leaves much
# more does not describe the submatrix, however unusual its values are.
MAX_RESIDUE = 0.5
MAX_FALLS = 0.12  # Falls for each rise between neighbouring columns. A tenth of defective cells gives about this many.
MAX_NOISY_FALLS = 0.25  # The share of steps that may fall in a likely order. Halfway to chance, it is no order.
MIN_EVIDENCE = -log(0.01)  # An inexact pattern is named only if chance would give it to 1 block in 100 at most.
MAX_MISMATCH = 0.5  # A pattern of symbols that half of the cells break is none.


def numeric_coherence(stack: Floats, likeliest: Any, evidence: Floats, spread: Floats) -> Any:
    """Name the pattern of each submatrix. The other arguments come from the significance test.

    A model that fits almost exactly by least squares wins. Otherwise the pattern must have evidence, and the models
    are compared by fits that resist outliers.
    """
    stack, unit = rescaled(stack)
    cells, parameters = np.maximum(total(1.0 - np.isnan(stack)).reshape(-1, 1), 1), parameter_counts(stack)
    residues = np.nan_to_num(least_squares_residues(stack))
    variance = np.where(residues[:, :1] > 0, residues[:, :1], 1)
    names, left = _best_by_bic(residues / variance * cells / np.maximum(cells - parameters, 1), cells, parameters)
    names[(left > NEARLY_EXACT) & (evidence < MIN_EVIDENCE)] = NO_PATTERN
    if (inexact := (left > NEARLY_EXACT) & (names != NO_PATTERN)).any():
        stack_part, patterns = stack[inexact], likeliest[inexact]
        models, left = _best_by_bic(trimmed_residues(stack_part) / variance[inexact], cells[inexact], parameters)
        too_wide = np.sqrt(left * variance[inexact, 0] / MAX_RESIDUE) * unit[inexact, 0, 0] > spread[inexact]
        models[(left > MOSTLY_EXACT) & too_wide] = NO_PATTERN
        steps = np.diff(np.take_along_axis(stack_part, np.argsort(mean(stack_part, -2)), -1))
        in_order = (steps < 0).sum(axis=(1, 2)) < MAX_FALLS * (steps > 0).sum(axis=(1, 2))
        patterns[in_order & (left > LOOSE)] = "order_preserving"
        # Extreme values alone can make an order likeliest. The models then decide.
        patterns[(patterns == "order_preserving") & ~in_order & ~_keeps_an_order(stack_part)] = MODEL_NAMES[0]
        names[inexact] = np.where(np.isin(patterns, MODEL_NAMES) | (left <= MOSTLY_EXACT), models, patterns)
    names[np.isnan(stack).all(axis=(1, 2))] = None
    return names


def _keeps_an_order(stack: Floats) -> Any:
    """Say whether few steps fall along the rows' common order, and clearly fewer than the half that chance gives.

    A row that never rises counts as reversed.
    """
    steps = np.diff(np.take_along_axis(stack, common_order(stack, ranks(stack)), -1))
    falls, rises = (steps < 0).sum(axis=-1), (steps > 0).sum(axis=-1)
    moves = (falls + rises).sum(axis=-1)
    share = (falls * (rises > 0)).sum(axis=-1) / np.maximum(moves, 1)
    evidence = moves * (log(2) - entr(share) - entr(1 - share)) - lgamma(stack.shape[-1] + 1)
    return (share < MAX_NOISY_FALLS) & (evidence > MIN_EVIDENCE)


def _best_by_bic(residues: Floats, cells: Any, parameters: Any) -> tuple[Any, Any]:
    """Return the name of the model with the best BIC, and its residue."""
    criterion = cells * np.log(np.maximum(residues, EXACT)) + parameters * np.log(cells)
    criterion[np.isnan(residues) | (parameters >= cells) & (parameters > 1)] = np.inf
    best = criterion.argmin(axis=1)
    return MODEL_NAMES[best], np.choose(best, residues.T)


def symbolic_fit(stack: Floats) -> tuple[Any, Any]:
    """Return the pattern with the shortest description of each submatrix, and the share of cells that break it."""
    count, height, width = stack.shape
    symbols, codes = np.unique(stack, return_inverse=True)
    codes, size = codes.reshape(stack.shape), max(int((~np.isnan(symbols)).sum()), 1)
    cells = total(1.0 - np.isnan(stack)).ravel()
    transposed = transpose(stack)
    kept = [
        _most_alike(codes.reshape(count, 1, -1), size),
        _most_alike(transpose(codes), size),
        _most_alike(codes, size),
        _longest_runs(np.take_along_axis(codes, common_order(stack, ranks(stack)), -1), size, either_way=True),
        _longest_runs(np.take_along_axis(transpose(codes), common_order(transposed, ranks(transposed)), -1), size),
    ]
    broken = ratio(cells - np.array(kept), cells)
    symbols_used = np.maximum(np.array([len(np.unique(each[each < size])) for each in codes]), 2)

    def order_length(rows: int, length: int) -> Any:
        rising = [lgamma(length + each) - lgamma(length + 1) - lgamma(each) for each in symbols_used]
        return rows * np.array(rising) + lgamma(length + 1)

    choices = [*(np.log(symbols_used) * free for free in (1, width, height))]
    choices += [order_length(height, width), order_length(width, height)]
    lengths = np.array(choices) + cells * (entr(broken) + entr(1 - broken) + broken * np.log(symbols_used - 1))
    best = np.nan_to_num(lengths).argmin(axis=0)
    names = np.array(SYMBOLIC_PATTERNS, dtype=object)[best]
    mismatch = np.choose(best, broken)
    # A pattern must also be shorter than spelling out every cell.
    too_long = np.choose(best, lengths) >= cells * np.log(symbols_used)
    names[too_long & (mismatch > 0) | (mismatch >= MAX_MISMATCH)] = NO_PATTERN
    return np.where(cells > 0, names, None), mismatch


def _most_alike(codes: Ints, size: int) -> Any:
    """Count the cells that hold their row's most common symbol. The code `size` is a missing cell."""
    count, height, _ = codes.shape
    rows = np.arange(count * height).reshape(count, height, 1)
    tallies = np.bincount((rows * (size + 1) + codes).ravel(), minlength=count * height * (size + 1))
    return tallies.reshape(count, height, size + 1)[..., :size].max(axis=-1).sum(axis=-1)


def _longest_runs(codes: Ints, size: int, either_way: bool = False) -> Any:
    """Count the most cells that can be kept so that no row falls. With `either_way`, a row may be reversed."""
    longest = []
    for rows in (codes, codes[..., ::-1])[: 1 + either_way]:
        best = np.zeros((*codes.shape[:2], size + 1), np.int32)
        for step in range(codes.shape[-1]):
            symbol = rows[..., step, None]
            best = np.maximum(best, (np.take_along_axis(best, symbol, -1) + 1) * (np.arange(size + 1) >= symbol))
        longest.append(best[..., size - 1])
    # A row counts as reversed only if it is so throughout; otherwise noise would pass for it.
    present = (codes < size).sum(axis=-1)
    return np.where(longest[-1] == present, present, longest[0]).sum(axis=-1)
