"""The scores of one run: against the truth if there is one, and for a listed matrix also by its cells and gene sets."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from statistics import fmean
from typing import Any

from gbic_cli.formats.biclusters.read import read_biclusters
from gbic_cli.formats.biclusters.resolve import BiclusterList
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.columns import EXTERNAL_MEASURES, INTERNAL_MEANS
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.study.datasets import RunInput

ALPHA = 0.05  # The usual level, for a bicluster's corrected p-value and for the false discovery rate of its gene sets.


@lru_cache(1)
def truth_of(dataset: RunInput) -> BiclusterList:
    """Read a dataset's true biclusters as its entry under `datasets` says. The list is empty if it has no truth."""
    if dataset.truth is None:
        return BiclusterList()
    format, index_base = dataset.given.get("format"), dataset.given.get("index_base")
    try:
        return read_biclusters(dataset.truth, dataset.labels, format=format, index_base=index_base)
    except InputError as error:
        raise InputError(in_spec_terms(str(error))) from None


def in_spec_terms(problem: str) -> str:
    """Turn the options of `gbic score` that a message names into the keys of a spec."""
    problem = problem.replace("--truth-index-base", "the dataset's entry index_base:")
    return problem.replace("--index-base", "index_base:").replace("--format", "its entry a format")


def measures_of(given: Iterable[RunInput]) -> list[str]:
    """Return the measures that apply to any of these listed datasets. The first is the one to report by default."""
    keys = {key for dataset in given for key in dataset.given}
    return [
        *(EXTERNAL_MEASURES if "truth" in keys else ()),
        *(["enriched_share"] if "sets" in keys else ()),
        "significant_share",
        *INTERNAL_MEANS,
    ]


def scores_of_failure(dataset: RunInput) -> dict[str, float]:
    """Return the zeros that a failed run scores on a listed dataset, for the measures that apply to it."""
    return {name: 0.0 for name in measures_of([dataset]) if name not in INTERNAL_MEANS} if dataset.given else {}


def scores_of(dataset: RunInput, found: Sequence[Bicluster]) -> dict[str, float | None]:
    """Score a result. Finding nothing gives shares of 0, and no internal measures."""
    from gbic_cli.measures.external import external_measures  # SciPy is slow to load, and `validate` needs none.

    scores = external_measures(truth_of(dataset), found, dataset.labels.shape) if dataset.truth else {}
    if not dataset.given:
        return scores
    from gbic_cli.measures.summary import assess

    matrix = dataset.matrix()
    records = assess(matrix, found) if found else []
    if "sets" in dataset.given:
        scores["enriched_share"] = enriched_share(matrix, found, dataset.given)
    significant = [each["p_corrected"] is not None and each["p_corrected"] <= ALPHA for each in records]
    scores["significant_share"] = fmean(significant or [0])
    for name in INTERNAL_MEANS:
        defined = [each[name] for each in records if each[name] is not None]
        scores[name] = fmean(defined) if defined else None
    return scores


def enriched_share(matrix: Matrix, found: Sequence[Bicluster], entry: Mapping[str, Any]) -> float:
    """Return the share of the biclusters in whose rows one of the entry's gene sets is enriched."""
    from gbic_cli.measures.annotated import enrich_biclusters

    tested = enrich_biclusters(matrix, found, sets=entry["sets"], ontology=entry.get("ontology"), alpha=ALPHA, top=1)
    return tested["sets"]["enriched_share"] or 0.0
