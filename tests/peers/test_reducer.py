"""The same calls, to us and to the real tensorboard-reducer."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import plain

from tfevents_py import reducer as ours

peer = pytest.importorskip("tensorboard_reducer")
pytestmark = pytest.mark.filterwarnings("ignore:NaN was logged")

OPS = "mean,std,var,sem,min,max,median,sum,prod,count,skew,kurt,quantile,nunique"
TAGS = ("valid/loss", "acc", 'a, "b" é')
RUNS = [f"run{number}" for number in range(4)]


def write_runs(seed=0, *, tags=False, steps=False, repeats=False, nans=False, shuffled=False):
    """Write runs of two files each, which are irregular in the ways chosen."""
    random = np.random.default_rng(seed)
    for number, run in enumerate(RUNS):
        points = [
            (tag, step)
            for step in range(0, 200, 10)
            for tag in TAGS[number % 3 if tags else 0 :]
            if not steps or random.random() < 0.8
        ]
        points += points[-9:] if repeats else []
        if shuffled:
            random.shuffle(points)
        values = np.where(
            random.random(len(points)) < 0.2 * nans, np.nan, random.random(len(points))
        )
        events = [plain.scalar(*point, x) for point, x in zip(points, values, strict=True)]
        plain.write(run, [plain.version(5.0), *events[:-10]], "events.out.tfevents.1")
        plain.write(
            run, [plain.version(3.0), plain.start(0), *events[-10:]], "events.out.tfevents.2"
        )


@pytest.mark.parametrize("least", [None, 1, 3])
@pytest.mark.parametrize("handling", ["keep-first", "keep-last", "mean"])
@pytest.mark.parametrize("seed", range(4))
def test_irregular_runs_load_and_reduce_alike(seed, handling, least):
    write_runs(seed, tags=True, steps=seed < 2, repeats=True, nans=True, shuffled=seed % 2)
    options = {"strict_tags": False, "strict_steps": False, "min_runs_per_step": least}
    tables, expected = (
        tool.load_tb_events(RUNS, handle_dup_steps=handling, **options) for tool in (ours, peer)
    )
    assert list(tables) == list(expected)
    for tag, table in tables.items():
        pd.testing.assert_frame_equal(table, expected[tag], rtol=1e-14, atol=0)
    reduced, expected = (tool.reduce_events(tables, OPS.split(",")) for tool in (ours, peer))
    assert list(reduced) == list(expected)
    for op, curves in expected.items():
        for tag, curve in curves.items():
            # Without rows, pandas gives some ops another index.
            options = {"check_index": not curve.empty, "rtol": 1e-12, "atol": 0}
            pd.testing.assert_series_equal(reduced[op][tag], curve.rename(None), **options)


def both(capsys, *flags):
    """Run each command in a directory of its own, and return what each printed."""
    printed = []
    for name, tool in (("ours", ours), ("peer", peer)):
        Path(name).mkdir(exist_ok=True)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(name)
            assert tool.main([*(f"../{run}" for run in RUNS), *flags]) == 0
        printed.append(capsys.readouterr())
    return printed


def written(directory):
    """Return each run's points. Ours are written by step, so theirs are sorted."""
    runs = {path.parent for path in plain.event_files(directory)}
    return {run.relative_to(directory): sorted(plain.points(run)) for run in runs}


FLAGS = {
    "": {},
    f"-r {OPS}": {"nans": True},
    "--reduce-ops std --verbose": {},
    "--lax-tags --verbose": {"tags": True},
    "--lax-steps -r mean,std --verbose": {"steps": True},
    "--handle-dup-steps keep-first": {"repeats": True},
    "--handle-dup-steps keep-last": {"repeats": True},
    "--handle-dup-steps mean": {"repeats": True},
    "--lax-steps --min-runs-per-step 3": {"steps": True},
    "--min-runs-per-step 4": {"nans": True},
    "--min-runs-per-step 5": {},
}


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize("out", ["o", "o/"])
def test_each_flag_gives_the_same_event_directories(flags, out, capsys):
    pytest.importorskip("torch")
    write_runs(**FLAGS[flags])
    mine, theirs = both(capsys, "--outpath", out, *flags.split())
    assert (mine.out, bool(mine.err)) == (theirs.out, bool(theirs.err))
    runs, expected = written("ours"), written("peer")
    assert runs.keys() == expected.keys() != set()
    for run, points in expected.items():
        assert [point[:2] for point in runs[run]] == [point[:2] for point in points]
        np.testing.assert_array_equal([x for *_, x in runs[run]], [x for *_, x in points])


@pytest.mark.parametrize("flags", FLAGS)
def test_each_flag_gives_the_same_csv(flags, capsys):
    write_runs(**FLAGS[flags])
    mine, theirs = both(capsys, "-o", "o.csv", *flags.split())
    assert mine.out == theirs.out
    mine, theirs = (pd.read_csv(f"{x}/o.csv", header=[0, 1], index_col=0) for x in ("ours", "peer"))
    pd.testing.assert_frame_equal(mine, theirs, rtol=1e-12, atol=0)


@pytest.mark.parametrize("flag", ["-f", "--overwrite"])
def test_overwriting_replaces_the_same_things(flag, capsys):
    pytest.importorskip("torch")
    write_runs()
    both(capsys, "-o", "o", "-r", "min,max")
    write_runs(seed=1)
    both(capsys, "-o", "o", "-r", "max,sum", flag)
    assert written("ours") == written("peer")
    assert ours.main([*RUNS, "-o", "peer/o", "-r", "min", flag]) == 0
    assert written("ours") != written("peer")


def to_12_digits(cell):
    """The peer rounds what it writes to Excel, and we keep every digit."""
    return f"{cell:.12g}" if isinstance(cell, float) else cell


@pytest.mark.parametrize(
    "name",
    [
        *("o.csv", "o.json", "o.xlsx", "o.CSV", "o.json.csv", "o.csv.bak"),
        *(f"o.{form}.{x}" for form in ("csv", "json") for x in ("gz", "bz2", "xz", "zip", "tar")),
    ],
)
def test_each_format_holds_the_same(name):
    write_runs(steps=True)
    tables = peer.load_tb_events(RUNS, strict_steps=False, min_runs_per_step=2)
    reduced, contents = peer.reduce_events(tables, ["mean", "std", "count"]), []
    for tool in (ours, peer):
        assert tool.write_data_file(reduced, name) == name
        if name.endswith("xlsx"):
            contents.append(pd.read_excel(name, header=None).map(to_12_digits).to_csv())
        else:
            with pd.io.common.get_handle(name, "rb", compression="infer", is_text=False) as file:
                contents.append(file.handle.read())
        os.remove(name)
    assert contents[0] == contents[1]
    assert len(contents[0]) > 1000


@pytest.mark.parametrize(
    ("faults", "flags", "phrase"),
    [
        ({"tags": True, "repeats": True}, "", "Some tags are in some logs but not others"),
        ({"repeats": True, "steps": True}, "", "Tag .* contains duplicate steps"),
        ({"steps": True}, "--min-runs-per-step 0", r"Unequal number of steps \[.*?\]"),
        ({}, "--min-runs-per-step 0", "Expected positive integer or None, got .*=0"),
        ({}, "-r meen", "'meen'"),
        ({}, "-o taken", "'taken-mean' already exists, pass overwrite=True"),
        ({}, "-o taken -f", "Received the overwrite flag .* by this program"),
        ({}, "-o absent/o.csv", "non-existent directory: 'absent'"),
    ],
)
def test_the_same_mistakes_give_the_same_errors(faults, flags, phrase):
    pytest.importorskip("torch")
    write_runs(**faults)
    plain.write("taken-mean", [], "notes.txt")
    argv = [*RUNS, "-o", "o", *flags.split()]
    with pytest.raises((ValueError, OSError, AttributeError), match=phrase) as theirs:
        peer.main(argv)
    with pytest.raises(theirs.type, match=re.escape(re.search(phrase, str(theirs.value))[0])):
        ours.main(argv)


def test_the_version_line_differs_only_in_its_number(capsys):
    for tool in (ours, peer):
        with pytest.raises(SystemExit, match="0"):
            tool.main(["-v"])
        assert capsys.readouterr().out == f"TensorBoard Reducer v{tool.__version__}\n"


def test_a_tensorflow_run_is_read_only_by_us():
    tf = pytest.importorskip("tensorflow")
    writer = tf.summary.create_file_writer("run")
    with writer.as_default():
        tf.summary.scalar("loss", 0.5, step=3)
        tf.summary.histogram("weights", [1.0], step=3)
    writer.close()
    with pytest.raises(FileNotFoundError):
        peer.load_tb_events(["run"])
    tables = ours.load_tb_events(["run"])
    assert {tag: table["value"].to_dict() for tag, table in tables.items()} == {"loss": {3: 0.5}}
