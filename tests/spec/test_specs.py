"""Specs as people type them, good and bad."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from suites import save

import gbic_cli
from gbic_cli.model.resources import SCHEMAS, SPECS

BASE = "dataset: {rows: 100, columns: 40}\nbiclusters: {count: 3, rows: 10, columns: 6}\n"
INVALID = sorted(Path(__file__).with_name("invalid").glob("*.yaml"))


def settings(tmp_path, text):
    (tmp_path / "s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    save(tmp_path, BASE, "base")
    return gbic_cli.generate(tmp_path / "s.yaml").settings


def planned(gbic, tmp_path, text, *words):
    done = gbic("plan", save(tmp_path, BASE + text), "--json", *words)
    assert done.status == 0, done.err
    return json.loads(done.out)["datasets"]


@pytest.mark.parametrize("path", INVALID, ids=lambda path: path.stem)
def test_a_bad_spec_gets_each_fault_on_its_line(gbic, tmp_path, path):
    """In these files, `#!` marks a line at fault and the words that its message must hold."""
    done = gbic("generate", path, "-o", tmp_path)
    marks = [
        (number, line.split("#! ")[1])
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        if "#! " in line
    ]
    told = [line for line in done.err.splitlines() if re.search(r"\.yaml:\d+: ", line)]
    assert done.status == 2 and not list(tmp_path.iterdir()) and len(told) == len(marks) > 0, done.err
    for number, words in marks:
        assert any(
            f"{path.name}:{number}: " in line and all(part in line for part in words.split(" … ")) for line in told
        ), done.err


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("dataset: {rows: 1e5}", "dataset: {rows: 100000}"),
        ("Dataset: {ROWS: 1_000}", "dataset.rows: '1000'"),
        ("biclusters: {patterns: Additive}", "biclusters: {patterns: [{rows: additive, columns: additive}]}"),
        (
            "biclusters.patterns: [Order Preserving, order-preserving]",
            "biclusters.patterns: [{rows: None, columns: OrderPreserving}, order_preserving]",
        ),
        ("biclusters: {contiguous: Yes, rows: 10 %}", "biclusters: {contiguous: true, rows: 10}"),
        ("biclusters: {rows: 12.5%}", "biclusters: {rows: 13}"),
        ("overlap: {plaid: Interpoled, max-layers: 3}", "overlap: {plaid: interpolated, max_layers: 3}"),
        ("overlap: {plaid: None}", "overlap: {plaid: last}"),
        ("overlap: {plaid: No Overlapping}", "overlap: null"),
        ("quality: {noise: 7.0%, errors: 1e-2}", "quality: {noise: .07, errors: {background: 0.01, biclusters: 1%}}"),
        (
            "quality: {noise: &rates {background: 0.1}, errors: {<<: *rates, biclusters: 0.2}}",
            "quality: {noise.background: 0.1, errors: {background: 0.1, biclusters: 0.2}}",
        ),
    ],
)
def test_other_spellings_mean_the_same(tmp_path, typed, clean):
    assert settings(tmp_path, f"extends: base.yaml\n{typed}") == settings(tmp_path, f"extends: base.yaml\n{clean}")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_bom_and_crlf_change_nothing(tmp_path, encoding):
    assert settings(tmp_path, f"---\n\n{BASE}\n".replace("\n", "\r\n").encode(encoding)) == settings(tmp_path, BASE)


def test_symbols_stay_as_typed(tmp_path):
    text = """
extends: base.yaml
dataset.symbolic: {alphabet: [yes, no, on, 01, 1.10, null, 1e3, é], background: {density: 0.5, fill: 01}}
biclusters.symbols: [1.10, no]
"""
    found = settings(tmp_path, text)
    assert found["dataset"]["symbolic"]["alphabet"] == ["yes", "no", "on", "01", "1.10", "null", "1e3", "é"]
    assert (found["dataset"]["symbolic"]["background"]["fill"], found["biclusters"]["symbols"]) == (
        "01",
        ["1.10", "no"],
    )


@pytest.mark.parametrize(
    ("parent", "change", "key", "value"),
    [
        (
            "quality.noise: 0.1",
            "quality.noise.biclusters: 0.2",
            "quality.noise",
            {"background": 0.1, "biclusters": 0.2},
        ),
        ("quality.noise: 0.1", "quality: null", "quality.noise", {"background": 0, "biclusters": 0}),
        (
            "dataset.numeric.background: {distribution: normal, mean: 1, std: 2}",
            "dataset.numeric.background.std: 3",
            "dataset.numeric.background",
            {"distribution": "normal", "mean": 1, "std": 3},
        ),
        (
            "dataset.numeric.background: {distribution: normal, mean: 1, std: 2}",
            "dataset.numeric.background: {distribution: poisson, mean: 3}",
            "dataset.numeric.background",
            {"distribution": "poisson", "mean": 3},
        ),
        (
            "dataset.numeric.background: uniform",
            "dataset.numeric.background.density: 0.5",
            "dataset.numeric.background",
            {"distribution": "uniform", "density": 0.5},
        ),
        ("dataset.numeric.range: [0, 9]", "dataset.numeric.range.1: 20", "dataset.numeric.range", [0, 20]),
        (
            "biclusters.patterns: [order_preserving]",
            "biclusters.patterns.time_profile: increasing",
            "biclusters.patterns",
            [{"rows": "none", "columns": "order_preserving", "time_profile": "increasing"}],
        ),
    ],
)
def test_extends_set_and_axes_change_a_spec_alike(gbic, tmp_path, parent, change, key, value):
    save(tmp_path, BASE, "base")
    path = save(tmp_path, f"extends: base.yaml\n{parent}", "parent")
    assert gbic("generate", path, "--set", change.replace(": ", "=", 1), "-o", tmp_path).status == 0
    for found in (
        json.loads((tmp_path / "parent/rep-0/parent_bics.json").read_text())["Settings"],
        settings(tmp_path, f"extends: parent.yaml\n{change}"),
        settings(tmp_path, f"extends: parent.yaml\ngrid:\n  axis:\n    level:\n      {change}"),
    ):
        for part in key.split("."):
            found = found[part]
        assert found == value


PARENT = (
    BASE
    + """
name: elder
seed: 4
grid: {quality.noise: [0, 0.1]}
sweep: {biclusters.count: [1, 2]}
exclude: [{quality.noise: 0, biclusters.count: 1}]
"""
)
INHERITED = [(0, 2), (0.1, 1), (0.1, 2)]


@pytest.mark.parametrize(
    ("own", "levels"),
    [
        ("algorithms: {a: {use: bibit}}", INHERITED),
        ("biclusters.count: 5", INHERITED),
        ("exclude: [{biclusters.count: 2}]", [(0, 1), (0.1, 1)]),
        ("sweep: null\nexclude: null", [(0,), (0.1,)]),
        ("grid.quality.noise: null\nexclude: null\nquality.noise: 0.3", [(1,), (2,)]),
        ("grid: null\nsweep: null\nexclude: null", [()]),
        ("grid: {seed: [7]}", [(7,)]),
        ("sweep: {quality.errors: [0.2]}", [(0.2,)]),
    ],
)
def test_axes_are_inherited_by_a_spec_that_has_none_and_a_name_never(tmp_path, own, levels):
    save(tmp_path, PARENT, "parent")
    save(tmp_path, "extends: parent.yaml", "between")
    datasets = list(gbic_cli.plan(save(tmp_path / "below", f"extends: ../between.yaml\n{own}", "my heir")))
    assert [tuple(each.parameters.values()) for each in datasets] == levels
    assert {each.name for each in datasets} == {"my_heir"}


def test_a_key_that_an_inherited_axis_would_undo_is_refused(gbic, tmp_path):
    save(tmp_path, PARENT, "parent")
    done = gbic("validate", save(tmp_path, "extends: parent.yaml\nquality: {noise: 0.3}"))
    assert done.status == 2 and "s.yaml:2: quality.noise: every level" in done.err
    assert "grid.quality.noise: null" in done.err


def test_a_shipped_study_extended_with_algorithms_is_the_whole_study():
    heir = gbic_cli.plan({"extends": "studies/prelic", "algorithms": {"a": {"use": "bibit"}}})
    assert [each.id for each in heir] == [each.id for each in gbic_cli.plan("studies/prelic")]


def test_grid_sweep_and_exclude_give_the_datasets_in_order(gbic, tmp_path):
    datasets = planned(
        gbic,
        tmp_path,
        """
grid:
  size: {small: {dataset.rows: 50}, large: {dataset.rows: 500}}
sweep:
  quality.noise: [0.10, 2.5%]
  shared: {levels: [2], overlap.rows: [4], overlap.columns: [2]}
exclude: [{size: small, quality.noise: 0.1}]
""",
    )
    assert [(each["id"], *each["parameters"].values()) for each in datasets] == [
        ("size-small/quality.noise-2.5pct/rep-0", "small", "2.5%", None),
        ("size-small/shared-2/rep-0", "small", None, 2),
        ("size-large/quality.noise-0.1/rep-0", "large", 0.1, None),
        ("size-large/quality.noise-2.5pct/rep-0", "large", "2.5%", None),
        ("size-large/shared-2/rep-0", "large", None, 2),
    ]


@pytest.mark.parametrize(
    ("axis", "folder"),
    [
        ("quality.noise: [1e-7]", "quality.noise-0.0000001"),
        ("dataset.rows: [1e3]", "dataset.rows-1000"),
        ("dataset.numeric.range: [[-1.50, 2]]", "dataset.numeric.range--1.5_2"),
        ("biclusters.patterns: [[Order Preserving, additive]]", "biclusters.patterns-order_preserving_additive"),
        ("biclusters.contiguous: [yes]", "biclusters.contiguous-true"),
        ("dataset.symbolic.alphabet: [[../.., 01]]", "dataset.symbolic.alphabet-.._.._01"),
        ("a/..: {../../etc: {}}", "a_..-.._.._etc"),
    ],
)
def test_a_level_names_one_plain_folder(gbic, tmp_path, axis, folder):
    assert [each["id"] for each in planned(gbic, tmp_path, f"grid:\n  {axis}")] == [f"{folder}/rep-0"]


def test_only_picks_levels_and_replicates(gbic, tmp_path):
    text = "replicates: 2\ngrid: {quality.noise: [0, 0.1, 20%], seed: [1, 2]}"
    only = ["quality.noise=0.10", "quality.noise=20pct", "seed=2", "replicate=1"]
    datasets = planned(gbic, tmp_path, text, *(f"--only={each}" for each in only))
    assert [each["id"] for each in datasets] == ["quality.noise-0.1/seed-2/rep-1", "quality.noise-20pct/seed-2/rep-1"]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["--only", "sed=1"], "Did you mean seed?"),
        (["--only", "seed=3"], "1, 2"),
        (["--only", "seed"], "AXIS=LEVEL"),
        (["--only", "replicate=5"], "no dataset"),
        (["--only", "replicate=0,1"], "repeat --only for more"),
        (["--set", "seed=3"], "--set seed=3: seed: every level"),
        (["--set", "quality.nois=0.1"], "--set quality.nois=0.1: quality.nois: unknown key. Did you mean noise?"),
        (["--set", "quality"], "KEY=VALUE"),
        (["--shard", "0/2"], "from 1 to N"),
        (["baseline/rael"], "Did you mean baseline/real?"),
    ],
)
def test_bad_options_are_explained(gbic, tmp_path, words, told):
    done = gbic("generate", save(tmp_path, BASE + "grid: {seed: [1, 2]}"), "-o", tmp_path / "out", *words)
    assert done.status == 2 and told in done.err and not (tmp_path / "out").exists()


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)
BILLION = "grid:\n" + "".join(
    f"  {key}: {list(range(1000, 2000))}\n" for key in ("seed", "dataset.rows", "dataset.columns")
)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (BOMB, "aliases"),
        ("a: " + "[" * 100 + "]" * 100, "nested"),
        ("a: " + "[" * 100_000, "s.yaml:1"),
        ("a: &a [*a]", "anchor"),
        ("#" * 5_000_000, "4 MB"),
        (BASE + BILLION, "1,000,000,000 datasets"),
        ("dataset: {rows: 1e9, columns: 1e7}\nbiclusters: {count: 0}", "the disk has"),
        ("dataset: {rows: 1e7, columns: 1e6}\nbiclusters: {count: 10, rows: 1e6, columns: 1e5}", "planted cells"),
        ("", "a spec is a mapping"),
        ("a: \x00", "control character"),
    ],
    ids=lambda value: value[:12],
)
def test_input_past_a_limit_is_refused(gbic, tmp_path, text, told):
    done = gbic("generate", save(tmp_path, text), "-o", tmp_path / "out")
    assert done.status == 2 and told in done.err and not (tmp_path / "out").exists()


def test_every_spec_and_every_grid_cell_is_reported_at_once(gbic, tmp_path):
    save(tmp_path, BASE + "grid: {biclusters.count: [3, 100, 200]}", "a")
    save(tmp_path, BASE + "seed: -1", "b")
    done = gbic("validate", tmp_path)
    assert done.status == 2 and all(
        part in done.err for part in ("count-100/rep-0", "count-200/rep-0", "b.yaml:3: seed")
    )


def test_the_shipped_specs_are_valid_and_say_whose_values_they_hold(gbic):
    listed = [line.split()[0] for line in gbic("specs").out.splitlines()]
    assert len(listed) == len(list(SPECS.rglob("*.yaml"))) and gbic("validate", *listed).status == 0
    schema = json.loads((SCHEMAS / "spec.schema.json").read_text("utf-8"))
    jsonschema.Draft202012Validator.check_schema(schema)
    for name in listed:
        spec = yaml.safe_load(gbic("specs", name).out)
        assert re.search(r"\b[Oo]urs\b|inferred", spec["description"]), name
    assert len(list(gbic_cli.plan("studies/chauvet"))) == 315


@pytest.mark.parametrize(("study", "level"), [("overlap", "none"), ("quality", "perfect")])
def test_the_baselines_studies_start_from_the_baselines(study, level):
    plain = [each for each in gbic_cli.plan(f"studies/{study}") if each.parameters[study] == level]
    assert len(plain) == 6
    assert all(each.settings == gbic_cli.generate(f"baseline/{each.parameters['data']}").settings for each in plain)


@pytest.mark.parametrize(("name", "empty"), [("recommendation", 95.5), ("text", 98), ("clinical", 99.81)])
def test_the_domains_leave_the_published_share_empty(name, empty):
    dataset = gbic_cli.generate(f"domain/{name}")
    planted = dataset.settings["biclusters"]
    filled = planted["count"] * planted["rows"] * planted["columns"] / (dataset.shape[0] * dataset.shape[1])
    assert 100 - 100 * filled == pytest.approx(empty, abs=0.01)


@pytest.mark.parametrize(
    ("words", "name"), [([], "study"), (["mine"], "mine"), (["baseline/binary"], "baseline-binary")]
)
def test_init_writes_a_spec_that_generates_and_replaces_nothing(gbic, tmp_path, monkeypatch, words, name):
    monkeypatch.chdir(tmp_path)
    assert gbic("init", *words).status == gbic("generate", f"{name}.yaml").status == 0
    assert (tmp_path / "out" / name / "manifest.json").exists() and gbic("init", *words).status == 2


def test_numeric_share_can_run_from_0_to_1():
    spec = {"extends": "baseline/heterogeneous", "grid": {"dataset.numeric_share": [0, 0.5, 1]}}
    kinds = [{bicluster.details["Type"] for bicluster in each.biclusters} for each in gbic_cli.plan(spec)]
    assert kinds == [{"Symbolic"}, {"Numeric", "Symbolic", "Mixed"}, {"Numeric"}]


def test_one_set_can_reach_into_anothers_shorthand(tmp_path):
    found = settings(tmp_path, "extends: base.yaml\nquality.noise: 0.1\nquality.noise.biclusters: 0.2")
    assert found["quality"]["noise"] == {"background": 0.1, "biclusters": 0.2}
