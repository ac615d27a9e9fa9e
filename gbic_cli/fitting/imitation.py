"""The steps from a real matrix to a spec that imitates it."""

from collections.abc import Sequence

import numpy as np

from gbic_cli.fitting.biclusters import biclusters_of, evenly_sampled, fit_biclusters
from gbic_cli.fitting.calibration import Calibrated, calibrate
from gbic_cli.fitting.candidates import Solution, choose, search, strongest
from gbic_cli.fitting.dataset import MatrixSummary, dataset_of, summarise_matrix
from gbic_cli.fitting.noise import noise_of
from gbic_cli.fitting.overlap import overlap_of
from gbic_cli.fitting.result import Fitted
from gbic_cli.fitting.samples import round_significant
from gbic_cli.fitting.structured import has_structure, imitate_structure
from gbic_cli.mining.limits import MAX_COHERENT_CELLS
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Progress
from gbic_cli.spec.merging import Document


def check_searchable(title: str, cells: int) -> None:
    """Refuse a matrix that is too large to be fitted without a candidate."""
    if cells > MAX_COHERENT_CELLS:
        limit = f"the built-in search takes {MAX_COHERENT_CELLS:,} cells at most"
        raise InputError(f"{title}: {limit}. Give a candidate, or a part of it")


def fit_matrix(
    matrix: Matrix,
    solutions: Sequence[Solution],
    criterion: str | None,
    seed: int,
    jobs: int,
    title: str,
    progress: Progress,
) -> Fitted:
    """Choose among the candidate solutions, or search if there are none, and fit a spec to the chosen one."""
    asked, criterion = criterion, (criterion or ("homogeneity" if solutions else "significance")).lower()
    if not solutions:
        check_searchable(title, matrix.values.size)
    try:
        summary = summarise_matrix(matrix)
    except InputError as error:
        raise InputError(f"{title}: {error}") from None
    solutions = solutions or _searched(matrix, seed, jobs, progress)
    chosen = choose(solutions, criterion)
    structured = has_structure(chosen)
    if structured and not asked:
        # Significance is judged against independent cells, so here it would favour the background's own structure.
        criterion, chosen = "homogeneity", choose(solutions, "homogeneity")
    real = strongest(chosen) if structured and chosen.searched else chosen
    calibrated = _imitate(real, summary, {"description": f"An imitation of {title}.", "seed": seed}, structured)
    remarks = _remarks(solutions, chosen, real, criterion)
    given_up = [*calibrated.unmatched, *summary.unmatched]
    return Fitted(title, calibrated.spec, criterion, solutions, chosen, real, remarks, given_up, calibrated.replicates)


def _searched(matrix: Matrix, seed: int, jobs: int, progress: Progress) -> list[Solution]:
    """Search narrowly if the matrix has a structure that the finds do not explain, and otherwise in full."""
    if has_structure(Solution("none", matrix, [])):
        solutions = search(matrix, seed, jobs, progress, narrow=True, go_on=has_structure)
        if solutions and has_structure(choose(solutions, "significance")):
            return solutions
    return search(matrix, seed, jobs, progress, narrow=False)


def _imitate(real: Solution, summary: MatrixSummary, spec: Document, structured: bool) -> Calibrated:
    """Derive each section of the spec from the real solution, and calibrate the whole."""
    spec = spec | {"biclusters": {"count": 0}}
    fitted = fit_biclusters(real, summary, evenly_sampled(real.biclusters)) if real.biclusters else []
    if fitted:
        spec["biclusters"] = biclusters_of(real, summary, fitted)
        if overlap := overlap_of(real, summary, fitted):
            spec["overlap"] = overlap
    if structured:
        missing_outside = round_significant(np.isnan(real.matrix.values[real.depths == 0]).mean())
        if calibrated := imitate_structure(spec, noise_of(real, summary, fitted, missing_outside), real):
            return calibrated
    dataset, missing_outside = dataset_of(real.matrix, summary, real.depths > 0)
    return calibrate(spec | {"dataset": dataset}, noise_of(real, summary, fitted, missing_outside), real)


def _remarks(solutions: Sequence[Solution], chosen: Solution, real: Solution, criterion: str) -> list[str]:
    """Say which biclusters the spec follows."""
    if not chosen.biclusters:
        nothing = "No significant bicluster was found" if chosen.searched else "No candidate holds a bicluster"
        return [f"{nothing}, so the spec has count: 0."]
    source = f"the {chosen.name} search" if chosen.searched else chosen.name
    among = f", chosen from {len(solutions)} candidates by {criterion}" if len(solutions) > 1 else ""
    remarks = [f"The biclusters follow {source}{among}."]
    if len(real.biclusters) < len(chosen.biclusters):
        remarks.append(
            f"The {len(real.biclusters)} strongest of its {len(chosen.biclusters)} are imitated, and the structure "
            "of the background stands for the others."
        )
    return remarks
