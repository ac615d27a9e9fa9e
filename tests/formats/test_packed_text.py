import time
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gbic_cli.formats.writers.packed_text import compacted, numbers, unpack_text, words_of
from gbic_cli.formats.writers.stream import write_chunks

steps = st.one_of(
    st.integers(-(10**18), 10**18), st.builds(lambda a, b: a * 10**b, st.integers(-1001, 1001), st.integers(0, 15))
)


@given(
    st.lists(steps, min_size=1), st.integers(0, 17), st.sampled_from([b"", b"\t", b',"']), st.sampled_from([b"", b'"'])
)
def test_numbers_are_spelt_as_decimal_would(values, places, before, after):
    expected = b"".join(
        before + format(Decimal(value).scaleb(-places).normalize(), "f").encode() + after for value in values
    )
    words = numbers(np.array(values, np.int64), places, before, after)
    assert unpack_text(words)[0].tobytes() == unpack_text(compacted(words))[0].tobytes() == expected


@given(st.lists(st.text(st.characters(min_codepoint=9, codec="utf-8"), max_size=20), min_size=1))
def test_any_text_survives_words(pieces):
    assert unpack_text(words_of([piece.encode() for piece in pieces]))[0].tobytes().decode() == "".join(pieces)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_pieces_reach_every_sink_in_order(threads):
    first, second = [], []
    write_chunks(
        (lambda size=size: time.sleep(size % 7 / 10**4) or b"%d" % size for size in range(300)),
        [first.append, second.append],
        threads,
    )
    assert first == second == [b"%d" % size for size in range(300)]


@pytest.mark.parametrize("threads", [1, 4])
def test_a_failure_stops_the_writing(threads):
    written = []
    with pytest.raises(ZeroDivisionError):
        write_chunks(
            (lambda size=size: b"x" * (100 // (50 - size)) for size in range(10**9)), [written.append], threads
        )
    assert len(written) <= 50
