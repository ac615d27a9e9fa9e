"""`report`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from gbic_cli.api.checking import public, reads_matrix, require_within
from gbic_cli.api.inputs import BiclustersLike, names_in
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.types import FilePath
from gbic_cli.reports.build import write_report


@public
@reads_matrix
def report(
    path: FilePath,
    output: FilePath = "report.html",
    *,
    biclusters: BiclustersLike | None = None,
    found: BiclustersLike | None = None,
    datasets: Iterable[str] | str = (),
    jobs: int = 1,
    force: bool = False,
    format: str | None = None,
    index_base: int | None = None,
    **reading: Unpack[MatrixOptions],
) -> Path:
    """Write one HTML page, which works offline, on a dataset, a suite or a study.

    Parameters
    ----------
    path : str or path
        The folder of a dataset, a suite or a study, or a file in it. It may also be any matrix's file.
    output : str or path, default "report.html"
        The page to write.
    biclusters : BiclustersLike, optional
        The biclusters of a matrix, in place of the truth that lies beside it.
    found : BiclustersLike, optional
        Found biclusters, to show and score beside the planted ones.
    datasets : list of str, optional
        The ids of the datasets in a suite that get pictures. By default, a few do, among them the worst runs'.
    jobs : int, default 1
        How many cores to use. With more than one, a script needs the `if __name__ == "__main__":` guard.
    force : bool, default False
        Whether to replace a file that gbic did not write, or that has been edited since.
    format : str, optional
        The format of the biclusters' file, or of `found` if that is given. By default its content decides.
    index_base : {0, 1}, optional
        The number that this file gives to the first row, where its format does not say.
    **reading
        How the matrix's file is read, as for `read_matrix`.

    Returns
    -------
    pathlib.Path
        The page that was written.

    Examples
    --------
    >>> import gbic_cli
    >>> files = gbic_cli.generate("illustrative/single").write("single")
    >>> gbic_cli.report("single", "single.html").name
    'single.html'
    """
    require_within("jobs", jobs, 1)
    ids, bicluster_options = names_in(datasets), {"format": format, "index_base": index_base}
    write_report(Path(path), Path(output), biclusters, found, ids, jobs, bicluster_options, reading, force)
    return Path(output)
