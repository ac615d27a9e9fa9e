import json
from itertools import permutations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import consensus_score

from gbic_cli.formats.biclusters.read import as_biclusters
from gbic_cli.measures import cover, csi_pairs, csi_series
from gbic_cli.measures.external import external_measures, matches
from gbic_cli.model.columns import EXTERNAL_MEASURES
from gbic_cli.model.errors import InputError

SHAPE = 7, 6
solutions = st.lists(st.tuples(*(st.sets(st.integers(0, n - 1), min_size=1) for n in SHAPE)), min_size=1, max_size=4)


def scored(truth, found, shape=SHAPE):
    return external_measures(as_biclusters(truth), as_biclusters(found), shape)


def cells_of(bicluster):
    return {(row, column) for row in bicluster[0] for column in bicluster[1]}


def layers(solution, shape):
    return np.array(
        [
            np.outer(*(np.isin(range(n), list(part)) for n, part in zip(shape, each, strict=True))).ravel()
            for each in solution
        ],
        dtype=float,
    )


def brute_csi(truth, found, shape):
    t, f = layers(truth, shape), layers(found, shape)
    pt, pf = np.triu(t.T @ t, 1), np.triu(f.T @ f, 1)
    bt, bf = np.maximum(t.sum(0) - 1, 0), np.maximum(f.sum(0) - 1, 0)
    a = np.minimum(pt, pf).sum() + (len(bt) - 1) * np.minimum(bt, bf).sum()
    d = np.abs(pt - pf).sum() + (len(bt) - 1) * np.abs(bt - bf).sum()
    return a / (a + d) if a + d else None


def brute(truth, found):
    def jaccard(a, b):
        return len(a & b) / len(a | b)

    def best(xs, ys, similarity):
        return np.mean([max(similarity(x, y) for y in ys) for x in xs])

    def paired(gain):
        few, many = sorted((truth, found), key=len)
        return max(sum(map(gain, few, chosen)) for chosen in permutations(many, len(few)))

    def by_cells(x, y):
        return jaccard(cells_of(x), cells_of(y))

    def by_axis(axis):
        return lambda x, y: jaccard(x[axis], y[axis])

    def by_members(x, y):
        return (len(x[0] & y[0]) + len(x[1] & y[1])) / (len(x[0] | y[0]) + len(x[1] | y[1]))

    nt, nf = layers(truth, SHAPE).sum(0), layers(found, SHAPE).sum(0)
    union, both = np.maximum(nt, nf).sum(), ((nt > 0) & (nf > 0)).sum()
    return {
        "ce_similarity": paired(lambda x, y: len(cells_of(x) & cells_of(y))) / union,
        "csi": brute_csi(truth, found, SHAPE),
        "rnia_similarity": np.minimum(nt, nf).sum() / union,
        "consensus": paired(by_cells) / max(len(truth), len(found)),
        "jaccard_relevance": best(found, truth, by_cells),
        "jaccard_recovery": best(truth, found, by_cells),
        "prelic_relevance": (best(found, truth, by_axis(0)) * best(found, truth, by_axis(1))) ** 0.5,
        "prelic_recovery": (best(truth, found, by_axis(0)) * best(truth, found, by_axis(1))) ** 0.5,
        "prelic_row_relevance": best(found, truth, by_axis(0)),
        "prelic_row_recovery": best(truth, found, by_axis(0)),
        "liu_wang": best(found, truth, by_members),
        "cell_precision": both / (nf > 0).sum(),
        "cell_recall": both / (nt > 0).sum(),
        "cell_f1": 2 * both / ((nf > 0).sum() + (nt > 0).sum()),
    }


def random_solution(rng, count, shape):
    return [
        [rng.choice(n, rng.integers(2, n // rng.choice([1, 2, 4, 4, 6])), replace=False) for n in shape]
        for _ in range(count)
    ]


def test_published_values(reference_data):
    for case in json.loads((reference_data / "measures/external.json").read_text()):
        scores = scored(case["truth"], case["found"], case["shape"])
        assert {name: scores[name] for name in case["expected"]} == pytest.approx(case["expected"], abs=1e-9)


@given(solutions, solutions)
def test_all_measures_equal_brute_force(truth, found):
    scores = scored(truth, found)
    assert tuple(scores) == EXTERNAL_MEASURES
    assert scores == pytest.approx(brute(truth, found), abs=1e-12)
    with patch.object(cover, "MAX_CROSSINGS", -1):
        assert scored(truth, found) == scores


@pytest.mark.parametrize("seed", range(4))
def test_csi_by_its_series(seed, monkeypatch):
    monkeypatch.setattr(csi_pairs, "MAX_WORK", 0)
    for module in (cover, csi_series):
        monkeypatch.setattr(module, "AT_ONCE", 300 if seed % 2 else 1 << 18)
    rng, shape = np.random.default_rng(seed), (30, 20) if seed < 2 else (20, 30)
    truth, found = random_solution(rng, 20, shape), random_solution(rng, 10 + 10 * seed, shape)
    assert scored(truth, found, shape)["csi"] == pytest.approx(brute_csi(truth, found, shape), abs=1e-12)


def test_csi_of_a_deep_stack_of_huge_biclusters_with_itself_is_exactly_one():
    size = 100_003
    huge = [
        (np.arange(30 + n % 3 * (size // 7), size + 30 - n), np.arange(30, size + 30 - n % 2 * (size // 5)))
        for n in range(9)
    ]
    # The single cells keep the mean depth low enough for the series.
    solution = huge + 2 * [([row], [column]) for row in range(20) for column in range(8)]
    assert scored(solution, solution, (size + 30, size + 30))["csi"] == 1


@pytest.mark.parametrize("seed", range(4))
def test_csi_under_deep_overlap(seed, monkeypatch):
    monkeypatch.setattr(cover, "MAX_CROSSINGS", 0)
    monkeypatch.setattr(csi_pairs, "PAIRS_AT_ONCE", 5000 if seed % 2 else 1 << 21)
    rng, shape = np.random.default_rng(seed), (40, 24)
    truth, found = random_solution(rng, 30, shape), random_solution(rng, 20 + 10 * seed, shape)
    assert scored(truth, found, shape)["csi"] == pytest.approx(brute_csi(truth, found, shape), abs=1e-12)


@pytest.mark.parametrize("at_once", [2500, 1 << 21])
def test_csi_where_many_small_biclusters_cross_large_ones(at_once, monkeypatch):
    monkeypatch.setattr(csi_pairs, "PAIRS_AT_ONCE", at_once)
    monkeypatch.setattr(cover, "MAX_CROSSINGS", 0)
    monkeypatch.setattr(csi_pairs, "LINK_COST", 0.01)
    rng, shape = np.random.default_rng(0), (40, 30)
    truth, found = (
        [[rng.choice(n, int(n * share), replace=False) for n in shape] for share in [0.95, 0.9, 0.8] + [0.18] * 25]
        for _ in range(2)
    )
    assert scored(truth, found, shape)["csi"] == pytest.approx(brute_csi(truth, found, shape), abs=1e-12)


def test_the_command_says_why_csi_is_null(gbic, tmp_path, monkeypatch):
    overlapping, lone = tmp_path / "overlapping.txt", tmp_path / "lone.txt"
    overlapping.write_text("Bicluster([0, 1], [0, 1])\nBicluster([1, 2], [1, 2])")
    lone.write_text("Bicluster([0], [0])")
    assert "--shape" in gbic("score", overlapping, lone).err
    assert "two cells" in gbic("score", lone, lone).err
    assert not gbic("score", overlapping, lone, "--shape", "7x6").err
    monkeypatch.setattr(csi_series, "MAX_SETS", 1)
    monkeypatch.setattr(csi_pairs, "MAX_WORK", 1)
    assert "limit of work" in gbic("score", overlapping, overlapping, "--shape", "7x6", "--json").err


def test_csi_is_null_and_not_guessed(monkeypatch):
    overlapping, apart = [([0, 1], [0, 1]), ([1, 2], [1, 2])], [([0, 1], [0, 1])]
    assert scored(overlapping, apart, None)["csi"] is None
    assert scored(apart, apart, None)["csi"] == 1
    monkeypatch.setattr(csi_series, "MAX_SETS", 1)
    monkeypatch.setattr(csi_pairs, "MAX_WORK", 1)
    assert scored(overlapping, overlapping)["csi"] is None


def test_consensus_equals_scikit_learn():
    rng, shape = np.random.default_rng(1), (60, 30)
    sides = random_solution(rng, 9, shape), random_solution(rng, 14, shape)
    masks = [
        tuple(np.array([np.isin(range(shape[axis]), each[axis]) for each in side]) for axis in (0, 1)) for side in sides
    ]
    assert scored(*masks, shape)["consensus"] == pytest.approx(consensus_score(*masks))


def test_empty_solutions():
    one = [([0], [1, 2])]
    assert set(scored([], []).values()) == {1}
    assert set(scored(one, []).values()) == set(scored([], one).values()) == {0}
    assert scored(one, [*one, ([], [1])])["consensus"] == 0.5


def test_a_vast_matrix_costs_nothing():
    far = 2_000_000_000
    truth = [([0, far], [1, far]), ([0, 5], [1, 5])]
    assert set(scored(truth, truth, (far + 1, far + 1)).values()) == {1}


def test_matches_pair_one_to_one():
    truth = as_biclusters([([0, 1], [0, 1]), ([5, 6], [4, 5])])
    found = as_biclusters([([3], [3]), ([0, 1, 2], [0, 1])])
    pairs = [(each["truth"], each["found"], each["jaccard"]) for each in matches(truth, found)]
    assert pairs == [("BC1", "BC2", 4 / 6), ("BC2", None, 0), (None, "BC1", 0)]


def test_too_many_pairs_are_refused():
    many = as_biclusters([([0], [0])]) * 10_001
    with pytest.raises(InputError, match="limit"):
        external_measures(many, many)
