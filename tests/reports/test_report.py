"""What a report holds, read from its data. test_explorer.py and test_study_page.py open it in browsers."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pages import delivered, embedded

import gbic_cli
from gbic_cli.formats.results import read_results
from gbic_cli.plots import source
from gbic_cli.reports import explorer, suite
from gbic_cli.study.summary import Summary

FIRST = "quality.noise-0/biclusters.rows-8/rep-0"
DEFECTIVE = {
    "dataset": {"rows": 60, "columns": 40},
    "biclusters": {"count": 2, "rows": 20, "columns": 10, "patterns": ["additive"]},
    "quality": {"missing": 0.05, "noise": 0.1, "errors": 0.02},
}


def report_on(folder, spec):
    gbic_cli.generate(spec).write(folder, "d")
    return gbic_cli.report(folder, folder / "r.html")


def test_what_was_delivered_is_counted_from_the_matrix(tmp_path):
    rows = delivered(report_on(tmp_path, DEFECTIVE))
    assert rows["Missing in biclusters"] == ["5% of the cells", "5% (20 of 400 cells)", "yes"]
    assert rows["Noise in biclusters"] == ["10% of the cells", "10% (40 of 400 cells)", "yes"]
    assert rows["Errors in biclusters"] == ["2% of the cells", "2% (8 of 400 cells)", "yes"]
    assert (rows["Missing in the background"][2], rows["Noise in the background"][2]) == ("yes", "cannot tell")
    assert embedded(tmp_path / "r.html", "dataset-0")["delivered"]["warnings"] == []

    table = pd.read_csv(tmp_path / "d_data.tsv", sep="\t", index_col=0, dtype=str)
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.2)
    table.to_csv(tmp_path / "d_data.tsv", sep="\t")
    inside = sum(
        table.isna().to_numpy()[each.index].sum() for each in gbic_cli.read_biclusters(tmp_path / "d_bics.json")
    )
    outside = table.isna().sum().sum() - inside
    rows = delivered(gbic_cli.report(tmp_path, tmp_path / "r.html"))
    assert rows["Missing in biclusters"][1:] == [f"{inside / 4:.3g}% ({inside} of 400 cells)", "no"]
    assert rows["Missing in the background"][1:] == [f"{outside / 20:.3g}% ({outside} of 2,000 cells)", "no"]
    assert all(embedded(tmp_path / "r.html", "dataset-0")["delivered"][key] for key in ("warnings", "faults"))


@pytest.mark.parametrize("pattern", ["additive", "constant"])
def test_jitter_is_measured_from_the_cells(tmp_path, pattern):
    biclusters = DEFECTIVE["biclusters"] | {"patterns": [pattern], "range": [-50, 50]}
    spec = DEFECTIVE | {"biclusters": biclusters, "quality": {"jitter": 0.5}}
    asked, found, agrees = delivered(report_on(tmp_path, spec))["Jitter"]
    assert (asked, float(found.split()[1]), agrees) == ("std 0.5", pytest.approx(0.5, rel=0.12), "yes")
    gbic_cli.generate(spec | {"quality": {}}).write(tmp_path / "exact", "d")
    page = gbic_cli.report(tmp_path / "exact/d_data.tsv", tmp_path / "r.html", biclusters=tmp_path / "d_bics.json")
    assert delivered(page)["Jitter"][1:] == ["std 0 around the biclusters' patterns", "no"]


@pytest.mark.parametrize("spec", ["temporal", "plaid", "tutorial"])
def test_no_line_of_a_sound_dataset_disagrees(tmp_path, spec):
    assert "no" not in [line[2] for line in delivered(report_on(tmp_path, f"illustrative/{spec}")).values()]


def test_lagged_biclusters_that_only_interleave_are_not_linked(tmp_path):
    np.save(tmp_path / "m.npy", np.eye(3))
    lagged = [{"rows": [0, 1, 2], "columns": [0], "lags": lags} for lags in ([0, 1, 2], [1, 2, 0], [0, 0, 1])]
    page = gbic_cli.report(tmp_path / "m.npy", tmp_path / "r.html", biclusters={"biclusters": lagged})
    assert embedded(page, "dataset-0")["solutions"][0]["graph"]["links"].tolist() == [[0, 2]]


def test_a_p_value_is_never_written_as_zero():
    shown = explorer._measures(gbic_cli.Bicluster(np.arange(1), np.arange(1)), {"log10_p": -2_000_000.5})
    assert shown["p"].text == "3.2e-2000001"


def test_no_dataset_is_read_once_the_page_is_full(only_suite, monkeypatch):
    read = []
    monkeypatch.setattr(suite, "dataset_element", lambda *task: read.append(task) or "x" * 6_000_000)
    front, elements = suite.describe_suite(only_suite, (), jobs=1)
    assert (len(read), len(elements), front["leftOut"][0][:12]) == (3, 2, "Only 2 of 12")


def test_every_measure_is_explained(study):
    page = embedded(study / "report.html")
    assert {*(each["name"] for each in page["study"]["measures"]), *page["internalMeasures"]} <= set(page["meanings"])


def test_a_tiny_residue_is_not_taken_for_rounding_error(tmp_path):
    exact = np.add.outer([0.1, 0.7, 3.3], [1.1, 2.2, 0.3])
    np.save(tmp_path / "m.npy", np.vstack([exact, exact + np.diag([1e-6, 1e-6, 0])]))
    biclusters = [([0, 1, 2], [0, 1, 2]), ([3, 4, 5], [0, 1, 2])]
    page = gbic_cli.report(tmp_path / "m.npy", tmp_path / "r.html", biclusters=biclusters)
    residues = [each["measures"]["MSR"] for each in embedded(page, "dataset-0")["biclusters"]]
    assert residues == [0, pytest.approx(10 / 81 * 1e-12, rel=1e-6, abs=0)]


def test_a_suite_says_what_it_leaves_out_and_workers_change_nothing(study, only_suite, tmp_path, monkeypatch):
    monkeypatch.setattr(suite, "MIN_DATASETS_PER_WORKER", 1)
    chosen = [entry["id"] for entry in embedded(study / "report.html")["datasets"][1:3]]
    alone, helped = (
        gbic_cli.report(only_suite, tmp_path / f"{jobs}.html", jobs=jobs, datasets=chosen) for jobs in (1, 2)
    )
    assert alone.read_bytes() == helped.read_bytes()
    assert "Only 2 of 12 datasets have pictures" in embedded(alone)["leftOut"][0]
    assert [entry["id"] for entry in embedded(alone)["datasets"] if entry["element"]] == chosen


def test_a_dataset_without_pictures_keeps_its_truth(gbic, only_suite, tmp_path):
    (only_suite / f"{FIRST[:-1]}1/study_bics.json").unlink()
    done = gbic("report", only_suite, "--dataset", FIRST, "-o", tmp_path / "r.html")
    assert " read " not in done.out + done.err
    assert "The settings and the biclusters of 1 dataset." in embedded(tmp_path / "r.html")["leftOut"]
    entry = embedded(tmp_path / "r.html")["datasets"][-1]
    truth = json.loads((only_suite / entry["id"] / "study_bics.json").read_text())["biclusters"]
    listed = [[name, len(each["X"]), len(each["Y"]), "additive / additive"] for name, each in truth.items()]
    assert (entry["element"], entry["truth"]["listed"]["rows"]) == (None, listed)
    assert ["Rows in each", "10", "10"] in entry["truth"]["delivered"]["table"]["rows"]


def test_run_draws_the_report_again_only_when_the_results_change(gbic, study, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(study.parents[1], tmp_path / "copy"))
    drawn = []
    monkeypatch.setattr("gbic_cli.api.reporting.report", lambda folder, page, **options: drawn.append(page))
    assert "report.html is up to date" in gbic("run", "study.yaml", "-j", 1).err
    assert not drawn
    spec = json.loads(Path("study.yaml").read_text())
    Path("study.yaml").write_text(json.dumps({**spec, "algorithms": {"classic": spec["algorithms"]["classic"]}}))
    assert "report.html shows earlier results" in gbic("run", "study.yaml", "-j", 1, "--no-report").err
    assert "0 runs made" in gbic("run", "study.yaml", "-j", 1).err
    assert len(drawn) == 1


def test_a_measure_that_could_not_be_worked_out_is_owned_up_to(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "study")
    table = pd.read_csv(copy / "results.tsv", sep="\t", dtype=str).assign(csi="")
    table.iloc[:, [*range(table.columns.get_loc("csi") + 1), -3, -2, -1]].to_csv(
        copy / "results.tsv", sep="\t", index=False
    )
    page = gbic_cli.report(copy, tmp_path / "r.html", datasets=[FIRST]).read_text()
    summary = "\n".join(Summary(read_results(copy / "results.tsv"), "csi").lines())
    assert page.count("could not be worked out") == 1
    for text in (page, summary):
        assert "csi could not be worked out for 12 runs" in text
    assert re.search(r"(?m)^classic +- +- +12 ", summary)


def test_a_dataset_of_a_study_comes_with_what_was_found(study, tmp_path):
    page = gbic_cli.report(study / FIRST / "study_bics.txt", tmp_path / "r.html")
    assert embedded(page, "dataset-0")["solutions"][0]["name"] == "classic"
    assert embedded(page)["runs"]["variant"]["names"] == ["classic", "broken"]


def test_a_streamed_matrix_is_measured_alike_but_for_p_values(tmp_path, monkeypatch):
    held = embedded(report_on(tmp_path, DEFECTIVE), "dataset-0")
    monkeypatch.setattr(source, "MAX_CELLS_HELD", 10)
    streamed = embedded(gbic_cli.report(tmp_path, tmp_path / "r.html"), "dataset-0")
    measures, all_measures = (each["biclusters"][0]["measures"] for each in (streamed, held))
    assert all_measures.keys() - measures.keys() == {"p", "Corrected p", "Best fit"}
    assert measures == pytest.approx({name: all_measures[name] for name in measures})
    assert streamed["delivered"]["table"]["rows"][-7:] == held["delivered"]["table"]["rows"][-7:]


def test_gbic_files_show_what_they_delivered(reference_data, tmp_path):
    folder = reference_data / "gbic/locale_pt"
    page = gbic_cli.report(folder, tmp_path / "r.html")
    values = gbic_cli.read_matrix(folder / "locale_pt_data.tsv").values
    truth = gbic_cli.read_biclusters(folder / "locale_pt_bics.json")
    missing, cells = sum(np.isnan(values[each.index]).sum() for each in truth), sum(each.cells for each in truth)
    assert f"({missing} of {cells:,} cells)" in delivered(page)["Missing in biclusters"][0]
    assert "does not hold what was asked" in embedded(page, "dataset-0")["leftOut"][0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere"], "No such file"),
        ([".."], "is no dataset, suite or study. Name one"),
        ([".", "--dataset", FIRST[:-1] + "9"], f"such as {FIRST[:-1]}"),
        ([".", "--found", "results.tsv"], "name one dataset"),
        ([".", "--transpose"], "For --transpose, name one dataset"),
        ([".", "-o", "results.tsv"], "ends in .html"),
    ],
)
def test_bad_input_is_refused_with_a_way_out(gbic, study, monkeypatch, words, message):
    monkeypatch.chdir(study)
    done = gbic("report", *words)
    assert done.status == 2
    assert message in done.err
