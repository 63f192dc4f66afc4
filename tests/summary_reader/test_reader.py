"""Arguments, children, links, damage, restarts and raw events."""

import os
import pickle
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from support.plain import Event, Summary, checksum, framed, scalar, start, version, write

import tfevents_py
from tfevents_py import Logdir, log_event, log_hparams, summary_image, tbparse
from tfevents_py.errors import (
    DamageError,
    DamageWarning,
    ResumeWarning,
    TfeventsError,
    TfeventsWarning,
)
from tfevents_py.tbparse.summary_reader import SummaryReader

FILE = "logs/events.out.tfevents.1"


def curve(steps, value, time=2.0, tag="x"):
    return [scalar(tag, step, value, time) for step in steps]


def points(reader):
    return list(reader.scalars[["step", "value"]].itertuples(index=False, name=None))


def test_the_package_exports_what_the_original_does():
    assert (tbparse.SummaryReader, tbparse.__version__) == (SummaryReader, tfevents_py.__version__)


@pytest.mark.parametrize(
    ("call", "error", "phrase"),
    [
        (lambda: SummaryReader("missing"), ValueError, "File or directory not found"),
        (lambda: SummaryReader("missing"), FileNotFoundError, "'missing'"),
        (lambda: SummaryReader("logs", extra_columns="dir_name"), ValueError, "should be a"),
        (lambda: SummaryReader("logs", event_types=3), ValueError, "should be a"),
        (lambda: SummaryReader("logs", extra_columns={"x"}), KeyError, "^Invalid columns entries"),
        (lambda: SummaryReader("logs", event_types=[["x"]]), KeyError, "^Invalid event types"),
        (lambda: SummaryReader("logs")["x"], KeyError, "'x' is no entry"),
        (lambda: SummaryReader("logs").get_events("x"), ValueError, "Unknown event_type"),
        (lambda: SummaryReader("logs").get_tags("graph"), ValueError, "Unknown event_type"),
        (lambda: SummaryReader(FILE, event_types={"text"}).scalars, ValueError, "ignored by user"),
        (lambda: SummaryReader("logs").raw_tags, ValueError, "Not an event file"),
        (lambda: SummaryReader("logs").raw_events, ValueError, "Not an event file"),
        (lambda: SummaryReader(FILE).get_raw_tags("distributions"), ValueError, "Unknown event_"),
        (lambda: SummaryReader(FILE).get_raw_events("graph"), KeyError, "'graph'"),
        (lambda: SummaryReader(FILE).get_raw_events("scalars", "y"), KeyError, "nearest .* 'x'"),
        (lambda: SummaryReader(FILE).get_raw_events(tag="x"), ValueError, "tag shouldn't be set"),
    ],
)
def test_mistakes_raise_the_originals_errors(call, error, phrase):
    write("logs", curve([0], 1))
    with pytest.raises(error, match=phrase) as raised:
        call()
    assert isinstance(raised.value, TfeventsError)


@pytest.mark.parametrize("collection", [list, tuple, frozenset, iter])
def test_any_path_and_any_collection_will_do(collection):
    path = write("logs", curve([0], 1))
    options = {"extra_columns": collection(["dir_name"]), "event_types": collection(["scalars"])}
    reader = SummaryReader(path, **options)
    assert reader.scalars.to_numpy().tolist() == [[0, "x", 1, ""]]
    assert (reader.log_path, reader.children) == (path, {})
    assert repr(reader) == f"SummaryReader(log_path='{path}')"


def test_no_data_gives_no_columns():
    Path("empty").mkdir()
    for path in ("empty", write("renamed", curve([0], 1), "log"), write("blank", [])):
        reader = SummaryReader(path, pivot=True, extra_columns={"dir_name"})
        assert [reader.get_events(kind).shape for kind in reader.tags] == [(0, 0)] * 7
        assert not any(reader.tags.values())
    assert SummaryReader("renamed/log").raw_events["scalars"] == {}


def test_every_entry_is_a_child_with_the_same_options():
    write("logs/b/deep", curve([0], 1))
    write("logs/b-c", curve([0], 2))
    Path("logs/a").mkdir()
    Path("logs/c.txt").write_text("notes")
    reader = SummaryReader("logs", pivot=True, extra_columns={"dir_name"})
    assert list(reader.children) == ["a", "b", "b-c", "c.txt"]
    assert reader["b"].scalars.to_dict("list") == {"step": [0], "x": [1], "dir_name": ["deep"]}
    assert reader["b"]["deep"].log_path == os.path.join("logs", "b", "deep")
    assert reader["a"].scalars.empty
    reader.children.clear()
    assert len(reader.children) == 4


def test_all_is_read_at_construction():
    with Logdir("logs/a") as logdir:
        logdir.log_event(note="kept")
    reader = SummaryReader("logs")
    shutil.rmtree("logs")
    assert reader.text["value"].tolist() == reader["a"].text["value"].tolist() == ["kept"]


def test_a_url_is_read_with_its_children(tmp):
    memory = pytest.importorskip("fsspec").filesystem("memory")
    memory.pipe(f"/{tmp.name}/a/tfevents.1", write("logs", curve([0], 1)).read_bytes())
    reader = SummaryReader(f"memory://{tmp.name}", extra_columns={"dir_name"})
    assert reader.scalars.to_numpy().tolist() == [[0, "x", 1, "a"]]
    assert reader["a"]["tfevents.1"].raw_tags["scalars"] == ["x"]
    assert SummaryReader(f"memory://{tmp.name}/a/tfevents.1").raw_tags["scalars"] == ["x"]


def test_links_neither_double_rows_nor_stop_the_reading():
    write("logs/run", curve([0], 1))
    for name, target in {"latest": "run", "gone": "nowhere", "up": ".", "self": "self"}.items():
        Path("logs", name).symlink_to(target)
    with pytest.warns(TfeventsWarning, match="leads nowhere"):
        reader = SummaryReader("logs", extra_columns={"dir_name"})
    assert reader.scalars["dir_name"].tolist() == ["run"]
    assert list(reader.children) == ["latest", "run"]
    assert points(reader["latest"]) == [(0, 1)]


def test_a_flipped_byte_costs_one_point():
    events = curve(range(100), 1)
    data, offset = (
        bytearray(write("logs", events).read_bytes()),
        len(b"".join(map(framed, events[:49]))),
    )
    data[offset + 14] ^= 1
    Path(FILE).write_bytes(data)
    with pytest.warns(DamageWarning, match=rf"tfevents\.1' is damaged at byte offset {offset}"):
        reader = SummaryReader("logs")
    assert reader.scalars["step"].tolist() == [*range(49), *range(50, 100)]


def test_an_absurd_length_costs_nothing():
    length = struct.pack("<Q", 2**60)
    first, second = map(framed, curve([0, 1], 1))
    write("logs", []).write_bytes(first + length + checksum(length) + second)
    with pytest.warns(DamageWarning):
        assert points(SummaryReader("logs")) == [(0, 1), (1, 1)]


def test_a_marker_supersedes_points_in_earlier_files():
    write("logs", [version(), *curve(range(16), 1), *curve(range(16), 3, tag="y")])
    write("logs", [version(5), start(10, 5), *curve(range(10, 13), 2, 6)], "tfevents.2")
    write("logs/other", [version(), *curve([12], 4, tag="z")])
    with pytest.warns(ResumeWarning, match=r"Left out 6 points .*tfevents\.1"):
        reader = SummaryReader("logs")
    expected = [(step, 1 if step < 10 else 2) for step in range(13)]
    assert points(reader) == [*expected, *((step, 3) for step in range(16)), (12, 4)]
    assert len(reader["events.out.tfevents.1"].get_raw_events("scalars", "x")) == 16


def test_without_a_marker_every_point_stays():
    write("logs", [version(), start(0, 1), *curve(range(4), 1)])
    write("logs", [version(5), *curve([2], 2, 6)], "tfevents.2")
    assert points(SummaryReader("logs")) == [(0, 1), (1, 1), (2, 1), (2, 2), (3, 1)]


def test_our_resume_supersedes_every_kind_but_hparams():
    with Logdir("logs") as logdir:
        logdir.log_hparams(lr=0.1)
        for note in "abc":
            logdir.log_event(note=note)
        logdir.resume(0)
        logdir.log_event(note="d")
    with pytest.warns(ResumeWarning, match="Left out 3 points"):
        reader = SummaryReader("logs")
    assert (reader.text["value"].tolist(), reader.hparams["value"].tolist()) == (["d"], [0.1])


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param([version(), *curve(range(3), 1), start(1)], [(0, 1)], id="marker"),
        pytest.param([*curve(range(3), 1), *curve([1], 2)], [(0, 1), (1, 2)], id="no-version"),
    ],
)
def test_a_restart_within_a_file_discards_later_steps(events, expected):
    with pytest.warns(ResumeWarning, match="Left out 2 points"):
        assert points(SummaryReader(write("logs", events))) == expected


def test_raw_events_are_read_again_and_ignore_event_types():
    log_event(loss=0.5)
    (file,) = SummaryReader("logs", event_types={"images"}).children.values()
    log_hparams(lr=0.1)
    log_event(loss=0.25, note="x")
    events = file.raw_events
    assert [(x.step, x.value) for x in events["scalars"]["loss"]] == [(0, 0.5), (1, 0.25)]
    assert events["text"]["note"][0].tensor_proto.string_val == [b"x"]
    assert b"lr" in events["hparams"]["_hparams_/session_start_info"]
    assert pickle.loads(pickle.dumps(events)) == file.raw_events


def test_raw_tags_tell_of_graphs_and_run_metadata():
    histogram = Event(summary=Summary(value=[Summary.Value(tag="h", histo={"num": 1})]))
    profile = Event(tagged_run_metadata={"tag": "step1", "run_metadata": b"\xff"})
    reader = SummaryReader(write("logs", [Event(graph_def=b"g"), profile, histogram]))
    assert {name: x for name, x in reader.raw_tags.items() if x} == {
        "histograms": ["h"],
        "distributions": ["h"],
        "graph": True,
        "run_metadata": ["step1"],
    }
    assert reader.get_raw_tags("meta_graph") is False


def test_large_media_stay_in_their_files_until_they_are_asked_for(monkeypatch):
    monkeypatch.setattr("tfevents_py.tbparse.log._ROOM", 0)
    monkeypatch.setattr("tfevents_py.core.format.bulk.scan.WINDOW", 50_000)
    pictures = np.random.default_rng(0).integers(0, 256, (2, 12, 64, 64, 3), "u1")
    for run, own in zip("ab", pictures, strict=True):
        with Logdir(f"logs/{run}") as logdir:
            for picture in own:
                logdir.log_event(loss=1, shot=summary_image(picture))
    reader, late = SummaryReader("logs", extra_columns={"dir_name"}), SummaryReader("logs")
    assert len(pickle.dumps(reader)) < pictures.nbytes / 3
    monkeypatch.chdir("logs")
    assert np.array_equal(np.stack(reader.images["value"]), pictures.reshape(24, 64, 64, 3))
    for path in Path().rglob("*tfevents*"):
        path.write_bytes(path.read_bytes()[::-1])
    assert len(late.scalars) == 24
    with pytest.raises(DamageError, match="has changed"):
        _ = late.images
