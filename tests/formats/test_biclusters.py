import contextlib
import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import SpectralCoclustering

import gbic_cli
from gbic_cli import InputError, read_biclusters
from gbic_cli.formats import triplet
from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.formats.biclusters.registry import FORMATS
from gbic_cli.formats.matrices.read import Labels
from gbic_cli.formats.matrices.source import DefaultLabels

LABELS = Labels(["TP53", "MYC", "7", "HLA-A"], ["0.5", "t-1", "c"])
EXPECTED = [([0, 3], [1, 2]), ([1, 2], [0])]
SAMPLES = {
    "found": '{"biclusters": [{"rows": [3, 0, 0], "columns": [1, 2]}, {"rows": [1, 2], "columns": [0]}]}',
    "biclustlib": '{"__class__": "Biclustering", "biclusters": [[[0, 3], [1, 2], null], [[1, 2], [0]]]}',
    "gbic-json": '{"biclusters":{"10":{"X":[1,2],"Y":[0]},"2":{"Data":[["1"]],"X":[0,3],"Y":[1,2]}},'
    '"#DatasetRows":4,"#DatasetColumns":3}',
    "gbic-txt": "Number of planted biclusters: 2\n\nBicluster #0 (2, 2)\nRows=[0,3], Columns=[1,2], RowPattern=None\n\n"
    "Bicluster #1 (2, 1)\nRows=[1,2], Columns=[0]\n",
    "bicpams": "ALGORITHM: \nFOUND BICS:#2\n(2,2) X=[TP53,HLA-A] Y=[t-1,c] \n"
    " I=[1] (1,2) Y=[0.5] X=[MYC,7] pvalue=1E-5\n",
    "biclust": "BCCC\n2 2\nTP53 HLA-A\nt.1 c\n2 1\nMYC 7\nX0.5\n",
    "blocks": "# QUBIC\n\nBC000\tS=4\n Genes [2]: TP53 HLA-A \n Conds [2]: t-1 c \n\n"
    "BC001\tS=2\n Genes [2]: MYC 7 \n Conds [1]: 0.5\n",
    "ebic": "#2\nBicluster([0, 3], [1, 2])\nBicluster([1, 2], [0])\n",
    "bibit": "NumOfRows;NumOfColumns;Rows;Columns\n2;2;TP53,HLA-A;t-1, c, \n2;1;MYC,7;0.5\n",
    "unpast": "#seed=1\nid\tgenes\tsamples\tgene_indexes\tsample_indexes\n"
    "0\tHLA-A TP53\tc t-1\t0 3\t1 2\n1\t7 MYC\t0.5\t1 2\t0\n",
}
JULIA = '[{"rows": [1, 4], "cols": [2, 3]}, {"rows": [2, 3], "cols": [1]}]'


def members(biclusters):
    return [(each.rows.tolist(), each.columns.tolist()) for each in biclusters]


@pytest.fixture
def read(tmp_path):
    def from_text(text, matrix=LABELS, **options):
        (tmp_path / "result").unlink(missing_ok=True)  # Some file systems take long to overwrite a file.
        (tmp_path / "result").write_bytes(text.encode())
        return members(read_biclusters(tmp_path / "result", matrix, **options))

    return from_text


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_by_content_by_name_and_from_windows(read, name):
    text = SAMPLES[name]
    assert read(text) == read(text, format=name) == read("\ufeff" + text.replace("\n", "\r\n") + "\r\n") == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"biclusters": []}',
        "BCCC\n0 0\n",
        "FOUND BICS:#0\n",
        "# QUBIC version 2\n",
        "#0\n",
        "#seed=1\n",
        "NumOfRows;NumOfColumns;Rows;Columns\n",
    ],
)
def test_an_empty_result_is_a_result(read, text):
    assert read(text) == []


def test_the_index_base_is_never_guessed(read):
    by_number = "t\n2 2\ng1 g4\nc2 c3\n2 1\ng2 g3\nc1\n"
    for text, matrix in ((JULIA, LABELS), ("[[[1, 4], [2, 3]], [[2, 3], [1]]]", None), (by_number, None)):
        with pytest.raises(InputError, match="index_base"):
            read(text, matrix)
        assert read(text, matrix, index_base=1) == EXPECTED


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (SAMPLES["bibit"].replace("MYC", "MYX"), "no row labelled 'MYX'"),
        (SAMPLES["ebic"].replace("3", "4"), "row 4 of bicluster BC1 is out of range"),
        (SAMPLES["found"].replace("3", "-1"), "row -1 of"),
        (SAMPLES["found"].replace("3", "1.5"), "1.5 is no row position"),
        (SAMPLES["found"].replace("3", "true"), "True is no row position"),
        (SAMPLES["found"][:-5], "not valid JSON"),
        (SAMPLES["found"].replace("{", '{"format": 2, ', 1), "Upgrade"),
        (SAMPLES["bicpams"].replace("#2", "#3"), "announces 3"),
        (SAMPLES["biclust"].replace("MYC ", ""), "line 6"),
        (SAMPLES["blocks"].rpartition(" Conds")[0], "lacks"),
        (SAMPLES["gbic-json"].replace(":4", ":5"), "5 × 3"),
        ("[" * 100_000, "not valid JSON"),
        ("Segmentation fault", "Give `format`"),
    ],
    ids=lambda value: value[:24],
)
def test_nothing_is_dropped_silently(read, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(text)


@pytest.mark.parametrize("format", [name for name in FORMATS if FORMATS[name].is_text])
def test_a_file_in_another_format_is_never_an_empty_result(read, format):
    for text in [*SAMPLES.values(), "BC0 [1 x 1]\nRows/Columns\tc\nMYC\t1\n", "Error: no licence\n"]:
        with contextlib.suppress(InputError):
            assert read(text, format=format)
    assert read("", format=format) == read("[]\n", format=format) == []


def test_the_slots_of_r_biclust(tmp_path):
    def slots(rows, columns):
        (tmp_path / "RowxNumber.csv").write_text(rows)
        (tmp_path / "NumberxCol.csv").write_text(columns)
        return members(read_biclusters(tmp_path / "RowxNumber.csv", format="biclust-slots"))

    assert slots('"","V1"\n"1",TRUE\n"2",FALSE\n"3",TRUE\n', '"","V1","V2"\n"1",FALSE,TRUE\n') == [([0, 2], [1])]
    assert slots(*['"","V1"\n"1",NA\n'] * 2) == read_biclusters(tmp_path / "RowxNumber.csv") == []
    with pytest.raises(InputError, match="line 2: expected a full row"):
        slots('"","V1"\n"1",yes\n"2",no\n', '"","V1","V2"\n"1",no,yes\n')


@given(st.data(), st.integers(3, 7), st.integers(1, 7), st.sampled_from([bool, int, float]), st.sampled_from([None, 1]))
def test_masks_of_any_type_give_their_positions(data, height, width, kind, base):
    masks = st.tuples(*(st.lists(st.booleans(), min_size=size, max_size=size) for size in (height, width)))
    pairs = [(np.array(r, kind), np.array(c, kind)) for r, c in data.draw(st.lists(masks, min_size=1, max_size=3))]
    expected = [tuple([at for at, flag in enumerate(mask) if flag] for mask in pair) for pair in pairs]
    for given_as in (pairs, [(r.tolist(), c.tolist()) for r, c in pairs]):
        assert members(as_biclusters(given_as, (height, width), index_base=base)) == expected


@pytest.mark.parametrize("kind", [bool, int, float])
def test_masks_in_json_and_in_two_tables(read, kind):
    rows, columns = np.array([[1, 0, 0, 1], [0, 1, 1, 0]], kind), np.array([[0, 1, 1], [1, 0, 0]], kind)
    pairs = list(zip(rows.tolist(), columns.tolist(), strict=True))
    assert read(json.dumps(pairs)) == members(as_biclusters((rows, columns), LABELS, index_base=1)) == EXPECTED
    assert read(json.dumps({"biclusters": [{"rows": r, "columns": c} for r, c in pairs]})) == EXPECTED


def test_what_is_no_mask_of_the_matrix():
    assert members(as_biclusters([([0, 1], [0, 1]), ([0], [1, 0])], (2, 2))) == [([0, 1], [0, 1]), ([0], [0, 1])]
    assert as_biclusters([([0, 1, 1, 0, 1], [1, 0, 0])]).shape == (5, 3)
    with pytest.raises(InputError, match="a mask of 6 values for 9 rows"):
        as_biclusters([([1, 0] * 3, [1, 0, 0] * 3)], (9, 6))


def test_the_manual_lists_every_format():
    manual = (Path(__file__).parents[2] / "docs/results.md").read_text()
    assert [
        name for key, format in FORMATS.items() for name in (key, *format.aliases) if f"`{name}`" not in manual
    ] == []


UNNAMED = Labels(DefaultLabels.of("x", 4), DefaultLabels.of("y", 3))


@pytest.mark.parametrize("matrix", [None, UNNAMED, Labels(["x0", "x1", "x2", "x3"], ["y0", "y1", "y2"])])
@pytest.mark.parametrize("columns", ["y1 y2", "col_1 col_2"])
def test_no_index_base_shifts_the_labels_that_count_from_0(read, matrix, columns):
    assert read(f"t\n2 2\nx1 x3\n{columns}\n", matrix, index_base=1) == [([1, 3], [1, 2])]


@pytest.mark.parametrize("matrix", [None, UNNAMED])
def test_unpast_on_a_generated_matrix_of_which_it_dropped_a_row(read, matrix):
    text = "id\tgenes\tsamples\tgene_indexes\tsample_indexes\n0\tx3 x1\ty2\t0 2\t2\n"
    assert read(text, matrix) == [([1, 3], [2])]


@pytest.mark.parametrize("matrix", [None, (4, 3)])
def test_unpasts_indices_do_not_stand_in_for_a_matrix_that_was_not_given(read, matrix):
    with pytest.raises(InputError, match="give the matrix"):
        read(SAMPLES["unpast"], matrix)
    assert read(SAMPLES["unpast"], UNNAMED) == EXPECTED


def test_rows_in_another_order_are_refused_although_one_was_renamed(read):
    found = {"rows": [0, 1], "columns": [0], "row_labels": ["SEPT2", "TP53"]}
    text = json.dumps({"shape": [4, 3], "biclusters": [found]})
    assert read(text, Labels(["2-Sep", "TP53", "a", "b"], LABELS.column_labels)) == [([0, 1], [0])]
    with pytest.raises(InputError, match="in another order"):
        read(text, Labels(["2-Sep", "a", "b", "TP53"], LABELS.column_labels))


def test_lags_come_back_from_every_file_that_we_write(tmp_path):
    planted = {"count": 2, "rows": 6, "columns": 3, "contiguous": True, "lag": 3}
    data = gbic_cli.generate({"dataset": {"rows": 30, "columns": 12}, "biclusters": planted})
    data.write(tmp_path, "d")
    biclusters = [*data.biclusters, gbic_cli.Bicluster(np.array([1]), np.array([2]))]
    lags = [each.lags.tolist() for each in data.biclusters]
    assert any(map(any, lags))
    for name in ("found.json", "members.tsv"):
        gbic_cli.write_biclusters(tmp_path / name, biclusters, data)
        assert read_biclusters(tmp_path / name)[2].lags is None
    for name in ("d_bics.json", "d_bics.txt", "found.json", "members.tsv"):
        assert [each.lags.tolist() for each in read_biclusters(tmp_path / name)[:2]] == lags


def test_accents_match_however_they_are_stored(read):
    assert read("t\n1 1\ne\u0301\n\xe0\n", Labels(["a", "\xe9"], ["a\u0300"])) == [([1], [0])]


@pytest.mark.parametrize("symbol", ["1", "]],", 'a"]]},"1":', "]]}}}"])
@pytest.mark.parametrize("after", [{}, {"note": 1}])
def test_skipping_the_cells_skips_nothing_else(read, symbol, after):
    planted = {str(n): {"X": x, "Y": y, "Data": [[symbol, symbol]], **after} for n, (x, y) in enumerate(EXPECTED)}
    assert (
        read(json.dumps({"#DatasetRows": 4.0, "#DatasetColumns": 3, "biclusters": planted}, separators=",:"))
        == EXPECTED
    )


def test_a_label_of_two_rows_is_refused(read):
    with pytest.raises(InputError, match="several rows labelled 'MYC'"):
        read(SAMPLES["bibit"], Labels([*LABELS.row_labels, "MYC"], LABELS.column_labels))


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_a_result_or_a_clear_error(read, name):
    rng, text = random.Random(0), SAMPLES[name]
    pieces = ["", "\n", "[", "]", "{}", '"', ",", ";", "\t", "-", "0", "9" * 30, "null", "²", "\0", text]
    for _ in range(200):
        start = rng.randrange(len(text))
        with contextlib.suppress(InputError):
            for rows, columns in read(text[:start] + rng.choice(pieces) + text[start + rng.choice([0, 1, 4, 999]) :]):
                assert set(rows) <= set(range(4)) and set(columns) <= set(range(3))


def test_samples_of_other_tools(reference_data):
    folder = reference_data / "results"
    truth, data = folder / "truth.json", folder / "toy_data.tsv"
    for path in folder.glob("bi*"):
        assert gbic_cli.score(truth, path, data)["ce_similarity"] == 1
    for name, count in (("qubic2.blocks", 3), ("sklearn_coclustering.npz", 3), ("unpast.biclusters.tsv", 2)):
        found = members(read_biclusters(folder / name, data))
        assert len(found) == count and found == members(read_biclusters(folder / name))
    blocks = folder / "unibic_narrow_100_10_data1.txt.blocks"
    assert len(read_biclusters(blocks, index_base=0)) == blocks.read_text().count("Genes [")


def test_json_and_txt_of_gbic_agree(reference_data, monkeypatch):
    monkeypatch.setattr(triplet, "CHUNK", 97)
    for path in reference_data.glob("gbic*/**/*_bics.json"):
        document, truth = json.loads(path.read_text()), read_biclusters(path)
        assert members(truth) == members(read_biclusters(path.with_suffix(".txt")))
        assert truth.shape == (document["#DatasetRows"], document["#DatasetColumns"])
        for each in truth if "biclusters" in document else ():
            assert each.details == {
                key: value for key, value in document["biclusters"][each.name].items() if key not in ("X", "Y", "Data")
            }


def test_python_objects(tmp_path):
    data = gbic_cli.generate(
        {"dataset": {"rows": 40, "columns": 20}, "biclusters": {"count": 2, "rows": 6, "columns": 4}}
    )
    data.write(tmp_path, "d")
    masks = data.rows_, data.columns_
    assert read_biclusters(tmp_path / "d_bics.json").settings == data.settings
    for found in (
        data,
        data.biclusters,
        members(data.biclusters),
        masks,
        list(zip(*masks, strict=True)),
        tmp_path / "d_bics.txt",
    ):
        assert set(gbic_cli.score(data, found).values()) == {1}
    model = SpectralCoclustering(2, random_state=0)
    with pytest.raises(InputError, match="Fit it first"):
        gbic_cli.score(data, model)
    model.fit(np.abs(data.values))
    assert gbic_cli.score(data, model) == gbic_cli.score(data, [model.get_indices(0), model.get_indices(1)])
    with pytest.raises(InputError, match="transposed"):
        gbic_cli.measure(data.values.T, model)
    expected = gbic_cli.measure(data)
    for matrix in (data.values, data.matrix, data.to_pandas(), tmp_path / "d_data.tsv"):
        assert gbic_cli.measure(matrix, data) == expected


def test_the_score_command(gbic, tmp_path):
    truth, found = tmp_path / "truth.json", tmp_path / "found.json"
    truth.write_text(SAMPLES["gbic-json"])
    found.write_text(JULIA)
    assert gbic("score", truth, found).status == 2
    table = gbic("score", truth, found, "--index-base", 1, "--matches").out.splitlines()
    assert [line.split() for line in table[1:3]] == [["ce_similarity", "1.0000"], ["csi", "1.0000"]]
    assert table[-1].split() == ["10", "2x1", "BC2", "2x1", "2", "1", "1.0000"]
    assert json.loads(gbic("score", truth, found, "--index-base", 1, "--json", "-m", "csi").out) == {"csi": 1}
