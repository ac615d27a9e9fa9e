"""Turning a matrix into what an algorithm needs, numbers or ones and zeros, or refusing it with the reason."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.text import quoted
from gbic_cli.model.types import Floats, Mask, Reals

MAX_LEVELS = 20  # Whole numbers with more values than this are measurements, and no longer codes or ratings.


def numeric_values(matrix: Matrix, algorithm: str) -> Floats:
    """Return the cells as numbers, with NaN where one is missing. The array must not be changed."""
    matrix = numerals_as_numbers(matrix)
    if matrix.symbolic.any():
        label = quoted(matrix.column_labels[int(matrix.symbolic.argmax())])
        raise InputError(f"{algorithm} needs numbers, but column {label} holds symbols. Remove or recode it")
    return matrix.values


def complete_values(matrix: Matrix, algorithm: str) -> Floats:
    """Return the cells as numbers, for an algorithm that allows none to be missing. The array must not be changed."""
    values = numeric_values(matrix, algorithm)
    if (absent := np.isnan(values)).any():
        raise InputError(
            f"{algorithm} needs every cell, but {_first_place(matrix, absent)} is missing. "
            "Fill the gaps with `gbic prepare DATA impute=mean`, or in a study with `prepare: [impute=mean]`"
        )
    return values


def seeded(seed: int) -> np.random.RandomState:
    """Return a random generator whose stream is the same in every version of NumPy."""
    return np.random.RandomState(np.random.PCG64(seed))


def randomly_filled(values: Floats, rng: np.random.RandomState) -> Floats:
    """Return a copy whose missing cells are uniform over the range of the others, as Cheng and Church fill them."""
    filled, missing = values.copy(), np.isnan(values)
    filled[missing] = rng.uniform(np.nanmin(values), np.nanmax(values), int(missing.sum()))
    return filled


def shuffled(values: Reals, rng: np.random.RandomState) -> Any:
    """Return a copy with the cells in random places, which shows what an algorithm finds by chance."""
    return rng.permutation(values.ravel()).reshape(values.shape)


def discrete_columns(matrix: Matrix) -> tuple[Floats, Mask]:
    """Return the cells, and the columns that need no discretising. The array must not be changed.

    These are the columns of symbols, whose cells count from 1, or all columns if the numbers are few and whole.
    """
    matrix = numerals_as_numbers(matrix)
    values, symbolic = matrix.values, matrix.symbolic
    numbers = values[:, ~symbolic] if symbolic.any() else values
    few = not (numbers - np.floor(numbers) > 0).any() and len(np.unique(numbers[~np.isnan(numbers)])) <= MAX_LEVELS
    return values + symbolic if symbolic.any() else values, symbolic | few


def binarise(matrix: Matrix, threshold: float | None, ones: Sequence[str] | None, missing: bool | None) -> Mask:
    """Return the cells that count as 1: numbers above `threshold`, the symbols in `ones`, and missing cells if asked.

    A cell other than 0 or 1 is refused unless one of the three says what it means.
    """
    matrix = numerals_as_numbers(matrix) if ones is None else matrix
    values, symbolic = matrix.values, matrix.symbolic
    absent = np.isnan(values)
    if missing is None:
        _refuse(matrix, absent, "Say what a missing cell is: missing=0 or missing=1")
    if ones is None and symbolic.any():
        _refuse(matrix, ~absent & symbolic, f"Say which symbols are ones, such as ones={matrix.alphabet[-1]}")
    if threshold is None:
        other = (values != 0) & (values != 1) & ~absent & ~symbolic
        _refuse(matrix, other, "Give a threshold, such as threshold=0.5: numbers above it are then ones")
    flags = values > (threshold or 0)
    if ones is not None:
        if unknown := [symbol for symbol in ones if symbol not in matrix.alphabet]:
            known = f"They are {quoted(matrix.alphabet, 200)}" if matrix.alphabet else "For numbers, give a threshold"
            raise InputError(f"ones: {quoted(unknown[0])} is none of the matrix's symbols. {known}")
        flags[:, symbolic] = np.isin(values[:, symbolic], [matrix.alphabet.index(symbol) for symbol in ones])
    flags[absent] = bool(missing)
    return flags


def _refuse(matrix: Matrix, cells: Mask, hint: str) -> None:
    """Raise an error that names the first of the marked cells, if there is one."""
    if not cells.any():
        return
    row, column = divmod(int(cells.argmax()), cells.shape[1])
    value = matrix.values[row, column]
    if np.isnan(value):
        shown = "missing"
    else:
        shown = quoted(matrix.alphabet[int(value)]) if matrix.symbolic[column] else f"{value:.15g}"
    raise InputError(f"the matrix must hold only 0 and 1, but {_first_place(matrix, cells)} is {shown}. {hint}")


def _first_place(matrix: Matrix, cells: Mask) -> str:
    row, column = divmod(int(cells.argmax()), cells.shape[1])
    return f"row {quoted(matrix.row_labels[row])}, column {quoted(matrix.column_labels[column])}"


def numerals_as_numbers(matrix: Matrix) -> Matrix:
    """Convert the symbols to numbers if every one is a numeral, as in generated binary data.

    The result is what the matrix's file gives when it is read without the truth beside it.
    """
    try:
        numbers = np.array([*map(float, matrix.alphabet), np.nan])
    except ValueError:
        return matrix
    if not matrix.symbolic.any() or not np.isfinite(numbers[:-1]).all():
        return matrix
    values = matrix.values
    if (numbers[:-1] != np.arange(len(matrix.alphabet))).any():
        values = values.copy()
        values[:, matrix.symbolic] = numbers[np.nan_to_num(values[:, matrix.symbolic], nan=-1).astype(np.intp)]
    return replace(matrix, values=values, symbolic=np.zeros_like(matrix.symbolic), alphabet=())
