import csv
import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import gbic_cli
from gbic_cli import InputError
from gbic_cli.formats.matrices import source
from gbic_cli.formats.matrices.read import as_matrix, read_labels, read_matrix, stream_matrix
from gbic_cli.formats.matrices.registry import MATRIX_FORMATS, matrix_format
from gbic_cli.model.resources import SCHEMAS

VALUES = [[1.5, -2.25, 3], [0.25, np.nan, 6.5], [7.75, 8.5, 9.25]]
CLEAN = "id\ta\tb\tc\ng1\t1.5\t-2.25\t3\ng2\t0.25\t\t6.5\ng3\t7.75\t8.5\t9.25\n"
NA = CLEAN.replace("\t\t", "\tNA\t")
SAME = {
    "commas": CLEAN.replace("\t", ","),
    "padded commas": NA.replace("\t", " , "),
    "decimal commas": CLEAN.replace("\t", ";").replace(".", ","),
    "aligned": NA.replace("\t", "   "),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "r": NA[3:].replace("\t", " ").replace("g1", '"g1"'),
    "empty corner": CLEAN[2:],
    "title": "Expression, log scale\n\n" + CLEAN,
    "padded title": "Expression\t\t\t\n\t\t\t\n" + CLEAN + "\t\t\t\n",
    "title like a header": "Study 1, run 2, final\n" + CLEAN.replace("\t", ","),
    "comments": "# one\n# two\n" + CLEAN + "# end",
    "trailing separator": CLEAN.replace("\n", "\t\n"),
    "trailing separator below the header": CLEAN.replace("\n", "\t\n").replace("c\t", "c"),
    "empty rows": CLEAN.replace("g2", "\n\t\t\t\ng2"),
    "code fence": f"```tsv\n{CLEAN}```\n",
    "all quoted": "".join('"' + line.replace("\t", '","').replace(".", ",") + '"\n' for line in CLEAN.splitlines()),
    "margin": "\t" + CLEAN.replace("\n", "\n\t"),
    "gct": "#1.2\n3\t3\n" + re.sub(r"(g\d)", r"\1\ta gene", CLEAN).replace("id", "Name\tDescription"),
    "minus sign": CLEAN.replace("-", "−"),
    **{word: CLEAN.replace("\t\t", f"\t{word}\t") for word in ("NA", "NaN", "?", "#N/A")},
}


def read(folder, text, name="matrix.txt", **options):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_matrix(folder / name, **options)


@pytest.mark.parametrize("name", [*SAME, "gzip"])
def test_however_it_is_saved(tmp_path, name):
    matrix = read(tmp_path, SAME.get(name) or gzip.compress(CLEAN.encode()))
    assert_array_equal(matrix.values, VALUES)
    assert (matrix.row_labels, matrix.column_labels) == (["g1", "g2", "g3"], ["a", "b", "c"])
    assert read_labels(tmp_path / "matrix.txt").row_labels == matrix.row_labels


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("kind", ["reals", "bits", "symbols"])
def test_with_or_without_header_and_labels(tmp_path, header, index, kind):
    rng = np.random.default_rng(0)
    cells = {
        "reals": rng.random((30, 5)),
        "bits": rng.integers(0, 2, (30, 5)),
        "symbols": rng.choice(list("acgt"), (30, 5)),
    }
    frame = pd.DataFrame(cells[kind], [f"r{n}" for n in range(30)], [f"s{n}" for n in range(5)])
    matrix = read(tmp_path, frame.to_csv(header=header, index=index))
    assert_array_equal(matrix.values, as_matrix(frame).values)
    assert (matrix.row_labels[0], matrix.column_labels[0]) == ("r0" if index else "x0", "s0" if header else "y0")


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
def test_mixed_columns_with_gaps_in_many_chunks(tmp_path, monkeypatch, separator, quoting):
    monkeypatch.setattr("gbic_cli.formats.text.CHUNK_CHARACTERS", 1000)
    rng = np.random.default_rng(0)
    kinds = [lambda: rng.normal(size=90), lambda: rng.choice(["AA", "Aa", "aa", 'a, "b"'], 90)]
    frame = pd.DataFrame({f"s{n}": kinds[n % 3 == 1]() for n in range(7)}, [f"gene {n}, é" for n in range(90)])
    frame = frame.mask(rng.random(frame.shape) < 0.2)
    matrix, expected = read(tmp_path, frame.to_csv(sep=separator, quoting=quoting, na_rep="NA")), as_matrix(frame)
    assert_array_equal(matrix.values, expected.values)
    assert (matrix.alphabet, matrix.row_labels) == (expected.alphabet, expected.row_labels)


@pytest.mark.parametrize("size", [4, 50, 400])
def test_lines_keep_their_numbers_wherever_a_chunk_ends(tmp_path, monkeypatch, size):
    monkeypatch.setattr("gbic_cli.formats.text.CHUNK_CHARACTERS", size)
    lines = ["# é"] * 30 + ["id,a,b"] + [f"gé{n},{n}.5,+{n}" for n in range(99)]
    lines.insert(70, "")
    matrix = read(tmp_path, "\r\n".join(lines))
    assert matrix.values.tolist() == [[n + 0.5, n] for n in range(99)]
    assert matrix.row_labels == [f"gé{n}" for n in range(99)]
    with pytest.raises(InputError, match=r"line 130: '97\.5x'"):
        read(tmp_path, "\n".join(lines).replace("97.5", "97.5x"))


def test_a_symbol_that_is_a_number_may_fill_the_first_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr("gbic_cli.formats.text.CHUNK_CHARACTERS", 200)
    grades = ["0"] * 30 + ["low", "high"] * 5
    matrix = read(tmp_path, "id,a,grade\n" + "".join(f"g{n},{n}.5,{grade}\n" for n, grade in enumerate(grades)))
    assert [matrix.alphabet[int(code)] for code in matrix.values[:, 1]] == grades


def test_numbers_in_a_frame_of_objects_are_numbers():
    frame = pd.DataFrame({"id": [*"abc"], "p": [10, 2.5, None], "q": [9, 1, "low"]}, dtype=object).set_index("id")
    matrix = as_matrix(frame.assign(r=pd.array([7, pd.NA, 3], object), s=pd.Categorical([5, 4, 5])))
    assert_array_equal(matrix.values[:, ~matrix.symbolic], [[10, 7], [2.5, np.nan], [np.nan, 3]])
    assert matrix.symbolic.tolist() == [False, True, False, True]


def test_labels_that_are_numbers(tmp_path):
    values = np.random.default_rng(0).random((12, 5))
    frame = pd.DataFrame(values)
    named = frame.set_axis(range(7000, 7012)).set_axis([0, 10, 20, 40, 80], axis=1)
    for text in (frame.to_csv(), frame.to_csv(index=False), named.to_csv(), named.to_csv(index_label="Entrez")):
        assert_array_equal(read(tmp_path, text).values, values)
    assert_array_equal(read(tmp_path, named.to_csv(header=False), row_labels=True).values, values)
    with pytest.raises(InputError, match="row labels or values"):
        read(tmp_path, named.to_csv(header=False))
    with pytest.raises(InputError, match="a header or a row"):
        read(tmp_path, named.to_csv(index=False))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "is empty"),
        ("id\ta\tb\n", "no rows"),
        (CLEAN.replace("8.5", "8.5x"), "line 4: '8.5x' in column 'b'"),
        (CLEAN + "g4\t1\t2\n", "line 5: 3 cells"),
        (CLEAN.replace("8.5", "Inf"), "row 'g3', column 'b' is infinite"),
        (CLEAN.replace("8.5", "1,234"), "decimals or thousands"),
        ("1.5,2,3\n,,\n4.5,5,6\n", "a gap or a row"),
        ("g1,,,\ng2,1.5,2,3\ng3,4.5,5,6\n", "a title from a row"),
        ("#DIV/0!,2,3\n4,5,6\n7,8,9\n1,2,3\n", "line 1: '#DIV/0!'"),
        ("n.d.,2.5,3\n4.5,5,6\n7.5,8,9\n", "line 1: 'n.d.'"),
        (CLEAN.replace("8.5", "\uff18"), "line 4: '\uff18'"),
        (CLEAN + "Total\t9.5\t6.25\t18.75\n", "line 5: the last row, 'Total'"),
        ("id;a;b\ng1;1.530;12\ng2;7;2.000\n", "point in '1.530' could mark"),
        ("id,a,b\ng1,low,high\ng2,high,Low\ng3,low,low\n", "'Low' and 'low' could be one"),
        ("id,a,alias\n" + "".join(f"g{n},0.5,TP{n}\n" for n in range(12)), "column 'alias' holds 12"),
        ("id,a,alias\n" + "".join(f"g{n},0.5,TP{n // 2}\n" for n in range(2100)), "it is text"),
        ("id a b\ng1 1 2\ng2 3 4\ng3 3 4\ng4  5\n", "line 5: 2 cells"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "gzip"),
    ],
)
def test_what_is_wrong_or_doubtful_is_named(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, text)


def test_what_is_past_a_limit_is_refused(tmp_path, monkeypatch):
    for sizes in ("2000000000 5 0", "5 5 90000000000"):
        with pytest.raises(InputError, match="announces"):
            read(tmp_path, f"%%MatrixMarket matrix coordinate real general\n{sizes}\n", "matrix.mtx")
    monkeypatch.setattr("gbic_cli.formats.text.MAX_LINE", 30)
    monkeypatch.setattr("gbic_cli.formats.text.CHUNK_CHARACTERS", 20)
    with pytest.raises(InputError, match="line 5 is past the limit"):
        read(tmp_path, CLEAN + "1" * 30)
    monkeypatch.setattr("gbic_cli.formats.text.MAX_TEXT", 30)
    with pytest.raises(InputError, match="past the limit"):
        gbic_cli.read_biclusters(tmp_path / "matrix.txt")


@pytest.mark.parametrize("suffix", ["npy", "parquet", "mtx", "h5ad", "arff", "xlsx"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    with pytest.raises(InputError, match=f"matrix.{suffix}"):
        read(tmp_path, CLEAN, f"matrix.{suffix}")


@pytest.mark.parametrize(
    "dataset",
    [
        {"numeric": {}, "symbolic": {"alphabet": ["z", "it's", "b\\c", "2", "?", "a, ? ,b"]}},
        {"symbolic": {"alphabet": 12}},
        {
            "numeric": {
                "range": [0, 9],
                "decimals": 0,
                "background": {"distribution": "uniform", "density": 0.2, "fill": 0},
            }
        },
    ],
)
def test_every_format_that_we_write(tmp_path, monkeypatch, dataset):
    monkeypatch.setattr("gbic_cli.formats.text.CHUNK_CHARACTERS", 200)
    monkeypatch.setattr(source, "BLOCK_CELLS", 100)
    formats = list(MATRIX_FORMATS)
    spec = {"dataset": {"rows": 60, "columns": 8, **dataset}, "biclusters": {"count": 1, "rows": 5, "columns": 4}}
    if "symbolic" in dataset:
        formats, spec["quality"] = ["tsv", "parquet", "arff"], {"missing": 0.05}
    data = gbic_cli.generate(spec | {"output": {"formats": formats}})
    data.write(tmp_path, "d")
    for path in (tmp_path / f"d_data.{suffix}" for suffix in formats):
        matrix = read_matrix(path)
        assert_array_equal(matrix.values, data.values)
        assert_array_equal(matrix.symbolic, data.matrix.symbolic)
        assert (matrix.alphabet, matrix.row_labels) == (data.matrix.alphabet, data.matrix.row_labels)
        assert read_labels(path).shape == data.shape
        assert len(list(stream_matrix(path))) > 1


@pytest.mark.parametrize("last", ["Total", "__no_feature"])
def test_no_label_of_a_generated_matrix_has_a_meaning(tmp_path, last):
    rows, columns = ["EWEIGHT", '#a "b"', *"cdefghijk", last], ["NAME", "GWEIGHT", "Length", "4", "5"]
    pd.DataFrame(np.arange(60).reshape(12, 5), rows, columns).to_parquet(tmp_path / "real.parquet")
    planted = {"count": 1, "rows": 3, "columns": 3}
    data = gbic_cli.generate({"dataset": {"file": str(tmp_path / "real.parquet")}, "biclusters": planted})
    data.write(tmp_path, "d")
    matrix = read_matrix(tmp_path / "d_data.tsv")
    assert_array_equal(matrix.values, data.values)
    assert (matrix.row_labels, matrix.column_labels) == (rows, columns)
    assert read_matrix(tmp_path / "d_data.tsv", drop_column="NAME").column_labels == columns[1:]


def test_the_schema_offers_the_formats_of_the_table():
    schema = json.loads((SCHEMAS / "spec.schema.json").read_text(encoding="utf-8"))
    assert sorted(schema["$defs"]["format"]["enum"]) == sorted(MATRIX_FORMATS)
    with pytest.raises(InputError, match="'xls' is no matrix format"):
        matrix_format("xls")


def test_files_of_gbic_equal_pandas(reference_data):
    for path in reference_data.glob("gbic*/**/*_data.tsv"):
        matrix = read_matrix(path)
        frame = pd.read_csv(path, sep="\t", index_col=0, dtype=object, na_values="-2147483648")
        for symbolic, to_number in ((True, matrix.alphabet.index), (False, lambda cell: float(cell.replace(",", ".")))):
            codes, cells = pd.factorize(frame.to_numpy()[:, matrix.symbolic == symbolic].ravel())
            expected = np.array([*map(to_number, cells), np.nan])[codes]
            assert_array_equal(matrix.values[:, matrix.symbolic == symbolic].ravel(), expected)
    assert read_matrix(reference_data / "dlblc/dlblc.csv").shape == (661, 180)
