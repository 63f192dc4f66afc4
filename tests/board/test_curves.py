"""The points that the page is given."""

import csv
import io
import json
import math

import numpy as np
import pytest
from support import plain
from support.server import our_board

from tfevents_py import Logdir, summary_histogram, summary_metadata, summary_scalar
from tfevents_py.errors import TfeventsWarning

N = 100_000
RANDOM = np.random.default_rng(0)


def log(path, values, first=0, **hparams):
    with Logdir(path) as logdir:
        if hparams:
            logdir.log_hparams(**hparams)
        logdir.log_series(range(first, first + len(values)), loss=values)


def shown(values, **options):
    log("logs/a", values)
    with our_board("logs", **options) as board:
        return dict(board.scalars("a", "loss"))


def test_a_stray_point_at_step_0_hides_nothing():
    plain.job("logs/a", 1, plain.curve("loss", range(1, 101), 1))
    plain.job("logs/a", 2, plain.scalar("loss", 0, 2))
    with our_board("logs") as board:
        assert board.scalars("a", "loss") == [*((step, 1) for step in range(1, 101)), (0, 2)]


def test_values_are_exact_and_repeated_steps_stay():
    with Logdir("logs/a") as logdir:
        logdir.log_series([step for step in range(10) for _ in range(3)], loss=range(30))
        about = summary_metadata("scalars", description="A count.")
        logdir.log_event(step=0, big=summary_scalar(16777217, metadata=about))
    with our_board("logs") as board:
        assert board.curves() == {
            ("a", "loss"): [(x // 3, x) for x in range(30)],
            ("a", "big"): [(0, 16777217)],
        }
        assert board.plugin("scalars/tags")["a"]["big"]["description"] == "<p>A count.</p>"


@pytest.mark.parametrize(
    "steps",
    [[7, 31_337, 64_001, 99_998], range(50_001, 60_000, 333), range(9, N, 2500), range(9, N, 500)],
    ids=["4", "31 close", "40", "200"],
)
def test_every_spike_stays_beside_larger_noise_elsewhere(steps):
    level = np.geomspace(10, 0.1, N)
    values = level * RANDOM.normal(1, 0.03, N)
    values[steps] *= 4
    points = shown(values)
    assert 900 < len(points) <= 1000
    assert all(x == values[step] for step, x in points.items())
    assert {0, *steps, N - 1} <= points.keys()


def test_nans_and_infinities_stay():
    values = RANDOM.normal(size=N)
    values[[123, 45_678]], values[70_001], values[90_003:] = math.nan, -math.inf, math.nan
    points = shown(values)
    assert [points[x] for x in (123, 45_678, 70_001, 90_003)] == ["NaN", "NaN", "-Infinity", "NaN"]
    assert len(points) <= 1000


@pytest.mark.parametrize(
    "values",
    [
        pytest.param(RANDOM.exponential(size=N), id="skewed noise"),
        pytest.param(RANDOM.exponential(size=2000), id="a shorter curve of it"),
        *(pytest.param(1.0 * (np.arange(N) % n == 0), id=f"rhythm of {n}") for n in (2, 4, 5)),
    ],
)
def test_thinning_keeps_the_mean(values):
    assert np.mean(list(shown(values).values())) == pytest.approx(values.mean(), rel=0.1)


@pytest.mark.parametrize(("asked", "count"), [(0, 5000), (5000, 5000), (10, 10), (1, 1)])
def test_tensorboards_option_sets_how_many_points(asked, count):
    points = shown(RANDOM.random(5000), arguments=["--samples_per_plugin", f"scalars={asked}"])
    assert (len(points), max(points)) == (count, 4999)


def test_a_chart_of_many_runs_is_what_tensorboards_own_code_would_send():
    log("logs/a", [0.1, math.nan, math.inf, -math.inf, 1e-300], first=2**60)
    log('logs/"é"', RANDOM.random(5000))
    with Logdir("logs/other") as logdir:
        logdir.log_event(acc=1, weights=summary_histogram([1, 2]))
    cards = [{"plugin": "scalars", "tag": tag} for tag in ("loss", "acc", "missing")]
    mixed = [*cards, {"plugin": "histograms", "tag": "weights", "run": "other"}]
    with our_board("logs", arguments=["--samples_per_plugin=scalars=300"]) as board:
        ours = board.post("timeseries/timeSeries", requests=json.dumps(cards))
        # With a histogram among them, all the cards are left to TensorBoard.
        *theirs, histogram = board.post("timeseries/timeSeries", requests=json.dumps(mixed))
        runs = ["a", '"é"']
        together = board.post("scalars/scalars_multirun", tag="loss", runs=[*runs, "other", "no"])
        assert together == {x: board.plugin("scalars/scalars", run=x, tag="loss") for x in runs}
    assert ours == theirs
    assert list(histogram["runToSeries"]) == ["other"]
    assert len(together['"é"']) == 300
    assert [(x["step"], x["value"]) for x in ours[0]["runToSeries"]["a"]] == list(
        enumerate([0.1, "NaN", "Infinity", "-Infinity", 1e-300], 2**60)
    )


@pytest.mark.filterwarnings("ignore::tfevents_py.errors.ResumeWarning")
def test_a_download_has_every_point_that_stands():
    values = RANDOM.random(250_000)
    values[5] = math.nan
    log("logs/a[1]/valid", values)
    with Logdir("logs/a[1]/valid") as logdir:
        logdir.resume(240_000)
        logdir.log_event(loss=2, other=3)
    expected = [*values[:240_000], 2]
    query = "data/plugin/scalars/scalars?run=a[1]/valid&tag=loss&format="
    with our_board("logs") as board:
        header, *rows = csv.reader(io.StringIO(board.raw(query + "csv").decode()))
        as_json = json.loads(board.raw(query + "json"))
    assert header == ["Wall time", "Step", "Value"]
    for table in (rows, as_json):
        np.testing.assert_array_equal(np.array(table, float)[:, 1:].T, [range(240_001), expected])


def test_seeds_add_each_settings_mean_with_its_band():
    for lr in (1, 2):
        for seed, values in enumerate([[1, 2], [2, 6], [6, 7]]):
            with Logdir(f"logs/{lr}-{seed}") as logdir:
                logdir.log_hparams(lr=lr, seed=seed, opt="sgd")
                logdir.log_series([0, 5], valid={"loss": np.multiply(values, lr)})
    log("logs/alone", [1], lr=3, seed=0, opt="sgd")
    with our_board("logs", seeds=True) as board:
        means = {key: x for key, x in board.curves().items() if key[0].startswith("mean/")}
        assert means == {(f"mean/lr={x}/valid", "loss"): [(0, 3 * x), (5, 5 * x)] for x in (1, 2)}
        band = board.plugin("custom_scalars/scalars", run="mean/lr=1", tag="band")["tag_to_events"]
        assert {tag: [value for _, _, value in points] for tag, points in band.items()} == {
            "band/valid/loss/mean": [3, 5],
            "band/valid/loss/min": [1, 2],
            "band/valid/loss/max": [6, 7],
        }
        ((chart,),) = (x["chart"] for x in board.plugin("custom_scalars/layout")["category"])
        assert chart["margin"]["series"][0]["lower"] == "band/valid/loss/min"
        assert len(board.table()) == 7

        for seed in range(3):
            Logdir(f"logs/1-{seed}").log_event(step=6, valid={"loss": seed})
        board.refresh()
        assert board.scalars("mean/lr=1/valid", "loss")[-1] == (6, 1)


def test_the_mean_of_long_seeds_is_exact_and_its_band_has_the_same_steps():
    values = RANDOM.random((2, N))
    values[0, 4321] = 99
    for seed in (0, 1):
        log(f"logs/{seed}", values[seed], seed=seed)
    with our_board("logs", seeds=True) as board:
        mean, low, high = (
            dict(board.scalars("mean/all", f"band/loss/{op}")) for op in ("mean", "min", "max")
        )
    assert mean == pytest.approx({step: values[:, step].mean() for step in low})
    assert (high.keys(), high[4321], len(high) <= 1000) == (low.keys(), 99, True)


def test_seeds_that_are_not_there_yet_are_told_of():
    log("logs/a", [1], lr=1, seed=1)
    with (
        pytest.warns(TfeventsWarning, match="no means yet"),
        our_board("logs", seeds=True) as board,
    ):
        assert list(board.curves()) == [("a", "loss")]
