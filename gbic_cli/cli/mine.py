"""`gbic prepare`, `gbic mine`, `gbic extend` and `gbic filter`."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from gbic_cli.cli import options
from gbic_cli.cli.terminal import progress, say
from gbic_cli.mining.registry import ALGORITHMS, EXTEND, find_algorithm
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.text import counted

if TYPE_CHECKING:
    from gbic_cli.formats.matrices.read import Labels
    from gbic_cli.model.bicluster import Bicluster
    from gbic_cli.model.matrix import Matrix
    from gbic_cli.model.types import Progress

WEIGHTS = "Members from weights, such as ISA's and FABIA's"

Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="The file to write: JSON, or the members by name if it ends in .tsv or .gmt.",
        show_default="JSON on standard output",
    ),
]


def prepare(
    data: options.Data,
    steps: Annotated[list[str], typer.Argument(metavar="STEP...", help="The steps, in the order in which they apply.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .tsv, .csv, .parquet or .npy file.", show_default="standard output"),
    ] = None,
    force: options.Overwrite = False,
    *,
    reading: MatrixOptions,
) -> None:
    """Scale, trim, discretise or impute a matrix, and keep its labels.

    - `log` takes log2(x + 1), and `log=10:0` takes log10(x + 0).
    - `center=rows` and `zscore=rows` also take `columns` or `all`.
    - `top=500` or `top=10%` keeps the most variable rows.
    - `bins=3` makes bins of equal counts. Add `:width` for equal widths, and `:rows` or `:columns`.
    - `binarize=1.5` gives 1 above that number, or above `10%`, `2sd`, `mean` or `median`.
      Add `:below` or `:both`, and `:rows` or `:columns`.
    - `impute=mean` fills missing cells from their row. It also takes `median`, `min` or a number, and `:columns`.
    """
    from gbic_cli.api import preparing as api
    from gbic_cli.formats import safe_write
    from gbic_cli.formats.writers.matrix import FORMATS, matrix_content

    format = safe_write.checked_format(output, FORMATS) if output else "tsv"
    _check_output(output, force, data)
    matrix = api.prepare(data, steps, **reading)
    content = matrix_content(matrix, format)
    if output:
        safe_write.write(output, content, force)
    else:
        sys.stdout.writelines(cast(Iterator[str], content))
    unlabelled = ", without labels" if format == "npy" else ""
    say(f"{output or 'Prepared'}: {counted(matrix.shape[0], 'row')} × {counted(matrix.shape[1], 'column')}{unlabelled}")


def mine(
    algorithm: Annotated[
        str, typer.Argument(metavar="ALGORITHM", help=f"One of {', '.join(ALGORITHMS)}.", show_default=False)
    ],
    data: Annotated[
        Path | None, typer.Argument(metavar="DATA", help="The matrix. Without it, the parameters are listed.")
    ] = None,
    output: Output = None,
    parameters: Annotated[
        list[str] | None, typer.Option("--param", "-p", metavar="KEY=VALUE", help="Set one of its parameters.")
    ] = None,
    force: options.Overwrite = False,
    *,
    reading: MatrixOptions,
) -> None:
    """Find biclusters with a built-in algorithm.

    `gbic mine ALGORITHM` lists its parameters.
    """
    chosen = find_algorithm(algorithm)
    if data is None and (output or parameters):
        raise InputError(f"name the matrix too: gbic mine {algorithm} DATA")
    if data is None:
        print(f"{algorithm}: {chosen.summary}\n")
        for key, parameter in chosen.parameters.items():
            default = "" if parameter.default is None else f"={str(parameter.default).lower()}"
            print(f"  {key + default:<29}{parameter.help}")
        return
    from gbic_cli.formats.matrices.read import read_matrix

    resolved = chosen.resolve(_pairs(parameters or []))
    _check_output(output, force, data, Path(resolved.get("patterns") or data))
    chosen.versions()  # Software that is missing is named before the matrix is read.
    matrix = read_matrix(data, chosen.check_size, **reading)
    with _searching(data) as show:
        found = chosen.load()(matrix, show, **resolved)
    _deliver(found, matrix, output, force)


def extend(
    data: options.Data,
    biclusters: options.Biclusters,
    output: Output = None,
    method: Annotated[
        str, typer.Option(metavar="naive|recursive", help="One greedy pass, or every largest set of columns.")
    ] = "naive",
    noise: Annotated[str, typer.Option(metavar="N", help="Zeros allowed in a row: a count, or a share below 1.")] = "1",
    min_columns: Annotated[str, typer.Option(metavar="N", help="The fewest columns that an extension adds.")] = "1",
    limit_columns: Annotated[
        str, typer.Option(metavar="N", help="Ones that a new column needs: a count, or a share below 1.")
    ] = "1",
    drop_contained: Annotated[bool, typer.Option("--drop-contained", help="Drop extensions inside others.")] = False,
    select: Annotated[str | None, typer.Option(metavar="1,10", help="Extend only these, counted from 1.")] = None,
    threshold: Annotated[float | None, typer.Option(help="Numbers above it are ones.")] = None,
    ones: Annotated[str | None, typer.Option(metavar="c,d", help="The symbols that are ones.")] = None,
    missing: Annotated[str | None, typer.Option(metavar="0|1", help="What a missing cell counts as.")] = None,
    limit: Annotated[int | None, typer.Option(help="Stop past this many extensions.", show_default="1000000")] = None,
    format: options.Format = None,
    index_base: options.IndexBase = None,
    force: options.Overwrite = False,
    *,
    reading: MatrixOptions,
) -> None:
    """Widen biclusters of a 0/1 matrix with more columns, as BiBitR does.

    With -o, it prints a table of what was added.
    """
    from gbic_cli.formats.biclusters.read import read_biclusters
    from gbic_cli.formats.matrices.read import read_matrix
    from gbic_cli.measures.index_base import check_against_truth_of

    resolved = EXTEND.resolve(
        {
            "method": method,
            "noise": noise,
            "min_columns": min_columns,
            "limit_columns": limit_columns,
            "drop_contained": drop_contained,
            "select": select,
            "threshold": threshold,
            "ones": ones,
            "missing": missing,
            "limit": limit,
        }
    )
    _check_output(output, force, data, biclusters)
    matrix = read_matrix(data, **reading)
    originals = check_against_truth_of(data, read_biclusters(biclusters, matrix, format=format, index_base=index_base))
    with _searching(data) as show:
        found = EXTEND.load()(matrix, show, originals, **resolved)
    _deliver(found, matrix, output, force)


def filter(
    data: options.Data,
    biclusters: options.Biclusters,
    output: Output = None,
    overlap: Annotated[
        str | None,
        typer.Option(metavar="25%", help="Drop what has more than this share of its cells in a larger, kept one."),
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", min=1, help="Keep this many of the largest.")] = None,
    min_rows: Annotated[int, typer.Option(metavar="N", min=0, help="The fewest rows.")] = 1,
    min_columns: Annotated[int, typer.Option(metavar="N", min=0, help="The fewest columns.")] = 1,
    max_p: Annotated[
        float | None, typer.Option(metavar="P", min=0, max=1, help="The greatest p_corrected of `measure`.")
    ] = None,
    row_threshold: Annotated[
        float | None, options.option(WEIGHTS, "X", "Rows are members if their absolute weight is above this.", min=0)
    ] = None,
    column_threshold: Annotated[float | None, options.option(WEIGHTS, "X", "The same, for columns.", min=0)] = None,
    row_sign: Annotated[str, options.option(WEIGHTS, "SIGN", "Keep the positive rows, or the negative.")] = "both",
    column_sign: Annotated[str, options.option(WEIGHTS, "SIGN", "The same, for columns.")] = "both",
    format: options.Format = None,
    index_base: options.IndexBase = None,
    force: options.Overwrite = False,
    *,
    reading: MatrixOptions,
) -> None:
    """Keep the large, significant and distinct biclusters of a result, or list their members by name."""
    from gbic_cli.api import preparing as api
    from gbic_cli.formats.biclusters.read import read_biclusters
    from gbic_cli.formats.matrices.read import read_labels, read_matrix
    from gbic_cli.measures.index_base import check_against_truth_of

    _check_output(output, force, data, biclusters)
    matrix = read_labels(data, **reading) if max_p is None else read_matrix(data, **reading)
    found = check_against_truth_of(data, read_biclusters(biclusters, matrix, format=format, index_base=index_base))
    kept = api.filter(
        cast("Matrix", matrix),
        found,
        overlap=overlap,
        top=top,
        min_rows=min_rows,
        min_columns=min_columns,
        max_p=max_p,
        row_threshold=row_threshold,
        column_threshold=column_threshold,
        row_sign=row_sign,
        column_sign=column_sign,
    )
    _deliver(kept, matrix, output, force, f", of {len(found):,}")


def _pairs(texts: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals or key in pairs:
            raise InputError(f"-p {text}: write KEY=VALUE, once for each key")
        pairs[key] = value
    return pairs


def _check_output(output: Path | None, force: bool, *inputs: Path) -> None:
    """Refuse a file that we may not replace, before the search, which can be long."""
    from gbic_cli.formats import safe_write

    if output is None:
        return
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input too. Give -o another name")
    safe_write.check(output, force)


@contextmanager
def _searching(data: Path) -> Iterator["Progress"]:
    """Show a search's progress, and name the matrix's file in its errors."""
    from gbic_cli.api.inputs import naming

    gc.disable()  # Results hold no cycles, and looking for some among a million objects takes longer than the search.
    try:
        with naming(data), progress("Searching") as show:
            yield show
    finally:
        gc.enable()


def _deliver(
    found: list["Bicluster"], labels: "Labels | Matrix", output: Path | None, force: bool, note: str = ""
) -> None:
    """Write or print the biclusters, and say what an extension added."""
    from gbic_cli.formats.biclusters.write import labelled_json, write_biclusters
    from gbic_cli.formats.results import table_text
    from gbic_cli.mining.extension import Extended

    if output:
        write_biclusters(output, found, labels, force)
    else:
        sys.stdout.writelines(labelled_json(found, labels))
    say(f"{output or 'Found'}: {counted(len(found), 'bicluster')}{note}")
    if not isinstance(found, Extended):
        return
    if added := [addition.added_columns for addition in found.additions]:
        reach = " to ".join(map(str, sorted({min(added), max(added)})))
        extensions = counted(sum(addition.extensions for addition in found.additions), "extension")
        say(f"Among them {extensions} of {counted(len(added), 'original')}; columns added: {reach}")
    else:
        say("None gained a column. More noise would let more in")
    if output:
        guided = ["pattern"] if any(addition.pattern is not None for addition in found.additions) else []
        columns = [*guided, "number", "source", "extensions", "added_columns"]
        sys.stdout.write(table_text(columns, map(vars, found.additions)))
