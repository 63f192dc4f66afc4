import csv
import gzip
import json
import math
import os
import time
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from support import plain
from support.server import eventually, tensorboard

from tfevents_py import TfeventsWarning
from tfevents_py.reducer import main, write_data_file, write_tb_events


def reduced(tag="x", **ops):
    return {op: {tag: pd.Series(points, dtype=float)} for op, points in ops.items()}


@pytest.mark.parametrize(("out", "prefix"), [("o", "o-"), ("o/", "o/"), (Path("a/o"), "a/o-")])
def test_mean_and_std_become_a_band(out, prefix):
    data, before = reduced(max={3: 9}, std={3: 1}, mean={3: 5}), time.time()
    expected = {
        f"{prefix}{op}": x for op, x in [("mean+std", 6), ("mean-std", 4), ("max", 9), ("mean", 5)]
    }
    assert write_tb_events(data, out) == list(expected)
    for directory, x in expected.items():
        assert len(os.listdir(directory)) == 1
        assert plain.points(directory) == [("x", 3, x)]
        assert before <= plain.events(directory)[-1].wall_time <= time.time()
    assert list(data) == ["max", "std", "mean"]


def test_std_alone_is_an_ordinary_op():
    assert write_tb_events(reduced(std={3: 1}), "o") == ["o-std"]


def test_the_band_pairs_tags_by_name():
    one, ten = pd.Series([1.0]), pd.Series([10.0])
    write_tb_events({"mean": {"a": one, "b": ten}, "std": {"b": ten, "a": one}}, "o")
    assert plain.points("o-mean+std") == [("a", 0, 2), ("b", 0, 20)]
    with pytest.raises(ValueError, match="'a' needs both"):
        write_tb_events({"mean": {"a": one}, "std": {}}, "p")


def test_an_op_without_steps_still_has_its_file():
    write_tb_events(reduced(mean={}), "o")
    assert [event.file_version for event in plain.events("o-mean")] == ["brain.Event:2"]


@pytest.mark.parametrize("op", ["..", "../x", "a\\b", ""])
def test_an_op_is_never_a_path(op):
    with pytest.raises(ValueError, match="can't name a directory"):
        write_tb_events(reduced(**{op: {0: 1}}), "o/")
    assert os.listdir() == []


@pytest.mark.parametrize("fast", [True, False], ids=["rust", "python"])
def test_tensorboard_serves_every_reduced_point(seeds, write_run, fast):
    # This step comes last in the table, where TensorBoard would take it for a restart.
    write_run("odd", loss=[(2, 7)])
    flags = "-r mean,std,max -o out/ --lax-steps --min-runs-per-step 1"
    main([*seeds, "odd", *flags.split()])
    expected = {"mean": (2, 7, 20), "max": (3, 7, 30), "mean+std": (3, 30), "mean-std": (1, 10)}
    with tensorboard("out", fast=fast) as server:
        for run, values in expected.items():
            served = eventually(lambda run=run: len(x := server.scalars(run, "loss")) == 3 and x)
            assert [step for step, _ in served] == [0, 2, 5]
            assert tuple(x for _, x in served if not math.isnan(float(x))) == values
        assert server.plugin("scalars/tags").keys() == expected.keys()


def test_csv_has_tags_above_ops_and_the_union_of_steps():
    curves = {"b": pd.Series({5: 0.1}), "a": pd.Series({0: 2.0})}
    path = Path("o.csv")
    assert write_data_file({"mean": curves, "std": curves}, path) is path
    assert path.read_text() == ",b,a,b,a\n,mean,mean,std,std\nstep,,,,\n0,,2.0,,2.0\n5,0.1,,0.1,\n"


def test_json_has_tuples_as_keys_and_null_for_nan():
    write_data_file(reduced(mean={0: 1 / 3, 1: math.nan}), "o.JSON")
    expected = {"('x', 'mean')": {"0": 0.3333333333, "1": None}}
    assert json.loads(Path("o.JSON").read_text()) == expected


@pytest.mark.parametrize("x", [1e-12, math.inf])
def test_a_value_that_json_loses_is_reported(x):
    with pytest.warns(TfeventsWarning, match=r"\('x', 'mean'\). Write CSV"):
        write_data_file(reduced(mean={0: x}), "o.json")


def test_gzip_compresses():
    write_data_file(reduced(mean={0: 1}), "o.csv.gzip")
    assert gzip.decompress(Path("o.csv.gzip").read_bytes()).split()[-1] == b"0,1.0"


@pytest.mark.parametrize("tag", ["=1+1", "@SUM(1)", "-1+1", "#N/A", "a;=1+1", "a\r=1+1"])
def test_a_tag_is_never_a_formula(tag):
    data = reduced(tag, mean={0: -1})
    with open(write_data_file(data, "o.csv"), newline="") as file:
        text = file.read()
    assert next(csv.reader([text.partition("\n")[0]]))[1] == "'" * (tag[0] in "=@-") + tag
    assert tag[0] != "a" or f'"{tag}"' in text
    assert pd.read_csv("o.csv", header=[0, 1], index_col=0).to_numpy().tolist() == [[-1]]
    sheet = openpyxl.load_workbook(write_data_file(data, "o.XLSX")).active
    assert (sheet["B1"].value, sheet["B1"].data_type) == (tag.replace("\r", "\\r"), "s")
    assert sheet["B4"].value == -1


@pytest.mark.parametrize(
    ("path", "error", "phrase"),
    [
        ("o.txt", ValueError, "has unknown extension, should be one of"),
        ("o.xlsx.gz", ValueError, "has unknown extension, should be one of"),
        ("absent/o.csv", OSError, "non-existent directory: 'absent'"),
        ("memory://o.csv", ValueError, "must be a local path"),
    ],
)
def test_a_bad_path_is_refused_and_leaves_nothing(path, error, phrase):
    with pytest.raises(error, match=phrase):
        write_data_file(reduced(mean={0: 1}), path)
    assert os.listdir() == []


def test_a_table_too_long_for_excel_is_refused():
    with pytest.raises(ValueError, match="can't hold 1,048,574 rows"):
        write_data_file(reduced(mean=range(1_048_574)), "o.xlsx")
