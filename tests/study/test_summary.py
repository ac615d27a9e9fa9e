import re

import pandas as pd
import pytest

from gbic_cli.formats.results import columns_of, read_results, table_text
from gbic_cli.measures import overview
from gbic_cli.measures.statistics import compare, summarise
from gbic_cli.plots.charts.curves import STOPPED_KEY, measure_curves
from gbic_cli.plots.charts.study import critical_difference
from gbic_cli.plots.figure import ChartFigure
from gbic_cli.reports.study import describe_study
from gbic_cli.study.summary import write_summary

SCORES = {"good": 0.9, "twin": 0.9, "bad": 0.1}


def results_in(folder, axis="noise", levels=("0", "1"), scores=SCORES, replicates=5, change=lambda row: {}):
    rows = [
        {"dataset": f"at-{number}/rep-{replicate}", axis: level, "replicate": replicate, "variant": variant}
        | {"status": "ok", "seconds": 2.0, "peak_mb": 9.0, "found": 1, "csi": score + replicate / 100}
        for number, level in enumerate(levels)
        for replicate in range(replicates)
        for variant, score in scores.items()
    ]
    rows = [row | changed for row in rows if (changed := change(row)) is not None]
    (folder / "results.tsv").write_bytes(table_text(columns_of([axis], [], ["csi"]), rows).encode())
    return read_results(folder / "results.tsv")


def text_of(folder):
    return "\n".join(write_summary(folder, "csi")[0].lines())


def read(path):
    return pd.read_csv(path, sep="\t", keep_default_na=False)


@pytest.mark.parametrize("axis", ["mean", "low", "setting"])
def test_the_files_and_the_terminal(tmp_path, axis):
    results_in(tmp_path, axis)
    text, summary, pairs = text_of(tmp_path), read(tmp_path / "summary.tsv"), read(tmp_path / "comparisons.tsv")
    assert " ".join(summary) == "measure setting variant mean low high runs failed timeout ceiling chance"
    assert " ".join(pairs) == "measure setting better worse difference low high p verdict"
    assert list(summary["setting"]) == list(pairs["setting"]) == [""] * 3 + ["at-0"] * 3 + ["at-1"] * 3
    assert list(summary["mean"]) == pytest.approx([0.92, 0.92, 0.12] * 3)
    assert list(summary["runs"]) == [10] * 3 + [5] * 6
    assert list(pairs["difference"]) == pytest.approx([0, 0.8, 0.8] * 3)
    assert list(pairs["verdict"]) == ["undecided", "different", "different"] * 3
    assert re.search(r"(?m)^good +bad +0.800 ", text)
    assert not re.search("good +twin", text)
    assert "6 different, 3 undecided" in text


def test_one_replicate_is_too_few(tmp_path):
    results_in(tmp_path, replicates=1)
    assert "With 1 replicate, there are too few to tell" in text_of(tmp_path)
    assert set(read(tmp_path / "summary.tsv")["low"]) == {""}


def test_an_edited_table_is_kept(tmp_path):
    results_in(tmp_path)
    assert write_summary(tmp_path, "csi")[1] == []
    (tmp_path / "summary.tsv").write_text("my notes")
    results_in(tmp_path, replicates=6)
    assert [path.read_text() for path in write_summary(tmp_path, "csi")[1]] == ["my notes"]


def test_control_characters_are_shown_as_text(tmp_path):
    results_in(tmp_path, "x\x1b[2J", ["a\tb", "c\nd"], {"\x1b[31m": 0.9, "=1+1": 0.1})
    text = text_of(tmp_path)
    assert text.replace("\n", "").isprintable()
    assert all(name in text for name in (r"x\x1b[2J", r"a\tb", r"c\nd", r"\x1b[31m"))
    assert "'=1+1" in set(read(tmp_path / "comparisons.tsv")["worse"])


def test_algorithms_with_no_dataset_in_common(tmp_path):
    results = results_in(
        tmp_path, change=lambda row: {} if (row["variant"] == "bad") == (row["noise"] == "0") else None
    )
    assert "Only 0 of 10 datasets have a run of every algorithm" in text_of(tmp_path)
    scores = describe_study(results, tmp_path)["measures"][0]
    assert "" not in scores["means"]["setting"]["names"] + scores["pairs"]["setting"]["names"]


def test_a_crash_is_not_drawn_as_fast_and_a_timeout_is_a_bound(tmp_path):
    ends = {"bad": {"status": "failed", "seconds": 0.01}, "twin": {"status": "timeout", "seconds": 60.0}}
    results = results_in(tmp_path, "mean", change=lambda row: ends.get(row["variant"], {}))
    text = text_of(tmp_path)
    assert re.search(r"(?m)^bad .* -$", text)
    assert re.search(r"(?m)^twin .* >=60.000$", text)
    costs = describe_study(results, tmp_path)["costs"]
    assert [row[1].text for row in costs.rows] == ["2", "≥ 60", "–"]
    curves = ChartFigure()
    measure_curves(curves, overview.curves(results, "seconds"), {name: name for name in SCORES}, "seconds")
    assert {y for line in curves.axes[0].lines for y in line.get_ydata() if pd.notna(y)} == {2, 60}
    assert STOPPED_KEY in curves.key


def test_a_crash_does_not_hide_the_timeout_of_another(tmp_path):
    ends = {("bad", "1"): {"status": "failed"}, ("twin", "1"): {"status": "timeout", "seconds": 60.0}}
    results = results_in(tmp_path, change=lambda row: ends.get((row["variant"], row["noise"]), {}))
    assert "These times cover 5 of 10 datasets" in text_of(tmp_path)
    costs = describe_study(results, tmp_path)["costs"]
    assert [cell.text for cell in costs.rows[1][1:4]] == ["2", "5", "≥ 60"]


def test_the_diagram_draws_tied_variants_apart(tmp_path):
    table, figure = results_in(tmp_path).table, ChartFigure()
    critical_difference(figure, summarise(table, "csi"), compare(table, "csi"), list(SCORES), "csi")
    (bar,) = figure.axes[0].collections
    assert list(bar.get_offsets()[:, 0]) == pytest.approx([1.5, 1.55])
