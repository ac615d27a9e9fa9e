"""What the help and the docstrings list agrees with the tables that the code works from."""

import inspect
import re

import pytest
from typer.main import get_command

import gbic_cli
from gbic_cli.cli.fit import Criterion
from gbic_cli.cli.main import app_for
from gbic_cli.cli.options import DATA_HELP
from gbic_cli.fitting.candidates import CRITERIA
from gbic_cli.formats.matrices.registry import MATRIX_FORMATS
from gbic_cli.mining.registry import EXTEND
from gbic_cli.plots.registry import PLOT_KINDS

COMMANDS = get_command(app_for()).commands


def choices(function, parameter):
    return set(re.findall(r'"([\w-]+)"', re.search(rf"^{parameter} : {{(.*)}}", inspect.getdoc(function), re.M)[1]))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_explains_each_option(command, gbic):
    assert gbic(command, "--help").status == 0
    assert [parameter.name for parameter in COMMANDS[command].params if not parameter.help] == []


def test_the_matrix_formats():
    assert [name for name in MATRIX_FORMATS if name.upper() not in DATA_HELP.upper()] == []


def test_the_plots():
    assert choices(gbic_cli.plot, "kind") == set(PLOT_KINDS)


def test_the_criteria():
    assert set(Criterion) == choices(gbic_cli.fit, "criterion") == set(CRITERIA)


def test_the_number_of_measures():
    assert f"by {len(gbic_cli.score([], []))} measures" in COMMANDS["score"].help


def test_the_options_of_extend_and_their_defaults():
    flags = {each.name: each.default for each in COMMANDS["extend"].params}
    keywords = {name: each.default for name, each in inspect.signature(gbic_cli.extend).parameters.items()}
    for defaults in (flags, keywords):
        assert EXTEND.resolve({name: defaults[name] for name in EXTEND.parameters}) == EXTEND.resolve({})
