"""The made-up fleet and stream, against rows that release 0.1.0's command wrote."""

import numpy as np
import pytest

import c3l


def test_the_fleet_is_the_commands():
    last = [column[-1] for column in c3l.example_fleet(20000, seed=3)]
    known = [0.1286802616700824, 1.153062818784396, 0.16793889354075153, 0.6691607296742723]
    np.testing.assert_allclose(last, known, rtol=1e-14)


def test_the_stream_is_the_commands():
    X, y, weights = c3l.example_stream(2800, seed=3)
    np.testing.assert_allclose(X[1398, [0, -1]], [1.9888571584587253, 0.038189571147004275])
    assert (y[1398], y.dtype) == (5, np.int64)
    np.testing.assert_allclose(np.bincount(y // 2, weights), 200)


def test_a_stream_has_any_number_of_features_but_needs_rows():
    assert c3l.example_stream(5, 3)[0].shape == (5, 3)
    with pytest.raises(c3l.InputError, match="X"):
        c3l.example_stream(0)
