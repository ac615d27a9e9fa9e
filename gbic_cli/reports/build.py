"""Writing the report that suits a path: on a dataset, a suite or a study."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.formats.results import RESULTS_NAME
from gbic_cli.formats.stored import MANIFEST, STUDY_RECORD, read_manifest
from gbic_cli.formats.triplet import TRUTH_JSON, TRUTH_TXT, Triplet, truth_beside
from gbic_cli.measures.index_base import check_against_truth_of, check_index_base
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.plots.source import MatrixView
from gbic_cli.plots.web.page import embedded
from gbic_cli.reports.current_results import study_above
from gbic_cli.reports.dataset import dataset_data
from gbic_cli.reports.files import data_beside, suite_digest
from gbic_cli.reports.parts import check_page, write_page


def write_report(
    path: Path,
    output: Path,
    biclusters: Any,
    found: Any,
    datasets: Sequence[str],
    jobs: int,
    bicluster_options: Mapping[str, Any],
    matrix_options: Mapping[str, Any],
    force: bool = False,
) -> None:
    """Do the work of `gbic_cli.report`. The two sets of options are the keywords of the files' readers."""
    check_page(output, force)
    path.stat()  # A missing path is named as that, and not as a matrix that cannot be read.
    path = path.parent if path.name in (MANIFEST, RESULTS_NAME) else path
    if (path / MANIFEST).is_file():
        listed = read_manifest(path / MANIFEST)
        if len(listed) == 1 and not datasets and not (path / RESULTS_NAME).is_file():
            path = path / listed[0].id
    if (path / MANIFEST).is_file() or (path / STUDY_RECORD).is_file():
        given = {"biclusters": biclusters, "found": found, **bicluster_options, **matrix_options}
        if unused := [f"--{name.replace('_', '-')}" for name, value in given.items() if value is not None]:
            raise InputError(f"{path} holds several datasets or a study. For {' and '.join(unused)}, name one dataset")
        from gbic_cli.reports.suite import describe_suite

        head = f'<meta name="gbic-drawn-from" content="{suite_digest(path)}">'
        write_page(output, *describe_suite(path, datasets, jobs), force, head)
    elif datasets:
        raise InputError(f"--dataset chooses among a suite's datasets, and {path} has no {MANIFEST}")
    else:
        write_page(output, *_describe_dataset(path, biclusters, found, bicluster_options, matrix_options), force)


def _describe_dataset(
    path: Path, given: Any, found: Any, bicluster_options: Mapping[str, Any], matrix_options: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """The page on one matrix, with the biclusters `given` or else its truth, and those `found` or else its study's."""
    if path.is_dir():
        path = _only_truth_in(path)
    elif path.name.endswith(TRUTH_TXT):
        path = path.with_suffix(".json")
    data = data_beside(path) if path.name.endswith(TRUTH_JSON) else path
    planted = truth_beside(data) if given is None else given
    source = MatrixView.open(data, **matrix_options)
    biclusters = as_biclusters(
        [] if planted is None else planted, source, **(bicluster_options if found is None else {})
    )
    check_against_truth_of(data, biclusters)
    solutions: dict[str, Sequence[Bicluster]] = {}
    title = triplet.name if (triplet := Triplet.of(data)) else data.name
    runs, left_out = dict[str, Any](), list[str]()
    if found is not None:
        solution = as_biclusters(found, source, **bicluster_options)
        check_index_base(list(biclusters), solution)
        solutions[Path(found).name if isinstance(found, str | os.PathLike) else "Solution"] = solution
    elif given is None and (study := study_above(data)):
        from gbic_cli.reports.suite import Suite

        suite, title = Suite(study), data.resolve().parent.relative_to(study).as_posix()
        solutions = {name: as_biclusters(file, source) for name, file in suite.solutions_of(title).items()}
        runs, left_out = suite.runs_data(only=title), [suite.outdated] if suite.outdated else []
    truth = Path(planted) if isinstance(planted, str | os.PathLike) else None
    page = dataset_data(data, truth, source, biclusters, solutions)
    page["leftOut"] += left_out + (["Biclusters: none were given with --biclusters."] if planted is None else [])
    front = {"kind": "dataset", "title": title, "datasets": [{"id": title, "element": "dataset-0"}], **runs}
    return front, [embedded("dataset-0", page)]


def _only_truth_in(folder: Path) -> Path:
    """The `_bics.json` of a folder that holds one dataset."""
    truths = sorted(folder.glob(f"*{TRUTH_JSON}"))
    if len(truths) == 1:
        return truths[0]
    if truths:
        raise InputError(f"{folder} holds {len(truths)} datasets. Name one, such as {truths[0]}")
    below = next(
        (path.parent for pattern in (f"*/{MANIFEST}", f"*/*{TRUTH_JSON}") for path in sorted(folder.glob(pattern))),
        None,
    )
    hint = f"Name one, such as {below}" if below else "Name a folder that `gbic generate` or `gbic run` wrote"
    raise InputError(f"{folder} is no dataset, suite or study. {hint}")
