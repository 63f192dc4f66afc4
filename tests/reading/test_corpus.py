"""Real logs from many writers, against what an independent reader found in them."""

import json
import math
from collections import Counter

import numpy as np
import pytest
from support import plain

from tfevents_py import (
    DamageWarning,
    collect_events,
    read_hparams,
    read_scalars,
    read_trials,
    value,
)

pytestmark = pytest.mark.filterwarnings("ignore::tfevents_py.errors.TfeventsWarning")


@pytest.fixture(scope="module")
def expected(corpus):
    return json.loads((corpus / "expected.json").read_text())


def test_every_scalar_and_hparam(corpus, expected):
    assert len(expected) == 25
    for name, runs in expected.items():
        found = {run: {} for run in runs}
        for (run, tag), rows in read_scalars(corpus / name, resume="all").groupby(
            ["run", "tag"], observed=True
        ):
            finite = rows["value"][np.isfinite(rows["value"])]
            found[run][tag] = {
                "n": len(rows),
                "first_step": rows["step"].iloc[0],
                "last_step": rows["step"].iloc[-1],
                "sum": math.fsum(finite),
                "nonfinite": len(rows) - len(finite),
            }
        assert found == {run: facts["scalars"] for run, facts in runs.items()}, name
        recorded = read_hparams(corpus / name, hparams_from="records")
        assert recorded == {run: facts["hparams"] for run, facts in runs.items()}


def test_every_other_summary_decodes(corpus, expected):
    for name, runs in expected.items():
        table = collect_events(corpus / name, type="summary").query("plugin != 'scalars'")
        assert Counter(zip(table["run"], table["plugin"], table["tag"], strict=True)) == {
            (run, plugin, tag): count
            for run, facts in runs.items()
            for plugin, tags in facts["other"].items()
            for tag, count in tags.items()
        }, name
        for summary, plugin in zip(table["summary"], table["plugin"], strict=True):
            content = value(summary)
            if summary.image:
                assert content.shape[:2] == (summary.image.height, summary.image.width)
            elif summary.histo:
                assert content["count"].sum() == summary.histo.num
                assert (content["lower"] <= content["upper"]).all()
            elif plugin == "text":
                assert content.encode() == summary.tensor.strings[0]


def test_tensor_histograms_match_tensorboard(corpus):
    from tensorboard.util.tensor_util import make_ndarray

    path = corpus / "keras-callback/train"
    values = [x for event in plain.events(path) for x in event.summary.value]
    theirs = [
        make_ndarray(x.tensor) for x in values if x.metadata.plugin_data.plugin_name == "histograms"
    ]
    ours = value(
        collect_events(path, type="summary").query("plugin == 'histograms'")["summary"],
        as_list=True,
    )
    assert theirs
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("tf1-torn", "cut short"), ("tf1-bad-crc", "wrong checksum"), ("hf-lfs-pointers", "Git LFS")],
)
def test_real_damage_is_named(corpus, name, cause):
    with pytest.warns(DamageWarning, match=cause):
        read_scalars(corpus / name)


def test_sagemakers_placeholder_checksum_is_no_damage(corpus):
    assert read_scalars(corpus / "smdebug", on_damage="raise").empty
    assert collect_events(corpus / "smdebug", type="summary")["tag"].tolist() == ["loss/mul:0"]


@pytest.mark.parametrize(
    ("name", "count", "trial", "hparam", "metrics"),
    [
        ("keras-callback", 1, ".", None, ["train/epoch_loss", "validation/epoch_loss"]),
        (
            "keras-tuner",
            3,
            "12/execution0",
            "dropout",
            ["train/epoch_loss", "validation/epoch_loss"],
        ),
        (
            "torch-add-hparams",
            4,
            "n_step_dqn_test",
            "gamma",
            ["Reward", "final_average_100_reward"],
        ),
        ("lightning", 3, "version_1", "data/batch_size", ["accuracy"]),
        ("hf-trainer", 5, "Jun25_23-42-29_host", "learning_rate", ["train/epoch"]),
        ("ray-tune", 6, None, "alpha", ["ray/tune/score"]),
    ],
)
def test_hparams_join_their_curves(corpus, name, count, trial, hparam, metrics):
    table = read_trials(corpus / name).set_index("trial")
    assert len(table) == count
    row = table.loc[trial] if trial else table
    assert row[metrics + [hparam] * bool(hparam)].notna().to_numpy().all()
