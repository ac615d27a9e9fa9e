"""`fit`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from gbic_cli.api.checking import public, reads_matrix, require_within
from gbic_cli.api.inputs import BiclustersLike, MatrixLike, is_path, matrix_of, require_biclusters
from gbic_cli.fitting.candidates import CRITERIA, Solution
from gbic_cli.fitting.imitation import check_searchable, fit_matrix
from gbic_cli.fitting.result import Fitted
from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.measures.index_base import check_against_truth_of
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.text import printable, quoted
from gbic_cli.model.types import Progress, no_progress

MAX_SEED = 2**31 - 1


@public
@reads_matrix
def fit(
    data: MatrixLike,
    candidates: Iterable[BiclustersLike] | Mapping[str, BiclustersLike] | BiclustersLike | None = (),
    *,
    criterion: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    title: str | None = None,
    progress: Progress = no_progress,
    format: str | None = None,
    index_base: int | None = None,
    **reading: Unpack[MatrixOptions],
) -> Fitted:
    """Fit a spec whose datasets resemble a real matrix.

    Parameters
    ----------
    data : MatrixLike
        The real matrix: a file, an array, a DataFrame, an AnnData or a `Matrix`.
    candidates : list or mapping of BiclustersLike, optional
        Biclusterings of the matrix from any tools, as a list or by name. The spec imitates the best of them.
        Without any, gbic runs its own coherent search for each pattern, and constant BicPAM.
    criterion : {"homogeneity", "significance", "size"}, optional
        What makes a candidate the best. The default is "homogeneity", or "significance" for gbic's own searches
        of a matrix without a structured background.
    seed : int, default 0
        The same seed gives the same spec.
    jobs : int, default 1
        How many cores to use. With more than one, a script needs the `if __name__ == "__main__":` guard.
    title : str, optional
        What the spec's description calls the matrix. The default is its file's name.
    progress : callable, optional
        A function that is called now and then with the work done and the work in all.
    format : str, optional
        The format of the candidates' files. By default each is recognised by its content.
    index_base : {0, 1}, optional
        The number that these files give to the first row, where their format does not say.
    **reading
        How the matrix's file is read, as for `read_matrix`.

    Returns
    -------
    Fitted
        Its `spec` is a mapping for `generate`. `figures` set the real data beside means over replicates, and
        `unmatched` lists what the spec fails to imitate.
        `write(path)` saves the spec, and `report(path)` writes a page that sets real beside simulated data.

    Examples
    --------
    >>> import gbic_cli
    >>> planted = {"count": 2, "rows": 20, "columns": 6, "patterns": ["additive"]}
    >>> real = gbic_cli.generate({"dataset": {"rows": 100, "columns": 20}, "biclusters": planted})
    >>> fitted = gbic_cli.fit(real.values, {"known": real.biclusters})
    >>> fitted.spec["biclusters"]["count"], fitted.spec["biclusters"]["patterns"]
    (2, ['additive'])
    >>> gbic_cli.generate(fitted.spec).shape
    (100, 20)
    """
    if criterion is not None and str(criterion).lower() not in CRITERIA:
        raise InputError(f"{quoted(criterion)} is no criterion. Choose from {', '.join(CRITERIA)}")
    require_within("seed", seed, 0, MAX_SEED)
    require_within("jobs", jobs, 1)
    title = printable(title or (Path(data).name if is_path(data) else "the matrix"))
    named = _named(candidates)
    require_biclusters(bool(named), format, index_base)
    matrix, solutions = matrix_of(data, reading, None if named else partial(check_searchable, title)), []
    for name, source in named:
        biclusters = check_against_truth_of(data, as_biclusters(source, matrix, format=format, index_base=index_base))
        solutions.append(Solution(printable(name), matrix, [each for each in biclusters if each.cells]))
    return fit_matrix(matrix, solutions, criterion, int(seed), jobs, title, progress)


def _named(candidates: Any) -> list[tuple[str, Any]]:
    """Pair each candidate with a name: its key, its file's name or its place in the list."""
    if isinstance(candidates, Mapping) and "biclusters" not in candidates:
        return [(str(name), source) for name, source in candidates.items()]
    one = not isinstance(candidates, list | tuple) or any(map(_is_bicluster, candidates))
    listed = [] if candidates is None else [candidates] if one else candidates
    paths = [Path(each) if is_path(each) else None for each in listed]
    uses = Counter(path.name for path in paths if path)
    names = [path and (path.name if uses[path.name] == 1 else str(path)) for path in paths]
    return [(name or f"candidate {place + 1}", listed[place]) for place, name in enumerate(names)]


def _is_bicluster(item: object) -> bool:
    """Whether a list's item is one bicluster, such as a pair of (rows, columns), and not a whole candidate."""
    if isinstance(item, list | tuple) and len(item) == 2:
        return all(isinstance(side, Sequence | np.ndarray) and all(map(np.isscalar, side)) for side in item)
    return isinstance(item, Bicluster)
