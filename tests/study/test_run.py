import csv
import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from mining.brute_force import squared_residues

from gbic_cli import read_matrix
from gbic_cli.model.columns import EXTERNAL_MEASURES
from gbic_cli.study import launcher

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses sh")

CC = {"use": "cheng-church", "params": {"count": "{count}"}}
CORNER = json.dumps({"biclusters": [{"rows": [0, 1], "columns": [0, 1]}]})
PRINTS = {"command": [sys.executable, "-S", "-c", f"print('{CORNER}')"]}


def without_measurements(rows):
    return [row | {"seconds": "", "cpu_seconds": "", "peak_mb": ""} for row in rows]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_columns_scores_and_summary(study, gbic):
    algorithms = {"cc": CC | {"grid": {"delta": [0, 700]}}, "corner": PRINTS}
    done = study(algorithms, replicates=2, grid={"biclusters.count": [1, 2]})
    assert done.status == 0
    assert list(done.rows[0]) == [
        *("dataset", "biclusters.count", "replicate", "algorithm", "param.count", "param.delta"),
        *("status", "seconds", "cpu_seconds", "time_kind", "peak_mb", "found", *EXTERNAL_MEASURES),
        *("variant", "same_as", "log"),
    ]
    assert done.column("variant") == ["cc delta=0", "cc delta=700", "corner"] * 4
    assert done.column("param.count")[::3] == ["1", "1", "2", "2"]
    for row in done.rows:
        truth, found = f"out/s/{row['dataset']}/s_bics.json", Path("out/s", row["log"]).with_name("found.json")
        scores = json.loads(gbic("score", truth, found, "--json").out)
        assert [float(row[name]) for name in EXTERNAL_MEASURES] == [scores[name] for name in EXTERNAL_MEASURES]
    mean = np.mean([float(row["ce_similarity"]) for row in done.rows[::3]])
    assert re.search(rf"^cc delta=0 +{mean:.3f}", done.out, re.MULTILINE)
    assert "With 2 replicates, there are too few to tell" in done.out


@posix
def test_awk_finds_the_planted_bicluster_counting_from_one(study, no_summary):
    program = """NR > 1 { n = 0; for (i = 2; i <= NF; i++) if ($i == 100) { n++; c[i - 1]++ }
                          if (n >= 5) r = r (r ? "," : "") (NR - 1) }
                 END { for (j in c) if (c[j] >= 15) k = k (k ? "," : "") j
                       print "[{\\"rows\\": [" r "], \\"cols\\": [" k "]}]" }"""
    done = study({"awk": {"command": ["awk", program, "{data}"], "index_base": 1}})
    assert done.column("ce_similarity") == ["1.0"]


def test_what_a_command_is_given(study, no_summary):
    (study.folder / "tell.py").write_text(
        "import json, os, sys\n"
        "print(json.dumps([os.getcwd(), os.listdir(os.path.dirname(sys.argv[1])), sys.argv[3:]]))\n"
        f"open(sys.argv[1] + '.blocks', 'w').write('{CORNER}')\n"
    )
    command = f'"{sys.executable}" tell.py {{data}} {{output}} {{seed}} n={{count}} {{text}} {{{{seed}}}} "a b"'
    text = "=x; touch $HOME 'y' {{data}} {{0.1*rows}}"
    entry = {"command": command, "params": {"text": text}, "output": "{data}.blocks"}
    done = study({"tell": entry}, replicates=2, grid={"quality.noise": [0, 0.1]})
    folders, listings, words = zip(*map(json.loads, done.logs), strict=True)
    assert (set(folders), listings[0]) == ({str(study.folder)}, ["data.tsv"])
    assert words[0][1:] == ["n=1", "=x; touch $HOME 'y' {data} {0.1*rows}", "{seed}", "a b"]
    assert words[0][0] == words[2][0] != words[1][0] == words[3][0]
    assert (done.rows[0]["param.text"][:3], done.column("found")) == ("'=x", ["1"] * 4)


@posix
def test_a_command_learns_the_alphabets_order_but_not_the_truth(study, tmp_path, no_summary):
    alphabet = ["none", "3", "a,b", "NA", "high"]
    dataset = {"rows": 20, "columns": 8, "numeric": {"range": [0, 9]}, "symbolic": {"alphabet": alphabet}}
    script = 'echo "$1" >&2; cp "${0%/*}"/data* "$2"; echo []'
    (copy := tmp_path / "copy").mkdir()
    entry = {"command": ["sh", "-c", script, "{data}", "{alphabet}", str(copy)]}
    done = study({"a": entry}, dataset=dataset, biclusters={"count": 1, "rows": 4, "columns": 3})
    assert list(csv.reader(done.logs)) == [alphabet]
    given, original = read_matrix(copy / "data.tsv"), read_matrix("out/s/rep-0/s_data.tsv")
    assert list(given.alphabet) == alphabet
    assert np.array_equal(given.values, original.values)
    assert all(key.startswith("#Dataset") for key in json.loads((copy / "data.tsv.header.json").read_text()))


@pytest.mark.parametrize("forks", {launcher.FORKS, False})
def test_python_callables_and_their_failures(study, monkeypatch, forks):
    monkeypatch.setattr(launcher, "FORKS", forks)
    (study.folder / "tries.py").write_text(
        "import os, sys\n"
        "def masks(values, top):\n"
        "    print('looking')\n"
        "    yield (values == top).sum(1) >= 5, (values == top).sum(0) >= 15\n"
        "def nothing(values): return []\n"
        "def raises(values): return 1 / 0\n"
        "def dies(values): os._exit(3)\n"
        "def outside(values): return [([40], [0])]\n"
    )
    algorithms = {"masks": {"python": "tries.py:masks", "params": {"top": 100}}}
    done = study(algorithms | {name: {"python": f"tries:{name}"} for name in ("nothing", "raises", "dies", "outside")})
    assert done.status == 1
    assert done.column("status") == ["ok", "ok", "failed", "failed", "failed"]
    assert done.column("ce_similarity") == ["1.0", "0.0", "", "", ""]
    for log, text in zip(done.logs, ["looking", "", "ZeroDivisionError", "exit status 3", "40"], strict=True):
        assert text in log
    assert re.search(r"^raises +0.000 +- +1 +1 +0", done.out, re.MULTILINE)


def test_a_file_named_like_a_loaded_module(study, no_summary):
    (study.folder / "random.py").write_text("def sample(values): return [([0, 1], [0, 1])]")
    assert study({"baseline": {"python": "random.py:sample"}}).column("found") == ["1"]


def test_scikit_learns_estimators_are_seeded(study, no_summary):
    cluster = pytest.importorskip("sklearn.cluster")
    names = ["SpectralCoclustering", "SpectralBiclustering"]
    (study.folder / "seed.py").write_text("def tell(values, seed):\n    print(seed)\n    return []")
    algorithms = {name: {"python": f"sklearn.cluster:{name}", "params": {"n_clusters": 3}} for name in names}
    done = study(algorithms | {"seed": {"python": "seed:tell", "params": {"seed": {"seed": None}}}})
    values = pd.read_csv("out/s/rep-0/s_data.tsv", sep="\t", index_col=0).to_numpy(float)
    for name, row in zip(names, done.rows, strict=False):
        model = getattr(cluster, name)(n_clusters=3, random_state=int(done.logs[2])).fit(values)
        expected = [[axis.tolist() for axis in model.get_indices(n)] for n in range(len(model.rows_))]
        found = json.loads(Path("out/s", row["log"]).with_name("found.json").read_text())["biclusters"]
        assert [[each["rows"], each["columns"]] for each in found] == [pair for pair in expected if all(pair)]


@posix
def test_commands_that_go_wrong(study):
    commands = [
        "no-such-program",
        "true {output}",
        "echo nonsense",
        "sh -c 'kill -9 $$'",
        "sh -c 'echo why >&2; exit 4'",
        "mkdir {output}",
        "mkfifo {output}",
    ]
    done = study({f"a{n}": {"command": command} for n, command in enumerate(commands)})
    assert done.column("status") == ["failed"] * 7
    texts = ["cannot be started", "no result", "nonsense", "signal 9", "why", "a folder", "a pipe"]
    for log, text in zip(done.logs, texts, strict=True):
        assert text in log
    assert "exit status 4: why" in done.err


@posix
def test_the_way_out_of_an_unreadable_result_is_a_key_of_the_spec(study):
    unsure = ["echo", '[{"rows": [1, 2], "columns": [1, 2]}]']
    done = study({"junk": {"command": "echo nonsense"}, "unsure": {"command": unsure}})
    assert "Give its entry a format: npz, " in done.err
    assert "index_base: 0" in done.err
    assert "--format" not in done.err
    assert "--index-base" not in done.err


@pytest.mark.skipif(sys.platform != "linux", reason="uses setsid")
def test_a_timeout_ends_children_even_detached_ones(study):
    script = "sleep 100 & echo $!; (setsid sleep 100 & echo $!); echo $$; wait"
    done = study({"slow": {"command": ["sh", "-c", script + " # {output}"], "timeout": 1}, "next": PRINTS})
    assert done.column("status") == ["timeout", "ok"]
    assert [is_running(int(pid)) for pid in done.logs[0].split()[:3]] == [False] * 3


@posix
def test_killing_gbic_ends_its_algorithms_and_loses_nothing(study):
    script = "test -e quick || { echo $$ >> pids; exec sleep 100; }; echo '" + CORNER + "'"
    study({"a": PRINTS, "b": {"command": ["sh", "-c", script]}}, "--measure=none", replicates=2)
    pids = study.folder / "pids"
    with subprocess.Popen([sys.executable, "-m", "gbic_cli", "run", "my study/s.yaml", "-j2"]) as process:
        eventually(lambda: pids.exists() and len(pids.read_text().split()) == 2)
        process.kill()
    eventually(lambda: not any(is_running(int(pid)) for pid in pids.read_text().split()))
    (study.folder / "quick").touch()
    done = study({"a": PRINTS, "b": {"command": ["sh", "-c", script]}}, replicates=2)
    assert (done.made, done.column("status")) == (2, ["ok"] * 4)
    assert not list(Path("out").rglob("*.gbic-part"))


@posix
def test_peak_memory_is_the_algorithms_own(study, no_summary):
    hungry = [sys.executable, "-S", "-c", f"x = b'x' * 150_000_000; print('{CORNER}')"]
    small, large = map(float, study({"small": PRINTS, "large": {"command": hungry}}).column("peak_mb"))
    assert small < 40 < 150 < large < 190


def test_only_what_changed_is_run_again(study, no_summary):
    (study.folder / "helper.py").write_text("ROWS = [0, 1]")
    (study.folder / "own.py").write_text("import helper\ndef f(values, k): return [(helper.ROWS, [k])]")
    (study.folder / "notes.txt").write_text("a")
    own = {"python": "own:f", "grid": {"k": [1, 2]}}
    first = study({"own": own, "prints": PRINTS})
    again = study({"own": own | {"timeout": 100}, "prints": PRINTS})
    assert (first.made, again.made, again.rows) == (3, 0, first.rows)
    own["grid"]["k"] = [2, 3]
    assert study({"own": own, "prints": PRINTS}).made == 1
    (study.folder / "helper.py").write_text("ROWS = [0, 1, 2]")
    assert study({"own": own, "prints": PRINTS}).made == 2
    assert study({"own": own, "prints": PRINTS}, replicates=2).made == 3
    assert study({"prints": PRINTS}, seed=5).made == 1
    for text, expected in ("a", 1), ("a", 0), ("b", 1):
        (study.folder / "notes.txt").write_text(text)
        assert study({"prints": PRINTS | {"depends": ["notes.txt"]}}, seed=5).made == expected
    assert len(study({"prints": PRINTS}, "--prune", seed=5).rows) == len(list(Path("out/s/runs").glob("*/*"))) == 1


@posix
def test_failures_stand_until_something_changes(study, no_summary):
    (study.folder / "a.sh").write_text("exit 1")
    algorithms = {"script": {"command": "sh a.sh"}, "slow": {"command": "sleep 9", "timeout": 0.01}}
    assert [study(algorithms, *words).made for words in ([], [], ["--retry"])] == [2, 0, 2]
    (study.folder / "a.sh").write_text(f"echo '{CORNER}'")
    algorithms["slow"]["timeout"] = 0.02
    done = study(algorithms)
    assert (done.made, done.column("status")) == (2, ["ok", "timeout"])


def test_shards_and_workers_give_the_same_table(study, monkeypatch, no_summary):
    whole = without_measurements(study({"cc": CC}, replicates=4).rows)
    shutil.rmtree("out")
    for shard, start_method, rows in (2, "spawn", 2), (1, "fork" if sys.platform == "linux" else "spawn", 4):
        monkeypatch.setenv("GBIC_START_METHOD", start_method)
        done = study({"cc": CC}, f"--shard={shard}/2", "-j2", replicates=4)
        assert len(done.rows) == rows
    assert without_measurements(done.rows) == whole


def test_on_a_dask_cluster(study):
    distributed = pytest.importorskip("distributed")
    loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **loopback) as cluster:
        done = study({"cc": CC, "prints": PRINTS}, "--scheduler", cluster.scheduler_address, replicates=2)
    shutil.rmtree("out")
    assert done.column("status") == ["ok"] * 4
    assert without_measurements(done.rows) == without_measurements(
        study({"cc": CC, "prints": PRINTS}, replicates=2).rows
    )


def test_a_sweeps_repeat_counts_once(study):
    done = study({"a": PRINTS, "b": PRINTS}, sweep={"biclusters.rows": [10, 15], "biclusters.columns": [4, 5]})
    assert done.column("same_as")[::2] == ["", "", "", "biclusters.rows-15/rep-0"]
    assert re.search(r"Ranking over all datasets\n\n.*\na +\S+ +\S+ +3 ", done.out)


@posix
def test_an_algorithm_that_writes_to_the_data_stops_the_study(study, no_summary):
    done = study({"vandal": {"command": ["sh", "-c", "echo x >> $0", "{data}"]}, "cc": CC})
    assert (done.status, done.rows) == (1, [])
    assert "must only read" in done.err
    assert study({"cc": CC}).column("status") == ["ok"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"use": "bibit", "command": "x"}, "exactly one"),
        ({"use": "nope"}, "no built-in algorithm 'nope'"),
        ({"use": "bibit", "grid": {"noise": [1, -1]}}, "noise must be"),
        ({"use": "bibit", "grid": {"noise": [1, 1]}}, "twice"),
        ({"use": "bibit", "params": {"noise": 1}, "grid": {"noise": [2]}}, "in params too"),
        ({"use": "bibit", "params": {"patterns": "absent.txt"}}, "absent.txt"),
        ({"use": "bibit", "index_base": 1}, "only a command"),
        ({"python": "module.name"}, "module:name"),
        ({"python": "a:b", "params": {"k": "{data}"}}, "nothing fills in {data}"),
        ({"command": "x {dta}"}, "nothing fills in {dta}"),
        ({"command": "x 'y"}, "no closing quotation"),
        ({"command": "x", "format": "nope"}, "nope"),
        ({"command": "x", "output": "found.txt"}, "no two runs share"),
        ({"command": "x", "depends": ["absent"]}, "no file 'absent'"),
        ({"command": "x", "grid": {key: list(range(11)) for key in "abcd"}}, "14,641 combinations"),
    ],
)
def test_faults_are_told_with_their_line_before_anything_is_written(study, entry, message):
    done = study({"a": entry})
    assert done.status == 2
    assert re.search(r"s\.yaml:\d+: algorithms\.a", done.err)
    assert message in done.err
    assert not Path("out").exists()


def test_the_demo_writes_its_report(gbic, tmp_path):
    done = gbic("run", "studies/demo", "-o", tmp_path, "--only=replicate=0", "--only=quality.noise.biclusters=0", "-j1")
    assert done.status == 0
    assert pd.read_csv(tmp_path / "studies-demo/results.tsv", sep="\t")["ce_similarity"].max() > 0.9
    assert "cheng-church" in (tmp_path / "studies-demo/report.html").read_text()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_manuals_r_script(study):
    if subprocess.run(["Rscript", "-e", "find.package('biclust')"], capture_output=True).returncode:
        pytest.skip("needs R's biclust")
    manual = (Path(__file__).parents[2] / "docs/own-algorithms.md").read_text()
    (study.folder / "find.R").write_text(re.search(r"```r\n(.*?)```", manual, re.DOTALL)[1])
    done = study({"r": {"command": "Rscript find.R {data} {output} {seed} cc {count}"}})
    (found,) = json.loads(Path("out/s", done.rows[0]["log"]).with_name("found.json").read_text())["biclusters"]
    block = pd.read_csv("out/s/rep-0/s_data.tsv", sep="\t", index_col=0).iloc[found["rows"], found["columns"]]
    assert block.size > 40
    assert squared_residues(block.to_numpy()).mean() <= 50  # the script's delta
