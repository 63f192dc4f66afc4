import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfevents_py import (
    IncompatibleSizeError,
    IncompatibleTypeError,
    InputError,
    Interval,
    LossyCastError,
    MetricName,
)
from tfevents_py.vctrs import (
    field,
    vec_c,
    vec_cast,
    vec_ptype2,
    vec_ptype_common,
    vec_recycle_common,
    vec_size,
)


@pytest.mark.parametrize(
    ("x", "y", "common"),
    [
        (True, False, bool),
        (True, 1, int),
        (1, 2.5, float),
        (None, "a", str),
        (None, None, None),
        (bool, float, float),
        (np.float32(1), np.array(2), float),
        (Interval(0, 1), None, Interval),
    ],
)
def test_types_combine_upwards(x, y, common):
    assert vec_ptype2(x, y) is vec_ptype2(y, x) is vec_ptype_common(x, None, y) is common


@pytest.mark.parametrize(
    ("args", "combined"),
    [
        ((True, 2), "(1, 2)"),
        ((1, 2.5), "(1.0, 2.5)"),
        ((None, "a"), "(None, 'a')"),
        (([1, 2], np.array([0.5]), np.int64(3)), "(1.0, 2.0, 0.5, 3.0)"),
        ((), "()"),
    ],
)
def test_vec_c_splices_and_casts(args, combined):
    assert repr(vec_c(*args)) == combined


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vec_c(1, "a"), r"`args\[0\]` <int> and `args\[1\]` <str>"),
        (lambda: vec_c("a", b"a"), "<str> and .* <bytes>"),
        (lambda: vec_c(Interval(0, 1), MetricName()), "<Interval> and .* <MetricName>"),
        (lambda: vec_cast("1", float), "`x` <str> to <float>"),
        (lambda: vec_cast(1, str, x_arg="name"), "`name` <int> to <str>"),
    ],
)
def test_unrelated_types_never_convert(call, message):
    with pytest.raises(IncompatibleTypeError, match=message):
        call()


@pytest.mark.parametrize(("x", "to", "cast"), [(2.0, int, 2), (1, bool, True), (True, float, 1.0)])
def test_a_cast_that_loses_nothing_succeeds(x, to, cast):
    assert repr(vec_cast(x, to)) == repr(cast)


@pytest.mark.parametrize(
    ("x", "to", "positions"),
    [
        (1.5, int, (0,)),
        (2, bool, (0,)),
        (math.inf, int, (0,)),
        (math.nan, bool, (0,)),
        (2**53 + 1, float, (0,)),
        pytest.param(10**5000, float, (0,), id="huge"),
        ([1.0, 1.5, None, 2.5], int, (1, 3)),
    ],
)
def test_a_lossy_cast_names_its_positions(x, to, positions):
    with pytest.raises(LossyCastError) as caught:
        vec_cast(x, to)
    assert caught.value.positions == positions


@given(
    st.booleans() | st.integers() | st.floats(allow_nan=False), st.sampled_from([bool, int, float])
)
def test_no_cast_changes_a_value(x, to):
    try:
        cast = vec_cast(x, to)
    except LossyCastError:
        assert (isinstance(x, float) and math.isinf(x)) or to(x) != x
    else:
        assert (type(cast), cast) == (to, x)


@pytest.mark.parametrize(
    ("x", "to", "cast"),
    [
        ([1, 2], np.array([], float), "(1.0, 2.0)"),
        ([1, 2], np.float64, "(1.0, 2.0)"),
        ([1.0], np.dtype("int8"), "(1,)"),
        ([1], pd.Series([], dtype="boolean"), "(True,)"),
        (pd.Series([1, None], dtype="Int64"), float, "(1.0, None)"),
        (pd.Series(["a", None]), str, "('a', None)"),
        ([1, pd.NA], float, "(1.0, None)"),
        (pd.Series([math.nan]), float, "(nan,)"),
    ],
)
def test_numpy_and_pandas_types_count_as_pythons(x, to, cast):
    assert repr(vec_cast(x, to)) == cast


def test_an_empty_array_keeps_its_type():
    assert repr(vec_c(np.array([], float), 1)) == "(1.0,)"


def test_a_required_field_refuses_na():
    with pytest.raises(IncompatibleTypeError, match="min_value"):
        Interval(pd.NA, 1)


def test_a_table_is_a_vector_of_rows():
    table = pd.DataFrame({"a": [1, 2, 3]})
    assert vec_size(table) == 3
    assert vec_recycle_common(table, "x") == (((1,), (2,), (3,)), ("x", "x", "x"))


def test_only_size_one_recycles():
    assert vec_recycle_common(1, [], "a") == ((), (), ())
    with pytest.raises(IncompatibleSizeError, match=r"size 2.*size 3"):
        vec_recycle_common([1, 2], 0, [1, 2, 3])


def test_field_takes_a_record_or_a_vector():
    assert field(Interval(0, 1), "max_value") == 1
    assert field([MetricName(tag="a"), None], "tag") == ("a", None)
    with pytest.raises(InputError, match="min_value, max_value"):
        field(Interval(0, 1), "max")
