"""Structured backgrounds, on matrices that NumPy makes without the generator."""

import numpy as np
import pytest
from scipy.stats import norm

import gbic_cli
from gbic_cli.fitting import calibration, comparison
from gbic_cli.fitting.resemblance import classifier_auc, structure_of

ROWS, COLUMNS = 300, 40


@pytest.fixture(autouse=True)
def few_replicates(monkeypatch):
    monkeypatch.setattr(calibration, "MAX_REPLICATES", 4)
    monkeypatch.setattr(comparison, "MAX_CLASSIFIED", 1)


def structure(values):
    variances = np.linalg.eigvalsh(np.cov(values.T))
    correlations = np.corrcoef(values.T)[np.triu_indices(values.shape[1], 1)]
    return [variances[-5:].sum() / variances.sum(), np.abs(correlations).mean(), values.std(axis=1).std()]


def real_matrix(kind):
    random = np.random.RandomState(0)
    draws = (random.normal(size=(ROWS, 2)) @ random.normal(size=(2, COLUMNS)) + random.normal(size=(ROWS, COLUMNS))) / 2
    rows, columns = random.lognormal(0, 0.4, (ROWS, 1)), random.lognormal(1, 0.4, COLUMNS)
    if kind == "counts":
        return random.poisson(rows * columns * random.gamma(2, 0.5, draws.shape)).astype(float)
    if kind == "ratings":
        return np.digitize(draws, [-1, -0.3, 0.3, 1]) + 1.0
    if kind == "series":
        for column in range(1, COLUMNS):
            draws[:, column] = 0.8 * draws[:, column - 1] + 0.6 * random.normal(size=ROWS)
    return (
        rows * columns * np.exp(draws) if kind == "intensities" else draws * rows + random.normal(8, 1, rows.shape)
    ).round(2)


@pytest.mark.parametrize(
    ("kind", "key"),
    [
        ("levels", "'row_effects': {'shift'"),
        ("series", "'autocorrelation'"),
        ("intensities", "'row_effects': {'scale'"),
        ("counts", "'negative_binomial'"),
        ("ratings", "'factors': {'rank': 2"),
    ],
)
def test_replicates_have_the_real_structure(kind, key):
    values = real_matrix(kind)
    spec = gbic_cli.fit(values, [[]]).spec
    assert key in repr(spec["dataset"])
    made = [structure(gbic_cli.generate(spec, replicate=each).values) for each in range(10, 18)]
    assert np.mean(made, axis=0) == pytest.approx(structure(values), rel=0.15)


def test_the_figures_are_means_over_replicates_that_the_fit_never_saw():
    values, random = real_matrix("levels"), np.random.RandomState(1)
    biclusters = [(np.arange(30) + 40 * each, np.arange(6) + 7 * each) for each in range(5)]
    for rows, columns in biclusters:
        values[np.ix_(rows, columns)] += random.normal(0, 2, 6).round(2)
    fitted = gbic_cli.fit(values, [biclusters], seed=7)
    made = [gbic_cli.generate(fitted.spec, replicate=each) for each in range(4, 8)]
    figures = {each.name: each for each in fitted.figures}
    spreads = [structure(each.values)[2] for each in made]
    assert fitted.spec["seed"] == 7
    assert figures["spread of rows' deviations"].simulated == pytest.approx(np.mean(spreads))
    assert figures["spread of rows' deviations"].spread == pytest.approx(np.std(spreads, ddof=1))
    errors = [[each["ve"] for each in gbic_cli.measure(one, one.biclusters)] for one in made]
    assert figures["mean virtual error"].simulated == pytest.approx(np.mean(errors))
    assert figures["mean virtual error"].real == pytest.approx(np.mean(errors), abs=0.03)


def test_tight_biclusters_keep_their_rows_levels():
    random = np.random.RandomState(0)
    levels = random.normal(0, 10, (ROWS, 1))
    values = levels + random.normal(size=(ROWS, 16)) * random.lognormal(0, 0.3, (ROWS, 1))
    biclusters = [(np.arange(40) + 50 * each, np.arange(6) + 2 * each) for each in range(5)]
    for rows, columns in biclusters:
        values[np.ix_(rows, columns)] = levels[rows] + random.normal(0, 1.5, 6) + random.normal(0, 0.15, (40, 6))
    values = values.round(2)
    spec = gbic_cli.fit(values, [biclusters]).spec
    made = [gbic_cli.generate(spec, replicate=each) for each in range(10, 18)]
    assert np.mean([structure(each.values) for each in made], axis=0) == pytest.approx(structure(values), rel=0.15)
    errors = [[each["ve"] for each in gbic_cli.measure(one, one.biclusters)] for one in made]
    real = [each["ve"] for each in gbic_cli.measure(values, biclusters)]
    assert np.mean(errors) == pytest.approx(np.mean(real), abs=0.03)


def test_the_structure_is_measured_as_defined():
    values = real_matrix("levels")
    assert structure_of(values) == pytest.approx(structure(values), rel=1e-3)


def test_the_classifier_is_at_chance_under_its_null():
    random = np.random.RandomState(0)
    aucs = [classifier_auc(*random.normal(size=(2, 200, 20)) * random.lognormal(size=(2, 200, 1))) for _ in range(8)]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.04)


def test_the_classifier_comes_near_the_best_possible_auc():
    first, second = np.random.RandomState(0).normal(size=(2, 500, 16))
    # The rows' means then lie two standard errors apart, and nothing else tells the rows apart.
    assert classifier_auc(first, second + 0.5) == pytest.approx(norm.cdf(2 / np.sqrt(2)), abs=0.04)


@pytest.mark.parametrize("kind", ["counts", "intensities"])
def test_negative_biclusters_on_a_positive_background_stay_negative(kind):
    values = real_matrix(kind)[:80, :12]
    values[:15, :4] = -3 - np.arange(4)
    made = gbic_cli.generate(gbic_cli.fit(values, [[(range(15), range(4))]]).spec)
    (planted,) = made.biclusters
    assert made.values[np.ix_(planted.rows, planted.columns)].mean() < 0
