"""Call every method of a `SummaryWriter`: `python every_method.py DIR` does so for all three.

A call is left out for a writer that lacks its form, or a library that it needs.
"""
# ruff: noqa: E402

import sys
from importlib.util import find_spec
from pathlib import Path

sys.modules["tensorflow"] = None  # It takes seconds to import, and no writer needs it.

import matplotlib.pyplot as plt
import numpy as np
import tensorboardX
import torch
import torch.utils.tensorboard
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboardX.proto import event_pb2, summary_pb2

import tfevents_py


def scalars(w, who):
    forms = {
        "float": 0.1,
        "int": 3,
        "huge": 2**60 + 1,
        "bool": True,
        "digits": "0.25",
        "numpy": np.float16(0.5),
        "array": np.array([[0.3]]),
        "tensor": torch.tensor(0.7, requires_grad=True) * 2,
        "half": torch.tensor([0.25], dtype=torch.half),
    }
    if who == "x":
        del forms["digits"]
    for name, x in forms.items():
        w.add_scalar(f"form/{name}", x, 1)
    for step in (None, np.int64(1), torch.tensor(2), 3.0, 2**40):
        w.add_scalar("steps", 1.5, step, walltime=1000.5)
    for step in range(5):
        for name, offset in (("low", -1), ("mid", 0), ("high", 1)):
            w.add_scalar(f"band/{name}", step + offset, step)
        w.add_scalars("pair/loss", {"train": step / 4, "valid": torch.tensor(step)}, step)
    if who != "x":
        w.add_scalar("new", 0.1, 1, new_style=True)
        w.add_scalar("bfloat", torch.tensor(0.5, dtype=torch.bfloat16), 1)
        w.add_tensor("whole", torch.arange(6).reshape(2, 3), 1)
    if who != "torch":
        w.add_scalar("named", 1, 1, display_name="Named", summary_description="*why*")
        with w.use_metadata(global_step=7, walltime=50.0):
            w.add_scalar("defaults", 1)
            w.add_scalar("defaults", 3, 9)
    for message, event in ((Summary, Event), (summary_pb2.Summary, event_pb2.Event)):
        if who == "ours" or (who == "torch") == (message is Summary):
            tag = "proto/torch" if message is Summary else "proto/x"
            summary = message(value=[message.Value(tag=tag, simple_value=2)])
            w.file_writer.add_summary(summary, 4)
            w._get_file_writer().add_event(event(step=5, summary=summary))


def histograms(w, who, rng):
    values = rng.normal(size=(50, 40)).astype(np.float32)
    for name, bins in {
        "default": "tensorflow",
        "count": 7,
        "auto": "auto",
        "fd": "fd",
        "edges": np.linspace(-9, 9, 19),
        "list": [-9, 0, 1, 9],
    }.items():
        w.add_histogram(f"bins/{name}", torch.tensor(values), 1, bins)
        w.add_histogram(f"merged/{name}", values, 1, bins, max_bins=3)
    w.add_histogram("same", np.full(5, 2.0), 1, bins=4)
    w.add_histogram("zeros", torch.zeros(9), 1)
    w.add_histogram("integers", torch.arange(-5, 20), 1)
    w.add_histogram_raw("raw", 0, 3, 4, 6, 14, [1.0, 2.0, 3.0], [1, 1, 2], 1)


def images(w, who, rng):
    sizes = {"N": 10, "C": 3, "H": 6, "W": 5}
    for axes in ("CHW", "HWC", "HW", "WH", "CWH", "hwc", "NCHW", "NHWC", "CNHW"):
        pixels = rng.integers(0, 256, [sizes[axis] for axis in axes.upper()], np.uint8)
        add = w.add_images if "N" in axes else w.add_image
        add(f"bytes/{axes}", pixels, 1, dataformats=axes)
        add(f"floats/{axes}", torch.tensor(pixels / 255), 1, dataformats=axes)
    w.add_image("grey", rng.random((1, 6, 5)), 1)
    w.add_image("alpha", rng.integers(0, 256, (4, 6, 5), np.uint8), 1)
    w.add_image("mask", torch.tensor(rng.integers(0, 2, (1, 6, 5))), 1)
    w.add_image("bools", rng.random((1, 6, 5)) > 0.5, 1)
    w.add_images("greys", rng.random((3, 1, 6, 5)), 1)
    if who != "torch":
        w.add_images("list", [torch.ones(3, 4, 4), torch.zeros(3, 4, 4)], 1, dataformats="CHW")
    boxes = torch.tensor([[5.0, 5, 30, 35], [40, 10, 60, 30]])
    w.add_image_with_boxes("boxes/plain", torch.zeros(3, 40, 70), boxes, 1)
    w.add_image_with_boxes("boxes/named", torch.zeros(3, 40, 70), boxes, 1, labels=["a", "b"])
    w.add_image_with_boxes("boxes/twice", torch.zeros(3, 40, 70), boxes, 1, rescale=2)

    def figure():
        plt.figure(figsize=(2, 1)).gca().plot([1, 3, 2])
        return plt.gcf()

    w.add_figure("figure", figure(), 1)
    w.add_figure("figures", [figure(), figure()], 1)
    assert not plt.get_fignums()


def the_rest(w, who, rng):
    w.add_text("note", "**bold** é", 2)
    if who != "x" or find_spec("soundfile"):
        w.add_audio("tone", torch.sin(torch.arange(800) / 5), 1, sample_rate=8000)
    if who != "x":
        w.add_audio("row", np.linspace(-1, 1, 100)[None], 1)
    if who == "ours":  # The others need a moviepy that is no longer made.
        w.add_video("video", video(), 1, fps=10)

    labels, scores = rng.random(500) > 0.5, rng.random(500).astype(np.float32)
    w.add_pr_curve("pr/plain", torch.tensor(labels), torch.tensor(scores), 1)
    w.add_pr_curve("pr/weighed", labels.astype(int), scores, 1, 11, weights=rng.random(500))
    w.add_pr_curve("pr/ends", np.array([1, 0, 1]), np.array([1.0, 0.0, 0.5]), 1, 5, weights=2.0)
    counts = [[4, 2, 0], [3, 1, 0], [0, 2, 3], [0, 2, 4], [4 / 7, 2 / 3, 0], [1, 0.5, 0]]
    w.add_pr_curve_raw("pr/raw", *map(np.array, counts), 1, 3)

    corners = torch.tensor([[[1.0, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]]])
    colors = torch.tensor([[[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 0, 255]]])
    faces = torch.tensor([[[0, 2, 3], [0, 3, 1], [0, 1, 2], [1, 3, 2]]])
    w.add_mesh("solid", corners, colors, faces, {"material": {"side": 2}}, 1)
    w.add_mesh("cloud", corners.repeat(2, 1, 1), colors.repeat(2, 1, 1).float(), global_step=1)

    vectors, words = torch.tensor(rng.normal(size=(5, 3))).float(), list("abcde")
    w.add_embedding(vectors, words, torch.tensor(rng.random((5, 3, 4, 4))), 1, "a/words")
    w.add_embedding(vectors.numpy(), [[x, 1] for x in words], None, 2, "figure", ["word", "n"])
    w.add_embedding(vectors.double())

    band = ["band/mid", "band/low", "band/high"]
    w.add_custom_scalars({"Fit": {"Lines": ["Multiline", ["band/.*"]], "Band": ["Margin", band]}})
    torch.manual_seed(0)
    w.add_graph(torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.ReLU()), vectors)

    config = {"lr": 0.1, "opt": "adam", "layers": 2}
    if who == "x":
        w.add_hparams(config, {"score": 0.5}, name="trial", global_step=3)
    else:
        w.add_hparams(config, {"score": 0.5}, {"opt": ["adam", "sgd"]}, "trial", 3)


def video():
    """Return three videos of four frames, in few colours."""
    return np.random.default_rng(1).integers(0, 3, (3, 4, 3, 16, 16), np.uint8) * np.uint8(120)


def small_runs(writer_class, root):
    with writer_class(f"{root}/lines", filename_suffix=".mine") as w:
        w.add_custom_scalars_multilinechart(["a", "b"], "More", "Two")
    with writer_class(f"{root}/margin") as w:
        w.add_custom_scalars_marginchart(["a", "b", "c"])
    if find_spec("onnx"):
        from onnx import helper, save

        ends = [[helper.make_tensor_value_info(name, 1, [2])] for name in "xy"]
        graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "g", *ends)
        save(helper.make_model(graph), f"{root}.onnx")
        with writer_class(f"{root}/onnx") as w:
            w.add_onnx_graph(f"{root}.onnx")


if __name__ == "__main__":
    writers = {"ours": tfevents_py, "torch": torch.utils.tensorboard, "x": tensorboardX}
    for who, module in writers.items():
        root, rng = Path(sys.argv[1], who), np.random.default_rng
        with module.SummaryWriter(str(root)) as writer:
            scalars(writer, who)
            histograms(writer, who, rng(0))
            images(writer, who, rng(1))
            the_rest(writer, who, rng(2))
            writer.flush()
            if who != "torch":
                writer.export_scalars_to_json(f"{root}.json")
        small_runs(module.SummaryWriter, root)

    from torch.utils.tensorboard._utils import _prepare_video

    np.save(Path(sys.argv[1], "video.npy"), _prepare_video(video()))
    layers = '<layer id="0" name="in" type="Input"/><layer id="1" name="out" type="ReLU"/>'
    xml = f'<net><layers>{layers}</layers><edges><edge from-layer="0" to-layer="1"/></edges></net>'
    Path(sys.argv[1], "net.xml").write_text(xml)
    for who in ("ours", "x"):
        with writers[who].SummaryWriter(f"{sys.argv[1]}/{who}/openvino") as writer:
            writer.add_openvino_graph(f"{sys.argv[1]}/net.xml")
