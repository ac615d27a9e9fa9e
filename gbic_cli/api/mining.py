"""`mine` and `extend`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack, cast

from gbic_cli.api.checking import public, reads_matrix
from gbic_cli.api.inputs import BiclustersLike, MatrixLike, matrix_of, naming
from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.measures.index_base import check_against_truth_of
from gbic_cli.mining.extension import Extended
from gbic_cli.mining.limits import DEFAULT_LIMIT
from gbic_cli.mining.registry import EXTEND, find_algorithm
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.types import no_progress


@public
@reads_matrix
def mine(algorithm: str, data: MatrixLike, **parameters: object) -> list[Bicluster]:
    """Find biclusters with a built-in algorithm.

    Parameters
    ----------
    algorithm : str
        The algorithm's name. The manual says which suits which data.

        - For blocks of ones: "bibit" and "bimax".
        - For raised blocks of numbers: "isa", "las", "plaid", "qubic", "spectral" and "hierarchical".
        - For additive or multiplicative biclusters: "cheng-church" and "fabia".
        - For constant rows: "xmotifs". For orders: "opsm". For adjacent columns: "ccc".
        - For the pattern that `coherence` names: "bicpam" and "coherent".
        - For the authors' own code, in R: a name that starts with "r/", such as "r/isa".
    data : MatrixLike
        The matrix: a file, an array, a DataFrame, an AnnData, a `Matrix` or a generated dataset.
    **reading
        How the matrix's file is read, as for `read_matrix`.
    **parameters
        The algorithm's own parameters, which `gbic mine ALGORITHM` lists with their defaults.

    Returns
    -------
    list of Bicluster
        What the algorithm found. The `rows` and `columns` of each are positions, counted from 0.

    Examples
    --------
    >>> import gbic_cli
    >>> ones = [[1, 1, 1, 0], [1, 1, 0, 1], [0, 0, 1, 1]]
    >>> [(each.rows.tolist(), each.columns.tolist()) for each in gbic_cli.mine("bibit", ones, min_columns=2)]
    [([0, 1], [0, 1])]
    """
    reading = cast(MatrixOptions, {key: parameters.pop(key, None) for key in MatrixOptions.__annotations__})
    chosen = find_algorithm(algorithm)
    resolved = chosen.resolve(parameters)
    matrix = matrix_of(data, reading, chosen.check_size)
    with naming(data):
        found: list[Bicluster] = chosen.load()(matrix, no_progress, **resolved)
    return found


@public
@reads_matrix
def extend(
    data: MatrixLike,
    biclusters: BiclustersLike,
    *,
    method: str = "naive",
    noise: float | str = 1,
    min_columns: float | str = 1,
    limit_columns: float | str = 1,
    drop_contained: bool = False,
    select: Iterable[int] | int | str | None = None,
    threshold: float | None = None,
    ones: Iterable[str | int] | str | int | None = None,
    missing: int | None = None,
    limit: int = DEFAULT_LIMIT,
    format: str | None = None,
    index_base: int | None = None,
    **reading: Unpack[MatrixOptions],
) -> Extended:
    """Widen biclusters of a 0/1 matrix with more columns, keeping their rows.

    Parameters
    ----------
    data : MatrixLike
        The matrix: a file, an array, a DataFrame, an AnnData, a `Matrix` or a generated dataset.
    biclusters : BiclustersLike
        The biclusters to widen: a file, a fitted estimator, or a list of `Bicluster` or of (rows, columns).
    method : {"naive", "recursive"}, default "naive"
        "naive" adds columns in one greedy pass. "recursive" finds every largest set of columns that can be added.
    noise : float or str, default 1
        The zeros allowed in each row: a count, or a share such as 0.1 or "10%".
    min_columns : int, default 1
        The fewest columns that an extension must add.
    limit_columns : float or str, default 1
        The ones that a new column needs among the bicluster's rows: a count, or a share below 1.
    drop_contained : bool, default False
        Whether to drop an extension that lies inside another.
    select : list of int, optional
        Which biclusters to extend, counted from 1. The default is all of them.
    threshold : float, optional
        Numbers above it count as ones. Without it, every number must be 0 or 1.
    ones : list of str, optional
        The symbols that count as ones.
    missing : {0, 1}, optional
        What a missing cell counts as. Without it, no cell may be missing.
    limit : int, default 1000000
        The search raises `GbicError` if it finds more extensions than this.
    format : str, optional
        The format of the file of biclusters. By default it is recognised by its content.
    index_base : {0, 1}, optional
        The number that this file gives to the first row, where its format does not say.
    **reading
        How the matrix's file is read, as for `read_matrix`.

    Returns
    -------
    Extended
        A list of `Bicluster`, in which each original is followed by its extensions. Its `additions` say what each
        original gained.

    Examples
    --------
    >>> import gbic_cli
    >>> ones = [[1, 1, 1, 0], [1, 1, 0, 1], [0, 0, 1, 1]]
    >>> wider = gbic_cli.extend(ones, [([0, 1], [0, 1])], noise=1)
    >>> [each.columns.tolist() for each in wider]
    [[0, 1], [0, 1, 2, 3]]
    """
    resolved = EXTEND.resolve(
        {
            "method": method,
            "noise": noise,
            "min_columns": min_columns,
            "limit_columns": limit_columns,
            "drop_contained": drop_contained,
            "select": select,
            "threshold": threshold,
            "ones": ones,
            "missing": missing,
            "limit": limit,
        }
    )
    matrix = matrix_of(data, reading)
    originals = check_against_truth_of(data, as_biclusters(biclusters, matrix, format=format, index_base=index_base))
    with naming(data):
        extended: Extended = EXTEND.load()(matrix, no_progress, originals, **resolved)
    return extended
