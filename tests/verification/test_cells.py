"""The vectorised reader of cells, against Python's own."""

import re
from decimal import Decimal
from functools import partial

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gbic_cli.verification.parsing.cells import GbicNumberParser, NumberParser, SymbolParser
from gbic_cli.verification.parsing.tsv import BadLine, read_grid

NARROW, WIDE, GBIC = NumberParser(2, -9999, 9999, ""), NumberParser(6, -1e15, 1e15, ""), GbicNumberParser(2)
digits = partial(st.text, "0123456789", min_size=1)
fractions = st.just("") | digits(max_size=7).map(".{}".format)
numbers = st.builds("{}{}{}".format, st.sampled_from(["", "-"]), digits(max_size=10), fractions)
almost_numbers = st.text("-.,0019−", min_size=1, max_size=7) | numbers


def read(cell, parser):
    try:
        return read_grid(f"{cell}\n".encode(), [(0, 1, parser)])[0, 0]
    except BadLine:
        return None


@settings(max_examples=300)
@example("−-0")
@given(almost_numbers)
def test_numbers(cell):
    for parser, decimals, limit in ((NARROW, 2, 9999), (WIDE, 6, 1e15)):
        spelled = re.fullmatch(rf"-?(0|[1-9]\d*)(\.\d{{0,{decimals - 1}}}[1-9])?", cell) and cell != "-0"
        code = Decimal(cell) * 10**decimals if spelled else None
        assert read(cell, parser) == (code if spelled and abs(code) <= limit else None)
    spelled = re.fullmatch(r"[-−]?\d+([.,]\d\d?)?", cell)
    assert read(cell, GBIC) == (Decimal(cell.replace(",", ".").replace("−", "-")) * 100 if spelled else None)


@pytest.mark.parametrize("filled", [0, 0.03, 0.5, 1])
@pytest.mark.parametrize("symbols", [["a", "b"], [f"{'long ' * (at % 30)}{at}" for at in range(10000)]], ids=len)
def test_tables_however_empty(filled, symbols):
    draws = np.random.default_rng(1)
    codes = np.hstack([draws.integers(-9999, 9999, (200, 60)), draws.integers(len(symbols), size=(200, 40))])
    codes = np.where(draws.random(codes.shape) < filled, codes, np.nan)
    rows = [
        ["" if code != code else f"{code / 100:g}" if at < 60 else symbols[int(code)] for at, code in enumerate(row)]
        for row in codes.tolist()
    ]
    spans = [(0, 60, NARROW), (60, 100, SymbolParser(symbols))]

    def parsed():
        return read_grid("".join("\t".join(row) + "\n" for row in rows).encode(), spans)

    for _ in range(3):  # Later rounds are served from what the parsers have learnt.
        np.testing.assert_array_equal(parsed(), codes)
    rows[150][70] = "?"
    with pytest.raises(BadLine) as bad:
        parsed()
    assert (bad.value.line, bad.value.field) == (150, 70)
    rows[21].append(rows[20].pop())
    with pytest.raises(BadLine) as bad:
        parsed()
    assert (bad.value.line, bad.value.reason) == (20, "has 99 fields, not 100")
