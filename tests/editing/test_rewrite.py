import math
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from support import plain
from support.server import eventually, tensorboard

import tfevents_py as tfe
from tfevents_py import check_logdir, rewrite_logdir
from tfevents_py.cli import main
from tfevents_py.core.format.bulk import scan

UNKNOWN = b"\x09" + bytes(8) + b"\xfa\x03\x03new"  # an event with a field 63


def contents(directory):
    return {path.relative_to(directory): path.read_bytes() for path in plain.event_files(directory)}


def scalars(logdir, **options):
    with warnings.catch_warnings(action="ignore"):
        return tfe.read_scalars(logdir, **options).astype({"run": str, "tag": str})


@pytest.fixture
def logs():
    with tfe.with_logdir("logs/run"):
        tfe.log_hparams(lr=0.1, decay=None)
        for step in range(10):
            tfe.log_event({"a/x": step, "a/y": "text", "b": step / 10})
    return "logs"


def test_a_sound_log_is_copied_byte_for_byte(logs):
    plain.write("logs/other", [plain.version(), UNKNOWN, b"", plain.Event(graph_def=b"g" * 300)])
    plain.write("logs/empty", [])
    rewrite_logdir(logs, "copy")
    assert contents("copy") == contents(logs)


def test_rename_and_drop_leave_the_rest_unchanged(logs):
    before = contents(logs)
    rewrite_logdir(logs, "copy", rename={"b": "c"}, drop="a/*")
    assert scalars("copy").equals(scalars(logs, tags="b").assign(tag="c").astype({"tag": str}))
    assert set(tfe.list_tags("copy")["tag"]) == {"c", "_hparams_/session_start_info"}
    assert tfe.read_hparams("copy") == {"run": {"lr": 0.1, "decay": None}}
    assert contents(logs) == before


@pytest.mark.parametrize("fast", [True, False], ids=["rust", "python"])
def test_tensorboard_reads_a_salvaged_log_whole(fast):
    events = [plain.scalar("b", n, n, math.nan if n == 5 else 2.0) for n in range(8)]
    path = plain.write("logs", [plain.version(), events[0], b"\xff", *events[1:]])
    path.write_bytes(path.read_bytes().replace(plain.framed(events[3]), b"?" * 20))
    with pytest.warns(tfe.DamageWarning), pytest.warns(tfe.TfeventsWarning, match="NaN"):
        rewrite_logdir("logs", "copy", rename={"b": "c"})
    with tensorboard("copy", fast=fast) as server:
        expected = [(n, n) for n in range(8) if n != 3]
        assert eventually(lambda: server.scalars(".", "c") == expected)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"rename": {"b": "a/x"}}, tfe.InputError, "'a/x' and 'b' would both be 'a/x'"),
        ({"rename": {"b": "c", "a/x": "c"}}, tfe.InputError, "would both be 'c'"),
        ({"rename": {"bb": "c"}}, tfe.SelectionError, "nearest names are 'b'"),
        ({"rename": {"b": ""}}, tfe.InputError, "empty"),
        ({"rename": "b"}, tfe.IncompatibleTypeError, "`rename`"),
        ({"drop": "z"}, tfe.SelectionError, "`drop`"),
        ({"drop_kinds": "image"}, tfe.SelectionError, "nearest names are 'images'"),
        ({"runs": "z"}, tfe.SelectionError, "`runs`"),
        ({"every": 0}, tfe.InputError, "positive"),
        ({"every": {"z": 2}}, tfe.SelectionError, "`every`"),
    ],
)
def test_a_mistake_is_refused_by_name_and_writes_nothing(logs, options, error, message):
    with pytest.raises(error, match=message):
        rewrite_logdir(logs, "copy", **options)
    assert os.listdir() == ["logs"]


def test_tags_can_swap_or_take_a_dropped_name(logs):
    rewrite_logdir(logs, "swapped", rename={"b": "a/x", "a/x": "b"})
    rewrite_logdir(logs, "taken", rename={"a/x": "b"}, drop="b")
    for copy in ("swapped", "taken"):
        assert scalars(copy, tags="b")["value"].tolist() == list(range(10))


def test_a_declared_metric_follows_its_tag(logs):
    tfe.Logdir(logs).log_hparams_config([], [tfe.hparams_metric("b")])
    rewrite_logdir(logs, "copy", rename={"b": "c"})
    assert tfe.read_experiment("copy").metric_infos[0].name.tag == "c"


@pytest.mark.parametrize(
    ("options", "images"),
    [({"drop_kinds": "images"}, []), ({"every": {"image": 40}}, [0, 40, 80, 99])],
)
def test_dropping_images_keeps_every_scalar_and_unknown_record(options, images):
    image = tfe.summary_image(np.random.default_rng(0).random((32, 32, 3)))
    for step in range(100):
        tfe.log_event(image=image, loss=step / 7)
    with plain.event_files("logs")[0].open("ab") as file:
        file.write(plain.framed(UNKNOWN))
    rewrite_logdir("logs", "copy", **options)
    ((source,), (copy,)) = map(plain.event_files, ("logs", "copy"))
    assert copy.stat().st_size < source.stat().st_size / 10
    assert scalars("copy").equals(scalars("logs"))
    assert list(plain.payloads(copy))[-1] == UNKNOWN
    events = plain.events("copy")
    assert [x.step for x in events for value in x.summary.value if value.tag == "image"] == images


def test_one_value_is_dropped_from_an_event_of_several():
    event = plain.scalar("a", 3, 1)
    event.summary.value.add(tag="b", simple_value=2)
    plain.write("logs", [plain.version(), event.SerializeToString() + UNKNOWN[9:]])
    rewrite_logdir("logs", "copy", drop="a")
    (copy,) = plain.event_files("copy")
    assert (
        list(plain.payloads(copy))[1] == plain.scalar("b", 3, 2).SerializeToString() + UNKNOWN[9:]
    )


def test_the_metadata_of_a_first_point_that_is_cut_moves_to_the_next():
    events = [plain.Event(wall_time=2.0, step=step) for step in range(4)]
    for event in events:
        event.summary.value.add(tag="x", tensor={"dtype": 1, "float_val": [event.step]})
    metadata = events[0].summary.value[0].metadata
    metadata.plugin_data.plugin_name, metadata.display_name = "scalars", "X"
    plain.write("logs", [plain.version(), *events])
    rewrite_logdir("logs", "copy", steps=slice(2, None))
    assert scalars("copy")["value"].tolist() == [2, 3]
    assert plain.events("copy")[1].summary.value[0].metadata == metadata


FILES = st.tuples(
    st.integers(0, 12),  # when it was begun
    st.booleans(),  # whether it has a version record
    st.lists(st.tuples(st.sampled_from(["a", "b", "marker"]), st.integers(0, 2)), max_size=10),
    st.integers(0, 8),  # its first step
)


@settings(max_examples=100)
@given(
    st.lists(FILES, min_size=1, max_size=3),
    st.sampled_from([None, "a"]),
    st.sampled_from([None, slice(6, None), slice(0, 5), slice(1, None, 2)]),
    st.sampled_from([None, 3]),
)
def test_a_resumed_run_reads_back_as_its_source_does(files, tags, steps, every):
    for directory in ("logs", "copy"):
        shutil.rmtree(directory, ignore_errors=True)
    for number, (begun, versioned, items, first) in enumerate(files):
        events, step = [plain.version(begun + 1)] * versioned, first
        for tick, (tag, gain) in enumerate([("b", 0), ("a", 0), *items]):
            step, time = first if tag == "marker" else step + gain, begun + 1 + tick / 2
            point = plain.scalar(tag, step, 100 * number + tick, time)
            events.append(plain.start(step, time) if tag == "marker" else point)
        plain.write("logs", events, f"events.out.tfevents.{number}")
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setattr(scan, "WINDOW", 200)
        rewrite_logdir("logs", "copy", tags=tags, steps=steps, every=every)
    expected = scalars("logs", tags=tags, steps=steps)
    by_tag = expected.groupby("tag")
    expected = expected[(by_tag.cumcount() % (every or 1) == 0) | (by_tag.cumcount(False) == 0)]
    assert scalars("copy").to_numpy().tolist() == expected.to_numpy().tolist()


def test_files_get_names_in_the_order_in_which_they_were_begun():
    for name, step in (("9", 0), ("10", 1)):
        events = [plain.version(step + 1), plain.scalar("x", step, 0)]
        plain.write("logs", events, f"events.out.tfevents.{name}")
    rewrite_logdir("logs", "copy")
    assert [step for _, step, _ in plain.points("copy")] == [0, 1]


@pytest.mark.parametrize(
    ("source", "target", "overwrite", "message"),
    [
        ("logs", "logs", True, "holds the input"),
        ("logs/run", "logs", True, "holds the input"),
        ("logs", "logs/run", True, "inside the source"),
        ("file://logs", "logs/new", False, "inside the source"),
        ("logs", "link/new", False, "inside the source"),
        ("logs", "notes", False, "already exists"),
        ("logs", "notes", True, "does not look like"),
    ],
)
def test_nothing_of_value_is_replaced(logs, source, target, overwrite, message):
    os.symlink("logs", "link")
    os.mkdir("notes")
    Path("notes/todo.txt").touch()
    before = sorted(Path().rglob("*")), contents(logs)
    with pytest.raises(tfe.TfeventsError, match=message):
        rewrite_logdir(source, target, overwrite=overwrite)
    assert (sorted(Path().rglob("*")), contents(logs)) == before


@pytest.mark.parametrize(("action", "status"), [("SIG_IGN", 1), ("SIG_DFL", -25)])
def test_an_edit_that_fails_or_is_killed_leaves_source_and_target_whole(logs, action, status):
    rewrite_logdir(logs, "copy", tags="b")
    before = contents(logs), contents("copy"), scalars(".")
    script = f"""import resource, signal, tfevents_py.cli
signal.signal(signal.SIGXFSZ, signal.{action})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
tfevents_py.cli.main(["rewrite", "logs", "copy", "-f"])"""
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, check=False)
    assert done.returncode == status
    assert (contents(logs), contents("copy")) == before[:2]
    assert scalars(".").equals(before[2])


def test_a_source_that_vanishes_midway_is_an_error_and_no_short_copy(logs):
    with plain.event_files(logs)[0].open("ab") as file:
        file.write(b"?")
    with warnings.catch_warnings(action="always"):
        # The damage is told between the first reading and the copying.
        warnings.showwarning = lambda *_: shutil.rmtree(logs)
        with pytest.raises(tfe.DamageError, match="removed or replaced"):
            rewrite_logdir(logs, "copy")
    assert os.listdir() == []


def test_the_command_passes_on_its_options(logs):
    tfe.Logdir("logs/other").log_event(b=1)
    options = "--run run --drop-kind text --rename b c --steps 1:8 --every b=5 --every 3"
    assert CliRunner().invoke(main, ["rewrite", logs, "copy", *options.split()]).exit_code == 0
    kept = sorted((tag, step) for tag, step, _ in plain.points("copy"))
    assert kept == [("a/x", 1), ("a/x", 4), ("a/x", 7), ("c", 1), ("c", 6), ("c", 7)]


def test_the_public_logs_read_back_the_same_and_undamaged(corpus):
    with warnings.catch_warnings(action="ignore"):
        rewrite_logdir(corpus, "copy")
        assert check_logdir("copy") == ()
        assert repr(tfe.read_hparams("copy")) == repr(tfe.read_hparams(corpus))
    pd.testing.assert_frame_equal(scalars("copy"), scalars(corpus))
    assert plain.events("copy/smdebug")  # Its placeholders have become true checksums.


@pytest.mark.parametrize("options", [{"tags": "loss"}, {"steps": slice(1, None)}, {"every": 2}])
def test_what_describes_a_run_survives_any_cut(options):
    described = [plain.text(tag, 0, "") for tag in ("keras", "custom_scalars__config__")]
    for event, plugin in zip(described, ("graph_keras_model", "custom_scalars"), strict=True):
        event.summary.value[0].metadata.plugin_data.plugin_name = plugin
    plain.job("logs", 1, described, plain.curve("loss", range(3), 1))
    rewrite_logdir("logs", "copy", **options)
    rewrite_logdir("logs", "no-graph", drop_kinds="graphs")
    assert set(tfe.list_tags("copy")["kind"]) == {"graphs", "custom_scalars", "scalars"}
    assert set(tfe.list_tags("no-graph")["kind"]) == {"custom_scalars", "scalars"}


def test_configs_and_the_projectors_files_go_with_their_runs(logs):
    tfe.Logdir("logs/other").log_event(b=1)
    config = (
        'embeddings {\n  tensor_path: "00000/x/tensors.tsv"\n  metadata_path: "../../secret"\n}'
    )
    kept = {"run/projector_config.pbtxt": config, "run/00000/x/tensors.tsv": "1\t2"}
    kept |= {"run/hparams.yaml": "lr: 1", "run/.hydra/config.yaml": "a: 1", "config.json": "{}"}
    left = {"run/model.ckpt": "", "run/tensors.tsv": "", "other/args.yml": "", "../secret": ""}
    for name, content in (kept | left).items():
        Path("logs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("logs", name).write_text(content)
    for _ in range(2):
        rewrite_logdir(logs, "out/copy", runs="run", overwrite=True)
    files = [x for x in Path("out").rglob("*") if x.is_file() and "tfevents" not in x.name]
    assert {x.relative_to("out/copy").as_posix(): x.read_text() for x in files} == kept
