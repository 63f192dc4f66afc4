import json
import math
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
from support import plain
from support.command import COMMAND, in_terminal, tfevents

from tfevents_py import Logdir, log_event, log_series, read_hparams
from tfevents_py.cli import main


@pytest.fixture
def sweep():
    for index, loss in enumerate([0.3, math.nan, 0.1, 0.2]):
        logdir = Logdir(f"logs/run{index}")
        constants = {f"constant_{number}": number for number in range(20)}
        logdir.log_hparams(constants, opt=["adam", "sgd"][index // 2], seed=index % 2)
        logdir.log_series([0, 10], valid={"loss": [1, loss]})


def rows(*args):
    return json.loads(tfevents(*args, "--format", "json").stdout)


@pytest.mark.parametrize("name", main.list_commands(None))
def test_help_shows_an_example(name):
    assert f"  tfevents {name} " in tfevents(name, "--help").stdout
    assert f"  tfevents {name} " in tfevents("--help").stdout


def test_help_loads_no_pandas():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "click" in result.stderr
    assert not {"pandas", "numpy"} & set(result.stderr.split())


def test_ls():
    log_series([5, -2, 9], loss=1)
    log_event(note="hi")
    plain.write("logs/empty", [plain.version()])
    assert tfevents("ls", "logs").stdout.splitlines() == [
        "run    tag   kind     count  min_step  max_step",
        ".      loss  scalars      3        -2         9",
        ".      note  text         1         0         0",
        "empty                     0         -         -",
    ]


@pytest.mark.usefixtures("sweep")
def test_the_leaderboard_sorts_nan_last_and_filters():
    def order(*options):
        return "".join(row["trial"][-1] for row in rows("trials", "logs", *options))

    assert order("--sort", "valid/loss") == "2301"
    assert order("--sort", "valid/loss", "--descending") == "0321"
    assert order("--where", "opt=sgd", "--where", "seed=1", "--jobs", "2") == "3"


@pytest.mark.usefixtures("sweep")
def test_the_leaderboard_fits_a_terminal_and_leads_with_what_differs():
    lines = in_terminal("trials", "logs", columns=50).splitlines()
    assert lines[0].split() == ["trial", "opt", "seed", "valid/loss", "constant_0"]
    assert lines[-1].startswith("19 more columns")
    assert max(map(len, lines)) <= 50


@pytest.mark.parametrize("args", [["ls"], ["trials"], ["export"], ["export", "--tag", "typo"]])
def test_control_characters_never_reach_a_terminal(args):
    log_event({"r\x1b[2J": {"t\x1b]0;x\x07\x9b\u202e": 1}})
    shown = in_terminal(*args, "logs")
    assert r"t\x1b]0;x\x07\x9b\u202e" in shown
    assert shown.replace("\n", "").isprintable()


@pytest.mark.usefixtures("sweep")
@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("ls nowhere", "no file or directory 'nowhere'"),
        ("trials logs --sort los", "'valid/loss'"),
        ("trials logs --where opt=adamw", "`opt` takes 'adam', 'sgd'"),
        ("export logs -o out.txt", ".csv"),
        ("export logs -o logs/run0/../../logs.csv/../out.doc", ".parquet"),
        ("plot logs --tag los -o a.png", "'loss'"),
        ("plot logs --color opp -o a.png", "'opt'"),
        ("plot logs --smooth 1 -o a.png", "`smooth`"),
        ("plot logs -o a.gif", ".svg"),
        ("aggregate logs --ops avg", "'avg'"),
        ("aggregate logs --where opt=sgd -o logs/run0 --overwrite", "inside the source"),
        ("aggregate logs/run0 -o logs --overwrite", "holds the input"),
        ("aggregate logs/run0 -o logs/run2 --overwrite", "does not look like"),
        ("export logs -o s3://id:secret@bucket/out", "Error: An output must be a local path."),
        ("tail logs --interval nan", "`interval`"),
        ("tail nowhere", "nowhere"),
        ("ls nosuchscheme://bucket", "nosuchscheme://"),
    ],
)
def test_a_mistake_is_one_message(tmp, args, message):
    result = tfevents(*args.split(), status=1)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert result.stderr.startswith("Error: ")
    assert message in result.stderr
    assert [path.name for path in tmp.iterdir()] == ["logs"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "pip install '.[excel]'" in tfevents("export", ".", "-o", "a.xlsx", status=1).stderr


@pytest.mark.usefixtures("sweep")
@pytest.mark.parametrize(
    ("suffix", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_plots_are_written(suffix, magic):
    tfevents("plot", "logs", "--tag", "valid/loss", "--color", "opt", "--log", "-o", f"a.{suffix}")
    tfevents("aggregate", "logs", "-o", f"b.{suffix}")
    assert all(Path(f"{name}.{suffix}").read_bytes().startswith(magic) for name in "ab")


@pytest.mark.usefixtures("sweep")
def test_aggregate_to_the_screen_and_to_logs():
    last = rows("aggregate", "logs", "--by", "opt", "--ops", "min,max")[-1]
    assert last == {"opt": "sgd", "tag": "valid/loss", "step": 10, "n": 2, "min": 0.1, "max": 0.2}
    assert rows("aggregate", "logs", "--by", "")[0]["n"] == 4
    for flags in ([], ["--overwrite"]):
        tfevents("aggregate", "logs", "--by", "opt", "-o", "reduced", *flags)
    assert read_hparams("reduced")["opt=sgd"] == {"opt": "sgd"}
    assert [x for _, _, x in plain.points("reduced/opt=sgd/mean")] == pytest.approx([1, 0.15])


def test_a_closed_pipe_ends_quietly():
    log_series(range(100_000), a=1)
    with subprocess.Popen([*COMMAND, "export", "logs"], stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline().startswith(b"run,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_tail_prints_new_points_until_ctrl_c():
    log_series(range(5), a=0.5)
    command = [*COMMAND, "tail", "logs", "-n", "1", "--interval", "0.02"]

    def interruptible():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stdout=PIPE, stderr=PIPE, text=True, preexec_fn=interruptible
    ) as tail:
        try:
            assert tail.stdout.readline().split()[1:] == [".", "a", "step", "4", "0.5"]
            log_event(new={"b\x1b": 2})
            assert tail.stdout.readline().split()[1:] == ["new", r"b\x1b", "step", "0", "2"]
        finally:
            tail.send_signal(signal.SIGINT)
        assert (tail.communicate(), tail.returncode) == (("", ""), 130)


def test_long_names_keep_the_part_that_differs():
    for seed in (1, 2):
        Logdir(f"logs/{'a_long_experiment_' * 3}seed{seed}_{'2027-01-02_' * 4}").log_hparams(
            {f"setting{number}": seed for number in range(9)}
        )
    lines = in_terminal("trials", "logs").splitlines()
    assert [line.split()[0] for line in lines[1:3]] == ["…seed1…", "…seed2…"]
