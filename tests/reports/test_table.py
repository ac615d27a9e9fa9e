import io
import re
import string

import pandas as pd
import pytest
from fake_study import compiled, needs_latex, write_study

import gbic_cli
from gbic_cli.reports import methods_data


def cells_of(table):
    lines = [line for line in table.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[:1] + lines[2:]]


def test_the_best_are_bold_with_those_not_told_apart(gbic, tmp_path):
    # With noise, 10% falls far behind. Student's margin for 0, 0.01, …, 0.05 is 0.020.
    study = write_study(
        tmp_path, change=lambda run: {"csi": 0.3} if (run["variant"], run["noise"]) == ("10%", "0.2") else {}
    )
    assert cells_of(gbic("table", study, "--by", "noise").out) == [
        ["Algorithm", "0", "0.2", "All"],
        ["a_b", "**0.925 ± 0.020**", "**0.725 ± 0.020**", "**0.825 ± 0.020**"],
        ["10%", "**0.920 ± 0.020**", "0.300 ± 0.000", "0.610 ± 0.010"],
        ["weak", "0.225 ± 0.020", "0.025 ± 0.020", "0.125 ± 0.020"],
    ]
    rows = pd.read_csv(io.StringIO(gbic_cli.table(study, format="tsv", by="noise")), sep="\t")
    assert list(rows["best"]) == [True, True, False, True, False, False, True, False, False]
    assert list(rows["mean"][:3]) == pytest.approx([0.925, 0.92, 0.225])


def test_nothing_is_bold_without_a_test(tmp_path):
    table = gbic_cli.table(write_study(tmp_path, replicates=4))
    assert "**" not in table and "With 4 replicates, there are too few" in table


def test_costs_with_their_exponents_bounds_and_kinds(tmp_path):
    ends = {("10%", "800"): {"status": "memory", "seconds": 9.0}, ("weak", "200"): {"time_kind": "process"}}
    study = write_study(tmp_path, change=lambda run: ends.get((run["variant"], run["rows"]), {}))
    table = gbic_cli.table(study, by="rows", measure="seconds")
    assert [(row[0], row[3], row[5]) for row in cells_of(table)] == [
        ("Algorithm", "800", "Exponent"),
        ("a_b", "8.00 ± 0.00", "1.00"),
        ("10%", "≥ 9.00", "2.00"),
        ("weak †", "512 ± 0", "3.00"),
    ]
    assert "† Timed as a whole process" in table
    both = gbic_cli.table(study, measure=["csi", "peak_mb"])
    assert cells_of(both)[0] == ["Algorithm", "csi", "peak_mb"]
    assert cells_of(both)[2][1].endswith(r"\*") and "†" not in both


def test_names_stay_text_in_markdown(tmp_path):
    table = gbic_cli.table(write_study(tmp_path, {"a|b": 0.9, "_x_ <i> [c](d)": 0.5}))
    assert r"| a\|b " in table and r"| \_x\_ \<i\> [c\](d) " in table


@needs_latex
def test_the_latex_compiles_and_shows_the_names(tmp_path):
    names = ["a_b", "10%", "[x]", "*y", r"\input{no}", "a--b", "δ=5 λ é", "<a|b>", string.punctuation]
    study = write_study(tmp_path, dict.fromkeys(names, 0.5))
    tables = [
        gbic_cli.table(study, format="latex", by="setting"),
        gbic_cli.table(study, format="latex", measure="seconds"),
    ]
    text, _ = compiled(tmp_path, "".join(tables))
    for name in ("10%", "[x]", "*y", r"\input{no}", "a--b", "<a|b>", "δ=5"):
        assert len(re.findall(rf"(?m)^\s*{re.escape(name)} ", text)) >= 3, name  # The first table is in parts.
    assert "800, 0.2" in text and re.search("0.325 ?± ?0.020", text)


@needs_latex
def test_a_wide_table_fits_the_page(tmp_path):
    study = write_study(tmp_path, {"cheng-church delta=50": 0.9, "b": 0.9})
    tables = [gbic_cli.table(study, format="latex", by="setting", measure=each) for each in ("csi", ["csi", "peak_mb"])]
    _, log = compiled(tmp_path, "".join(tables))
    assert "Overfull" not in log


def test_files_and_formats(gbic, tmp_path):
    study, output = write_study(tmp_path), tmp_path / "scores.tex"
    assert gbic("table", study, "-o", output).out == ""
    assert output.read_text("utf-8") == gbic("table", study, "--format", "LaTeX").out
    output.write_text("mine")
    assert (gbic("table", study, "-o", output).status, output.read_text()) == (2, "mine")
    assert "Give --format markdown or latex or tsv" in gbic("table", study, "--format", "html").err
    assert "has no record of its algorithms" in gbic("methods", study).err


def test_the_methods_give_a_swept_keys_value_at_rest():
    runs = pd.DataFrame({"dataset": ["a", "b", "c"], "quality.jitter": ["1", "2", ""]})
    settings = {id: {"quality": {"jitter": jitter}} for id, jitter in zip("abc", [1, 2, 0.5], strict=True)}
    assert methods_data._levels(runs, "quality.jitter", settings) == "quality.jitter (1 or 2; otherwise 0.5)"
