"""One dataset's part of a report: its explorer, its settings, and what was delivered."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from gbic_cli.formats.biclusters.read import read_biclusters
from gbic_cli.formats.biclusters.resolve import BiclusterList
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.plots.source import MatrixView
from gbic_cli.plots.web.page import embedded
from gbic_cli.reports.asked_vs_delivered import asked_vs_delivered, asked_vs_listed, pattern_of
from gbic_cli.reports.explorer import explorer_data, summary_of
from gbic_cli.reports.files import data_beside
from gbic_cli.reports.parts import Table

# The most biclusters of one solution that a page lists. Each takes about 1 kB and 1 ms.
MAX_LISTED = 20_000


def dataset_data(
    data: Path,
    truth: Path | None,
    view: MatrixView,
    biclusters: BiclusterList,
    solutions: Mapping[str, Sequence[Bicluster]],
    max_listed: int = MAX_LISTED,
) -> dict[str, Any]:
    """Return what dataset_page.js shows of the matrix in `data`. `truth` is the file of the biclusters."""
    page = explorer_data(view, biclusters, solutions, max_listed)
    if truth and biclusters.header:
        page["delivered"] = asked_vs_delivered(data, truth, biclusters, view)
        if biclusters.settings:
            page["settings"] = _as_yaml(biclusters.settings)
        else:
            page["leftOut"].append("Its settings: the truth file does not hold what was asked.")
    return page


def truth_data(truth: Path, biclusters: BiclusterList, max_listed: int) -> dict[str, Any]:
    """Return what dataset_page.js shows of a generated dataset whose cells the page does not hold."""
    assert biclusters.shape
    rows: list[list[str | float]] = [[each.name, *each.shape, pattern_of(each)] for each in biclusters[:max_listed]]
    left_out = ["Its missing cells, noise, errors and measures, which are counted from the cells."]
    if len(rows) < len(biclusters):
        left_out.append(f"The biclusters after the first {max_listed:,}.")
    return {
        "summary": summary_of(biclusters.shape, biclusters),
        "listed": Table(["Bicluster", "Rows", "Columns", "Pattern"], rows),
        "delivered": asked_vs_listed(truth, biclusters, biclusters.shape),
        "settings": _as_yaml(biclusters.settings),
        "leftOut": left_out,
    }


def _as_yaml(settings: Any) -> str:
    return yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)


def dataset_element(id: str, truth: Path, solutions: Mapping[str, Path], max_listed: int) -> str:
    """Read one of a suite's datasets and the solutions in these files, and return the element that holds them."""
    view = MatrixView.open(data := data_beside(truth))
    found = {name: read_biclusters(path, view) for name, path in solutions.items()}
    return embedded(id, dataset_data(data, truth, view, read_biclusters(truth, view), found, max_listed))
