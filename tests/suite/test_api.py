import subprocess
import sys

import numpy as np
import pytest
from suites import contents, save
from triplets import spec_of

import gbic_cli


def test_a_path_a_name_a_mapping_and_a_truth_file_give_what_the_command_writes(gbic, tmp_path):
    gbic("generate", "baseline/real", "--set", "replicates=3", "-o", tmp_path)
    folder = tmp_path / "baseline-real/rep-2"
    heir = {"extends": "baseline/real", "dataset": {"rows": np.int64(1000)}}
    made = [gbic_cli.generate(spec, 2) for spec in ("baseline/real", heir, save(tmp_path, "extends: baseline/real"))]
    for index, dataset in enumerate([*made, gbic_cli.generate(folder / "baseline-real_bics.json")]):
        dataset.write(tmp_path / str(index), "baseline-real")
        assert contents(tmp_path / str(index)).items() < contents(folder).items()


def test_masks_suit_scikit_learn():
    from sklearn.metrics import consensus_score

    dataset = gbic_cli.generate("baseline/binary")
    assert dataset.rows_.shape == (12, 1000) and dataset.columns_.shape == (12, 100)
    assert consensus_score((dataset.rows_, dataset.columns_), (dataset.rows_[::-1], dataset.columns_[::-1])) == 1
    assert dataset.values[np.ix_(dataset.rows_[0], dataset.columns_[0])].all()


def test_a_plan_makes_no_dataset_until_it_is_used():
    datasets = list(gbic_cli.plan(spec_of(grid={"dataset.rows": [20, 10**9]}, replicates=2)))
    assert [(each.id, each.parameters, each.replicate) for each in datasets[1:3]] == [
        ("dataset.rows-20/rep-1", {"dataset.rows": 20}, 1),
        ("dataset.rows-1000000000/rep-0", {"dataset.rows": 10**9}, 0),
    ]
    assert datasets[0].values.shape == (20, 30)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["studies/quality"], "plan"), (["baseline"], "Name one"), (["baseline/real", -1], "replicate")],
)
def test_generate_makes_one_dataset(arguments, words):
    with pytest.raises(gbic_cli.InputError, match=words):
        gbic_cli.generate(*arguments)


def test_write_replaces_nothing_unasked(tmp_path):
    first, second = (gbic_cli.generate(spec_of(), replicate) for replicate in (0, 1))
    first.write(tmp_path)
    before = contents(tmp_path)
    first.write(tmp_path)
    with pytest.raises(gbic_cli.InputError, match="force"):
        second.write(tmp_path)
    assert contents(tmp_path) == before
    second.write(tmp_path, force=True)
    assert contents(tmp_path).keys() == before.keys() and contents(tmp_path) != before


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], ["numpy"]),
        (
            ["generate", "baseline/real"],
            ["scipy", "pandas", "pyarrow", "matplotlib", "distributed", "psutil"],
        ),
    ],
)
def test_commands_load_only_what_they_need(tmp_path, words, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gbic_cli", *words],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        check=True,
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & set(unwanted)


def test_a_loop_gives_each_replicate_and_follows_every_change_to_the_spec(tmp_path):
    parent = tmp_path / "parent.yaml"
    parent.write_text("dataset: {rows: 30, columns: 20}\nbiclusters: {count: 3, rows: 10, columns: 9}\n")
    spec = {"extends": str(parent), "replicates": 3, "dataset": {"columns": 20}, "seed": 1}
    looped = [gbic_cli.generate(spec, replicate) for replicate in range(3)]
    for one, other in zip(looped, gbic_cli.plan(spec), strict=True):
        assert (one.id, one.settings) == (other.id, other.settings)
        assert np.array_equal(one.values, other.values)
    spec["dataset"]["columns"] = 21
    assert gbic_cli.generate(spec).shape == (30, 21)
    parent.write_text(parent.read_text().replace("30", "31"))
    assert gbic_cli.generate(spec).shape == (31, 21)
    with pytest.raises(gbic_cli.InputError, match="seed"):
        gbic_cli.generate(spec | {"seed": True})
    with pytest.raises(gbic_cli.InputError, match="duplicate key"):
        gbic_cli.generate(spec | {"dataset.columns": 21})


def test_a_loop_follows_a_change_to_a_plain_mapping():
    spec = {"seed": 1, "dataset": {"rows": 30, "columns": 20}, "biclusters": {"count": 9, "rows": 3, "columns": 2}}
    assert {each.shape for each in gbic_cli.generate(spec).biclusters} == {(3, 2)}
    spec["biclusters"]["rows"] = {"distribution": "uniform", "min": 2, "max": 9}
    shapes = [[each.shape for each in gbic_cli.generate(spec, replicate).biclusters] for replicate in (0, 1, 0)]
    assert shapes[0] == shapes[2] != shapes[1]
    with pytest.raises(gbic_cli.InputError, match="seed"):
        gbic_cli.generate(spec | {"seed": True})


def test_a_loop_follows_a_change_to_the_real_matrix(tmp_path):
    spec = {"dataset": {"file": tmp_path / "real.npy"}, "biclusters": {"count": 0}}
    for values in (np.eye(4), 2 * np.eye(4)):
        np.save(tmp_path / "real.npy", values)
        assert np.array_equal(gbic_cli.generate(spec).values, values)


@pytest.mark.parametrize("disjoint", ["cells", "rows", "both", "none"])
def test_a_replicate_made_twice_in_a_row_is_the_same(disjoint):
    biclusters = {"count": 4, "rows": 5, "columns": 5, "disjoint": disjoint}
    spec = {"dataset": {"rows": 20, "columns": 20}, "biclusters": biclusters}
    assert np.array_equal(gbic_cli.generate(spec).values, gbic_cli.generate(spec).values)
