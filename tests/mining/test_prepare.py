import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import zscore

import gbic_cli
from gbic_cli import InputError

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.lognormal(3, 1, (12, 7)), [f"g{n}" for n in range(12)], list("abcdefg"))
FRAME.iloc[[2, 5, 5], [1, 3, 4]] = np.nan
CELLS = FRAME.stack().dropna()


def by_row(function):
    return FRAME.apply(lambda row: pd.Series(function(row), FRAME.columns), axis=1)


def ones(mask):
    return mask.astype(float).where(FRAME.notna())


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("log", np.log2(FRAME + 1)),
        ("log=10:0", np.log10(FRAME)),
        ("center=rows", FRAME.sub(FRAME.mean(axis=1), axis=0)),
        ("Centre=columns:median", FRAME - FRAME.median()),
        ("zscore=rows", by_row(lambda row: zscore(row, ddof=1, nan_policy="omit"))),
        ("zscore=columns", (FRAME - FRAME.mean()) / FRAME.std()),
        ("top=4", FRAME[FRAME.var(axis=1).rank(ascending=False) <= 4]),
        ("top=25%", FRAME[FRAME.var(axis=1).rank(ascending=False) <= 3]),
        ("top=99", FRAME),
        ("bins=4", pd.qcut(CELLS, 4, labels=False).unstack()),
        ("bins=3:width", pd.cut(CELLS, 3, labels=False).unstack()),
        ("bins=4:rows", by_row(lambda row: pd.qcut(row, 4, labels=False))),
        ("bins=3,columns,width", FRAME.apply(pd.cut, bins=3, labels=False)),
        ("binarize=20", ones(FRAME.gt(20))),
        ("binarize=20:below", ones(FRAME.lt(20))),
        ("binarize=10%", ones(FRAME.gt(CELLS.quantile(0.9)))),
        ("binarize=20%:both", ones(FRAME.gt(CELLS.quantile(0.9)) | FRAME.lt(CELLS.quantile(0.1)))),
        ("binarize=median:rows", ones(FRAME.gt(FRAME.median(axis=1), axis=0))),
        ("binarize=0.5sd:both:columns", ones((FRAME - FRAME.mean()).abs() > FRAME.std() / 2)),
        ("impute=mean", by_row(lambda row: row.fillna(row.mean()))),
        ("impute=median:columns", FRAME.fillna(FRAME.median())),
        ("impute=min:all", FRAME.fillna(CELLS.min())),
        ("impute=0", FRAME.fillna(0)),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_each_step_equals_pandas(step, expected):
    before = FRAME.copy()
    matrix = gbic_cli.prepare(FRAME, step)
    expected = expected.loc[[label for label in FRAME.index if label in expected.index], FRAME.columns]
    assert (matrix.row_labels, matrix.column_labels) == (list(expected.index), list(expected.columns))
    np.testing.assert_allclose(matrix.values, expected.to_numpy(float), atol=1e-12)
    assert FRAME.equals(before)


def test_flat_and_empty_rows():
    data = [[0.1] * 3, [np.nan] * 3, [1, 2, 3]]
    np.testing.assert_array_equal(gbic_cli.prepare(data, "zscore=rows").values, [[0] * 3, [np.nan] * 3, [-1, 0, 1]])
    assert gbic_cli.prepare(data, "top=2").row_labels == ["x0", "x2"]
    assert gbic_cli.prepare(data, "impute=min").values[1].tolist() == [0.1] * 3
    assert gbic_cli.prepare(data, "binarize=mean:rows:below").values[0].tolist() == [0] * 3


@given(arrays(float, (3, 6), elements=st.integers(-3, 3)), st.integers(2, 5), st.sampled_from(["quantile", "width"]))
def test_bins_keep_order_and_ties(values, count, method):
    bins = gbic_cli.prepare(values, f"bins={count}:{method}").values.ravel()
    values = values.ravel()
    assert set(bins) <= set(range(count)) and (bins[:, None] <= bins)[values[:, None] <= values].all()


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        (["scale"], "no step"),
        (["zscore"], "Write zscore=rows"),
        (["bins=1"], "Write bins="),
        (["log=3"], "Write log"),
        (["binarize=1,5"], "Write binarize"),
        (["top=2.5"], "Write top"),
        (["bins=3:rows:columns"], "Write bins="),
        (["center=rows", "log"], "log: row 'g0', column '.' is -.*logarithms already"),
        (["impute=0", "log=2:0"], "row 'g2', column 'b' is 0, which has no logarithm"),
    ],
)
def test_bad_steps_are_refused(steps, complaint):
    with pytest.raises(InputError, match=complaint):
        gbic_cli.prepare(FRAME, steps)


@pytest.mark.parametrize("suffix", ["tsv", "csv", "parquet", "npy"])
def test_the_command_writes_every_digit_and_label(gbic, tmp_path, suffix):
    frame, output = FRAME.rename({"g0": 'a, "b"'}), tmp_path / f"out.{suffix}"
    frame.to_csv(tmp_path / "in.csv")
    assert gbic("prepare", tmp_path / "in.csv", "log", "center=rows", "-o", output).status == 0
    written, expected = gbic_cli.read_matrix(output), gbic_cli.prepare(frame, "log", "center=rows")
    np.testing.assert_array_equal(written.values, expected.values)
    assert suffix == "npy" or (written.row_labels, written.column_labels) == (list(frame.index), list(frame.columns))
    assert "an input too" in gbic("prepare", output, "top=1", "-o", output, "--force").err


@pytest.mark.parametrize("labels", [["7157", "4609"], ["7157", "7157"], ["101.25", "NA"]])
def test_labels_that_are_numbers_need_no_flags_again(gbic, tmp_path, labels):
    (tmp_path / "in.csv").write_text("id,early,late\n{},1,0\n{},3,7\n".format(*labels))
    gbic("prepare", tmp_path / "in.csv", "log", "--header", "--row-labels", "-o", tmp_path / "out.tsv")
    written = gbic_cli.read_matrix(tmp_path / "out.tsv")
    assert (written.row_labels, written.column_labels) == (labels, ["early", "late"])


def test_column_labels_that_are_numbers_need_no_flags_again(gbic, tmp_path):
    (tmp_path / "in.csv").write_text("id,0,15\n7157,1,0\n4609,3,7\n")
    gbic("prepare", tmp_path / "in.csv", "log", "--header", "--row-labels", "-o", tmp_path / "out.tsv")
    written = gbic_cli.read_matrix(tmp_path / "out.tsv")
    assert (written.row_labels, written.column_labels) == (["7157", "4609"], ["0", "15"])
