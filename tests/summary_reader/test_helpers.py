"""The static helpers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfevents_py import log_event, summary_audio
from tfevents_py.tbparse import SummaryReader


@pytest.mark.parametrize(
    ("counts", "limits", "expected"),
    [
        pytest.param([0, 1, 2], [0, 1, 2], [1, 2], id="aligned"),
        pytest.param([0, 4], [0.5, 1.5], [2, 2], id="shared"),
        pytest.param([0, 5], [1, 1], [0, 5], id="no-width-on-an-inner-edge"),
        pytest.param([0, 5], [2, 2], [0, 5], id="no-width-on-the-last-edge"),
        pytest.param([0, 1, 0, 2], [-9, -8, 8, 1e308], [1, 2], id="outside"),
    ],
)
def test_bins_share_counts_by_overlap(counts, limits, expected):
    assert SummaryReader.histogram_to_bins(counts, limits, 0, 2, 2) == ([0.5, 1.5], expected)


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(-9, 9)), min_size=1),
    st.integers(-9, 9),
    st.integers(0, 9),
    st.integers(1, 30),
)
def test_bins_lose_no_count(buckets, low, width, count):
    counts, limits = [0, *(x for x, _ in buckets[1:])], sorted(x for _, x in buckets)
    _, binned = SummaryReader.histogram_to_bins(counts, limits, low, low + width, count)
    assert (len(binned), sum(binned)) == (count, pytest.approx(sum(counts)))


@pytest.mark.parametrize(
    ("helper", "args"),
    [
        ("histogram_to_cdf", ([0, 1], [0], [0])),
        ("histogram_to_cdf", ([0, 1], [0, 1], [1, 1])),
        ("histogram_to_pdf", ([0, 1], [0, 1], [1, 0])),
        ("histogram_to_bins", ([0, 1], [0])),
        ("histogram_to_bins", ([1, 1], [0, 1])),
        ("histogram_to_bins", ([0, 1], [0, 1], 2, 1)),
        ("tensor_to_histogram", ([1, 2, 3],)),
    ],
)
def test_what_is_no_histogram_fails_an_assertion(helper, args):
    with pytest.raises(AssertionError):
        getattr(SummaryReader, helper)(*args)


def test_the_old_name_still_reads_buckets():
    histogram = SummaryReader.buckets_to_histogram_dict(lst=[[-1, 1, 2], [1, 4, 3]])
    assert [histogram[name] for name in ("min", "max", "num")] == [-1, 4, 5]


def test_a_batch_of_one_clip_loses_its_first_axis():
    log_event(x=summary_audio(np.full((1, 3, 2), 0.5), sample_rate=8000))
    clip = SummaryReader.tensor_to_audio(SummaryReader("logs").tensors["value"][0])
    assert clip["audio"].tolist() == [[0.5, 0.5]] * 3
    assert (clip["sample_rate"].tolist(), clip["length_frames"]) == (8000, 3)
