"""Hparams from config files, texts and names."""

import argparse
import collections
import json
import os
import pathlib
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import plain
from support.command import tfevents

from tfevents_py import (
    InputError,
    TfeventsWarning,
    add_hparams,
    follow_scalars,
    read_hparams,
    read_scalars,
    read_trials,
    rewrite_logdir,
)
from tfevents_py.core.reading.sources.plain_yaml import read_yaml


def run(directory, *events, begun=100, steps=range(4), value=1.0):
    plain.job(f"logs/{directory}", begun, *events, plain.curve("loss", steps, value))


def save(path, content):
    Path("logs", path).parent.mkdir(parents=True, exist_ok=True)
    Path("logs", path).write_bytes(content if isinstance(content, bytes) else content.encode())


def table(logdir="logs", **options):
    frame = read_trials(logdir, **options).set_index("trial").drop(columns="loss")
    return {name: row.dropna().to_dict() for name, row in frame.iterrows()}


CLEAN = {"lr": 0.0001, "opt.name": "adam", "layers": (8, 16), "amp": True}
YAML = "lr: 1e-4\nopt:\n  name: adam\nlayers: [8, 16]\namp: true\n"
JSON = '{"lr": 1e-4,\n"opt": {"name": "adam"}, "layers": [8, 16], "amp": true}\n'
TOML = 'lr = 1e-4\nlayers = [8, 16]\namp = true\n[opt]\nname = "adam"\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hparams.yaml", YAML),
        (".hydra/config.yaml", YAML),
        ("opt.yml", "base: &b {lr: 1.0e-4, amp: no}\n---\n" + YAML),
        ("args.yaml", "<<: {lr: 0.0001, amp: no}\n" + YAML.partition("\n")[2]),
        ("params.json", JSON),
        ("Config.JSON", JSON),
        ("config.toml", TOML),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_config_file_as_people_save_it(name, text, encoding, newline):
    run("a")
    save(f"a/{name}", text.replace("\n", newline).encode(encoding))
    assert read_hparams("logs") == {"a": CLEAN}


@pytest.mark.parametrize("name", ["config.yaml", "config.json", "config.toml"])
@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf\r\n"])
def test_an_empty_file_gives_nothing(name, content):
    run("a")
    save(f"a/{name}", content)
    assert table() == {"a": {}}


def test_python_tags_give_their_plain_data_and_run_nothing():
    config = collections.OrderedDict(
        size=(8, 16),
        inner=argparse.Namespace(seed=np.int64(3), lr=np.float32(0.5)),
        path=pathlib.PurePosixPath("/data/a"),
        act=collections.Counter,
        later="${opt.lr}",
        number="1",
    )
    run("a")
    save("a/hparams.yaml", yaml.dump(config))
    save("a/args.yaml", "x: !!python/object/apply:os.mkdir [made]\nme: &me {again: *me}")
    assert read_hparams("logs")["a"] == {
        "size": (8, 16),
        "inner.seed": 3,
        "inner.lr": 0.5,
        "path": "/data/a",
        "act": "collections.Counter",
        "later": "${opt.lr}",
        "number": "1",
        "x": "made",
        "me.again": None,
    }
    assert not os.path.exists("made")


_WORDS = st.text("abc XYZ:#'-é", max_size=6) | st.sampled_from(["yes", "1", "1.5", "null", "[1]"])
_PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | _WORDS


@given(st.recursive(_PLAIN, lambda x: st.lists(x, max_size=3) | st.dictionaries(_WORDS, x)))
def test_what_pyyaml_writes_reads_back(data):
    assert read_yaml(yaml.safe_dump({"x": data}).encode()) == {"x": data}


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.yaml", "password: hunter2: [\n", "line 1"),
        ("config.yaml", BOMB, "100,000 values"),
        ("config.yaml", "a: " + "[" * 500_000, "nest"),
        ("config.yaml", "a: 1\n" * 300_000, "1 MiB"),
        ("config.yaml", "a: café".encode("cp1252"), "UTF-8"),
        ("config.json", "[" * 500_000, "recursion"),
        ("config.json", "[1]", "no mapping"),
        ("config.toml", "a = ", "Invalid"),
    ],
    ids=range(8),
)
def test_a_broken_file_costs_one_warning(name, content, cause):
    run("sweep/a")
    run("sweep/b")
    save(f"sweep/{name}", content)
    save("sweep/a/args.json", '{"lr": 1}')
    assert len(read_scalars("logs")) == 8
    with pytest.warns(TfeventsWarning, match=f"sweep/{name}.*{cause}") as caught:
        assert table() == {"sweep/a": {"lr": 1}, "sweep/b": {}}
    assert len(caught) == 1
    assert "hunter2" not in str(caught[0].message)


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        ("args/text_summary", JSON),
        ("Config", f"```json\n{JSON}```"),
        ("hparams", "|a|b|\n|-|-|\n|lr|1e-4|\n|opt.name|adam|\n|layers|[8, 16]|\n|amp|True|"),
        (
            "Hyperparameters",
            "\tlr:\t0.0001\n\topt:\t\n\t  name:\tadam\n\tlayers:\t(8, 16)\n\tamp:\tTrue",
        ),
    ],
)
def test_a_text(tag, text):
    run("a", plain.text(tag, 0, text), plain.text("notes", 0, '{"not": 1}'))
    run("b", plain.text(tag, 0, "We tried: a lot."))
    assert read_hparams("logs") == {"a": CLEAN, "b": {}}
    assert table() == {"a": CLEAN, "b": {}}
    assert table(hparams_from="records") == {"a": {}, "b": {}}


def test_secrets_in_any_source_are_hidden():
    run("token=abc", plain.text("args", 0, '{"hub_token": "x"}'))
    save("token=abc/config.yaml", "db: {password: x}")
    assert set(table()["token=abc"].values()) == {"<hidden>"}


def test_which_source_wins():
    save("top/config.yaml", "a: top\nb: top\nc: top\nd: top\ne: top")
    save("top/d=name,e=name/config.yaml", "b: file\nc: file")
    run("top/d=name,e=name", plain.text("args", 0, '{"c": "text", "d": "text"}'))
    run("top/e=name", plain.hparams({"e": "record"}))
    save("top/e=name/config.yaml", "a: ignored")
    run("top/e=0.1_rounded")
    save("top/e=0.1_rounded/params.json", '{"e": 0.12345}')
    top = dict.fromkeys("abcde", "top")
    assert table(sources=True) == {
        "top/d=name,e=name": {"a": "top", "b": "file", "c": "text", "d": "name", "e": "name"}
        | {"hparams_from": "name, text, config.yaml"},
        "top/e=name": top | {"e": "record", "hparams_from": "records, name, config.yaml"},
        "top/e=0.1_rounded": top | {"e": 0.12345, "hparams_from": "params.json, config.yaml"},
    }


def test_a_config_at_the_top_counts_only_for_a_single_trial():
    save("config.yaml", "lr: 0.1")
    run("a/train")
    assert read_trials("logs")["lr"].tolist() == [0.1]
    run("b/train")
    assert "lr" not in read_trials("logs")
    assert "lr" not in read_trials("logs", runs="a/train")


def test_a_text_above_the_trials_describes_them_and_is_none():
    plain.job("logs", 50, plain.text("config", 0, '{"model": "big"}'))
    run("seed=1")
    run("seed=2")
    assert table() == {f"seed={x}": {"model": "big", "seed": x} for x in (1, 2)}
    assert len(read_scalars("logs", where={"model": "big"})) == 8
    with ProcessPoolExecutor(2) as pool:
        assert table(executor=pool) == table()


def test_yolos_first_trial_is_no_split():
    for name, size in ("train", 320), ("train2", 640):
        run(name)
        save(f"{name}/args.yaml", f"imgsz: {size}")
    assert table() == {"train": {"imgsz": 320}, "train2": {"imgsz": 640}}


def test_two_jobs_with_different_texts_in_one_directory_are_two_trials():
    run("a", plain.text("args", 0, '{"lr": 0.1}'), value=1.0)
    run("a", plain.text("args", 0, '{"lr": 0.5}'), value=2.0, begun=200)
    save("a/config.json", '{"width": 8}')
    frame = read_trials("logs").fillna(0)
    assert frame[["lr", "width", "loss"]].to_numpy().tolist() == [[0.5, 8, 2], [0.1, 0, 1]]


def test_a_text_that_is_kept_up_to_date_cuts_nothing():
    texts = [plain.text("config", step, json.dumps({"stage": step})) for step in (0, 3)]
    plain.job("logs", 100, texts[0], plain.curve("loss", range(4), 1.0), texts[1])
    assert table() == {".": {"stage": 0}}


@pytest.mark.parametrize("options", [{}, {"where": "lr>0"}, {"runs": "v0"}, {"executor": 2}])
def test_a_job_that_goes_on_beside_an_equal_config_is_one_trial(options):
    for name, begun, steps, config in (
        ("v0", 100, range(10), "lr: 0.1\nmax_epochs: 1\nckpt_path: null"),
        ("v1", 200, range(10, 20), "lr: 0.1\nmax_epochs: 2\nckpt_path: v0/last.ckpt"),
        ("v2", 300, range(20, 30), "lr: -1.0\nmax_epochs: 3"),
    ):
        run(name, begun=begun, steps=steps)
        save(f"{name}/hparams.yaml", config)
    with ProcessPoolExecutor(2) as pool:
        options |= {"executor": pool} if "executor" in options else {}
        row = read_trials("logs", stats=["count", "last"], **options).iloc[0]
    assert (row["trial"], row["loss.count"], row["max_epochs"]) == ("v0", 20, 2)
    assert row["ckpt_path"] is None


def test_a_pattern_or_a_function_adds_and_overrides():
    run("ppo_lstm_007", plain.hparams({"algo": "old", "lr": 0.5}))
    run("a2c_2")
    run("odd")
    with pytest.warns(TfeventsWarning, match="doesn't fit 1 trials: 'odd'"):
        assert table(hparams_from="{algo}_{seed}") == {
            "a2c_2": {"algo": "a2c", "seed": 2},
            "odd": {},
            "ppo_lstm_007": {"algo": "ppo_lstm", "seed": "007", "lr": 0.5},
        }
    assert table(hparams_from=lambda name: {"n": len(name)})["odd"] == {"n": 3}
    for bad in "record", "{a}{b}", 3, len:
        with pytest.raises(InputError, match="`hparams_from`"):
            table(hparams_from=bad)


def test_they_work_wherever_hparams_do():
    for lr in 1, 2:
        run(f"a{lr}", plain.text("args", 0, '{"bs": 8}'), plain.scalar("acc", 0, 1), value=lr)
        save(f"a{lr}/config.yaml", f"lr: {lr}")
    expected = {f"a{lr}": {"bs": 8, "lr": lr, "acc": 1} for lr in (1, 2)}
    url = "zip://::" + shutil.make_archive("logs", "zip", "logs")
    assert table(url) == expected
    frame = add_hparams(read_scalars("logs", tags="loss"), "logs")
    assert frame["lr"].tolist() == frame["value"].tolist()
    assert set(next(follow_scalars("logs", where="lr>1"))["run"]) == {"a2"}
    with pytest.warns(TfeventsWarning, match="no metrics"):
        assert next(follow_scalars("logs", where="loss>0")).empty
    assert ",8,2\n" in tfevents("export", "logs", "--hparams").stdout
    rewrite_logdir("logs", "copy", tags="loss", where={"lr": 2})
    assert table("copy") == {"a2": {"bs": 8, "lr": 2}}
    refused = tfevents("report", "logs", "-o", "logs/a1/config.yaml", "-f", status=1)
    assert "Won't replace" in refused.stderr


def test_several_logdirs():
    for name in "x/lr=1", "x/lr=2", "y/a":
        run(name)
    save("y/config.yaml", "lr: 3")
    assert table(["logs/x/lr=2", "logs/x/lr=1"]) == {"lr=1": {"lr": 1}, "lr=2": {"lr": 2}}
    assert list(table(["logs/x", "logs/y", "logs/x/lr=1"])) == ["x/lr=1", "x/lr=2", "y/a"]
    assert table("logs/x/lr=1") == {".": {"lr": 1}}
    assert "y/a,3," in tfevents("trials", "logs/x", "logs/y", "--format", "csv").stdout


def test_real_sweeps(corpus):
    zoo = read_trials(corpus.parent / "experiments/rl-zoo")
    assert zoo["learning_rate"].tolist() == [0.0003] * 3
    assert zoo["schedule"].tolist() == ["const", "lin", "exp"]
    warned = tfevents("aggregate", corpus.parent / "experiments/rl-zoo").stderr
    assert "Every trial is alone" in warned
    clean = read_trials(corpus.parent / "experiments/cleanrl")
    columns = clean[["seed", "input_ascend", "anneal_lr", "target_kl"]]
    assert columns.to_numpy().tolist() == [[982, 80, True, None], [983, 150, True, None]]
