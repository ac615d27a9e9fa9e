"""The options that commands share, and their counterparts in Python."""

import inspect
import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

import gbic_cli
from gbic_cli.cli.main import app_for
from gbic_cli.model.matrix_options import MatrixOptions

COMMANDS = get_command(app_for()).commands
READERS = ["prepare", "filter", "mine", "extend", "score", "measure", "enrich", "plot", "report", "fit"]


def names(command):
    return {parameter.name for parameter in COMMANDS[command].params}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_q(command):
    assert ["--quiet", "-q"] in [parameter.opts for parameter in COMMANDS[command].params]


def test_q_works_before_and_after_the_command(gbic, tmp_path):
    assert gbic("init", tmp_path / "a").err
    assert gbic("-q", "init", tmp_path / "b").err == gbic("init", tmp_path / "c", "-q").err == ""


def test_whatever_takes_a_matrix_takes_the_options_for_reading_it():
    assert {command for command in COMMANDS if "data" in names(command)} <= set(READERS)
    for command in READERS:
        assert set(MatrixOptions.__annotations__) <= names(command)
    for function in [*READERS, "read_matrix", "read_biclusters"]:
        assert set(MatrixOptions.__annotations__) <= set(inspect.signature(getattr(gbic_cli, function)).parameters)


@pytest.mark.parametrize("command", [command for command in READERS if command != "mine"])
def test_each_flag_is_a_keyword_in_python(command):
    only_for_files = {"as_json", "quiet", "output", "force", "report"}
    assert names(command) - only_for_files <= set(inspect.signature(getattr(gbic_cli, command)).parameters)


@pytest.mark.parametrize(
    "words",
    [
        "mine bibit m.csv",
        "extend m.csv b.json",
        "score b.json b.json --data m.csv",
        "measure m.csv b.json",
        "enrich m.csv b.json --sets s.gmt",
        "plot heatmap m.csv b.json -o p.svg",
        "report m.csv --biclusters b.json -j 1",
        "fit m.csv b.json -j 1",
    ],
)
def test_the_options_reach_the_reader(words, gbic, tmp_path, monkeypatch):
    """The header and the labels are numbers, so only the flags can make this the 0/1 matrix that b.json is for."""
    monkeypatch.chdir(tmp_path)
    lines = [range(5), *([10 + row, 1, 1, row % 2, row // 3] for row in range(6))]
    Path("m.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    Path("b.json").write_text(json.dumps({"shape": [6, 4], "biclusters": [{"rows": [0, 1, 2], "columns": [0, 1]}]}))
    Path("s.gmt").write_text("term\tname\t10\t11\n")
    assert gbic(*words.split(), "--no-header", "--no-row-labels").status == 2
    done = gbic(*words.split(), "--header", "--row-labels")
    assert done.status == 0, done.err


def test_starting_loads_no_heavy_library():
    code = "import sys, gbic_cli.cli.main as m; m.app_for(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "scipy", "pandas", "matplotlib", "yaml", "jsonschema"} & set(loaded)
