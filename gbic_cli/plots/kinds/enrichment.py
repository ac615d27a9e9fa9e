"""The plot of the gene sets in which biclusters are most enriched."""

from pathlib import Path

import numpy as np

from gbic_cli.formats.annotations import read_ontology
from gbic_cli.formats.matrices.read import Labels
from gbic_cli.measures.annotated import enrich_biclusters
from gbic_cli.model.errors import InputError
from gbic_cli.plots.charts import terms
from gbic_cli.plots.drawing import Plot
from gbic_cli.plots.names import short_label
from gbic_cli.plots.options import choice

CORRECTIONS = {"bh": "Benjamini and Hochberg's", "bonferroni": "Bonferroni's"}
ALPHA = 0.05  # The conventional level. It sets the dashed line and the bars' colours, and hides no term.
MIN_P = 1e-300  # A p-value that has underflowed to 0 still needs a bar of finite length.


def draw_enrichment(plot: Plot) -> None:
    """Draw the most enriched terms. With several biclusters, each term is shown for the one that it fits best."""
    figure, options, view = plot.figure, plot.options, plot.view
    # Every selected bicluster is tested, since `--top` counts terms. With none, `top_biclusters` raises the error.
    biclusters = plot.selected or plot.top_biclusters()
    correction = choice(options.correction or "bh", CORRECTIONS, "correction")
    labels = Labels(view.row_labels, view.column_labels)
    tested = enrich_biclusters(
        labels, biclusters, sets=options.sets, ontology=options.ontology, id_map=options.id_map, top=options.max_shown
    )
    hits = [(hit, record["name"]) for record in tested["biclusters"] for hit in record["sets"]]
    best: dict[str, terms.Term] = {}
    for hit, name in sorted(hits, key=lambda pair: (pair[0][f"p_{correction}"], pair[0]["p_value"])):
        holder = f" in {short_label(name, 12)}" if len(biclusters) > 1 else ""
        evidence = f"{hit['overlap']} of {hit['set_size']}{holder}"
        score = 0 - float(np.log10(max(hit[f"p_{correction}"], MIN_P)))
        best.setdefault(hit["term"], terms.Term(hit["term"], hit["name"] or hit["term"], score, evidence))
    if not best:
        raise InputError(f"no row of these biclusters is in any set of {options.sets}, so there is no term to draw")
    ontology = None if options.ontology is None else read_ontology(Path(options.ontology))
    hierarchy = terms.Hierarchy(ontology.parents, ontology.names) if ontology else None
    one = len(biclusters) == 1
    title = f"Bicluster {short_label(biclusters[0].name)}" if one else f"The best of {len(biclusters):,} biclusters"
    terms.enrichment(figure, title, list(best.values())[: options.max_shown], ALPHA, CORRECTIONS[correction], hierarchy)
    figure.note("Beside each bar: how many of the term's genes the bicluster holds.")
    if not one:
        figure.note("P-values are corrected within each bicluster.")
