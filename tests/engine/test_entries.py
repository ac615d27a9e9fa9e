"""Lists of entries, fixed positions, effects, lags and maximality, judged from the written files."""

from itertools import combinations, permutations

import numpy as np
import pytest
from audit import audit
from scipy import stats
from triplets import listed, written

import gbic_cli

NORMAL = {"range": [-30, 30], "background": {"distribution": "normal", "mean": 0, "std": 1}}
COUNTS = {"range": [0, 200], "background": {"distribution": "poisson", "mean": 6, "density": 0.6, "fill": 0}}
THREE = {"count": 3, "rows": 8, "columns": 4}


def spec(biclusters, numeric=NORMAL, rows=40, columns=24, **sections):
    return {"dataset": {"rows": rows, "columns": columns, "numeric": numeric}, "biclusters": biclusters, **sections}


def test_each_entry_has_its_own_sizes_patterns_and_values():
    at = {"rows": [7, 2, 5], "columns": [0, 9]}
    raised = {"count": 2, "rows": 6, "columns": 3, "range": [5, 6], "contiguous": True, "disjoint": "both"}
    lowered = {"count": 2, "rows": 4, "columns": 5, "range": [-9, -5], "patterns": ["additive", "constant_rows"]}
    triplet = audit(spec([raised, {"at": at, "range": [1, 1]}, lowered]))
    blocks = [np.array(each.raw["Data"], float) for each in triplet.biclusters]
    assert [block.shape for block in blocks] == [(6, 3), (6, 3), (3, 2), (4, 5), (4, 5)]
    assert [np.sign(block.mean() - 1) for block in blocks] == [1, 1, 0, -1, -1]
    assert (triplet.biclusters[2].rows, triplet.biclusters[3].raw["RowPattern"]) == ([2, 5, 7], "Additive")


def test_a_list_of_one_and_stated_defaults_change_no_byte():
    stated = THREE | {"effect": "replace", "lag": 0, "maximal": False}
    assert written(spec([stated])).json_bytes == written(spec(THREE)).json_bytes
    assert not {"effect", "lag", "maximal", "at"} & set(written(spec(THREE)).settings["biclusters"])


def test_a_key_is_set_in_one_entry_or_in_all():
    grid = {"biclusters.rows": [5], "biclusters.1.count": [1]}
    (dataset,) = gbic_cli.plan(spec([THREE, THREE], grid=grid))
    assert [each.shape for each in dataset.biclusters] == [(5, 4)] * 4


@pytest.mark.parametrize("replicate", range(3))
def test_a_checkerboard_of_two_values_shows_every_band(replicate):
    board = {"checkerboard": {"rows": 4, "columns": 3}}
    triplet = audit(spec(board, {"range": [0, 1], "decimals": 0}, rows=14, columns=7), replicate)
    assert sorted(map(len, triplet.owners.values())) == [1] * 14 * 7
    assert sorted(np.unique(triplet.array, axis=0, return_counts=True)[1]) == [3, 3, 4, 4]
    assert sorted(np.unique(triplet.array, axis=1, return_counts=True)[1]) == [2, 2, 3]


def test_biclusters_that_ignore_each_other_overlap_as_chance_says():
    free = {"count": 40, "rows": 10, "columns": 6, "disjoint": "none"}
    covered = [1 - written(spec(free), replicate).background.mean() for replicate in range(5)]
    assert np.mean(covered) == pytest.approx(1 - (1 - 60 / 960) ** 40, abs=0.03)


@pytest.mark.parametrize(
    "numeric", [NORMAL, COUNTS, NORMAL | {"background": NORMAL["background"] | {"autocorrelation": 0.7}}]
)
@pytest.mark.parametrize("effect", ["add", "multiply"])
def test_an_effect_lies_on_the_background_that_the_spec_gives_without_it(numeric, effect):
    planted = THREE | {"effect": effect, "range": [2, 2]}
    triplet, bare = audit(spec(planted, numeric, overlap={"max_layers": 3})), written(spec({"count": 0}, numeric)).array
    layers = np.zeros(bare.shape)
    for cell, owners in triplet.owners.items():
        layers[cell] = len(owners)
    assert layers.max() == 3
    assert triplet.array == pytest.approx(bare + 2 * layers if effect == "add" else bare * 2**layers)


@pytest.mark.parametrize(("numeric", "step"), [(NORMAL, 0.01), (COUNTS, 1)])
@pytest.mark.parametrize("layers", [1, 3])
def test_damping_moves_the_background_towards_each_rows_mean(numeric, step, layers):
    planted = THREE | {"effect": "add", "range": [2, 2], "damping": "75%"}
    triplet = audit(spec(planted, numeric, **{"overlap": {"max_layers": 3}} if layers > 1 else {}))
    bare = written(spec({"count": 0}, numeric)).array
    depths = np.zeros((3, *bare.shape))
    for depth, each in zip(depths, triplet.biclusters, strict=True):
        depth[np.ix_(each.rows, each.columns)] = 1
    for depth in depths.reshape(-1, layers, *bare.shape).sum(axis=1):
        inside = depth > 0
        means = (bare * inside).sum(axis=1, keepdims=True) / inside.sum(axis=1, keepdims=True).clip(1)
        wanted = means + (bare - means) / 4 + 2 * depth
        assert triplet.array[inside] == pytest.approx(wanted[inside], abs=0.501 * step)
    assert (triplet.array == bare)[triplet.background].all()


def test_damping_alone_shows_a_bicluster_unless_the_background_is_constant():
    planted = THREE | {"effect": "add", "range": [0, 0], "damping": "100%"}
    triplet = audit(spec(planted, NORMAL))
    for each in triplet.biclusters:
        assert not np.ptp(triplet.array[np.ix_(each.rows, each.columns)], axis=1).any()
    with pytest.raises(gbic_cli.InputError, match="nothing would show"):
        gbic_cli.generate(spec(planted, {"background": {"distribution": "constant", "value": 1}}))


def test_damping_needs_an_effect():
    with pytest.raises(gbic_cli.InputError, match="damping: it needs an effect"):
        gbic_cli.generate(spec(THREE | {"damping": 0.5}))


def test_a_factor_on_counts_may_have_a_fraction_and_the_counts_stay_whole():
    triplet = audit(spec(THREE | {"effect": "multiply", "range": [1.5, 1.5]}, COUNTS | {"decimals": 0}))
    bare, inside = written(spec({"count": 0}, COUNTS | {"decimals": 0})).array, ~triplet.background
    assert (triplet.array[inside] == np.floor(1.5 * bare[inside] + 0.5)).all()


def test_an_effect_is_truncated_to_the_range_and_does_not_pile_up():
    planted = {"count": 1, "rows": 100, "columns": 60, "effect": "add", "range": [2, 2]}
    triplet = written(spec(planted, NORMAL | {"range": [-9, 4.6]}, rows=110, columns=64))
    cells = triplet.array[~triplet.background]
    assert np.count_nonzero(cells == 4.6) < 5  # Clipping would leave about 28 there.
    assert stats.kstest(cells, stats.truncnorm(-9, 2.6, loc=2).cdf).pvalue > 0.001


def test_lags_are_even_and_the_matrix_holds_each_row_at_its_own():
    planted = {"count": 1, "rows": 200, "columns": 5, "lag": 3, "patterns": "constant_columns"}
    triplet = audit(spec(planted, rows=220, columns=10))
    (each,), values = triplet.biclusters, triplet.array
    rows = {tuple(values[row, np.add(each.columns, lag)]) for row, lag in zip(each.rows, each.lags, strict=True)}
    assert len(rows) == 1 and stats.chisquare(np.bincount(each.lags)).pvalue > 0.001


def _is_ordered(block):
    return any((np.diff(block[:, order]) >= 0).all() for order in permutations(range(block.shape[1])))


HOLDS = {
    "constant": lambda block: not np.ptp(block),
    "constant_columns": lambda block: not np.ptp(block, axis=0).any(),
    "constant_rows": lambda block: not np.ptp(block, axis=1).any(),
    "additive": lambda block: not np.ptp(block - block[0], axis=1).any(),
    "multiplicative": lambda block: np.linalg.matrix_rank(block) == 1,
    "order_preserving": lambda block: _is_ordered(block) and np.ptp(block, axis=1).all(),
}


def fitting_lines(triplet, holds):
    """Count by brute force the outside rows and columns with which a bicluster keeps its pattern."""
    values, count = triplet.array, 0
    for each in triplet.biclusters:
        rows, columns = (
            set(range(n)) - set(own) for n, own in zip(values.shape, (each.rows, each.columns), strict=True)
        )
        count += sum(holds(values[[*each.rows, row]][:, each.columns]) for row in rows)
        count += sum(holds(values[each.rows][:, [*each.columns, column]]) for column in columns)
    return count


@pytest.mark.parametrize("pattern", HOLDS)
def test_nothing_outside_fits_a_maximal_bicluster(pattern):
    planted, few = {"count": 2, "rows": 3, "columns": 3, "patterns": pattern}, {"range": [1, 4], "decimals": 0}
    free, maximal = (
        written(spec(planted | {"maximal": wanted}, few, rows=150, columns=40)) for wanted in (False, True)
    )
    by_chance = fitting_lines(free, HOLDS[pattern])
    assert by_chance > 0 == fitting_lines(maximal, HOLDS[pattern])


def test_maximality_changes_one_cell_of_each_fitting_row_and_keeps_datasets_paired():
    planted = {"count": 1, "rows": 30, "columns": 4, "patterns": "order_preserving", "values": "background"}
    free = written(spec(planted, rows=300, columns=8))
    maximal = audit(spec(planted | {"maximal": True}, rows=300, columns=8))
    changed = (free.array != maximal.array).sum(axis=1)
    assert changed.max() == 1 and changed.sum() == fitting_lines(free, HOLDS["order_preserving"]) > 0
    audit(spec(planted | {"maximal": True}, rows=100, columns=8, quality={"noise": 0.3, "missing": 0.3, "jitter": 0.1}))


@pytest.mark.parametrize(
    ("biclusters", "numeric", "message"),
    [
        ([THREE, THREE | {"rows": 99}], NORMAL, "biclusters.1.rows: 99 do not fit"),
        (
            [THREE | {"disjoint": "rows"}, THREE | {"disjoint": "both"}],
            NORMAL,
            "biclusters.1.disjoint: it holds for all",
        ),
        ({"at": {"rows": [40], "columns": [0]}}, NORMAL, "at.rows: this reaches 40"),
        ({"at": {"rows": [1], "columns": [0]}, "count": 2}, NORMAL, "count: `at` decides"),
        ({"checkerboard": {"rows": 2, "columns": 2}, "range": [1, 1]}, NORMAL, "too few values"),
        ([{"checkerboard": {"rows": 2, "columns": 2}}, THREE], NORMAL, "no room"),
        (THREE | {"effect": "add"}, {"range": [-100, 100]}, "would leave dataset.numeric.range"),
        (THREE | {"effect": "multiply", "range": [1, 1]}, NORMAL, "leave the background as it is"),
        (THREE | {"effect": "add", "maximal": True}, NORMAL, "under an effect no row fits"),
        ([THREE | {"effect": "add", "disjoint": "none"}, THREE], NORMAL, "different effects"),
        (THREE | {"lag": 2, "contiguous": False}, NORMAL, "contiguous: a lag"),
        (THREE | {"columns": 1, "patterns": "constant_rows", "maximal": True}, NORMAL, "always fits bicluster 0"),
    ],
)
def test_what_cannot_be_delivered_is_refused_at_planning(biclusters, numeric, message):
    with pytest.raises(gbic_cli.InputError, match=message):
        gbic_cli.plan(spec(biclusters, numeric))


def warning(gbic, folder, given, command="validate"):
    (folder / "s.yaml").write_text(str(given))
    result = gbic(command, folder / "s.yaml")
    assert result.status == 0
    return "".join(line for line in result.err.splitlines() if line.startswith("warning"))


def test_plan_and_validate_count_the_rows_that_fit_by_chance(gbic, tmp_path):
    orders = {"count": 3, "rows": 30, "columns": 4, "patterns": "order_preserving"}
    for command in ("plan", "validate"):
        said = warning(gbic, tmp_path, spec(orders, {}, 1000, 100), command)
        assert "s.yaml:1: biclusters: 30 × 4 order-preserving biclusters cannot be told from chance" in said
        assert int(said.split("About ")[1].split()[0]) == pytest.approx(970 / 24, abs=3)
    assert not warning(gbic, tmp_path, spec(orders | {"columns": 9}, {}, 1000, 100))
    assert not warning(gbic, tmp_path, spec(orders | {"range": [8, 20]}, NORMAL, 1000, 100))
    turned = {"count": 1, "rows": 4, "columns": 30, "patterns": [{"rows": "order_preserving", "columns": "none"}]}
    unused = {"background": [{"share": 0, "density": 0.5, "fill": 1000}, "uniform"]}
    assert "About 11 other columns fit" in warning(gbic, tmp_path, spec(turned, unused, 300, 300))
    for shift, weak in ((0.3, True), (3, False)):
        raised = orders | {"patterns": "constant", "effect": "add", "range": [shift, shift]}
        assert ("too weak" in warning(gbic, tmp_path, spec(raised, NORMAL, 1000, 100))) == weak


def test_the_warning_ends_where_backgrounds_stop_holding_such_blocks(gbic, tmp_path):
    binary = {"range": [0, 1], "decimals": 0}
    backgrounds = [written(spec({"count": 0}, binary, 60, 10), replicate).array for replicate in range(8)]
    tallest = [max(each[:, some].all(axis=1).sum() for some in combinations(range(10), 4)) for each in backgrounds]
    for rows, usual in ((int(np.median(tallest)) - 2, True), (int(max(tallest)) + 3, False)):
        said = warning(gbic, tmp_path, spec({"count": 1, "rows": rows, "columns": 4}, binary, 60, 10))
        assert ("others as large" in said) == usual


def test_the_hochreiter_spec_follows_its_model():
    triplet = written(next(gbic_cli.plan("studies/hochreiter")).settings | {"revision": None, "replicate": None})
    rest, loadings = triplet.array, []
    for each in triplet.biclusters:
        rows, columns = (np.array(listed(each.raw[key]), float) for key in ("RowFactors", "ColumnFactors"))
        rest[np.ix_(each.rows, each.columns)] -= np.outer(rows, columns)
        loadings += rows.tolist()
    assert stats.kstest(rest[~triplet.background], stats.norm(0, 3).cdf).pvalue > 0.001
    assert stats.kstest(loadings, lambda x: (stats.norm.cdf(x - 3) + stats.norm.cdf(x + 3)) / 2).pvalue > 0.001


@pytest.mark.parametrize("background", ["uniform", {"distribution": "normal", "mean": 0, "std": 30}])
@pytest.mark.parametrize(("effect", "combine"), [("add", np.add), ("multiply", np.multiply)])
def test_a_range_that_is_not_stated_is_widened_for_an_effect(background, effect, combine):
    planted = THREE | {"effect": effect, "values": {"distribution": "constant", "value": 70}}
    dataset = {"rows": 40, "columns": 20, "numeric": {"background": background}}
    made, bare = (gbic_cli.generate({"dataset": dataset, "biclusters": planted | {"count": n}}) for n in (3, 0))
    wanted = bare.values.copy()
    for bicluster in made.biclusters:
        wanted[bicluster.index] = combine(wanted[bicluster.index], 70)
    assert made.values == pytest.approx(wanted) and made.values.max() > 100
    if background == "uniform":
        assert np.array_equal(bare.values, gbic_cli.generate({"dataset": dataset, "biclusters": {"count": 0}}).values)
