"""However a log grows, the board shows what a fresh read gives, and reads little to do so."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import plain
from support.server import our_board

from tfevents_py import Logdir, read_scalars
from tfevents_py.board.feed import Feed
from tfevents_py.core.reading import LiveLogs, Verdict, find_logs
from tfevents_py.core.reading.live import addresses, samples, tracks
from tfevents_py.core.storage import EventFile

pytestmark = pytest.mark.filterwarnings("ignore::tfevents_py.errors.ResumeWarning")
LIMIT = 8

ATTEMPT = st.fixed_dictionaries(
    {
        "directory": st.sampled_from(["a", "a", "a", "b"]),
        "is_same_writer": st.booleans(),
        "marker": st.sampled_from([None, None, "first", 0, 7]),
        "lr": st.sampled_from([None, 1, 1, 2]),
        "stray": st.booleans(),
        "first": st.sampled_from([0, 0, 1, 3, 10, 25, 40]),
        "count": st.sampled_from([1, 2, 6, 20, 45]),
    }
)


def records(attempts, random):
    """Yield each record of some attempts, after its file, in the order in which they are logged."""
    files, time = {}, 10
    for number, x in enumerate(attempts):
        top, first = x["directory"], x["first"]
        files = files if x["is_same_writer"] else {}
        marker = first if x["marker"] == "first" else x["marker"]
        events = [(run, plain.start(marker)) for run in (top, f"{top}/valid") if marker is not None]
        events += [(top, plain.hparams({"lr": x["lr"]}))] * bool(x["lr"])
        events += [(top, plain.scalar("loss", 0, 0))] * x["stray"]
        for step in range(first, first + x["count"]):
            events.append((top, plain.scalar("loss", step, random.random())))
            events += [(f"{top}/valid", plain.scalar("loss", step, random.random()))] * (
                step % 3 == 0
            )
            events += [(top, plain.scalar("epoch", step // 5, random.random()))] * (step % 5 == 0)
        for run, event in events:
            if run not in files:
                files[run] = Path("logs", run, f"events.out.tfevents.{number}")
                yield files[run], plain.version(time := time + 1)
            event.wall_time = time = time + 1
            yield files[run], event


def append(path, event):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(plain.framed(event))


def check(feed, limit):
    table, view = read_scalars("logs"), feed.view
    shown = {
        (run, tag): x
        for run, tags in view.layout.series["scalars"].items()
        for tag, x in tags.items()
    }
    truth = dict(list(table.groupby(["run", "tag"], observed=True)))
    assert shown.keys() == truth.keys()
    for key, rows in truth.items():
        whole = list(zip(rows["wall_time"], rows["step"], rows["value"], strict=True))
        points = list(zip(*view.curve(shown[key], limit), strict=True))
        if not limit or len(whole) <= limit:
            assert points == whole
        else:
            assert points == [x for x in whole if x in points]
            by_value = sorted(whole, key=lambda x: x[2])
            assert {whole[0], whole[-1]} <= set(points)
            assert {by_value[0][2], by_value[-1][2]} <= {x[2] for x in points}
            assert 3 <= len(points) <= limit


@pytest.mark.parametrize("limit", [0, LIMIT])
@settings(max_examples=40)
@given(attempts=st.lists(ATTEMPT, min_size=1, max_size=4), seed=st.integers(0, 99))
def test_after_every_refresh_the_points_are_those_of_a_fresh_read(limit, attempts, seed):
    shutil.rmtree("logs", ignore_errors=True)
    random = np.random.default_rng(seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(samples, "CELL", 8)
        patch.setattr(samples, "_SHARED_ROOM", 0)
        patch.setattr(tracks, "_PAGE", 1000)
        patch.setattr(addresses, "_MILE", 100)
        feed = Feed(["logs"], None, limit, seeds=False)
        for path, event in records(attempts, random):
            append(path, event)
            if random.random() < 0.1:
                feed.refresh()
                check(feed, limit)
        feed.refresh()
        check(feed, limit)


@settings(max_examples=15)
@given(attempts=st.lists(ATTEMPT, min_size=2, max_size=4))
def test_a_verdict_that_is_kept_as_the_log_grows_equals_a_new_one(attempts):
    def meaning(verdict):
        stretches, fates = verdict.look_up(np.arange(logs.catalog.sizes.sum()))
        return [verdict.runs[x] for x in stretches], fates.tolist(), verdict.trials.records

    shutil.rmtree("logs", ignore_errors=True)
    logs = LiveLogs()
    for path, event in records(attempts, np.random.default_rng(0)):
        append(path, event)
        logs.refresh(find_logs("logs"))
        assert meaning(logs.verdict) == meaning(Verdict(logs.catalog, "latest"))


@pytest.fixture
def bytes_read(monkeypatch):
    counts, read = Counter(), EventFile.read

    def counted(file, offset, size):
        counts["all"] += len(data := read(file, offset, size))
        return data

    monkeypatch.setattr(EventFile, "read", counted)
    return lambda: counts.pop("all", 0)


def size_of_logs():
    return sum(path.stat().st_size for path in plain.event_files("logs"))


def test_a_restart_costs_a_little_reading_once_and_then_only_new_bytes(bytes_read, monkeypatch):
    values = np.random.default_rng(0).random(400_000)
    values[[299_990, 300_010]] = 50, 99  # The larger one, which is abandoned, hides no other.
    with Logdir("logs/a") as logdir:
        logdir.log_series(range(400_000), loss=values)
    with our_board("logs") as board, Logdir("logs/a") as logdir:
        assert bytes_read() < 1.01 * size_of_logs()
        logdir.resume(300_000)
        logdir.log_series(range(300_000, 300_005), loss=0.5)
        bytes_read()
        board.refresh()
        assert bytes_read() < size_of_logs() / 8
        points = dict(board.scalars("a", "loss"))
        assert (points[299_990], max(points.values()), max(points)) == (50, 50, 300_004)

        monkeypatch.setattr("tfevents_py.core.reading.opened.Verdict", None)  # None is needed.
        logdir.log_event(step=300_005, loss=0.25)
        board.refresh()
        assert bytes_read() < 200
        assert board.scalars("a", "loss")[-1] == (300_005, 0.25)
        board.refresh()
        assert bytes_read() == 0


def test_a_run_of_many_files_is_thinned_as_one(monkeypatch):
    monkeypatch.setattr(samples, "_SHARED_ROOM", 0)
    for part in range(20):
        with Logdir("logs/a") as logdir:
            logdir.log_series(range(part * 1000, part * 1000 + 1000), loss=np.arange(1000))
    feed = Feed(["logs"], None, 1000, seeds=False)
    feed.refresh()
    assert 1000 <= len(feed.view.samples.rows([("a", 0)])) < 2500
