"""`score`, `measure` and `enrich`. Each imports only what it needs, since that is most of a small job's time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Unpack

from gbic_cli.api.checking import public, reads_matrix, require_within
from gbic_cli.api.inputs import (
    BiclustersLike,
    ClassesLike,
    IdMapLike,
    MatrixLike,
    NetworkLike,
    SetsLike,
    is_path,
    labels_of,
    matrix_of,
    names_in,
    refuse_unused,
    require_biclusters,
    require_file,
)
from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.formats.biclusters.resolve import BiclusterList
from gbic_cli.formats.triplet import TRUTH_TXT, read_header, truth_beside
from gbic_cli.measures.index_base import check_against_truth_of, check_index_base
from gbic_cli.model.columns import EXTERNAL_MEASURES
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.types import FilePath

MAX_DRAWS = 10**6  # This gives p-values down to 10⁻⁶, and the time grows with every draw.
MAX_SEED = 2**32 - 1  # The greatest that NumPy's RandomState takes.


@public
@reads_matrix
def score(
    truth: BiclustersLike,
    found: BiclustersLike,
    data: MatrixLike | None = None,
    *,
    shape: tuple[int, int] | None = None,
    measures: Iterable[str] | str | None = None,
    matches: bool = False,
    format: str | None = None,
    index_base: int | None = None,
    truth_format: str | None = None,
    truth_index_base: int | None = None,
    explain: Callable[[str], object] | None = None,
    **reading: Unpack[MatrixOptions],
) -> dict[str, Any]:
    """Compare found biclusters with planted ones.

    Parameters
    ----------
    truth : BiclustersLike
        The planted biclusters: a generated dataset, a truth file, or anything that `found` may be.
    found : BiclustersLike
        The result to judge: a file, a fitted estimator, or a list of `Bicluster` or of (rows, columns).
    data : MatrixLike, optional
        The matrix. Only its labels and its shape are used, so it is needed where biclusters name their members.
    shape : (int, int), optional
        The matrix's shape, in place of `data`. `csi` needs it where biclusters overlap and the truth does not give it.
    measures : list of str, optional
        The names of the measures to work out. The default is all of them.
    matches : bool, default False
        Whether to add the key "matches", which pairs each planted bicluster with the found one that answers it.
    format : str, optional
        The format of the file of found biclusters. By default it is recognised by its content.
    index_base : {0, 1}, optional
        The number that this file gives to the first row, where its format does not say.
    truth_format : str, optional
        As `format`, for the truth's file.
    truth_index_base : {0, 1}, optional
        As `index_base`, for the truth's file.
    explain : callable, optional
        A function, such as `print`, that is told why `csi` is None.
    **reading
        How the matrix's file is read, as for `read_matrix`.

    Returns
    -------
    dict
        Each measure by its name, from 0 to 1, where 1 is best. Report "ce_similarity" and "csi" first.

    Examples
    --------
    >>> import gbic_cli
    >>> planted = [([0, 1, 2, 3], [0, 1])]
    >>> found = [([0, 1], [0, 1])]
    >>> gbic_cli.score(planted, found, measures=["ce_similarity", "cell_precision"])
    {'ce_similarity': 0.5, 'cell_precision': 1.0}
    """
    from gbic_cli.measures import external

    require_file(data, reading)
    if shape is not None:
        require_within("a side of the shape", min(shape), 1)
        shape = int(shape[0]), int(shape[1])
    matrix = labels_of(data, reading) if data is not None else shape or _shape_beside(truth)
    if shape and tuple(shape) != tuple(getattr(matrix, "shape", shape)):
        raise InputError(f"the shape {shape} is not that of the matrix. Give only one of them")
    planted = as_biclusters(truth, matrix, format=truth_format, index_base=truth_index_base)
    claimed = as_biclusters(found, matrix or planted.shape, format=format, index_base=index_base)
    if claimed.shape and not planted.shape:
        planted = as_biclusters(planted, claimed.shape)
    check_index_base(planted, claimed)
    names = names_in(measures) or list(EXTERNAL_MEASURES)
    scores: dict[str, Any] = external.external_measures(planted, claimed, planted.shape, names, explain)
    return scores | {"matches": external.matches(planted, claimed)} if matches else scores


@public
@reads_matrix
def measure(
    data: MatrixLike,
    biclusters: BiclustersLike | None = None,
    *,
    format: str | None = None,
    index_base: int | None = None,
    **reading: Unpack[MatrixOptions],
) -> list[dict[str, Any]]:
    """Judge biclusters by the matrix alone: their size, coherence and significance.

    Parameters
    ----------
    data : MatrixLike
        The matrix: a file, an array, a DataFrame, an AnnData, a `Matrix` or a generated dataset.
    biclusters : BiclustersLike, optional
        What to judge: a file, a fitted estimator, or a list of `Bicluster` or of (rows, columns).
        The default is the planted biclusters of a generated dataset.
    format : str, optional
        The format of the file of biclusters. By default it is recognised by its content.
    index_base : {0, 1}, optional
        The number that this file gives to the first row, where its format does not say.
    **reading
        How the matrix's file is read, as for `read_matrix`.

    Returns
    -------
    list of dict
        A record for each bicluster, as `gbic measure --json` prints it: the size, internal measures such as "msr",
        the best-fitting pattern as "coherence", "p_value" and "p_corrected". A measure that is undefined is None.

    Examples
    --------
    >>> import gbic_cli
    >>> planted = {"count": 1, "rows": 20, "columns": 6, "patterns": ["additive"]}
    >>> dataset = gbic_cli.generate({"dataset": {"rows": 100, "columns": 20}, "biclusters": planted})
    >>> (record,) = gbic_cli.measure(dataset)
    >>> record["coherence"], round(record["msr"], 6), record["p_corrected"] < 0.05
    ('additive', 0.0, True)
    """
    from gbic_cli.measures.summary import assess

    matrix = matrix_of(data, reading)
    return assess(matrix, _biclusters(data, biclusters, matrix, format, index_base))


@public
@reads_matrix
def enrich(
    data: MatrixLike,
    biclusters: BiclustersLike | None = None,
    *,
    sets: SetsLike | None = None,
    ontology: FilePath | None = None,
    classes: ClassesLike | None = None,
    classes_of: str | None = None,
    class_column: str | None = None,
    network: NetworkLike | None = None,
    id_map: IdMapLike | None = None,
    alpha: float = 0.05,
    top: int = 10,
    draws: int = 999,
    seed: int = 0,
    format: str | None = None,
    index_base: int | None = None,
    **reading: Unpack[MatrixOptions],
) -> dict[str, Any]:
    """Test biclusters against gene sets, known classes or an interaction network.

    Parameters
    ----------
    data : MatrixLike
        The matrix. Only its labels are used.
    biclusters : BiclustersLike, optional
        What to test: a file, a fitted estimator, or a list of `Bicluster` or of (rows, columns).
        The default is the planted biclusters of a generated dataset.
    sets : str, path or mapping, optional
        Gene sets: a GMT or GAF file, a table of genes and terms, or a mapping from each term to its genes.
    ontology : str or path, optional
        An OBO file. The genes of each set are then carried up to its parent terms.
    classes : str, path or mapping, optional
        Known groups of rows or of columns: a table, a CLS file, or a mapping from each label to its class.
    classes_of : {"rows", "columns"}, optional
        What the classes describe, where their labels fit both.
    class_column : str, optional
        The heading of the classes in a file with more than two columns.
    network : str, path or iterable, optional
        Interactions among rows: an edge list's file, or edges as (node, node) or (node, node, weight).
    id_map : str, path or mapping, optional
        A table or a mapping between the matrix's row labels and the identifiers of the sets or the network.
    alpha : float, default 0.05
        The corrected p-value up to which a term counts as enriched.
    top : int, default 10
        How many terms to keep for each bicluster, besides the enriched ones. 0 keeps all that overlap it.
    draws : int, default 999
        How many random sets of rows each bicluster is compared with in the network.
    seed : int, default 0
        The seed of those random sets.
    format : str, optional
        The format of the file of biclusters. By default it is recognised by its content.
    index_base : {0, 1}, optional
        The number that this file gives to the first row, where its format does not say.
    **reading
        How the matrix's file is read, as for `read_matrix`.

    Returns
    -------
    dict
        A summary under each of "sets", "classes" and "network" that was given. Under "biclusters" is a record for each
        bicluster, with its own results under the same keys.

    Examples
    --------
    >>> import gbic_cli
    >>> dataset = gbic_cli.generate("baseline/real")
    >>> sets = {"cycle": ["x0", "x1", "x2", "x9"], "repair": ["x20", "x21"]}
    >>> result = gbic_cli.enrich(dataset, [([0, 1, 2, 3], [0, 1])], sets=sets)
    >>> best = result["biclusters"][0]["sets"][0]
    >>> best["term"], best["genes"], best["p_bh"] < 0.05
    ('cycle', ['x0', 'x1', 'x2'], True)
    """
    from gbic_cli.measures.annotated import enrich_biclusters

    if sets is None and classes is None and network is None:
        raise InputError("there is nothing to test the biclusters against. Give --sets, --classes or --network")
    if ontology is not None and sets is None:
        raise InputError("an ontology holds no genes. Give the terms' genes with --sets")
    if id_map is not None and sets is None and network is None:
        raise InputError("an id map translates the genes of --sets or --network. Give one of them, or leave it out")
    if classes is None:
        refuse_unused("describes the classes, and none are given", classes_of=classes_of, class_column=class_column)
    if not 0 < alpha <= 1:
        raise InputError(f"alpha is {alpha}. Give a number above 0, and 1 at most")
    require_within("top", top, 0)
    require_within("draws", draws, 1, MAX_DRAWS)
    require_within("seed", seed, 0, MAX_SEED)
    labels = labels_of(data, reading)
    found = _biclusters(data, biclusters, labels, format, index_base)
    return enrich_biclusters(
        labels,
        found,
        sets=sets,
        ontology=ontology,
        classes=classes,
        classes_of=classes_of,
        class_column=class_column,
        network=network,
        id_map=id_map,
        alpha=alpha,
        top=top,
        draws=draws,
        seed=seed,
    )


def _shape_beside(truth: Any) -> tuple[int, int] | None:
    """Find the matrix's shape for a `_bics.txt`, which does not give it, in the JSON of its triplet."""
    is_txt = is_path(truth) and Path(truth).name.endswith(TRUTH_TXT)
    header = read_header(beside) if is_txt and (beside := truth_beside(Path(truth))) else None
    return header.shape if header else None


def _biclusters(data: Any, given: Any, matrix: Any, format: str | None, index_base: int | None) -> BiclusterList:
    """Read the biclusters that were given, or else take those of a generated dataset."""
    if given is None and not hasattr(data, "biclusters"):
        raise InputError("give the biclusters too: only a generated dataset has its own")
    require_biclusters(given is not None, format, index_base)
    found = as_biclusters(data if given is None else given, matrix, format=format, index_base=index_base)
    return check_against_truth_of(data, found)
