"""What a logdir means, beyond the rule for one run: trials, placeholders and names."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from support import plain
from support.command import tfevents
from support.plain import curve, hparams, job, scalar, start, text, three_records

import tfevents_py as tfe
from tfevents_py import Logdir, ResumeWarning, aggregate, read_scalars, read_trials
from tfevents_py.core.storage import EventFile

quietly = pytest.mark.filterwarnings("ignore::tfevents_py.errors.TfeventsWarning")


def trials(logdir="logs", **options):
    table = read_trials(logdir, **options).set_index("trial")
    return {name: row.dropna().to_dict() for name, row in table.iterrows()}


def steps(logdir="logs", **options):
    table = read_scalars(logdir, **options).groupby(["run", "tag"], observed=True)["step"]
    return {key: own.tolist() for key, own in table}


def process(code):
    prelude = "from tfevents_py import *; logdir = Logdir('logs')\n"
    done = subprocess.run([sys.executable, "-c", prelude + code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_two_settings_in_turn_are_two_trials():
    process("log_hparams(lr=0.1); log_event(loss=2); log_event(loss=1, test_acc=0.99)")
    process("log_hparams(lr=0.5); log_event(loss=4); log_event(loss=3)")
    assert trials() == {
        ".": {"lr": 0.5, "loss": 3},
        ".~1": {"lr": 0.1, "loss": 1, "test_acc": 0.99},
    }


def test_two_settings_at_the_same_time_are_two_trials_and_each_can_be_resumed():
    job("logs/a", 1, hparams({"lr": 1}), curve("loss", range(9), 1), pace=0.1)
    job("logs/a", 1.5, hparams({"lr": 2}), curve("loss", range(9), 2), pace=0.1)
    job("logs/a", 9, start(9), hparams({"lr": 1}), curve("loss", [9], 3))
    assert trials() == {"a": {"lr": 2, "loss": 2}, "a~1": {"lr": 1, "loss": 3}}


@quietly
@pytest.mark.parametrize(
    "between", ["pass", "log_event(note='x')", "log_series(range(40_000), pad=0)"]
)
def test_resume_0_discards_whatever_lies_before_the_new_hparams(between):
    process("log_hparams(lr=0.1); log_event(loss=2, test={'acc': 0.99})")
    process(
        f"logdir.resume(0); {between}; log_hparams(lr=0.5); log_series([0], loss=3, wall_times=5)"
    )
    assert trials(metrics=["loss", "test/acc"]) == {".": {"lr": 0.5, "loss": 3}}
    assert set(read_scalars("logs", where={"lr": 0.5})["run"]) == {"."}
    assert "0.99" not in tfevents("export", "logs", "--hparams", "--tag", "*[sc]").stdout
    assert trials(resume="split")[".~1"] == {"lr": 0.1, "loss": 2, "test/acc": 0.99}


@quietly
@pytest.mark.parametrize("order", ["{resume}; {hparams}", "{hparams}; {resume}"])
def test_going_on_from_a_checkpoint_keeps_the_later_hparams_but_not_its_path(order):
    process("log_hparams(epochs=2, resume_from=None); log_series(range(2), loss=1)")
    calls = {"resume": "logdir.resume(1)", "hparams": "log_hparams(epochs=4, resume_from='a.pt')"}
    process(order.format(**calls) + "; log_event(loss=2)")
    assert read_trials("logs").values.tolist() == [[".", 4, None, 2]]


@quietly
def test_bookkeeping_makes_no_new_trial_and_a_seed_does():
    for begun, values in enumerate([{"seed": 1, "gpu": 0}, {"seed": 1, "gpu": 1}, {"seed": 2}], 1):
        job("logs/a", begun, hparams(values), curve("loss", range(2), begun))
    assert trials() == {"a": {"seed": 2, "loss": 3}, "a~1": {"seed": 1, "gpu": 1, "loss": 2}}


@pytest.mark.parametrize("one_writer", [True, False])
@pytest.mark.parametrize("first", [True, False])
def test_hparams_describe_the_points_after_them_or_else_those_before(one_writer, first):
    parts = []
    for lr in (1, 2):
        both = [hparams({"lr": lr})], curve("loss", range(3), lr)
        parts += both if first else both[::-1]
    for begun, own in enumerate([parts] if one_writer else [[part] for part in parts], 1):
        job("logs/a", begun, *own)
    assert trials() == {"a": {"lr": 2, "loss": 2}, "a~1": {"lr": 1, "loss": 1}}


def test_a_rerun_that_has_not_logged_its_final_hparams_is_not_shown_under_the_old():
    job("logs/a", 1, curve("loss", range(3), 1), hparams({"lr": 1}))
    job("logs/a", 2, curve("loss", range(2), 2))
    assert trials() == {"a": {"loss": 2}, "a~1": {"lr": 1, "loss": 1}}


def test_an_earlier_trial_never_takes_a_real_directorys_name():
    for begun, name in enumerate(["a", "a", "a~1"], 1):
        job(f"logs/{name}", begun, hparams({"lr": begun}), scalar("x", 0, 0))
    assert {name: row["lr"] for name, row in trials().items()} == {"a": 2, "a~1": 3, "a~2": 1}


@quietly
def test_runs_written_at_the_same_time_restart_together():
    for begun, train, valid in [(1, range(9), [2, 5, 8]), (2, range(4, 7), [5])]:
        job("logs/train", begun, curve("loss", train, begun))
        job("logs/validation", begun + 0.001, curve("loss", valid, begun))
    assert steps() == {("train", "loss"): [*range(7)], ("validation", "loss"): [2, 5]}


@quietly
def test_an_evaluator_that_outlives_a_restart_hides_neither_it_nor_itself():
    job("logs", 1, curve("eval", range(9), 0), pace=1)
    job("logs", 2, curve("loss", range(9), 1))
    job("logs", 3, start(4), curve("loss", range(4, 6), 2))
    assert steps() == {(".", "eval"): [*range(9)], (".", "loss"): [*range(6)]}


@quietly
def test_a_marker_that_a_fork_wrote_counts_for_its_parent():
    process(
        "import os\nlog_series(range(6), x=1); logdir.resume(3)\n"
        "if not os.fork(): log_event(x=2); os._exit(0)\nos.wait(); log_event(x=3, step=4)"
    )
    table = read_scalars("logs").sort_values("step")
    assert table["value"].tolist() == [1, 1, 1, 2, 3]


@quietly
def test_tensorflow_2_is_seen_to_restart_within_a_second():
    for x, first in [(1, 10.1), (2, 10.6)]:
        points = [scalar("a", step, x, first + step / 10) for step in range(3)]
        plain.write("logs", [plain.version(10), *points], f"events.out.tfevents.10.host.{x}.v2")
    assert read_scalars("logs")["value"].tolist() == [2, 2, 2]


def test_split_keeps_repeats_apart_so_that_they_can_be_averaged():
    for begun, own in enumerate([range(9), range(9), range(5, 9)], 1):
        job("logs/a", begun, hparams({"lr": 1}), curve("loss", own, 2 * begun))
    with pytest.warns(ResumeWarning, match="4 points"):
        table = aggregate("logs", resume="split")
    assert table[["n", "mean"]].values.tolist() == [[2, 3]] * 5 + [[2, 4]] * 4


def test_the_warning_counts_what_was_asked_for_and_has_changed():
    job("logs", 1, curve("a", range(9), 1), curve("same", range(9), 1))
    job("logs", 2, curve("a", range(4, 9), 2), curve("same", range(4, 9), 1))
    read_scalars("logs", tags="same")
    read_scalars("logs", steps=slice(4))
    with pytest.warns(ResumeWarning, match='Left out 2 points.*`resume="all"`'):
        read_scalars("logs", steps=slice(7, None))
    assert "`--resume all`" in tfevents("trials", "logs").stderr


def test_last_is_the_latest_in_time_also_among_forks():
    process(
        "import os\nlog_event(x=3)\nif not os.fork(): log_event(x=2); os._exit(0)\n"
        "os.wait(); log_event(x=1)"
    )
    assert trials() == {".": {"x": 1}}


def lightning(path, begun, values, *points):
    job(path, begun, scalar("hp_metric", 0, -1), three_records(values, ["hp_metric"]), *points)


def test_lightnings_validate_after_fit_hides_nothing():
    lightning("logs", 1, {"lr": 1}, curve("val", [7, 15], 1), curve("hp_metric", [7, 15], 1))
    lightning("logs", 2, {"lr": 1}, scalar("val", 0, 2), scalar("hp_metric", 0, 2))
    assert steps() == {(".", "hp_metric"): [7, 15, 0], (".", "val"): [7, 15, 0]}
    assert len(read_scalars("logs", resume="all")) == 8


def test_real_lightning_logs(corpus):
    path = corpus.parent / "experiments/lightning"
    table = read_trials(path)
    assert table["trial"].tolist() == [f"version_{number}" for number in (1, 2, 10, 46)]
    assert "hp_metric" not in table
    assert len(read_scalars(path, runs="version_46", tags="epoch")) == 15


@pytest.mark.parametrize("child", ["", "1700000000.5"])
@pytest.mark.parametrize(
    ("declared_at", "last"),
    [(0.5, 4), (1.5, 4), (2.5, 0), (9, 0)],
    ids=["before", "amid", "after", "alone"],
)
def test_a_declared_metric_is_a_placeholder_or_the_last_result(child, declared_at, last):
    job("logs", 0.1, scalar("loss", 0, 5), scalar("loss", 1, 4), text("note", 0, ""), pace=1)
    metrics = scalar("loss", 0, 0), scalar("best", 0, 7)
    job(f"logs/{child}", declared_at, three_records({"lr": 1}, ["loss", "best"]), *metrics)
    tfe.rewrite_logdir("logs", "copy", drop="note")
    for logdir in ("logs", "copy"):
        row = trials(logdir, stats=["min", "last"])["."]
        assert row == {"lr": 1, "best.last": 7, "best.min": 7, "loss.min": 4, "loss.last": last}
        assert steps(logdir, tags="loss") == {(".", "loss"): [0, 1]}
        assert read_scalars(logdir)["value"].eq(0).sum() == (last == 0)


def test_a_first_point_after_our_hparams_is_no_placeholder():
    with Logdir("logs") as logdir:
        logdir.log_hparams_config([], [tfe.hparams_metric("loss")])
        logdir.log_hparams(lr=1)
        logdir.log_series(range(2), loss=[0, 1])
    assert steps() == {(".", "loss"): [0, 1]}


@pytest.mark.parametrize("joint", ["_", "/"])
def test_add_scalars_belongs_to_the_run_above(joint):
    for run in "abcd":
        job(f"logs/{run}", 1)
        for key in ("first", "second"):
            job(f"logs/{run}/Loss{joint}{key}", 1, scalar("Loss", 0, 1))
    job("logs/d/Loss_other", 1, scalar("Loss", 0, 1), scalar("acc", 0, 1))
    assert list(trials()) == [*"abcd", "d/Loss_other"]
    assert aggregate("logs", by=(), tags=f"Loss{joint}first/Loss")["n"].tolist() == [4]


def seed(name, begun, own, **more):
    lightning(f"logs/{name}", begun, {"seed": 1} | more, curve("loss", own, begun))


@quietly
def test_a_job_continued_in_new_directories_is_one_trial():
    seed("version_9", 1, range(8), max_epochs=1)
    seed("version_10", 2, range(8), seed=2, max_epochs=3)
    seed("a", 3, range(6, 12), max_epochs=2, ckpt_path="x")
    seed("b", 4, range(12, 14), max_epochs=3, ckpt_path="y")
    assert list(trials()) == ["version_9", "version_10"]
    assert aggregate("logs")["n"].tolist() == [2] * 8 + [1] * 6
    for name in ("version_9", "b"):
        assert steps(runs=name) == {("version_9", "loss"): [*range(14)]}
    raw = tfe.add_hparams(read_scalars("logs", resume="all"), "logs")
    assert set(raw[raw["run"] == "a"]["seed"]) == {1}


def test_repeats_are_not_joined_and_aggregate_says_that_each_counts():
    seed("a", 1, range(8))
    seed("b", 2, range(8))
    with pytest.warns(tfe.TfeventsWarning, match="even in their seed, as 'b' equals 'a'"):
        assert set(aggregate("logs")["n"]) == {2}
    seed("c", 3, range(6, 12))
    with pytest.warns(ResumeWarning, match="'c' goes on .* 'a' or 'b'"):
        assert list(trials()) == ["a", "b", "c"]


@quietly
def test_parts_give_what_one_pass_gives(monkeypatch):
    seed("a", 1, range(8))
    seed("b", 1, range(8), seed=2)
    seed("c", 2, range(6, 12))
    job("logs/b/ood", 1, curve("loss", range(3), 1))
    expected = [read("logs") for read in (read_scalars, read_trials, aggregate)]
    monkeypatch.setattr("tfevents_py.core.reading.logs.MAX_PART", 0)
    with ThreadPoolExecutor(2) as pool:
        for read, table in zip((read_scalars, read_trials, aggregate), expected, strict=True):
            pd.testing.assert_frame_equal(read("logs", executor=pool), table)
    pd.testing.assert_frame_equal(aggregate("logs"), expected[2])


def test_choosing_a_run_reads_little_of_the_others(monkeypatch):
    for name in "ab":
        Logdir(f"logs/{name}").log_hparams(name=name)
        Logdir(f"logs/{name}").log_series(range(50_000), loss=1)
    sizes, read = {"a": 0, "b": 0}, EventFile.read

    def counted(file, offset, size):
        sizes[file.run] += size
        return read(file, offset, size)

    monkeypatch.setattr(EventFile, "read", counted)
    assert len(read_scalars("logs", runs="a")) == 50_000
    assert 0 < sizes["b"] < sizes["a"] / 20


def test_names_sort_as_people_count():
    names = ["lr=1e-3", "lr=0.01", "lr=0.1", "lr=0.25", "lr=0.5", "version_2", "version_10"]
    for name in names:
        Logdir(f"logs/{name}").log_event(x=1)
    assert list(trials()) == read_scalars("logs")["run"].tolist() == names


def test_resume_goes_on_after_the_last_step_that_stands():
    assert process("print(logdir.resume()); log_series(range(9), train={'x': 1})").stdout == "0\n"
    process("logdir.resume(3); log_event(train={'x': 2})")
    job("logs/other", 1, hparams({"lr": 1}), scalar("x", 99, 0))
    done = process("print(logdir.resume()); log_event(train={'x': 3})")
    assert (done.stdout, done.stderr) == ("4\n", "")
    with pytest.warns(ResumeWarning):
        assert read_scalars("logs", runs="train")["value"].tolist() == [1, 1, 1, 2, 3]


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("log_event(x=1); log_event(x=1); set_global_step(-1); log_event(x=1)", 1),
        ("log_event(x=1, step=get_global_step())", 1),
        ("log_event(x=1, step=0)", 0),
        ("logdir.resume(0); log_event(x=1)", 0),
    ],
)
def test_a_new_process_is_told_once_that_it_counts_from_0(code, count):
    assert process("log_hparams(lr=1); log_event(x=0)").stderr == ""
    assert process(code).stderr.count("call `resume()`") == count


def test_only_the_live_text_is_exported():
    with Logdir("logs") as logdir:
        logdir.log_event(note="old")
        logdir.resume(0)
        logdir.log_event(note="new")
    with pytest.warns(ResumeWarning, match="1 points"):
        tfe.write_media("logs", "media")
    assert {path.name: path.read_text() for path in Path("media/note").iterdir()} == {
        "000000.txt": "new"
    }
    assert tfe.write_media("logs", "raw", resume="all") == 2


def test_a_histogram_that_is_asked_for_is_exported_or_named():
    tfe.log_event(loss=1, weights=tfe.summary_histogram([1, 2, 2, 5], buckets=2))
    assert "holds histograms" in tfevents("export", "logs", "--tag", "weights", status=1).stderr
    assert (
        "holds scalars"
        in tfevents("export", "logs", "--tag", "loss", "--media", "a", status=1).stderr
    )
    tfevents("export", "logs", "--tag", "weights", "--media", "b")
    assert (
        Path("b/weights/000000.csv").read_text() == "lower,upper,count\n1.0,3.0,3.0\n3.0,5.0,1.0\n"
    )


def test_every_tool_lists_files_alike():
    from tfevents_py.monitor import Run, RunsMonitor
    from tfevents_py.reducer import load_tb_events

    file = plain.write("logs/a", [scalar("loss", 0, 1)], "tfevents.1")
    os.mkdir("logs/b")
    os.link(file, "logs/b/tfevents.1")
    os.symlink("gone", "logs/a/events.out.tfevents.2")
    with pytest.warns(tfe.TfeventsWarning, match="leads nowhere"):
        assert read_scalars("logs")["run"].tolist() == ["a", "b"]
    with pytest.warns(tfe.TfeventsWarning, match="leads nowhere"):
        assert load_tb_events(["logs/a", "logs/b"])["loss"].shape == (1, 2)
    os.mkdir("mirror")
    monitor = RunsMonitor("mirror", lambda: [Run("a", "logs/a")])
    monitor.run_once()
    assert "loss" in [info.name.tag for info in monitor.experiment.metric_infos]


def test_the_monitor_gives_each_trial_of_a_directory_its_own_files():
    from tfevents_py.monitor import RunsMonitor, runs_in

    for lr in (1, 2):
        job("logs/a", lr, hparams({"lr": lr}), scalar(f"of{lr}", 0, 0))
    os.mkdir("mirror")
    RunsMonitor("mirror", lambda: runs_in("logs")).run_once()
    assert [plain.points(f"mirror/{name}") for name in ("a~1", "a")] == [
        [("of1", 0, 0)],
        [("of2", 0, 0)],
    ]
