"""Specs drawn across the whole schema: each is delivered exactly, or refused."""

import json

import numpy as np
import pytest
from any_spec import one_of, specs, specs_on_files
from audit import audit
from hypothesis import event, given, seed, settings
from hypothesis import strategies as st
from triplets import written

import gbic_cli
from gbic_cli.spec.sources import find_sources


def test_a_spec_is_delivered_exactly_or_refused_at_validation(pytestconfig):
    outcomes = []

    @settings(max_examples=pytestconfig.getoption("specs"))
    @given(specs())
    def check(spec):
        try:
            gbic_cli.plan(spec)
        except gbic_cli.InputError as refusal:
            event(str(refusal).split(": ")[-2][-40:])
            outcomes.append(False)
            return
        triplet = audit(spec)
        again = {key: value for key, value in triplet.settings.items() if key not in ("revision", "replicate")}
        assert written(json.loads(json.dumps(again))).json_bytes == triplet.json_bytes
        outcomes.append(True)

    check()
    assert sum(outcomes) > len(outcomes) / 2, "refusing most specs would pass the test too cheaply"


def test_a_spec_on_a_file_is_delivered_or_refused_at_validation(pytestconfig, tmp_path_factory, monkeypatch):
    outcomes = []

    @seed(1)  # Some draws leave a bicluster no way round a file's zeros, and its redraws then take seconds.
    @settings(max_examples=pytestconfig.getoption("specs") // 5)
    @given(specs_on_files())
    def check(both):
        spec, source = both
        monkeypatch.chdir(tmp_path_factory.mktemp("file"))
        try:
            np.save("real.npy", real := gbic_cli.generate(source).values)
            gbic_cli.plan(spec)
        except gbic_cli.InputError:
            outcomes.append(False)
            return
        made = gbic_cli.generate(spec)
        paths = made.write("out")
        assert [verdict.faults for verdict in gbic_cli.verify("out")] == [[]]
        assert [path.read_bytes() for path in gbic_cli.generate(paths[-2]).write("again", made.name)] == [
            path.read_bytes() for path in paths
        ]
        bare = {"file": "real.npy", "shuffle": spec["dataset"]["shuffle"]}
        cells = gbic_cli.generate({"dataset": bare, "biclusters": {"count": 0}}).values
        axis = {"rows": 1, "columns": 0}.get(bare["shuffle"])
        assert np.array_equal(np.sort(cells, axis), np.sort(real, axis), equal_nan=True)
        outcomes.append(True)

    check()
    assert sum(outcomes) > len(outcomes) / 4, "refusing most specs would pass the test too cheaply"


junk = st.recursive(
    st.one_of(
        st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=5), one_of(["10%", "normal", "additive"])
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(one_of(["distribution", "rows", "levels", "numeric", "0", "a.b", ""]), inner, max_size=3)
    ),
    max_leaves=5,
)


def _places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from _places(inner)


def test_a_spec_with_any_value_anywhere_never_crashes(pytestconfig):
    @settings(max_examples=pytestconfig.getoption("specs"))
    @given(specs(), junk, st.integers(0, 10**6))
    def check(spec, value, place):
        axes = {
            "grid": {"seed": [1], "a": {"b": {"quality.noise": 0}}},
            "sweep": {"c": {"levels": [1], "quality.errors": [0]}},
        }
        rest = {"exclude": [], "output": {"formats": ["tsv"]}, "name": "x", "algorithms": {"a": {"params": {"b": 1}}}}
        spec = json.loads(json.dumps(spec | axes | rest))
        places = list(_places(spec))
        holder, key = places[place % len(places)]
        holder[key] = value
        try:
            dataset = next(gbic_cli.plan(spec))
        except gbic_cli.InputError as refusal:
            assert str(refusal).startswith(("the spec", *"123456789", "over"))
            return
        if dataset.shape[0] * dataset.shape[1] < 10**6:
            assert dataset.values.shape == dataset.shape

    check()


@pytest.mark.parametrize("name", ["baseline", "illustrative", "domain/fmri", "studies/overlap", "studies/quality"])
def test_the_small_shipped_specs_deliver(name):
    for source in find_sources(name):
        datasets = list(gbic_cli.plan(source.path))
        for dataset in datasets[2::3] or datasets:
            audit({key: value for key, value in dataset.settings.items() if key not in ("revision", "replicate")})
