from pathlib import Path

from support.browser import browser_page
from support.command import tfevents

from tfevents_py import Logdir

MARKUP = "<img src=x onerror=alert(1)></title></script>$title"


def test_a_report_sorts_asks_for_nothing_and_keeps_text_as_text():
    for name, loss in {"a": 10, "b": float("nan"), "c": 9, "<b>d": -1}.items():
        logdir = Logdir(f"logs/{name}")
        logdir.log_hparams({MARKUP: MARKUP + name, "shared": MARKUP})
        logdir.log_series(range(3), {"loss": loss, MARKUP: 1})
    tfevents("report", "logs", "--title", MARKUP)
    with browser_page() as page:
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(url := Path("report.html").absolute().as_uri())
        orders = []
        for _ in range(2):
            page.get_by_role("button", name="loss").click()
            orders.append(page.locator("#leaderboard td:first-child").all_inner_texts())
        assert orders == [["<b>d", "c", "a", "b"], ["a", "c", "<b>d", "b"]]
        assert page.title() == page.inner_text("h1") == page.inner_text("dd") == MARKUP
        assert page.locator("img, b").count() == 0
        assert page.locator("svg .line").count() == 7
        assert (requests, errors) == ([url], [])
