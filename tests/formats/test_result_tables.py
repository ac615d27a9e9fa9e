"""Results that are tables: masks, scores and labelled submatrices."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from gbic_cli import InputError, read_biclusters

DATA = pd.DataFrame(np.zeros((5, 4)), ["TP53", "MYC", "E2F1", "HLA-A", "RB1"], list("abcd"))
ROWS = np.array([[1, 0, 0, 1, 0], [0, 1, 1, 0, 1], [0, 0, 0, 0, 1]])
COLUMNS = np.array([[0, 1, 1, 0], [1, 0, 0, 0], [1, 1, 0, 1]])
EXPECTED = [([0, 3], [1, 2]), ([1, 2, 4], [0]), ([4], [0, 1, 3])]


def members(path, matrix=DATA, **options):
    return [(each.rows.tolist(), each.columns.tolist()) for each in read_biclusters(path, matrix, **options)]


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("kind", [bool, int, float])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
def test_masks_with_or_without_names(tmp_path, count, kind, header, index):
    rows, columns = (pd.DataFrame(each[:count].astype(kind)) for each in (ROWS, COLUMNS))
    for tables in (
        {"a_rows.csv": rows, "a_columns.csv": columns},
        {"bRowxNumber.csv": rows.T, "bNumberxCol.csv": columns},
        {"c.cols.tsv": columns.T.set_axis(DATA.columns), "c.rows.tsv": rows.T.set_axis(DATA.index)},
    ):
        for name, table in tables.items():
            table.to_csv(tmp_path / name, header=header, index=index, sep="\t" if "tsv" in name else ",")
        assert members(tmp_path / name) == EXPECTED[:count], name


@pytest.mark.parametrize(
    ("rows", "columns", "expected"),
    [
        ('"","V1"\n"1",TRUE\n"2",TRUE\n"3",FALSE\n', '"","V1"\n"1",FALSE\n"2",TRUE\n', [([0, 1], [1])]),
        ('"V1"\n"1" TRUE\n"2" FALSE\n"3" TRUE\n', '"V1" "V2"\n"1" FALSE TRUE\n', [([0, 2], [1])]),
        *((text, text, []) for text in ('"","V1"\n"1",NA\n', '"V1"\nNA\n', "NA\n")),
        ('""\n"1"\n"2"\n"3"\n', '"","V1","V2"\n', []),
    ],
)
def test_the_lone_and_empty_results_of_r(tmp_path, rows, columns, expected):
    (tmp_path / "RowxNumber.csv").write_text(rows)
    (tmp_path / "NumberxCol.csv").write_text(columns)
    assert members(tmp_path / "RowxNumber.csv", None) == members(tmp_path / "NumberxCol.csv", (3, 2)) == expected


def test_matlab_variables_and_structs(tmp_path):
    for variables in (
        {"rows": ROWS.astype(bool), "cols": csc_array(COLUMNS.astype(float))},
        {"data": DATA.to_numpy(), "result": {"RowxNum": ROWS.T, "NumxCol": COLUMNS, "ClusterNo": 3}},
    ):
        savemat(tmp_path / "r.mat", variables)
        assert members(tmp_path / "r.mat") == EXPECTED
    (tmp_path / "r.mat").write_bytes((tmp_path / "r.mat").read_bytes()[:200])
    with pytest.raises(InputError, match=r"r\.mat: it cannot be read as a MATLAB file"):
        members(tmp_path / "r.mat")


def test_the_scores_of_isa_are_weights_and_follow_their_names(tmp_path):
    rows, columns = ROWS.T * [0.5, -1, 0.25], COLUMNS.T * [1, 0.75, -0.5]
    pd.DataFrame(rows, DATA.index)[::-1].to_csv(tmp_path / "isa_rows.csv", sep=";", decimal=",")
    pd.DataFrame(columns).to_csv(tmp_path / "isa_columns.csv")
    found = read_biclusters(tmp_path / "isa_rows.csv", DATA)
    assert members(tmp_path / "isa_rows.csv") == EXPECTED
    assert [each.row_weights.tolist() for each in found] == rows.T.tolist()
    assert [each.column_weights.tolist() for each in found] == columns.T.tolist()


def test_names_in_another_order_are_refused_if_one_was_rewritten(tmp_path):
    rows = pd.DataFrame(ROWS.T, DATA.index.str.replace("-", "."))
    pd.DataFrame(COLUMNS.T).to_csv(tmp_path / "columns.csv")
    rows.to_csv(tmp_path / "rows.csv")
    assert members(tmp_path / "rows.csv") == EXPECTED
    rows[::-1].to_csv(tmp_path / "rows.csv")
    with pytest.raises(InputError, match=r"another order.*'HLA\.A'"):
        members(tmp_path / "rows.csv")


def test_numbered_biclusters_are_not_taken_for_the_numbered_rows_of_a_square_matrix(tmp_path):
    square = pd.DataFrame(np.zeros((5, 5)), [*"12345"], [*"12345"])
    for name in ("rows.csv", "columns.csv"):
        pd.DataFrame(ROWS.T, square.index, [1, 2, 3]).to_csv(tmp_path / name)
    assert members(tmp_path / "rows.csv", square) == [(rows, rows) for rows, _ in EXPECTED]


def test_fabia_takes_the_thresholds_of_extract_bic(tmp_path):
    rng = np.random.default_rng(0)
    loadings, factors = rng.laplace(size=(40, 3)) ** 3, rng.normal(size=(3, 20))
    threshold = np.sqrt(np.mean([np.outer(*pair) ** 2 for pair in zip(loadings.T, factors, strict=True)])) / 0.5
    expected = []
    for genes, samples in zip(loadings.T, factors, strict=True):
        side = max(samples > 0.5, samples < -0.5, key=lambda chosen: abs(samples[chosen]).sum())
        expected.append((np.flatnonzero(abs(genes) > threshold).tolist(), np.flatnonzero(side).tolist()))
    np.savetxt(tmp_path / "f_L.txt", loadings)
    np.savetxt(tmp_path / "f_Z.txt", factors)
    np.savez(tmp_path / "f.npz", rows=loadings, columns=factors)
    assert members(tmp_path / "f_L.txt", None) == members(tmp_path / "f.npz", (40, 20), format="fabia") == expected
    assert any(rows for rows, _ in expected)
    with pytest.raises(InputError, match="none of its scores is 0"):
        members(tmp_path / "f.npz", None)


@pytest.mark.parametrize(
    ("rows", "matrix", "complaint"),
    [
        ("1,0,0,1,0\n0,1,x,0,1\n", DATA, r"rows\.csv, line 2"),
        ("1,0,0,1,0\n0,1,1\n", DATA, r"rows\.csv, line 2"),
        ("1,0,0,1,0\n0,1,1,0,1\nNA,1,1,0,1\n", DATA, r"rows\.csv, line 3"),
        ("", DATA, "one of its two tables is empty"),
        ("1,0,0,1,0\n" * 3, DATA, "the same number of biclusters"),
        ("1,0,0,1,0\n0,1,1,0,1\n", DATA.T, "neither is transposed"),
    ],
)
def test_faulty_tables_are_refused(tmp_path, rows, matrix, complaint):
    (tmp_path / "rows.csv").write_text(rows)
    (tmp_path / "columns.csv").write_text("0,1,1,0\n1,0,0,0\n")
    with pytest.raises(InputError, match=complaint):
        members(tmp_path / "rows.csv", matrix)


EBIC = "BC0 [2 x 2]\nRows/Columns\tb\tc\nTP53\t1\t2\nHLA-A\t3\t4\n\n\nBC1 [1 x 1]\nRows/Columns\ta\nMYC\t5\n\n"


@pytest.mark.parametrize(
    "text",
    [
        EBIC,
        ",b,c\nTP53,1,\nHLA-A,3,4\n\n,a\nMYC,5\n",
        "Bicluster 1\ngene b c\nTP53 1 2\nHLA-A 3 4\nBicluster 2\ngene a\nMYC 5\n",
        "[[1]]\n      b c\nTP53  1 2\nHLA-A 3 4\n\n[[2]]\n    a\nMYC 5\n\n",
        "CC\n2,2\nTP53,HLA-A\nb,c\n1,1\nMYC\na\n",
    ],
)
def test_labelled_submatrices_and_biclust_with_commas(tmp_path, text):
    (tmp_path / "result.txt").write_text(text)
    assert members(tmp_path / "result.txt") == [([0, 3], [1, 2]), ([1], [0])]


@pytest.mark.parametrize(
    ("text", "format", "complaint"),
    [
        (EBIC.replace("HLA-A\t3\t4\n", ""), None, r"line 1: BC0 \[2 x 2\] is followed by 1 x 2"),
        (EBIC, "ebic", "line 1"),
        (DATA.to_csv(), None, "no biclusters in a format"),
    ],
)
def test_faulty_submatrices_are_refused(tmp_path, text, format, complaint):
    (tmp_path / "result.txt").write_text(text)
    with pytest.raises(InputError, match=complaint):
        members(tmp_path / "result.txt", format=format)
