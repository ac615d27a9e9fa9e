"""Each format, read by its own library, holds the values of the TSV."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.io.arff
import scipy.sparse
from suites import save
from triplets import Triplet, spec_of

import gbic_cli

GAPS = {"missing": 0.1, "noise": 0.1}
CASES = {
    "real": spec_of(planted={"patterns": "additive"}),
    "six decimals": spec_of(numeric={"range": [-1e6, 1e6], "decimals": 6}, quality=GAPS),
    "integers": spec_of(numeric={"range": [-2, 2], "decimals": 0}),
    "gaps": spec_of(numeric={"range": [-2, 2], "decimals": 0}, quality=GAPS, overlap={}),
    "null": spec_of(count=0, numeric={"background": "missing"}),
    "sparse": spec_of(
        3000, 200, numeric={"background": [{"density": 0.2}, {"density": 0.4}]}, quality=GAPS, overlap={}
    ),
    "zeros": spec_of(
        3000, 200, numeric={"range": [0, 5], "decimals": 0, "background": {"density": 0.3, "fill": 0}}, overlap={}
    ),
    "symbols": spec_of(symbolic={"alphabet": ["b", "a", "10"]}, quality=GAPS),
    "mixed": spec_of(numeric={}, symbolic={"alphabet": ["a b", "c", "d,e"]}, quality=GAPS),
}


@pytest.fixture(params=CASES, scope="module")
def made(request, tmp_path_factory):
    spec, folder = CASES[request.param], tmp_path_factory.mktemp("formats")
    formats = ["tsv", "npy", "parquet", "h5ad", "arff"] + ["mtx"] * (not spec["dataset"]["symbolic"])
    dataset = gbic_cli.generate(spec | {"output": {"formats": formats}})
    paths = {path.suffix[1:]: path for path in dataset.write(folder)}
    triplet = Triplet(folder)
    return paths, triplet, triplet.array, dataset


def same(first, second):
    return np.array_equal(first, second, equal_nan=True)


def test_npy_and_the_python_api(made):
    paths, triplet, values, dataset = made
    assert same(np.load(paths["npy"]), values) and same(dataset.values, values)
    assert [(list(each.rows), list(each.columns)) for each in dataset.biclusters] == [
        (each.rows, each.columns) for each in triplet.biclusters
    ]
    assert dataset.settings == triplet.settings


def test_parquet_and_to_pandas(made):
    paths, triplet, _, dataset = made
    symbols = {f"y{column}": str for column in range(triplet.split, dataset.shape[1])}
    table = pd.read_csv(paths["tsv"], sep="\t", index_col=0, dtype=symbols)
    for other in (pd.read_parquet(paths["parquet"]), dataset.to_pandas()):
        assert list(other.index) == list(table.index) and list(other.columns) == list(table.columns)
        assert same(other.iloc[:, : triplet.split].to_numpy(float), table.iloc[:, : triplet.split].to_numpy(float))
        words, expected = other.iloc[:, triplet.split :].astype(object), table.iloc[:, triplet.split :]
        assert ((words == expected) | (words.isna() & expected.isna())).all(axis=None)


def test_mtx(made):
    paths, _, values, _ = made
    if "mtx" in paths:
        stored = scipy.io.mmread(paths["mtx"])
        absent = paths["mtx"].read_text().splitlines()[1].split()[-1]
        dense = np.full(values.shape, np.nan if absent == "missing" else 0.0)
        dense[stored.row, stored.col] = stored.data
        assert same(dense, values) and stored.nnz == (~np.isnan(values) if absent == "missing" else values != 0).sum()


def test_h5ad(made):
    import anndata

    paths, triplet, values, _ = made
    stored = anndata.read_h5ad(paths["h5ad"])
    assert same(stored.X.toarray() if scipy.sparse.issparse(stored.X) else stored.X, values)
    assert (stored.obs_names[1], stored.var_names[-1]) == ("x1", triplet.header[-1])
    for masks, axis in ((stored.obsm, "rows"), (stored.varm, "columns")):
        assert [list(np.flatnonzero(mask)) for mask in masks["biclusters"].T] == [
            getattr(each, axis) for each in triplet.biclusters
        ]


def test_arff(made):
    paths, triplet, values, _ = made
    # SciPy guesses the quoting from the first row alone, and is slow.
    if "d,e" in triplet.alphabet or len(values) > 1000:
        rows = pd.read_csv(paths["arff"], skiprows=values.shape[1] + 4, header=None, quotechar="'", dtype=object)
        assert np.where(rows.to_numpy() == "?", "", rows.to_numpy()).tolist() == triplet.text
        return
    positions = {symbol.encode(): position for position, symbol in enumerate(triplet.alphabet)} | {b"?": np.nan}
    assert same(
        [[positions.get(cell, cell) for cell in row] for row in scipy.io.arff.loadarff(paths["arff"])[0].tolist()],
        values,
    )


def test_the_estimate_is_near_the_truth(made, gbic, tmp_path):
    paths, triplet, _, _ = made
    spec = {key: value for key, value in triplet.settings.items() if key not in ("revision", "replicate")}
    (planned,) = json.loads(gbic("plan", save(tmp_path, spec), "--json").out)["datasets"]
    assert planned["estimated_bytes"] == pytest.approx(
        sum(paths[kind].stat().st_size for kind in ("tsv", "json", "txt")), rel=0.2
    )


def test_a_missing_extra_is_named_before_anything_is_written(gbic, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    done = gbic("generate", "baseline/real", "--set", "output.formats=h5ad", "-o", tmp_path)
    assert done.status == 2 and 'pip install ".[anndata]"' in done.err and not list(tmp_path.iterdir())
