import os
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner
from support import plain

import tfevents_py
from tfevents_py import cli, reducer


def tfevents(*args):
    return CliRunner().invoke(cli.main, ["reduce", *args])


def test_the_default_is_the_mean_in_silence(seeds, capfd, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["tb-reducer", *seeds, "-o", "o"])
    assert reducer.main() == 0
    assert capfd.readouterr() == ("", "")
    assert plain.points("o-mean") == [("loss", 0, 2), ("loss", 5, 20)]


def test_every_flag_reaches_the_library(write_run):
    write_run("a", x=[(0, 9), (0, 1), (1, 2), (2, 9)], y=[(0, 9)])
    write_run("b", x=[(0, 3), (1, 6)])
    write_run("c", x=[(0, 5)])
    write_run("o-sum", old=[(0, 9)])
    flags = "-f --lax-tags --lax-steps --handle-dup-steps keep-last --min-runs-per-step 2"
    result = tfevents("a", "b", "c", "-o=o", "-r=sum, ptp", *flags.split())
    assert (result.exit_code, result.output) == (0, "")
    assert plain.points("o-sum") == [("x", 0, 9), ("x", 1, 8)]
    assert plain.points("o-ptp")[0] == ("x", 0, 4)


@pytest.mark.parametrize(
    "out", ["o.csv", "o.CSV", "o.json", "o.xlsx", "o.csv.gz", "o.json.bz2", "o.csv.tar.xz"]
)
def test_every_data_suffix_gives_a_file(seeds, out):
    reducer.main([*seeds, "-o", out])
    if "json" in out:
        table = pd.read_json(out)
    else:
        table = (pd.read_excel if "xlsx" in out else pd.read_csv)(out, header=[0, 1], index_col=0)
    assert table.iloc[:, 0].to_dict() == {0: 2, 5: 20}


@pytest.mark.parametrize(("out", "made"), [("o.csv/", "o.csv/mean"), ("o.gz", "o.gz-mean")])
def test_any_other_name_is_a_prefix(seeds, out, made):
    reducer.main([*seeds, "-o", out])
    assert os.path.isdir(made)


def test_verbose_reports_each_stage(seeds):
    result = tfevents(*seeds, "-o", "o", "-r", "mean,std", "--verbose")
    assert result.stdout.splitlines() == [
        "Loaded 3 TensorBoard runs with 1 scalars and 2 steps each",
        "Reduced 1 scalars with 2 operations: (mean, std)",
        "Created new TensorBoard event files in",
        *("- o-mean+std", "- o-mean-std", "- o-mean"),
    ]
    assert result.stderr.startswith("\rLoading runs:   0%|")
    for phrase in (
        "\rReading tags:   0%|",
        "mean-std reduction to disk...",
        "mean reduction to disk:",
    ):
        assert phrase in result.stderr


@pytest.mark.parametrize("flag", ["-v", "--version"])
def test_the_version_is_ours(flag, capsys):
    with pytest.raises(SystemExit) as caught:
        reducer.main([flag])
    assert (caught.value.code, reducer.__version__) == (0, tfevents_py.__version__)
    assert capsys.readouterr().out == f"TensorBoard Reducer v{tfevents_py.__version__}\n"


@pytest.mark.parametrize("argv", [["a"], ["-o", "o"], ["a", "-o", "o", "--handle-dup-steps", "x"]])
def test_bad_usage_exits_with_2(argv, capsys):
    with pytest.raises(SystemExit) as caught:
        reducer.main(argv)
    assert (caught.value.code, capsys.readouterr().err[:6]) == (2, "Usage:")


def test_main_raises_where_the_command_gives_one_message(seeds):
    argv = [*seeds, "-o", "o", "-r", "meen"]
    with pytest.raises(AttributeError) as caught:
        reducer.main(argv)
    result = tfevents(*argv)
    assert (result.exit_code, result.stderr) == (1, f"Error: {caught.value}\n")


@pytest.mark.parametrize(
    ("args", "blocked"),
    [(["--help"], "numpy pandas"), (["seed1", "-o", "o"], "torch tensorflow tensorboard")],
)
def test_the_command_needs_no_heavy_library(seeds, args, blocked):
    code = f"import sys; sys.modules.update(dict.fromkeys({blocked.split()}))\n"
    code += "from tfevents_py.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "reduce", *args], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
