"""No output harms an input, and a directory stays the one that it was."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import plain
from support.command import COMMAND, tfevents

from tfevents_py import InputError, Logdir, read_scalars, to_wide


@pytest.fixture(autouse=True)
def log():
    Logdir("logs/a").log_hparams(lr=0.1)
    Logdir("logs/a").log_event(loss=0.5, note="hi")
    return plain.event_files("logs/a")[0]


@pytest.mark.parametrize(
    ("command", "name"),
    [("export", "log.json"), ("aggregate", "log.csv"), ("plot", "log.png"), ("report", "log.html")],
)
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_output_never_replaces_the_log(log, command, name, link):
    shutil.copy(log, name)
    if link:
        link(name, f"other-{name}")
    result = tfevents(command, name, "-o", f"other-{name}" if link else name, "-f", status=1)
    assert "Won't replace" in result.stderr
    assert Path(name).read_bytes() == log.read_bytes()


@pytest.mark.parametrize(
    ("words", "made"),
    [
        (["export", "../logs", "--media", "."], "index.jsonl"),
        (["rewrite", "../logs", ".", "-f"], "a"),
        (["aggregate", "../logs", "-o", "./", "-f"], "all"),
    ],
)
def test_an_existing_directory_is_filled_in_place(monkeypatch, words, made):
    os.mkdir("out", 0o700)
    monkeypatch.chdir("out")
    before = os.stat(".")
    tfevents(*words)
    tfevents(*words, "-f")
    assert made in os.listdir(".")
    assert not [name for name in os.listdir(".") if name.startswith(".")]
    after = os.stat("../out")
    assert (after.st_ino, after.st_mode) == (before.st_ino, before.st_mode)


@pytest.mark.parametrize("target", ["logs/sweep/clean", "elsewhere/clean", "later"])
@pytest.mark.parametrize("words", [["rewrite", "logs"], ["aggregate", "logs", "-o"]])
def test_new_logs_never_land_where_a_link_of_the_source_leads(words, target):
    os.mkdir("elsewhere")
    os.symlink("../elsewhere", "logs/sweep")
    os.symlink("../later", "logs/soon")
    assert "lies inside the source" in tfevents(*words, target, status=1).stderr
    assert not os.path.exists(target)


def test_a_pipe_gets_utf_8_whatever_the_code_page():
    Logdir("greek").log_event({"λ": 1.0})
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, "export", "greek"], env=environment, capture_output=True)
    assert ".,λ,0,1.0" in done.stdout.decode()


def test_windows_leaves_a_tags_glob_alone():
    Path("loss.png").touch()
    program = """if True:
        import os, types, click.core, tfevents_py.cli
        click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
        tfevents_py.cli.main()"""
    words = [sys.executable, "-c", program, "export", "logs", "--tag", "loss*"]
    assert b"a,loss,0,0.5" in subprocess.run(words, capture_output=True).stdout


def test_odd_hparams_reach_parquet_and_a_plot():
    for number in (1, 2, 3):
        logdir = Logdir(f"odd/{number}")
        logdir.log_hparams(path="caf\udce9", size=10**400 * number)
        logdir.log_event(loss=1.0)
    tfevents("export", "odd", "--hparams", "-o", "odd.parquet")
    assert set(pd.read_parquet("odd.parquet")["path"]) == {"caf\\udce9"}
    tfevents("plot", "odd", "--color", "size", "-o", "odd.png")
    assert Path("odd.png").read_bytes().startswith(b"\x89PNG")


def test_a_wide_table_that_would_be_nearly_empty_is_refused():
    columns = {f"tag{number}": number for number in range(20_000)}
    frame = pd.DataFrame({"run": ".", "tag": list(columns), "step": columns.values(), "value": 1.0})
    with pytest.raises(InputError, match="share so few steps"):
        to_wide(frame)
    assert to_wide(read_scalars("logs")).shape == (1, 3)
