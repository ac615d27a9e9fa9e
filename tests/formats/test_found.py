import json

import jsonschema
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gbic_cli.formats.biclusters.found import found_pieces
from gbic_cli.formats.biclusters.read import as_biclusters, read_biclusters
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.resources import SCHEMAS

members = st.sets(st.integers(0, 9) | st.integers(0, 2**31 - 2), max_size=6).map(sorted)


def write_found(path, biclusters, shape):
    path.write_text("".join(found_pieces(biclusters, shape)))


@given(st.lists(st.tuples(members, members), max_size=5))
def test_the_text_is_the_json_of_the_members(pairs):
    document = json.loads("".join(found_pieces(as_biclusters(pairs))))
    assert [(each["rows"], each["columns"]) for each in document["biclusters"]] == pairs


def test_names_details_and_shape_come_back(tmp_path):
    path = tmp_path / "found.json"
    write_found(path, [Bicluster(np.array([0, 4]), np.array([2]), 'a "b"', {"pattern": np.array([1, 0])})], (5, 3))
    jsonschema.validate(json.loads(path.read_text()), json.loads((SCHEMAS / "found.schema.json").read_text()))
    found = read_biclusters(path)
    assert (found[0].name, found[0].details, found.shape) == ('a "b"', {"pattern": [1, 0]}, (5, 3))


def test_weights_are_kept_exactly_for_members_and_others(tmp_path):
    weights = np.array([0.1, -1 / 3, 0.0]), np.array([1e-9, 2.0])
    write_found(tmp_path / "f.json", [Bicluster(np.array([1]), np.array([1]), "a", {"seed": 4}, *weights)], (3, 2))
    (back,) = as_biclusters(as_biclusters(tmp_path / "f.json"))
    assert (back.row_weights.tolist(), back.column_weights.tolist()) == ([0.1, -1 / 3, 0.0], [1e-9, 2.0])
    assert (back.rows.tolist(), back.details) == ([1], {"seed": 4})


def test_a_key_of_the_same_name_that_holds_something_else_stays_a_detail():
    (back,) = as_biclusters([{"rows": [4], "columns": [2], "row_weights": [0.5], "column_weights": "none"}], (9, 9))
    assert (back.row_weights, back.details) == (None, {"row_weights": [0.5], "column_weights": "none"})
