"""An overwrite replaces only outputs, and all of them or none."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import plain

from tfevents_py.core.storage.staging import staged
from tfevents_py.core.storage.targets import holds_only_logs
from tfevents_py.reducer import main, write_data_file, write_tb_events

NOT_OURS = "Received the overwrite flag but the content of .* does not look like it was written"
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and resource limits")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refused(error, phrase, *argv):
    before = contents()
    with pytest.raises(error, match=phrase):
        main(argv)
    return contents() == before


def test_overwrite_may_be_the_third_argument():
    for x in (1.0, 2.0):
        data = {"mean": {"x": pd.Series([x])}}
        write_tb_events(data, "o", True)
        write_data_file(data, "o.csv", True)
    assert sorted(os.listdir()) == ["o-mean", "o.csv"]
    assert plain.points("o-mean") == [("x", 0, 2)]
    assert Path("o.csv").read_text().endswith("0,2.0\n")


@pytest.mark.parametrize("out", ["o", "o.csv"])
def test_without_the_flag_nothing_is_touched(seeds, out):
    main([*seeds, "-o", out, "-r", "max"])
    phrase = "already exists, pass overwrite=True"
    assert refused(FileExistsError, phrase, *seeds, "-o", out, "-r", "min,max")


@pytest.mark.parametrize(
    "stranger", ["notes.txt", "events.output", "run/events.out.tfevents.1", "events.out.tfevents/x"]
)
def test_every_target_is_checked_before_one_is_touched(seeds, stranger):
    main([*seeds, "-o", "o.csv.d", "-r", "min,max"])
    plain.write("o.csv.d-max", [], stranger)
    assert refused(ValueError, NOT_OURS, "seed2", "-fo", "o.csv.d", "-r", "mean,min,max")


@pytest.mark.parametrize(("out", "stranger"), [("o.csv", "o.csv/notes"), ("o", "o-mean")])
def test_a_name_alone_makes_nothing_an_output(seeds, out, stranger):
    plain.write(".", [b"mine"], stranger)
    assert refused(ValueError, NOT_OURS, *seeds, "-fo", out)


def test_a_space_in_the_path_harms_no_neighbour(seeds):
    for _ in range(2):
        main([*seeds, "-fo", "seed1 *"])
    assert sorted(os.listdir()) == ["seed1", "seed1 *-mean", "seed2", "seed3"]
    assert plain.points("seed1") == [("loss", 0, 1), ("loss", 5, 10)]


@posix
@pytest.mark.parametrize("given", ["o-mean", "./o-mean/", "link", "links", "file://{}/o-mean"])
def test_an_input_is_never_replaced(seeds, given):
    main([*seeds, "-o", "o"])
    Path("link").symlink_to("o-mean")
    Path("links").mkdir()
    Path("links/events.out.tfevents.1").symlink_to(plain.event_files("o-mean")[0].absolute())
    assert refused(ValueError, "holds the input", "seed1", given.format(Path.cwd()), "-fo", "o")


@posix
def test_a_link_does_not_make_a_file_a_data_file(seeds):
    Path("thesis.tex").write_text("mine")
    Path("o.csv").symlink_to("thesis.tex")
    assert refused(ValueError, NOT_OURS, *seeds, "-fo", "o.csv")


@posix
def test_targets_that_are_one_directory_are_refused(seeds):
    main([*seeds, "-o", "o"])
    Path("o-max").symlink_to("o-mean")
    assert refused(ValueError, "overlap", *seeds, "-fo", "o", "-r", "mean,max")


@posix
def test_a_private_file_stays_private(seeds):
    Path("o.csv").touch(0o600)
    main([*seeds, "-fo", "o.csv"])
    assert Path("o.csv").stat().st_mode & 0o777 == 0o600


def test_a_late_op_that_fails_leaves_the_old_output_whole(seeds):
    main([*seeds, "-o", "o"])
    assert refused(ValueError, "loss", "seed1", "-fo", "o", "-r", "mean,idxmax")


@posix
@pytest.mark.parametrize("out", ["o", "o.csv"])
def test_a_write_that_the_system_cuts_short_leaves_the_old_output_whole(seeds, write_run, out):
    main([*seeds, "-o", out])
    write_run("long", loss=enumerate(range(1000)))
    before = contents()
    code = "import resource as r, tfevents_py.cli as c; r.setrlimit(r.RLIMIT_FSIZE, (999, 999))"
    command = [sys.executable, "-Bc", f"{code}; c.main()", "reduce", "long", "-fo", out]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "File too large" in done.stderr) == (1, True)
    assert contents() == before


def replace_runs(names):
    with staged(names, overwrite=True, replaceable=holds_only_logs) as drafts:
        for draft in drafts:
            plain.write(draft, [b"new"])


@pytest.mark.parametrize("moves", range(1, 6))
def test_ctrl_c_after_any_move_restores_every_target(seeds, monkeypatch, moves):
    before, done, replace = contents(), [], Path.replace

    def interrupted(path, target):
        done.append(replace(path, target))
        if len(done) == moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        replace_runs(["seed1", "fresh", "seed2"])
    assert contents() == before


def test_an_old_output_that_cannot_be_put_back_is_not_deleted(seeds, monkeypatch):
    old, replace = plain.event_files("seed1")[0].read_bytes(), Path.replace

    def failing(path, target):
        if target.parent.name == "seed1":
            raise PermissionError(path)
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(PermissionError, match="old"):
        replace_runs(["seed1"])
    assert old in contents().values()
