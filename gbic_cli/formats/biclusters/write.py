"""Writing biclusters to the file that a user names: as found JSON, as a table of members, or as gene sets."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

from gbic_cli.formats import safe_write
from gbic_cli.formats.biclusters.found import found_pieces
from gbic_cli.formats.biclusters.resolve import AXES, weights_of
from gbic_cli.formats.matrices.read import Labels
from gbic_cli.formats.results import spreadsheet_cell
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.text import printable


def write_biclusters(path: Path, biclusters: Sequence[Bicluster], labels: Labels | Matrix, force: bool = False) -> None:
    """Write the members by name if the path ends in .tsv or .gmt, and otherwise write found JSON."""
    pieces = {".tsv": _member_lines, ".gmt": _gene_sets}.get(path.suffix.lower(), labelled_json)
    safe_write.write(path, pieces(biclusters, labels), force)


def labelled_json(biclusters: Sequence[Bicluster], labels: Labels | Matrix) -> Iterator[str]:
    """Yield found JSON with the labels of each axis, unless they only repeat its positions, as x0, x1… do."""
    rows, columns = (
        None if all(label == f"{prefix}{at}" for at, label in enumerate(each)) else each
        for prefix, each in (("x", labels.row_labels), ("y", labels.column_labels))
    )
    return found_pieces(biclusters, labels.shape, (rows, columns))


def _member_lines(biclusters: Sequence[Bicluster], labels: Labels | Matrix) -> Iterator[str]:
    """Yield a line for each row and each column of each bicluster."""
    weighted, lagged = any(map(weights_of, biclusters)), any(each.lags is not None for each in biclusters)
    yield "bicluster\taxis\tlabel\tposition" + "\tweight" * weighted + "\tlag" * lagged + "\n"
    tails = [
        [f"\t{axis}\t{_cell(label)}\t{at}" for at, label in enumerate(each)]
        for axis, each in zip(AXES, (labels.row_labels, labels.column_labels), strict=True)
    ]
    for name, each in zip(map(_cell, _distinct_names(biclusters)), biclusters, strict=True):
        axes = (each.rows, each.row_weights, each.lags), (each.columns, each.column_weights, None)
        for tail, (members, weights, lags) in zip(tails, axes, strict=True):
            lines = [name + tail[at] for at in members.tolist()]
            for cells in [None if weights is None else weights[members]] * weighted + [lags] * lagged:
                lines = [*map("{}\t{}".format, lines, repeat("") if cells is None else cells.tolist())]
            yield "\n".join([*lines, ""])


def _cell(text: str) -> str:
    text = spreadsheet_cell(printable(text))
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text


def _gene_sets(biclusters: Sequence[Bicluster], labels: Labels | Matrix) -> Iterator[str]:
    """Yield a GMT line for each bicluster: its name, its columns as the description, and its rows."""
    rows, columns = (list(map(printable, each)) for each in (labels.row_labels, labels.column_labels))
    for name, each in zip(_distinct_names(biclusters), biclusters, strict=True):
        genes = dict.fromkeys(map(rows.__getitem__, each.rows.tolist()))
        yield "\t".join([name, ", ".join(map(columns.__getitem__, each.columns.tolist())) or "na", *genes]) + "\n"


def _distinct_names(biclusters: Sequence[Bicluster]) -> Iterator[str]:
    """Yield the names, and add its number to one that came before, because lines of one name are read as one."""
    taken = set()
    for number, each in enumerate(biclusters, 1):
        name = printable(each.name).strip() or f"BC{number}"
        while name in taken:
            name = f"{name}.{number}"
        taken.add(name)
        yield name
