"""`gbic table` and `gbic methods`."""

from pathlib import Path
from typing import Annotated

import typer

from gbic_cli.cli import options
from gbic_cli.cli.terminal import say

Study = Annotated[Path, typer.Argument(metavar="STUDY", help="The folder that `gbic run` wrote.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write this file, and print nothing.")
]


def table(
    study: Study,
    output: Output = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="markdown, latex or tsv. By default the file's ending decides.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="AXIS", help="The axis whose levels get a column each.")] = None,
    measure: Annotated[
        list[str] | None,
        typer.Option(
            "--measure", "-m", metavar="NAME", help="A measure, or a cost such as seconds. Repeat for several."
        ),
    ] = None,
    force: options.Overwrite = False,
) -> None:
    """Tabulate a study's means and intervals, with the best in bold."""
    from gbic_cli.api import writing as api

    _show(api.table(study, output, format=format, by=by, measure=measure, force=force), output)


def methods(
    study: Study,
    output: Output = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="markdown or latex. By default the file's ending decides.")
    ] = None,
    measure: Annotated[
        str | None, typer.Option("--measure", "-m", metavar="NAME", help="The measure that you report.")
    ] = None,
    force: options.Overwrite = False,
) -> None:
    """Write a paragraph on what a study generated, ran, tuned and tested, with its references."""
    from gbic_cli.api import writing as api

    _show(api.methods(study, output, format=format, measure=measure, force=force), output)


def _show(text: str, output: Path | None) -> None:
    if output:
        say(f"Wrote {output}")
    else:
        print(text, end="")
