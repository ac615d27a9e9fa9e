"""The `r/` algorithms, run in R itself. They are skipped where it is missing, unless GBIC_REQUIRE_R is set."""

import inspect
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import gbic_cli
from gbic_cli.mining.r import session
from gbic_cli.mining.registry import ALGORITHMS, R_ALGORITHMS

MANUAL = (Path(__file__).parents[2] / "docs" / "algorithms.md").read_text(encoding="utf-8")
ROWS, COLUMNS = list(range(5, 25)), list(range(3, 9))


@pytest.fixture
def r():
    try:
        return {package: session.package_version(package) for package in ("biclust", "isa2", "s4vd")}
    except gbic_cli.InputError as missing:
        if os.environ.get("GBIC_REQUIRE_R"):
            raise
        pytest.skip(str(missing))


def one_block():
    values = np.random.RandomState(0).normal(size=(80, 24))
    values[np.ix_(ROWS, COLUMNS)] = 8 + values[np.ix_(ROWS, COLUMNS)] / 100
    return values


def members(found):
    return [(each.rows.tolist(), each.columns.tolist()) for each in found]


@pytest.mark.parametrize("name", R_ALGORITHMS)
def test_it_has_our_parameters_and_grid(name):
    algorithm = R_ALGORITHMS[name]
    inspect.signature(algorithm.load()).bind("matrix", "progress", **algorithm.resolve({}))
    assert f"| `{name}` |" in MANUAL
    assert algorithm.grid and algorithm.grid.keys() <= algorithm.parameters.keys()
    if ours := ALGORITHMS.get(name.removeprefix("r/")):
        assert algorithm.parameters.keys() <= ours.parameters.keys()
        assert (algorithm.grid, algorithm.reference) == (ours.grid, ours.reference)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("plaid", {}),
        ("cheng-church", {"delta": 0.001}),
        ("spectral", {"vectors": 1}),
        ("xmotifs", {"seeds": 30, "draws": 100, "draw_size": 2, "bins": 200, "alpha": 0.25}),
        ("s4vd", {"subsamples": 20, "row_error_rate": 0.25, "column_error_rate": 0.25}),
    ],
)
def test_it_finds_a_lone_block_as_ours_does(r, name, parameters):
    values = one_block()
    if name == "cheng-church":  # Its greedy search needs a large block at the level of the rest.
        values = values[:28, :10]
        values[np.ix_(ROWS, COLUMNS)] = 0
    if name == "xmotifs":  # Missing cells must not agree with each other.
        values[30:, 12:] = np.nan
        values[np.ix_(ROWS, COLUMNS)] = 8
    theirs = gbic_cli.mine(f"r/{name}", values, count=1, **parameters)
    assert gbic_cli.score([(ROWS, COLUMNS)], theirs, shape=values.shape)["ce_similarity"] >= 0.9
    if name == "plaid":
        assert gbic_cli.mine(name, values)[0].details == pytest.approx(theirs[0].details, rel=0.01)
    if name in ALGORITHMS:
        assert members(gbic_cli.mine(name, values, count=1, **parameters)) == [(ROWS, COLUMNS)]


def test_our_bimax_lists_what_biclust_does_even_past_its_first_room(r, monkeypatch):
    monkeypatch.setattr("gbic_cli.mining.r.algorithms.FIRST_BIMAX_ROOM", 100)
    values = np.random.RandomState(0).uniform(size=(30, 12))
    ours, theirs = (gbic_cli.mine(name, values, count=10**6, density=0.5) for name in ("bimax", "r/bimax"))
    assert len(theirs) > 100
    assert sorted(members(ours)) == sorted(members(theirs))
    assert [each.cells for each in ours] == [each.cells for each in theirs]


def test_bimax_never_passes_off_a_part_of_its_list_as_the_whole(r):
    with pytest.raises(gbic_cli.GbicError, match="passes the limit of 3 biclusters"):
        gbic_cli.mine("r/bimax", 1 - np.eye(5), limit=3)


def test_our_isa_has_the_weights_and_robustness_of_isa2_despite_missing_cells(r):
    values = one_block()
    values[40:50, 4] = values[6, 20] = np.nan
    parameters = {"count": 1, "row_threshold": 1, "column_threshold": 1, "starts": 20}
    (ours,), (theirs,) = (gbic_cli.mine(name, values, **parameters) for name in ("isa", "r/isa"))
    assert members([theirs]) == [(ROWS, COLUMNS)]
    assert ours.row_weights == pytest.approx(theirs.row_weights, abs=1e-4)
    assert ours.column_weights == pytest.approx(theirs.column_weights, abs=1e-4)
    assert ours.details == pytest.approx(theirs.details, rel=1e-4)


def test_a_study_records_the_package_and_the_time_of_the_call_alone(r, study):
    done = study({"theirs": {"use": "r/isa", "params": {"row_threshold": 0.5, "column_threshold": 0.5, "starts": 5}}})
    assert done.column("status") == ["ok"]
    (record,) = (json.loads(path.read_text()) for path in Path().rglob(".gbic-run.json"))
    assert record["sources"]["the R package isa2"] == r["isa2"]
    assert 0 < record["seconds"] < record["elapsed"]
    assert record["time_kind"] == "algorithm"


def test_an_error_in_r_is_passed_on(r):
    with pytest.raises(gbic_cli.GbicError, match=r"the R package isa2 failed: .*Invalid .direction"):
        session.call("isa2", "isa", one_block(), {"direction": "sideways"})


def test_a_missing_package_is_named_with_its_command(r):
    with pytest.raises(gbic_cli.InputError, match=r'lacks absent\. In R, run install.packages\(c\("absent"\)\)'):
        session.call("absent", "isa", np.eye(3), {})


def test_without_r_nothing_runs(study, gbic, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not shutil.which("Rscript")
    done = study({"ours": {"use": "plaid"}, "theirs": {"use": "r/plaid"}})
    assert done.status == 2
    assert "conda install -c conda-forge r-base r-biclust r-jsonlite" in " ".join(done.err.split())
    assert not Path("out").exists()
    with pytest.raises(gbic_cli.InputError, match="Rscript is not on the PATH"):
        gbic_cli.mine("r/isa", np.eye(3))
