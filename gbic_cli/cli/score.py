"""`score`, `measure` and `enrich`."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from gbic_cli.cli import options, terminal
from gbic_cli.cli.options import option
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.model.text import aligned

MAX_GENES = 10  # Of a term, in the table. The JSON has them all.
MIN_LOG10 = -300  # Near the least power of ten that a float holds in full precision.


def score(
    truth: Annotated[Path, typer.Argument(metavar="TRUTH", help="The planted biclusters, such as `demo_bics.json`.")],
    found: Annotated[Path, typer.Argument(metavar="FOUND", help="The biclusters that any tool found.")],
    data: Annotated[Path | None, typer.Option(help="The matrix, for its labels and shape.")] = None,
    shape: Annotated[str | None, typer.Option(help="The matrix's shape, such as 1000x100, in place of --data.")] = None,
    measures: Annotated[
        list[str] | None, typer.Option("--measure", "-m", help="Only this measure; repeatable.")
    ] = None,
    matches: Annotated[bool, typer.Option("--matches", help="Show which found bicluster answers which.")] = False,
    format: options.Format = None,
    index_base: options.IndexBase = None,
    truth_format: Annotated[str | None, option(options.READING, "NAME", "As --format, for TRUTH.")] = None,
    truth_index_base: Annotated[
        int | None, option(options.READING, "0|1", "As --index-base, for TRUTH.", min=0, max=1)
    ] = None,
    as_json: options.AsJson = False,
    *,
    reading: MatrixOptions,
) -> None:
    """Compare found biclusters with planted ones by 14 measures. 1 is best."""
    from gbic_cli.api import measuring as api

    sizes = re.fullmatch(r"([1-9]\d{0,8}) *[xX×,] *([1-9]\d{0,8})", shape or "")
    if shape and not sizes:
        raise InputError(f"--shape takes rows x columns, such as 1000x100, and not {shape!r}")
    scores = api.score(
        truth,
        found,
        data,
        shape=(int(sizes[1]), int(sizes[2])) if sizes else None,
        measures=[name for given in measures or () for name in given.split(",")],
        matches=matches,
        format=format,
        index_base=index_base,
        truth_format=truth_format,
        truth_index_base=truth_index_base,
        explain=terminal.say,
        **reading,
    )
    if as_json:
        return print(json.dumps(scores, indent=1))
    pairs = scores.pop("matches", None)
    _print_table([{"measure": name, "value": value} for name, value in scores.items()], number=".4f")
    if pairs:
        print()
        _print_table(pairs, hidden=("truth_index", "found_index"), number=".4f")
    return None


def measure(
    data: options.Data,
    biclusters: options.Biclusters,
    format: options.Format = None,
    index_base: options.IndexBase = None,
    as_json: options.AsJson = False,
    *,
    reading: MatrixOptions,
) -> None:
    """Give each bicluster's size, coherence, internal measures and significance."""
    from gbic_cli.api import measuring as api

    records = api.measure(data, biclusters, format=format, index_base=index_base, **reading)
    if as_json:
        return print(_json_lines(records))
    if not records:
        return terminal.say(f"{biclusters} holds no biclusters")
    for record in records:
        record |= {"p_value": _power(record["log10_p"]), "p_corrected": _power(record["log10_p_corrected"])}
    idle = [key for key in records[0] if all(record[key] is None for record in records)]
    if not any(record["missing"] for record in records):
        idle.append("missing")
    return _print_table(records, hidden=("cells", "log10_p", "log10_p_corrected", *idle))


def enrich(
    data: options.Data,
    biclusters: options.Biclusters,
    sets: options.Sets = None,
    ontology: options.Ontology = None,
    classes: Annotated[
        Path | None, option(options.KNOWLEDGE, "FILE", "Known groups: a label and its class on each line, or CLS.")
    ] = None,
    classes_of: Annotated[
        str | None,
        option(options.KNOWLEDGE, "AXIS", "What the classes describe, if the labels do not tell: rows or columns."),
    ] = None,
    class_column: Annotated[
        str | None, option(options.KNOWLEDGE, "NAME", "The classes' heading in a wider table.")
    ] = None,
    network: options.Network = None,
    id_map: options.IdMap = None,
    alpha: Annotated[float, typer.Option(help="A term is enriched at this corrected p-value.")] = 0.05,
    top: Annotated[
        int | None, typer.Option(min=0, help="Terms to show for each bicluster; 0 for all. Default: 3, or 10 in JSON.")
    ] = None,
    draws: Annotated[int, typer.Option(min=1, help="Random sets to compare with in the network.")] = 999,
    seed: options.Seed = 0,
    format: options.Format = None,
    index_base: options.IndexBase = None,
    as_json: options.AsJson = False,
    *,
    reading: MatrixOptions,
) -> None:
    """Test biclusters against gene sets, known classes or an interaction network."""
    from gbic_cli.api import measuring as api

    top = (10 if as_json else 3) if top is None else top
    result = api.enrich(
        data,
        biclusters,
        sets=sets,
        ontology=ontology,
        classes=classes,
        classes_of=classes_of,
        class_column=class_column,
        network=network,
        id_map=id_map,
        alpha=alpha,
        top=top,
        draws=draws,
        seed=seed,
        format=format,
        index_base=index_base,
        **reading,
    )
    records = result.pop("biclusters")
    for key, summary in result.items():
        by_case = f" ({summary['matched_by_case']} but for letter case)" if summary["matched_by_case"] else ""
        terminal.say(
            f"{key}: {summary['matched']} of {summary['identifiers']} identifiers matched{by_case}, "
            f"covering {summary['labels_matched']} of {summary['labels']} {summary.get('axis', 'rows')}"
        )
    if "sets_in_ontology" in result.get("sets", ()):
        terminal.say(f"ontology: {result['sets']['sets_in_ontology']} of {result['sets']['sets']} sets are its terms")
    if as_json:
        print(f'{json.dumps(result)[:-1]}, "biclusters": {_json_lines(records)}}}')
    elif not records:
        terminal.say(f"{biclusters} holds no biclusters")
    else:
        _print_enrichment(result, records, top)


def _print_enrichment(summaries: Mapping[str, Any], records: Sequence[Any], top: int) -> None:
    for position, (key, summary) in enumerate(summaries.items()):
        if position:
            print()
        if key == "sets":
            print(
                f"Enriched at {summary['alpha']:g}, over {summary['tested']} sets: {summary['enriched_share']:.1%} of "
                f"biclusters by Benjamini-Hochberg, {summary['enriched_share_bonferroni']:.1%} by Bonferroni"
            )
            terms = ((each["name"], term) for each in records for term in each[key][: top or None])
            _print_table([{"bicluster": name, **term, "genes": _listed(term["genes"])} for name, term in terms])
            continue
        if key == "classes":
            print(f"Classes of {summary['axis']}: mean purity {_cell(summary['mean_purity'], '.4g')}")
        else:
            print(f"Network of {summary['edges']} edges, against {summary['draws']} random sets of each size")
        hidden = "by_class", "connected_random", "connected_p"
        _print_table([{"bicluster": each["name"], **each[key]} for each in records], hidden)


def _listed(genes: Sequence[str]) -> str:
    more = f" and {len(genes) - MAX_GENES} more" if len(genes) > MAX_GENES else ""
    return ", ".join(genes[:MAX_GENES]) + more


def _json_lines(records: Sequence[Any]) -> str:
    return "[\n" + ",\n".join(map(json.dumps, records)) + "\n]" if records else "[]"


def _power(log10: float | None) -> str | None:
    """Write a p-value from its logarithm, even if it is too small for a float."""
    if log10 is None or log10 > MIN_LOG10:
        return None if log10 is None else f"{10**log10:.3g}"
    return f"{min(10 ** (log10 % 1), 9.99):.3g}e{log10 // 1:.0f}"


def _cell(value: Any, number: str) -> str:
    if isinstance(value, float):
        return format(value, number)
    if isinstance(value, list):
        return "x".join(map(str, value))
    text = "-" if value is None else str(value)
    return text if text.isprintable() else ascii(text)


def _print_table(records: Sequence[Mapping[str, Any]], hidden: Sequence[str] = (), number: str = ".4g") -> None:
    """Print records as a table. Rich would take seconds for thousands of rows, and fold a wide table."""
    if records:
        keys = [key for key in records[0] if key not in hidden]
        lines = [keys, *([_cell(record[key], number) for key in keys] for record in records)]
        sys.stdout.writelines(f"{line}\n" for line in aligned(lines))
