"""What a second `gbic run` repeats, scores again, and leaves alone."""

import json
import sys
from pathlib import Path

import pytest

from gbic_cli.study.launcher import error_in_log

pytestmark = [pytest.mark.skipif(sys.platform == "win32", reason="uses sh"), pytest.mark.usefixtures("no_summary")]

NOTHING = {"command": "echo []"}


def run_file(name):
    return next(Path("out/s/runs").glob(f"*/*/{name}"))


def test_another_gbics_result_is_scored_again_and_not_made_again(study):
    first = study({"a": NOTHING})
    record = run_file(".gbic-run.json")
    stored = json.loads(record.read_text())
    record.write_text(json.dumps(stored | {"scored_by": "0.9", "scores": dict.fromkeys(stored["scores"], 0.5)}))
    again = study({"a": NOTHING})
    assert (again.made, again.rows) == (0, first.rows)


def test_a_wrong_base_fails_and_is_mended_without_a_new_run(study):
    study({"a": NOTHING}, dataset={"rows": 200, "columns": 50}, biclusters={"count": 1, "rows": 9, "columns": 4})
    (planted,) = json.loads(Path("out/s/rep-0/s_bics.json").read_text())["biclusters"].values()
    listed = {"rows": [row + 1 for row in planted["X"]], "columns": [column + 1 for column in planted["Y"]]}
    entry, spec = (
        {"command": ["echo", json.dumps({"biclusters": [listed]})]},
        json.loads((study.folder / "s.yaml").read_text()),
    )
    del spec["algorithms"]
    failed = study({"a": entry}, **spec)
    assert (failed.column("status"), "index_base: 1" in failed.err) == (["failed"], True)
    mended = study({"a": entry | {"index_base": 1}}, **spec)
    assert (mended.made, mended.column("ce_similarity"), mended.status) == (0, ["1.0"], 0)
    assert sorted(path.name for path in run_file("log.txt").parent.glob("[!.]*")) == ["found.json", "log.txt"]


def test_a_named_file_is_watched_unless_the_command_writes_it(study):
    for name in ("answer.json", "tally"):
        (study.folder / name).write_text("[]")
    algorithms = {"a": {"command": ["sh", "-c", "cat $0; echo x >> $1", "answer.json", "tally"]}}
    assert [study(algorithms).made for _ in range(2)] == [1, 0]
    (study.folder / "answer.json").write_text("[ ]")
    assert study(algorithms).made == 1


def test_edited_files_are_kept_under_another_name(study):
    study({"a": NOTHING})
    edited = [run_file("log.txt"), run_file("found.json"), Path("out/s/results.tsv")]
    for path in edited:
        path.write_text("mine")
    done = study({"a": {"command": "echo [ ]"}}, "-q")
    assert done.column("status") == ["ok"]
    for path in edited:
        assert Path(f"{path}.kept").read_text() == "mine"
        assert f"{path.name}.kept" in done.err
    edited[0].write_text("mine")
    study({"a": NOTHING}, "--force")
    assert len(list(Path("out").rglob("*.kept*"))) == 3


def test_prune_leaves_what_the_user_edited_or_wrote(study):
    study({"a": NOTHING})
    folder = run_file("log.txt").parent
    for name in ("log.txt", "notes.txt"):
        (folder / name).write_text("mine")
    assert "log.txt is not as gbic wrote it" in study({"b": NOTHING}, "--prune").err
    assert sorted(path.name for path in folder.iterdir()) == ["log.txt", "notes.txt"]


@pytest.mark.parametrize(
    ("log", "error"),
    [
        ("loading\nError in f(1) : boom\nCalls: g -> f\nExecution halted\n", "Error in f(1) : boom"),
        ("Error in a %*% b : \n  non-conformable\nExecution halted\n", "Error in a %*% b : non-conformable"),
        ("ERROR: LoadError: boom\nStacktrace:\n [1] top-level scope\n", "ERROR: LoadError: boom"),
        ('Exception in thread "main" Boom: no\n\tat Main.main(Main.java:3)\n', 'Exception in thread "main" Boom: no'),
        ("Traceback (most recent call last):\n  File x\nKeyError: 3\n", "KeyError: 3"),
        ("Error rate 0.1\nout of memory\n", "out of memory"),
        ("", ""),
    ],
)
def test_the_programs_own_error_is_found_in_its_log(tmp_path, log, error):
    (tmp_path / "log").write_text(log)
    assert error_in_log(tmp_path / "log") == error
