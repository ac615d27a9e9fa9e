"""Bad input to a public function raises `InputError`, whichever argument holds it."""

import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fake_study import write_study

import gbic_cli
from gbic_cli import InputError

SPEC = {"dataset": {"rows": 12, "columns": 6}, "biclusters": {"count": 1, "rows": 5, "columns": 3}}
ONES, PAIRS = np.eye(4), [([0, 1], [0, 1])]
GOOD = {
    "generate": {"spec": SPEC},
    "plan": {"spec": SPEC},
    "read_matrix": {"path": "d_data.tsv"},
    "read_biclusters": {"path": "d_bics.json"},
    "mine": {"algorithm": "bibit", "data": ONES},
    "extend": {"data": ONES, "biclusters": PAIRS},
    "score": {"truth": PAIRS, "found": PAIRS},
    "measure": {"data": ONES, "biclusters": PAIRS},
    "enrich": {"data": ONES, "biclusters": PAIRS, "sets": {"a": ["x0"]}},
    "plot": {"kind": "heatmap", "data": ONES, "biclusters": PAIRS},
    "report": {"path": "d_data.tsv"},
    "fit": {"data": "d_data.tsv", "candidates": "d_bics.json"},
}
READ = {
    "spec",
    "path",
    "data",
    "matrix",
    "biclusters",
    "truth",
    "found",
    "candidates",
    "sets",
    "ontology",
    "classes",
    "network",
}
ARGUMENTS = [
    (name, key) for name in GOOD for key in inspect.signature(getattr(gbic_cli, name)).parameters if key != "parameters"
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("triplet")
    gbic_cli.generate(SPEC).write(folder, "d")
    return folder


@pytest.fixture(autouse=True)
def _in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def call(name, **changed):
    return getattr(gbic_cli, name)(**GOOD[name] | changed)


@pytest.mark.parametrize(("name", "key"), ARGUMENTS)
def test_a_value_of_no_use(name, key):
    with pytest.raises(InputError):
        call(name, **{key: object()})


@pytest.mark.parametrize(("name", "key"), [(name, key) for name, key in ARGUMENTS if key in READ])
def test_a_missing_file_is_named(name, key):
    kinds = {"network": "network", "sets": "enrichment", "ontology": "enrichment"}
    needs = {"kind": kinds[key]} if name == "plot" and key in kinds else {}
    needs |= {"sets": {"a": ["x0"]}} if key == "ontology" else {}
    with pytest.raises(InputError, match="absent"):
        call(name, **needs, **{key: Path("absent")})


@pytest.mark.parametrize(
    ("name", "changed", "message"),
    [
        ("generate", {"replicate": -1}, "from 0 up"),
        ("generate", {"replicate": 1.5}, "replicate is 1.5"),
        ("score", {"shape": (4,)}, "shape"),
        ("score", {"shape": (0, 4)}, "from 1 up"),
        ("score", {"measures": [1]}, "measure"),
        ("score", {"header": True}, "no such file is given"),
        ("measure", {"row_labels": False}, "no such file is given"),
        ("enrich", {"sets": {"a": 1}}, "sets"),
        ("enrich", {"sets": {"a": "x0"}}, "sets"),
        ("enrich", {"network": [1]}, "edges"),
        ("plot", {"size": (4, "wide")}, "size"),
        ("plot", {"output": "d_data.tsv/a.png"}, "d_data.tsv"),
        ("plot", {"biclusters": None, "index_base": 1}, "index_base says how biclusters are read"),
        ("fit", {"candidates": (), "format": "bicpams"}, "format says how biclusters are read"),
        ("measure", {"data": gbic_cli.generate(SPEC), "biclusters": None, "index_base": 1}, "none are given"),
        ("enrich", {"classes_of": "rows"}, "classes_of describes the classes"),
        ("mine", {"data": "d_data.tsv"}, "^d_data.tsv: the matrix must hold only 0 and 1"),
        ("plot", {"size": (4, 400)}, "^`size`, in inches"),
        ("report", {"datasets": "a"}, "^`datasets` chooses"),
        ("plan", {"only": {"replicate": 9}}, "^`only` replicate=9"),
        ("report", {"jobs": 0}, "from 1 up"),
        ("fit", {"seed": -1}, "from 0 to"),
    ],
)
def test_the_message_says_what_is_wrong(name, changed, message):
    with pytest.raises(InputError, match=message):
        call(name, **changed)


@pytest.mark.parametrize("paths", [(), ("absent",), (3,), (["d_data.tsv"],)])
def test_nothing_to_verify(paths):
    with pytest.raises(InputError):
        gbic_cli.verify(*paths)


def test_a_dataset_written_below_a_file():
    with pytest.raises(InputError, match=r"d_data\.tsv"):
        gbic_cli.generate(SPEC).write("d_data.tsv/below")


def test_the_values_of_numpy_and_pandas_are_good_input():
    assert call("generate", replicate=np.int64(2)).replicate == 2
    assert call("score", shape=np.array([4, 4]), measures=np.array(["csi", "csi"]), matches=np.False_) == {"csi": 1}
    classes = pd.Series({"x0": "a", "x1": "a", "x2": "b"})
    assert call("enrich", classes=classes, alpha=np.float32(0.5))["classes"]["mean_purity"] == 1
    assert call("read_biclusters", matrix=(12, 6)).shape == call("read_biclusters", matrix=np.ones((12, 6))).shape


def test_an_unknown_keyword_names_the_function():
    with pytest.raises(TypeError, match=r"plot\(\) got an unexpected keyword argument 'colr'"):
        gbic_cli.plot("heatmap", [[1.0]], colr="msr")


def test_a_list_of_pairs_is_one_candidate_to_fit():
    (planted,) = gbic_cli.generate(SPEC).biclusters
    assert call("fit", candidates=[(planted.rows, planted.columns)]).spec == call("fit").spec


def test_members_are_not_named_from_the_wrong_index_base(tmp_path):
    dataset = gbic_cli.generate("illustrative/temporal")
    from_one = [
        (each.rows + 1, each.columns + 1) for each in dataset.biclusters if each.rows[-1] < 99 > each.columns[-1]
    ]
    with pytest.raises(InputError, match="Give index_base=1"):
        gbic_cli.write_biclusters(tmp_path / "a.gmt", from_one, dataset)
    genes = gbic_cli.write_biclusters(tmp_path / "a.gmt", from_one, dataset, index_base=1).read_text().split("\n")[0]
    assert genes.split("\t")[2:] == [f"x{row - 1}" for row in from_one[0][0]]


def test_a_table_is_not_written_under_another_formats_ending(tmp_path):
    with pytest.raises(InputError, match=r"'\.csv' is no format"):
        gbic_cli.table(write_study(tmp_path), tmp_path / "scores.csv")


def test_run_warns_when_it_moves_an_edited_dataset_aside(tmp_path):
    spec = SPEC | {"algorithms": {"a": {"use": "cheng-church"}}}
    (data,) = gbic_cli.run(spec, tmp_path).folder.rglob("*_data.tsv")
    data.write_text("mine")
    with pytest.warns(UserWarning, match=r"study_data\.tsv .* is kept as"):
        gbic_cli.run(spec, tmp_path)


def test_a_readers_advice_is_worded_for_python_for_a_spec_and_for_the_command(gbic, tmp_path):
    (path := tmp_path / "m.csv").write_text("gene,0,0,15,15\nTP53,3,9,12,20\nMYC,7,0,15,4\nEGFR,1,2,0,8\n")
    with pytest.raises(InputError, match=r"Give header=True or header=False$"):
        gbic_cli.read_matrix(path)
    with pytest.raises(InputError, match="Give `header: true` or `header: false`"):
        gbic_cli.generate({"dataset": {"file": path}})
    assert "Give --header or --no-header" in gbic("measure", path, path).err
