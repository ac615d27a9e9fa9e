"""Written values against theory. Seeds are fixed, so a p-value above 0.001 passes for good."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats
from triplets import listed, spec_of, written

import gbic_cli

UNLIKELY = 1e-3


def background(numeric, rows=400, columns=250, **sections):
    return written(spec_of(rows, columns, count=0, numeric=numeric, **sections)).array


def fits(sample, edges, cdf):
    """Chi-square against a CDF that is truncated to the edges, pooling the rare bins."""
    seen, expected = np.histogram(sample, edges)[0], np.diff(cdf(edges))
    assert seen.sum() == np.size(sample)
    expected *= seen.sum() / expected.sum()
    rare = expected < 10
    if rare.any():
        seen, expected = (
            np.append(seen[~rare], seen[rare].sum()),
            np.append(expected[~rare], expected[rare].sum() + 1e-9),
        )
    return stats.chisquare(seen, expected).pvalue > UNLIKELY


def about(count, total, rate):
    return stats.binomtest(int(count), int(total), rate).pvalue > UNLIKELY


@pytest.mark.parametrize(
    ("low", "high", "decimals", "shape", "cdf"),
    [
        (-1, 1, 2, "uniform", stats.uniform(-2, 4).cdf),
        (10, 13, 0, "uniform", stats.uniform(0, 20).cdf),
        (-1e6, 1e6, 6, "uniform", stats.uniform(-2e6, 4e6).cdf),
        (-100, 100, 2, {"distribution": "normal", "mean": -5, "std": 30}, stats.norm(-5, 30).cdf),
        (0, 1, 2, {"distribution": "normal", "mean": 0.2, "std": 0.6}, stats.norm(0.2, 0.6).cdf),
        (-10, 10, 0, {"distribution": "normal", "mean": 0, "std": 2}, stats.norm(0, 2).cdf),
        (-1e6, 1e6, 6, {"distribution": "normal", "mean": 3, "std": 50}, stats.norm(3, 50).cdf),
        (0, 50, 1, {"distribution": "lognormal", "mean": 2, "std": 1}, stats.lognorm(1, scale=np.e**2).cdf),
        (0, 1e5, 4, {"distribution": "lognormal", "mean": 0, "std": 2}, stats.lognorm(2).cdf),
        (0, 8, 0, {"distribution": "poisson", "mean": 4}, stats.poisson(4).cdf),
        (0, 1e5, 0, {"distribution": "poisson", "mean": 5000}, stats.poisson(5000).cdf),
        (0, 500, 0, {"distribution": "negative_binomial", "mean": 20, "dispersion": 0.5}, stats.nbinom(2, 1 / 11).cdf),
        (
            0,
            9,
            2,
            {"distribution": "empirical", "quantiles": [0, 1, 9]},
            lambda x: np.interp(x, [0, 1, 9], [0, 0.5, 1]),
        ),
    ],
)
def test_a_background_follows_its_distribution_to_the_ends_of_the_range(low, high, decimals, shape, cdf):
    values = background({"range": [low, high], "decimals": decimals, "background": shape}).ravel()
    step = 10.0**-decimals
    cuts = [low, low + step, *np.quantile(values[:2000], np.linspace(0.01, 0.99, 60)), high, high + step]
    assert fits(values[2000:], np.unique(np.round(cuts, decimals)) - step / 2, cdf)


def test_neighbouring_cells_and_blocks_are_independent():
    values = gbic_cli.generate(spec_of(4000, 200, count=0)).values
    assert len(np.unique(values, axis=0)) == 4000
    for first, second in ((values[1:], values[:-1]), (values[:, 1:], values[:, :-1])):
        assert stats.pearsonr(first.ravel(), second.ravel()).pvalue > UNLIKELY


def test_symbols_follow_their_probabilities_and_a_normal_over_positions():
    chances = [0.1, 0, 0.3, 0.45, 0.15]
    spec = spec_of(
        400,
        250,
        count=0,
        symbolic={"alphabet": list("edcba"), "background": {"distribution": "discrete", "probabilities": chances}},
    )
    counts = np.bincount(written(spec).array.astype(int).ravel())
    assert counts[1] == 0 and all(about(count, 10**5, chance) for count, chance in zip(counts, chances, strict=True))
    spec["dataset"]["symbolic"]["background"] = {"distribution": "normal", "mean": 1, "std": 1.5}
    assert fits(written(spec).array, np.arange(6) - 0.5, stats.norm(1, 1.5).cdf)


def test_column_groups_have_their_own_distributions():
    groups = [
        {"share": 0.2, "distribution": "constant", "value": 7},
        {"share": "50%", "distribution": "normal", "mean": 50, "std": 2},
        {"distribution": "poisson", "mean": 3},
    ]
    values = background({"background": groups}, columns=50)
    assert (values[:, :10] == 7).all()
    assert fits(values[:, 10:35], np.arange(30, 70) + 0.005, stats.norm(50, 2).cdf)
    assert (values[:, 35:] % 1 == 0).all() and fits(values[:, 35:], np.arange(30) - 0.5, stats.poisson(3).cdf)


@pytest.mark.parametrize("density", [0.002, 0.1, 0.9])
@pytest.mark.parametrize("fill", ["missing", 0])
def test_a_sparse_background_draws_each_cell_independently(density, fill):
    values = background({"range": [0, 9], "background": {"min": 1, "density": density, "fill": fill}}, 800)
    drawn = values >= 1
    assert np.array_equal(np.unique(values[~drawn]), [np.nan if fill else 0], equal_nan=True)
    assert about(drawn.sum(), drawn.size, density)
    assert about((drawn[:, 1::2] & drawn[:, ::2]).sum(), drawn.size / 2, density**2)
    assert stats.chisquare(drawn.reshape(8, -1).sum(axis=1)).pvalue > UNLIKELY


def test_background_defects_strike_drawn_cells_at_their_rates_and_move_evenly():
    numeric = {
        "range": [0, 100],
        "decimals": 0,
        "background": {"distribution": "constant", "value": 2, "density": 0.5, "fill": 100},
    }
    clean = background(numeric)
    values = background(numeric, quality={"missing": 0.05, "noise": 0.2, "errors": 0.1, "deviation": 4})
    assert (values[clean == 100] == 100).all()
    values = values[clean == 2]
    noise, errors = values[(values != 2) & (values <= 6)], values[values > 6]
    for count, rate in ((np.isnan(values).sum(), 0.05), (len(noise), 0.2), (len(errors), 0.1)):
        assert about(count, len(values), rate)
    for moved, choices in ((noise, [0, 1, 3, 4, 5, 6]), (errors, range(7, 101))):
        assert stats.chisquare([(moved == choice).sum() for choice in choices]).pvalue > UNLIKELY


def test_defects_favour_no_cell_of_a_bicluster():
    triplet = written(spec_of(400, 100, count=300, height=4, width=3, quality={"missing": {"biclusters": 0.25}}))
    counts = sum(np.array(each.raw["Data"]) == "" for each in triplet.biclusters)
    assert counts.sum() == 900 and stats.chisquare(counts.ravel()).pvalue > UNLIKELY


def test_jitter_is_gaussian_truncated_and_spares_the_fill():
    numeric = {"range": [0, 10], "background": {"distribution": "constant", "value": 0.5, "density": 0.5, "fill": 10}}
    spec = spec_of(400, 250, 2, 100, 50, numeric, planted={"range": [5, 5]})
    clean, jittered = written(spec).array, written(spec | {"quality": {"jitter": 0.5}})
    values, edges = jittered.array, np.arange(0, 1011, 10) / 100 - 0.005
    assert (values[clean == 10] == 10).all() and jittered.share("Noise") == 0
    assert fits(values[clean == 0.5], edges, stats.norm(0.5, 0.5).cdf)
    assert fits(values[clean == 5], edges, stats.norm(5, 0.5).cdf)


def test_sizes_follow_their_distributions():
    height, width = {"distribution": "uniform", "min": 2, "max": 6}, {"distribution": "normal", "mean": 2, "std": 1.5}
    planted = written(spec_of(1000, 200, 1500, height, width)).biclusters
    assert fits([len(each.rows) for each in planted], np.arange(2, 8) - 0.5, stats.uniform(0, 10).cdf)
    assert fits([len(each.columns) for each in planted], np.arange(1, 12) - 0.5, stats.norm(2, 1.5).cdf)


@pytest.mark.parametrize(
    ("count", "planted", "overlap"),
    [
        (2, {}, None),
        (20, {}, None),
        (3, {"disjoint": "both"}, None),
        (3, {}, {"layout": "chain"}),
        (9, {}, {"max_layers": 3, "rows": 1, "columns": 1}),
    ],
    ids=["roomy", "packed", "disjoint", "chain", "nested"],
)
def test_placement_favours_no_row_and_no_column(count, planted, overlap):
    rows, columns = np.zeros(30), np.zeros(20)
    for dataset in gbic_cli.plan(spec_of(30, 20, count, 6, 4, planted=planted, overlap=overlap, replicates=300)):
        rows += dataset.rows_[-1]
        columns += dataset.columns_[-1]
    assert stats.chisquare(rows).pvalue > UNLIKELY and stats.chisquare(columns).pvalue > UNLIKELY


def test_roomy_biclusters_share_rows_by_chance_and_contiguous_ones_start_anywhere():
    shared, starts = [], Counter()
    for dataset in gbic_cli.plan(spec_of(40, 12, 2, 10, 3, planted={"contiguous": True}, replicates=400)):
        first, second = dataset.biclusters
        starts[first.columns[0]] += 1
        if not set(first.columns) & set(second.columns):
            shared.append(len(set(first.rows) & set(second.rows)))
    assert len(starts) == 10 and stats.chisquare(list(starts.values())).pvalue > UNLIKELY
    assert fits(shared, np.arange(12) - 0.5, lambda x: stats.hypergeom(40, 10, 10).cdf(np.floor(x)))


NORMAL = {"distribution": "normal", "mean": 10, "std": 4}


@pytest.mark.parametrize("values", ["background", NORMAL])
@pytest.mark.parametrize("pattern", ["constant", "constant_rows", "constant_columns", "order_preserving", "additive"])
def test_planted_values_can_blend_into_the_background(values, pattern):
    spec = spec_of(600, 200, 400, 4, 4, {"background": NORMAL}, planted={"patterns": pattern, "values": values})
    corners = [float(each.raw["Data"][0][0]) for each in written(spec).biclusters]
    assert stats.kstest(corners, stats.norm(10, 4).cdf).pvalue > UNLIKELY


@pytest.mark.parametrize(
    ("family", "shifts", "scales"),
    [
        ("additive", "RowFactors", None),
        ("multiplicative", None, "RowFactors"),
        ("shift_scale", "RowFactors", "RowScales"),
    ],
)
def test_row_factors_follow_shift_and_scale(family, shifts, scales):
    pattern = {"rows": family, "columns": family, "shift": NORMAL if shifts else None}
    pattern["scale"] = {"distribution": "uniform", "min": -1, "max": 2} if scales else None
    (bicluster,) = written(spec_of(2000, 10, 1, 2000, 4, planted={"patterns": pattern})).biclusters
    for key, law in ((shifts, stats.norm(10, 4)), (scales, stats.uniform(-1, 3))):
        assert not key or stats.kstest([float(each) for each in listed(bicluster.raw[key])], law.cdf).pvalue > UNLIKELY


def test_replicates_and_seeds_are_independent():
    spec = spec_of(200, 100)
    first, *others = (
        gbic_cli.generate(spec | {"seed": seed}, replicate).values
        for seed, replicate in ((0, 1), (1, 0), (0, 0), (1, 1))
    )
    assert all(stats.pearsonr(first.ravel(), other.ravel()).pvalue > UNLIKELY for other in others)


@pytest.mark.parametrize(("mean", "std", "decimals"), [(70, 5, 0), (20, 3, 0), (0, 20, 0), (8, 1, 2), (0, 1, 2)])
def test_products_can_have_the_backgrounds_mean_and_spread(mean, std, decimals):
    numeric = {"decimals": decimals, "background": {"distribution": "normal", "mean": mean, "std": std}}
    triplet = written(
        spec_of(600, 200, 200, 6, 6, numeric, planted={"patterns": "multiplicative", "values": "background"})
    )
    planted = triplet.array[~triplet.background]
    assert planted.mean() == pytest.approx(mean, abs=0.15 * std) and planted.std() == pytest.approx(std, rel=0.3)
    assert all(len(set(map(tuple, each.raw["Data"]))) > 1 for each in triplet.biclusters)
