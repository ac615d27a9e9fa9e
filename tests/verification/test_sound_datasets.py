"""Whatever gbic writes must pass."""

import json

import pytest
from any_spec import specs
from hypothesis import assume, given, settings
from verification.forging import Triplet, faults, scratch, small, suite

from gbic_cli.model.errors import InputError
from gbic_cli.model.resources import SPECS
from gbic_cli.verification.parsing import tsv

LARGE = {"domain/clinical", "domain/expression", "domain/recommendation", "domain/text", "studies/chauvet"}
SHIPPED = sorted({path.relative_to(SPECS).with_suffix("").as_posix() for path in SPECS.glob("*/*.yaml")} - LARGE)
HETEROGENEOUS = {"numeric": {}, "symbolic": {"alphabet": ["low", "NA", "rather high", 'a"', "]],", "\\"]}}


@settings(max_examples=200)
@given(specs(scale=3))
def test_any_dataset_is_sound(spec):
    with scratch() as folder:
        try:
            made = suite(folder, spec)
        except InputError:
            assume(False)
        assert faults(made) == []


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_specs_are_sound(gbic, tmp_path, name):
    assert gbic("generate", name, "-o", tmp_path, "-j", 1, "--only", "replicate=0").status == 0
    assert faults(tmp_path) == []


@pytest.mark.parametrize("kind", ["npy", "parquet", "mtx", "h5ad", "arff"])
def test_a_matrix_in_another_format_is_checked_as_the_tsv_is(tmp_path, kind):
    spec = small(quality={"missing": 0.1}, output={"formats": [kind]})
    triplet = Triplet.of(tmp_path, spec)
    assert triplet.faults() == []
    (tmp_path / "other").mkdir()
    other = suite(tmp_path / "other", spec | {"seed": 1}) / "rep-0" / f"d_data.{kind}"
    other.replace(triplet.folder / other.name)
    assert [fault.split(":")[0] for fault in triplet.faults()] == [other.name] * 4


@pytest.mark.parametrize("kind", ["parquet", "arff"])
def test_symbols_in_another_format(tmp_path, kind):
    dataset = {"numeric": {}, "symbolic": {"alphabet": ["low", "rather high", "7"]}}
    spec = small(dataset=dataset, quality={"missing": 0.1}, output={"formats": ["tsv", kind]})
    assert faults(suite(tmp_path, spec)) == []


@pytest.mark.parametrize("pattern", ["shift_scale", "multiplicative"])
@pytest.mark.parametrize("decimals", [0, 2, 6])
def test_ties_round_away_from_zero(tmp_path, pattern, decimals):
    dataset = {"rows": 600, "numeric": {"decimals": decimals}}
    spec = small(dataset=dataset, biclusters={"count": 10, "rows": 60, "columns": 10, "patterns": pattern})
    assert faults(suite(tmp_path, spec)) == []


@pytest.mark.parametrize("quality", [{}, {"missing": 0.2}, {"noise": 0.1, "errors": 0.05}, {"jitter": 1}])
def test_orders_longer_than_a_window(tmp_path, quality):
    patterns = [
        "order_preserving",
        {"rows": "order_preserving", "columns": "none"},
        {"rows": "none", "columns": "order_preserving", "time_profile": "decreasing", "reversed": 0.3},
    ]
    biclusters = {"count": 3, "rows": 150, "columns": 140, "patterns": patterns}
    spec = small(dataset={"rows": 460, "columns": 200}, biclusters=biclusters, quality=quality)
    assert faults(suite(tmp_path, spec)) == []


@pytest.mark.parametrize("overlap", [{"share": 0.3}, {"layout": "chain", "rows": "100%", "columns": "100%"}])
def test_chains_across_column_types(tmp_path, overlap):
    patterns = [{"symbolic": "constant"}, "constant", {"numeric": "constant"}][: 2 + ("layout" in overlap)]
    dataset = HETEROGENEOUS | {"rows": 150, "columns": 90}
    spec = small(dataset=dataset, biclusters={"count": 9, "patterns": patterns}, overlap=overlap)
    assert faults(suite(tmp_path, spec)) == []


def test_a_symbol_may_be_called_missing(tmp_path):
    symbolic = {"alphabet": ["present", "missing"], "background": {"density": 0.5, "fill": "missing"}}
    assert faults(suite(tmp_path, small(dataset={"symbolic": symbolic}))) == []


@pytest.mark.parametrize("size", [1, 7, 300])
def test_the_size_of_a_read_does_not_matter(tmp_path, monkeypatch, size):
    triplet = Triplet.of(tmp_path, small(dataset=HETEROGENEOUS, biclusters={"patterns": "constant_rows"}))
    monkeypatch.setattr("gbic_cli.formats.triplet.CHUNK", size)
    monkeypatch.setattr(tsv, "BLOCK_BYTES", size)
    assert triplet.faults() == []
    triplet.set_in_tsv({triplet.place(3, 9, 0): "0.01"})
    assert len(triplet.faults()) == 1


def test_the_json_may_be_indented_and_sorted(tmp_path):
    triplet = Triplet.of(tmp_path, small(dataset=HETEROGENEOUS, overlap={"plaid": "last"}))
    document = json.loads(triplet.json.read_bytes())
    triplet.json.write_text(json.dumps(document, indent=2, sort_keys=True), encoding="utf-8-sig", newline="\r\n")
    assert triplet.faults() == []


def test_settings_are_not_needed(tmp_path):
    biclusters = {"patterns": ["multiplicative", "shift_scale", "additive", "order_preserving"]}
    triplet = Triplet.of(tmp_path, small(biclusters=biclusters, overlap={"plaid": "additive"}, quality={"noise": 0.1}))
    with triplet.truth() as document:
        del document["Settings"]
    assert triplet.faults() == []


@pytest.mark.parametrize(
    "background",
    [{"distribution": "normal", "mean": 2, "std": 0.01}, {"distribution": "discrete", "probabilities": [0, 0, 1, 0]}],
)
def test_a_distribution_of_one_value_leaves_a_bicluster_maximal(tmp_path, background):
    numeric = {"range": [0, 3], "decimals": 0, "background": background}
    spec = small(dataset={"numeric": numeric}, biclusters={"count": 1, "patterns": "constant_columns", "maximal": True})
    assert faults(suite(tmp_path, spec)) == []
