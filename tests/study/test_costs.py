"""CPU time, a result's own time, and the memory limit."""

import json
import sys
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps no CPU time of ended processes")

PYTHON = [sys.executable, "-S", "-c"]
BURN = "import time\nwhile time.process_time() < 0.1: pass\n"


def test_cpu_time_counts_children_and_not_waiting(study):
    (study.folder / "burn.py").write_text(BURN)
    (study.folder / "slow.py").write_text(f"{BURN}def find(values):\n    time.sleep(0.1)\n    return []\n")
    (study.folder / "own.py").write_text("def find(values):\n    return {'biclusters': [], 'seconds': 4}\n")
    burns = ["sh", "-c", f"'{sys.executable}' -S burn.py; echo []"]
    done = study({"burns": {"command": burns}, "sleeps": {"python": "slow:find"}, "own": {"python": "own:find"}})
    assert done.column("time_kind") == ["process", "algorithm", "algorithm"]
    assert (done.rows[2]["seconds"], done.rows[2]["cpu_seconds"]) == ("4.0", "")
    burnt, slept = map(float, done.column("cpu_seconds")[:2])
    assert slept < 0.05 < 0.1 <= burnt
    assert float(done.rows[1]["seconds"]) >= 0.1
    assert json.loads(Path("out/s/.gbic-study.json").read_text())["machines"][0]["cores"] >= 1


def test_a_worker_that_outlives_the_call_counts_and_is_cleaned_up_after(study, no_summary):
    worker = [*PYTHON, f"{BURN}print(flush=True); time.sleep(60)"]
    (study.folder / "pool.py").write_text(
        f"import atexit, subprocess\natexit.register(print, 'cleaned')\npool = []\ndef find(values):\n"
        f"    pool.append(subprocess.Popen({worker}, stdin=-1, stdout=-1))\n"
        "    pool[0].stdout.readline()\n    return []\n"
    )
    done = study({"a": {"python": "pool:find"}})
    assert 0.08 <= float(done.rows[0]["cpu_seconds"]) < 0.2 and done.logs == ["cleaned\n"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, Python's own exit waits for them")
def test_a_thread_or_process_that_is_left_running_does_not_hold_up_the_run(study, no_summary):
    (study.folder / "left.py").write_text(
        "import multiprocessing, threading, time\ndef find(values, kind):\n"
        "    start = threading.Thread if kind == 'thread' else multiprocessing.Process\n"
        "    start(target=time.sleep, args=[99]).start()\n    return []\n"
    )
    done = study({"a": {"python": "left:find", "grid": {"kind": ["thread", "process"]}, "timeout": 30}}, "-j2")
    assert done.column("status") == ["ok", "ok"]


def test_a_result_reports_its_own_time(study):
    algorithms = {
        "json": {"command": ["echo", '{"biclusters": [], "seconds": 0.008, "cpu_seconds": 0.007}']},
        "boxed": {"command": ["echo", '{"biclusters": [], "seconds": [2]}']},
        "beside": {"command": ["sh", "-c", "echo [] > {output}; echo 3 > {output}.seconds"]},
    }
    done = study(algorithms)
    assert done.column("seconds") == ["0.008", "2.0", "3.0"]
    assert done.column("cpu_seconds") == ["0.007", "", ""]
    assert set(done.column("time_kind")) == {"algorithm"}


def test_a_time_that_is_no_number_of_seconds_fails_the_run(study):
    times = ['"soon"', "-1", "NaN", "[1, 2]", "{}", "[" * 5000]
    done = study({"a": {"command": ["echo", '{"biclusters": [], "seconds": {time} }'], "grid": {"time": times}}})
    assert done.column("status") == ["failed"] * 6 and all("gives the time" in log for log in done.logs[:5])


def test_the_memory_limit_ends_a_run_as_a_timeout_does(study):
    hungry = {"command": [*PYTHON, "import time; x = b'x' * 80_000_000; time.sleep(60)"], "memory": "0.06 GB"}
    brief = {"command": [*PYTHON, "x = b'x' * 80_000_000; print([])"], "memory": 60}
    done = study({"hungry": hungry, "brief": brief})
    assert (done.status, done.column("status")) == (1, ["memory", "memory"])
    assert "passed its memory limit" in done.err
    assert pd.read_csv("out/s/summary.tsv", sep="\t")[["mean", "timeout"]].to_numpy().tolist() == [[0, 1]] * 2
    limits = [("1GiB", 1, "ok"), (70, 1, "memory")]
    for limit, made, status in limits:
        done = study({"brief": brief | {"memory": limit}})
        assert (done.made, done.column("status")) == (made, [status])


@pytest.mark.parametrize("limit", ["lots", 0, "0 GB", "4 TBs"])
def test_a_limit_that_is_no_size_is_refused(study, limit):
    done = study({"a": {"command": "true", "memory": limit}})
    assert done.status == 2 and "algorithms.a.memory" in done.err


def test_a_run_that_changes_its_matrix_does_not_change_the_next_one(study, no_summary):
    code = "def find(values, k):\n    cells = values == 100\n    values[:] = 0\n"
    (study.folder / "m.py").write_text(code + "    return [(cells.sum(1) > 4, cells.sum(0) > 14)]\n")
    algorithms = {"a": {"python": "m:find", "grid": {"k": [1, 2]}}}
    assert study(algorithms).column("ce_similarity") == ["1.0", "1.0"]
    assert study(algorithms, "--force", seed=3).column("ce_similarity") == ["1.0", "1.0"]
