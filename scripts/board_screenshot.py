"""Make docs/images/board.png: `tfevents board` on a small sweep. Needs Playwright and Chromium."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from tfevents_py import Logdir
from tfevents_py.board import Board

TARGET = Path(__file__).parents[1] / "docs/images/board.png"
TRIALS = {
    "baseline": {"opt": "sgd", "lr": 0.1, "batch": 32},
    "slower": {"opt": "sgd", "lr": 0.01, "batch": 32},
    "adam": {"opt": "adam", "lr": 0.03, "batch": 64},
    "adam-again": {"opt": "adam", "lr": 0.03, "batch": 64},
    "whole-set": {"opt": "adam", "lr": 0.1, "batch": "all"},
    "decayed": {"opt": "adam", "lr": 0.1, "batch": 64, "decay": 0.01},
}


def train(log, seed, opt, lr, batch, decay=0.0):
    """Fit a logistic regression to made-up data."""
    data = np.random.default_rng(0)
    x = data.normal(size=(1000, 20))
    y = x @ data.normal(size=20) + data.normal(size=1000) > 0
    rng, weights, first, second = np.random.default_rng(seed), *np.zeros((3, 20))
    for step in range(1, 201):
        rows = np.arange(500) if batch == "all" else rng.integers(500, size=batch)
        errors = 1 / (1 + np.exp(-x[rows] @ weights)) - y[rows]
        change = x[rows].T @ errors / len(rows) + decay * weights
        if opt == "adam":
            first, second = 0.9 * first + 0.1 * change, 0.999 * second + 0.001 * change**2
            change = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.999**step)) + 1e-8)
        weights -= lr * change
        margins = np.where(y, 1, -1) * (x @ weights)
        loss = np.logaddexp(0, -margins[:500]).mean()
        log.log_event(train={"loss": loss}, valid={"accuracy": (margins[500:] > 0).mean()})


with tempfile.TemporaryDirectory() as logs, sync_playwright() as playwright:
    for seed, (name, hparams) in enumerate(TRIALS.items()):
        with Logdir(Path(logs, name)) as log:
            log.log_hparams(hparams)
            train(log, seed, **hparams)
    with Board(logs, arguments=["--port=0"]) as board:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1560, "height": 480})
        page.goto(f"{board.url}#hparams")
        page.locator("tf-hparams-table-view").get_by_text("whole-set").wait_for()
        page.wait_for_timeout(1000)
        page.screenshot(path=TARGET)
        browser.close()
