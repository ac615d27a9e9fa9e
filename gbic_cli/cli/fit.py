"""`gbic fit`."""

from enum import StrEnum
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

import typer

from gbic_cli.cli import options
from gbic_cli.cli.terminal import progress, say
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.text import aligned

if TYPE_CHECKING:
    from gbic_cli.fitting.result import Table


class Criterion(StrEnum):
    homogeneity = "homogeneity"
    significance = "significance"
    size = "size"


def fit(
    data: options.Data,
    candidates: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[CANDIDATE]...", help="Its biclusters from any tools. Without them, gbic searches."),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The spec to write.")] = Path("spec.yaml"),
    criterion: Annotated[
        Criterion | None,
        typer.Option(
            case_sensitive=False,
            help="What the candidates are judged by.",
            show_default="homogeneity, or significance for searches on a plain background",
        ),
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="PAGE", help="Also write this HTML page.")] = None,
    seed: options.Seed = 0,
    format: options.Format = None,
    index_base: options.IndexBase = None,
    jobs: options.Jobs = None,
    force: options.Overwrite = False,
    *,
    reading: MatrixOptions,
) -> None:
    """Write a spec whose datasets resemble a real matrix.

    It prints the comparison of the candidates, and real beside simulated figures.
    """
    from gbic_cli.api import fitting as api
    from gbic_cli.formats import safe_write
    from gbic_cli.spec.sources import SUFFIXES

    if output.suffix.lower() not in SUFFIXES:
        raise InputError(f"{output}: name a file that ends in {' or '.join(SUFFIXES)}")
    safe_write.check(output, force)
    if report:
        from gbic_cli.reports.parts import check_page

        check_page(report, force)
    workers = options.workers_of(jobs).count
    with progress("Fitting") as show:
        fitted = api.fit(
            data,
            candidates,
            criterion=criterion,
            seed=seed,
            jobs=workers,
            progress=show,
            format=format,
            index_base=index_base,
            **reading,
        )
    fitted.write(output, force)
    print(
        _aligned(fitted.candidate_table),
        _aligned(fitted.figure_table),
        fill(fitted.meaning, 100),
        "\n".join(fitted.remarks),
        sep="\n\n",
    )
    if fitted.unmatched:
        print("\nNot matched:", *(f"- {each}" for each in fitted.unmatched), sep="\n")
    if report:
        fitted.report(report, force)
    say(f"Wrote {output}{f' and {report}' if report else ''}. Run `gbic generate {output}`")


def _aligned(table: "Table") -> str:
    headings, rows = table
    return "\n".join(aligned([headings, *rows], f"<{'>' * (len(headings) - 2)}<"))
