"""Calls that work in R's tfevents, and so must here."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import plain

from tfevents_py import (
    IncompatibleSizeError,
    InputError,
    collect_events,
    log_event,
    read_scalars,
    summary_audio,
    summary_histogram,
    summary_image,
    summary_scalar,
    summary_text,
    value,
)


def points():
    return read_scalars("logs")[["run", "tag", "step", "value"]].values.tolist()


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ({"width": 300, "height": 200}, (200, 300)),
        ({"width": 29, "height": 57}, (57, 29)),
        ({"width": 113}, (100, 113)),
    ],
)
def test_a_figure_is_drawn_at_the_size_asked_for(size, shape):
    figure = Figure(figsize=(2, 1), dpi=100, facecolor="red")
    pixels = value(summary_image(figure, **size))
    assert pixels.shape[:2] == shape
    assert (pixels[..., :3] == (255, 0, 0)).all()
    assert figure.get_size_inches().tolist() == [2, 1]


def test_a_list_of_tagged_summaries_is_logged_in_the_run_that_names_it():
    both = [summary_scalar(1, tag="a"), summary_scalar(2, tag="b")]
    log_event([*both, {"c": 3}], train=both)
    assert points() == [
        [".", "a", 0, 1],
        [".", "b", 0, 2],
        [".", "c", 0, 3],
        ["train", "a", 0, 1],
        ["train", "b", 0, 2],
    ]


def test_scalars_are_vectorised_over_tags():
    log_event(summary_scalar(np.array([1, 2]), tag=["a", "b"]), summary_scalar(5, tag=("c", "d")))
    assert plain.points("logs") == [("a", 0, 1), ("b", 0, 2), ("c", 0, 5), ("d", 0, 5)]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: summary_scalar([1, 2, 3], tag=["a", "b"]), IncompatibleSizeError, "`tag`"),
        (lambda: summary_scalar([1, 2], tag=["a"]), InputError, "Can't log `a`"),
        (lambda: summary_scalar([1, 2], tag="a"), InputError, "Can't log `a`"),
        (lambda: log_event([summary_scalar(1)]), InputError, "must have a tag"),
        (lambda: log_event([1, 2]), InputError, "must have a tag"),
        (lambda: log_event([summary_scalar(1, tag="a")] * 2), InputError, "twice"),
        (lambda: log_event(a=[]), InputError, "Can't log `a`"),
        (lambda: summary_image(Figure(), width=0), InputError, "must be positive"),
        (lambda: summary_histogram([1], buckets=-1), InputError, "`buckets`"),
    ],
)
def test_their_misuse_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_list_of_one_number_is_a_scalar():
    log_event(a=[0.5], b=summary_scalar((2,)))
    assert points() == [[".", "a", 0, 0.5], [".", "b", 0, 2]]


def test_no_buckets_give_an_empty_histogram():
    log_event(h=summary_histogram([1, 2], buckets=0))
    table = value(collect_events(type="summary")["summary"])
    assert (list(table), len(table)) == (["lower", "upper", "count"], 0)
    assert plain.events("logs")[1].summary.value[0].histo.num == 2


@pytest.mark.parametrize(
    ("function", "simpler"),
    [(summary_text, "hi"), (summary_audio, np.zeros(4)), (summary_histogram, [1, 2])],
)
def test_users_can_teach_each_summary_a_type(function, simpler):
    class Mine:
        pass

    function.register(Mine, lambda x, **options: function(simpler, **options))
    assert function(Mine(), tag="a") == function(simpler, tag="a")


def test_users_can_teach_value_a_type():
    class Mine:
        pass

    value.register(Mine, lambda x, as_list=False: "mine")
    assert (value(x=Mine()), value(summary_scalar(1))) == ("mine", 1)
