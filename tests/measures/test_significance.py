from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

import gbic_cli
from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.formats.matrices.read import as_matrix
from gbic_cli.measures.likelihoods import BinnedNull
from gbic_cli.measures.null_model import NullModel
from gbic_cli.measures.significance import PATTERNS, significance

NUMERIC = {"numeric": {"range": [-100, 100]}}
SYMBOLIC = {"symbolic": {"alphabet": 8}}
BY_ROWS = {"rows": "order_preserving", "columns": "none"}
FLAT = ["constant", "constant_columns", "constant_rows"]
PLANTED = [
    *((NUMERIC, name, name) for name in [*FLAT, "additive", "multiplicative", "shift_scale", "order_preserving"]),
    *((SYMBOLIC, name, name) for name in [*FLAT, "order_preserving"]),
    (NUMERIC, BY_ROWS, "order_preserving_rows"),
    (NUMERIC | SYMBOLIC, {"numeric": "additive", "symbolic": "constant_columns"}, "additive+constant_columns"),
]
NULLS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "unlike columns": lambda rng, shape: rng.lognormal(np.arange(shape[1]) / 4, 1, shape),
    "counts": lambda rng, shape: rng.poisson(0.7, shape),
    "binary": lambda rng, shape: rng.random(shape) < 0.2,
    "gaps": lambda rng, shape: np.where(rng.random(shape) < 0.3, np.nan, rng.random(shape)),
}


def per_row(rng, shape, spread):
    return rng.normal(0, spread, (shape[0], 1))


def per_column(rng, shape, spread):
    return rng.normal(0, spread, shape[1])


ROW_EFFECTS = {
    "levels": lambda rng, shape: rng.normal(8 + per_row(rng, shape, 2), 0.2, shape),
    "levels, spreads and columns": lambda rng, shape: rng.normal(
        per_row(rng, shape, 2) + per_column(rng, shape, 1), np.exp(per_row(rng, shape, 0.6)) / 2, shape
    ),
    "depths": lambda rng, shape: rng.poisson(np.exp(1 + per_row(rng, shape, 2) + per_column(rng, shape, 0.3))),
    "densities": lambda rng, shape: rng.random(shape) < rng.beta(1, 3, (shape[0], 1)),
}
NULLS |= ROW_EFFECTS
NULLS["correlated columns"] = lambda rng, shape: rng.normal(
    per_row(rng, shape, 2) * per_column(rng, shape, 1), 0.3, shape
)


def generated(dataset, pattern, **more):
    biclusters = {"count": 3, "rows": 40, "columns": 10, "patterns": [pattern]}
    return gbic_cli.generate({"dataset": {"rows": 400, "columns": 60, **dataset}, "biclusters": biclusters, **more})


def random_submatrices(rng, shape, size, count):
    return [
        [rng.choice(length, own, replace=False) for length, own in zip(shape, size, strict=True)] for _ in range(count)
    ]


@pytest.mark.parametrize(("dataset", "pattern", "coherence"), PLANTED)
def test_planted_biclusters_are_named_and_significant_and_random_ones_are_not(dataset, pattern, coherence):
    data = generated(dataset, pattern)
    planted = gbic_cli.measure(data)
    assert [each["coherence"] for each in planted] == [coherence] * 3
    assert max(each["p_corrected"] for each in planted) < 1e-6
    random = gbic_cli.measure(data, random_submatrices(np.random.default_rng(0), data.shape, (40, 10), 20))
    assert min(each["p_value"] for each in random) > 0.05
    assert sum(each["coherence"] == "none" for each in random) >= 18


@pytest.mark.parametrize(("dataset", "pattern", "coherence"), PLANTED)
def test_significance_bears_defects(dataset, pattern, coherence):
    data = generated(dataset, pattern, quality={"missing": 0.02, "noise": 0.02, "errors": 0.02})
    assert max(each["p_corrected"] for each in gbic_cli.measure(data)) < 0.01


@pytest.mark.parametrize("pattern", [*FLAT, "additive", "multiplicative", "shift_scale", "order_preserving"])
def test_coherence_bears_outliers(pattern):
    data = generated(NUMERIC, pattern, quality={"missing": 0.02, "noise": 0.05, "errors": 0.05})
    assert [each["coherence"] for each in gbic_cli.measure(data)] == [pattern] * 3


@pytest.mark.parametrize("null", NULLS)
def test_null_p_values_are_conservative(null):
    rng, shape = np.random.default_rng(1), (200, 30)
    matrix = as_matrix(NULLS[null](rng, shape))
    for size in [(1, 8), (2, 2), (5, 3), (10, 16), (40, 8), (190, 3)]:
        chance = significance(matrix, as_biclusters(random_submatrices(rng, shape, size, 40)))
        for level in (0.01, 0.05, 0.25):
            assert (chance.log10_p <= np.log10(level)).sum() <= binom.ppf(0.999, 40, level)
        assert (chance.log10_p_corrected < np.log10(0.05)).sum() <= (2 if null == "correlated columns" else 0)


def test_the_correction_covers_a_search_of_null_data():
    values = np.random.default_rng(2).random((2000, 20))
    triples = [np.arange(first, first + 3) for first in range(18)]
    rising = [(np.flatnonzero((np.diff(values[:, own]) > 0).all(axis=1)), own) for own in triples]
    alike = [(np.flatnonzero((values[:, own] < 0.3).all(axis=1)), own) for own in triples]
    assert min(each["p_corrected"] for each in gbic_cli.measure(values, rising + alike)) > 0.05


def test_a_block_of_ones_is_significant_in_binary_data():
    data = generated({"symbolic": {"alphabet": 2}}, "constant")
    assert max(each["p_corrected"] for each in gbic_cli.measure(data)) < 1e-6


@pytest.mark.parametrize("null", ROW_EFFECTS)
def test_rows_that_are_chosen_for_their_level_or_spread_are_no_bicluster(null):
    values = ROW_EFFECTS[null](np.random.default_rng(4), (300, 30)).astype(float)
    orders = np.argsort(values.mean(axis=1)), np.argsort(values.std(axis=1))
    chosen = [(order[first : first + 40], range(10)) for order in orders for first in (0, 130, 260)]
    assert min(each["p_corrected"] for each in gbic_cli.measure(values, chosen)) > 0.05


@pytest.mark.parametrize("pattern", ["constant", "additive", "multiplicative", "order_preserving"])
def test_a_pattern_stays_significant_among_rows_with_their_own_levels(pattern):
    rng = np.random.default_rng(5)
    values = ROW_EFFECTS["levels"](rng, (300, 30))
    levels, profile = values[:30, :1], rng.uniform(0.8, 1.2, 8)
    values[:30, :8] = {
        "constant": 8,
        "additive": levels + profile,
        "multiplicative": levels * profile,
        "order_preserving": np.sort(values[:30, :8]),
    }[pattern]
    assert gbic_cli.measure(values.round(3), [(range(30), range(8))])[0]["p_corrected"] < 1e-6


@pytest.mark.parametrize("decimals", [0, 2])
def test_a_constant_bicluster_is_not_explained_by_its_own_repeats(decimals):
    values = 10 * ROW_EFFECTS["levels, spreads and columns"](np.random.default_rng(8), (300, 20))
    values[:12, :12] = 7
    assert gbic_cli.measure(values.round(decimals), [(range(12), range(12))])[0]["p_corrected"] < 1e-3


def test_rows_that_are_nearly_all_zero_are_no_order():
    rng = np.random.default_rng(9)
    values = rng.poisson(np.exp(per_row(rng, (400, 20), 2)), (400, 20))
    silent = np.flatnonzero((values > 0).sum(axis=1) <= 4)
    assert gbic_cli.measure(values, [(silent, range(20))])[0]["p_corrected"] > 0.05


def test_blind_picks_of_dlblc(reference_data):
    matrix, rng = gbic_cli.read_matrix(reference_data / "dlblc/dlblc.csv"), np.random.default_rng(6)
    for size in [(5, 3), (8, 60), (50, 10), (300, 4), (640, 10)]:
        picks = as_biclusters(random_submatrices(rng, matrix.shape, size, 20))
        assert (significance(matrix, picks).log10_p < np.log10(0.05)).sum() <= 1


@pytest.mark.parametrize("kind", [kind for _, kind in PATTERNS])
def test_a_likelihood_ratio_averages_one_at_most_by_chance(kind):
    """This is what makes the evidence a p-value. Every combination of cells occurs once, so the mean is exact."""
    values = np.array(list(product([1, 2, 3, 4, 5, 6, np.nan], repeat=4)))
    binned, columns = BinnedNull(NullModel(as_matrix(values), symbolic=False)), np.arange(4)
    binned.prepare(columns)
    pattern = kind(binned, np.array([466, 467, 866])[None, :, None], columns[None, None])
    assert 0.1 < np.exp(pattern.scores()).mean() <= 1.01


def test_the_result_does_not_depend_on_the_other_biclusters():
    data = generated(NUMERIC, "order_preserving", quality={"noise": 0.1})
    assert gbic_cli.measure(data)[1] == pytest.approx(gbic_cli.measure(data, data.biclusters[1:2])[0])


@pytest.mark.parametrize("size", [4, 30])
def test_a_block_of_large_values_that_spread_widely_is_not_constant(size):
    rng = np.random.default_rng(7)
    values = 3 * rng.standard_t(2, (300, 40))
    values[:size, :4] = rng.uniform(20, 480, (size, 4))
    values[:size, 0] = rng.uniform(-16, -7, size) if size == 4 else values[:size, 0]
    assert gbic_cli.measure(values.round(1), [(range(size), range(4))])[0]["coherence"] == "none"


@pytest.fixture(scope="module")
def additive_block():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 8))
    values[:20, :5] = rng.normal(size=(20, 1)) + rng.normal(size=5) + rng.normal(0, 0.1, (20, 5))
    return values, [(range(20), range(5)), (range(30, 50), range(5))]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("exponent", [-900, -170, 170, 900])
def test_the_result_does_not_depend_on_the_unit(additive_block, exponent):
    values, biclusters = additive_block
    plain, scaled = (gbic_cli.measure(values * unit, biclusters) for unit in (1, 2.0**exponent))
    assert [each["coherence"] for each in plain] == ["additive", "none"]
    for one, other in zip(plain, scaled, strict=True):
        squares = {name: one[name] * 4.0**exponent if exponent < 900 else None for name in ("variance", "msr")}
        assert {name: other[name] for name in squares} == squares
        assert other == pytest.approx(one | squares)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-50, 1e50])
def test_columns_in_a_unit_of_their_own_are_no_bicluster(unit):
    values = np.random.default_rng(0).normal(size=(60, 12)) * np.repeat([unit, 1, 1], 4)
    (record,) = gbic_cli.measure(values, [(range(20), range(4))])
    assert (record["coherence"], record["p_value"]) == ("none", 1)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_the_search_does_not_depend_on_the_unit(additive_block, unit):
    values, biclusters = additive_block
    found = gbic_cli.mine("coherent", values * unit, coherence="additive", effort=0.05, count=1)
    assert gbic_cli.score(biclusters[:1], found)["ce_similarity"] > 0.8
