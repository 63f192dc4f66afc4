"""Logs that R's tfevents wrote."""

from pathlib import Path

import numpy as np
import pytest

from tfevents_py import (
    Interval,
    MetricName,
    collect_events,
    read_experiment,
    read_scalars,
    read_sessions,
    read_trials,
    value,
)

R = Path(__file__).parents[1] / "data/r"


@pytest.mark.parametrize(
    ("name", "counts"), [("nested", [26, 23, 23]), ("sweep", [38, 29, 24]), ("media", [7, 6, 0])]
)
def test_counts(name, counts):
    assert [len(collect_events(R / name, type=x)) for x in ("any", "summary", "scalar")] == counts


def test_nested():
    table, i = read_scalars(R / "nested"), np.arange(1, 6)
    assert table["run"].tolist() == ["."] * 3 + ["train"] * 10 + ["valid"] * 10
    assert table["step"].tolist() == [5, 6, 100, *range(5), *range(5), *range(5), *range(5)]
    expected = np.float32([3, np.nan, 0.5, *(i / 10), *(1 / i), *(i / 20), *(2 / i)])
    np.testing.assert_array_equal(table["value"], expected)


def test_sweep():
    experiment = read_experiment(R / "sweep")
    assert experiment.time_created_secs == 1700000000
    assert [(x.name, x.domain_interval or x.domain_discrete) for x in experiment.hparam_infos] == [
        ("dropout", Interval(0.1, 0.5)),
        ("optimizer", ("adam", "sgd")),
        ("use_cnn", (True, False)),
        ("num_units", (8, 12, 16)),
    ]
    assert experiment.hparam_infos[1].description == "Update rule"
    assert experiment.metric_infos[1].name == MetricName("valid", "accuracy")
    assert experiment.metric_infos[1].dataset_type == "validation"
    assert read_sessions(R / "sweep")["run3"].start_time_secs == 1700000003
    assert read_trials(R / "sweep").to_dict("list") == {
        "trial": ["run1", "run2", "run3", "run4"],
        "dropout": [0.1, 0.2, 0.3, 0.5],
        "optimizer": ["adam", "sgd", "adam", "sgd"],
        "use_cnn": [True, False, False, True],
        "num_units": [8, 12, 16, 8],
        "loss": [k / 4 for k in range(1, 5)],
        "valid/accuracy": [(k + 2) / 8 for k in range(1, 5)],
    }


def test_media():
    summaries = collect_events(R / "media", type="summary")["summary"]
    note, weights, square, wide, raw, beep = value(summaries, as_list=True)
    assert note == "héllo **world**"
    # R drops the maximum of 1..100.
    assert (len(weights), weights["count"].sum(), weights["lower"][0]) == (30, 99, 1)
    assert (square.shape, wide.shape) == ((1, 4, 4, 1), (2, 3, 300, 3))
    np.testing.assert_array_equal(raw, np.full((2, 5, 3), 255))
    assert (beep.samples * 32768).ravel().tolist() == [0, 16384, -16384, 32767]
    assert beep.sample_rate == 8000
