import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gbic_cli
from gbic_cli.fitting import calibration, candidates, comparison, imitation, structured
from gbic_cli.fitting.resemblance import structure_of
from gbic_cli.mining.coherent import search


@pytest.fixture
def quickly(monkeypatch):
    monkeypatch.setattr(candidates, "EFFORT", 0.02)
    monkeypatch.setattr(candidates, "NARROW_EFFORT", 0.02)
    monkeypatch.setattr(search, "MAX_FAILURES", 1)
    monkeypatch.setattr(search, "STAGES", search.STAGES[:1])
    monkeypatch.setattr(calibration, "MAX_REPLICATES", 1)
    monkeypatch.setattr(structured, "MAX_TRIALS", 1)
    monkeypatch.setattr(candidates, "MAX_BICPAM_CELLS", 0)


@pytest.fixture
def in_one_search(quickly, monkeypatch):
    monkeypatch.setattr(imitation, "_searched", partial(candidates.search, narrow=False))


def small(base="real", patterns=None, count=3, **dataset):
    planted = {"count": count, "rows": 30, "columns": 8} | ({"patterns": patterns} if patterns else {})
    shape = {"rows": 150, "columns": 20}
    return gbic_cli.generate({"extends": f"baseline/{base}", "dataset": shape | dataset, "biclusters": planted})


@pytest.fixture(scope="module")
def additive():
    return small(patterns=["additive"])


def backgrounds(dataset):
    kinds = {kind: own for kind, own in dataset.settings["dataset"].items() if isinstance(own, dict)}
    return {kind: re.findall(r"'(?:distribution|fill)': ([^,}]+)", repr(own)) for kind, own in kinds.items()}


def mean_virtual_error(values, biclusters):
    blocks = [values[np.ix_(each.rows, each.columns)] for each in biclusters]
    standard = [(each - each.mean(axis=1, keepdims=True)) / each.std(axis=1, keepdims=True) for each in blocks]
    return np.mean([np.abs(each - each.mean(axis=0)).mean() for each in standard])


def test_dlblc(gbic, reference_data, tmp_path, monkeypatch):
    monkeypatch.setattr(calibration, "MAX_REPLICATES", 6)
    monkeypatch.setattr(comparison, "MAX_CLASSIFIED", 1)
    # The choice is by homogeneity, and the table's p-values would take longer than all the rest.
    monkeypatch.setattr(candidates.Solution, "significance", np.nan)
    folder, spec = reference_data / "dlblc", tmp_path / "spec.yaml"
    run = gbic("fit", folder / "dlblc.csv", *sorted(folder.glob("*.txt")), "-o", spec)
    assert run.status == 0
    assert [line.split()[0] for line in run.out.split("\n\n")[0].splitlines() if line.endswith("yes")] == [
        "Constant.txt"
    ]
    assert "Simulated figures are means over 6 replicates" in run.out
    assert gbic("generate", spec, "-o", tmp_path).status == 0
    matrix = gbic_cli.read_matrix(tmp_path / "spec/rep-0/spec_data.tsv")
    truth = gbic_cli.read_biclusters(tmp_path / "spec/rep-0/spec_bics.json")
    assert (matrix.shape, len(truth)) == ((661, 180), 52)
    assert np.mean([each.shape for each in truth], axis=0) == pytest.approx([74, 4], rel=0.05)
    further = [gbic_cli.generate(spec, replicate=each) for each in range(20, 32)]
    errors = [mean_virtual_error(each.values, each.biclusters) for each in further]
    assert np.mean(errors) == pytest.approx(0.485, abs=0.03)
    assert structure_of(matrix.values) == pytest.approx([0.411, 0.163, 0.300], rel=0.15)
    assert [matrix.values.mean(), matrix.values.std()] == pytest.approx([0, 0.84], abs=0.05)


@pytest.mark.parametrize(
    ("base", "pattern", "dataset"),
    [
        *(("real", pattern, {}) for pattern in candidates.COHERENCES),
        ("symbolic", "constant_columns", {}),
        ("real", "additive", {"numeric": {"background": {"distribution": "uniform", "density": 0.1, "fill": 0}}}),
        ("heterogeneous", {"numeric": "additive", "symbolic": "constant"}, {}),
    ],
)
def test_round_trip(in_one_search, base, pattern, dataset):
    real = small(base, [pattern], **dataset)
    fitted = gbic_cli.fit(real)
    again = gbic_cli.generate(fitted.spec)
    assert fitted.spec["biclusters"]["patterns"] == [pattern]
    assert fitted.chosen.name == ("additive" if isinstance(pattern, dict) else pattern.removesuffix("_columns"))
    assert len(again.biclusters) == 3
    assert np.mean([each.shape for each in again.biclusters], axis=0) == pytest.approx([30, 8], rel=0.25)
    assert backgrounds(again) == backgrounds(real)


def test_several_coherences_are_combined(in_one_search):
    fitted = gbic_cli.fit(small(patterns=["additive", "multiplicative"], count=4))
    assert fitted.chosen.name == "combined"
    assert sorted(fitted.spec["biclusters"]["patterns"]) == ["additive", "multiplicative"]


def test_bicpam_is_a_candidate(quickly, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_BICPAM_CELLS", 3000)
    real = small(patterns=["constant_columns"])
    fitted = gbic_cli.fit(real)
    own = gbic_cli.mine("bicpam", real, normalise="rows", merge=0.7)
    assert fitted.solutions[-1].name == "bicpam"
    assert [each.shape for each in fitted.solutions[-1].biclusters] == [each.shape for each in own] != []
    assert fitted.chosen.name == "constant"


def test_the_narrow_searches_end_once_one_explains_the_structure(quickly, additive, monkeypatch):
    searches = []

    def mine(matrix, seed, narrow, coherence):
        searches.append(narrow)
        return coherence, [replace(each, details={"evidence": 100}) for each in additive.biclusters]

    monkeypatch.setattr(candidates, "_mine", mine)
    gbic_cli.fit(additive, jobs=1)
    assert searches == [True, False, False, False, False]


def test_a_search_of_a_structured_matrix_stops_once_it_has_enough(quickly, monkeypatch):
    monkeypatch.setattr(candidates, "NARROW_COUNTS", (1,))
    monkeypatch.setattr(candidates, "MAX_PLANTED_SHARE", 0.01)
    random = np.random.RandomState(0)
    values = random.normal(size=(300, 3)) @ random.normal(size=(3, 16)) + random.normal(size=(300, 16))
    fitted = gbic_cli.fit(values.round(2))
    assert max(len(each.biclusters) for each in fitted.solutions[:-1]) == 1
    assert len(fitted.biclusters) == 1
    assert "factors" in fitted.spec["dataset"]["numeric"]["background"]


def test_a_null_dataset(gbic, tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_CLASSIFIED", 1)
    np.save(tmp_path / "null.npy", np.random.RandomState(0).normal(size=(60, 8)))
    run = gbic("fit", tmp_path / "null.npy", "-o", tmp_path / "null.yaml", "-j", 2)
    assert "No significant bicluster was found" in run.out
    assert "\n  count: 0\n" in (tmp_path / "null.yaml").read_text()
    assert gbic("validate", tmp_path / "null.yaml").status == 0


@pytest.mark.parametrize(("criterion", "chosen"), [(None, "corner"), ("significance", "truth"), ("Size", "large")])
def test_criteria(quickly, additive, criterion, chosen):
    real = additive
    first = real.biclusters[0]
    candidates = {
        "empty": [],
        "large": [(range(100), range(15))],
        "truth": [*real.biclusters, (range(5), range(5))],
        "corner": [(first.rows[:5], first.columns[:4])],
    }
    assert gbic_cli.fit(real, candidates, criterion=criterion).chosen.name == chosen


def test_what_does_not_fit_is_given_up_and_said(quickly):
    random = np.random.RandomState(0)
    crowded = [(random.choice(40, 20, replace=False), random.choice(12, 6, replace=False)) for _ in range(60)]
    fitted = gbic_cli.fit(random.normal(size=(40, 12)), [crowded])
    count = len(gbic_cli.generate(fitted.spec).biclusters)
    assert 0 < count < 60
    assert f"Only {count} of the 60 biclusters fit" in fitted.text


@pytest.fixture
def files(tmp_path, monkeypatch, quickly, additive):
    additive.write(tmp_path, "real")
    monkeypatch.chdir(tmp_path)
    return "fit", "real_data.tsv", "real_bics.json"


def test_only_an_unedited_spec_is_replaced(gbic, files, tmp_path):
    spec = tmp_path / "spec.yaml"
    assert gbic(*files).status == 0
    first = spec.read_text()
    assert gbic(*files).status == 0
    assert spec.read_text() == first
    assert gbic(*files, "--seed", 100).status == 0
    assert "\nseed: 100\n" in spec.read_text()
    spec.write_text(edited := spec.read_text() + "replicates: 3\n")
    assert "was edited" in gbic(*files).err
    assert spec.read_text() == edited


@pytest.mark.parametrize(
    "words",
    [("-o", "real_data.tsv"), ("-o", "real_bics.json"), ("--report", "real_data.tsv"), ("--criterion", "x"), ("no",)],
)
def test_bad_arguments_change_nothing(gbic, files, tmp_path, words):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert gbic(*files, *words).status == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_names_stay_text_in_the_spec_and_the_page(files, tmp_path):
    name = "<script>x</script>\nreplicates: 9 #"
    fitted = gbic_cli.fit("real_data.tsv", {name: "real_bics.json"}, title=name)
    fitted.write("spec.yaml")
    fitted.report("fit.html")
    assert len(list(gbic_cli.plan("spec.yaml"))) == 1
    page = (tmp_path / "fit.html").read_text()
    assert "<script>x" not in page
    assert page.count('id="dataset-') == 2
    assert "mean virtual error" in page
    assert "A figure is matched if the mean over the replicates" in page


@pytest.mark.parametrize(
    ("values", "said"), [([[np.nan]], "every cell is missing"), ([[1e20, 1]], "Rescale"), ([[1e-9, 3e-9]], "Rescale")]
)
def test_matrices_that_no_spec_can_hold(values, said):
    with pytest.raises(gbic_cli.InputError, match=said):
        gbic_cli.fit(np.array(values))


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32 - 1))
def test_the_written_spec_always_generates_what_was_checked(tmp_path_factory, seed):
    random = np.random.RandomState(seed)
    height, width = random.choice([1, 2, 5, 20]), random.choice([1, 2, 4, 9])
    alphabet = tuple(
        random.permutation(["a", '"q', "no", "1", "x: y", "#", "null", "é,]"])[: random.randint(1, 8)].tolist()
    )
    draws = [
        partial(random.normal, 1e9, 5),
        partial(random.normal, 0, 1),
        partial(random.poisson, 0.3),
        partial(random.lognormal, 0, 4),
        partial(random.choice, [-7.25]),
    ]
    symbolic = random.uniform(size=width) < random.choice([0, 0.5, 1])
    values = np.column_stack([draws[kind](height) for kind in random.choice(random.choice(5, 2), width)]).astype(float)
    values[:, symbolic] = random.randint(len(alphabet), size=(height, symbolic.sum()))
    values.ravel()[1:][random.uniform(size=values.size - 1) < random.choice([0, 0.2, 0.9])] = np.nan
    matrix = gbic_cli.Matrix(values, list(map(str, range(height))), list(map(str, range(width))), symbolic, alphabet)
    blocks = [(random.uniform(size=height) < 0.6, random.uniform(size=width) < 0.6) for _ in range(random.randint(6))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(calibration, "MAX_REPLICATES", 1)
        fitted = gbic_cli.fit(matrix, [blocks] * random.randint(2))
    fitted.write(path := tmp_path_factory.mktemp("fit") / "spec.yaml")
    made = gbic_cli.generate(path).matrix
    assert (made.shape, made.symbolic.sum()) == (matrix.shape, symbolic.sum())
    assert made.alphabet == fitted.simulated.matrix.alphabet
    np.testing.assert_array_equal(made.values, fitted.simulated.matrix.values)
