"""The rule for one run: on cases worked out by hand, and against a plain version of it."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import oracle, plain
from support.oracle import Attempt

from tfevents_py import read_scalars, read_trials, rewrite_logdir, write_media
from tfevents_py.core.format.bulk import scan

pytestmark = pytest.mark.filterwarnings("ignore::tfevents_py.errors.ResumeWarning")
R = range


def log(marker=None, hparams=None, **tags):
    """An attempt whose tags take turns, step by step."""
    points = sorted(((tag, step) for tag in tags for step in tags[tag]), key=lambda x: x[1])
    return points, marker, hparams or {}


def epochs(numbers, marker=None):
    """`loss` counts iterations, ten to an epoch, and `val` counts epochs."""
    points = [x for n in numbers for x in (*(("loss", 10 * n + i) for i in R(10)), ("val", n))]
    return points, marker, {}


def write(attempts):
    """Write each attempt as a process of its own, with its number as every value."""
    shutil.rmtree("logs", ignore_errors=True)
    written = []
    for number, (points, marker, hparams) in enumerate(attempts):
        written.append(Attempt([(*point, number) for point in points], marker, hparams))
        opening = [plain.start(marker)] * (marker is not None) + [plain.hparams(hparams)] * bool(
            hparams
        )
        plain.job("logs/run", 10 + number, opening, [plain.scalar(*x) for x in written[-1].points])
    return written


def read(logdir="logs", **options):
    """Return each trial's points, oldest trial first."""
    table = read_scalars(logdir, **options)
    runs = sorted(set(table["run"]), key=lambda run: run.partition("~")[2] or "z")
    columns = ["tag", "step", "value"]
    return [list(map(tuple, table[table["run"] == run][columns].values)) for run in runs]


# Each case gives its attempts, and for each trial and tag the steps that are left of each attempt.
CASES = {
    "from a checkpoint": ([log(x=R(16)), log(x=R(10, 13))], [{"x": (R(10), R(10, 13))}]),
    "a restart's lone point goes back too": (
        [log(x=R(16), v=[5, 10, 15]), log(x=R(8, 12), v=[10])],
        [{"x": (R(8), R(8, 12)), "v": ([5], [10])}],
    ),
    "an evaluation after training": (
        [log(v=[7, 15, 23]), log(v=[0], test=[0])],
        [{"v": ([7, 15, 23], [0]), "test": ([], [0])}],
    ),
    "an evaluation at the last step": ([log(v=[4, 8]), log(v=[8])], [{"v": ([4, 8], [8])}]),
    "validating first, at step 0": (
        [log(v=R(10, 60, 10)), log(v=[0, 60, 70])],
        [{"v": (R(10, 60, 10), [0, 60, 70])}],
    ),
    "the same, from an earlier checkpoint": (
        [log(v=R(0, 60, 10)), log(v=[0, 30, 40])],
        [{"v": ([10, 20], [0, 30, 40])}],
    ),
    "the same, twice": (
        [log(v=R(10, 60, 10)), log(v=[0, 60, 70]), log(v=[0, 70, 80])],
        [{"v": (R(10, 60, 10), [60], [0, 70, 80])}],
    ),
    "a rerun takes the old result": ([log(x=R(9), test=[9]), log(x=R(3))], [{"x": ([], R(3))}]),
    "and one that a separate test left": (
        [log(x=R(5)), log(test=[5]), log(x=R(3))],
        [{"x": ([], [], R(3))}],
    ),
    "only the evaluation is run again": (
        [log(x=R(4), v=R(4), test=[4]), log(v=R(4))],
        [{"x": (R(4),), "v": ([], R(4)), "test": ([4],)}],
    ),
    "one score, again": ([log(score=[0]), log(score=[0])], [{"score": ([], [0])}]),
    "a marker takes the abandoned stretch": (
        [log(x=R(9), v=[4, 8]), log(5, x=R(5, 10), v=[9])],
        [{"x": (R(5), R(5, 10)), "v": ([4], [9])}],
    ),
    "also a tag that is not logged again": (
        [log(x=R(9), v=[4, 8]), log(5, x=[5, 6])],
        [{"x": (R(5), [5, 6]), "v": ([4],)}],
    ),
    "a marker in epochs spares iterations": (
        [epochs(R(4)), epochs([2], marker=2)],
        [{"loss": (R(20), R(20, 30)), "val": ([0, 1], [2])}],
    ),
    "even with no tag in epochs": (
        [log(x=R(40)), log(2, x=R(20, 30))],
        [{"x": (R(20), R(20, 30))}],
    ),
    "even with one point in the first epoch": (
        [log(x=[100, 200]), log(1, x=[200, 300])],
        [{"x": ([100], [200, 300])}],
    ),
    "or if the job died in the second": (
        [log(x=[99], val=[0]), log(1, x=[199], val=[1])],
        [{"x": ([99], [199]), "val": ([0], [1])}],
    ),
    "steps out of order after a marker": (
        [log(x=R(54)), ([("x", 52), ("x", 50), ("x", 51)], 50, {})],
        [{"x": (R(50), [52, 50, 51])}],
    ),
    "a second stage": ([log(0, a=R(5)), log(0, b=R(3))], [{"a": (R(5),), "b": ([], R(3))}]),
    "irregular steps": (
        [log(x=R(0, 900, 13)), log(x=[0, 41, 55, 70])],
        [{"x": ([], [0, 41, 55, 70])}],
    ),
    "other hparams": (
        [log(None, {"lr": 1}, x=R(3), test=[3]), log(None, {"lr": 2}, x=R(2))],
        [{"x": (R(3),), "test": ([3],)}, {"x": ([], R(2))}],
    ),
    "a dropped hparam": (
        [log(None, {"lr": 1, "drop": 0.5}, x=R(3)), log(None, {"lr": 1}, x=R(3))],
        [{"x": (R(3),)}, {"x": ([], R(3))}],
    ),
    "more epochs": (
        [log(None, {"epochs": 10}, x=R(10)), log(None, {"epochs": 20}, x=R(10, 20))],
        [{"x": (R(10), R(10, 20))}],
    ),
    "resume(0) discards": (
        [log(None, {"lr": 1}, x=R(3), test=[3]), log(0, {"lr": 2}, x=R(2))],
        [{"x": ([], R(2))}],
    ),
    "even if its first point comes late": (
        [log(None, {"lr": 1}, x=R(9)), log(test=[9]), log(0, {"lr": 2}, y=[0], x=[5, 10])],
        [{"x": ([], [], [5, 10]), "y": ([], [], [0])}],
    ),
}


@pytest.mark.parametrize(("attempts", "trials"), CASES.values(), ids=CASES)
def test_cases(attempts, trials):
    expected = [
        [
            (tag, step, n)
            for tag in sorted(tags)
            for n, steps in enumerate(tags[tag])
            for step in steps
        ]
        for tags in trials
    ]
    assert by_tag(oracle.trials(write(attempts))) == expected
    assert read() == expected


def test_a_rerun_keeps_what_was_logged_before_its_training_as_before_the_first():
    for time in (10, 20):
        plain.job("logs", time, plain.text("data", 0, f"at {time}"))
        plain.job("logs", time + 1, plain.curve("loss", R(3), time))
    plain.job("logs", 12, plain.text("verdict", 0, "stale"))
    write_media("logs", "media")
    assert [x.read_text() for x in Path("media").rglob("*.txt")] == ["at 20"]


def by_tag(trials):
    return [sorted(points, key=lambda point: point[0]) for _, points in trials]


@st.composite
def attempt(draw):
    points = []
    for tag in draw(st.sets(st.sampled_from("abc"), min_size=1).map(sorted)):
        first, stride = draw(st.just(0) | st.integers(0, 30)), draw(st.sampled_from([1, 2, 5]))
        steps = [0] * draw(st.booleans()) + [*R(first, 999, stride)][: draw(st.integers(1, 35))]
        points += [(tag, step) for step in steps]
    order = draw(st.sampled_from(["by tag", "by step", "any"]))
    points = sorted(points, key=lambda x: x[1]) if order == "by step" else points
    points = draw(st.permutations(points)) if order == "any" else points
    marker = draw(st.none() | st.none() | st.just(0) | st.integers(0, 30))
    return points, marker, draw(st.sampled_from([{}, {"lr": 1}, {"lr": 2}, {"lr": 1, "wd": 1}]))


@settings(max_examples=150)
@given(st.lists(attempt(), min_size=1, max_size=5), st.integers(100, 3000), st.integers(0, 20))
def test_the_engine_agrees_with_the_plain_rule_wherever_windows_end(attempts, window, cut):
    attempts[0] = (*attempts[0][:2], {"lr": 1})
    trials = oracle.trials(write(attempts))
    later = [[x for x in points if x[1] >= cut] for points in by_tag(trials)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scan, "WINDOW", window)
        assert read() == by_tag(trials)
        table = read_trials("logs")
        if any(later):
            rewrite_logdir("logs", "copy", steps=slice(cut, None), overwrite=True)
            assert read(steps=slice(cut, None)) == read("copy") == list(filter(None, later))
    latest, *earlier = (row.dropna().to_dict() for _, row in table.filter(["lr", "wd"]).iterrows())
    assert [*earlier, latest] == [hparams for hparams, _ in trials]
