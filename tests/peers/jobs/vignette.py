"""Run every example of the vignette on frameworks, also those that the plain tests pass over."""

from pathlib import Path

from peers.jobs import TESTS, fates
from support.pages import run_page


def main():
    fates.block_tensorboard()
    text = (TESTS.parent / "vignettes/frameworks.md").read_text("utf-8")
    page = Path("page.md")
    page.write_text(text.replace("<!-- not run without the frameworks -->\n", ""), "utf-8")
    assert run_page(page) == text.count("```") // 2
