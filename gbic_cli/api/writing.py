"""`table` and `methods`."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

from gbic_cli.api.checking import public
from gbic_cli.api.inputs import names_in
from gbic_cli.formats import safe_write
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import quoted
from gbic_cli.model.types import FilePath

_SUFFIXES = {"": "markdown", ".txt": "markdown", ".md": "markdown", ".tex": "latex", ".tsv": "tsv"}


@public
def table(
    study: FilePath,
    output: FilePath | None = None,
    *,
    format: str | None = None,
    by: str | None = None,
    measure: str | Iterable[str] | None = None,
    force: bool = False,
) -> str:
    """Tabulate a study's means and intervals, with the best in bold together with those not told apart from it.

    Parameters
    ----------
    study : str or path
        The study's folder, or what `run` returned.
    output : str or path, optional
        A file to write the table to.
    format : {"markdown", "latex", "tsv"}, optional
        By default the output's ending decides, and without one it is Markdown.
    by : str, optional
        An axis, "setting" or "dataset". Each of its levels gets a column.
    measure : str or list of str, optional
        The measures, or the costs "seconds", "cpu_seconds" and "peak_mb". The default is the study's first measure.
    force : bool, default False
        Whether to replace a file that gbic did not write, or that has been edited since.

    Returns
    -------
    str
        The table's text.

    Examples
    --------
    >>> import gbic_cli
    >>> study = gbic_cli.run({"extends": "illustrative/single", "algorithms": {"cc": {"use": "cheng-church"}}})
    >>> gbic_cli.table(study, "scores.tex").splitlines()[-1]
    '\\\\end{table}'
    """
    from gbic_cli.measures.overview import checked_measure
    from gbic_cli.reports.study_folder import open_study
    from gbic_cli.reports.table import study_table

    format, results = _format_of(format, output, ("markdown", "latex", "tsv")), open_study(Path(study))
    measures = [checked_measure(results, name) for name in names_in(measure)] or [checked_measure(results, None)]
    return _written(study_table(results, measures, by, format), output, force)


@public
def methods(
    study: FilePath,
    output: FilePath | None = None,
    *,
    format: str | None = None,
    measure: str | None = None,
    force: bool = False,
) -> str:
    """Write the paragraph that says what a study generated, ran, tuned and tested, with its references.

    Parameters
    ----------
    study : str or path
        The study's folder, or what `run` returned.
    output : str or path, optional
        A file to write the text to.
    format : {"markdown", "latex"}, optional
        By default the output's ending decides, and without one it is Markdown.
    measure : str, optional
        The measure that the paper reports. The default is the study's first.
    force : bool, default False
        Whether to replace a file that gbic did not write, or that has been edited since.

    Returns
    -------
    str
        The paragraph and the references.

    Examples
    --------
    >>> import gbic_cli
    >>> study = gbic_cli.run({"extends": "illustrative/single", "algorithms": {"cc": {"use": "cheng-church"}}})
    >>> "Cheng Y, Church GM (2000)" in gbic_cli.methods(study)
    True
    """
    from gbic_cli.measures.overview import checked_measure
    from gbic_cli.reports.methods import Methods
    from gbic_cli.reports.study_folder import open_study, study_folder

    format, results = _format_of(format, output, ("markdown", "latex")), open_study(Path(study))
    text = Methods(study_folder(Path(study)), results, checked_measure(results, measure)).text(format)
    return _written(text, output, force)


def _format_of(format: str | None, output: FilePath | None, formats: Collection[str]) -> str:
    """Return the format that is asked for, or else the one that the output's ending names."""
    suffix = Path(output or "").suffix.lower()
    chosen = format.lower() if format else _SUFFIXES.get(suffix, suffix)
    if chosen not in formats:
        raise InputError(f"{quoted(chosen)} is no format of this text. Give --format {' or '.join(formats)}")
    return chosen


def _written(text: str, output: FilePath | None, force: bool) -> str:
    if output is not None:
        safe_write.write(Path(output), text, force)
    return text
