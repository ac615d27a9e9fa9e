"""The plain tables that are ambiguous, the options that settle them, and the line that says what was read."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from gbic_cli import InputError, read_matrix
from gbic_cli.formats.matrices.read import read_labels

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(7, 2, (12, 6)).round(3), [f"GN{n}" for n in range(12)], [*"abcdef"])
IDS = RNG.permutation(9000)[:12]


def saved(folder, text, name="m.csv"):
    (folder / name).write_text(text)
    return folder / name


def beside(frame, name, cells, at=0):
    frame = frame.copy()
    frame.insert(at, name, cells)
    return frame


@pytest.mark.parametrize(
    ("text", "advice", "options"),
    [
        (FRAME.to_csv(header=[0, 0.5, 1, 2, 4, 8], index_label="Time"), "header=True", {"header": True}),
        (FRAME.to_csv(header=[0, 0.5, 1, 2, 4, 8], index_label="ORF1"), "header=True", {"header": True}),
        (FRAME.to_csv(header=[0, 1.5, 0, 1.5, 0, 1.5], index_label="dose"), "header=True", {"header": True}),
        (FRAME.to_csv(header=[0, 0, 1, 1, 2, 2]), "header=True", {"header": True}),
        (beside(FRAME, "Entrez_Gene_Id", IDS).to_csv(), "`drop_column`", {"drop_column": "entrez_gene_id"}),
        (beside(FRAME, "GI", IDS).to_csv(), "`drop_column` 'GI'", {"drop_column": 2}),
        (beside(FRAME, "GI", IDS).to_csv(header=False), "`drop_column` 2", {"drop_column": ["2"]}),
        (beside(FRAME, "Length", IDS, 3).to_csv(), "`drop_column` 'Length'", {"drop_column": "Length"}),
        (beside(FRAME, "alias", [*"ABCDEFGHIJKK"], 6).to_csv(), "`drop_column` 'alias'", {"drop_column": "alias"}),
        (FRAME.reset_index(names="gene").to_csv(), "`label_column` 'gene'", {"label_column": "gene"}),
        (FRAME.reset_index(names="gene").to_csv(), "`label_column` 'gene'", {"drop_column": 1}),
        (FRAME.assign(gene=FRAME.index).to_csv(index=False), "`label_column` 'gene'", {"label_column": 7}),
        (FRAME.stack().to_csv(header=False), "long=True", {"long": True}),
        (FRAME.melt(ignore_index=False).to_csv(index_label="gene"), "long=True", {"long": True}),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(tmp_path, text, advice, options):
    path = saved(tmp_path, text)
    with pytest.raises(InputError, match=advice):
        read_matrix(path)
    matrix = read_matrix(path, **options)
    assert_array_equal(matrix.values, FRAME)
    assert matrix.row_labels == read_labels(path, **options).row_labels == [*FRAME.index]


def test_a_header_of_repeated_time_points_is_not_taken_for_a_row_of_counts(tmp_path):
    path = saved(tmp_path, "gene,0,0,15,15\nTP53,3,9,12,20\nMYC,7,0,15,4\nEGFR,1,2,0,8\n")
    with pytest.raises(InputError, match="header=True or header=False"):
        read_matrix(path)
    assert read_matrix(path, header=True).row_labels == ["TP53", "MYC", "EGFR"]


def test_a_long_table_whose_header_ends_in_a_number_is_asked_about(tmp_path):
    path = saved(tmp_path, FRAME.stack().reset_index().to_csv(index=False))
    with pytest.raises(InputError, match="header=True or header=False"):
        read_matrix(path, long=True)
    assert_array_equal(read_matrix(path, long=True, header=True).values, FRAME.to_numpy())


def test_what_only_looks_like_ids_or_a_long_table_can_be_kept(tmp_path):
    assert read_matrix(saved(tmp_path, beside(FRAME, "Length", IDS).to_csv()), row_labels=True).shape == (12, 7)
    grid = "".join(f"{n // 4 + 5},{n % 4},{n % 3}\n" for n in range(12))
    assert read_matrix(saved(tmp_path, grid), long=False).shape == (12, 3)


def test_ratings(tmp_path):
    ratings = np.where(RNG.random((30, 25)) < 0.3, RNG.integers(1, 6, (30, 25)), np.nan)
    lines = [
        f"{u + 1}\t{i + 1}\t{ratings[u, i]:g}\t88000{u:02}{i:02}\n"
        for u, i in RNG.permutation(np.argwhere(ratings > 0))
    ]
    path = saved(tmp_path, "".join(lines))
    with pytest.raises(InputError, match="long=True"):
        read_matrix(path)
    matrix = read_matrix(path, long=True)
    assert_array_equal(matrix.values, ratings)
    assert matrix.row_labels == [str(user) for user in range(1, 31)]
    np.savetxt(floats := tmp_path / "floats.txt", np.loadtxt(path))
    assert read_matrix(floats, long=True).row_labels == matrix.row_labels
    assert_array_equal(read_matrix(saved(tmp_path, "".join(lines).replace("\t", "::")), long=True).values, ratings)
    user, item, *_ = lines[3].split()
    path = saved(tmp_path, "".join([f"{user}\t{item}\t9\t990000000\n", *lines]))
    assert read_matrix(path, long=True).values[int(user) - 1, int(item) - 1] == 9
    with pytest.raises(InputError, match=f"line 5: row '{user}', column '{item}' has another value on line 1"):
        read_matrix(path, long=True, drop_column=4)


def test_unassigned_reads_are_left_out_whichever_column_holds_the_labels(tmp_path):
    path = saved(tmp_path, "E1\tTP53\t5\nE2\tMYC\t7\n__no_feature\t\t900\n")
    assert read_matrix(path, label_column=2, header=False, row_labels=True).row_labels == ["TP53", "MYC"]


def test_missing_values(tmp_path):
    path = saved(tmp_path, "id,a,b,c\ng1,-1,n.d.,x\ng2,-1.0,2.5,-1\ng3,-10,3,y\ng4,4,n.d.,n.d.\n")
    matrix = read_matrix(path, missing_value=[-1, "n.d."])
    assert_array_equal(matrix.values, [[np.nan, np.nan, 0], [np.nan, 2.5, np.nan], [-10, 3, 1], [4, np.nan, np.nan]])
    assert matrix.alphabet == ("x", "y")
    arff = saved(tmp_path, "@attribute a {x,none,y}\n@data\ny\nnone\nx\n", "m.arff")
    assert_array_equal(read_matrix(arff, missing_value="none").values, [[1], [np.nan], [0]])


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npy"])
def test_the_options_for_every_format_work_together(tmp_path, suffix):
    frame, path = FRAME.mask(FRAME > 9, -999), tmp_path / f"m.{suffix}"
    np.save(path, frame) if suffix == "npy" else getattr(frame, f"to_{suffix}")(path)
    options = {"drop_column": "y1" if suffix == "npy" else "b", "missing_value": -999, "transpose": True}
    matrix = read_matrix(path, **options)
    assert_array_equal(matrix.values, FRAME.mask(FRAME > 9).drop(columns="b").T)
    assert read_labels(path, **options).row_labels == matrix.row_labels
    assert suffix == "npy" or (matrix.row_labels, matrix.column_labels) == ([*"acdef"], [*FRAME.index])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"sheet": "a"}, "`sheet` does not apply"),
        ({"layer": "a"}, "`layer` does not apply"),
        ({"drop_column": "z"}, "no column 'z'. Give one of 'id', 'a', 'b', or a number from 1 to 3"),
        ({"label_column": 0}, "no column 0"),
        ({"drop_column": ["id", "a", "b"]}, "no columns of values"),
        ({"transpose": True}, "numbers and of symbols"),
    ],
)
def test_an_option_that_cannot_be_obeyed_is_refused(tmp_path, options, complaint):
    with pytest.raises(InputError, match=complaint):
        read_matrix(saved(tmp_path, "id,a,b\ng1,1.5,x\ng2,2.5,y\n"), **options)


def test_a_command_says_once_what_it_read_and_left_out(gbic, tmp_path):
    path = saved(tmp_path, beside(FRAME, "Length", IDS).to_csv() + "__no_feature" + ",9" * 7)
    found = saved(tmp_path, '{"shape": [12, 5], "biclusters": [{"rows": [0, 1], "columns": [0, 1]}]}', "b.json")
    words = ["plot", "heatmap", path, found, "-o", tmp_path / "p.svg", "--missing-value", "-1"]
    words += ["--drop-column", "Length", "--drop-column", "f"]
    assert [line for line in gbic(*words).err.splitlines() if "m.csv" in line] == [
        f"{path}: read 12 rows × 5 columns from a table with a header and row labels, with -1 as missing; "
        "left out columns 'Length', 'f'; summary row '__no_feature'"
    ]
    assert gbic("measure", path, found, "-q", *words[-4:]).err == ""


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.floats(-1e9, 1e300) | st.just(np.nan), min_size=3, max_size=3), min_size=1, max_size=5),
    st.sampled_from(["\t", ",", ";", " , "]),
    st.sampled_from(["NA", "?", "null"]),
)
def test_every_float_is_read_exactly(tmp_path_factory, rows, separator, missing):
    lines = [["id", "a", "b", "c"], *(["é", *(repr(cell).replace("nan", missing) for cell in row)] for row in rows)]
    path = tmp_path_factory.getbasetemp() / "floats.txt"
    path.write_text("\n".join(map(separator.join, lines)), encoding="utf-8")
    assert_array_equal(read_matrix(path).values, rows)
