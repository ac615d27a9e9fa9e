"""`gbic plot`, judged by the files that it writes and the figures that it returns."""

import inspect
import json
import re
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from PIL import Image
from scipy.stats import hypergeom

import gbic_cli
from gbic_cli.plots import source
from gbic_cli.plots.colours import MISSING, ColourScale, symbol_colours
from gbic_cli.plots.kinds.maps import interactions_between
from gbic_cli.plots.registry import PLOT_KINDS

AWKWARD = "<script>$\\x$&"
BICLUSTERS = [([0, 2, 4, 6], [1, 3, 5]), ([4, 6, 7, 9, 11], [0, 3, 5, 6]), ([1, 3], [2, 7])]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = [AWKWARD, *(f"g{row}" for row in range(1, 12))]
    frame = pd.DataFrame(np.random.RandomState(0).normal(size=(12, 6)).round(2), labels, list("abcdef"))
    frame[["s", "t"]] = np.random.RandomState(1).choice(["low", "mid", "top"], (12, 2))
    frame.iloc[2, 3] = np.nan
    frame.to_csv("data.tsv", sep="\t", index_label="gene")
    (tmp_path / "found.json").write_text(json.dumps({"biclusters": [{"rows": r, "columns": c} for r, c in BICLUSTERS]}))
    (tmp_path / "edges.tsv").write_text("g2\tg4\t0.75\ng4\tg6\t0.5\ng6\tg7\t1\ng1\tg9\t1\n")
    (tmp_path / "sets.gmt").write_text("GO:0001\tleaf\tg2\tg4\tg6\nGO:0002\ttwig\tg1\tg3\tg5\tg6\tg7\tg8\tg9\n")
    (tmp_path / "terms.obo").write_text(
        "[Term]\nid: GO:0001\nname: leaf\nis_a: GO:0003\n\n[Term]\nid: GO:0002\nname: twig\nis_a: GO:0003\n\n"
        "[Term]\nid: GO:0003\nname: trunk\n"
    )
    return tmp_path


def texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def colour_at(figure, path, x, y):
    across, up = figure.axes[0].transData.transform((x, y))
    image = np.asarray(Image.open(path).convert("RGB"))
    return tuple(image[int(len(image) - up), int(across)])


def profile_lines(figure):
    return np.array([path.vertices[:, 1] for path in figure.axes[0].findobj(LineCollection)[-1].get_paths()])


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("heatmap", {"BC1", "BC2", "BC3", "Value", "Missing", "“low”", "“top”", "Rows, reordered", AWKWARD}),
        ("heatmap --as-written --title $\\x$", {"BC1", "Rows", "Columns", "$\\x$"}),
        ("heatmap --bicluster 1", {"Bicluster BC1: 4 × 3", AWKWARD, "g6", "b", "0.4"}),
        ("heatmap --found found.json --fade", {"Planted", "Found"}),
        ("layout", {"BC1", "BC2", "BC3", "9 rows of biclusters, with 0 repeats"}),
        ("profiles", {"Bicluster BC2: 5 × 4", "Other rows", "Symbol", "mid"}),
        ("graph --link cells", {"BC3", "4 shared cells", "Virtual error"}),
        ("graph --network edges.tsv --colour msr", {"1 interaction", "3 interactions", "MSR"}),
        ("hulls", {"BC1", "BC3", "Row", "Column", "g11"}),
        ("network --bicluster bc1 --network edges.tsv", {"g2", "g4", "g6", "0.75", "0.5"}),
        ("bubbles --top 2", {"BC1", "BC2"}),
        ("enrichment --sets sets.gmt --ontology terms.obo", {"leaf", "3 of 3 in BC1", "trunk (GO:0003)"}),
    ],
)
def test_each_kind_names_what_it_shows(gbic, files, words, shown):
    kind, *options = words.split()
    done = gbic("plot", kind, "data.tsv", "found.json", "-o", "new/plot.svg", "--dpi", 60, *options)
    assert done.status == 0, done.err
    assert shown <= set(texts(files / "new/plot.svg"))


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_the_same_plot_gives_the_same_bytes_and_replaces_only_our_own_file(gbic, files, ending, start):
    output = files / f"plot.{ending}"
    words = ("plot", "heatmap", "data.tsv", "found.json", "-o", output, "--dpi", 60)
    gbic(*words)
    first = output.read_bytes()
    assert first.startswith(start)
    assert (gbic(*words).status, output.read_bytes()) == (0, first)
    output.write_text("a photograph")
    assert (gbic(*words).status, output.read_text()) == (2, "a photograph")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("pie found.json", "Choose from heatmap, layout"),
        ("heatmap found.json -o data.tsv", "ends in .png or .svg or .pdf"),
        ("heatmap found.json --bicluster 0", "The names are: BC1, BC2, BC3"),
        ("graph found.json --found found.json", "--found does not apply to graph"),
        ("graph found.json --colour beauty", "is no measure"),
        ("network found.json", "needs --network"),
        ("hulls found.json --top 0", "--top must be from 1"),
        ("heatmap --size 40 40 --dpi 1200", "pixels"),
        ("heatmap --limits 2 1", "lower end"),
        ("profiles found.json --size 2 2", "Raise --size"),
        ("layout", "no bicluster to draw"),
    ],
)
def test_bad_input_is_refused_with_a_way_out(gbic, files, words, message):
    kind, *rest = words.split()
    done = gbic("plot", kind, "data.tsv", "-o", "plot.png", *rest)
    assert done.status == 2
    assert message in done.err
    assert not (files / "plot.png").exists()


@pytest.mark.parametrize("options", [{}, {"top": 4}, {"top": 4, "as_written": True}])
def test_each_marked_planted_bicluster_has_its_match_marked(options, monkeypatch):
    random, marked = np.random.default_rng(0), []
    planted = [(random.permutation(300)[:20], random.permutation(40)[:8]) for _ in range(40)]
    for name in ("draw_outlines", "draw_lanes"):
        monkeypatch.setattr(f"gbic_cli.plots.charts.heatmap.{name}", lambda *given: marked.extend(given[3]))
    gbic_cli.plot("heatmap", random.random((300, 40)), planted, found=planted[:1:-1], dpi=30, **options)
    first, second = ([each.rows.tolist() for each in layer] for layer, _ in marked)
    assert 3 <= len(first) < 40
    assert second == first[2:]


def test_a_figure_that_the_user_saves_keeps_its_text(tmp_path):
    named = gbic_cli.Bicluster(np.arange(2), np.arange(2), AWKWARD)
    gbic_cli.plot("heatmap", np.eye(3), [named], dpi=30).savefig(tmp_path / "own.svg")
    assert AWKWARD in texts(tmp_path / "own.svg")


def test_lagged_biclusters_are_linked_by_their_own_cells_and_say_how_they_are_drawn():
    # The second has the same cell as the first in row 0 alone, though it starts from the same column in every row.
    lagged = [gbic_cli.Bicluster(np.arange(3), np.arange(1), "", {"lags": lags}) for lags in ([0, 1, 2], [0, 2, 1])]
    assert "1 shared cell" in gbic_cli.plot("graph", np.eye(3), lagged, link="cells").key
    assert "spans all its lags" in gbic_cli.plot("heatmap", np.eye(3), lagged).notes[-1]
    assert "brought into line" in gbic_cli.plot("profiles", np.eye(3), lagged[:1]).notes[0]


def test_pixels_have_their_cells_colours(tmp_path):
    frame = pd.DataFrame({"number": [-4, 4, np.nan], "symbol": ["b", None, "a"]})
    figure = gbic_cli.plot("heatmap", frame, output=tmp_path / "plot.png", dpi=50)
    colours = [[colour_at(figure, tmp_path / "plot.png", x + 0.5, y + 0.5) for x in range(2)] for y in range(3)]
    expected = [["#053061", "#27408B"], ["#67001F", MISSING], [MISSING, "#EEF1F6"]]
    assert np.array(colours) == pytest.approx(255 * np.array([list(map(to_rgb, row)) for row in expected]), abs=1.01)


def test_no_value_looks_missing():
    ramps = [ColourScale(*ends).colours.to_rgba(np.linspace(*ends, 99))[:, :3] for ends in [(-1, 1), (0, 1), (-2, -1)]]
    colours = np.vstack([*ramps, symbol_colours(2), symbol_colours(99)])
    assert np.abs(colours - to_rgb(MISSING)).max(axis=1).min() > 0.12


def test_outlines_enclose_exactly_the_cells_of_their_biclusters():
    values = np.arange(96.0).reshape(12, 8)
    found = [([0, 1, 2, 7], [0, 1, 2]), ([0, 9, 10], [1, 7])]
    figure = gbic_cli.plot("heatmap", values, BICLUSTERS, found=found)
    axes = figure.axes[0]
    rows, columns = ([int(t.get_text()[1:]) for t in axis.get_ticklabels()] for axis in (axes.yaxis, axes.xaxis))
    for outlines, biclusters in zip(axes.findobj(PolyCollection)[1::2], [BICLUSTERS, found], strict=True):
        boxes = [path.get_extents().extents.astype(int) for path in outlines.get_paths()]
        enclosed = [(r, c) for left, top, right, end in boxes for r in rows[top:end] for c in columns[left:right]]
        assert sorted(enclosed) == sorted((r, c) for own, across in biclusters for r in own for c in across)


def test_a_streamed_matrix_gives_the_picture_of_one_in_memory(files, monkeypatch):
    kinds = ["heatmap", "profiles", "bubbles"]
    held = [gbic_cli.plot(kind, "data.tsv", "found.json", dpi=40).rendered("png") for kind in kinds]
    monkeypatch.setattr(source, "MAX_CELLS_HELD", 10)
    monkeypatch.setattr(source, "BLOCK_CELLS", 20)
    assert [gbic_cli.plot(kind, "data.tsv", "found.json", dpi=40).rendered("png") for kind in kinds] == held


def test_profiles_rise_for_an_order_and_keep_time_for_adjacent_columns():
    spec = {
        "dataset": {"rows": 40, "columns": 30},
        "biclusters": {"count": 1, "rows": 10, "columns": 6},
    }
    spec["biclusters"]["patterns"] = [{"rows": "none", "columns": "order_preserving", "reversed": 0.3}]
    steps = np.diff(profile_lines(gbic_cli.plot("profiles", gbic_cli.generate(spec))))
    assert ((steps > 0).all(axis=1).sum(), (steps < 0).all(axis=1).sum()) == (7, 3)
    spec["biclusters"]["contiguous"] = True
    dataset = gbic_cli.generate(spec)
    (bicluster,) = dataset.biclusters
    cells = dataset.matrix.values[np.ix_(bicluster.rows, bicluster.columns)]
    assert sorted(profile_lines(gbic_cli.plot("profiles", dataset)).tolist()) == sorted(cells.tolist())


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_discs_show_their_measure_in_any_unit_and_not_its_rounding_error(unit):
    values = np.random.RandomState(0).uniform(size=(4, 3)) * unit
    values[:2] = np.add.outer([0.1, 0.7], [0.2, 0.3, 0.9]) * unit
    residues = values[2:] - values[2:].mean(0) - values[2:].mean(1)[:, None] + values[2:].mean()
    figure = gbic_cli.plot("bubbles", values, [([0, 1], [0, 1, 2]), ([2, 3], [0, 1, 2])], colour="msr")
    (discs,) = figure.axes[0].findobj(EllipseCollection)
    assert discs.get_array().tolist() == pytest.approx([0, (residues**2).mean()], abs=0, rel=1e-6)


def test_biclusters_can_be_named_by_any_iterable():
    figure = gbic_cli.plot("profiles", np.eye(12, 8), BICLUSTERS, bicluster=iter([3, 1]))
    assert [axes.get_title("left") for axes in figure.axes] == ["Bicluster BC3: 2 × 2", "Bicluster BC1: 4 × 3"]


def test_the_help_the_function_and_the_manual_follow_the_table_of_kinds(gbic):
    manual = (Path(__file__).parents[2] / "docs" / "plots.md").read_text(encoding="utf-8")
    shown = gbic("plot", "--help").out
    for name, kind in PLOT_KINDS.items():
        flags = {f"--{option.replace('_', '-')}" for option in kind.options}
        assert all(word in shown for word in [f"{name}:", *flags])
        assert set(kind.options) <= set(inspect.signature(gbic_cli.plot).parameters)
        assert f'"{name}"' in gbic_cli.plot.__doc__
        (row,) = re.findall(rf"^\| `{name}` \|.*", manual, re.MULTILINE)
        *_, options, default_top, max_top, _ = row.split("|")
        assert set(re.findall(r"--[a-z-]+", options)) == flags - {"--top"}
        assert [int(re.search(r"\d+", top)[0]) for top in (default_top, max_top)] == [kind.default_top, kind.max_top]


def test_interactions_are_counted_once(tmp_path):
    random = np.random.RandomState(0)
    edges = [pair for pair in combinations(range(15), 2) if random.rand() < 0.3]
    (tmp_path / "edges.tsv").write_text("".join(f"x{one}\tx{two}\n" for one, two in edges))
    sets = [np.unique(random.randint(0, 15, 7)) for _ in range(4)]
    biclusters = [gbic_cli.Bicluster(rows, np.arange(2)) for rows in sets]
    counts = interactions_between(tmp_path / "edges.tsv", source.MatrixView.open(np.zeros((15, 2))), biclusters)
    brute = [[sum((u in a and v in b) or (v in a and u in b) for u, v in edges) for b in sets] for a in sets]
    assert counts.tolist() == brute


def test_bars_are_corrected_hypergeometric_p_values(files):
    figure = gbic_cli.plot(
        "enrichment", "data.tsv", "found.json", bicluster=1, sets="sets.gmt", correction="bonferroni"
    )
    expected = [-np.log10(2 * hypergeom.sf(2, 12, 3, 4)), 0]
    assert [bar.get_width() for bar in figure.axes[0].patches] == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["heatmap", "layout", "profiles", "graph", "hulls", "bubbles"])
@pytest.mark.filterwarnings("error")
def test_degenerate_input_still_draws(kind, tmp_path):
    values = np.array([[np.nan, 1.0], [np.nan, 1.0]])
    biclusters = [([0], [0]), ([], [1]), ([0, 1], [1]), ([0, 1], [1])]
    figure = gbic_cli.plot(kind, values, biclusters, tmp_path / "plot.svg", dpi=60)
    assert "Left out: 1 bicluster without a cell." in figure.notes
    assert "nan" not in re.sub(r'base64,[^"]*', "", (tmp_path / "plot.svg").read_text())


def test_a_tangled_real_solution_says_how_much_is_marked(gbic, reference_data, tmp_path):
    folder = reference_data / "dlblc"
    done = gbic(
        "plot", "heatmap", folder / "dlblc.csv", folder / "Constant.txt", "-o", tmp_path / "plot.svg", "--dpi", 60
    )
    marked = int(re.search(r"The first (\d+) of 52 biclusters are marked", done.err)[1])
    assert {text for text in texts(tmp_path / "plot.svg") if text.startswith("BC")} == {
        f"BC{n + 1}" for n in range(marked)
    }
