"""Figures fit for a paper."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import plain
from support.command import tfevents

from tfevents_py import (
    Logdir,
    TfeventsWarning,
    add_hparams,
    aggregate,
    plot_aggregate,
    plot_scalars,
    read_scalars,
)


@pytest.fixture
def sweep():
    for lr in 1, 2:
        for seed in 1, 2:
            logdir = Logdir(f"logs/{lr}-{seed}")
            logdir.log_hparams(lr=lr, seed=seed)
            curves = {"train": {"loss": [lr, 0.6]}, "ood": {"loss": 3}, "valid": {"loss": 9 * seed}}
            logdir.log_series([1, 10], curves, epoch=[0.5, 5])


@pytest.mark.usefixtures("sweep")
def test_a_trials_runs_share_its_colour_and_differ_in_dashes():
    figure = plot_scalars(add_hparams(read_scalars("logs", tags="loss"), "logs"), color="lr")
    looks = {(str(x.get_color()), x.get_linestyle()) for x in figure.axes[0].lines}
    assert (len(looks), len({color for color, _ in looks})) == (6, 2)
    assert [x.get_text() for x in figure.legends[0].texts] == ["1", "2", "ood", "train", "valid"]


@pytest.mark.usefixtures("sweep")
@pytest.mark.parametrize("x", ["step", "time", "epoch"])
def test_the_function_and_the_command_draw_the_same(x):
    tfevents("plot", "logs", "--color", "lr", "-x", x, "--log-x", "--smooth", 0.5, "-o", "a.png")
    frame = add_hparams(read_scalars("logs"), "logs")
    plot_scalars(frame, color="lr", x=x, log_x=True, smooth=0.5).savefig("b.png", dpi=200)
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


def test_time_counts_from_the_trials_start_without_pauses():
    plain.job("logs/train", 100, plain.curve("x", [0, 1], 1), pace=2)
    plain.job("logs/valid", 103, plain.curve("y", [1], 1), pace=1)
    plain.job("logs/train", 900, plain.curve("x", [2], 1), pace=2)
    figure = plot_scalars(read_scalars("logs").query("step > 0"), x="time")
    assert [axes.lines[0].get_xdata().tolist() for axes in figure.axes] == [[4, 6], [4]]


@pytest.mark.usefixtures("sweep")
def test_several_tags_in_an_axes_of_the_users():
    left, right = (figure := Figure()).subplots(1, 2)
    assert plot_aggregate(aggregate("logs", tags="loss"), ax=right) is figure
    assert (len(left.lines), len(right.lines)) == (0, 6)
    assert len({line.get_linestyle() for line in right.lines}) == 3
    (only,) = plot_scalars(read_scalars("logs"), one_panel=True).axes
    assert len(only.lines) == 16


@pytest.mark.usefixtures("sweep")
def test_panels_of_one_tag_share_their_y_axis():
    panels = {x.get_ylabel(): x.get_ylim() for x in plot_aggregate(aggregate("logs")).axes}
    assert panels["train/loss"] == panels["valid/loss"] != panels["epoch"]


@pytest.mark.usefixtures("sweep")
def test_an_hparam_may_stand_anywhere_and_a_column_be_added():
    frame = aggregate("logs", tags="train/loss").assign(upper=[1.0, 2, 3, 4])
    figure = plot_aggregate(frame[[*frame.columns[1:], "lr"]])
    assert [line.get_ydata().tolist() for line in figure.axes[0].lines] == [[1, 0.6], [2, 0.6]]


def test_of_too_many_tags_the_likeliest_are_drawn():
    Logdir("logs").log_event({f"a/layer{n}": 1 for n in range(9)}, z_loss=1, zz_accuracy=1)
    with pytest.warns(TfeventsWarning, match="no room for 3 tags: 'a/layer6', 'a/layer7'"):
        figure = plot_scalars(read_scalars("logs"), one_panel=True)
    assert [x.get_text() for x in figure.legends[0].texts][-2:] == ["z_loss", "zz_accuracy"]


def test_letters_that_no_font_has_are_one_warning():
    Logdir("logs/\U00030edd").log_event({"\U00030ede": 1})
    Logdir("logs/λ").log_event({"\U00030ede": 1})
    with pytest.warns(TfeventsWarning, match="Noto") as caught:
        plot_scalars(read_scalars("logs")).savefig("a.png")
    assert sum("font" in str(x.message) for x in caught) == 1


@pytest.mark.filterwarnings("error:Glyph")
def test_a_letter_that_the_default_font_lacks_comes_from_another():
    # DejaVu Sans has no hiragana "no", but the STIX fonts that come with matplotlib do.
    Logdir("logs").log_event({"の": 1})
    figure = plot_scalars(read_scalars("logs"))
    figure.savefig("a.png")
    assert figure.axes[0].get_ylabel() == "の"


@pytest.mark.parametrize(("low", "high"), [(0.6, 0.9), (0.3, 20)])
def test_a_short_log_axis_has_plain_labels_and_a_pdf_real_fonts(low, high):
    Logdir("logs").log_series(range(9), x=np.linspace(low, high, 9))
    figure = plot_scalars(read_scalars("logs"), log=True)
    figure.savefig("a.pdf")
    assert b"/Type3" not in Path("a.pdf").read_bytes()
    labels = [float(x.get_text()) for x in figure.axes[0].get_yticklabels()]
    assert sum(low <= x <= high for x in labels) >= 3
