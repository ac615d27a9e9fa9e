"""Datasets that were planted into a `dataset.file`."""

import numpy as np
import pandas as pd
import pytest
from verification.forging import Triplet, replace

import gbic_cli


def planted(folder, rows=(), columns=(), **file):
    rows, columns = [*rows, *(f"g{at}" for at in range(30))], [*columns, *(f"s{at}" for at in range(12))]
    values = np.random.default_rng(0).normal(size=(len(rows), len(columns))).round(2)
    pd.DataFrame(values, rows[::-1], columns).to_parquet(folder / "real.parquet")
    dataset = {"file": {"path": str(folder / "real.parquet"), **file}}
    gbic_cli.generate({"dataset": dataset, "biclusters": {"count": 1, "rows": 5, "columns": 3}}).write(folder, "d")
    triplet = Triplet(folder)
    assert triplet.faults() == []
    return triplet


def test_labels_that_mean_something_in_other_formats(tmp_path):
    triplet = planted(tmp_path, ["__no_feature", "#1", '"q"', " a "], ["NAME", "GWEIGHT", 'a"b'])
    replace(triplet.tsv, b"__no_feature", b"other")
    assert "does not have the labels of" in triplet.faults()[0]


def test_labels_may_be_longer_than_any_cell(tmp_path, monkeypatch):
    monkeypatch.setattr("gbic_cli.verification.parsing.tsv.BLOCK_BYTES", 100)
    planted(tmp_path, ["r" * 9000], ["c" * 9000])


def test_a_matrix_of_one_value_leaves_a_bicluster_maximal(tmp_path):
    np.save(tmp_path / "real.npy", np.full((30, 12), 3))
    dataset = {"file": str(tmp_path / "real.npy"), "numeric": {"range": [0, 9]}}
    biclusters = {"count": 1, "rows": 5, "columns": 3, "patterns": "constant_columns", "maximal": True}
    gbic_cli.generate({"dataset": dataset, "biclusters": biclusters}).write(tmp_path, "d")
    triplet = Triplet(tmp_path)
    assert triplet.faults() == []
    table = pd.read_csv(triplet.tsv, sep="\t", index_col=0)
    table.loc[(table == 3).all(axis=1).idxmax()] = table[(table != 3).any(axis=1)].iloc[0]
    table.to_csv(triplet.tsv, sep="\t")
    assert any("fits its pattern too" in fault for fault in triplet.faults())


def test_labels_that_were_not_kept_must_count_up(tmp_path):
    triplet = planted(tmp_path, keep_labels=False)
    replace(triplet.tsv, b"x3\t", b"g3\t")
    assert triplet.faults() == ["d_data.tsv: line 5: 'g3' is not a row's label"]


@pytest.mark.parametrize(
    ("defect", "message"),
    [("missing", "has 0 missing cells of 345"), ("noise", "has 0 background cells, where Settings ask for")],
)
def test_the_background_must_have_its_defects(tmp_path, defect, message):
    triplet = planted(tmp_path)
    with triplet.truth() as document:
        document["Settings"]["quality"][defect]["background"] = 0.5
    assert message in triplet.faults()[0]
