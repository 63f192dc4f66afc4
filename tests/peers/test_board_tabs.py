"""Each tab of the board, in Chromium."""

import numpy as np
import pytest
from support import plain
from support.browser import browser_page
from support.server import eventually

import tfevents_py as tfe
from tfevents_py.board import Board

RANDOM = np.random.default_rng(0)
SPIKES = [3_001, 17_777, 30_303, 44_444]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    logs = tmp_path_factory.mktemp("tabs")
    for seed in range(3):
        with tfe.Logdir(logs / f"seed{seed}") as logdir:
            logdir.log_hparams(lr=0.1, seed=seed)
            loss = np.geomspace(2, 0.3, 50_000) * RANDOM.normal(1 + seed / 5, 0.03, 50_000)
            loss[SPIKES] += 2 * (seed == 0)
            logdir.log_series(range(50_000), loss=loss)
    with tfe.Logdir(logs / "media") as logdir:
        for step in range(50):
            logdir.log_event(
                step=step,
                shot=tfe.summary_image(RANDOM.random((24, 40, 3))),
                clip=tfe.summary_audio(np.sin(np.arange(4000)), sample_rate=8000),
                note=f"**Note {step}**",
                weights=tfe.summary_histogram(RANDOM.normal(step / 9, size=500)),
                pr=tfe.summary_pr_curve(RANDOM.random(99) > 0.5, RANDOM.random(99)),
                cloud=tfe.summary_mesh(RANDOM.random((1, 99, 3))),
            )
        logdir.log_embedding(RANDOM.random((20, 4)), labels=list("abcdefghijklmnopqrst"))
    plain.write(
        logs / "graph", [plain.Event(wall_time=1, graph_def=b"\n\x0d\n\x04node\x12\x05Other")]
    )
    with Board(logs, seeds=True, arguments=["--port=0"]) as board:
        yield board.url


@pytest.fixture(scope="module")
def page():
    with browser_page() as page:
        yield page


@pytest.fixture
def tab(page, url):
    """Open a tab. No request that it makes may fail."""
    failures = []

    def note(response):
        if "/data/" in response.url and response.status >= 400:
            failures.append(response.url)

    def go(name):
        page.goto("about:blank")
        page.goto(f"{url}?forceSVG=true#{name}")
        return page

    page.on("response", note)
    yield go
    page.remove_listener("response", note)
    assert failures == []


def test_time_series(tab):
    page = tab("timeseries")
    card = page.locator("scalar-card", has=page.locator("[title='loss']")).first
    card.scroll_into_view_if_needed()
    # Three seeds and their mean, each as it is and smoothed.
    eventually(lambda: card.locator("line-chart .series-view path").count() == 8)
    assert page.locator("runs-table").get_by_text("mean/all").count() == 1


def test_scalars_with_their_download(tab):
    page = tab("scalars")
    page.locator("#show-download-links").click()
    card = page.locator("tf-scalar-card", has_text="loss")
    card.locator("tf-downloader paper-item", has_text="seed0").dispatch_event("click")
    with page.expect_download() as download:
        card.locator("tf-downloader a", has_text="CSV").click()
    rows = np.loadtxt(download.value.path(), delimiter=",", skiprows=1)
    assert rows[:, 1].tolist() == list(range(50_000))
    eventually(lambda: card.locator("vz-line-chart2 path.line").count() >= 4)


def test_images(tab):
    card = tab("images").locator("tf-image-loader")
    eventually(lambda: card.locator("img").evaluate("x => x.naturalWidth") == 40)
    assert card.locator("paper-slider").evaluate("x => x.max") == 49


def test_audio(tab):
    card = tab("audio").locator("tf-audio-loader")
    eventually(lambda: card.locator("audio").evaluate("x => x.duration") == 0.5)
    assert card.locator("paper-slider").evaluate("x => x.max") == 49


def test_text(tab):
    notes = tab("text").locator("tf-text-loader strong")
    eventually(lambda: notes.all_text_contents() == [f"Note {x}" for x in range(49, -1, -1)])


@pytest.mark.parametrize(
    ("name", "marks", "count"),
    [
        ("histograms", "vz-histogram-timeseries g.histogram", 50),
        ("distributions", "vz-distribution-chart path.area", 8),
        ("pr_curves", "tf-pr-curve-card vz-line-chart2 path.line", 1),
        ("custom_scalars", "tf-custom-scalar-margin-chart-card path.area", 1),
        ("graphs", "tf-graph-scene g.node[data-name='node']", 1),
        ("mesh", "tf-mesh-loader canvas", 1),
    ],
)
def test_a_chart_is_drawn(tab, name, marks, count):
    page = tab(name)
    eventually(lambda: page.locator(marks).count() >= count)


def test_hparams(tab):
    cells = tab("hparams").locator("tf-hparams-table-view vaadin-grid-cell-content")
    eventually(lambda: {"seed2", "0.10000", "loss"} <= set(map(str.strip, cells.all_inner_texts())))


def test_the_projector(tab):
    frame = tab("projector").frame_locator("iframe").frame_locator("iframe")
    eventually(lambda: frame.locator(".numDataPoints").inner_text() == "20")
