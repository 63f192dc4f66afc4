"""Our column of records, under pandas' own suite for extension arrays."""

import operator

import numpy as np
import pandas as pd
import pytest
from pandas.tests.extension import base
from pandas.tests.extension.conftest import *  # noqa: F403  (the suite's fixtures)

from tfevents_py import Logdir, collect_events
from tfevents_py.records import SummaryValue
from tfevents_py.tools.readers.record_array import RecordArray, RecordDtype

# The suite asks for 100 items before pandas 3, and for 10 since.
SIZE = 100 if pd.__version__.startswith("2.") else 10


def column(*numbers):
    """Return records that are built on demand, as a reader's are. None is a missing one."""
    missing = np.array([x is None for x in numbers])
    return RecordArray.lazy(lambda row: SummaryValue(f"{numbers[row]:03}"), len(numbers), missing)


@pytest.fixture
def dtype():
    return RecordDtype()


@pytest.fixture
def data():
    return column(*range(SIZE))


@pytest.fixture
def data_missing():
    return column(None, 1)


@pytest.fixture
def data_for_sorting():
    return column(2, 3, 1)


@pytest.fixture
def data_missing_for_sorting():
    return column(2, None, 1)


@pytest.fixture
def data_for_grouping():
    return column(2, 2, None, None, 1, 1, 2, 3)


@pytest.fixture(params=[True, False])
def using_nan_is_na(request):
    with pd.option_context("future.distinguish_nan_and_na", not request.param):
        yield request.param


@pytest.fixture(params=[None, lambda x: x])
def sort_by_key(request):
    return request.param


@pytest.fixture(params=[operator.eq, operator.ne])
def comparison_op(request):
    return request.param


@pytest.fixture(autouse=True)
def _known_differences(request):
    reasons = {
        "test_combine_le": "it compares two records with <=, and records have no order",
        "test_json_roundtrip": "records can't be read back from JSON",
        "test_unstack": "a missing record is None, where pandas 3 expects NaN among objects",
    }
    if reason := reasons.get(request.node.originalname):
        request.applymarker(pytest.mark.xfail(reason=reason))


class TestRecordArray(
    base.BaseCastingTests,
    base.BaseConstructorsTests,
    base.BaseDtypeTests,
    base.BaseGetitemTests,
    base.BaseGroupbyTests,
    base.BaseIndexTests,
    base.BaseInterfaceTests,
    base.BaseMethodsTests,
    base.BaseMissingTests,
    base.BaseComparisonOpsTests,
    base.BasePrintingTests,
    base.BaseReshapingTests,
    base.BaseSetitemTests,
):
    """Every part of the suite but those on arithmetic and on parsing text."""


def test_a_frame_of_events_can_be_described_counted_and_filled():
    Logdir("logs").log_event(a=1, b=float("nan"))
    events = collect_events("logs")
    assert events.describe(include="all").loc["count", "summary"] == 2
    assert events["summary"].value_counts().tolist() == [1, 1]
    assert events.value_counts(["run", "summary"]).tolist() == [1, 1]
    assert events.fillna(0)["summary"].isna().tolist() == [True, False, False]
    assert collect_events("logs", type="scalar").fillna(0)["value"].tolist() == [1, 0]
