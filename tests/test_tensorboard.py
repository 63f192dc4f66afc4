"""A real TensorBoard serves what we write, with each of its loaders, and shows it in a browser."""

import io

import numpy as np
import PIL.Image
import pytest
from support.browser import browser_page
from support.server import eventually, tensorboard

from tfevents_py import (
    Logdir,
    aggregate,
    summary_audio,
    summary_histogram,
    summary_image,
    summary_metadata,
    summary_scalar,
    write_events,
)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    for name, lr, decay in [("a", 0.25, None), ("b", 0.125, 2)]:
        with Logdir(root / name) as logdir:
            logdir.log_hparams(
                optimiser=f"adam-{name}", lr=lr, decay=decay, amp=name == "a", size=[8]
            )
            logdir.log_series(range(4), loss=[4, 3, 2, lr], valid={"acc": 0.5})
    with Logdir(root / "a") as logdir:
        logdir.log_event(
            titled=summary_scalar(0.1, metadata=summary_metadata("scalars", "A title")),
            picture=summary_image(np.ones((8, 6, 3))),
            batch=summary_image(np.ones((2, 4, 4, 1))),
            beep=summary_audio(np.zeros(8000), sample_rate=8000),
            weights=summary_histogram([1, 2, 3], buckets=2),
            note="hello **world**",
        )
    with Logdir(root / "resumed") as logdir:
        logdir.log_series(range(5), x=0)
        logdir.resume(2)
        logdir.log_event(x=1)
    return root


@pytest.mark.parametrize("fast", [True, False], ids=["rust", "python"])
def test_both_loaders_serve_every_kind(logs, fast):
    def served(path, tag):
        return eventually(lambda: board.plugin(path, run="a", tag=tag))

    with tensorboard(logs, fast=fast) as board:
        eventually(lambda: board.scalars("a", "loss") == [(0, 4), (1, 3), (2, 2), (3, 0.25)])
        eventually(lambda: board.scalars("resumed", "x") == [(0, 0), (1, 0), (2, 1)])
        assert "<strong>world</strong>" in served("text/text", "note")[0]["text"]
        assert board.plugin("scalars/tags")["a"]["titled"]["displayName"] == "A title"
        assert served("histograms/histograms", "weights")[0][2][-2:] == [[1, 2, 1], [2, 3, 2]]
        query = served("images/images", "picture")[0]["query"]
        file = board.raw(f"data/plugin/images/individualImage?{query}")
        assert PIL.Image.open(io.BytesIO(file)).size == (6, 8)
        assert board.plugin("images/tags")["a"]["batch"]["samples"] == 2
        assert served("audio/audio", "beep")[0]["contentType"] == "audio/wav"

        eventually(lambda: [len(x["metricValues"]) for x in board.session_groups("lr")] == [2, 3])
        first, second = board.session_groups("lr")
        assert first["hparams"] == {
            "optimiser": "adam-b",
            "lr": 0.125,
            "decay": 2,
            "amp": False,
            "size": "[8]",
        }
        assert {x["name"]["tag"]: x["value"] for x in first["metricValues"]} == {
            "loss": 0.125,
            "acc": 0.5,
        }
        for name in first["hparams"]:
            assert len(board.session_groups(name)) == 2
        assert "decay" not in second["hparams"]


def test_statistics_over_seeds_are_served(logs):
    write_events(aggregate(logs, by=(), tags="loss", where=lambda hparams: hparams), "reduced")
    with tensorboard("reduced") as board:
        eventually(lambda: board.scalars("all/mean", "loss")[-1] == (3, 0.1875))


def test_every_kind_is_on_the_page(logs):
    with browser_page() as page, tensorboard(logs) as board:
        eventually(lambda: len(board.session_groups()) == 2 and board.scalars("resumed", "x"))

        def open_tab(name):
            page.goto("about:blank")
            page.goto(f"{board.url}#{name}")

        def holds(selector, test):
            found = page.locator(selector).first
            found.wait_for(state="attached")
            eventually(lambda: found.evaluate(f"element => {test}"))

        open_tab("scalars&tagFilter=loss")
        holds("tf-scalar-card path.line", "element.getAttribute('d').includes('L')")
        open_tab("images&tagFilter=picture")
        page.locator("tf-image-loader", has_text="picture").first.wait_for(state="attached")
        holds("tf-image-loader:has-text('picture') img", "element.naturalHeight == 8")
        open_tab("audio")
        holds("tf-audio-loader audio", "element.duration == 1")
        open_tab("histograms")
        holds("vz-histogram-timeseries path.outline", "element.getAttribute('d').includes('L')")
        open_tab("text")
        holds("tf-text-loader strong", "element.textContent == 'world'")
        open_tab("hparams")
        cells = page.locator("tf-hparams-table-view vaadin-grid-cell-content")
        wanted = {"optimiser", "adam-a", "adam-b", "0.12500"}
        eventually(lambda: wanted <= {text.strip() for text in cells.all_text_contents()})
