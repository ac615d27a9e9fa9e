import pickle
from dataclasses import field, replace

from gbic_cli.model.record import Record


class Point(Record):
    x: int
    note: str = field(default="", compare=False, repr=False)


class Twin(Record):
    x: int


def test_records_compare_by_class_and_by_their_compared_fields():
    point = Point(1, "first")
    equal, others = [Point(1, "second"), pickle.loads(pickle.dumps(point))], [replace(point, x=2), Twin(1), (1,), 1]
    assert [each == point for each in (*equal, *others)] == [True] * 2 + [False] * 4
    assert len({point, *equal}) == 1
    assert repr(point) == "Point(x=1)"


def test_a_record_leaves_its_hash_behind_when_it_is_sent_to_a_worker():
    point = Point(1)
    fresh = pickle.dumps(point)
    assert point in {Point(1)} and pickle.dumps(point) == fresh
