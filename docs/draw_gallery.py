"""Redraw docs/images/. Every picture comes from a seeded spec; the gene sets and the network are made up."""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import gbic_cli
from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.formats.matrices.read import as_matrix
from gbic_cli.plots.charts.bicluster import close_ups, side_by_side
from gbic_cli.plots.figure import ChartFigure, styled
from gbic_cli.plots.source import MatrixView

IMAGES = Path(__file__).with_name("images")
DPI = 130

NORMAL = {"distribution": "normal", "mean": 0, "std": 25}
OVERLAPPING = {
    "seed": 3,
    "dataset": {"rows": 120, "columns": 64, "numeric": {"decimals": 1, "background": NORMAL}},
    "biclusters": {
        "count": 5,
        "rows": {"distribution": "uniform", "min": 18, "max": 26},
        "columns": {"distribution": "uniform", "min": 10, "max": 14},
        "patterns": ["constant_columns", "constant", "additive", "constant_rows", "multiplicative"],
        "disjoint": "both",
    },
    "overlap": {"plaid": "last", "share": 0.6, "rows": "35%", "columns": "35%", "layout": "chain"},
    "quality": {"missing": 0.005},
}
CROWDED = {
    "seed": 2,
    "dataset": {"rows": 500, "columns": 160, "numeric": {"background": NORMAL}},
    "biclusters": {
        "count": 24,
        "rows": {"distribution": "uniform", "min": 12, "max": 40},
        "columns": {"distribution": "uniform", "min": 5, "max": 12},
        "patterns": ["constant_columns", "additive", "order_preserving"],
    },
    "overlap": {"plaid": "last", "max_layers": 4, "rows": "60%", "columns": "40%"},
}
STUDY = {
    "name": "gallery",
    "replicates": 8,
    "dataset": {"rows": 150, "columns": 30, "numeric": {"decimals": 1, "background": NORMAL}},
    "biclusters": {"count": 2, "rows": 30, "columns": 6, "range": [45, 60], "disjoint": "both"},
    "grid": {"quality.jitter": [0, 10, 20, 30]},
    "algorithms": {
        **{name: {"use": name} for name in ("coherent", "isa")},
        **{name: {"use": name, "params": {"count": "{count}"}} for name in ("las", "plaid", "cheng-church")},
    },
}
PATTERNS = {
    "constant": {"rows": "constant", "columns": "constant"},
    "constant-columns": {"rows": "constant", "columns": "none"},
    "constant-rows": {"rows": "none", "columns": "constant"},
    "additive": {"rows": "additive", "columns": "additive"},
    "constant-additive": {"rows": "constant", "columns": "additive"},
    "additive-constant": {"rows": "additive", "columns": "constant"},
    "multiplicative": {"rows": "multiplicative", "columns": "multiplicative"},
    "constant-multiplicative": {"rows": "constant", "columns": "multiplicative"},
    "multiplicative-constant": {"rows": "multiplicative", "columns": "constant"},
    "order-preserving": {"rows": "none", "columns": "order_preserving"},
    "order-preserving-none": {"rows": "order_preserving", "columns": "none"},
    "shift-scale": {"rows": "shift_scale", "columns": "shift_scale"},
}
# Each term's parent, and the share of the first bicluster's rows among its genes.
TERMS = {
    "biological process": (None, 0),
    "cell cycle": ("biological process", 0.1),
    "mitosis": ("cell cycle", 0.25),
    "spindle assembly": ("mitosis", 0.3),
    "DNA replication": ("cell cycle", 0.3),
    "metabolism": ("biological process", 0),
    "nucleotide synthesis": ("metabolism", 0.25),
    "lipid synthesis": ("metabolism", 0.05),
    "signalling": ("biological process", 0.05),
}


def save(figure, name):
    """Write a figure as a PNG with a palette, which makes it a third of the size."""
    with styled():
        image = Image.open(io.BytesIO(figure.rendered("png"))).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(IMAGES / f"{name}.png", optimize=True)


def plot(name, kind, dataset, **options):
    save(gbic_cli.plot(kind, dataset, dpi=DPI, **options), name)


def draw_pattern(name, pattern):
    spec = {
        "seed": 4,
        "dataset": {"rows": 6, "columns": 5, "numeric": {"range": [-60, 60], "decimals": 0}},
        "biclusters": {"count": 1, "rows": 6, "columns": 5, "patterns": [pattern]},
    }
    dataset = gbic_cli.generate(spec)
    (close_up,) = close_ups(MatrixView.of(as_matrix(dataset)), as_biclusters(dataset), reorder=False)
    with styled():
        figure = ChartFigure((4.6, 1.8), dpi=110)
        profiles = side_by_side(figure, close_up, (1.3, 1.6), limits=(-60, 60))
        profiles.set(ylim=(-64, 64), yticks=[-50, 0, 50])
    save(figure, f"pattern-{name}")


def write_annotations(folder, dataset, random):
    labels, members = as_matrix(dataset).row_labels, dataset.biclusters[0].rows
    ids = {name: f"EX:{number:04}" for number, name in enumerate(TERMS)}
    sets, stanzas = [], []
    for name, (parent, share) in TERMS.items():
        genes = {*random.choice(members, int(share * len(members)), replace=False), *random.randint(0, len(labels), 8)}
        sets.append("\t".join([ids[name], name, *(labels[gene] for gene in sorted(genes))]))
        stanzas.append(f"[Term]\nid: {ids[name]}\nname: {name}\n" + (f"is_a: {ids[parent]}\n" if parent else ""))
    pairs = [*random.choice(members, (len(members) + 2, 2)), *random.randint(0, len(labels), (900, 2))]
    edges = [f"{labels[one]}\t{labels[two]}\t{random.uniform(0.2, 1):.2f}" for one, two in pairs]
    for name, lines in [("sets.gmt", sets), ("terms.obo", stanzas), ("network.tsv", edges)]:
        (folder / name).write_text("\n".join(lines) + "\n")


def draw_study(folder):
    study = gbic_cli.run(STUDY, folder)
    for kind in ("scores", "ranks", "league"):
        plot(kind, kind, study)


def main():
    IMAGES.mkdir(exist_ok=True)
    for name, pattern in PATTERNS.items():
        draw_pattern(name, pattern)
    overlapping, crowded = gbic_cli.generate(OVERLAPPING), gbic_cli.generate(CROWDED)
    plot("heatmap", "heatmap", overlapping)
    plot("as-written", "heatmap", overlapping, as_written=True)
    plot("found", "heatmap", overlapping, found=gbic_cli.mine("cheng-church", overlapping, count=3, delta=5), fade=True)
    plot("hulls", "hulls", overlapping)
    plot("bicluster", "heatmap", gbic_cli.generate("illustrative/tutorial"), bicluster=2)
    plot("profiles", "profiles", gbic_cli.generate("baseline/real"), top=6)
    plot("layout", "layout", crowded, top=12)
    plot("graph", "graph", crowded, link="cells")
    plot("bubbles", "bubbles", crowded, colour="asr")
    plot("mountains", "mountains", crowded)
    plot("surface", "surface", overlapping)
    plot("forestogram", "forestogram", overlapping, cut=20)
    plot("flows", "flows", crowded)
    plot("furby", "furby", crowded, top=12)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_annotations(folder, crowded, np.random.RandomState(1))
        plot("network", "network", crowded, bicluster=0, network=folder / "network.tsv")
        plot("enrichment", "enrichment", crowded, bicluster=0, sets=folder / "sets.gmt", ontology=folder / "terms.obo")
        plot("integrated", "integrated", crowded, top=8, network=folder / "network.tsv", sets=folder / "sets.gmt")
        draw_study(folder)


if __name__ == "__main__":
    main()
