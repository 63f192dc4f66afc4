import math
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfevents_py import (
    InputError,
    Logdir,
    ResumeWarning,
    SelectionError,
    TfeventsWarning,
    aggregate,
    read_scalars,
    write_events,
)


def trial(name, steps, values, **hparams):
    logdir = Logdir(f"logs/{name}")
    if hparams:
        logdir.log_hparams(hparams)
    logdir.log_series(steps, loss=values)
    return logdir


def rows(*columns, **options):
    return aggregate("logs", **options)[list(columns)].values.tolist()


curve = st.dictionaries(st.integers(0, 6), st.integers(-99, 99), min_size=1)


@settings(max_examples=40)
@given(st.lists(curve, min_size=1, max_size=6))
def test_statistics_agree_with_the_standard_library(tmp_path_factory, curves):
    root = tmp_path_factory.mktemp("log")
    for seed, points in enumerate(curves):
        with Logdir(root / str(seed)) as logdir:
            logdir.log_series(list(points), loss=list(points.values()))
    # Student's t at 97.5%, from a printed table.
    t = {2: 12.7062, 3: 4.30265, 4: 3.18245, 5: 2.77645, 6: 2.57058}
    ops = ["mean", "median", "min", "max", "sum", "std", "var", "sem", "q25", "ci95"]
    table = aggregate(root, by=(), ops=ops)
    assert table["step"].tolist() == sorted({step for points in curves for step in points})
    for row in table.itertuples():
        x = [points[row.step] for points in curves if row.step in points]
        expected = [len(x), statistics.mean(x), statistics.median(x), min(x), max(x), sum(x)]
        if len(x) == 1:
            expected += [math.nan] * 3 + [x[0], math.nan]
        else:
            sem = statistics.stdev(x) / len(x) ** 0.5
            quartile = statistics.quantiles(x, method="inclusive")[0]
            expected += [
                statistics.stdev(x),
                statistics.variance(x),
                sem,
                quartile,
                sem * t[len(x)],
            ]
        assert list(row[3:]) == pytest.approx(expected, rel=1e-5, abs=1e-9, nan_ok=True)


def test_interpolation_never_passes_a_runs_end():
    trial("a", [0, 10, 20], [0, 10, 20], seed=1)
    trial("b", [0, 11, 19], [2, 13, 21], seed=2)
    trial("c", [0, 10], [0, 10], seed=3)
    expected = [[0, 3, 2 / 3], [10, 3, 32 / 3], [11, 2, 12], [19, 2, 20], [20, 1, 20]]
    assert rows("step", "n", "mean", align="interpolate") == [pytest.approx(x) for x in expected]
    assert rows("step", "n") == [[0, 3], [10, 2], [11, 1], [19, 1], [20, 1]]


def test_grouping():
    for index, size in enumerate([32, 32.0, 1, True, 1, True]):
        trial(index, [0], [index], size=size, data={"seed": index}, output_dir=str(index), n=0)
    assert repr(rows("size", "n", "mean")) == "[[1, 2, 3.0], [32, 2, 0.5], [True, 2, 4.0]]"
    assert list(aggregate("logs", by="size")) == ["size", "tag", "step", "n", "mean", "std"]
    assert rows("n.hparam", "n", over=["size", "*seed", "out*"]) == [[0, 6]]
    assert rows("n", where={"size": 32}) == [[2]]
    with pytest.warns(TfeventsWarning, match=r"alone.*data.seed, output_dir"):
        assert rows("n", over="size") == [[1]] * 6


def test_trials_without_hparams_are_grouped_only_on_request():
    trial("a", [0], [1])
    trial("b", [0], [3])
    with pytest.raises(SelectionError, match="hparams_from"):
        aggregate("logs")
    assert rows("mean", by=()) == [[2]]
    trial("c", [0], [9], lr=1)
    with pytest.warns(TfeventsWarning, match="Left out 2 trials"):
        assert rows("mean") == [[9]]


def test_a_trial_counts_once():
    trial("repeats", [0, 0], [1, 3], seed=1)
    resumed = trial("resumed", [0], [100], seed=2)
    resumed.resume(0)
    resumed.log_event(loss=4)
    with pytest.warns(ResumeWarning), pytest.warns(TfeventsWarning, match="Averaged.*'repeats'"):
        assert rows("n", "mean") == [[2, 3]]


def test_a_seed_that_went_nan_shows():
    trial("fine", [0, 1], [1, 1], seed=1)
    trial("diverged", [0, 1], [3, math.nan], seed=2)
    with pytest.warns(TfeventsWarning, match="'loss' of 'diverged' from step 1"):
        assert repr(rows("n", "mean")) == "[[2.0, 2.0], [2.0, nan]]"


@pytest.mark.parametrize(
    "options",
    [
        {"ops": "avg"},
        {"ops": "q101"},
        {"ops": "ci100"},
        {"align": "x"},
        {"over": "a", "by": "b"},
        {"by": "z"},
    ],
)
def test_a_bad_option_is_named(options):
    trial("a", [0], [1], lr=1)
    with pytest.raises(InputError, match=f"`{next(iter(options))}`"):
        aggregate("logs", **options)


def test_a_final_result_in_pytorchs_child_stays_off_the_curve():
    for seed in (1, 2):
        trial(seed, [0, 1], [10, seed])
        trial(f"{seed}/1700000000.5", [0], [seed], seed=seed)
    assert rows("tag", "step", "mean") == [
        ["hparams/loss", 0, 1.5],
        ["loss", 0, 10],
        ["loss", 1, 1.5],
    ]


def test_percentiles_beside_an_infinity():
    for seed, x in enumerate([math.inf, 2, 2]):
        trial(seed, [0], [x], seed=seed)
    assert rows("q50", "q75", "q100", ops=["q50", "q75", "q100"]) == [[2, math.inf, math.inf]]


def test_a_missing_hparam_is_not_a_nan_one():
    trial("a", [0], [1], wd=math.nan, opt="sgd")
    trial("b", [0], [2], opt="sgd")
    trial("c", [0], [4], opt="sgd")
    trial("d", [0], [5], wd=0.5)
    write_events(aggregate("logs", ops="mean"), "out")
    assert read_scalars("out", runs="*/mean")[["run", "value"]].values.tolist() == [
        ["opt=sgd/mean", 3],
        ["wd=0.5/mean", 5],
        ["wd=nan,opt=sgd/mean", 1],
    ]
