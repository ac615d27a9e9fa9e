"""The record that `measure` gives for each bicluster: its size, internal measures, coherence and significance."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np

from gbic_cli.measures.batches import gather, stacks_of
from gbic_cli.measures.best_fit import numeric_coherence, symbolic_fit
from gbic_cli.measures.internal import NUMERIC_MEASURES, numeric_measures
from gbic_cli.measures.significance import significance
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Floats

INTERNAL_MEASURES = (*NUMERIC_MEASURES, "mismatch")


def internal_measures(values: Floats, symbolic: Any) -> dict[str, float | None]:
    """Return the internal measures of one submatrix, whose symbolic columns `symbolic` marks."""
    found = dict.fromkeys(INTERNAL_MEASURES, np.array(np.nan))
    if values[:, ~symbolic].size:
        found |= numeric_measures(values[:, ~symbolic])
    if values[:, symbolic].size:
        found["mismatch"] = symbolic_fit(values[None, :, symbolic])[1]
    return {name: _finite_or_none(value.ravel())[0] for name, value in found.items()}


def assess(matrix: Matrix, biclusters: Sequence[Bicluster]) -> list[dict[str, Any]]:
    """Return a record for each bicluster. What is undefined is None."""
    count = len(biclusters)
    tested = significance(matrix, biclusters)
    measures = {name: np.full(count, np.nan) for name in INTERNAL_MEASURES}
    missing, patterns = np.zeros(count, np.int64), np.full((count, 2), None)
    for part, wanted in enumerate((~matrix.symbolic, matrix.symbolic)):
        for at, rows, columns in stacks_of(biclusters, wanted) if wanted.any() else ():
            stack = gather(matrix.values, rows, columns)
            missing[at] += np.isnan(stack).sum(axis=(1, 2))
            if part:
                patterns[at, part], measures["mismatch"][at] = symbolic_fit(stack)
            else:
                patterns[at, part] = numeric_coherence(
                    stack, tested.pattern[at], tested.evidence[at], tested.spread[at]
                )
                for name, values in numeric_measures(stack).items():
                    measures[name][at] = values
    table = {
        "name": [each.name for each in biclusters],
        "rows": [len(each.rows) for each in biclusters],
        "columns": [len(each.columns) for each in biclusters],
        "cells": [each.cells for each in biclusters],
        "missing": missing.tolist(),
        **{name: _finite_or_none(values) for name, values in measures.items()},
        "coherence": ["+".join(dict.fromkeys(filter(None, parts))) or None for parts in patterns.tolist()],
        "p_value": _finite_or_none(10**tested.log10_p),
        "p_corrected": _finite_or_none(10**tested.log10_p_corrected),
        "log10_p": _finite_or_none(tested.log10_p),
        "log10_p_corrected": _finite_or_none(tested.log10_p_corrected),
    }
    return [dict(zip(table, values, strict=True)) for values in zip(*table.values(), strict=True)]


def _finite_or_none(values: Floats) -> list[float | None]:
    return [value + 0.0 if isfinite(value) else None for value in values.tolist()]
