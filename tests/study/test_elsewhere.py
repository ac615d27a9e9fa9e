"""Results that were computed elsewhere, and matrices that a spec lists."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gbic_cli
from gbic_cli.formats.results import read_results
from gbic_cli.measures.statistics import compare
from gbic_cli.model.matrix_options import MatrixOptions
from gbic_cli.spec.schema import spec_schema

posix = pytest.mark.skipif(sys.platform == "win32", reason="the algorithms are shell commands")
FAR = {"far": {"results": "far/{dataset}.json"}}


def found(*biclusters):
    return {"biclusters": [{"rows": list(rows), "columns": list(columns)} for rows, columns in biclusters]}


BLOCK, HALF = found((range(20), range(5))), found((range(10), range(5)))


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def planted(id):
    (bicluster,) = gbic_cli.read_biclusters(f"out/s/{id}/s_bics.json")
    return [{"rows": bicluster.rows.tolist(), "columns": bicluster.columns.tolist()}]


def summary():
    return pd.read_csv("out/s/summary.tsv", sep="\t").set_index("variant")


def test_a_missing_result_is_no_failure_and_counts_once_it_is_there(study):
    done = study(FAR, replicates=2)
    assert (done.status, done.column("status")) == (0, ["missing", "missing"])
    assert "far: 2 results missing" in done.err and "rep-0.json" in done.err

    save(study.folder / "far/rep-0.json", {"biclusters": planted("rep-0"), "seconds": 7.5})
    done = study(FAR, replicates=2)
    assert (done.status, done.made, done.column("status")) == (0, 1, ["ok", "missing"])
    assert [done.rows[0][name] for name in ("seconds", "time_kind", "peak_mb")] == ["7.5", "algorithm", ""]
    assert summary().loc["far", ["mean", "runs", "failed"]].tolist() == [1, 1, 0]
    assert study(FAR, replicates=2).made == 0

    save(study.folder / "far/rep-0.json", [])
    assert study(FAR, replicates=2).column("ce_similarity") == ["0.0", ""]
    (study.folder / "far/rep-0.json").unlink()
    assert study(FAR, replicates=2).column("status") == ["missing", "missing"]
    assert not Path("out/s/summary.tsv").exists()


def test_an_empty_file_is_a_missing_result(study, no_summary):
    save(study.folder / "far/rep-0.json", "")
    done = study(FAR)
    assert (done.status, done.column("status")) == (0, ["missing"]) and "is empty" in done.err
    save(study.folder / "far/rep-0.json", "[]")
    assert study(FAR).column("ce_similarity") == ["0.0"]


def test_a_result_is_not_scored_against_a_dataset_that_has_changed_since(study, no_summary):
    result = study.folder / "far/rep-0.json"
    save(result, HALF)
    assert study(FAR).column("status") == ["ok"]
    done = study(FAR, seed=5)
    assert done.column("status") == ["missing"] and "The dataset has changed" in done.err
    os.utime(result)
    assert study(FAR, seed=5).column("status") == ["ok"]


def test_results_take_a_grid_a_base_and_a_time_beside_them(study, no_summary):
    entry = {"results": "k{k}/{replicate}.json", "grid": {"k": [1, 2]}, "index_base": 1}
    study({"far": entry})
    from_one = [{axis: [at + 1 for at in members] for axis, members in planted("rep-0")[0].items()}]
    save(study.folder / "k2/0.json", from_one)
    assert study({"far": entry}).column("ce_similarity") == ["", "1.0"]
    save(study.folder / "k2/0.json.seconds", "\ufeff3 2.5\r\n")
    done = study({"far": entry})
    assert (done.column("seconds"), done.column("cpu_seconds")) == (["", "3.0"], ["", "2.5"])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"results": "all.json"}, "Put {dataset} into the path"),
        ({"results": "{dataset}.json", "grid": {"k": [1, 2]}}, "Put {k} into the path"),
        ({"results": "{dataset}.json", "timeout": 5}, "gbic starts nothing"),
        ({"results": "{dataset}-{std}.json"}, "only for a run that gbic starts"),
        ({"results": "{data}.json"}, "nothing fills in {data}"),
        ({"results": "{dataset}.json", "use": "bibit"}, "exactly one of"),
    ],
)
def test_a_bad_entry_for_results_is_refused(study, entry, message):
    done = study({"far": entry}, replicates=2)
    assert done.status == 2 and message in done.err


@pytest.fixture
def listed(study):
    """Write five matrices with one block each, whose rows have numbers for labels, and run a study on them."""
    for number in range(5):
        values = np.random.default_rng(number).normal(size=(60, 10)).round(3)
        values[:20, :5] = 4
        save(study.folder / f"bench/m{number}.csv", pd.DataFrame(values, range(100, 160), list("abcdefghij")).to_csv())
        save(study.folder / f"bench/truth/m{number}.json", BLOCK)
        save(study.folder / f"far/m{number}.json", BLOCK)
        save(study.folder / f"half/m{number}.json", HALF)
    sets = {"first": range(100, 120), "rest": range(120, 160)}
    save(study.folder / "sets.gmt", "".join("\t".join([name, "", *map(str, sets[name])]) + "\n" for name in sets))
    return lambda datasets, algorithms=FAR, *words: study(
        algorithms, *words, datasets=datasets, dataset=None, biclusters=None
    )


BENCH = {"data": "bench/*.csv", "truth": "bench/truth/*.json"}


def test_each_listed_dataset_is_independent_and_a_copy_counts_once(study, listed, gbic):
    for name in ("bench/{}.csv", "bench/truth/{}.json", "far/{}.json", "half/{}.json"):
        shutil.copy(study.folder / name.format("m0"), study.folder / name.format("m10"))
    done = listed([BENCH], FAR | {"half": {"results": "half/{dataset}.json"}})
    assert done.column("dataset")[::2] == ["m0", "m1", "m2", "m3", "m4", "m10"]
    assert done.column("same_as")[::2] == [""] * 5 + ["m0"]
    assert summary()[["mean", "runs"]].to_numpy().tolist() == [[1, 5], [0.5, 5]]
    assert pd.read_csv("out/s/comparisons.tsv", sep="\t")["verdict"].tolist() == ["different"]
    assert gbic("generate", "my study/s.yaml").status == 2
    assert "valid, 6 datasets" in gbic("validate", "my study/s.yaml").err


def test_datasets_are_told_apart_by_their_cells_and_not_by_their_files(study, listed):
    text = (study.folder / "bench/m0.csv").read_text()
    save(study.folder / "again.tsv", text.replace(",", "\t"))
    narrower = {"data": "bench/m0.csv", "drop_column": "a", "name": "m1"}
    done = listed([{"data": "bench/m0.csv"}, narrower, {"data": "again.tsv"}])
    assert (done.column("replicate"), done.column("same_as")) == (["0", "1", "0"], ["", "", "m0"])


def test_a_matrix_without_a_truth_is_judged_by_its_cells_and_gene_sets(study, listed, gbic):
    stray = [18, 19, 30, 31, 32, 33], [6, 7, 8]
    save(study.folder / "far/m0.json", found((range(20), range(5)), stray))
    done = listed([{"data": "bench/m0.csv", "sets": "sets.gmt"}])
    (row,) = done.rows
    assert "ce_similarity" not in row and "Mean enriched_share" in done.out
    assert (row["enriched_share"], row["significant_share"]) == ("0.5", "0.5")
    cells = pd.read_csv(study.folder / "bench/m0.csv", index_col=0).to_numpy()[np.ix_(*stray)]
    residue = cells - cells.mean(0) - cells.mean(1)[:, None] + cells.mean()
    assert float(row["msr"]) == pytest.approx((residue**2).mean() / 2)
    assert gbic("report", "out/s", "-o", "page.html", "-j1").status == 0
    assert "sets.gmt" in Path("page.html").read_text()


def test_less_is_better_for_an_error_whatever_its_scale(study, listed):
    for number in range(5):
        save(study.folder / f"half/m{number}.json", found((range(30, 60), range(10))))
    done = listed([{"data": "bench/*.csv"}], {"noise": {"results": "half/{dataset}.json"}} | FAR, "--measure=msr")
    assert re.search(r"Ranking over all datasets\n\n.*\nfar .*\nnoise ", done.out)
    table = read_results(Path("out/s/results.tsv")).table
    noise = table.loc[table["variant"] == "noise", "msr"]
    for scale in (1e-6, 1, 1e6):
        (pair,) = compare(table.assign(msr=table["msr"] * scale), "msr").to_dict("records")
        assert (pair["better"], pair["verdict"]) == ("far", "different")
        assert pair["difference"] == pytest.approx(noise.mean() * scale)
        assert pair["p"] == pytest.approx(3 * stats.ttest_1samp(noise, 0).pvalue)


@posix
def test_a_failure_scores_0_only_by_the_measures_that_apply(listed):
    datasets = [{"data": "bench/m0.csv", "truth": "bench/truth/m0.json"}, {"data": "bench/m1.csv"}]
    done = listed(datasets, {"broken": {"command": "false"}})
    assert [done.column(name) for name in ("csi", "significant_share", "msr")] == [["0.0", ""], ["0.0"] * 2, [""] * 2]


@posix
def test_a_command_gets_a_copy_as_tsv_and_a_corrected_truth_costs_no_run(study, listed, no_summary):
    before = (study.folder / "bench/m0.csv").read_bytes()
    script = "head -n 1 {data} >&2; echo spoiled > {data}; cat far/m0.json"
    algorithms, datasets = (
        {"a": {"command": ["sh", "-c", script]}},
        [BENCH | {"data": "bench/*[0].csv", "truth": "bench/truth/*?.json"}],
    )
    assert listed(datasets, algorithms).logs == ["id\t" + "\t".join("abcdefghij") + "\n"]
    assert (study.folder / "bench/m0.csv").read_bytes() == before
    save(study.folder / "bench/truth/m0.json", HALF)
    done = listed(datasets, algorithms)
    assert (done.made, done.column("ce_similarity")) == (0, ["0.5"])
    (study.folder / "bench/m0.csv").write_bytes(before.replace(b"4.0", b"5.0"))
    assert listed(datasets, algorithms).made == 1


@posix
def test_a_command_gets_the_matrix_as_it_was_read_with_its_symbols(study, listed, no_summary):
    save(study.folder / "mixed.csv", "id;note;a;b\ng1;x;1.5;low\ng2;y;-1;high\ng3;z;2;\n")
    datasets = [{"data": "mixed.csv", "drop_column": "note", "missing_value": [-1]}]
    (log,) = listed(datasets, {"a": {"command": ["sh", "-c", "cat {data} {data}.header.json >&2; echo []"]}}).logs
    matrix, _, header = log.rpartition("\n")
    assert matrix == "X\ta\tb\ng1\t1.5\tlow\ng2\t\thigh\ng3\t2.0\t"
    assert json.loads(header)["#DatasetAlphabet"] == ["high", "low"]


@posix
def test_another_order_of_a_listed_matrixs_symbols_makes_its_runs_out_of_date(study, listed, no_summary):
    save(study.folder / "levels.tsv", "X\ty0\ty1\nx0\tlow\thigh\nx1\thigh\tlow\n")
    header = {"#DatasetRows": 2, "#DatasetColumns": 2, "#DatasetNumericColumns": 0, "#DatasetSymbolicColumns": 2}
    for alphabet in (["high", "low"], ["low", "high"]):
        save(study.folder / "levels.tsv.header.json", header | {"#DatasetAlphabet": alphabet})
        command = ["sh", "-c", "cat {data}.header.json >&2; echo []"]
        (log,) = listed([{"data": "levels.tsv"}], {"a": {"command": command}}).logs
        assert json.loads(log)["#DatasetAlphabet"] == alphabet


def test_a_listed_dataset_takes_every_option_for_reading():
    assert MatrixOptions.__annotations__.keys() <= spec_schema()["properties"]["datasets"]["items"]["properties"].keys()


def test_a_built_in_algorithm_runs_on_part_of_the_listed_datasets(listed):
    algorithms = {"cc": {"use": "cheng-church", "params": {"count": "{count}", "delta": 0}, "prepare": ["top=50"]}}
    done = listed([BENCH], algorithms, "--only=dataset=m1", "--only=dataset=m2", "--shard=2/2")
    assert [(row["dataset"], row["param.count"], row["status"]) for row in done.rows] == [("m2", "1", "ok")], done.err


@pytest.mark.parametrize(
    ("entry", "ids"),
    [
        ({"data": "deep/*/x/values.csv"}, ["a", "b"]),
        ({"data": "deep/**/values.csv"}, ["a-x", "b-x"]),
        ({"data": "deep/**/*.csv", "name": "n"}, ["n-a-x-values", "n-b-x-values"]),
        ({"data": "deep/a/x/values.csv"}, ["values"]),
        ({"data": "odd [1]_data.csv"}, ["odd [1]"]),
    ],
)
def test_an_id_is_what_tells_the_files_apart(study, listed, entry, ids):
    for name in ("deep/a/x/values.csv", "deep/b/x/values.csv", "odd [1]_data.csv"):
        save(study.folder / name, "1,2\n3,4\n")
    assert listed([entry]).column("dataset") == ids


@pytest.mark.parametrize(
    ("datasets", "algorithms", "message"),
    [
        ([{"data": "none/*.csv"}], FAR, "datasets.0.data: no file"),
        ([BENCH | {"truth": "lost/*.json"}], FAR, "datasets.0.truth: there is no file"),
        ([BENCH | {"truth": "*/*/*.json"}], FAR, "give both as many"),
        ([BENCH, BENCH], FAR, "Give one entry a `name`"),
        ([BENCH | {"index_base": 1}], FAR, "m0.json"),
        ([{"data": "far/m0.json"}], FAR, "holds biclusters"),
        ([BENCH], {"a": {"use": "cheng-church", "tune": True}}, "only generated datasets"),
        ([{"data": "bench/m0.csv"}], {"a": {"command": "x {count}"}}, "Give it a `count`"),
        ({"data": "bench/m0.csv"}, FAR, "datasets"),
        ([], FAR, "datasets"),
    ],
)
def test_bad_datasets_are_refused_before_anything_runs(listed, datasets, algorithms, message):
    done = listed(datasets, algorithms)
    assert done.status == 2 and message in done.err
    assert not Path("out").exists()
