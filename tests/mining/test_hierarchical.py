"""Hierarchical biclustering, against trying every merge and against planted checkerboards."""

from itertools import combinations, product

import numpy as np
import pytest

import gbic_cli
from gbic_cli.mining import hierarchical


def squares(values, groups):
    return sum(values[np.ix_(*block)].var() * len(block[0]) * len(block[1]) for block in product(*groups))


def brute_force(values):
    """Yield the groups and the height after each merge."""
    groups = [[(line,) for line in range(length)] for length in values.shape]
    while len(groups[0]) + len(groups[1]) > 2:
        options, before = [], squares(values, groups)
        for axis in (0, 1):
            for one, two in combinations(groups[axis], 2):
                after = list(groups)
                after[axis] = [group for group in groups[axis] if group not in (one, two)] + [tuple(sorted(one + two))]
                options.append(((squares(values, after) - before) / len(groups[1 - axis]), after))
        cost, groups = min(options)
        yield groups, max(cost, 0) ** 0.5


def members(biclusters):
    return {(tuple(each.rows.tolist()), tuple(each.columns.tolist())) for each in biclusters}


@pytest.mark.parametrize("shape", [(8, 5), (4, 7), (6, 6), (1, 5), (5, 1), (1, 1)])
def test_each_merge_is_the_cheapest_of_all(shape, monkeypatch):
    monkeypatch.setattr(hierarchical, "CHUNK", 3)
    values = np.random.RandomState(sum(shape)).normal(50, 7, shape)
    forest, expected = hierarchical.grow_forest(values), list(brute_force(values))
    assert forest.heights == pytest.approx(np.maximum.accumulate([height for _, height in expected]))
    for groups, _ in expected[:-1]:
        blocks = set(product(*groups))
        assert members(gbic_cli.mine("hierarchical", values, cut=len(blocks), min_rows=1, min_columns=1)) == blocks


@pytest.mark.parametrize(("noise", "unit"), [(0, 1), (0.7, 1), (0.7, 1e-9), (0.7, 1e9)])
def test_the_suggested_cut_is_the_planted_checkerboard_in_any_unit(noise, unit):
    random = np.random.RandomState(0)
    rows, columns = random.randint(4, size=80), random.randint(3, size=30)
    levels = np.array([[3, 0, 0], [0, 3, 0], [0, 0, -3], [0, 0, 0]])
    values = (levels[rows][:, columns] + random.normal(0, noise, (80, 30))) * unit
    groups = ([tuple(np.flatnonzero(labels == each)) for each in set(labels)] for labels in (rows, columns))
    assert members(gbic_cli.mine("hierarchical", values)) == set(product(*groups))
    strongest = gbic_cli.mine("hierarchical", values, count=3)
    assert {(rows[each.rows[0]], columns[each.columns[0]]) for each in strongest} == {(0, 0), (1, 1), (2, 2)}


def test_noise_and_equal_cells_give_no_bicluster():
    for seed in range(10):
        assert gbic_cli.mine("hierarchical", np.random.RandomState(seed).normal(size=(60, 20))) == []
    assert gbic_cli.mine("hierarchical", np.ones((6, 6))) == []


def test_too_many_rows_are_refused():
    with pytest.raises(gbic_cli.InputError, match="up to 30,000 rows"):
        gbic_cli.mine("hierarchical", np.zeros((30_001, 2)))


def test_equal_rows_merge_first_and_do_not_make_all_rows_look_again(monkeypatch):
    looked, find = [], hierarchical._Groups._find_nearest

    def counted(groups, which):
        looked.append(len(groups.sizes[which]))
        find(groups, which)

    values = np.random.RandomState(0).normal(size=(6, 4))[[0, 1, 2, 0, 3, 1, 0, 4, 5, 1]]
    heights = np.maximum.accumulate([height for _, height in brute_force(values)])
    assert hierarchical.grow_forest(values).heights == pytest.approx(heights, abs=1e-6)
    monkeypatch.setattr(hierarchical._Groups, "_find_nearest", counted)
    hierarchical.grow_forest(np.vstack([np.zeros((300, 4)), values]))
    assert sum(looked) < 10 * 300
