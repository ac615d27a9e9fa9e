import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gbic_cli
from gbic_cli.measures import internal
from gbic_cli.measures.summary import internal_measures

nan = np.nan


def measured(values, symbolic=False):
    values = np.array(values, dtype=float)
    return internal_measures(values, np.full(values.shape[1], symbolic))


def by_pandas(values):
    frame = pd.DataFrame(values)
    rows, columns, grand = frame.mean(axis=1).to_numpy()[:, None], frame.mean().to_numpy(), np.nanmean(values)
    residue = values - rows - columns + grand

    def pairs(table, method):
        return pd.Series(table.corr(method).to_numpy()[np.triu_indices(table.shape[1], 1)])

    def virtual_error(table):
        z = table.sub(table.mean(axis=1), axis=0).div(table.std(axis=1, ddof=0).replace(0, 1), axis=0)
        return np.nanmean((z - z.mean()).abs())

    within = np.nansum((values - rows) ** 2)
    expected = {
        "variance": np.nanvar(values),
        "msr": np.nanmean(residue**2),
        "hv": np.nansum(residue**2) / within if within else nan,
        "smsr": np.nanmean((rows * columns - values * grand) ** 2 / (rows * columns) ** 2),
        "acv": np.fmax(*(pairs(table, "pearson").abs().mean() for table in (frame, frame.T))),
        "asr": np.fmax(*(pairs(table, "spearman").mean() for table in (frame, frame.T))),
        "pearson": pairs(frame.T, "pearson").mean(),
        "ve": virtual_error(frame),
        "vet": virtual_error(frame.T),
    }
    return {name: None if np.isnan(value) else value for name, value in expected.items()} | {"mismatch": None}


@settings(max_examples=60)
@given(
    st.integers(0, 10**6),
    st.integers(1, 9),
    st.integers(1, 7),
    st.sampled_from([0, 0.1, 0.4]),
    st.sampled_from([3, 100]),
)
def test_measures_equal_pandas_with_ties_and_gaps(seed, height, width, gaps, levels):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((height, width)) < gaps, nan, rng.integers(1, levels, (height, width)))
    values[0, 0] = 1
    assert measured(values) == pytest.approx(by_pandas(values), abs=1e-9)


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_a_tall_bicluster_is_measured_in_parts(monkeypatch, gaps):
    monkeypatch.setattr(internal, "PAIRS_AT_ONCE", 100)
    rng = np.random.default_rng(0)
    values = np.where(rng.random((50, 20)) < gaps, nan, rng.normal(5, 1, (50, 20)))
    assert measured(values) == pytest.approx(by_pandas(values), abs=1e-9)


def test_published_values(reference_data):
    for case in json.loads((reference_data / "measures/internal.json").read_text()):
        found = measured(case["values"])
        assert {name: found[name] for name in case["expected"]} == pytest.approx(case["expected"], abs=1e-9)


def test_what_is_undefined_is_null():
    flat = measured(np.full((3, 7), 0.1))
    assert {name for name, value in flat.items() if value is None} == {"hv", "acv", "asr", "pearson", "mismatch"}
    assert flat["ve"] == flat["vet"] == flat["variance"] == 0
    assert measured([[1, -1], [2, 3]])["smsr"] is None
    assert set(measured([[nan, nan]]).values()) == {None}
    (empty,) = gbic_cli.measure(np.eye(3), [([], [0])])
    assert empty["cells"] == 0 and empty["ve"] is empty["coherence"] is empty["p_value"] is None


def test_mismatch_counts_the_cells_that_break_the_pattern():
    columns = np.tile([0.0, 3, 1, 2, 3], (10, 1))
    columns[2, 0], columns[5, 3], columns[7, 1] = 2, 0, nan
    assert measured(columns, True)["mismatch"] == pytest.approx(2 / 49)
    rising = np.sort(np.random.default_rng(0).integers(1, 20, (30, 10)), axis=1).astype(float)
    assert measured(rising, True)["mismatch"] == 0
    rising[4, 8] = 0
    assert measured(rising[:, ::-1], True)["mismatch"] == pytest.approx(1 / 300)


@pytest.mark.parametrize(
    ("name", "count", "mean_ve"),
    [
        ("Constant", 52, 0.4851),
        ("Multiplicative", 1134, 0.5989),
        ("OrderPreserving", 129, 0.5074),
    ],
)
def test_dlblc(gbic, reference_data, name, count, mean_ve):
    records = json.loads(
        gbic("measure", reference_data / "dlblc/dlblc.csv", reference_data / f"dlblc/{name}.txt", "--json").out
    )
    assert len(records) == count
    assert round(np.mean([each["ve"] for each in records]), 4) == mean_ve


def test_dlblcs_many_additive_biclusters(reference_data):
    matrix = gbic_cli.read_matrix(reference_data / "dlblc/dlblc.csv")
    found = gbic_cli.read_biclusters(reference_data / "dlblc/Additive.txt", matrix)
    assert len(found) == 7669
    assert round(np.mean([internal.virtual_error(matrix.values[each.index]) for each in found]), 4) == 0.5455
