"""`prepare`, `filter` and `write_biclusters`: what comes before an algorithm, and after it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack, cast

from gbic_cli.api.checking import public, reads_matrix
from gbic_cli.api.inputs import BiclustersLike, MatrixLike, labels_of, matrix_of, names_in, naming
from gbic_cli.formats.biclusters import write
from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.measures.index_base import check_against_truth_of
from gbic_cli.mining import prepare as preparing
from gbic_cli.mining.filtering import filter_biclusters, parse_criteria
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.types import FilePath


@public
@reads_matrix
def prepare(data: MatrixLike, *steps: str | Iterable[str], **reading: Unpack[MatrixOptions]) -> Matrix:
    """Scale, trim, discretise or impute a matrix, and keep its labels.

    Parameters
    ----------
    data : MatrixLike
        The matrix: a file, an array, a DataFrame, an AnnData, a `Matrix` or a generated dataset. It is not changed.
    *steps : str or list of str
        The steps in order, as for `gbic prepare`: "log", "center=rows", "zscore=columns", "top=500", "bins=3",
        "binarize=10%" and "impute=mean". Options follow colons, as in "bins=3:width:rows".
    **reading
        How the matrix's file is read, as for `read_matrix`.

    Returns
    -------
    Matrix
        The prepared matrix, which every other function takes as its `data`.

    Examples
    --------
    >>> import gbic_cli
    >>> matrix = gbic_cli.prepare([[0, 1, 3], [7, 7, 7], [0, 3, 15]], "log", "top=2", "center=rows")
    >>> matrix.row_labels, matrix.values.tolist()
    (['x0', 'x2'], [[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0]])
    """
    parsed = preparing.parse_steps(text for each in steps for text in names_in(each))
    matrix = matrix_of(data, reading)
    with naming(data):
        return preparing.prepare(matrix, parsed).matrix


@public
@reads_matrix
def filter(
    data: MatrixLike,
    biclusters: BiclustersLike,
    *,
    overlap: float | str | None = None,
    top: int | None = None,
    min_rows: int = 1,
    min_columns: int = 1,
    max_p: float | None = None,
    row_threshold: float | None = None,
    column_threshold: float | None = None,
    row_sign: str = "both",
    column_sign: str = "both",
    format: str | None = None,
    index_base: int | None = None,
    **reading: Unpack[MatrixOptions],
) -> list[Bicluster]:
    """Keep the large, significant and distinct biclusters of a result.

    Thresholds and signs apply first, then the least sizes, `max_p`, `overlap` and `top`.

    Parameters
    ----------
    data : MatrixLike
        The matrix. Its values are used only for `max_p`.
    biclusters : BiclustersLike
        What to choose from: a file, a fitted estimator, or a list of `Bicluster` or of (rows, columns).
    overlap : float or str, optional
        A share such as 0.25 or "25%". From the largest down, a bicluster is dropped if more than this share of its
        cells lie in one that is kept.
    top : int, optional
        How many of the largest to keep.
    min_rows : int, default 1
        The fewest rows that a bicluster may have.
    min_columns : int, default 1
        The fewest columns that a bicluster may have.
    max_p : float, optional
        The greatest "p_corrected" of `measure` that a bicluster may have.
    row_threshold : float, optional
        For biclusters with weights: their rows become those whose absolute weight is above this.
    column_threshold : float, optional
        The same, for columns.
    row_sign : {"both", "positive", "negative"}, default "both"
        For biclusters with weights: the sign that a row's weight must have.
    column_sign : {"both", "positive", "negative"}, default "both"
        The same, for columns.
    format : str, optional
        The format of the file of biclusters. By default it is recognised by its content.
    index_base : {0, 1}, optional
        The number that this file gives to the first row, where its format does not say.
    **reading
        How the matrix's file is read, as for `read_matrix`.

    Returns
    -------
    list of Bicluster
        Those that are kept, under their own names. With `overlap` or `top` they come largest first.

    Examples
    --------
    >>> import gbic_cli
    >>> found = [([2, 3], [2, 3]), ([2, 3, 4], [2, 3, 4]), ([4, 5], [4, 5])]
    >>> [each.name for each in gbic_cli.filter([[0] * 6] * 6, found, overlap="25%")]
    ['BC2', 'BC3']
    """
    criteria = parse_criteria(
        {
            "overlap": overlap,
            "top": top,
            "min_rows": min_rows,
            "min_columns": min_columns,
            "max_p": max_p,
            "row_threshold": row_threshold,
            "column_threshold": column_threshold,
            "row_sign": row_sign,
            "column_sign": column_sign,
        }
    )
    matrix = labels_of(data, reading) if max_p is None else matrix_of(data, reading)
    found = check_against_truth_of(data, as_biclusters(biclusters, matrix, format=format, index_base=index_base))
    return filter_biclusters(found, criteria, lambda: cast(Matrix, matrix))


@public
@reads_matrix
def write_biclusters(
    path: FilePath,
    biclusters: BiclustersLike,
    data: MatrixLike,
    *,
    force: bool = False,
    index_base: int | None = None,
    **reading: Unpack[MatrixOptions],
) -> Path:
    """Write biclusters with the names of their members, as `gbic mine -o` does.

    Parameters
    ----------
    path : str or path
        A name that ends in .tsv gives a line for each member, and one in .gmt a gene set for each bicluster. Any other
        gives JSON.
    biclusters : BiclustersLike
        What to write: a file, a fitted estimator, or a list of `Bicluster` or of (rows, columns).
    data : MatrixLike
        The matrix. Only its labels are used.
    force : bool, default False
        Whether to replace a file that you wrote or edited.
    index_base : {0, 1}, optional
        The number that `biclusters` give to the first row, where their format does not say.
    **reading
        How the matrix's file is read, as for `read_matrix`.

    Returns
    -------
    pathlib.Path
        The file's path.

    Examples
    --------
    >>> import gbic_cli
    >>> gbic_cli.write_biclusters("genes.gmt", [([1, 2], [2])], [[0] * 3] * 3).read_text().split()
    ['BC1', 'y2', 'x1', 'x2']
    """
    labels = labels_of(data, reading)
    found = check_against_truth_of(data, as_biclusters(biclusters, labels, index_base=index_base))
    write.write_biclusters(Path(path), found, labels, force)
    return Path(path)
