"""`tfevents board` in Chromium, on logs that other libraries wrote."""

import subprocess
import sys
from contextlib import contextmanager

import pytest
from support.browser import browser_page
from support.server import Server, eventually
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from tfevents_py import Logdir

TRIALS = {
    "torch-add-hparams": ("*", 4),
    "hf-trainer": ("*", 5),
    "keras-tuner": ("*/execution0", 3),
    "lightning": ("*", 3),
}
# The grid recycles its cells, so only their places on the screen give the table.
CELLS = """cells => cells.map(cell => [cell.getBoundingClientRect(), cell.innerText.trim()])
    .filter(([box]) => box.width)
    .map(([box, text]) => [(box.top + box.bottom) / 2, box.left, text])"""


@pytest.fixture(scope="module")
def page():
    with browser_page() as page:
        yield page


@contextmanager
def board(page, logdir):
    command = [sys.executable, "-m", "tfevents_py", "board", logdir, "--port=0", "--interval=0.2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            page.goto("about:blank")
            process.terminate()


def table(page):
    """Return the rows on the screen, by their trial, each as {column: text}."""
    cells = page.locator("tf-hparams-table-view vaadin-grid-cell-content").evaluate_all(CELLS)
    rows = []
    for middle, left, text in sorted(cells):
        if not rows or middle - rows[-1][0] > 10:
            rows.append((middle, {}))
        rows[-1][1][round(left)] = text
    named = [{name: row.get(left) for left, name in rows[0][1].items()} for _, row in rows[1:]]
    return {row["Trial ID"]: row for row in named if row.get("Trial ID")}


def last_values(trial):
    """Return a trial's metrics as TensorBoard's own reader finds them, named as in the tab."""
    metrics = {}
    for run in {path.parent for path in trial.rglob("*tfevents*")}:
        events = EventAccumulator(str(run), {"scalars": 0, "tensors": 0}).Reload()
        prefix = f"{run.name}." if run.name in ("train", "validation") else ""
        for tag in events.Tags()["scalars"]:
            metrics[prefix + tag] = events.Scalars(tag)[-1].value
        for tag in events.Tags()["tensors"]:
            if events.SummaryMetadata(tag).plugin_data.plugin_name == "scalars":
                metrics[prefix + tag] = make_ndarray(events.Tensors(tag)[-1].tensor_proto).item()
    return {name: x for name, x in metrics.items() if (name, x) != ("hp_metric", -1)}


def choose(page, menu, index):
    """Pick an item of a menu under "Sorting", without waiting for the menu to slide open."""
    items = page.locator(".sorting paper-listbox").nth(menu).locator("paper-item")
    items.nth(index).dispatch_event("click")


def cell(row, column):
    metrics = {
        ".".join(filter(None, (x["name"]["group"], x["name"]["tag"]))): x["value"]
        for x in row["metricValues"]
    }
    return (row["hparams"] | metrics).get(column)


@pytest.mark.parametrize("name", TRIALS)
def test_each_trial_is_a_row_with_its_metrics_and_every_column_sorts(page, corpus, name):
    pattern, count = TRIALS[name]
    trials = (corpus / name).glob(pattern)
    expected = {str(trial.relative_to(corpus / name)): last_values(trial) for trial in trials}
    assert len(expected) == count
    with board(page, corpus / name) as url:
        server, points = Server(url.removesuffix("#hparams")), sum(map(len, expected.values()))
        eventually(lambda: sum(len(x["metricValues"]) for x in server.session_groups()) == points)
        page.set_viewport_size({"width": 4000, "height": 450})
        page.goto(url)
        eventually(lambda: table(page).keys() == expected.keys())
        for box in page.locator(".metric-checkbox").all()[5:]:
            box.dispatch_event("click")

        def shown_metrics():
            metrics = set().union(*expected.values())
            return {
                trial: {column: float(row[column]) for column in metrics if row[column]}
                for trial, row in table(page).items()
            }

        rounded = {trial: pytest.approx(own, rel=1e-4) for trial, own in expected.items()}
        eventually(lambda: shown_metrics() == rounded)

        page.set_viewport_size({"width": 600, "height": 450})  # Less to draw after each sort.
        columns = page.locator(".sorting paper-listbox").first.locator("paper-item")
        choose(page, 1, 1)  # descending
        for index, column in enumerate(map(str.strip, columns.all_text_contents())):

            def is_its_answer(response, index=index):
                return "session_groups" in response.url and (
                    "order" in response.request.post_data_json["colParams"][index]
                )

            with page.expect_response(is_its_answer) as answer:
                choose(page, 0, index)
            assert answer.value.ok, column
            rows = answer.value.json()["sessionGroups"]
            values = [x for row in rows if (x := cell(row, column)) is not None]
            assert values, column
            assert (len(rows), values) == (count, sorted(values, reverse=True)), column
            eventually(lambda rows=rows: list(table(page)) == [row["name"] for row in rows])


def test_a_trial_with_a_new_hparam_shows_up(page):
    def log(name, loss, **hparams):
        with Logdir(f"logs/{name}") as logdir:
            logdir.log_hparams(hparams)
            logdir.log_event(loss=loss)

    def shown(*columns):
        page.locator(".reload-button").click()
        return {trial: [row[each] for each in columns] for trial, row in table(page).items()}

    log("a", 1, lr=0.5)
    page.set_viewport_size({"width": 1400, "height": 450})
    with board(page, "logs") as url:
        eventually(Server(url.removesuffix("#hparams")).session_groups)
        page.goto(url)
        eventually(lambda: shown("lr", "loss") == {"a": ["0.50000", "1.0000"]})
        log("b", 2, lr=0.25, opt="sgd")
        eventually(lambda: shown("loss") == {"a": ["1.0000"], "b": ["2.0000"]})
        page.reload()  # The tab asks for its columns only when it loads.
        eventually(lambda: shown("opt") == {"a": [""], "b": ["sgd"]})
