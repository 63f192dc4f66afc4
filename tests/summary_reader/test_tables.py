"""The long and pivoted tables, against values that are worked out."""

import io
import json
import math
import pickle
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.plain import Event, Summary, scalar, version, write
from tensorboard.util.tensor_util import make_tensor_proto

from tfevents_py import (
    Logdir,
    log_event,
    log_hparams,
    log_series,
    summary_audio,
    summary_histogram,
    summary_image,
    with_logdir,
)
from tfevents_py.errors import DamageWarning
from tfevents_py.tbparse import SummaryReader


def summary(step, **fields):
    return Event(wall_time=2.0, step=step, summary=Summary(value=[Summary.Value(**fields)]))


def tensor(tag, step, x, plugin=""):
    metadata = {"plugin_data": {"plugin_name": plugin}} if plugin else None
    return summary(step, tag=tag, tensor=make_tensor_proto(x), metadata=metadata)


def columns(frame):
    """Spell a table as lists, with None for NaN."""
    return {
        name: [None if isinstance(x, float) and math.isnan(x) else x for x in frame[name].tolist()]
        for name in frame
    }


POINTS = st.lists(
    st.tuples(st.sampled_from("abB"), st.integers(-2, 3), st.sampled_from([0.5, 1, 2, math.nan])),
    max_size=8,
)
FILES = [("", "a.tfevents"), ("b", "tfevents.1"), ("b", "tfevents.2"), ("b/u", "tfevents.1")]


@given(st.tuples(*[POINTS] * len(FILES)), st.sets(st.sampled_from(["dir_name", "file_name"])))
def test_both_layouts_follow_from_the_points(contents, extras):
    places = [name for name in ("dir_name", "file_name") if name in extras]
    points = []
    for (folder, name), content in zip(FILES, contents, strict=True):
        write(f"logs/{folder}", [version(), *(scalar(*point) for point in content)], name)
        place = tuple({"dir_name": folder, "file_name": name}[x] for x in places)
        points += [(place, tag, step, x if x == x else None) for tag, step, x in content]

    long = columns(SummaryReader("logs", extra_columns=extras).scalars)
    assert list(long) == (["step", "tag", "value", *places] if points else [])
    ordered = sorted(points, key=lambda point: point[:3])
    assert list(zip(*long.values(), strict=True)) == [(s, t, x, *p) for p, t, s, x in ordered]

    wide = columns(SummaryReader("logs", pivot=True, extra_columns=extras).scalars)
    tags, rows = sorted({x[1] for x in points}), []
    for place, step in sorted({(x[0], x[2]) for x in points}):
        cells = [[x[3] for x in points if x[:3] == (place, tag, step) and x[3]] for tag in tags]
        rows.append((step, *(x if x[1:] else x[0] if x else None for x in cells), *place))
    assert list(wide) == (["step", *tags, *places] if points else [])
    assert list(zip(*wide.values(), strict=True)) == rows


def test_a_million_points_are_the_same_long_and_wide():
    values = np.random.default_rng(0).random(1_000_000)
    log_series(range(len(values)), loss=values)
    long, wide = SummaryReader("logs").scalars, SummaryReader("logs", pivot=True).scalars
    for frame, name in ((long, "value"), (wide, "loss")):
        np.testing.assert_array_equal(frame[name], values)
        np.testing.assert_array_equal(frame["step"], np.arange(len(values)))


@pytest.mark.parametrize("pivot", [False, True])
def test_huge_steps_are_exact(pivot):
    steps = [2**31, 2**53 + 1, 2**63 - 1, -1, 2**53, -(2**63)]
    write("logs", [version(), *(scalar("x", step, 1) for step in steps)])
    frame = SummaryReader("logs", pivot=pivot).scalars
    assert (frame["step"].dtype, frame["step"].tolist()) == ("int64", sorted(steps))


def test_odd_tags_stay_apart_under_their_own_names():
    tags = ["val loss (avg)", "val_loss__avg_", "损失/é", "/a", "a//b", "", "a\0b", "a\0c", "tag"]
    write("logs", [version(), *(scalar(tag, 0, x) for x, tag in enumerate(tags))])
    expected = {tag: x for x, tag in enumerate(tags)}
    assert SummaryReader("logs").tags["scalars"] == tags
    assert dict(SummaryReader("logs").scalars[["tag", "value"]].to_numpy()) == expected
    assert dict(SummaryReader("logs", pivot=True).scalars.iloc[0]) == {"step": 0} | expected


def test_nan_and_infinities_stay():
    write("logs", [scalar("x", *point) for point in enumerate([1, math.nan, math.inf, -math.inf])])
    for pivot, name in ((False, "value"), (True, "x")):
        frame = SummaryReader("logs", pivot=pivot).scalars
        assert columns(frame)[name] == [1, None, math.inf, -math.inf]


def test_a_tag_named_like_another_column_gains_a_suffix():
    tags = ["step", "step.tag", "wall_time", "dir_name", "file_name"]
    write("logs/a", [version(), *(scalar(tag, 7, x, time=x) for x, tag in enumerate(tags))])
    frame = SummaryReader("logs", pivot=True, extra_columns={"wall_time", "dir_name"}).scalars
    assert list(columns(frame).items()) == [
        ("step", [7]),
        ("dir_name.tag", [3]),
        ("file_name", [4]),
        ("step.tag", [1]),
        ("step.tag.tag", [0]),
        ("wall_time.tag", [2]),
        ("wall_time", [[0, 1, 2, 3, 4]]),
        ("dir_name", ["a"]),
    ]


def test_an_image_named_like_the_width_of_another_gains_a_suffix():
    log_event(**{"a": summary_image(np.zeros((2, 3))), "a/width": summary_image(np.zeros((4, 5)))})
    row = SummaryReader("logs", pivot=True, extra_columns={"width"}).images.iloc[0]
    assert (row["a/width"], row["a/width.tag"].shape, row["a/width/width"]) == (3, (4, 5, 1), 5)


def test_tensor_scalars_are_in_scalars_and_in_tensors():
    events = [scalar("old", 0, 1), tensor("new", 0, 0.5, "scalars"), tensor("new", 1, 0.25)]
    reader = SummaryReader(write("logs", [version(), *events, tensor("other", 0, 1.5)]))
    assert columns(reader.scalars) == {
        "step": [0, 1, 0],
        "tag": ["new", "new", "old"],
        "value": [0.5, 0.25, 1],
    }
    assert columns(reader.tensors)["value"] == [0.5, 0.25, 1.5]
    assert reader.tensors["value"].dtype == float
    assert (reader.raw_tags["scalars"], reader.raw_tags["tensors"]) == (["old"], ["new", "other"])


def test_tensors_of_one_tag_keep_their_own_types_and_shapes():
    items = [0.5, np.float32([0.5]), np.int64(2**60 + 1), True, b"a", np.float64([[1.5]]), 2.0]
    events = [tensor("x", step, x) for step, x in enumerate(items)]
    values = SummaryReader(write("logs", [version(), *events])).tensors["value"]
    assert list(map(repr, values)) == [
        "0.5",
        "array([0.5], dtype=float32)",
        str(2**60 + 1),
        "True",
        "b'a'",
        "array([[1.5]])",
        "2.0",
    ]


def test_a_big_integer_is_not_rounded_beside_a_gap():
    write("logs", [version(), tensor("n", 0, np.int64(2**53 + 1)), tensor("x", 1, 0.5)])
    assert columns(SummaryReader("logs", pivot=True).tensors)["n"] == [2**53 + 1, None]
    assert SummaryReader("logs").tensors["value"].tolist() == [2**53 + 1, 0.5]


def test_several_values_in_one_event_each_get_their_row():
    values = [Summary.Value(tag=tag, histo={"bucket": [x]}) for x, tag in enumerate("ba")]
    write("logs", [Event(step=step, summary=Summary(value=values)) for step in (0, 1)])
    frame = SummaryReader("logs").histograms
    assert list(zip(frame["tag"], frame["step"], map(list, frame["counts"]), strict=True)) == [
        ("a", 0, [1]),
        ("a", 1, [1]),
        ("b", 0, [0]),
        ("b", 1, [0]),
    ]


def test_a_table_of_text_keeps_its_shape():
    events = [
        tensor("pair", 0, [b"a", b"\xff"], "text"),
        tensor("x/text_summary", 0, [b"c"], "text"),
    ]
    reader = SummaryReader(write("logs", [*events, scalar("loss", 0, 1)]))
    pair, single = reader.text["value"]
    assert (pair.tolist(), single) == (["a", "\ufffd"], "c")
    assert reader.text["tag"].tolist() == ["pair", "x"]
    assert reader.tags["text"] == ["pair", "x/text_summary"]
    assert len(reader.scalars) == 1


def test_a_value_that_cannot_be_decoded_is_none_and_blocks_nothing():
    log_event(good=summary_image(np.ones((2, 2))))
    bad = summary(3, tag="bad", image={"encoded_image_string": b"junk"})
    write("logs", [bad, summary(4, tag="t", tensor={"dtype": 99})], "tfevents.bad")
    reader = SummaryReader("logs")
    with pytest.warns(DamageWarning, match=r"'bad' at step 3 in .*tfevents\.bad"):
        bad, good = reader.images["value"]
    assert (bad, good.tolist()) == (None, [[[255]] * 2] * 2)
    with pytest.warns(DamageWarning, match="'t' at step 4"):
        assert reader.tensors["value"].tolist() == [None]


@pytest.mark.parametrize(("count", "mode"), [(1, "L"), (2, "L"), (2, "RGB")])
def test_a_gif_is_frames_of_rgb(count, mode):
    first, *others = (PIL.Image.new("L", (3, 2), 90 * x).convert(mode) for x in range(count))
    first.save(file := io.BytesIO(), "GIF", save_all=True, append_images=others)
    write("logs", [summary(0, tag="x", image={"encoded_image_string": file.getvalue()})])
    expected = [np.full((2, 3, 3), 90 * x) for x in range(count)]
    np.testing.assert_array_equal(SummaryReader("logs").images["value"][0], expected)


def log_everything():
    log_hparams(lr=0.1)
    for step in range(5):
        log_event(
            loss=step,
            note=f"text {step}",
            w=summary_histogram([step]),
            x=summary_image(np.zeros((2, 2))),
            batch=summary_image(np.zeros((2, 2, 2, 3))),
            y=summary_audio(np.zeros(4)),
        )


@pytest.mark.parametrize(
    "kind", ["scalars", "tensors", "histograms", "images", "audio", "hparams", "text"]
)
def test_choosing_types_never_changes_a_table(kind):
    log_everything()
    chosen = SummaryReader("logs", event_types={kind}).get_events(kind)
    assert len(chosen) == (1 if kind == "hparams" else 5)
    assert repr(chosen.to_dict("list")) == repr(
        SummaryReader("logs").get_events(kind).to_dict("list")
    )


def test_types_left_out_are_not_kept():
    noise = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    log_event(x=summary_image(noise), loss=0.5)
    assert len(pickle.dumps(SummaryReader("logs"))) > noise.size
    pickled = pickle.dumps(SummaryReader("logs", event_types={"scalars"}))
    assert len(pickled) < noise.size / 20
    assert pickle.loads(pickled).scalars["value"].tolist() == [0.5]


def test_nothing_needs_tensorflow_or_tensorboard():
    log_everything()
    code = """if True:
        import sys
        sys.modules.update(tensorflow=None, tensorboard=None)
        from tfevents_py.tbparse import SummaryReader
        (file,) = SummaryReader("logs").children.values()
        print(*(len(file.get_events(kind)) for kind in file.tags), len(file.raw_events["audio"]))
        print(file.tensor_to_image(file.tensors["value"][0])["image"].shape)
    """
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.splitlines() == ["5 5 5 5 5 1 5 1", "(2, 2, 2, 3)"]


@pytest.mark.parametrize("pivot", [False, True])
def test_changing_a_table_leaves_the_next_alone(pivot):
    log_event(loss=0.5)
    reader = SummaryReader("logs", pivot=pivot)
    frame, before = reader.scalars, columns(reader.scalars)
    frame.iloc[0, 0], frame.iloc[0, -1] = 9, 9
    assert columns(reader.scalars) == before != columns(frame)


def test_scalars_are_filtered_by_hparams_through_dir_name():
    for run, width in (("a", 8), ("b", 16)):
        with with_logdir(f"logs/{run}"):
            log_hparams(layers=[width, 2], spec=json.dumps({"k": width}), width=width)
            log_event(loss=1 / width)
    reader = SummaryReader("logs", pivot=True, extra_columns={"dir_name"})
    hparams, scalars = reader.hparams, reader.scalars
    assert hparams["layers"].map(json.loads).tolist() == [[8, 2], [16, 2]]
    assert hparams["width"].dtype == float
    chosen = hparams["dir_name"][hparams["spec"].map(json.loads).str["k"] == 16]
    assert scalars["loss"][scalars["dir_name"].isin(chosen)].tolist() == [1 / 16]


def test_hparams_that_tensorboard_cannot_hold_are_exact():
    for run, hparams in enumerate([{"wd": 0.1}, {"wd": None}, {"wd": "None", "seed": 2**53 + 1}]):
        with Logdir(f"logs/{run}") as logdir:
            logdir.log_hparams(hparams)
    frame = SummaryReader("logs", pivot=True, extra_columns={"dir_name"}).hparams
    assert list(map(repr, frame["wd"])) == ["0.1", "None", "'None'"]
    assert list(map(repr, frame["seed"])) == ["nan", "nan", str(2**53 + 1)]
