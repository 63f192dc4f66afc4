import math
import statistics

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tfevents_py.reducer import reduce_events

ROW = [1.0, 2.0, 9.0]
CORE = ["mean", "median", "min", "max", "sum", "std", "var", "sem"]


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        *{"mean": 4, "median": 2, "min": 1, "max": 9, "sum": 12, "var": 19, "q25": 1.5}.items(),
        ("std", statistics.stdev(ROW)),
        ("sem", math.sqrt(19 / 3)),
        ("ci95", 4.30265273 * math.sqrt(19 / 3)),  # Student's t, with 2 degrees of freedom
        *{"prod": 18, "count": 3, "quantile": 2, "nunique": 3}.items(),
        *{"ptp": 8, "average": 4, "nanmean": 4, "amax": 9, "argmax": 2}.items(),
        ("nanstd", statistics.pstdev(ROW)),
    ],
)
def test_an_op_gives_an_unnamed_series_with_the_same_index(op, expected):
    table = pd.DataFrame([ROW, ROW], pd.Index([7, 3], name="step"), ["value"] * 3)
    curve = reduce_events({"x": table}, op)[op]["x"]
    assert curve.tolist() == pytest.approx([expected] * 2)
    assert (curve.name, curve.index.name, curve.index.tolist()) == (None, "step", [7, 3])


@settings(max_examples=60)
@given(
    arrays(
        np.float64,
        st.tuples(st.integers(0, 5), st.integers(1, 5)),
        elements=st.floats(-1e3, 1e3, width=32) | st.sampled_from([math.nan, math.inf]),
    )
)
def test_the_core_agrees_with_pandas_whatever_is_missing(values):
    table = pd.DataFrame(values)
    for op, curves in reduce_events({"x": table}, CORE).items():
        with np.errstate(invalid="ignore"):
            expected = getattr(table, op)(axis=1)
        pd.testing.assert_series_equal(curves["x"], expected, rtol=1e-12, atol=1e-10)


def test_integers_are_not_rounded():
    reduced = reduce_events({"x": pd.DataFrame([[2**60 + 1, 1]])}, ("max", "q0"))
    assert [curves["x"].tolist() for curves in reduced.values()] == [[2**60 + 1], [1]]


def test_ops_keep_their_order_even_without_tags():
    assert list(reduce_events({}, ["ptp", "mean"]).items()) == [("ptp", {}), ("mean", {})]


@pytest.mark.parametrize("op", ["meen", "", "cumsum", "to_csv", "pi", "plot", "q101"])
def test_what_is_no_reduction_is_refused(op):
    with pytest.raises(AttributeError, match=f"'{op}' is no reduction"):
        reduce_events({"x": pd.DataFrame([ROW])}, op)
