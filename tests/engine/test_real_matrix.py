"""Planting into a real matrix, with `dataset.file`."""

import hashlib
import json
import os
import pickle
import re
import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gbic_cli
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.spec.schema import spec_schema
from gbic_cli.suite.data_file import _read, read_data_file

PLANTED = {"count": 2, "rows": 8, "columns": 4}


@pytest.fixture
def real(tmp_path, monkeypatch):
    """A table with row levels, gaps and awkward labels, saved as real.csv in the working folder."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(60, 20)) + np.arange(60)[:, None] / 10).round(3)
    values[rng.random(values.shape) < 0.05] = np.nan
    rows = ["#first", 'the "second"', "größer", *(f"gene {row}" for row in range(57))]
    table = pd.DataFrame(values, pd.Index(rows, name="gene"), ["X", "it's", *map(str, range(2000, 2018))])
    table.to_csv("real.csv", quoting=2)
    return table


def spec_on(dataset=None, planted=PLANTED, **sections):
    return {"name": "x", "dataset": {"file": "real.csv"} | (dataset or {}), "biclusters": planted, **sections}


def written(spec, folder="out", replicate=0):
    """Write and verify a dataset, and return its table, the mask of its background, and its truth."""
    paths = gbic_cli.generate(spec, replicate).write(folder)
    assert [verdict.faults + verdict.notes for verdict in gbic_cli.verify(folder)] == [[]]
    table, truth = pd.read_csv(paths[0], sep="\t", index_col=0), json.loads(paths[-2].read_bytes())
    outside = np.ones(table.shape, bool)
    for bicluster in truth["biclusters"].values():
        outside[np.ix_(bicluster["X"], bicluster["Y"])] = False
    return table, outside, truth


def test_the_file_gives_the_cells_labels_and_decimals_in_every_format(real, tmp_path):
    formats = {"formats": ["tsv", "npy", "arff", "mtx", "parquet"]}
    table, outside, truth = written(spec_on(planted=PLANTED | {"range": [40, 50]}, output=formats))
    assert list(table.index) == list(real.index) and list(table.columns) == list(real.columns)
    assert np.array_equal(table.values[outside], real.values[outside], equal_nan=True)
    assert (table.values[~outside] >= 40).all()
    stored = truth["Settings"]["dataset"]
    assert stored["numeric"] == {"range": [np.nanmin(real.values), 50], "decimals": 3}
    assert stored["file"]["sha256"] == hashlib.sha256((tmp_path / "real.csv").read_bytes()).hexdigest()


@pytest.mark.parametrize(("effect", "combine"), [("add", np.add), ("multiply", np.multiply)])
def test_the_range_is_widened_for_an_effect(real, effect, combine):
    level = {"effect": effect, "values": {"distribution": "constant", "value": 30}}
    table, outside, _ = written(spec_on(planted=PLANTED | level))
    present = ~outside & real.notna().values
    assert table.values[present] == pytest.approx(combine(real.values[present], 30))


@pytest.mark.parametrize(("shuffle", "axis"), [("rows", 1), ("columns", 0), ("cells", None), (True, None)])
def test_a_shuffle_keeps_the_values_and_destroys_their_order(real, shuffle, axis):
    spec = spec_on({"shuffle": shuffle}, {"count": 0})
    first, second = (written(spec, f"out{replicate}", replicate)[0].values for replicate in (0, 1))
    assert np.array_equal(np.sort(first, axis), np.sort(real.values, axis), equal_nan=True)
    assert (first == real.values).mean() < 0.1 and (first == second).mean() < 0.1
    trend = stats.pearsonr(np.arange(60), np.nanmean(first, axis=1)).pvalue
    assert (trend < 1e-9) if shuffle == "rows" else (trend > 1e-3)


@pytest.mark.parametrize("quality", [{"jitter": 0.1}, {"noise": 0.2, "errors": 0.1, "missing": 0.1}])
def test_the_files_gaps_stay_under_jitter_and_defects(real, quality):
    table, outside, _ = written(spec_on(quality=quality))
    assert table.isna().values[outside & real.isna().values].all()
    changed = (table.values != real.values)[outside & real.notna().values].mean()
    assert changed == pytest.approx(1 if "jitter" in quality else 0.4, abs=0.05)


def test_a_lock_and_a_rerun_notice_a_changed_file_but_not_a_moved_one(gbic, real, tmp_path):
    (tmp_path / "specs").mkdir()
    spec = tmp_path / "specs/x.yaml"
    spec.write_text(json.dumps(spec_on({"file": "../real.csv"})))
    gbic("lock", spec)
    gbic("generate", spec)
    (truth,) = tmp_path.rglob("*_bics.json")
    before = truth.read_bytes()
    assert gbic_cli.generate(truth).write("again")[-2].read_bytes() == before
    shutil.move("real.csv", "specs")
    spec.write_text(json.dumps(spec_on()))
    assert not gbic("lock", "--check", spec).status
    gbic("generate", truth, "--set", "dataset.file.path=specs/real.csv", "-o", "moved")
    assert next((tmp_path / "moved").rglob("*_bics.json")).read_bytes() == before
    (real + 1).round(3).to_csv("specs/real.csv", quoting=2)
    assert gbic("lock", "--check", spec).status
    gbic("generate", spec)
    assert truth.read_bytes() != before


def test_a_study_scores_results_that_name_the_files_labels(gbic, real, tmp_path):
    (tmp_path / "found.json").write_text(json.dumps([{"rows": ["gene 0", "gene 1"], "columns": ["X", "it's"]}]))
    planted, copy = {"at": {"rows": [3, 4], "columns": [0, 1]}}, {"command": ["cp", "found.json", "{output}"]}
    (tmp_path / "x.yaml").write_text(json.dumps(spec_on(planted=planted, algorithms={"copy": copy})))
    gbic("run", "x.yaml", "--no-report")
    assert pd.read_csv(next(tmp_path.rglob("results.tsv")), sep="\t")["ce_similarity"].tolist() == [1]


@pytest.mark.parametrize("shuffle", [False, "rows"])
def test_verify_compares_the_background_with_the_file(real, tmp_path, shuffle):
    table, outside, _ = written(spec_on({"shuffle": shuffle}))
    table.iloc[tuple(np.argwhere(outside)[0])] = 5.555
    table.to_csv("out/x_data.tsv", sep="\t", float_format="%g")
    assert "1 background cell" in str(*gbic_cli.verify("out")[0].faults)
    (tmp_path / "real.csv").unlink()
    assert "is not compared with real.csv" in str(*gbic_cli.verify("out")[0].notes)


@pytest.mark.parametrize("shuffle", [False, "rows", "columns", "cells"])
def test_verify_compares_an_effects_background_with_the_file(real, tmp_path, shuffle):
    real.fillna(0).to_csv("real.csv", quoting=2)
    written(spec_on({"shuffle": shuffle}, PLANTED | {"effect": "add"}))
    path = tmp_path / "out/x_bics.json"
    path.write_text(re.sub(r'("Background":"\[)[^,]+', r"\g<1>-0.9", path.read_text(), count=1))
    assert "its Background has 1 cell that" in " ".join(map(str, gbic_cli.verify("out")[0].faults))


@pytest.mark.parametrize(("shuffle", "axis"), [("rows", 1), ("columns", 0)])
def test_a_large_file_is_never_held_whole(gbic, tmp_path, monkeypatch, shuffle, axis):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gbic_cli.formats.matrices.source.BLOCK_CELLS", 2**16)
    for module in ("job", "data_file"):
        monkeypatch.setattr(f"gbic_cli.suite.{module}.keep_freed_memory", lambda: None)
    values = np.random.default_rng(0).integers(0, 9, (1500, 2000), np.int8)
    np.save("real.npy", values)
    spec = spec_on({"file": "real.npy", "shuffle": shuffle}, {"count": 0}, output={"formats": ["npy"]})
    (tmp_path / "x.yaml").write_text(json.dumps(spec))
    gbic("validate", "baseline")  # So that imports are not counted.
    tracemalloc.start()
    gbic("generate", "x.yaml", "-j", "1")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * values.size / 2
    assert np.array_equal(np.load(next(tmp_path.rglob("x_data.npy"))).sum(axis), values.sum(axis))


def test_a_shuffle_of_many_cells_sends_each_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("real.npy", np.arange(450_000).reshape(900, 500))
    cells = gbic_cli.generate(spec_on({"file": "real.npy", "shuffle": "cells"}, {"count": 0})).values.ravel()
    assert np.array_equal(np.sort(cells), np.arange(450_000))
    assert stats.chisquare(np.histogram2d(np.arange(450_000), cells, 30)[0], ddof=58, axis=None).pvalue > 1e-3


def test_no_bicluster_vanishes_among_the_zeros_of_a_sparse_file(gbic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("real.npy", np.random.default_rng(0).poisson(0.1, (200, 40)))
    table, outside, _ = written(spec_on({"file": "real.npy"}, PLANTED | {"count": 30}))
    assert table.values[~outside].all()
    (tmp_path / "x.yaml").write_text(json.dumps(spec_on({"file": "real.npy"}, PLANTED | {"rows": 20})))
    assert "warning" not in gbic("validate", "x.yaml").err  # Its blocks of zeros are not like any bicluster.
    with pytest.raises(gbic_cli.InputError, match="nothing would show them"):
        gbic_cli.plan(spec_on({"file": "real.npy"}, PLANTED | {"range": [0, 0]}))


def test_a_worker_is_sent_the_files_name_and_not_its_cells(real, tmp_path):
    sent = pickle.dumps(read_data_file(tmp_path / "real.csv", (), True))
    assert len(sent) < 1000
    assert np.array_equal(pickle.loads(sent).matrix.rows(5, 9), real.values[5:9], equal_nan=True)


def test_a_worker_refuses_a_file_that_changed_since_the_plan_but_not_one_that_was_touched(real, tmp_path):
    path = tmp_path / "real.csv"
    sent = pickle.dumps(read_data_file(path, (), True))
    _read.cache_clear()
    os.utime(path, (1, 1))
    assert pickle.loads(sent).matrix.shape == real.shape
    _read.cache_clear()
    (real + 1).to_csv(path, quoting=2)
    with pytest.raises(gbic_cli.InputError, match="changed while gbic was using it"):
        pickle.loads(sent)


@pytest.mark.parametrize("status", [0, 2])
def test_a_grid_hashes_its_file_once(gbic, real, tmp_path, monkeypatch, status):
    hashed = []
    monkeypatch.setattr("gbic_cli.suite.data_file.sha256_of", lambda path: hashed.append(path) or "a" * 64)
    real.rename({"gene 1": "gene 0"} if status else {}).to_csv("real.csv", quoting=2)
    (tmp_path / "x.yaml").write_text(json.dumps(spec_on(grid={"seed": [1, 2, 3]})))
    assert gbic("validate", "x.yaml").status == status and len(hashed) == 1


def test_an_effect_is_judged_by_the_whole_of_a_sorted_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("real.npy", np.repeat([0, 9], 140_000).reshape(-1, 100))
    doubled, raised = (PLANTED | {"effect": effect, "range": [2, 2]} for effect in ("multiply", "add"))
    assert gbic_cli.generate(spec_on({"file": "real.npy"}, doubled | {"rows": 99})).values.max() == 18
    with pytest.raises(gbic_cli.InputError, match="about 50% of the planted cells would leave"):
        gbic_cli.plan(spec_on({"file": "real.npy", "numeric": {"range": [0, 10]}}, raised))


def test_single_precision_and_the_readers_options_are_understood(real):
    np.save("real.npy", real.values.astype(np.float32))
    dataset = gbic_cli.generate(spec_on({"file": {"path": "real.npy", "transpose": True}}, {"count": 0}))
    assert np.array_equal(dataset.values, real.values.T, equal_nan=True)
    keys = spec_schema()["properties"]["dataset"]["properties"]["file"]["properties"]
    assert set(keys) == {"path", "sha256", "keep_labels", *MatrixOptions.__annotations__}


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ({"file": "absent.csv"}, "absent.csv cannot be read"),
        ({"file": "~$real.xlsx"}, "real.xlsx cannot be read"),
        ({"file": "tiny.npy"}, "reaches only from 1e-09 to 3e-09.*Multiply"),
        ({"file": "huge.npy", "numeric": {"decimals": 2}}, r"holds -1e\+308, which has over 15 digits"),
        ({"file": {"path": "real.csv", "sha256": "a" * 64}}, "has changed"),
        ({"rows": 10}, "dataset.rows: real.csv has 60"),
        ({"numeric": {"range": [0, 1]}}, "Widen this"),
        ({"numeric": {"background": "uniform"}}, "gives the cells"),
        ({"file": "twice.csv"}, "stands 2 times.*keep_labels"),
        ({"file": None, "rows": 20, "columns": 20, "shuffle": "rows"}, "needs a real matrix"),
    ],
)
def test_what_cannot_be_planted_into_is_refused(real, dataset, message):
    np.save("tiny.npy", np.linspace(1e-9, 3e-9, 100).reshape(10, 10))
    np.save("huge.npy", np.linspace(-1e308, 0, 100).reshape(10, 10))
    real.rename({"gene 1": "gene 0"}).to_csv("twice.csv", quoting=2)
    with pytest.raises(gbic_cli.InputError, match=message):
        gbic_cli.plan(spec_on(dataset))
