"""What is pooled, and on which axis."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import plain
from support.command import tfevents

from tfevents_py import Logdir, SelectionError, TfeventsWarning, aggregate
from tfevents_py.tools.analysis.reduction import find_op


def sweep(hparams):
    for number, own in enumerate(hparams):
        Logdir(f"logs/{number}").log_hparams(own)
        Logdir(f"logs/{number}").log_event(loss=number)


PAIRS = [(algo, seed) for algo in ("ppo", "a2c") for seed in (1, 2)]


@pytest.mark.parametrize("name", ["seed_everything", "data.random_state", "env_seed"])
def test_names_of_seeds(name):
    sweep({"num_seed_steps": len(algo) + (algo == "ppo"), name: x, "gpu": x} for algo, x in PAIRS)
    assert aggregate("logs")[["num_seed_steps", "n", "mean"]].to_numpy().tolist() == [
        [3, 2, 2.5],
        [4, 2, 0.5],
    ]


@pytest.mark.parametrize(
    "name",
    [
        "runs/{algo}_s{seed}_169999999{at}",
        "{algo}/2024-05-0{at}_12-00-0{at}",
        "{algo}-layers1-seed{seed}",
        "{algo}_Jan0{at}_15-20-0{at}_host",
        "{algo}-3f9a{at}c07b1",
    ],
)
def test_a_runs_own_name_is_bookkeeping_but_still_keeps_settings_apart(name):
    rows = [
        {"seed": seed, "name": name.format(algo=algo, seed=seed, at=at + 1)}
        for at, (algo, seed) in enumerate(PAIRS)
    ]
    sweep(rows)
    assert aggregate("logs")[["n", "mean"]].to_numpy().tolist() == [[2, 2.5], [2, 0.5]]
    assert "into 2 groups, over seed, name." in tfevents("aggregate", "logs").stderr


@pytest.mark.parametrize("seeds", [[1, 1], [None, None]])
def test_a_dated_name_is_a_setting_unless_the_seeds_differ(seeds):
    sweep({"seed": x, "model": f"gpt-2024-0{at + 5}-13"} for at, x in enumerate(seeds))
    with pytest.warns(TfeventsWarning, match="differ in model"):
        assert aggregate("logs")["n"].tolist() == [1, 1]


def test_a_dated_name_that_two_seeds_share_is_a_setting():
    sweep({"seed": 2 * at + x, "model": f"m-2024-0{at + 5}-13"} for at in (0, 1) for x in (0, 1))
    assert aggregate("logs")["mean"].tolist() == [0.5, 2.5]


@pytest.mark.parametrize("name", ["{}_{}", "{}/seed{}", "Pong/{}-s{}_1"])
def test_the_proposed_pattern_works(name):
    for algo, seed in PAIRS:
        Logdir(f"logs/{name.format(algo, seed)}").log_event(loss=len(algo) + (algo == "ppo"))
    message = tfevents("aggregate", "logs", status=1).stderr
    assert "--by" not in message
    pattern = message.split('--hparams-from "')[1].split('"')[0]
    frame = aggregate("logs", hparams_from=pattern)
    assert frame[["n", "mean"]].to_numpy().tolist() == [[2, 3], [2, 4]]


@given(st.lists(st.integers(-99, 99), min_size=1, max_size=20))
def test_iqm(values):
    middle = sorted(values)[len(values) // 4 :][: len(values) - len(values) // 4 * 2]
    assert find_op("iqm")(np.array([values], float))[0] == pytest.approx(sum(middle) / len(middle))


def test_smoothing_comes_before_pooling():
    Logdir("logs/seed=1").log_series(range(2), x=[0, 3])
    Logdir("logs/seed=2").log_series(range(2), x=[3, 0])
    frame = aggregate("logs", smooth=0.5, ops="max")
    assert frame["max"].tolist() == pytest.approx([3, (3 + 0.5 * 0) / 1.5])


def test_points():
    Logdir("logs/seed=1").log_series([0, 100], x=[0, 100])
    Logdir("logs/seed=2").log_series([1, 61], x=[3, 183])
    rows = aggregate("logs", points=3, ops="mean")[["step", "n", "mean"]].to_numpy().tolist()
    assert rows == [[0, 1, 0], [50, 2, 100], [100, 1, 100]]


def test_by_time_leaves_out_pauses():
    def points(steps):
        return [plain.scalar("x", step, step) for step in steps]

    plain.job("logs/seed=1", 100, points([1, 2, 3, 4]), pace=1)
    plain.job("logs/seed=2", 5000, points([1, 2]), pace=1)
    plain.job("logs/seed=2", 9000, points([3, 4]), pace=1)
    rows = aggregate("logs", x="time")[["time", "n", "mean", "std"]].to_numpy().tolist()
    assert rows == [[second, 2, second, 0] for second in (1, 2, 3, 4)]


def test_by_another_tag():
    for seed in 1, 2:
        Logdir(f"logs/seed={seed}").log_series([0, 10 * seed], train={"epoch": [0, 1]})
        Logdir(f"logs/seed={seed}").log_series([5, 25], valid={"loss": [9, seed]})
    frame = aggregate("logs", x="epoch", tags="loss", ops="mean")
    assert frame.to_numpy().tolist() == [["valid/loss", 0, 2, 9], ["valid/loss", 1, 2, 1.5]]
    with pytest.raises(SelectionError, match="'train/epoch'"):
        aggregate("logs", x="epok")


def test_ragged_steps_of_many_trials_give_no_more_rows_than_make_sense():
    for seed in range(200):
        Logdir(f"logs/seed={seed}").log_series(steps := np.arange(150) * 200 + seed, x=steps)
    with pytest.warns(TfeventsWarning, match="`points`"):
        frame = aggregate("logs", align="interpolate", ops="mean")
    assert len(frame) == 20_000
    assert frame["mean"].to_numpy() == pytest.approx(frame["step"].to_numpy())
