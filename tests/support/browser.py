"""Headless Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

import pytest

_OFFLINE = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
)


@contextmanager
def browser_page(width=1400, height=900):
    """Yield a page, or skip the test if there is no browser."""
    api = pytest.importorskip("playwright.sync_api", reason="the browser tests need Playwright")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the browser tests need Chromium on the PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE.split())
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(60_000)
        yield page
        browser.close()
