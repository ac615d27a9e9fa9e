"""`gbic plot` and `gbic report`."""

from pathlib import Path
from typing import Annotated

import typer

from gbic_cli.cli import options
from gbic_cli.cli.options import option
from gbic_cli.cli.terminal import complain, say
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.plots.registry import PLOT_KINDS

WHAT, STUDY, LOOK = "What is shown", "What is shown of a study", "How it looks"

Found = Annotated[
    Path | None, option(WHAT, "FILE", "Found biclusters to show over the others. --format is then theirs.")
]


def plot(
    kind: Annotated[str, typer.Argument(metavar="KIND", help="One of the kinds above.")],
    data: Annotated[Path, typer.Argument(metavar="DATA", help=f"{options.DATA_HELP} Or a study's folder.")],
    biclusters: Annotated[
        Path | None,
        typer.Argument(
            metavar="[BICLUSTERS]", help=f"{options.BICLUSTERS_HELP} A heatmap, surface or forestogram needs none."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The .png, .svg, .pdf or interactive .html to write.",
            show_default="KIND.pdf",
        ),
    ] = None,
    bicluster: Annotated[
        list[str] | None, option(WHAT, "N", "Only this one, by its name. Repeat it for several.")
    ] = None,
    top: Annotated[int | None, option(WHAT, "N", "The first N biclusters, or the best N terms or variants.")] = None,
    found: Found = None,
    colour: Annotated[
        str | None,
        option(WHAT, "MEASURE", "The measure that colours discs or mountains: ve, msr…", "--colour", "--color"),
    ] = None,
    link: Annotated[str | None, option(WHAT, "BY", "What links a graph: rows, columns, cells or interactions.")] = None,
    network: options.Network = None,
    sets: options.Sets = None,
    ontology: options.Ontology = None,
    id_map: options.IdMap = None,
    correction: Annotated[
        str | None, option(WHAT, "NAME", "How p-values are corrected: bh (the default) or bonferroni.")
    ] = None,
    cut: Annotated[int | None, option(WHAT, "N", "Cut a forestogram into at most N blocks.")] = None,
    group: Annotated[str | None, option(WHAT, "N", "The group of flows to open, such as 2 or 2.1.")] = None,
    row_threshold: Annotated[
        float | None, option(WHAT, "X", "Rows are members if their absolute weight is above this.")
    ] = None,
    column_threshold: Annotated[float | None, option(WHAT, "X", "The same, for columns.")] = None,
    x: Annotated[str | None, option(STUDY, "AXIS", "The axis along which scores are drawn.", "--x")] = None,
    by: Annotated[str | None, option(STUDY, "AXIS", "The axis whose levels get a panel or a column each.")] = None,
    measure: Annotated[
        str | None,
        option(
            STUDY,
            "NAME",
            "A measure, or seconds, cpu_seconds or peak_mb. For integrated: msr, hv or enrichment.",
            "--measure",
            "-m",
        ),
    ] = None,
    as_written: Annotated[
        bool, option(LOOK, None, "Keep the file's order of rows and columns.", "--as-written")
    ] = False,
    to_scale: Annotated[bool, option(LOOK, None, "Do not enlarge small biclusters.", "--to-scale")] = False,
    fade: Annotated[bool, option(LOOK, None, "Fade the cells outside biclusters.", "--fade")] = False,
    limits: Annotated[tuple[float, float] | None, option(LOOK, "LOW HIGH", "The colour bar's ends.")] = None,
    title: Annotated[str | None, option(LOOK, "TEXT", "A title above the chart.")] = None,
    size: Annotated[tuple[float, float] | None, option(LOOK, "WIDTH HEIGHT", "The picture's size in inches.")] = None,
    dpi: Annotated[int, option(LOOK, "N", "Dots per inch; 300 unless given.")] = 300,
    format: options.Format = None,
    index_base: options.IndexBase = None,
    force: options.Overwrite = False,
    *,
    reading: MatrixOptions,
) -> None:
    """Draw planted or found biclusters, or the results of a study."""
    from gbic_cli.api import drawing as api

    output = output or Path(f"{kind.lower()}.pdf")
    figure = api.plot(
        kind,
        data,
        biclusters,
        output,
        bicluster=bicluster,
        top=top,
        found=found,
        colour=colour,
        link=link,
        network=network,
        sets=sets,
        ontology=ontology,
        id_map=id_map,
        correction=correction,
        cut=cut,
        group=group,
        row_threshold=row_threshold,
        column_threshold=column_threshold,
        x=x,
        by=by,
        measure=measure,
        as_written=as_written,
        to_scale=to_scale,
        fade=fade,
        limits=limits,
        title=title,
        size=size,
        dpi=dpi,
        force=force,
        format=format,
        index_base=index_base,
        **reading,
    )
    say(" ".join([f"Wrote {output}.", *figure.notes]))


plot.__doc__ = f"{plot.__doc__}\n\n" + "\n".join(
    f"- **{name}**: {kind.summary}{' (also .html)' * kind.interactive}" for name, kind in PLOT_KINDS.items()
)


def report(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The folder of a dataset, suite or study; or a matrix.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page.")] = Path("report.html"),
    biclusters: Annotated[
        Path | None, option(WHAT, "FILE", "A matrix's biclusters, in place of the truth beside it.")
    ] = None,
    found: Found = None,
    datasets: Annotated[
        list[str] | None,
        option(WHAT, "ID", "Draw this dataset of the suite. Repeat it for several.", "--dataset"),
    ] = None,
    jobs: options.Jobs = None,
    format: options.Format = None,
    index_base: options.IndexBase = None,
    force: options.Overwrite = False,
    *,
    reading: MatrixOptions,
) -> None:
    """Write one HTML page, which works offline, on a dataset, a suite or a study."""
    import logging

    from gbic_cli.api import reporting as api
    from gbic_cli.formats.results import RESULTS_NAME
    from gbic_cli.formats.stored import MANIFEST
    from gbic_cli.model.matrix_options import READING_LOG
    from gbic_cli.reports.current_results import outdated_note

    if path.is_dir() or path.name in (MANIFEST, RESULTS_NAME):  # There is nothing to say of how gbic reads its own.
        logging.getLogger(READING_LOG).setLevel(logging.WARNING)
    page = api.report(
        path,
        output,
        biclusters=biclusters,
        found=found,
        datasets=datasets or (),
        jobs=options.workers_of(jobs).count,
        force=force,
        format=format,
        index_base=index_base,
        **reading,
    )
    say(f"Wrote {page}")
    if note := outdated_note(path):
        complain(note)
