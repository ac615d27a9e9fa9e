import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from gbic_cli.fitting.samples import ks_distance

samples = st.lists(st.integers(-6, 6), min_size=2, max_size=12).map(lambda drawn: np.sort(drawn) / 3)


@given(samples, samples)
def test_the_distance_is_scipys(first, second):
    assert ks_distance(first, second) == pytest.approx(ks_2samp(first, second, method="asymp").statistic)
