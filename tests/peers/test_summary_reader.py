"""Our `SummaryReader` beside the real tbparse, on the logs of other writers."""

import dataclasses
import itertools
import json
import os
from contextlib import nullcontext

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import plain

from tfevents_py import Logdir, summary_audio, summary_histogram, summary_image
from tfevents_py.errors import DamageWarning
from tfevents_py.tbparse import SummaryReader

tf = pytest.importorskip("tensorflow")
Original = pytest.importorskip("tbparse").SummaryReader

TYPES = ("images", "audio", "histograms", "scalars", "tensors", "hparams", "text")
OF_VALUES = {"min", "max", "num", "sum", "sum_squares", "width", "height"}
OF_VALUES |= {"content_type", "length_frames", "sample_rate"}
EXTRAS = [
    {name for names in chosen for name in names}
    for count in range(5)
    for chosen in itertools.combinations(
        [["dir_name"], ["file_name"], ["wall_time"], OF_VALUES], count
    )
]
OPTIONS = [{"pivot": pivot, "extra_columns": x} for pivot in (False, True) for x in EXTRAS]
pytestmark = pytest.mark.filterwarnings("ignore:::tbparse.summary_reader")
RUNS = ("b", "a/x", "a-b", ".")


def same_cell(ours, theirs):
    if isinstance(theirs, list):
        return type(ours) is list and len(ours) == len(theirs) and all(map(same_cell, ours, theirs))
    if isinstance(theirs, np.ndarray):
        alike = isinstance(ours, np.ndarray) and ours.dtype == theirs.dtype
        return alike and np.array_equal(ours, theirs, equal_nan=theirs.dtype.kind == "f")
    if isinstance(ours, np.ndarray) or isinstance(ours, bool) != isinstance(
        theirs, bool | np.bool_
    ):
        return False
    return ours == theirs or (ours != ours and theirs != theirs)


def in_any_order(cell):
    if not isinstance(cell, list):
        return cell
    return sorted(cell, key=lambda x: sort_key(np.asarray(x)))


def sort_key(array):
    return array.tobytes() if array.dtype == np.uint8 else str(array.tolist()).encode()


def assert_same_frame(ours, theirs, what=""):
    pd.testing.assert_index_equal(ours.columns, theirs.columns, exact=True, obj=what)
    pd.testing.assert_index_equal(ours.index, theirs.index, exact=True, obj=what)
    assert list(ours.dtypes) == list(theirs.dtypes), what
    for name in theirs:
        columns = ours[name].tolist(), theirs[name].tolist()
        if "dir_name" not in theirs and "file_name" not in theirs:
            # On `step` alone the original's sort is unstable, which shuffles a cell's list.
            columns = (list(map(in_any_order, column)) for column in columns)
        assert same_cell(*columns), (what, name)


def assert_same(ours, theirs, types=TYPES):
    for event_type in types:
        assert_same_frame(
            getattr(ours, event_type), getattr(theirs, event_type), f"{event_type} of {ours}"
        )
        arrange = sorted if event_type == "hparams" else list
        assert arrange(ours.tags[event_type]) == arrange(theirs.tags[event_type])
    assert list(ours.tags) == list(theirs.tags)


def comparable(theirs):
    """Leave out `scalars` where ours also lists TensorFlow 2's, as documented."""
    has_them = any(
        value.metadata.plugin_data.plugin_name == "scalars" and value.HasField("tensor")
        for event in plain.events(theirs)
        for value in event.summary.value
    )
    return [event_type for event_type in TYPES if event_type != "scalars" or not has_them]


def write_like_torch(root, writer_class, own_name):
    rng = np.random.default_rng(0)
    for number, run in enumerate(RUNS):
        for suffix in (".1", ".2")[: 1 + number % 2]:
            with writer_class(str(root / run), filename_suffix=suffix) as writer:
                for step in (0, 2, 2, 1, 5 + number):
                    writer.add_scalar("train/loss", rng.random(), step)
                    writer.add_scalar("Acc", [np.nan, np.inf, 0.1][step % 3], step + number)
                    writer.add_text("note", f"é {step}", step)
                writer.add_histogram("w", rng.normal(size=50), number)
                writer.add_histogram("w/b", rng.normal(size=5), 1)
                writer.add_image("rgb", rng.random((3, 4, 5)), number)
                writer.add_image("rgba", rng.random((4, 2, 2)), 0)
                writer.add_pr_curve("pr", rng.random(9) > 0.5, rng.random(9), number)
                if own_name == "run_name":  # tensorboardX needs another library for audio.
                    writer.add_audio("tone", rng.uniform(-1, 1, 20), number, sample_rate=8000)
                if suffix == ".1" and number:
                    hparams = {"lr": 0.1 * number, "n": 2, "amp": number > 1, f"only{number}": "x"}
                    hparams["layers"] = json.dumps([8, number])
                    writer.add_hparams(hparams, {"best": number}, **{own_name: "trial"})


def write_torch(root):
    writer_class = pytest.importorskip("torch.utils.tensorboard").SummaryWriter
    write_like_torch(root, writer_class, "run_name")


def write_tensorboardx(root):
    write_like_torch(root, pytest.importorskip("tensorboardX").SummaryWriter, "name")


def write_tensorflow(root):
    from tensorboard.plugins.hparams import api as hp

    rng = np.random.default_rng(0)
    for number, run in enumerate(RUNS):
        writer = tf.summary.create_file_writer(str(root / run))
        with writer.as_default():
            hp.hparams({"lr": 0.1 * number, "opt": "adam", "mixed": [1, "a", True, 2.5][number]})
            for step in (0, 1, 1, 3 + number):
                tf.summary.scalar("loss", rng.random(), step)
                tf.summary.scalar("epoch", [np.nan, 1, 2][step % 3], step)
                tf.summary.text("note", f"é {step}", step)
            tf.summary.histogram("w", rng.normal(size=50), number)
            tf.summary.image("grey", rng.random((1 + number % 2, 4, 5, 1)), number)
            tf.summary.audio("tone", np.float32(rng.random((1 + number % 2, 9, 2))), 8000, number)
            tf.summary.write("count", tf.constant(number), number)
            tf.summary.write("one", tf.constant([0.5]), 0)
        writer.close()


def write_ours(root):
    rng = np.random.default_rng(0)
    for number, run in enumerate(RUNS):
        with Logdir(root / run) as logdir:
            logdir.log_hparams(lr=0.1, n=number, layers=[8, number], amp=True)
            for step in range(3):
                logdir.log_event(loss=step / 4, note="x", w=summary_histogram(rng.random(9)))
            logdir.log_event(x=summary_image(rng.random((4, 5))), y=summary_audio(rng.random(9)))


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Write a library's logs when first asked."""
    paths = {}

    def path_of(write):
        if write not in paths:
            paths[write] = tmp_path_factory.mktemp("logs")
            write(paths[write])
            (paths[write] / "empty").mkdir()
            (paths[write] / "notes.txt").write_text("no events")
        return str(paths[write])

    return path_of


each_writer = pytest.mark.parametrize(
    "write", [write_torch, write_tensorboardx, write_tensorflow, write_ours]
)


@each_writer
def test_tables_are_equal_for_each_combination_of_options(written, write):
    path = written(write)
    types = comparable(path)
    for options in OPTIONS:
        assert_same(SummaryReader(path, **options), Original(path, **options), types)


@pytest.mark.parametrize("types", [{"scalars"}, {"images", "hparams"}, {"histograms"}, set()])
def test_chosen_event_types_are_equal(written, types):
    ours, theirs = (x(written(write_torch), event_types=types) for x in (SummaryReader, Original))
    assert_same(ours, theirs, types or TYPES)
    assert {x: sorted(y) for x, y in ours.tags.items()} == {
        x: sorted(y) for x, y in theirs.tags.items()
    }


def test_tensorflow_scalars_are_the_rows_that_the_original_has_in_tensors(written):
    path, extras = written(write_tensorflow), {"dir_name", "wall_time"}
    tensors = Original(path, extra_columns=extras).tensors
    expected = tensors[tensors["tag"].isin(["loss", "epoch"])].reset_index(drop=True)
    ours = SummaryReader(path, extra_columns=extras).scalars
    assert_same_frame(ours, expected.astype({"value": float}))


def pairs(ours, theirs):
    """Yield two readers and all their descendants, side by side."""
    yield ours, theirs
    assert list(ours.children) == list(theirs.children)
    for name in theirs.children:
        yield from pairs(ours[name], theirs[name])


@each_writer
def test_children_are_equal_at_every_depth(written, write):
    path, options = written(write), {"extra_columns": {"dir_name", "file_name"}}
    for ours, theirs in pairs(SummaryReader(path, **options), Original(path, **options)):
        assert (ours.log_path, repr(ours)) == (theirs.log_path, repr(theirs))
        assert_same(ours, theirs, comparable(path))


def spelt(x):
    """Spell raw events of either library alike."""
    if isinstance(x, dict):
        return {name: spelt(item) for name, item in x.items()}
    if isinstance(x, list):
        return list(map(spelt, x))
    if hasattr(x, "tensor_shape"):
        return repr(tf.make_ndarray(x)), list(x.float_val), list(x.string_val)
    if dataclasses.is_dataclass(x) or attrs.has(type(x)):
        fields = dataclasses.fields(x) if dataclasses.is_dataclass(x) else attrs.fields(type(x))
        return type(x).__name__, [(each.name, spelt(getattr(x, each.name))) for each in fields]
    return repr(x)


@each_writer
def test_raw_tags_and_events_are_equal(written, write):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    for file in map(str, plain.event_files(written(write))):
        ours, theirs = SummaryReader(file), Original(file)
        assert ours.raw_tags == theirs.raw_tags
        assert spelt(ours.raw_events) == spelt(theirs.raw_events)
        loaded = EventAccumulator(file).Reload()
        assert ours.get_raw_tags(event_acc=loaded) == theirs.get_raw_tags(event_acc=loaded)
        assert ours.get_raw_events(event_acc=loaded) == theirs.get_raw_events(event_acc=loaded)


def test_decoding_helpers_are_equal(written):
    tensors = Original(written(write_tensorflow)).tensors
    helpers = {"w": "tensor_to_histogram", "grey": "tensor_to_image", "tone": "tensor_to_audio"}
    for tag, helper in helpers.items():
        for tensor in tensors["value"][tensors["tag"] == tag]:
            ours, theirs = (getattr(x, helper)(tensor) for x in (SummaryReader, Original))
            assert list(ours) == list(theirs)
            assert same_cell(list(ours.values()), list(theirs.values()))


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(-40, 40)), min_size=2, max_size=8),
    st.tuples(st.integers(-9, 40), st.integers(1, 9), st.integers(1, 7)),
)
def test_histogram_helpers_are_equal(buckets, bins):
    counts = np.array([0, 1 + buckets[0][0], *(count for count, _ in buckets[2:])], float)
    # No limit lies on a bin's edge, where the original loses a bucket without width.
    limits = np.sort([limit for _, limit in buckets]) + np.pi / 100
    x = np.union1d(np.linspace(-45, 45, 7), limits)
    for helper, args in [
        ("histogram_to_cdf", [x]),
        ("histogram_to_pdf", [x]),
        ("histogram_to_bins", [bins[0], bins[0] + bins[1] * bins[2], bins[2]]),
        ("histogram_to_bins", [None, 5, 4]),
    ]:
        ours, theirs = (
            getattr(y, helper)(counts, limits, *args) for y in (SummaryReader, Original)
        )
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.filterwarnings("ignore::tfevents_py.errors.ResumeWarning")
@settings(max_examples=60)
@given(st.booleans(), st.lists(st.tuples(st.sampled_from("aabt!"), st.integers(0, 5)), max_size=12))
def test_restarts_within_a_file_are_equal(versioned, script):
    events, floor = [plain.version()] * versioned, 0
    for tag, step in script:
        if tag == "!":
            floor = step * versioned
            events.append(plain.start(step) if versioned else plain.Event(step=step, graph_def=b""))
        elif tag == "t":  # A tensor that isn't logged again.
            value = plain.Summary.Value(
                tag=f"t{len(events)}", tensor={"dtype": 1, "float_val": [1]}
            )
            events.append(plain.Event(step=step, summary=plain.Summary(value=[value])))
        else:
            events.append(plain.scalar(tag, floor + step, len(events)))
    path = str(plain.write("logs", events))
    for pivot in (False, True):
        ours, theirs = (x(path, pivot=pivot) for x in (SummaryReader, Original))
        assert_same(ours, theirs, ["scalars", "tensors"])


# The original stops at the damage in these, in silence, and nothing whole lies beyond it.
DAMAGED = {"hf-lfs-pointers", "tf1-bad-crc", "tf1-torn"}


def test_the_corpus_is_equal(corpus):
    """The logs share out the options. With TFEVENTS_EXHAUSTIVE set, each gets them all."""
    # The original takes SageMaker's placeholder checksum for damage, and reads nothing.
    paths = [path for path in sorted(corpus.iterdir()) if path.is_dir() and path.name != "smdebug"]
    for number, path in enumerate(paths):
        damaged = path.name in DAMAGED
        types = TYPES if damaged else comparable(path)
        share = OPTIONS[number % len(EXTRAS) :: len(EXTRAS)]
        for options in OPTIONS if os.environ.get("TFEVENTS_EXHAUSTIVE") else share:
            with pytest.warns(DamageWarning) if damaged else nullcontext():
                ours = SummaryReader(path, **options)
            assert_same(ours, Original(str(path), **options), types)


def test_the_listed_differences_in_old_and_empty_files():
    first = plain.Event(wall_time=1, file_version="brain.Event:1")
    plain.write("old", [first, *plain.curve("a", [0, 1, 2, 1], 0)])
    plain.write("profile", plain.curve("a", [0], 0), "events.out.tfevents.1.profile-empty")
    for logdir, theirs, ours in (("old", [0, 1], [0, 1, 1, 2]), ("profile", [], [0])):
        assert list(Original(logdir).scalars.get("step", [])) == theirs
        assert list(SummaryReader(logdir).scalars["step"]) == ours
