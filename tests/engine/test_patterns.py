from dataclasses import replace

import numpy as np
import pytest
from audit import audit, check_patterns, groups_of
from hypothesis import given, settings
from hypothesis import strategies as st
from triplets import spec_of, written

import gbic_cli
from gbic_cli.engine.placement.sizes import draw_sizes
from gbic_cli.suite.loading import load_plan


def blocks(spec):
    triplet = audit(spec)
    values = triplet.array
    return [values[np.ix_(each.rows, each.columns)] for each in triplet.biclusters]


@pytest.mark.parametrize("pattern", ["additive", "multiplicative", "shift_scale"])
@pytest.mark.parametrize(
    ("low", "high", "decimals"),
    [
        (0, 100, 0),
        (1, 100, 0),
        (50, 100, 0),
        (-100, -50, 0),
        (-10, 10, 0),
        (0, 4, 0),
        (-1, 1, 0),
        (-0.02, 0.02, 2),
        (1000, 1001, 2),
        (-1e6, 1e6, 6),
    ],
)
def test_no_pattern_collapses_where_the_range_has_room(pattern, low, high, decimals):
    for block in blocks(
        spec_of(
            count=12,
            height=3,
            width=3,
            numeric={"range": [low, high], "decimals": decimals},
            planted={"patterns": pattern},
        )
    ):
        assert np.ptp(block, axis=0).any() and np.ptp(block, axis=1).any()
        assert pattern != "multiplicative" or block.all()


@pytest.mark.parametrize(("pattern", "axis"), [("constant_columns", 1), ("constant_rows", 0)])
def test_binary_rows_and_columns_are_not_flat(pattern, axis):
    spec = spec_of(count=20, height=2, width=2, symbolic={"alphabet": 2}, planted={"patterns": pattern})
    assert all(np.ptp(block, axis=axis).all() for block in blocks(spec))


def test_a_constant_bicluster_of_binary_data_takes_the_second_symbol():
    spec = spec_of(count=8, symbolic={"alphabet": ["on", "off"]})
    assert all((block == 1).all() for block in blocks(spec))
    spec["biclusters"]["symbols"] = ["on"]
    assert all((block == 0).all() for block in blocks(spec))


@pytest.mark.parametrize("values", ["uniform", {"distribution": "normal", "mean": 2, "std": 0.5}])
@pytest.mark.parametrize("size", [2, 5, 6, 7, 50])
def test_an_order_is_strict_with_enough_values_and_else_has_ties_of_its_own(size, values):
    numeric = {"range": [1, size], "decimals": 0}
    (block,) = blocks(
        spec_of(
            count=1, height=40, width=6, numeric=numeric, planted={"patterns": "order_preserving", "values": values}
        )
    )
    distinct = [len(set(row)) for row in block]
    assert min(distinct) == 6 if size >= 6 else min(distinct) > 1 and len(np.unique(block, axis=0)) > 2


def test_shift_scale_is_rounded_once_even_at_a_tie():
    pattern = {"rows": "shift_scale", "columns": "shift_scale", "scale": {"distribution": "constant", "value": 0.5}}
    audit(spec_of(height=20, numeric={"decimals": 0}, planted={"patterns": pattern}))


def test_symbols_are_ordered_as_listed():
    pattern = {"rows": "none", "columns": "order_preserving", "time_profile": "increasing"}
    (bicluster,) = written(
        spec_of(count=1, width=12, symbolic={"alphabet": 12}, planted={"patterns": pattern})
    ).biclusters
    assert bicluster.raw["Data"][0] == [str(position) for position in range(12)]


def test_reversed_rows_are_the_listed_ones():
    pattern = {"rows": "none", "columns": "order_preserving", "time_profile": "increasing", "reversed": "25%"}
    (bicluster,) = written(spec_of(count=1, height=10, planted={"patterns": pattern})).biclusters
    falling = [
        row
        for row, cells in zip(bicluster.rows, bicluster.raw["Data"], strict=True)
        if float(cells[0]) > float(cells[-1])
    ]
    assert len(falling) == 3 and falling == bicluster.raw["ReversedRows"]


@pytest.mark.parametrize(
    ("count", "share", "layers", "sizes"),
    [
        (7, 1, 3, [2, 2, 3]),
        (7, 1, 2, [2, 2, 3]),
        (10, 0.9, 4, [3, 3, 3]),
        (3, 0.4, 3, [2]),
        (4, 0.1, 2, []),
        (1, 1, 2, []),
    ],
)
def test_groups_are_as_even_as_can_be(count, share, layers, sizes):
    triplet = audit(spec_of(200, 100, count, 8, 6, overlap={"share": share, "max_layers": layers}))
    assert sorted(len(group) for group in groups_of(triplet) if len(group) > 1) == sizes


@settings(max_examples=60)
@given(st.sampled_from(["core", "chain"]), st.integers(1, 100), st.integers(10, 40), st.integers(0, 99))
def test_each_member_of_a_coherent_group_gets_its_reversed_rows(layout, rate, shared, seed):
    pattern = {"rows": "none", "columns": "order_preserving", "reversed": f"{rate}%"}
    overlap = {"layout": layout, "plaid": "coherent", "max_layers": 4, "rows": f"{shared}%"}
    check_patterns(
        written(
            spec_of(120, 40, 7, {"min": 5, "max": 15}, 4, planted={"patterns": pattern}, overlap=overlap, seed=seed)
        )
    )


def test_a_chain_can_fill_the_whole_diagonal():
    overlap = {"layout": "chain", "plaid": "coherent", "rows": 4, "columns": 4}
    triplet = audit(spec_of(104, 104, 10, 14, 14, planted={"patterns": "additive"}, overlap=overlap))
    assert len(triplet.owners) == 10 * 14**2 - 9 * 4**2


@pytest.mark.parametrize(
    ("plaid", "shared"), [("additive", 9), ("multiplicative", 27), ("interpolated", 3), ("last", 3)]
)
def test_three_set_levels_combine(plaid, shared):
    triplet = audit(spec_of(planted={"range": [3, 3]}, overlap={"plaid": plaid, "max_layers": 3}))
    assert {(len(owners), triplet.value(*cell)) for cell, owners in triplet.owners.items()} == {(1, 3), (3, shared)}


def test_a_deep_product_does_not_overflow():
    numeric = {"range": [-1e6, 1e6], "decimals": 6}
    audit(spec_of(80, 60, 8, 6, 4, numeric, overlap={"plaid": "multiplicative", "max_layers": 8}))


def assert_disjoint(dataset):
    assert (dataset.rows_.T.astype(int) @ dataset.columns_).max() == 1


@settings(max_examples=60)
@given(
    st.integers(40, 300),
    st.integers(40, 300),
    st.integers(2, 15),
    st.integers(2, 15),
    st.booleans(),
    st.integers(0, 99),
)
def test_varied_biclusters_fill_70_percent(rows, columns, least_rows, least_columns, contiguous, seed):
    sides = [
        {"min": max(1, axis * least // 100), "max": axis // 5}
        for axis, least in ((rows, least_rows), (columns, least_columns))
    ]
    roomy = spec_of(10**4, 10**4, 400, *sides, seed=seed)
    base = load_plan(roomy).datasets[0].cell.settings

    def areas(count):
        sizes = draw_sizes(replace(base, biclusters=replace(base.biclusters, count=count)), 0)
        return np.cumsum([height * width for height, width, _ in sizes])

    most = int(areas(400).searchsorted(0.8 * rows * columns))
    count = next(count for count in range(most, 0, -1) if areas(count)[-1] <= 0.7 * rows * columns)
    dataset = gbic_cli.generate(spec_of(rows, columns, count, *sides, planted={"contiguous": contiguous}, seed=seed))
    assert sum(each.cells for each in dataset.biclusters) == areas(count)[-1]
    assert_disjoint(dataset)


@pytest.mark.parametrize("contiguous", [False, True])
@pytest.mark.parametrize(
    ("down", "across", "height", "width"), [(5, 5, 20, 20), (7, 3, 4, 9), (1, 6, 10, 2), (30, 1, 1, 5)]
)
@pytest.mark.parametrize("symbolic", [None, {"alphabet": 3}])
def test_equal_biclusters_tile_the_matrix(down, across, height, width, contiguous, symbolic):
    width *= 2 if symbolic else 1
    spec = spec_of(
        down * height, across * width, down * across, height, width, {}, symbolic, {"contiguous": contiguous}
    )
    dataset = gbic_cli.generate(spec)
    assert (dataset.rows_.T.astype(int) @ dataset.columns_ == 1).all()


@pytest.mark.parametrize(
    ("rows", "columns", "height", "width"), [(30, 20000, 3, 6), (20000, 30, 6, 3), (600, 600, 5, 5)]
)
def test_thousands_of_small_biclusters_share_no_cell(rows, columns, height, width):
    planted = gbic_cli.generate(spec_of(rows, columns, 2000, height, width)).biclusters
    assert (
        len({(row, column) for each in planted for row in each.rows for column in each.columns})
        == 2000 * height * width
    )


def test_biclusters_larger_than_a_batch_and_matrices_of_many_blocks():
    quality = {"missing": 0.01, "noise": {"background": 0.02}}
    numeric = {"decimals": 0, "background": {"density": 0.3}}
    audit(spec_of(1100, 260, 1, 290, 230, numeric, planted={"patterns": "constant_columns"}, quality=quality))


@pytest.mark.parametrize("pattern", ["constant", "constant_rows", "additive", "multiplicative", "order_preserving"])
def test_the_audit_catches_one_wrong_cell(pattern):
    triplet = written(spec_of(planted={"patterns": pattern}))
    bicluster = triplet.biclusters[0]
    row = triplet.text[bicluster.rows[1]]
    row[min(bicluster.columns, key=lambda column: float(row[column]))] = "100"
    with pytest.raises((AssertionError, ValueError)):
        check_patterns(triplet)


@pytest.mark.parametrize(
    ("count", "side", "layers", "shared"),
    [(6, 20, 3, 4), (4, 26, 2, 1), (21, 10, 5, 2), (10, 20, 2, 2), (4, 40, 2, 20)],
)
@pytest.mark.parametrize("symbolic", [None, {"alphabet": 3}])
def test_overlapping_groups_nest_in_each_others_corners(count, side, layers, shared, symbolic):
    across = 2 if symbolic else 1
    overlap = {"max_layers": layers, "rows": shared, "columns": shared * across}
    audit(spec_of(100, 100 * across, count, side, side * across, {}, symbolic, overlap=overlap))


def test_a_constant_bicluster_of_two_numbers_takes_the_greater():
    assert all((block == 1).all() for block in blocks(spec_of(count=8, numeric={"range": [0, 1], "decimals": 0})))
