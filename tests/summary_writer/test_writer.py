"""`SummaryWriter` alone. tests/peers/test_summary_writer.py sets it beside the originals."""

import copy
import os
import pickle
import re
import signal
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import plain

import tfevents_py as tfe
from tfevents_py import InputError, SummaryWriter, TfeventsWarning


def curve(logdir="run"):
    return tfe.read_scalars(logdir)[["step", "value"]].to_numpy().tolist()


def content(logdir="run"):
    return tfe.value(tfe.collect_events(logdir, type="summary")["summary"])


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_the_directory_and_file_are_made_at_once():
    writer = SummaryWriter(comment="_lr", filename_suffix=".a.b")
    assert re.fullmatch(r"runs.\w+\d\d_\d\d-\d\d-\d\d_.*_lr", writer.get_logdir())
    (file,) = Path(writer.log_dir).iterdir()
    assert re.fullmatch(r"events\.out\.tfevents\..*\.a\.b", file.name)
    assert SummaryWriter(logdir=Path("x")).log_dir == Path("x")


@given(
    st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False)), max_size=5)
)
def test_scalars_read_back_exactly(tmp_path_factory, points):
    with SummaryWriter(tmp_path_factory.mktemp("run")) as writer:
        for step, x in points:
            writer.add_scalar(" a tag!", x, step)
    events = [x for x in tfe.events_logdir(writer.log_dir) if x.summary]
    assert [(x.step, tfe.value(x)) for x in events] == points
    assert [x[:2] for x in plain.points(writer.log_dir)] == [(" a tag!", x) for x, _ in points]


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_kill_loses_nothing_and_nothing_heavy_is_loaded():
    done = python("""
import os, sys
from tfevents_py import SummaryWriter
writer = SummaryWriter("run")
writer.add_text("note", "hi")
writer.add_hparams({"a": 1}, {}, run_name=".")
for step in range(100):
    writer.add_scalar("loss", step, step)
print({"numpy", "PIL", "torch", "tensorboard"} & set(sys.modules), flush=True)
os.kill(os.getpid(), 9)""")
    assert (done.returncode, done.stdout) == (-signal.SIGKILL, "set()\n")
    assert plain.points("run") == [("loss", step, step) for step in range(100)]


def test_each_writer_is_a_new_job_that_may_have_other_hparams():
    for lr in (1, 2):
        writer = SummaryWriter("run")
        writer.log_hparams(lr=lr)
        for step in range(3):
            writer.add_scalar("loss", lr, step)
    assert len(plain.event_files("run")) == 2
    assert sorted(tfe.read_trials("run")[["lr", "loss"]].to_numpy().tolist()) == [[1, 1], [2, 2]]


@pytest.mark.parametrize("by_method", [False, True])
def test_a_restart_takes_the_abandoned_points_in_every_run(by_method):
    with SummaryWriter("run") as first:
        for step in range(5):
            first.add_scalars("loss", {"a": 1}, step)
    with SummaryWriter("run", purge_step=None if by_method else 2) as second:
        if by_method:
            assert (second.resume(), second.resume(2)) == (5, 2)
        second.add_scalars("loss", {"a": 2}, 2)
    with pytest.warns(tfe.ResumeWarning):
        assert curve() == [[0, 1], [1, 1], [2, 2]]


def test_after_close_and_in_copies_it_keeps_to_one_file():
    with SummaryWriter("run") as writer:
        writer.add_scalar("x", 0, 0)
    for step, each in enumerate(
        [writer, pickle.loads(pickle.dumps(writer)), copy.deepcopy(writer)]
    ):
        each.add_scalar("x", 1, step + 1)
    assert len(plain.event_files("run")) == 1
    assert [step for _, step, _ in plain.points("run")] == [0, 1, 2, 3]


def test_a_worker_goes_on_as_the_same_writer_in_a_file_of_its_own():
    writer = SummaryWriter("run", filename_suffix=".x")
    loaded = f"pickle.loads({pickle.dumps(writer)})"
    assert python(f"import os, pickle; os.chdir('..'); {loaded}.add_scalar('x', 1)").stderr == ""
    assert [file.suffix for file in plain.event_files("run")] == [".x", ".x"]
    assert len({event.source_metadata.writer for event in plain.events("run")} - {""}) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_writes_a_file_of_its_own():
    python("""
import os
from tfevents_py import SummaryWriter
writer = SummaryWriter("run")
child = os.fork()
writer.add_scalar("x", 1)
child and os.wait()""")
    assert [len(list(plain.payloads(file))) for file in plain.event_files("run")] == [2, 2]


def test_a_url_gets_events_and_side_files_at_close(tmp):
    import fsspec

    with SummaryWriter(url := f"memory://{tmp.name}/run", filename_suffix=".a.b") as writer:
        writer.add_scalar("x", 0.1, 3)
        writer.add_hparams({"a": 1}, {}, run_name="trial")
        writer.add_embedding(np.eye(2))
    assert (curve(url), tfe.read_hparams(url)["trial"]) == ([[3, 0.1]], {"a": 1})
    assert fsspec.filesystem("memory").exists(f"{tmp.name}/run/00000/default/tensors.tsv")
    assert os.listdir() == []


def test_without_the_disk_nothing_is_written():
    with SummaryWriter("run", purge_step=1, write_to_disk=False) as writer:
        writer.add_scalars("a", {"b": 1, "c": 2}, 4, 9.0)
        writer.add_embedding(np.eye(2))
        writer.add_hparams({"a": 1}, {}, run_name="../beside")
        writer.sync()
    assert os.listdir() == []
    writer.export_scalars_to_json("out.json")
    assert Path("out.json").read_text().endswith('c": [[9.0, 4, 2.0]]}')


def test_hparams_keep_their_types_and_the_run_its_ending():
    with SummaryWriter("run") as writer:
        writer.log_hparams(Namespace(opt={"lr": 0.1}, on=True, sizes=[1, 2], none=None))
        writer.log_status("failure")
    assert tfe.read_hparams("run") == {
        ".": {"opt.lr": 0.1, "on": True, "sizes": (1, 2), "none": None}
    }
    last = tfe.collect_events("run", type="summary")["summary"].iloc[-1]
    assert (tfe.value(last).status, plain.points("run")) == ("failure", [])


@pytest.mark.parametrize(
    ("name", "run"),
    [(".", "run"), ("a/b", "run/a/b"), ("../beside", "beside"), (Path.cwd, "run")],
    ids=["here", "below", "beside", "absolute"],
)
def test_add_hparams_goes_where_torch_would_put_it(name, run):
    with SummaryWriter("run") as writer:
        name = name() / "run" if callable(name) else name
        writer.add_hparams({"opt": {"lr": 0.1}}, {"score": 0.3}, run_name=name)
    assert tfe.read_hparams(".")[run] == {"opt.lr": 0.1}
    assert len(plain.event_files(run)) == 1


def test_tensorboardxs_positions_are_understood():
    with SummaryWriter("run") as writer:
        writer.add_hparams({"a": 1}, {"score": 2}, "trial", 5)
        writer.add_scalar("x", 1, 0, None, "Name", "Why")
        writer.add_image_with_boxes("b", np.zeros((30, 20)), [[0, 0, 9, 9]], 0, None, "HW", ["a"])
    assert plain.points("run/trial") == [("score", 5, 2)]
    values = {x.tag: x for event in plain.events("run") for x in event.summary.value}
    labels = values["x"].metadata.display_name, values["x"].metadata.summary_description
    assert (labels, values["b"].image.height) == (("Name", "Why"), 30)


def test_defaults_nest_and_end_with_their_block():
    writer = SummaryWriter("run")
    with writer.use_metadata(global_step=7, walltime=5), writer.use_metadata(global_step=8):
        writer.add_scalar("x", 1)
        writer.add_scalar("x", 1, 9)
    writer.add_scalar("x", 1)
    stamps = [(event.step, event.wall_time == 5) for event in plain.events("run")[1:]]
    assert stamps == [(8, True), (9, True), (0, False)]


@pytest.mark.parametrize("shape", [(2, 50), (50, 2), (1, 2, 50)])
def test_stereo_is_taken_either_way_round(shape):
    SummaryWriter("run").add_audio("a", np.zeros(shape))
    assert content().samples.shape == (50, 2)


@pytest.mark.parametrize(
    ("method", "args", "words"),
    [
        ("add_scalar", (1, 2.5), "dropped the fraction"),
        ("add_histogram", ([1, np.nan], 0, "auto"), "left out 1 NaN"),
        ("add_image", (np.full((1, 2, 2), 1.5),), "clipped"),
        ("add_image_with_boxes", (np.zeros((1, 2, 2)), np.eye(4), 0, None, 1, "CHW", "a"), "left"),
    ],
)
def test_a_change_to_the_data_is_told(method, args, words):
    with pytest.warns(TfeventsWarning, match=f"`mine`: {words}") as caught:
        getattr(SummaryWriter("run"), method)("mine", *args)
    assert [each.filename for each in caught] == [__file__]
    assert len(plain.events("run")) == 2


GREY, CORNERS = np.zeros((1, 4, 4)), np.eye(3)[None]
BAD = [
    ("add_scalar", [[1, 2]], "one number"),
    ("add_scalar", ["high"], "one number"),
    ("add_scalar", [None], "one number"),
    ("add_scalar", [1, "first"], "`global_step`"),
    ("add_scalar", [1, 2**63], "`global_step`"),
    ("add_scalar", [1, np.nan], "`global_step`"),
    ("add_scalar", [1, 0, "noon"], "`walltime`"),
    ("add_scalars", [[1]], "must be a dict"),
    ("add_scalars", [{"a": 1, "b": None}], "`b`"),
    ("add_scalars", [{"a": 1, "/../../b": 2}], "inside"),
    ("add_text", [3], "str"),
    ("add_histogram", [["a"]], "real numbers"),
    ("add_histogram", [[1], 0, "best"], "`bins`"),
    ("add_histogram", [[1], 0, 0], "`bins`"),
    ("add_histogram", [[1], 0, 3, None, 0], "`max_bins`"),
    ("add_histogram_raw", [0, 1, 1, 1, 1, [1, 2], [1]], "2 bucket limits"),
    ("add_image", [np.zeros((8, 8, 3))], "8 channels"),
    ("add_image", [np.zeros((8, 8))], "a letter for each axis"),
    ("add_image", [GREY, 0, None, "HHW"], "each axis once"),
    ("add_image", [np.full((1, 2, 2), 300)], "0..255"),
    ("add_images", [np.zeros((0, 3, 2, 2))], "empty"),
    ("add_image_with_boxes", [GREY, [1, 2, 3]], "four finite"),
    ("add_image_with_boxes", [GREY, np.eye(4), 0, None, 0], "`rescale`"),
    ("add_figure", ["figure"], "str"),
    ("add_video", [np.zeros((2, 3, 4, 4))], "'NTCHW'"),
    ("add_video", [GREY[None, None], 0, 0], "`fps`"),
    ("add_audio", [np.zeros((2, 2, 9))], "one clip"),
    ("add_audio", [np.zeros(9), 0, -1], "`sample_rate`"),
    ("add_tensor", [["a"]], "numbers"),
    ("add_pr_curve", [[0, 1], [-3.0, 2.0]], "sigmoid"),
    ("add_pr_curve", [[0, 2], [0.1, 0.2]], "labels from 0 to 2"),
    ("add_pr_curve", [[0, 1], [0.1]], "shape"),
    ("add_pr_curve", [[0, 1], [0.1, 0.2], 0, 5, [1, 2, 3]], "weights"),
    ("add_pr_curve_raw", [[1], [1], [1], [1], [1], [1, 2]], "sizes"),
    ("add_mesh", [np.zeros((1, 3, 2))], "vertices"),
    ("add_mesh", [CORNERS, None, [[[0, 1, 3]]]], "from 0 to 2"),
    ("add_mesh", [CORNERS, [[[0, 0, 0]]]], "1 colors"),
    ("add_mesh", [CORNERS, None, None, {"a": {1}}], "JSON"),
    ("add_embedding", [np.zeros(3)], "a row for each"),
    ("add_embedding", [np.eye(2), ["a"]], "1 labels"),
    ("add_embedding", [np.eye(2), None, GREY[None]], "1 images"),
]


@pytest.mark.parametrize(("method", "args", "words"), BAD, ids=[f"{x[0]}-{x[2]}" for x in BAD])
def test_bad_input_names_the_tag_and_writes_nothing(method, args, words):
    call = getattr(SummaryWriter("run"), method)
    with pytest.raises(InputError, match=words) as caught:
        call(*args, tag="mine") if method == "add_embedding" else call("mine", *args)
    assert "`mine`" in str(caught.value)
    assert len(plain.events("run")) == len(os.listdir("run")) == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda w: w.add_scalar("", 1), "must have a tag"),
        (lambda w: w.add_scalar(["a"], [1, 2]), "key"),
        (lambda w: w.add_image(3, GREY), "key"),
        (lambda w: w.add_hparams({"a": 1}, {}, {"b": [1]}), "`b`"),
        (lambda w: w.add_custom_scalars_marginchart(["a"]), "three tags"),
        (lambda w: w.add_custom_scalars({"a": {"b": "c"}}), "Multiline"),
        (lambda w: w.file_writer.add_summary(plain.version()), "`Summary`"),
        (lambda w: w.file_writer.add_event(b"\xff"), "`Event`"),
        (lambda w: w.log_status("done"), "'success'"),
        (lambda w: SummaryWriter("run", filename_suffix="/a"), "`filename_suffix`"),
        (lambda w: SummaryWriter("run", comet_config={"disabled": False}), "Comet"),
    ],
)
def test_other_bad_input_is_explained(call, words):
    with pytest.raises(InputError, match=words):
        call(SummaryWriter("run"))


def test_a_graph_says_what_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch.utils.tensorboard", None)
    with pytest.raises(tfe.MissingExtraError, match="pip install torch tensorboard"):
        SummaryWriter("run").add_graph(None)
