"""One script logs through torch's writer, tensorboardX's and ours, and TensorBoard serves each."""

import io
import json
import os
import subprocess
import sys
import wave
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest
from support import plain
from support.browser import browser_page
from support.server import eventually, tensorboard

import tfevents_py

pytestmark = pytest.mark.skipif(
    not (find_spec("torch") and find_spec("tensorboardX")), reason="needs torch and tensorboardX"
)
SCRIPT = Path(__file__).parents[1] / "support/every_method.py"
# What the script logs through us alone, or through us and the other peer.
NOT_IN = {
    "torch": {"named", "defaults", "proto/x", "list", "video"},
    "x": {"form/digits", "new", "bfloat", "proto/torch", "row", "video"}
    | (set() if find_spec("soundfile") else {"tone"}),
}
# tensorboardX nests the directories of `add_scalars`. Ours are torch's.
RUNS = {"pair/loss/train": "pair_loss_train", "pair/loss/valid": "pair_loss_valid"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("writers")
    done = subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return root


@pytest.fixture(scope="module")
def servers(root):
    with ExitStack() as stack:
        found = {who: stack.enter_context(tensorboard(root / who)) for who in ("ours", *NOT_IN)}
        for who in ("ours", "torch"):
            found[f"slow {who}"] = stack.enter_context(tensorboard(root / who, fast=False))
        for server in found.values():
            eventually(lambda s=server: len(s.plugin("scalars/tags")) >= 4 and is_loaded(s))
        yield found


def is_loaded(server):
    return len(server.plugin("custom_scalars/layout")["category"]) == 3 and (
        server.plugin("graphs/info")["."] and server.scalars("trial", "score")
    )


@pytest.fixture(
    params=[("ours", "torch"), ("ours", "x"), ("slow ours", "slow torch")], ids="-".join
)
def both(request, servers):
    """Our server, under either of TensorBoard's loaders, a peer's, and the peer's name."""
    ours, peer = request.param
    return servers[ours], servers[peer], peer.removeprefix("slow ")


def served(both, plugin, route):
    """Check that the runs and tags are the same, and yield each tag with both answers."""
    ours, theirs, peer = both

    def listed(server):
        return {(run, tag) for run, tags in server.plugin(f"{plugin}/tags").items() for tag in tags}

    expected = listed(theirs)
    assert {(RUNS.get(run, run), tag) for run, tag in expected} == {
        (run, tag) for run, tag in listed(ours) if tag not in NOT_IN[peer]
    }
    assert expected or (plugin, peer) == ("audio", "x")
    for run, tag in sorted(expected):
        path = f"{plugin}/{route}"
        answers = ours.plugin(path, run=RUNS.get(run, run), tag=tag)
        yield tag, answers, theirs.plugin(path, run=run, tag=tag)


def picture(server, shown):
    return PIL.Image.open(
        io.BytesIO(server.raw(f"data/plugin/images/individualImage?{shown['query']}"))
    )


def pixels(image):
    return np.array(image.convert("RGBA"), int)


def test_scalars(both):
    for tag, ours, theirs in served(both, "scalars", "scalars"):
        first = 0 if tag in ("steps", "defaults") else 1  # These two are given their times.
        assert [x[first:] for x in ours] == [x[first:] for x in theirs], tag
    labels = both[0].plugin("scalars/tags")["."]["named"]
    assert labels == {"displayName": "Named", "description": "<p><em>why</em></p>"}


def test_text(both):
    for _, (ours,), (theirs,) in served(both, "text", "text"):
        # Theirs is the one cell of a table.
        assert ours["step"] == theirs["step"]
        assert f"<td>{ours['text']}</td>" in theirs["text"]


def test_histograms(both):
    for tag, (ours,), (theirs,) in served(both, "histograms", "histograms"):
        assert ours[1:] == theirs[1:], tag


def test_images(both):
    for tag, (ours,), (theirs,) in served(both, "images", "images"):
        mine, other = pixels(picture(both[0], ours)), pixels(picture(both[1], theirs))
        assert (ours["step"], mine.shape) == (theirs["step"], other.shape), tag
        if tag.startswith("boxes"):  # The outlines and letters may lie a pixel apart.
            red, other_red = mine[..., 0] > 100, other[..., 0] > 100
            assert (red & other_red).sum() > 0.45 * (red | other_red).sum(), tag
        else:  # We round floats, and they cut them off.
            assert abs(mine - other).max() <= tag.startswith(("floats", "grey")), tag


def test_a_video_is_the_grid_that_torch_would_encode(root, servers):
    (shown,) = servers["ours"].plugin("images/images", run=".", tag="video")
    image = picture(servers["ours"], shown)
    frames = [pixels(frame)[..., :3] for frame in PIL.ImageSequence.Iterator(image)]
    assert np.array_equal(frames, np.rint(np.load(root / "video.npy") * 255))
    assert (image.info["duration"], image.info["loop"]) == (100, 0)


def test_audio(both):
    def clip(server, shown):
        file = server.raw(f"data/plugin/audio/individualAudio?{shown['query']}")
        with wave.open(io.BytesIO(file)) as sound:
            samples = np.frombuffer(sound.readframes(10**6), "<i2").astype(int)
            return (shown["step"], sound.getparams()), samples

    for tag, (ours,), (theirs,) in served(both, "audio", "audio"):
        (facts, samples), (other_facts, other_samples) = clip(both[0], ours), clip(both[1], theirs)
        assert facts == other_facts, tag
        assert abs(samples - other_samples).max() <= 2, tag


def test_pr_curves(both):
    for tag, ours, theirs in served(both, "pr_curves", "pr_curves"):
        (mine,), (other,) = ours["."], theirs["."]
        assert mine.keys() == other.keys()
        for key in mine.keys() - {"wall_time"}:
            assert mine[key] == pytest.approx(other[key], rel=1e-6), (tag, key)


def test_meshes(both):
    def facts(parts):
        keys = "content_type", "step", "components", "data_shape", "config"
        return sorted([part[key] for key in keys] for part in parts)

    for tag, ours, theirs in served(both, "mesh", "meshes"):
        # tensorboardX leaves out which parts there are, and spells no config as null.
        width = 5 if both[2] == "torch" else 2
        assert [x[:width] for x in facts(ours)] == [x[:width] for x in facts(theirs)]
        for part in ours:
            kind = ("VERTEX", "FACE", "COLOR")[part["content_type"] - 1]
            query = urlencode({"run": ".", "tag": tag, "step": 1, "content_type": kind})
            mine, other = (server.raw(f"data/plugin/mesh/data?{query}") for server in both[:2])
            assert mine == other != b""


def test_layouts(both):
    ours, theirs = (server.plugin("custom_scalars/layout")["category"] for server in both[:2])
    assert sorted(ours, key=str) == sorted(theirs, key=str)


def test_graphs(both):
    runs = both[1].plugin("graphs/info")
    assert set(runs) >= {".", *["onnx"] * bool(find_spec("onnx"))}
    for run in runs:
        ours, theirs = (server.raw(f"data/plugin/graphs/graph?run={run}") for server in both[:2])
        # The tracer numbers a class anew each time that it meets it.
        assert [x for x in ours.splitlines() if b"  op:" in x] == [
            x for x in theirs.splitlines() if b"  op:" in x
        ]
        assert b"  op:" in ours


def test_hparams(both):
    def trials(server):
        return [
            (
                group["hparams"],
                [(x["name"], x["status"]) for x in group["sessions"]],
                [(x["name"], x["value"], x["trainingStep"]) for x in group["metricValues"]],
            )
            for group in server.session_groups()
        ]

    assert trials(both[0]) == trials(both[1]) != []
    if both[2] == "torch":
        ours, theirs = (server.plugin("hparams/experiment", {}) for server in both[:2])
        for key in ("hparamInfos", "metricInfos"):
            assert ours[key] == theirs[key]


def test_embeddings(both):
    ours, theirs = (server.plugin("projector/info", run=".")["embeddings"] for server in both[:2])
    assert ours == theirs
    assert len(ours) == 3
    for entry in ours:
        query = urlencode({"run": ".", "name": entry["tensorName"]})

        def fetch(route, query=query):
            return [server.raw(f"data/plugin/projector/{route}?{query}") for server in both[:2]]

        assert len(set(fetch("tensor"))) == 1
        if "metadataPath" in entry:
            assert len(set(fetch("metadata"))) == 1
        if "sprite" in entry:
            mine, other = (pixels(PIL.Image.open(io.BytesIO(x))) for x in fetch("sprite_image"))
            assert mine.shape == other.shape
            gap = abs(mine - other)  # Five cells of nine are used.
            assert max(gap[:4].max(), gap[4:8, :8].max()) <= 1


def test_directories_and_suffixes_are_torchs(root):
    def tree(who):
        names = (path.relative_to(root / who) for path in (root / who).rglob("*"))
        return sorted(
            str(
                x.parent / f"events{x.suffix * (x.suffix == '.mine')}"
                if "tfevents" in x.name
                else x
            )
            for x in names
            if "openvino" not in x.parts
        )

    assert tree("ours") == tree("torch")


def test_a_tensor_is_stored_as_torch_stores_it(root):
    from tensorboard.util.tensor_util import make_ndarray

    def stored(who):
        values = (x for event in plain.events(root / who) for x in event.summary.value)
        (found,) = (x for x in values if x.tag == "whole")
        array = make_ndarray(found.tensor)
        return found.metadata.plugin_data.plugin_name, array.dtype, array.tolist()

    assert stored("ours") == stored("torch")


def test_the_json_export_is_tensorboardxs(root):
    def exported(who):
        curves = json.loads((root / f"{who}.json").read_text())
        return {os.path.relpath(key, root / who): [x[1:] for x in curves[key]] for key in curves}

    assert exported("ours") == exported("x") != {}


@pytest.mark.parametrize("peer", NOT_IN)
def test_the_peers_curves_meshes_and_layouts_read_back_as_ours_do(root, peer):
    def contents(who):
        events = tfevents_py.collect_events(root / who, type="summary")
        kept = events[(events["run"] == ".") & events["tag"].str.match("pr/|solid|custom_")]
        # tensorboardX numbers a mesh's parts.
        tags = kept["tag"].replace(
            {"solid_1": "solid_VERTEX", "solid_2": "solid_FACE", "solid_3": "solid_COLOR"}
        )
        return dict(zip(tags, tfevents_py.value(kept["summary"], as_list=True), strict=True))

    ours, theirs = contents("ours"), contents(peer)
    assert ours.pop("custom_scalars__config__") == theirs.pop("custom_scalars__config__")
    assert len(ours) == 7
    for tag in ours:
        np.testing.assert_allclose(ours[tag], theirs[tag], rtol=1e-6, atol=1e-4, err_msg=tag)


@pytest.fixture(scope="module")
def page():
    with browser_page() as page:
        yield page


def colors(element):
    """Count the pixels of an element that are neither white, grey nor black."""
    shot = pixels(PIL.Image.open(io.BytesIO(element.screenshot())))[..., :3]
    return np.count_nonzero(np.ptp(shot, axis=-1) > 40)


def visit(page, servers, tab):
    page.goto("about:blank")
    page.goto(f"{servers['ours'].url}#{tab}")


def test_chromium_plays_the_video(page, servers):
    visit(page, servers, "images&tagFilter=video")
    image = page.locator("tf-image-loader img").first
    eventually(lambda: image.evaluate("image => image.naturalWidth") == 64)
    first = image.screenshot()
    eventually(lambda: image.screenshot() != first)


@pytest.mark.parametrize(
    ("tab", "selector"),
    [
        ("pr_curves&tagFilter=plain", "tf-pr-curve-card vz-line-chart2"),
        ("mesh", "tf-mesh-loader canvas >> nth=2"),
        (
            "custom_scalars",
            "tf-custom-scalar-multi-line-chart-card:has-text('Lines') vz-line-chart2",
        ),
        ("custom_scalars", "tf-custom-scalar-margin-chart-card:has-text('Band') vz-line-chart2"),
    ],
    ids=["curve", "mesh", "lines", "band"],
)
def test_chromium_draws(page, servers, tab, selector):
    visit(page, servers, tab)
    eventually(lambda: colors(page.locator(selector).first) > 100, 20)


def test_chromium_shows_the_graph(page, servers):
    visit(page, servers, "graphs&run=.")
    labels = page.locator("svg text")
    eventually(lambda: "Sequential" in "".join(labels.all_text_contents()), 20)


def test_chromium_projects_the_embedding(page, servers):
    visit(page, servers, "projector")

    def shows(text):
        return any(frame.get_by_text(text).count() for frame in page.frames)

    eventually(lambda: shows("Points: 5") and shows("Dimension: 3") and shows("a/words:00001"), 20)
