"""The built manual, in a browser."""

from pathlib import Path

import pytest
from support.browser import browser_page

SITE = Path(__file__).parents[2] / "build/site"

pytestmark = pytest.mark.skipif(not SITE.exists(), reason="the manual hasn't been built")


def test_the_site_needs_only_its_own_files_and_can_be_searched():
    failed = []
    with browser_page() as page:
        page.route("http*://**", lambda route: route.abort())
        page.on("requestfailed", lambda request: failed.append(request.url))
        for path in sorted(set(SITE.rglob("*.html")) - {SITE / "index.html"}):
            page.goto(path.as_uri())
        assert failed == []

        page.goto((SITE / "index.html").as_uri())
        page.wait_for_url("**/README.html")
        page.get_by_placeholder("Search").fill("read_trials")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="tfevents_py.read_trials").click()
        page.get_by_text("Read a row for each trial").wait_for()
