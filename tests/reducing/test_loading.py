import math
import os
from pathlib import Path

import fsspec
import numpy as np
import pytest
from support import plain
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.scalar.summary_v2 import scalar_pb

from tfevents_py import DamageWarning, Logdir, TfeventsWarning
from tfevents_py.reducer import load_tb_events, reduce_events

NAN = math.nan


def rows(table):
    """Return the steps and values in order, with None for NaN."""
    values = np.where(table.isna(), None, table.to_numpy()).tolist()
    return [(step, *row) for step, row in zip(table.index, values, strict=True)]


def test_a_table_has_logged_order_and_a_value_column_for_each_input(write_run):
    write_run("b", z=[(7, 1), (2, 2)], a=[(0, 3)])
    write_run("a", a=[(0, 4)], z=[(2, 5), (7, 6)])
    tables = load_tb_events(["b", "a", "b"])
    assert (type(tables), list(tables)) == (dict, ["z", "a"])
    table = tables["z"]
    assert rows(table) == [(7, 1, 6, 1), (2, 2, 5, 2)]
    assert (table.index.name, table.index.dtype) == ("step", np.int64)
    assert list(table.dtypes.items()) == [("value", np.float64)] * 3


def test_every_point_of_a_long_run_is_kept(write_run):
    points = [(step, step % 97) for step in range(10_500)]
    assert rows(load_tb_events([write_run("a", loss=points)])["loss"]) == points


def test_tensor_scalars_are_read():
    plain.write("a", [Event(step=3, summary=scalar_pb("loss", 0.5))])
    assert rows(load_tb_events(["a"])["loss"]) == [(3, 0.5)]


def test_our_own_doubles_are_exact():
    Logdir("a").log_event(loss=0.1)
    assert rows(load_tb_events(["a"])["loss"]) == [(0, 0.1)]


def test_files_go_by_name_and_restarts_and_subdirectories_are_ignored(write_run):
    late = [plain.version(9.0), plain.scalar("x", 0, 1), plain.scalar("x", 1, 1)]
    plain.write("a", late, "events.out.tfevents.1")
    early = [plain.version(1.0), plain.start(0), plain.start(0), plain.scalar("x", 0, 2)]
    plain.write("a", early, "events.out.tfevents.2")
    write_run("a/below", y=[(0, 3)])
    tables = load_tb_events(["a"], handle_dup_steps="keep-last")
    assert {tag: rows(table) for tag, table in tables.items()} == {"x": [(1, 1), (0, 2)]}


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_file_below_is_read_once_through_links_and_other_links_are_ignored(write_run):
    write_run("a/below", x=[(0, 3)])
    for number in (1, 2):
        Path(f"a/events.out.tfevents.{number}").symlink_to("below/events.out.tfevents.1")
    Path("a/below/latest").symlink_to("nowhere")
    assert rows(load_tb_events(["a"])["x"]) == [(0, 3)]


def test_inputs_may_be_paths_urls_a_generator_or_one_directory(seeds):
    store = fsspec.filesystem("memory")
    store.pipe("/reducing/events.out.tfevents.1", plain.event_files("seed3")[0].read_bytes())
    inputs = iter([Path("seed1"), "memory://reducing", Logdir("seed2")])
    assert rows(load_tb_events(inputs)["loss"]) == [(0, 1, 3, 2), (5, 10, 30, 20)]
    assert rows(load_tb_events("seed1")["loss"]) == [(0, 1), (5, 10)]
    store.rm("/reducing", recursive=True)


@pytest.mark.parametrize(
    ("handling", "expected"),
    [
        ("keep-first", [(5, 1), (0, 2)]),
        ("keep-last", [(0, 2), (5, 7)]),
        ("mean", [(0, 2), (5, 4)]),
    ],
)
def test_repeated_steps_are_handled_as_asked(write_run, handling, expected):
    write_run("a", x=[(5, 1), (0, 2), (5, 4), (5, 7)])
    assert rows(load_tb_events(["a"], handle_dup_steps=handling)["x"]) == expected


@pytest.mark.parametrize("error", [ValueError, AssertionError])
def test_a_repeated_step_raises_what_either_readme_says(write_run, error):
    write_run("a", x=[(5, 1), (5, 2)])
    with pytest.raises(error, match=r"'x'.*'a' contains duplicate steps.*5.*--handle-dup-steps"):
        load_tb_events(["a"])


def test_missing_tags_are_listed_by_run_unless_lax(write_run):
    runs = [
        write_run("a", x=[(0, 1)], y=[(0, 2)]),
        write_run("b", **{"x": [(0, 3)], "\x1b": [(0, 4)]}),
    ]
    report = r"not others:\n- a missing tags: \\x1b\n- b missing tags: y\n.*--lax-tags"
    with pytest.raises(ValueError, match=report):
        load_tb_events(runs)
    tables = load_tb_events(runs, strict_tags=False)
    assert list(map(rows, tables.values())) == [[(0, 1, 3)], [(0, 2)], [(0, 4)]]


def test_different_steps_of_equal_number_are_refused_unless_lax(write_run):
    runs = [write_run("a", x=[(0, 1), (2, 1)]), write_run("b", x=[(1, 1), (3, 1)])]
    with pytest.raises(ValueError, match=r"Unequal number of steps \[2, 2\].*'a' has step 0"):
        load_tb_events(runs)
    assert load_tb_events(runs, strict_steps=False)["x"].shape == (0, 2)


@pytest.mark.parametrize(
    ("least", "expected"),
    [
        (None, [(0, 1, 4, 6)]),
        (1, [(0, 1, 4, 6), (1, 2, 5, None), (2, 3, None, None)]),
        (np.int64(2), [(0, 1, 4, 6), (1, 2, 5, None)]),
        (4, []),
    ],
)
def test_a_step_needs_enough_runs_and_a_gap_gives_no_warning(write_run, least, expected):
    values = {"a": [1, 2, 3], "b": [4, 5], "c": [6]}
    runs = [write_run(run, x=enumerate(own)) for run, own in values.items()]
    assert rows(load_tb_events(runs, strict_steps=False, min_runs_per_step=least)["x"]) == expected


def test_a_seed_that_went_nan_is_named_and_the_numbers_are_kept(write_run):
    ends = {"a": 1, "b": 3, "c": NAN}
    runs = [write_run(run, x=[(0, 5), (7, end), (9, end)]) for run, end in ends.items()]
    with pytest.warns(TfeventsWarning, match="in 'x' of 'c', first at step 7. "):
        tables = load_tb_events(runs)
    assert reduce_events(tables, "mean")["mean"]["x"].tolist() == [5, 2, 2]


def test_a_nan_among_repeats_warns_unless_it_was_replaced(write_run):
    write_run("a", x=[(4, NAN), (4, 2)])
    assert rows(load_tb_events(["a"], handle_dup_steps="keep-last")["x"]) == [(4, 2)]
    with pytest.warns(TfeventsWarning, match="first at step 4"):
        assert rows(load_tb_events(["a"], handle_dup_steps="mean")["x"]) == [(4, 2)]


@pytest.mark.parametrize("fault", ["flipped byte", "huge length"])
def test_damage_costs_only_its_record(fault):
    records = [bytearray(plain.framed(plain.scalar("x", step, step))) for step in (1, 2, 3)]
    if fault == "flipped byte":
        records[1][-6] ^= 1
    else:
        length = (2**60).to_bytes(8, "little")
        records[1][:12] = length + plain.checksum(length)
    plain.write("a", []).write_bytes(b"".join(records))
    with pytest.warns(DamageWarning, match=f"offset {len(records[0])}"):
        assert rows(load_tb_events(["a"])["x"]) == [(1, 1), (3, 3)]


@pytest.mark.parametrize(
    ("inputs", "options", "error", "phrase"),
    [
        ([], {}, ValueError, "Expected non-empty list of input directories"),
        (None, {}, ValueError, "Expected non-empty list of input directories"),
        (["seed1"], {"handle_dup_steps": "x"}, ValueError, "unexpected handle_dup_steps='x'"),
        (["seed1", "absent"], {}, FileNotFoundError, "'absent'"),
        (["."], {}, FileNotFoundError, "no TensorBoard event files found"),
        (["seed1/events.out.tfevents.1"], {}, FileNotFoundError, "no TensorBoard event files"),
        (["seed1"], {"min_runs_per_step": 0}, ValueError, "Expected positive integer or None"),
        (["seed1"], {"min_runs_per_step": 1.0}, ValueError, "Expected positive integer or None"),
    ],
)
def test_bad_arguments_are_refused(seeds, inputs, options, error, phrase):
    with pytest.raises(error, match=phrase):
        load_tb_events(inputs, **options)


def test_verbose_lists_at_most_fifty_tags(write_run, capsys):
    write_run("a", **{f"t{number}": [(0, 1)] for number in range(51)})
    load_tb_events(["a"], strict_steps=False, verbose=True)
    assert capsys.readouterr().out.splitlines() == [
        "Loaded data for 51 tags into arrays of shape (n_steps, n_runs):",
        *(f"- 't{number}': (1, 1)" for number in range(50)),
        "...",
    ]
