"""One awkward logdir, given to every reader, command, rewrite and plot, and to the board."""

import csv
import io
import json
from pathlib import Path

import pytest
from support import plain
from support.command import tfevents
from support.plain import curve, hparams, job, scalar, start, text, three_records
from support.server import our_board

import tfevents_py as tfe

pytestmark = [
    pytest.mark.filterwarnings("ignore::tfevents_py.errors.TfeventsWarning"),
]


def flat(steps, value):
    return [(step, value) for step in steps]


# Worked out from what `logs` writes. By trial: its `lr`, then each run's metric and points.
TRIALS = {
    "forked": (1, {"forked": ("score", [(0, 3), (2, 1), (1, 2)])}),
    "fresh": (3, {"fresh/train": ("train/loss", flat(range(2), 2))}),
    "job/version_2": (4, {"job/version_2": ("loss", flat(range(6), 1) + flat(range(6, 12), 2))}),
    "resumed": (
        5,
        {
            "resumed/train": ("train/loss", flat(range(4), 1) + flat(range(4, 7), 2)),
            "resumed/valid": ("valid/loss", [(2, 1), (6, 2)]),
        },
    ),
    "reused": (7, {"reused/train": ("train/loss", flat(range(2), 2))}),
    "reused~1": (
        6,
        {
            "reused~1/test": ("test/acc", [(3, 99)]),
            "reused~1/train": ("train/loss", flat(range(3), 1)),
        },
    ),
    "torch": (
        8,
        {
            "torch": ("loss", [(0, 5), (1, 4)]),
            "torch/Gap_train": ("Gap_train/Gap", flat(range(2), 7)),
        },
    ),
}
POINTS = {run: points for _, runs in TRIALS.values() for run, (_, points) in runs.items()}
LR = {run: lr for lr, runs in TRIALS.values() for run in runs}
CURVES = {
    (lr, metric): sorted(points) for lr, runs in TRIALS.values() for metric, points in runs.values()
}
LAST = {
    trial: {"lr": lr} | {metric: max(points)[1] for metric, points in runs.values()}
    for trial, (lr, runs) in TRIALS.items()
}
NOTES = {("resumed", 2): "early", ("resumed", 5): "live", ("reused~1", 0): "a", ("reused", 0): "b"}


@pytest.fixture(params=["source", "copy", "selected copy"])
def logs(request):
    job("logs", 1, plain.experiment(["loss"]))

    def named(begun, *events):
        first = plain.version(begun)
        first.source_metadata.writer = "tfevents_py/forked"
        plain.write("logs/forked", [first, *events], f"events.out.tfevents.{begun}")

    named(10, hparams({"lr": 1}, 10), scalar("score", 0, 3, 11), scalar("score", 2, 1, 14))
    named(12, scalar("score", 1, 2, 13))

    with tfe.Logdir("logs/fresh") as logdir:
        logdir.log_hparams(lr=2)
        logdir.log_series(range(3), train={"loss": 1}, test={"acc": 99})
        logdir.resume(0)
        logdir.log_series([0], train={"loss": 2}, wall_times=5)
    with tfe.Logdir("logs/fresh") as logdir:
        logdir.resume(0)
        logdir.log_hparams(lr=3)
        logdir.log_series(range(2), train={"loss": 2}, wall_times=5)

    for name, begun, steps, x in [("2", 20, range(8), 1), ("10", 21, range(6, 12), 2)]:
        records = three_records({"lr": 4}, ["hp_metric"])
        path = f"logs/job/version_{name}"
        job(path, begun, scalar("hp_metric", 0, -1), records, curve("loss", steps, x))

    job("logs/resumed", 30, hparams({"lr": 5}), text("note", 2, "early"), text("note", 5, "old"))
    job("logs/resumed/train", 30, curve("loss", range(6), 1))
    job("logs/resumed/valid", 30, curve("loss", [2, 5], 1))
    job("logs/resumed", 31, start(4), text("note", 5, "live"))
    job("logs/resumed/train", 31, start(4), curve("loss", range(4, 7), 2))
    job("logs/resumed/valid", 31, start(4), curve("loss", [6], 2))

    job("logs/reused", 40, hparams({"lr": 6}), text("note", 0, "a"))
    job("logs/reused/train", 40, curve("loss", range(3), 1))
    job("logs/reused/test", 41, scalar("acc", 3, 99))
    job("logs/reused", 42, hparams({"lr": 7}), text("note", 0, "b"))
    job("logs/reused/train", 42, curve("loss", range(2), 2))

    job("logs/torch", 50, scalar("loss", 0, 5), scalar("loss", 1, 4), pace=1)
    job("logs/torch/1700000000.5", 50.1, three_records({"lr": 8}, ["loss"]), scalar("loss", 0, 0))
    job("logs/torch/Gap_train", 51, curve("Gap", range(2), 7))

    if request.param == "source":
        return "logs"
    tfe.rewrite_logdir("logs", "copy", steps=None if request.param == "copy" else slice(0, 100))
    return "copy"


def by_run(rows):
    found = {}
    for row in rows:
        found.setdefault(row["run"], []).append((int(row["step"]), float(row["value"])))
    return found


def scalars(logdir, **options):
    return by_run(tfe.read_scalars(logdir, **options).to_dict("records"))


def printed(*args):
    return json.loads(tfevents(*args, "--format", "json").stdout)


def exported(*args):
    return list(csv.DictReader(io.StringIO(tfevents("export", *args).stdout)))


def followed(logdir, **options):
    rows = next(tfe.follow_scalars(logdir, last=1000, **options)).to_dict("records")
    return {run: sorted(points) for run, points in by_run(rows).items()}


def means(rows):
    found = {}
    for row in rows:
        assert row["n"] == 1
        found.setdefault((row["lr"], row["tag"]), []).append((row["step"], row["mean"]))
    return found


def drawn(figure):
    lines = [line for axes in figure.axes for line in axes.lines]
    return sorted(sorted(map(tuple, line.get_xydata().tolist())) for line in lines)


def test_the_points(logs):
    assert scalars(logs) == by_run(exported(logs)) == POINTS
    assert by_run(exported(logs, "--jobs", 2)) == POINTS
    assert followed(logs) == {run: sorted(points) for run, points in POINTS.items()}


def test_the_trials(logs):
    table = tfe.read_trials(logs).set_index("trial")
    assert list(table.index) == list(TRIALS)
    assert {trial: row.dropna().to_dict() for trial, row in table.iterrows()} == LAST
    for options in ([], ["--jobs", 2]):
        assert {row.pop("trial"): row for row in printed("trials", logs, *options)} == LAST


def test_the_hparams_beside_each_point(logs):
    table = tfe.add_hparams(tfe.read_scalars(logs), logs)
    assert dict(zip(table["run"], table["lr"], strict=True)) == LR
    assert {row["run"]: float(row["lr"]) for row in exported(logs, "--hparams")} == LR


@pytest.mark.parametrize("trial", TRIALS)
def test_one_trial_or_run_at_a_time(logs, trial):
    lr, runs = TRIALS[trial]
    assert scalars(logs, where={"lr": lr}) == {run: POINTS[run] for run in runs}
    assert tfe.read_trials(logs, where={"lr": lr})["trial"].tolist() == [trial]
    for run in runs:
        assert scalars(logs, runs=run) == {run: POINTS[run]}


def test_the_statistics(logs):
    assert means(tfe.aggregate(logs).to_dict("records")) == CURVES
    assert means(printed("aggregate", logs, "--jobs", 2)) == CURVES


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("valid/loss", ["resumed/valid"]),
        ("loss", ["job/version_2", "torch"]),  # some metric has exactly this name
        ("acc", ["reused~1/test"]),  # and none has this one
        ("Gap_train/Gap", ["torch/Gap_train"]),
        ("t*/loss", ["fresh/train", "resumed/train", "reused/train", "reused~1/train"]),
    ],
)
def test_a_name_selects_the_same_points_everywhere(logs, name, runs, monkeypatch):
    expected = {run: POINTS[run] for run in runs}
    assert scalars(logs, tags=name) == by_run(exported(logs, "--tag", name)) == expected
    assert followed(logs, tags=name) == expected
    found = means(printed("aggregate", logs, "--tag", name))
    assert {lr: points for (lr, _), points in found.items()} == {LR[x]: POINTS[x] for x in runs}
    lasts = tfe.read_trials(logs, metrics=name).set_index("lr").iloc[:, -1].dropna()
    assert lasts.to_dict() == {LR[run]: POINTS[run][-1][1] for run in runs}
    tfe.rewrite_logdir(logs, "part", tags=name)
    assert scalars("part") == expected

    figures = []
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda x, path, **_: (figures.append(x), path.touch())
    )
    tfevents("plot", logs, "--tag", name, "--color", "lr", "-o", "a.png")
    assert drawn(figures[0]) == sorted(expected.values())


def test_the_plots(logs):
    expected = sorted(CURVES.values())
    assert drawn(tfe.plot_scalars(tfe.read_scalars(logs))) == expected
    assert drawn(tfe.plot_aggregate(tfe.aggregate(logs, ops="mean"))) == expected


def test_the_media(logs):
    tfevents("export", logs, "--media", "media")
    index = map(json.loads, Path("media/index.jsonl").read_text().splitlines())
    found = [((x["run"], x["step"]), Path("media", x["file"]).read_text()) for x in index]
    assert sorted(found) == sorted(NOTES.items())


def test_the_board(logs):
    with our_board(logs) as board:
        assert {run: points for (run, _), points in board.curves().items()} == POINTS
        table = {
            trial: {name.removeprefix("/"): x for name, x in row.items()}
            for trial, row in board.table().items()
        }
        assert table == LAST
        notes = {
            (run, note["step"]): note["text"]
            for run in board.plugin("text/tags")
            for note in board.plugin("text/text", run=run, tag="note", markdown="false")
        }
        assert notes == NOTES


def test_the_monitors_runs(logs):
    from tfevents_py.monitor import runs_in

    flags = {run.id: run.flags["lr"] for run in runs_in(logs)}
    assert flags == {trial: lr for trial, (lr, _) in TRIALS.items()}
