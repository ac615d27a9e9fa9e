"""The formats that declare their own layout. Each file is written here from one known matrix."""

import gzip
import re
from decimal import Decimal
from pathlib import Path

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import io, sparse

from gbic_cli import InputError, read_matrix
from gbic_cli.formats.matrices.read import read_labels

VALUES = np.array([[5, 0, 7], [0, 2, 9], [4, 0, 1], [3, 8, 6]], dtype=float)
GENES, SAMPLES = ["TP53", "MYC", "EGFR", "ACTB"], ["GSM1", "GSM2", "GSM3"]
NAMES = "\t".join(SAMPLES)


def rows(pattern):
    cells = ("\t".join(f"{value:g}" for value in row) for row in VALUES)
    return "".join(pattern.format(gene, row) + "\n" for gene, row in zip(GENES, cells, strict=True))


TEXTS = {
    "1.2.gct": f"#1.2\n4\t3\nName\tDescription\t{NAMES}\n" + rows("{}\ta gene, 5' end\t{}"),
    "1.3.gct": f"#1.3\n4\t3\t2\t2\nid\tentrez\tkind\t{NAMES}\ndose\tna\tna\t1\t2\t3\norgan\tna\tna\ta\tb\tc\n"
    + rows("{}\t7157\tcoding\t{}"),
    "bare.gct": f"#1.3\n4\t3\t0\t0\nid\t{NAMES}\n" + rows("{}\t{}"),
    "m.pcl": f"YORF\tNAME\tGWEIGHT\t{NAMES}\nEWEIGHT\t\t\t1\t1\t1\n" + rows("{}\ta gene\t1\t{}"),
    "sample-weights.txt": f"UID\t{NAMES}\nEWEIGHT\t1\t1\t1\n" + rows("{}\t{}"),
    "unweighted.pcl": f"UID\tNAME\t{NAMES}\n" + rows("{}\ta gene\t{}"),
    "m.cdt": f"GID\tYORF\tNAME\tGWEIGHT\t{NAMES}\nAID\t\t\t\tA\tB\tC\nEWEIGHT\t\t\t\t1\t1\t1\n"
    + rows("GENE1X\t{}\ta gene\t1\t{}"),
    "series.txt": '!Series_title\t"A study"\n\n!Sample_title\t"a"\t"b"\t"c"\n!series_matrix_table_begin\n'
    + f'"ID_REF"\t{NAMES}\n'
    + rows('"{}"\t{}')
    + "!series_matrix_table_end\n",
    "full.soft": "^DATABASE = Geo\n^DATASET = GDS1\n#GSM1 = a\n!dataset_table_begin\n"
    + f"ID_REF\tIDENTIFIER\t{NAMES}\tGene title\tGene ID\n"
    + rows("{}\tsymbol\t{}\ta gene\t7157")
    + "!dataset_table_end\n",
    "counts.txt": f"# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\t{NAMES}\n"
    + rows("{}\t1;1\t10;90\t50;99\t+;+\t51\t{}"),
    "htseq.tsv": f"gene\t{NAMES}\n" + rows("{}\t{}") + "__no_feature\t900\t800\t700\n__ambiguous\t1\t2\t3\n",
}


def check(path, genes=GENES, samples=SAMPLES, **options):
    matrix, labels = read_matrix(path, **options), read_labels(path, **options)
    assert_array_equal(matrix.values, VALUES)
    assert (matrix.row_labels, matrix.column_labels) == (labels.row_labels, labels.column_labels) == (genes, samples)


def written(path, text):
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            sheet.append([int(cell) if cell.isdigit() else cell.strip('"') or None for cell in line.split("\t")])
    book.save(path)
    return path


@pytest.mark.parametrize("name", TEXTS)
def test_tables_of_expression_data(tmp_path, name):
    text = TEXTS[name]
    check(written(tmp_path / name, text))
    check(written(tmp_path / f"{name}.gz", "\ufeff" + text.replace("\n", "\r\n")))
    padded = "".join(line + "\t" * (11 - line.count("\t")) + "\n" for line in text.splitlines())
    check(written(tmp_path / name, padded))
    if name != "unweighted.pcl":
        check(workbook(tmp_path / "m.xlsx", data=text))


@pytest.mark.parametrize("name", TEXTS)
def test_a_fault_in_such_a_table_is_named_by_its_line(tmp_path, name):
    line = TEXTS[name].partition("MYC")[0].count("\n") + 1
    with pytest.raises(InputError, match=f"line {line}: '9x' in column 'GSM3'"):
        read_matrix(written(tmp_path / name, TEXTS[name].replace("2\t9", "2\t9x")))
    with pytest.raises(InputError, match=rf"line {line}: \d+ cells"):
        read_matrix(written(tmp_path / name, TEXTS[name].replace("2\t9", "2")))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (TEXTS["1.2.gct"].replace("4\t3\n", "5\t3\n"), "line 2 announces 5 rows, and the file has 4"),
        (TEXTS["1.2.gct"].replace("4\t3\n", "4\t2\n"), "line 2 announces 2 columns of values, and line 3 names 3"),
        ("#1.3\n", "line 2: a GCT 1.3 file must count"),
        (TEXTS["series.txt"].rpartition("!")[0], "ends at line 9, before !series_matrix_table_end"),
        (re.sub(r'"[A-Z\d]+"\t\d.*\n', "", TEXTS["series.txt"]), "line 6: the table is empty"),
        ("^DATABASE = Geo\n^SAMPLE = GSM1\n!sample_table_begin\nID_REF\tVALUE\na\t1\n", "no table of all samples"),
    ],
)
def test_a_file_that_breaks_its_own_declaration(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read_matrix(written(tmp_path / "m.txt", text))


def test_sheets(tmp_path):
    table = "A title\n\n" + TEXTS["htseq.tsv"]
    path = workbook(tmp_path / "m.xlsx", notes="Read me", data=table, typo=table.replace("2\t9", "2\t9x"))
    with pytest.raises(InputError, match=r"'notes', 'data', 'typo'\. Choose one with `sheet`"):
        read_matrix(path)
    check(path, sheet="Data")
    check(path, sheet=3)
    with pytest.raises(InputError, match="line 5: '9x'"):
        read_matrix(path, sheet="typo")


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods"])
def test_other_workbooks(suffix):
    """The files were written by xlwt, pyxlsbwriter and odfpy. Each has a sheet of notes, and a table below a title."""
    path = Path(__file__).with_name("workbooks") / f"m.{suffix}"
    matrix = read_matrix(path, sheet="data")
    assert_array_equal(matrix.values, [[1.5, -2.25, 3], [0.25, np.nan, 6.5], [7.75, 1 / 3, 9.25]])
    assert (matrix.row_labels, matrix.column_labels) == (["g1", "g2", "7157"], ["a", "b", "c"])
    with pytest.raises(InputError, match="Choose one with `sheet`"):
        read_matrix(path)


@pytest.mark.parametrize(("prefix", "features", "ending"), [("", "features", ".gz"), ("GSM1_", "genes", "")])
def test_tenx_folder(tmp_path, prefix, features, ending):
    io.mmwrite(tmp_path / "m.mtx", sparse.coo_array(np.insert(VALUES, 2, 99, axis=0)))
    matrix = written(tmp_path / f"{prefix}matrix.mtx{ending}", "\ufeff" + (tmp_path / "m.mtx").read_text())
    lines = [f"E{gene}\t{gene}\tGene Expression\n" for gene in GENES]
    lines.insert(2, "CD3\tCD3\tAntibody Capture\n")
    written(tmp_path / f"{prefix}{features}.tsv{ending}", "".join(lines))
    barcodes = written(tmp_path / f"{prefix}barcodes.tsv{ending}", "\n".join(SAMPLES))
    check(tmp_path)
    check(matrix, [f"E{gene}" for gene in GENES], label_column="id")
    assert read_matrix(tmp_path, layer="antibody capture").values.tolist() == [[99, 99, 99]]
    written(barcodes, "GSM1\n")
    with pytest.raises(InputError, match=r"barcodes.* has 1 line, and .* needs 3"):
        read_matrix(tmp_path)


@pytest.mark.parametrize(
    ("group", "keys"),
    [("matrix", ["features/id", "features/name", "features/feature_type"]), ("GRCh38", ["genes", "gene_names"])],
)
def test_tenx_h5(tmp_path, group, keys):
    stored = sparse.csc_array(VALUES)
    with h5py.File(tmp_path / "m.h5", "w") as file:
        for key, words in zip(["barcodes", *keys], [SAMPLES, "abcd", GENES, ["Gene Expression"] * 4], strict=False):
            file[f"{group}/{key}"] = np.array([*words], "S")
        for key in ("data", "indices", "indptr", "shape"):
            file[f"{group}/{key}"] = getattr(stored, key)
    check(tmp_path / "m.h5")


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad_loads_only_the_layer_that_is_asked_for(tmp_path, store):
    obs, var = pd.DataFrame(index=GENES), pd.DataFrame({"symbol": [*"abc"]}, SAMPLES)
    data = anndata.AnnData(store(VALUES), obs, var)
    data.raw = data.copy()
    data.X, data.layers = store(VALUES + 1), {"counts": store(VALUES), "broken": VALUES}
    data.write_h5ad(path := tmp_path / "m.h5ad")
    with h5py.File(path, "a") as file:
        file["layers/broken"].attrs["encoding-type"] = "unknown"
    assert_array_equal(read_matrix(path).values, VALUES + 1)
    check(path, layer="counts")
    check(path, samples=[*"abc"], layer="raw", label_column="symbol")
    with pytest.raises(InputError, match=r"no layer 'count'\. Give one of 'X', 'broken', 'counts', 'raw'"):
        read_matrix(path, layer="count")


@pytest.mark.parametrize("store", [np.array, sparse.csc_matrix])
def test_mat(tmp_path, store):
    variables = {"X": store(VALUES), "genes": np.array(GENES, object), "samples": SAMPLES, "k": 3}
    io.savemat(path := tmp_path / "m.mat", variables)
    check(path)
    io.savemat(path, {"study": variables, "Y": VALUES + 1})
    check(path, layer="study.X")
    with pytest.raises(InputError, match=r"'study.X', 'Y'\. Choose one with `layer`"):
        read_matrix(path)


def test_mat_of_version_7_3(tmp_path):
    def add(name, value, kind):
        file[name] = value
        file[name].attrs["MATLAB_class"] = np.bytes_(kind)
        return file[name].ref

    with h5py.File(path := tmp_path / "m.mat", "w", userblock_size=512) as file:
        add("X", VALUES.T, "double")
        add("samples", np.array([[*map(ord, name)] for name in SAMPLES], "u2").T, "char")
        cells = [add(f"#refs#/{gene}", np.array([[ord(letter)] for letter in gene], "u2"), "char") for gene in GENES]
        add("genes", np.array([cells], h5py.ref_dtype), "cell")
        stored = sparse.csc_array(VALUES)
        file.update({"study/S/data": stored.data, "study/S/ir": stored.indices, "study/S/jc": stored.indptr})
        file["study"].attrs["MATLAB_class"], file["study/S"].attrs["MATLAB_sparse"] = np.bytes_("struct"), len(VALUES)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    check(path, layer="X")
    check(path, layer="study.S")


def test_parquet_keeps_its_types_and_index(tmp_path):
    def through(frame, **options):
        frame.to_parquet(tmp_path / "m.parquet")
        return read_matrix(tmp_path / "m.parquet", **options)

    level = pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"price": [Decimal("1.10"), None, Decimal("-2.35")], "level": level})
    matrix = through(frame)
    assert_array_equal(matrix.values, [[1.1, 0], [np.nan, 2], [-2.35, np.nan]])
    assert (matrix.alphabet, matrix.row_labels) == (("low", "mid", "high"), ["x0", "x1", "x2"])
    assert through(frame[["level", "price"]]).shape == (3, 2)
    assert through(frame.set_axis(range(100, 103))).row_labels == ["100", "101", "102"]
    levels = pd.MultiIndex.from_arrays([[*"AAB"], [1, 2, 1]])
    assert through(frame.set_axis(levels)).row_labels == ["A_1", "A_2", "B_1"]
    named = through(frame.set_axis(levels).assign(gene=GENES[:3]), label_column="gene", drop_column="price")
    assert (named.row_labels, named.column_labels) == (GENES[:3], ["level"])


ARFF = r"""% A comment
@RELATION r
@attribute 'it\'s' integer [0,10] % height
@attribute b {mid,high} % kind
@attribute "c d" {low, mid,high,'x y',"p,q"}
@data
1,mid,'x y' % first
% Another
? high "p,q",{5}
{0 3, 2 mid}
4,?,low
"""


def test_arff_as_weka_reads_it(tmp_path):
    matrix = read_matrix(written(tmp_path / "m.arff", ARFF))
    assert (matrix.column_labels, matrix.alphabet) == (["it's", "b", "c d"], ("low", "mid", "high", "x y", "p,q"))
    assert_array_equal(matrix.values, [[1, 1, 3], [np.nan, 2, 4], [3, 1, 1], [4, np.nan, 0]])


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("'x y' %", "'x y %", "line 7: a quote is not closed"),
        ("4,?,low", "4,?,lo", "line 11: 'lo' in column 'c d'"),
        ("2 mid", "3 mid", "line 10: a sparse row"),
        ("{mid,high}", "date", "line 4: 'b' is of type 'date'.*`drop_column` 'b'"),
    ],
)
def test_a_fault_in_arff_is_named_by_its_line(tmp_path, old, new, complaint):
    with pytest.raises(InputError, match=complaint):
        read_matrix(written(tmp_path / "m.arff", ARFF.replace(old, new)))
