import io
import math

import numpy as np
import pytest

from tfevents_py import (
    InputError,
    Logdir,
    TfeventsWarning,
    add_hparams,
    aggregate,
    log_series,
    plot_aggregate,
    plot_scalars,
    read_scalars,
)


@pytest.fixture
def sweep():
    for index, lr in enumerate([0.1, 0.1, 0.02, 0.02]):
        logdir = Logdir(f"logs/{index}")
        logdir.log_hparams(lr=lr, seed=index)
        logdir.log_series([0, 1], loss=[index + 1, 2 * index + 1], acc=1)


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


@pytest.mark.usefixtures("sweep")
def test_curves_take_the_colour_of_their_hparam():
    figure = plot_scalars(add_hparams(read_scalars("logs"), "logs"), color="lr", log=True)
    assert [(axes.get_ylabel(), axes.get_yscale()) for axes in figure.axes] == [
        ("acc", "log"),
        ("loss", "log"),
    ]
    assert legend(figure) == ["0.02", "0.1"]
    low, high = (handle.get_color() for handle in figure.legends[0].legend_handles)
    drawn = {line.get_ydata()[0]: line.get_color() for line in figure.axes[1].lines}
    assert drawn == {1: high, 2: high, 3: low, 4: low}
    with pytest.raises(InputError, match="add_hparams"):
        plot_scalars(read_scalars("logs"), color="lr")


@pytest.mark.usefixtures("sweep")
def test_the_band_is_the_spread():
    figure = plot_aggregate(aggregate("logs", tags="loss", ops=["mean", "sem"]))
    assert legend(figure) == ["lr=0.02", "lr=0.1"]
    assert figure.axes[0].lines[1].get_ydata().tolist() == [1.5, 2]
    corners = np.unique(figure.axes[0].collections[1].get_paths()[0].vertices.round(9), axis=0)
    assert corners.tolist() == [[0, 1], [0, 2], [1, 1], [1, 3]]


def test_smoothing_is_tensorboards_and_keeps_gaps():
    log_series(range(3), a=[1, math.nan, 4])
    with pytest.warns(TfeventsWarning, match="1 points"):
        _, smooth = plot_scalars(read_scalars("logs"), smooth=0.5).axes[0].lines
    np.testing.assert_allclose(smooth.get_ydata(), [1, math.nan, (0.5 * 1 + 4) / 1.5])
    assert smooth.get_markevery() == [0, 2]


def test_names_stay_text():
    log_series([0], {r"_cost $\x$": {"$a_{$\x1b": 1}})
    figure = plot_scalars(read_scalars("logs"), log=True)
    figure.savefig(io.BytesIO(), format="svg")
    assert (legend(figure), figure.axes[0].get_ylabel()) == ([r"_cost $\x$"], r"$a_{$\x1b")
