"""Remake the manual's pictures and the notebook's outputs, by running the pages that show them.

Screenshots are of the real TensorBoard. Needs Playwright, and Chromium on the PATH.
"""

import shutil
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path

import nbformat

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "vignettes/images"
sys.path.insert(0, str(ROOT / "tests"))

from support.browser import browser_page  # noqa: E402
from support.pages import PLOTS, run_notebook, run_page  # noqa: E402
from support.server import tensorboard  # noqa: E402

from tfevents_py import set_default_logdir  # noqa: E402


@contextmanager
def after(page):
    """Work in the directory that a page leaves behind."""
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        set_default_logdir()
        run_page(ROOT / page)
        yield


def screenshot(logdir, tab, ready, name, size):
    with browser_page(*size) as page, tensorboard(logdir) as board:
        page.wait_for_timeout(2000)
        page.goto(f"{board.url}#{tab}")
        page.locator(ready).first.wait_for()
        if tab.startswith("timeseries"):
            page.locator("metrics-main-view").get_by_role("button", name="Settings").first.click()
        page.wait_for_timeout(3000)
        page.screenshot(path=IMAGES / name)


with after("vignettes/getting-started.md"):
    screenshot("runs", "timeseries", "scalar-card", "scalars.png", (1000, 600))
with after("vignettes/tuning.md"):
    # The lesson shows the tab before it describes the sweep.
    for description in Path("sweep").glob("*tfevents*"):
        description.unlink()
    screenshot("sweep", "hparams", "tf-hparams-table-view vaadin-grid", "hparams.png", (1250, 520))
with after("vignettes/media.md"):
    screenshot("logs", "timeseries", "metrics-main-view", "media.png", (1200, 620))
for page, picture in PLOTS.items():
    with after(page):
        shutil.copy(Path(picture).name, ROOT / picture)
with tempfile.TemporaryDirectory() as directory, chdir(directory):
    nbformat.write(run_notebook(ROOT / "examples/tour.ipynb"), ROOT / "examples/tour.ipynb")
