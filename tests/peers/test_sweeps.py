"""Sweeps that the frameworks wrote with their own loggers, compared with no options."""

import warnings
from importlib.util import find_spec

import pytest
from peers import sweeps

from tfevents_py import ResumeWarning, aggregate, read_scalars, read_trials

_NEEDED = "hydra", "keras", "lightning", "stable_baselines3", "transformers"
pytestmark = pytest.mark.skipif(not all(map(find_spec, _NEEDED)), reason="needs the frameworks")


def check(directory, setting, tag):
    frame = aggregate(directory, tags=tag)
    assert set(zip(frame[setting], frame["n"], strict=True)) == {(x, 2) for x in sweeps.RATES}


@pytest.mark.parametrize(
    ("name", "setting", "tag"),
    [
        ("lightning", "lr", "loss"),
        ("hydra", "optimizer.lr", "loss"),
        ("sb3", "lr", "train/learning_rate"),
        ("keras", "lr", "train/epoch_loss"),
    ],
)
def test_two_groups_of_two(tmp, name, setting, tag):
    getattr(sweeps, name)(tmp / "logs")
    check("logs", setting, tag)


def test_transformers_and_a_job_resumed_into_a_new_directory(tmp):
    sweeps.transformers(tmp / "logs", tmp / "resumed")
    check("logs", "learning_rate", "train/loss")
    # The two steps that were done twice may give the same values, which is worth no warning.
    with warnings.catch_warnings(action="ignore", category=ResumeWarning):
        steps, trials = read_scalars("resumed", tags="train/loss")["step"], read_trials("resumed")
    assert (steps.tolist(), len(trials)) == (list(range(1, 13)), 1)
