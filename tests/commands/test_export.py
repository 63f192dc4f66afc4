import csv
import json
import math
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import PIL.Image
import pyarrow.parquet
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.command import tfevents

from tfevents_py import (
    InputError,
    Logdir,
    log_event,
    log_series,
    read_scalars,
    summary_audio,
    summary_image,
    write_table,
)


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def read_sheet(path):
    return [[cell.value for cell in row] for row in openpyxl.load_workbook(path).active.rows]


READERS = {
    "csv": lambda path: pd.read_csv(path, float_precision="round_trip"),
    "jsonl": lambda path: pd.DataFrame(map(json.loads, Path(path).read_text().splitlines())),
    "json": lambda path: pd.DataFrame(json.loads(Path(path).read_text())),
    "parquet": pd.read_parquet,
    "xlsx": pd.read_excel,
}


@pytest.mark.parametrize("suffix", READERS)
def test_every_point_reads_back_exactly(suffix):
    x = np.random.default_rng(0).normal(size=4).tolist()
    tags = ['损失/é, "q"', "a//b"]
    log_series([0, 5], {run: {tags[0]: x[:2]} for run in "ab"}, wall_times=1700000000.1234567)
    log_series([3, 4], {run: {tags[1]: x[2:]} for run in "ab"}, wall_times=2.5)
    tfevents("export", "logs", "-o", f"out.{suffix}")
    points = [(tags[1], 3, x[2], 2.5), (tags[1], 4, x[3], 2.5)]
    points += [(tags[0], 0, x[0], 1700000000.1234567), (tags[0], 5, x[1], 1700000000.1234567)]
    table = READERS[suffix](f"out.{suffix}")
    assert list(table) == ["run", "tag", "step", "value", "wall_time"]
    assert table.values.tolist() == [[run, *point] for run in "ab" for point in points]


def test_a_nan_is_no_gap_and_a_huge_step_is_exact():
    log_series([-1, 2**31, 2**53 + 1], a=[math.nan, math.inf, -math.inf])
    log_series([0], b=[1])
    for suffix in READERS:
        tfevents("export", "logs", "--wide", "-o", f"out.{suffix}")
    assert tfevents("export", "logs", "--wide").stdout == Path("out.csv").read_text()
    assert Path("out.csv").read_text().split() == [
        "run,step,a,b",
        ".,-1,NaN,",
        ".,0,,1.0",
        ".,2147483648,Infinity,",
        ".,9007199254740993,-Infinity,",
    ]
    assert json.loads(Path("out.json").read_text())[:2] == [
        {"run": ".", "step": -1, "a": "NaN"},
        {"run": ".", "step": 0, "b": 1},
    ]
    assert (
        repr(pyarrow.parquet.read_table("out.parquet")["a"].to_pylist()) == "[nan, None, inf, -inf]"
    )
    assert [row[1:3] for row in read_sheet("out.xlsx")[1:]] == [
        [-1, "NaN"],
        [0, None],
        [2**31, "Infinity"],
        ["9007199254740993", "-Infinity"],
    ]


def test_text_is_no_formula():
    logdir = Logdir("logs/=run")
    logdir.log_hparams({"@name": "+1+1", "code": "#REF!"})
    logdir.log_event({"=1+1\x07": -2})
    for suffix in ("csv", "xlsx"):
        tfevents("export", "logs", "--wide", "--hparams", "-o", f"out.{suffix}")
    assert read_csv("out.csv") == [
        ["run", "step", "'=1+1\x07", "'@name", "code"],
        ["'=run", "0", "-2.0", "'+1+1", "#REF!"],
    ]
    assert read_sheet("out.xlsx")[1] == ["=run", 0, -2, "+1+1", "#REF!"]
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert {cell.data_type for row in sheet.rows for cell in row} == {"s", "n"}


@pytest.mark.parametrize("suffix", READERS)
def test_mixed_hparams_can_be_exported(suffix):
    for run, hparams in enumerate([{"x": 0.5}, {"x": None}, {"x": [1, "a"]}, {"y": True}]):
        Logdir(f"logs/{run}").log_hparams(hparams)
        Logdir(f"logs/{run}").log_event(loss=1)
    tfevents("export", "logs", "--hparams", "-o", f"out.{suffix}")
    table = READERS[suffix](f"out.{suffix}")
    assert (float(table["x"][0]), table["x"][2]) in [(0.5, '[1, "a"]'), (0.5, [1, "a"])]
    assert table["y"].isna().tolist() == [True, True, True, False]


def test_an_output_is_replaced_only_on_request_and_only_whole(tmp):
    log_event({"x" * 40_000: 1})
    Path("out.xlsx").write_text("old")
    assert "--overwrite" in tfevents("export", "logs", "-o", "out.xlsx", status=1).stderr
    with pytest.raises(InputError, match="Excel cell"):
        write_table(read_scalars("logs"), "out.xlsx", overwrite=True)
    assert Path("out.xlsx").read_text() == "old"
    assert sorted(path.name for path in tmp.iterdir()) == ["logs", "out.xlsx"]
    log_event(a=5)
    tfevents("export", "logs", "--tag", "a", "-o", "out.xlsx", "--overwrite")
    assert read_sheet("out.xlsx")[1][:4] == [".", "a", 1, 5]


def test_media_of_one_exact_tag_and_one_named_like_the_index():
    log_event({"x[1]": "a", "x1": "b", "index.jsonl": "c"})
    tfevents("export", "logs", "--media", "out", "--tag", "x[1]", "--tag", "index.jsonl")
    assert sorted(path.read_text() for path in Path("out").rglob("*.txt")) == ["a", "c"]


def test_media_become_ordinary_files_inside_the_directory(tmp):
    log_event(
        {"../../up": "escape", "/abs": "root", "..": "dots", "Note": "A", "note": "a"}, loss=1
    )
    log_event(valid={"pics": summary_image(np.ones((2, 3, 4, 1))), "beep": summary_audio([0.0])})
    log_event(note="again", step=0)
    tfevents("export", "logs", "--media", "deep/er/media")
    media = tmp / "deep/er/media"
    index = [json.loads(line) for line in (media / "index.jsonl").read_text().splitlines()]
    outside_logs = {path for path in tmp.rglob("*") if path.is_file() and "logs" not in path.parts}
    assert outside_logs == {media / name for name in ["index.jsonl", *(x["file"] for x in index)]}
    assert len({x["file"].lower() for x in index}) == 9
    assert [(x["tag"], (media / x["file"]).read_text()) for x in index[:6]] == [
        ("../../up", "escape"),
        ("/abs", "root"),
        ("..", "dots"),
        ("Note", "A"),
        ("note", "a"),
        ("note", "again"),
    ]
    with PIL.Image.open(media / "valid/pics/000001-2.png") as image:
        assert image.size == (4, 3)
    assert (media / "valid/beep/000001.wav").read_bytes()[:4] == b"RIFF"

    tfevents("export", "logs", "--media", media, "--tag", "beep", "--overwrite")
    assert not (media / "note").exists()
    (media / "mine.txt").write_text("keep")
    tfevents("export", "logs", "--media", media, "--overwrite", status=1)
    assert (media / "mine.txt").exists()


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1),
    st.integers(0, 2**64 - 1),
)
@example([1e-4, 9.999e-5, 1e16, 1e16 - 2, -0.0, 5e-324], 0)
def test_numbers_are_spelt_as_python_spells_them(floats, whole):
    write_table(pd.DataFrame({"x": floats, "n": whole}), "out.csv", overwrite=True)
    assert Path("out.csv").read_text().split() == ["x,n", *(f"{x!r},{whole}" for x in floats)]
