"""Which trial is best?"""

import math

import pytest
from support import plain
from support.command import tfevents

from tfevents_py import InputError, Logdir, SelectionError, add_hparams, read_scalars, read_trials


@pytest.fixture
def sweep():
    for lr, losses in {0.1: [3, 1, 2], 0.01: [4, 3, 0.5], 0.001: [5]}.items():
        logdir = Logdir(f"logs/{lr}")
        logdir.log_hparams(lr=lr, opt="adam")
        logdir.log_series(range(10, 10 * len(losses) + 1, 10), valid={"loss": losses})
        logdir.log_series(range(3, 10 * len(losses), 4), acc=range(3, 10 * len(losses), 4))


def test_every_stat():
    plain.job(
        "logs", 100, [plain.scalar("x", 10 * at, x) for at, x in enumerate([4, 1, 2])], pace=1
    )
    plain.job("logs", 500, [plain.scalar("x", 30, 9)], pace=2)
    stats = {"mean": 4, "last2": 5.5, "last99": 4, "step": 30, "count": 4, "seconds": 5, "min": 1}
    row = read_trials("logs", stats=list(stats)).iloc[0]
    assert {name: row[f"x.{name}"] for name in stats} == stats
    with pytest.raises(InputError, match="'last10'"):
        read_trials("logs", stats="last0")


@pytest.mark.usefixtures("sweep")
def test_every_metric_at_the_best_step():
    columns = ["lr", "step", "valid/loss", "acc"]
    rows = read_trials("logs", at_min="valid/loss")[columns].to_numpy().tolist()
    assert rows == [[0.001, 10, 5, 7], [0.01, 30, 0.5, 27], [0.1, 20, 1, 19]]
    highest = read_trials("logs", at_max="valid/loss", metrics="acc")
    assert highest["step"].tolist() == [10, 10, 10]
    with pytest.raises(SelectionError, match="'valid/loss'"):
        read_trials("logs", at_min="loss")
    with pytest.raises(InputError, match="only one"):
        read_trials("logs", at_min="acc", stats="max")


def test_a_trial_with_no_best_step_has_no_values():
    Logdir("logs/a").log_event(loss=math.nan, acc=1)
    Logdir("logs/b").log_event(loss=1)
    Logdir("logs/b").log_event(acc=1)
    shown = tfevents("trials", "logs", "--at-min", "loss", "--format", "csv").stdout
    assert shown.splitlines() == ["trial,step,acc,loss", "b,0,,1.0", "a,,,"]


@pytest.mark.usefixtures("sweep")
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--at-min valid/loss --top 2", ["0.01", "0.1"]),
        ("--at-max valid/loss --top 1", ["0.001"]),
        ("--where lr>0.001 --where lr<=0.01", ["0.01"]),
        ("--where lr!=0.01 --where opt=adam", ["0.001", "0.1"]),
        ("--where valid/loss<2", ["0.01"]),
        ("--where valid/loss.min<2 --jobs 2", ["0.01", "0.1"]),
    ],
)
def test_ranking_and_conditions(words, expected):
    lines = tfevents("trials", "logs", *words.split()).stdout.splitlines()
    assert [line.split()[0] for line in lines[1:]] == expected


@pytest.mark.usefixtures("sweep")
def test_a_trial_that_stopped_early_or_failed_shows():
    end = plain._plugin_event("session_end_info", 2e9, status="STATUS_FAILURE")
    with plain.event_files("logs/0.001")[0].open("ab") as file:
        file.write(plain.framed(end))
    heading, pruned, whole, _ = tfevents("trials", "logs").stdout.splitlines()
    assert heading.split()[:5] == ["trial", "lr", "last", "step", "status"]
    assert (pruned.split()[2:4], whole.split()[2:4]) == (["10", "failure"], ["30", "-"])
    assert "last step" not in tfevents("trials", "logs", "--where", "lr>0.001").stdout


def test_of_many_hparams_those_that_differ_come_first_and_the_rest_take_no_room():
    shared = {f"h{number}": number or "text" for number in range(300)}
    for lr in 1, 2:
        Logdir(f"logs/{lr}").log_hparams(shared, output_dir=f"out{lr}", lr=lr)
        Logdir(f"logs/{lr}").log_series(range(5000), loss=lr)
    assert list(read_trials("logs"))[:4] == ["trial", "lr", "output_dir", "h0"]
    frame = add_hparams(read_scalars("logs"), "logs")
    assert frame.iloc[-1][["lr", "h0", "h299"]].tolist() == [2, "text", 299]
    assert frame["h299"].to_numpy().strides == (0,)
