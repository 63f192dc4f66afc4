"""Everything but scalars, beside what stock TensorBoard serves of the same logs."""

import io
import json
import os
import shutil
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from PIL import Image
from support import plain
from support.server import eventually, our_board, tensorboard
from support.stores import web_server

import tfevents_py as tfe
from tfevents_py.core.storage.store import Store

RANDOM = np.random.default_rng(0)


def log_images(path, steps):
    with tfe.Logdir(path) as logdir:
        for step in range(steps):
            logdir.log_event(step=step, shot=tfe.summary_image(np.full((2, 4, 4, 3), step, "u1")))


def image_key(server, run, tag="shot"):
    return server.plugin("images/images", run=run, tag=tag)[0]["query"].partition("=")[2]


def everything(server):
    """Ask for all that the tabs of media can show, with the bytes in place of each address."""
    found = {}
    for plugin, route, blob in [
        ("images", "images", "individualImage"),
        ("audio", "audio", "individualAudio"),
        ("text", "text", None),
        ("histograms", "histograms", None),
        ("distributions", "distributions", None),
        ("pr_curves", "pr_curves", None),
        ("mesh", "meshes", None),
    ]:
        for run, tags in server.plugin(f"{plugin}/tags").items():
            for tag in tags:
                about = tags[tag] if isinstance(tags, dict) else {}
                for sample in range(about.get("samples", 1)):
                    items = server.plugin(f"{plugin}/{route}", run=run, tag=tag, sample=sample)
                    for item in items if blob else ():
                        item["query"] = server.raw(f"data/plugin/{plugin}/{blob}?{item['query']}")
                    found[plugin, run, tag, sample] = about, items
    for run, about in server.plugin("graphs/info").items():
        found["graphs", run] = about
        if about["run_graph"]:
            found["graph", run] = server.raw(f"data/plugin/graphs/graph?{urlencode({'run': run})}")
        for tag in (x for x, own in about["tags"].items() if own["profile"]):
            query = urlencode({"run": run, "tag": tag})
            found["trace", run, tag] = server.raw(f"data/plugin/graphs/run_metadata?{query}")
    return found | {"layout": server.plugin("custom_scalars/layout")}


def test_every_kind_is_served_as_stock_tensorboard_serves_it():
    log_images("logs/a", 3)
    with tfe.Logdir("logs/a") as logdir:
        for step in range(3):
            logdir.log_event(
                step=step,
                clip=tfe.summary_audio(RANDOM.uniform(-1, 1, 80), sample_rate=8000),
                note=tfe.summary_text(
                    f"*{step}*", metadata=tfe.summary_metadata("text", description="Notes.")
                ),
                weights=tfe.summary_histogram(RANDOM.normal(size=50)),
                pr=tfe.summary_pr_curve(RANDOM.random(9) > 0.5, RANDOM.random(9)),
                cloud=tfe.summary_mesh(RANDOM.random((1, 5, 3))),
            )
        logdir.log_layout({"All": {"losses": ["loss"]}})
    node = b"\n\x0a\n\x01x\x12\x05Const"  # a graph of one node
    old_style = {
        "tag": "old",
        "image": {"height": 1, "width": 1, "encoded_image_string": b"GIF89a"},
    }
    events = [
        plain.Event(wall_time=1, graph_def=node),
        plain.Event(wall_time=1, summary={"value": [{"tag": "x", "simple_value": 1}, old_style]}),
        *(plain.Event(wall_time=1, tagged_run_metadata={"tag": x}) for x in ("step1", "step2")),
    ]
    plain.write("logs/b", events)
    with our_board("logs") as board, tensorboard("logs", fast=False) as stock:
        ours = everything(board)
        eventually(lambda: everything(stock).keys() == ours.keys())
        assert ours == everything(stock)
    assert {key[0] for key in ours if key != "layout"} == {
        *("images", "audio", "text", "histograms", "distributions", "pr_curves", "mesh"),
        *("graphs", "graph", "trace"),
    }
    assert ours["layout"]["category"][0]["title"] == "All"


def test_every_step_can_be_reached_and_is_read_only_when_asked_for():
    log_images("logs/a", 50)
    with tfe.Logdir("logs/a") as logdir:
        for step in range(150):
            logdir.log_event(step=step, note=str(step), clip=tfe.summary_audio(np.zeros(8)))
    with our_board("logs") as board:
        shots = board.plugin("images/images", run="a", tag="shot", sample=1)
        files = [board.raw(f"data/plugin/images/individualImage?{x['query']}") for x in shots]
        assert [Image.open(io.BytesIO(x)).getpixel((0, 0))[0] for x in files] == list(range(50))
        assert len(board.plugin("text/text", run="a", tag="note")) == 150
        assert len(board.plugin("audio/audio", run="a", tag="clip")) == 150

        for path in plain.event_files("logs"):
            path.write_bytes(path.read_bytes()[::-1])
        assert board.status(f"data/plugin/images/individualImage?{shots[0]['query']}") == 404
        shutil.rmtree("logs")
        assert board.status(f"data/plugin/images/individualImage?{shots[0]['query']}") == 404


def test_a_made_up_key_or_that_of_a_trial_left_out_is_not_found():
    for name in "ab":
        log_images(f"logs/lr={name}", 1)
    with our_board("logs") as board:
        key, other = image_key(board, "lr=a"), image_key(board, "lr=b")
    track, address, _ = key.split("-")
    made_up = ["x", "../../etc/passwd", "9-0-0", f"{track}-{address}-9", f"{track}-{'9' * 18}-0"]
    with our_board("logs", where="lr=a") as board:
        assert board.status(f"data/plugin/images/individualImage?blob_key={key}") == 200
        for each in [other, *made_up, f"{track}-{'9' * 5000}-0"]:
            assert board.status(f"data/plugin/images/individualImage?blob_key={each}") == 404
            assert board.status(f"data/plugin/timeseries/imageData?imageId={each}") == 404
            assert (
                board.status(
                    f"data/plugin/audio/individualAudio?blob_key={each}&content_type=audio/wav"
                )
                == 404
            )


@pytest.mark.parametrize(("logdirs", "run"), [(["x/a"], "."), (["x"], "a"), (["y", "x"], "../x/a")])
def test_the_projector_has_its_vectors_and_labels(logdirs, run):
    os.mkdir("y")
    with tfe.Logdir("x/a") as logdir:
        logdir.log_embedding(np.arange(6).reshape(3, 2), labels=["p", "q", "r"], tag="words")
    with our_board(*logdirs) as board:
        assert json.loads(board.raw("data/plugins_listing"))["projector"]["enabled"]
        assert board.plugin("projector/runs") == [run]
        (embedding,) = board.plugin("projector/info", run=run)["embeddings"]
        query = urlencode({"run": run, "name": embedding["tensorName"]})
        vectors = np.frombuffer(board.raw(f"data/plugin/projector/tensor?{query}"), "f4")
        labels = board.raw(f"data/plugin/projector/metadata?{query}")
        tfe.Logdir("x/a").log_embedding(np.eye(2), tag="later")
        assert len(board.plugin("projector/info", run=run)["embeddings"]) == 2
    assert (vectors.tolist(), labels.split()) == (list(range(6)), [b"p", b"q", b"r"])


def test_a_remote_log_is_read_once_and_its_histograms_in_one_request(monkeypatch):
    requests, read = [], Store.read
    monkeypatch.setattr(Store, "read", lambda store, x: (requests.extend(x), read(store, x))[1])

    def fetched():
        sizes = [stop - start for _, start, stop in requests]
        requests.clear()
        return sizes

    with tfe.Logdir("site/logs/a") as logdir:
        for step in range(200):
            logdir.log_event(loss=step, weights=tfe.summary_histogram(RANDOM.normal(size=50)))
    (path,) = plain.event_files("site")
    site = web_server(Path("site").absolute(), monkeypatch)
    with site as (top, _), our_board(f"{top}/logs") as board:
        assert sum(fetched()) == path.stat().st_size
        assert len(board.plugin("distributions/distributions", run="a", tag="weights")) == 200
        assert len(fetched()) == 1
        with path.open("ab") as file:
            file.write(record := plain.framed(plain.scalar("loss", 200, 7)))
        board.refresh()
        assert sum(fetched()) <= len(record) + 64  # and a sample, to know it for the same log
        assert board.scalars("a", "loss")[-1] == (200, 7)
