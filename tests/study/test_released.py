"""Studies that gbic 1.0.0 wrote, with `gbic run SPEC -j1 --no-report`. Nothing in released/ may be edited."""

import csv
import os
import shutil
import sys
from pathlib import Path

import pytest

from gbic_cli.reports.suite import Suite

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="one algorithm is a shell script")


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("released") / "1.0.0", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for path in tmp_path.rglob("*"):
        os.utime(path, (1e9, 1e9))


@pytest.fixture
def run(gbic):
    return lambda name, *words: gbic("run", f"{name}.yaml", "-j1", "--no-report", *words)


def column(name, heading):
    rows = csv.DictReader(Path("out", name, "results.tsv").read_text().splitlines(), delimiter="\t")
    return {row["algorithm"]: row[heading] for row in rows}


def file_of(algorithm, name):
    return next(Path("out/sound/runs").glob(f"*/{algorithm}.*/{name}"))


def test_it_opens_verifies_and_is_up_to_date(gbic, run):
    headings = Path("out/sound/results.tsv").read_text().splitlines()[0].split("\t")
    before = [column("sound", heading) for heading in headings]
    assert gbic("verify", "out/sound", "-j1").status == 0
    assert len(Suite(Path("out/sound")).results.table) == 4
    done = run("sound")
    assert "0 datasets written" in done.err
    assert "0 runs made, 4 up to date (4 scored again)" in done.err
    assert [column("sound", heading) for heading in headings] == before
    kinds = column("sound", "time_kind")
    assert (kinds["script"], kinds["function"], kinds["bibit"]) == ("process", "algorithm", "algorithm")
    assert not list(Path().rglob("*.kept"))
    assert "0 runs made, 4 up to date\n" in run("sound").err


def test_a_fresh_checkout_repeats_nothing(run, no_summary):
    for path in Path().rglob("*"):
        if path.name != ".gbic-run.json":
            os.utime(path)
    assert "0 runs made" in run("sound").err


def test_a_built_in_that_finds_something_else_has_a_new_revision(gbic, run, no_summary):
    """If this fails, raise the algorithm's `revision` in mining/registry.py."""
    run("sound")
    run("sound", "-o", "fresh")
    for name in ("bibit", "cheng-church"):
        kept = file_of(name, "found.json")
        assert kept.read_bytes() == Path("fresh", *kept.parts[1:]).read_bytes()


def test_what_it_got_wrong_is_put_right(run):
    done = run("faulty")
    assert "2 runs made, 1 up to date (1 scored again)" in done.err
    assert "index_base: 1" in done.err
    assert column("faulty", "status") == {"coherent": "ok", "masks": "ok", "from-one": "failed"}
    spec = Path("faulty.yaml")
    spec.write_text(spec.read_text().replace('from_one"', 'from_one", index_base: 1'))
    assert "0 runs made" in run("faulty").err
    assert [column("faulty", "ce_similarity")[name] for name in ("masks", "from-one")] == ["1.0", "1.0"]
    assert not list(Path().rglob("*.kept"))


@pytest.mark.parametrize("name", ["fixed.sh", "limits.py"], ids=["watched then", "watched only now"])
def test_code_that_was_edited_before_the_upgrade_is_run_again(run, name, no_summary):
    with Path(name).open("a") as file:
        file.write("# edited\n")
    assert "1 run made" in run("sound").err


def test_files_that_were_edited_before_the_upgrade_are_kept(run):
    found, results = file_of("script", "found.json"), Path("out/sound/results.tsv")
    found.write_text(found.read_text().replace("[0, 1, 2]", "[5, 6]"))
    results.write_text(results.read_text().replace("ok", "OK", 1))
    edits = found.read_text(), results.read_text()
    assert "1 run made" in run("sound").err
    assert (Path(f"{found}.kept").read_text(), Path(f"{results}.kept").read_text()) == edits
