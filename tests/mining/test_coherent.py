import json
from itertools import permutations, product

import numpy as np
import pytest

import gbic_cli
from gbic_cli.formats.matrices.read import as_matrix
from gbic_cli.measures.null_model import NullModel
from gbic_cli.mining.coherent import circular_bins, order_model, value_models
from gbic_cli.mining.registry import ALGORITHMS
from gbic_cli.model.types import no_progress

COHERENCES = ["constant", "additive", "multiplicative", "order_preserving"]


def planted(pattern, base="real", count=3, **sections):
    spec = {
        "extends": f"baseline/{base}",
        "seed": 41,
        "dataset": {"rows": 250, "columns": 30, **sections.pop("dataset", {})},
        "biclusters": {"count": count, "rows": 30, "columns": 7, "patterns": [pattern]},
        "quality": {"noise": "10%"},
    }
    return gbic_cli.generate(spec | sections)


def similarity(dataset, coherence):
    before = dataset.values.copy()
    found = gbic_cli.mine("coherent", dataset, coherence=coherence, effort=0.1)
    np.testing.assert_array_equal(dataset.matrix.values, before)
    return gbic_cli.score(dataset, found)["ce_similarity"]


@pytest.mark.parametrize("pattern", [*COHERENCES, "constant_columns", "constant_rows"])
def test_it_recovers_noisy_biclusters(pattern):
    assert similarity(planted(pattern), "constant" if "constant" in pattern else pattern) >= 0.85


@pytest.mark.parametrize(
    ("pattern", "base", "sections"),
    [
        ("additive", "real", {"quality": {"jitter": 2, "missing": "10%", "errors": "5%"}}),
        ("additive", "real", {"overlap": {"plaid": "last", "rows": "40%", "columns": "30%"}}),
        ("multiplicative", "integer", {}),
        ("constant_columns", "symbolic", {"quality": {"missing": "5%"}}),
        ("constant", "binary", {}),
        ("order_preserving", "real", {"dataset": {"numeric": {"background": "missing"}}}),
        ("order_preserving", "symbolic", {"dataset": {"symbolic": {"alphabet": 12, "background": "uniform"}}}),
        ({"numeric": "additive", "symbolic": "constant"}, "heterogeneous", {}),
    ],
)
def test_it_recovers_them_from_other_kinds_of_data(pattern, base, sections):
    coherence = "additive" if isinstance(pattern, dict) else pattern.removesuffix("_columns")
    assert similarity(planted(pattern, base, **sections), coherence) >= 0.8


@pytest.mark.parametrize("coherence", COHERENCES)
def test_independent_columns_hold_nothing_however_they_differ(coherence):
    random = np.random.RandomState(3)
    draws = [random.lognormal(0, 2, (150, 5)), random.poisson(2, (150, 5)), random.normal(range(5), 1, (150, 5))]
    values = np.hstack([*draws, random.uniform(size=(150, 5)) * (random.uniform(size=(150, 5)) < 0.2)])
    values[random.uniform(size=values.shape) < 0.1] = np.nan
    assert gbic_cli.mine("coherent", values, coherence=coherence, effort=0.2) == []


@pytest.mark.parametrize("coherence", COHERENCES)
def test_a_block_that_is_only_present_is_no_bicluster(coherence):
    values = np.full((200, 30), np.nan)
    values[:40, :10] = np.random.RandomState(0).uniform(-1, 1, (40, 10))
    assert gbic_cli.mine("coherent", values, coherence=coherence, effort=0.1) == []


@pytest.mark.parametrize(
    ("model", "noise"),
    [
        (value_models.ConstantColumns, value_models.INITIAL_NOISE),
        (value_models.Additive, value_models.INITIAL_NOISE),
        (value_models.ConstantRows, value_models.INITIAL_NOISE),
        (value_models.Multiplicative, value_models.INITIAL_NOISE),
        (order_model.OrderPreserving, order_model.OrderNoise()),
        (order_model.OrderPreserving, order_model.OrderNoise(fall=-3, slack=0.1, tie=-1, blank=-1, high=1.5, ends=0.7)),
    ],
)
def test_a_likelihood_ratio_averages_one_at_most_by_chance(model, noise):
    """This is what makes the evidence a p-value. Every combination of cells occurs once, so the mean is exact."""
    values = np.array(list(product([1, 2, 3, 4, 5, 6, np.nan], repeat=4)))
    scored = model(NullModel(as_matrix(values), symbolic=False)).score_rows(
        (0, 1, 2, 3), np.array([466, 467, 866]), noise
    )
    assert 0.3 < np.exp(scored.scores).mean() <= 1.01


def test_an_order_of_distinct_values_is_as_rare_as_its_factorial():
    values = np.array(list(permutations(range(5))), float)
    strict = order_model.OrderNoise(fall=-20, slack=0.0001, tie=-20)
    scores = (
        order_model.OrderPreserving(NullModel(as_matrix(values), symbolic=False))
        .score_rows((0, 1, 2, 3, 4), np.arange(1), strict)
        .scores
    )
    assert scores[0] == pytest.approx(5 * np.log(5), abs=1e-3)
    assert scores[1:].max() < 0


@pytest.mark.parametrize("bins", [8, 512])
def test_expected_offsets_are_a_circular_correlation(bins):
    random = np.random.RandomState(0)
    counts, shares = random.uniform(size=(2, bins)).astype("f4"), random.uniform(size=(bins, 3)).astype("f4")
    direct = np.array([counts @ np.roll(shares, -offset, axis=0) for offset in range(bins)])
    np.testing.assert_allclose(circular_bins._circular_correlation(counts, shares), direct, rtol=1e-3)


def test_the_command_is_seeded_and_keeps_to_its_limits(gbic, tmp_path):
    planted("additive", dataset={"rows": 120, "columns": 24}).write(tmp_path)
    data = next(tmp_path.glob("*_data.tsv"))
    words = "mine", "coherent", data, "-p", "coherence=additive", "-p", "effort=0.05"
    first = gbic(*words).out
    found = json.loads(first)["biclusters"]
    assert len(found) == 3
    assert [each["log10_p"] for each in found] == sorted(each["log10_p"] for each in found)
    assert gbic(*words).out == first
    assert len(json.loads(gbic(*words, "-p", "count=1").out)["biclusters"]) == 1
    assert json.loads(gbic(*words, "-p", "min_columns=8").out)["biclusters"] == []


def test_a_count_that_is_raised_gives_what_it_would_have_from_the_start():
    matrix, given = planted("additive", dataset={"rows": 120}).matrix, {"coherence": "additive", "effort": 0.05}
    parameters = ALGORITHMS["coherent"].resolve(given | {"count": 1})
    raised = ALGORITHMS["coherent"].load()(matrix, no_progress, **parameters, next_count=lambda found: 2)
    direct = gbic_cli.mine("coherent", matrix, count=2, **given)
    assert len(raised) == 2
    assert [each.details for each in raised] == [each.details for each in direct]


@pytest.mark.parametrize(
    ("parameters", "said"),
    [({"coherence": "additive"}, "symbols cannot be additive"), ({"alpha": 2}, "alpha must be 1 at most")],
)
def test_refusals(parameters, said):
    with pytest.raises(gbic_cli.InputError, match=said):
        gbic_cli.mine("coherent", planted("constant", "symbolic"), **parameters)


@pytest.mark.parametrize("coherence", ["constant", "additive"])
def test_rows_with_their_own_levels_hold_only_what_was_planted(coherence):
    random = np.random.RandomState(0)
    values = random.normal(random.normal(8, 2, (150, 1)), 0.3, (150, 16))
    values[:25, :6] = random.uniform(6, 10, 6) + (values[:25, :1] - 8 if coherence == "additive" else 0)
    found = gbic_cli.mine("coherent", values.round(2), coherence=coherence, effort=0.2)
    assert gbic_cli.score([(range(25), range(6))], found)["ce_similarity"] > 0.9


def test_on_correlated_columns_finds_are_local_and_measure_agrees():
    random = np.random.RandomState(0)
    values = random.normal(np.outer(random.normal(size=150), np.repeat([1, -1], 6)), 0.4).round(2)
    values[:25, 3:9] = np.round(values[:25, :1] + random.normal(size=6), 2)
    found = gbic_cli.mine("coherent", values, coherence="additive", effort=0.2)
    assert 0 < max(len(each.rows) for each in found) <= 100
    for bicluster, record in zip(found, gbic_cli.measure(values, found), strict=True):
        assert record["p_corrected"] < 0.05
        assert bicluster.details["log10_p"] == pytest.approx(record["log10_p_corrected"], abs=0.01)
