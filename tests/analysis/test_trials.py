import math
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest

from tfevents_py import (
    Logdir,
    ResumeWarning,
    SelectionError,
    add_hparams,
    aggregate,
    list_tags,
    read_hparams,
    read_scalars,
    read_trials,
    to_wide,
)


def trial(name, hparams=None, **metrics):
    logdir = Logdir(f"logs/{name}")
    if hparams:
        logdir.log_hparams(hparams)
    for tag, values in metrics.items():
        logdir.log_series(range(len(values)), {tag: values})


def cells(column):
    return repr(read_trials("logs")[column].tolist())


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_columns_are_the_union_whichever_run_comes_first(names):
    trial(names[0], {"lr": 0.1}, loss=[1])
    trial(names[1], {"lr": 0.2, "gamma": 0.9}, loss=[2], acc=[3])
    table = read_trials("logs").set_index("trial").loc[list(names), ["lr", "gamma", "loss", "acc"]]
    np.testing.assert_array_equal(table, [[0.1, math.nan, 1, math.nan], [0.2, 0.9, 2, 3]])


def test_each_column_is_typed_and_a_mixed_one_keeps_each_type():
    trial("a", {"wd": 0.1, "amp": True, "workers": 1, "seed": 2**53 + 1, "layers": [8, 8]})
    trial("b", {"wd": None, "amp": np.bool_(False), "workers": 0, "layers": [4, 4]})
    trial("c", {"wd": "None", "amp": True, "workers": 2, "seed": 1, "layers": [2, 2]})
    assert cells("wd") == "[0.1, None, 'None']"
    assert cells("seed") == "[9007199254740993, <NA>, 1]"
    assert cells("layers") == "[(8, 8), (4, 4), (2, 2)]"
    assert read_trials("logs")[["amp", "workers"]].dtypes.tolist() == [bool, np.int64]


def test_stats_and_names_that_clash():
    trial("a", {"lr": 0.1, "trial": 7}, lr=[3, 4], loss=[2, 1, 5, math.nan], trial=[9])
    assert repr(read_trials("logs").to_dict("records")) == repr(
        [
            {
                "trial": "a",
                "lr": 0.1,
                "trial.hparam": 7,
                "loss": math.nan,
                "lr.last": 4.0,
                "trial.last": 9.0,
            }
        ]
    )
    table = read_trials("logs", metrics="lo*", stats=["min", "max"])
    assert table.iloc[0, 3:].to_dict() == {"loss.min": 1, "loss.max": 5}


def test_runs_belong_to_the_nearest_trial():
    trial("a", {"lr": 1})
    trial("a/deep/er", loss=[1])
    trial("a/inner", {"lr": 2}, loss=[2])
    trial("b/train", loss=[3])
    trial("b/other", loss=[4])
    table = read_trials("logs").set_index("trial").drop(columns="lr")
    assert table.stack().dropna().to_dict() == {
        ("a", "deep/er/loss"): 1,
        ("a/inner", "loss"): 2,
        ("b", "train/loss"): 3,
        ("b/other", "loss"): 4,
    }


def test_a_parent_adopts_timestamp_named_children_only_if_they_agree():
    for parent, rates in [("agree", (1, 1)), ("differ", (1, 2))]:
        trial(parent, loss=[5])
        for index, lr in enumerate(rates):
            trial(f"{parent}/170000000{index}.5", {"lr": lr, "run_name": str(index)}, final=[index])
    table = read_trials("logs").fillna({"lr": 0, "loss": 0, "final": -1})
    assert table[["trial", "lr", "final", "loss"]].values.tolist() == [
        ["agree", 1, 1, 5],
        ["differ", 0, -1, 5],
        ["differ/1700000000.5", 1, 0, 0],
        ["differ/1700000001.5", 2, 1, 0],
    ]
    assert read_hparams("logs")["agree"] == {}
    assert set(read_scalars("logs", tags="loss", where={"lr": 1})["run"]) == {"agree"}


def test_where():
    trial("a", {"n": 1, "opt": {"betas": [0.9, 0.99]}})
    trial("a/valid", loss=[1])
    trial("b", {"n": True}, loss=[2])
    trial("c", loss=[3])
    for where in ({"n": 1.0}, {"opt": {"betas": [0.9, 0.99]}}, lambda h: len(h["opt.betas"]) == 2):
        assert read_trials("logs", where=where)["trial"].tolist() == ["a"]
        assert read_scalars("logs", where=where)["run"].tolist() == ["a/valid"]
    with pytest.raises(SelectionError, match="`n` takes 1, True"):
        read_trials("logs", where={"n": 2})
    with pytest.raises(SelectionError, match="No trial has the hparam 'm'"):
        read_scalars("logs", where={"m": 2})


def test_a_wide_table_loses_nothing():
    logdir = Logdir("logs")
    logdir.log_series([-1, 2**31, 2**53 + 1, 2**53 + 1], step=[1, math.nan, math.inf, -math.inf])
    logdir.log_series([2**53], b=[5])
    wide = to_wide(read_scalars("logs"))
    assert list(wide) == ["run", "step", "b", "step.tag"]
    assert wide["step"].tolist() == [-1, 2**31, 2**53, 2**53 + 1, 2**53 + 1]
    assert repr(wide["step.tag"].tolist()) == "[1.0, nan, <NA>, inf, -inf]"


def test_a_million_points_are_the_same_long_and_wide():
    values = np.random.default_rng(0).random(1_000_000)
    trial("a", {"run": "x"}, loss=values)
    long = read_scalars("logs")
    np.testing.assert_array_equal(long["value"], values)
    np.testing.assert_array_equal(to_wide(long)["loss"].to_numpy(float), values)
    assert set(add_hparams(long, "logs")["run.hparam"]) == {"x"}


def test_workers_give_equal_tables(monkeypatch):
    for index in range(12):
        trial(index, {"lr": index % 3, "seed": index}, loss=np.arange(50) * index)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for read in (read_scalars, read_trials, aggregate):
            for where in (None, lambda h: h["lr"] > 0):
                spread = read("logs", where=where, executor=pool)
                pd.testing.assert_frame_equal(spread, read("logs", where=where))
        monkeypatch.chdir("logs")
        assert list_tags(".", executor=pool)["count"].tolist() == [1, 50] * 12


@pytest.mark.filterwarnings("ignore:These hparams are kept")
def test_results_of_an_attempt_with_other_hparams_are_left_out():
    logdir = Logdir("logs/a")
    logdir.log_hparams(lr=0.1)
    logdir.log_series([1, 2, 3], acc=0.99, test={"acc": 0.99})
    logdir.resume(0)
    logdir.log_hparams(lr=0.5)
    logdir.log_series([2, 3], acc=0.25)
    with pytest.warns(ResumeWarning):
        assert read_trials("logs", stats="max").values.tolist() == [["a", 0.5, 0.25]]
    with pytest.warns(ResumeWarning):
        assert aggregate("logs")["mean"].tolist() == [0.25, 0.25]
