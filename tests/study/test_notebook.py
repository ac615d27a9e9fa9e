"""`gbic_cli.run`, and choosing a part of a study."""

import sys
import threading
from pathlib import Path

import pytest

import gbic_cli
from gbic_cli.study.pickling import pickled

SPEC = {
    "dataset": {"rows": 40, "columns": 10, "numeric": {"range": [0, 100]}},
    "biclusters": {"count": 1, "rows": 15, "columns": 5, "range": [100, 100]},
}
CELL = """
import numpy as np
KEPT = {kept}
def first(mask):
    return np.flatnonzero(mask)[:KEPT]
def find(values, columns=5):
    cells = values == 100
    return [(first(cells.sum(axis=1) >= 5), np.flatnonzero(cells.sum(axis=0) >= 15)[:columns])]
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def typed(source, cell="cell-1"):
    """Run a cell as a notebook does, and return its function `find`."""
    names = {"__name__": "__main__"}
    exec(compile(source, cell, "exec"), names)
    return names["find"]


def hash_of(source):
    return pickled("a", typed(source)).hash


def run(algorithms, **options):
    told = []
    study = gbic_cli.run(SPEC | {"algorithms": algorithms}, explain=told.append, **options)
    return study, int(told[-1].partition(": ")[2].split()[0])


def test_a_function_from_a_cell_runs_again_only_when_it_or_what_it_uses_changes():
    study, made = run({"007": typed(CELL.format(kept=15))})
    assert (made, study.results["ce_similarity"].tolist(), study.summary["variant"].tolist()) == (1, [1], ["007"])
    assert study.comparisons.empty and study.tuning.empty
    assert Path(study) == study.folder == Path("out/study") and "Ranking" in repr(study)
    assert pickled("a", typed("\n# moved" + CELL.format(kept=15), "cell-2")).hash == hash_of(CELL.format(kept=15))
    study, made = run({"007": typed(CELL.format(kept=3))})
    assert (made, study.summary["mean"].tolist()) == (1, [pytest.approx(0.2)])
    assert hash_of(CELL.format(kept=3)) != hash_of(CELL.format(kept=3).replace("[:KEPT]", "[KEPT:]"))


def test_a_class_is_the_same_each_time_that_its_cell_is_run():
    source = """
import dataclasses, enum
class Kind(enum.Enum):
    ROWS = 1
@dataclasses.dataclass
class Finder:
    kind: Kind = Kind.ROWS
    def fit(self, values):
        self.rows_ = Finder, 2
find = Finder()
"""
    sources = [source, "\n" + source, source.replace("= 1", "= 3"), source.replace("Finder, 2", "Finder, 3")]
    first, again, *edited = map(hash_of, sources)
    assert first == again and len({first, *edited}) == 3


def test_a_module_that_the_function_imports_is_watched_and_a_failure_is_a_warning(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    monkeypatch.setattr(sys, "path", [str(tmp_path / "lib"), *sys.path])
    find = typed("def find(values):\n    import my_answer\n    return my_answer.FOUND")
    (tmp_path / "lib/my_answer.py").write_text("FOUND = []")
    assert run({"a": find})[0].results["found"].tolist() == [0]
    (tmp_path / "lib/my_answer.py").write_text("FOUND = 1 / 0")
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        assert run({"a": find})[0].results["status"].tolist() == ["failed"]


def test_a_tuned_function_gives_frames_that_plot():
    entry = {"python": typed(CELL.format(kept=15)), "grid": {"columns": [2, 5]}, "tune": {"replicates": 1}}
    spec = SPEC | {"replicates": 2, "algorithms": {"=mine": entry, "idle": lambda values: []}}
    study = gbic_cli.run(spec, "elsewhere", measure="cell_recall")
    assert study.results["param.columns"].fillna(0).tolist() == [5, 0, 5, 0]
    assert study.tuning[["algorithm", "chosen", "effect"]].to_numpy().tolist() == [["=mine", 5, 0.6]]
    assert study.comparisons[["measure", "better", "difference"]].to_numpy().tolist() == [["cell_recall", "=mine", 1]]
    assert gbic_cli.plot("scores", study).axes


def test_bad_input_is_an_error():
    lock = threading.Lock()
    with pytest.raises(gbic_cli.InputError, match="cannot be sent"):
        run({"a": lambda values: lock})
    with pytest.raises(gbic_cli.InputError, match="functools"):
        run({"a": {"python": lambda values, f: [], "params": {"f": len}}})
    with pytest.raises(gbic_cli.InputError, match="Did you mean mine"):
        run({"mine": len}, only={"algorithm": "mien"})


def test_only_picks_algorithms_and_keeps_the_others_results(study, no_summary):
    algorithms = {name: {"results": "{dataset}.json"} for name in "ab"}
    (study.folder / "rep-0.json").write_text("[]")
    done = study(algorithms, "--only", "algorithm=b")
    assert (done.made, done.column("algorithm")) == (1, ["b"])
    done = study(algorithms, "--only", "algorithm=a", "--only", "replicate=0")
    assert (done.made, done.column("algorithm")) == (1, ["a", "b"])


def test_plan_takes_only():
    spec = SPEC | {"replicates": 3, "grid": {"quality.noise": [0, 0.1, 0.2]}}
    chosen = gbic_cli.plan(spec, only={"quality.noise": ["10%", 0.2], "replicate": 1})
    assert [(each.parameters["quality.noise"], each.replicate) for each in chosen] == [(0.1, 1), (0.2, 1)]
    for only in ({"quality.noise": 0.3}, {"quality.noise": []}, {"noise": 0}):
        with pytest.raises(gbic_cli.InputError):
            gbic_cli.plan(spec, only=only)


def test_a_shipped_spec_finds_code_in_the_current_folder(gbic):
    Path("mine.py").write_text("def find(values):\n    return []\n")
    only = ["--only=algorithm=mine", "--only=replicate=0", "--only=quality.noise.biclusters=0"]
    done = gbic("run", "studies/demo", "--set=algorithms.mine.python=mine:find", *only, "-j1", "--no-report")
    assert done.status == 0 and "1 run made" in done.err
