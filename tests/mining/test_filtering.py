import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gbic_cli
from gbic_cli import InputError
from gbic_cli.mining import bitsets, ccc, filtering
from gbic_cli.mining.selection import dissimilar

DATA = pd.DataFrame(np.zeros((6, 5)), ["TP53", "=1+1", 'a "b", c', "é", "E", "F"], list("vwxyz"))
members = st.sets(st.integers(0, 4)).map(sorted)


def listed(biclusters):
    return [(each.rows.tolist(), each.columns.tolist()) for each in biclusters]


@given(st.lists(st.tuples(members, members), max_size=9), st.sampled_from([0, 25, 30, 50, 100]), st.integers(1, 9))
def test_overlap_and_top_equal_brute_force(found, percent, top):
    kept = []
    for rows, columns in sorted(found, key=lambda pair: -len(pair[0]) * len(pair[1])):
        cells = set(product(rows, columns))
        if cells and all(100 * len(cells & set(product(*other))) <= percent * len(cells) for other in kept):
            kept.append((rows, columns))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(filtering, "BATCH", 3)
        assert listed(gbic_cli.filter(np.zeros((6, 6)), found, overlap=f"{percent}%", top=top)) == kept[:top]


@pytest.mark.parametrize(("overlap", "count"), [(0.58, 2), (0.57, 1)])
def test_bimax_and_filter_agree_at_the_limit(overlap, count):
    blocks = [(range(50), [0]), (range(21, 71), [0])]  # They share 29 of 50 cells, and 0.58 × 50 is under 29 in floats.
    assert len(gbic_cli.filter(np.zeros((71, 1)), blocks, overlap=overlap)) == count
    rows, columns = (
        bitsets.pack(np.array([np.isin(range(71), each) for each in axis])) for axis in zip(*blocks, strict=True)
    )
    assert len(list(dissimilar(rows, columns, overlap))) == count


@pytest.mark.parametrize(("overlap", "admitted"), [(0.58, True), (0.57, False)])
def test_ccc_keeps_a_bicluster_at_the_limit(overlap, admitted):
    kept, (whole, part) = ccc._Kept(50), (bitsets.pack(np.arange(50)[None] < height) for height in (50, 29))
    assert kept.admit(whole, 0, 1, overlap)
    assert kept.admit(part, 0, 1, overlap) == admitted


@pytest.mark.parametrize(("overlap", "count"), [(0.3, 1), (0.4, 2)])
def test_lagged_biclusters_overlap_by_the_cells_that_they_hold(overlap, count):
    found = [{"rows": [0, 1, 2], "columns": [0, 1], "lags": [0, 3, 3]}, {"rows": [0, 1, 2], "columns": [0, 1]}]
    assert len(gbic_cli.filter(DATA, found, overlap=overlap)) == count


def test_sizes_and_significance():
    planted = {"count": 1, "rows": 20, "columns": 6, "patterns": ["additive"]}
    dataset = gbic_cli.generate({"dataset": {"rows": 100, "columns": 20}, "biclusters": planted})
    found = [(range(30), range(3)), *listed(dataset.biclusters), (range(5), range(9))]
    for criteria, names in (
        ({"max_p": 0.05}, ["BC2"]),
        ({"min_rows": 20}, ["BC1", "BC2"]),
        ({"min_columns": 7}, ["BC3"]),
    ):
        assert [each.name for each in gbic_cli.filter(dataset, found, **criteria)] == names


def test_thresholds_add_and_drop_members():
    found = [
        {"rows": [0, 1], "columns": [0], "row_weights": [0.9, -0.6, 0.3, 0, 0, 0], "column_weights": [1, -0.5, 0, 0, 0]}
    ]
    assert listed(gbic_cli.filter(DATA, found, row_threshold=0.7)) == [([0], [0])]
    assert listed(gbic_cli.filter(DATA, found, row_threshold=0.2, column_threshold=0)) == [([0, 1, 2], [0, 1])]
    assert listed(gbic_cli.filter(DATA, found, row_sign="positive")) == [([0], [0])]
    assert listed(gbic_cli.filter(DATA, found, column_threshold=0, column_sign="negative")) == [([0, 1], [1])]
    assert gbic_cli.filter(DATA, found, row_threshold=1) == []
    with pytest.raises(InputError, match="no row weights"):
        gbic_cli.filter(DATA, [([0], [0])], row_threshold=1)


def test_the_command_writes_members_by_name(gbic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.to_csv("m.csv")
    expected = [([0, 1, 2], [1, 2]), ([3], [4])]
    found = [{"name": "B", "rows": rows, "columns": columns} for rows, columns in [([0], [1]), *expected]]
    (tmp_path / "all.json").write_text(json.dumps({"biclusters": found}))
    for name in ("k.json", "k.tsv", "k.gmt"):
        assert f"{name}: 2 biclusters, of 3" in gbic("filter", "m.csv", "all.json", "--overlap", "25%", "-o", name).err
    first = json.loads((tmp_path / "k.json").read_text())["biclusters"][0]
    assert (first["row_labels"], first["column_labels"]) == (list(DATA.index[:3]), ["w", "x"])
    assert (tmp_path / "k.gmt").read_text("utf-8") == 'B\tw, x\tTP53\t=1+1\ta "b", c\nB.2\tz\té\n'
    table = pd.read_csv("k.tsv", sep="\t")
    assert table["label"].tolist() == ["TP53", "'=1+1", 'a "b", c', "w", "x", "é", "z"]
    assert listed(gbic_cli.read_biclusters("k.tsv", DATA)) == listed(gbic_cli.read_biclusters("k.json")) == expected
    assert listed(gbic_cli.read_biclusters("k.tsv", DATA[::-1])) == [([3, 4, 5], [1, 2]), ([2], [4])]
    assert "0.25 or 25%" in gbic("filter", "m.csv", "all.json", "--overlap", "25").err


def test_what_was_found_among_some_rows_is_placed_among_all(tmp_path):
    path = gbic_cli.write_biclusters(tmp_path / "f.json", [([0, 2], [1])], DATA.iloc[[1, 4, 5]])
    (found,) = gbic_cli.read_biclusters(path, DATA)
    assert (found.rows.tolist(), found.columns.tolist(), found.details) == ([1, 5], [1], {})
    assert listed(gbic_cli.read_biclusters(path, np.zeros((3, 5)))) == [([0, 2], [1])]
    with pytest.raises(InputError, match="in another order"):
        gbic_cli.read_biclusters(path, DATA.iloc[[5, 4, 1]])
    with pytest.raises(InputError, match="is for a matrix of 3 × 5"):
        gbic_cli.read_biclusters(path, np.zeros((6, 5)))


def test_the_manual_takes_dlblc_to_gene_lists_and_a_figure(gbic, reference_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(reference_data / "dlblc/dlblc.csv", tmp_path)
    page = (Path(__file__).parents[2] / "docs/preparing.md").read_text("utf-8")
    for line in page.split("```bash\n")[1].split("```")[0].splitlines():
        assert gbic(*line.split()[1:]).status == 0, line
    gene_lists = [set(line.split("\t")[2:]) for line in Path("genes.gmt").read_text().splitlines()]
    assert len(gene_lists) == 5 and any({"CD2", "CD3D", "CD3E", "CD3G"} <= genes for genes in gene_lists)
    assert Path("heatmap.png").read_bytes().startswith(b"\x89PNG")
