"""Tuning, with algorithms whose scores are known in closed form."""

import csv
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import gbic_cli

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the algorithms are shell commands")

# The bicluster is the only block of 100s. This finds its first `rows` rows and `columns` columns, of 15 and 5.
PART = """NR > 1 { n = 0; for (i = 2; i <= NF; i++) if ($i == 100) { n++; if (n <= c) line[n] = i - 2 }
  if (n >= 5 && ++taken <= r) { rows = rows sep (NR - 2); sep = ","
    if (n == 5) { columns = line[1]; for (i = 2; i <= c; i++) columns = columns "," line[i] } } }
END { print "[{\\"rows\\": [" rows "], \\"columns\\": [" columns "]}]" }"""
DATASET = {"rows": 40, "columns": 10, "numeric": {"range": [0, 100], "decimals": 2}}


@pytest.fixture
def tuned(study):
    (study.folder / "part.awk").write_text(PART)

    def run(entry, *words, **spec):
        command = "awk -v r={r} -v c={c} -f part.awk {data}"
        return study({"part": {"command": command, "index_base": 0} | entry}, *words, dataset=DATASET, **spec)

    return run


def table(name):
    return list(csv.DictReader(Path("out/s", name).read_text().splitlines(), delimiter="\t"))


def test_the_best_values_are_chosen_on_other_data_and_the_algorithm_appears_once(tuned, gbic):
    done = tuned({"grid": {"r": [3, 15, 6], "c": [4, 5]}, "tune": True}, replicates=2)
    assert done.status == 0
    assert [(row["variant"], row["param.r"], row["param.c"]) for row in done.rows] == [("part", "15", "5")] * 2
    assert len(table("tuning/results.tsv")) == 6 * 3
    matrices = [path.read_bytes() for path in Path("out/s").rglob("*_data.tsv")]
    assert len(set(matrices)) == len(matrices) == 2 + 3
    assert gbic("verify", "out/s", "-j1").status == 0

    scores = np.outer([3, 15, 6], [4, 5]) / 75
    rows, columns = table("tuning.tsv")
    assert (rows["parameter"], rows["chosen"], rows["values"], rows["score"]) == ("r", "15", "[3, 15, 6]", "1.0")
    assert [float(each["effect"]) for each in (rows, columns)] == pytest.approx([0.8, 0.2])
    total = ((scores - scores.mean()) ** 2).sum()
    between = [size * ((scores.mean(axis) - scores.mean()) ** 2).sum() for axis, size in ((1, 2), (0, 3))]
    assert [float(each["variance_share"]) for each in (rows, columns)] == pytest.approx(np.divide(between, total))
    assert "Parameters chosen" in done.out


def test_tuning_resumes_and_more_replicates_leave_it_alone(tuned, no_summary):
    entry = {"params": {"c": 5}, "grid": {"r": [3, 6]}, "tune": {"replicates": 1}}
    assert tuned(entry).made == 2
    wider = tuned(entry | {"grid": {"r": [3, 6, 9]}}, replicates=2)
    assert (wider.made, wider.column("param.r")) == (1, ["9", "9"])
    tuned({"params": {"c": 5, "r": 3}}, "--prune")
    assert not Path("out/s/tuning.tsv").exists() and not list(Path("out/s/tuning").rglob("*_data.tsv"))


def test_per_chooses_at_each_level_and_by_the_measure_that_is_named(tuned, no_summary):
    spec = {"grid": {"biclusters.rows": [6, 15]}}
    entry = {"params": {"c": 5}, "grid": {"r": [6, 15]}}
    apart = tuned(entry | {"tune": {"replicates": 1, "per": ["biclusters.rows"]}}, **spec)
    assert apart.column("param.r") == ["6", "15"]  # At 6 rows the two tie, and the first wins.
    assert [row["setting"] for row in table("tuning.tsv")] == ["biclusters.rows=6", "biclusters.rows=15"]
    precise = tuned(entry | {"tune": {"replicates": 1, "measure": "cell_precision"}}, **spec)
    assert (precise.made, precise.column("param.r")) == (0, ["6", "6"])
    assert table("tuning.tsv")[0]["variance_share"] == ""


def test_only_and_shards_choose_as_the_whole_study_does(tuned, no_summary):
    spec = {"grid": {"biclusters.rows": [6, 15]}}
    entry = {"params": {"c": 5}, "grid": {"r": [6, 15]}, "tune": {"replicates": 1}}
    assert tuned(entry, "--only=biclusters.rows=6", **spec).column("param.r") == ["15"]
    shutil.rmtree("out")
    first = tuned(entry, "--shard=1/2", **spec)
    assert (first.status, first.made, first.rows) == (0, 2, [])
    assert "1 run must wait for the tuning" in first.err
    assert tuned(entry, "--shard=2/2", **spec).column("param.r") == ["15"]
    assert tuned(entry, "--shard=1/2", **spec).column("param.r") == ["15", "15"]
    # This shard has no share of the tuning, and must not choose by the runs on the old seed's datasets.
    assert tuned(entry, "--shard=3/3", seed=1, replicates=2, **spec).rows == []


def test_a_failure_in_the_tuning_loses_a_tie_and_does_not_fail_the_study(study):
    script = "test {k} = 2 && echo []"
    entry = {"command": ["sh", "-c", script], "grid": {"k": [1, 2]}, "tune": {"replicates": 1}}
    done = study({"a": entry})
    assert (done.status, done.column("param.k")) == (0, ["2"])
    assert "1 tuning run failed" in done.err


def test_a_built_in_algorithm_is_tuned_on_its_own_grid(study, no_summary):
    done = study({"cc": {"use": "cheng-church", "params": {"count": 1}, "tune": {"replicates": 1}}})
    (row,) = table("tuning.tsv")
    share = float(row["chosen"].strip("{}").removesuffix("*variance"))
    values = gbic_cli.read_matrix("out/s/rep-0/s_data.tsv").values
    assert float(done.rows[0]["param.delta"]) == pytest.approx(share * values.var(), rel=1e-4)
    record = json.loads(Path("out/s/.gbic-study.json").read_text())["algorithms"]["cc"]
    assert record["tune"] == {"replicates": 1, "per": [], "measure": "ce_similarity"}
    assert record["grid"] == {"delta": json.loads(row["values"])}


def test_every_built_in_grid_is_valid(gbic, tmp_path):
    from gbic_cli.mining.registry import ALGORITHMS

    tunable = {name: {"use": name, "tune": True} for name, each in ALGORITHMS.items() if each.grid and "/" not in name}
    (tmp_path / "s.yaml").write_text(json.dumps({"extends": "baseline/real", "algorithms": tunable}))
    done = gbic("validate", tmp_path / "s.yaml")
    assert done.status == 0, done.err


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"tune": True}, "tune: there is nothing to choose among"),
        ({"tune": {"per": "size"}, "grid": {"k": [1]}}, "tune.per: there is no axis 'size'"),
        ({"tune": {"measure": "cs"}, "grid": {"k": [1]}}, "Did you mean csi"),
        ({"tune": {"replicates": 0}, "grid": {"k": [1]}}, "tune.replicates"),
        ({"tune": {"replicates": 10**7}, "grid": {"k": [1]}}, "the limit is 100,000"),
        ({"tune": "perhaps", "grid": {"k": [1]}}, "algorithms.a.tune"),
    ],
)
def test_bad_tuning_is_refused_before_anything_is_written(study, entry, message):
    done = study({"a": {"command": "echo {k}", "params": {} if "grid" in entry else {"k": 1}} | entry})
    assert done.status == 2 and message in done.err
    assert not Path("out").exists()


def test_placeholders_give_levels_the_id_and_multiples(study, no_summary):
    words = ["sh", "-c", "echo {dataset} {quality.noise} {quality.jitter} {size} >&2; echo []"]
    entry = {"command": words, "params": {"size": "{0.11*rows}", "bare": {"quality.jitter": None}}}
    done = study({"a": entry}, sweep={"quality.noise": ["10%"], "quality.jitter": [0.5]})
    assert done.logs == ["quality.noise-10pct/rep-0 0.1 0 5\n", "quality.jitter-0.5/rep-0 0 0.5 5\n"]
    assert done.column("param.bare") == ["0", "0.5"]


def test_a_file_that_is_named_for_one_dataset_makes_only_its_run_out_of_date(study, no_summary):
    for name in ("rep-0", "rep-1"):
        (study.folder / f"{name}.json").write_text("[]")
    algorithms = {"a": {"command": "cat {dataset}.json", "index_base": 0}}
    study(algorithms, replicates=2)
    (study.folder / "rep-1.json").write_text("[[[0], [0]]]")
    done = study(algorithms, replicates=2)
    assert (done.made, done.column("found")) == (1, ["0", "1"])


def test_an_algorithm_is_neither_tuned_nor_run_on_the_settings_that_it_excludes(tuned, gbic):
    entry = {"params": {"c": 5}, "grid": {"r": [3, 6]}, "tune": {"replicates": 1}}
    axes = {"grid": {"dataset.rows": [40, 50]}}
    assert tuned(entry, **axes).column("dataset.rows") == ["40", "50"]
    done = tuned(entry | {"exclude": [{"dataset.rows": 40}]}, "--prune", **axes)
    assert (done.status, done.column("dataset.rows")) == (0, ["50"])
    assert [row["dataset.rows"] for row in table("tuning/results.tsv")] == ["50", "50"]
    assert "so far" not in done.err and "must wait" not in done.err
    assert not Path("out/s/runs/dataset.rows-40").exists()
    assert "no run at dataset.rows = 40" in gbic("methods", "out/s").out
    refused = tuned(entry | {"exclude": [{"dataset.rows": 45}]}, **axes)
    assert refused.status == 2 and "45 is no level of dataset.rows" in refused.err
