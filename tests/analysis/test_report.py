import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfevents_py import InputError, Logdir, OutputExistsError, write_report
from tfevents_py.tools.report.outline import Outline


def charts():
    page = Path("a.html").read_text(encoding="utf-8")
    return [ElementTree.fromstring(x) for x in re.findall("<svg.*?</svg>", page)]


def heights(path):
    numbers = list(map(int, re.findall(r"-?\d+", path.get("d"))))
    return np.cumsum(numbers[1::2])


def test_seeds_are_a_mean_in_a_band_that_keeps_a_spike():
    for seed in 1, 2:
        values = np.zeros(50_000)
        values[12_345] = 8 * (seed == 1)
        Logdir(f"logs/lr=1,seed={seed}").log_series(range(50_000), loss=values)
    write_report("logs", "a.html")
    ((band, line),) = (chart.findall("g/path") for chart in charts())
    floor, peak = heights(band).max(), heights(band).min()
    assert floor - peak > 400
    assert heights(line).min() == (floor + peak) / 2
    assert len(heights(line)) < 1000


@given(st.lists(st.floats(-1e9, 1e9) | st.just(np.nan), min_size=1), st.integers(1, 8))
def test_an_outline_keeps_the_extremes_the_ends_and_a_gap(values, columns):
    y = np.array(values)
    outline = Outline.of(np.arange(len(y)), y, y, y).thinned(columns)
    assert np.array_equal(outline.y, y[outline.x.astype(int)], equal_nan=True)
    assert (outline.x[0], outline.x[-1]) == (0, len(y) - 1)
    for pick in np.fmin, np.fmax, np.maximum:
        assert np.array_equal(pick.reduce(outline.y), pick.reduce(y), equal_nan=True)


@pytest.mark.parametrize(
    "values", [[0], [np.nan], [np.inf, 1], [-1.7e308, 1.7e308], [5e-324, 1e308], [1e300] * 2]
)
def test_odd_values_give_a_whole_chart(values):
    Logdir("logs").log_series(range(2**62, 2**62 + len(values)), x=values)
    write_report("logs", "a.html")
    (chart,) = charts()
    assert all(0 <= y <= 530 for path in chart.findall("g/path") for y in heights(path))
    assert len(chart.findall("text")) >= 2


def test_an_output_is_never_replaced_by_accident():
    Logdir("logs").log_event(note="no scalars")
    write_report("logs", "a.html")
    with pytest.raises(OutputExistsError):
        write_report("logs", "a.html")
    with pytest.raises(InputError, match=r"\.html"):
        write_report("logs", "a.pdf")
