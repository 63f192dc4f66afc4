import os
import shutil

import pytest
from support import plain
from support.plain import scalar, start, version

from tfevents_py import (
    DamageError,
    DamageWarning,
    InputError,
    LogdirNotFoundError,
    ResumeWarning,
    SelectionError,
    TfeventsWarning,
    log_series,
    read_hparams,
    read_scalars,
)


def series(tag, steps, value, time):
    return [scalar(tag, step, value, time + index / 100) for index, step in enumerate(steps)]


def pairs(table):
    return list(zip(table["step"], table["value"], strict=True))


def test_nothing_is_sampled_and_the_columns_are_typed():
    log_series(range(10_001), a=1)
    table = read_scalars("logs")
    assert table["step"].tolist() == list(range(10_001))
    assert table.dtypes.astype(str).to_dict() == {
        "run": "category",
        "tag": "category",
        "step": "int64",
        "value": "float64",
        "wall_time": "float64",
    }


def test_an_empty_logdir_keeps_its_columns_and_a_missing_one_is_an_error(tmp):
    assert list(read_scalars(tmp)) == ["run", "tag", "step", "value", "wall_time"]
    with pytest.raises(LogdirNotFoundError, match="nowhere"):
        read_scalars("nowhere")


def test_selections():
    log_series(range(-3, 10), train={"loss": 1, "acc": 2}, valid={"loss": 3})
    assert set(read_scalars("logs", runs="t*", tags=["l*"])["value"]) == {1}
    assert set(read_scalars("logs", steps=range(2, 9, 3))["step"]) == {2, 5, 8}
    assert set(read_scalars("logs", steps=slice(None, -1))["step"]) == {-3, -2}
    with pytest.raises(SelectionError, match="nearest names are 'loss'"):
        read_scalars("logs", tags="los")
    with pytest.raises(SelectionError, match="nearest names are 'valid'"):
        read_scalars("logs", runs="val")
    with pytest.warns(TfeventsWarning, match="'ac'"):
        assert set(read_scalars("logs", tags=["loss", "ac"])["tag"]) == {"loss"}
    with pytest.warns(TfeventsWarning, match="`steps` matches nothing"):
        assert read_scalars("logs", steps=slice(50, None)).empty


@pytest.mark.parametrize(
    "option",
    [
        {"resume": "last"},
        {"on_damage": 1},
        {"steps": 5},
        {"tags": 5},
        {"where": "lr"},
        {"executor": 2},
    ],
)
def test_a_bad_option_is_named(tmp, option):
    with pytest.raises(InputError, match=f"`{next(iter(option))}`"):
        read_scalars(tmp, **option)


def test_each_real_file_is_read_once_under_its_real_name(tmp):
    file = plain.write(tmp / "logs/z/.hidden", [scalar("a", 0, 1)])
    plain.write(tmp / "elsewhere", [scalar("a", 0, 2)])
    os.link(file, file.with_name("hard.tfevents"))
    shutil.copy(file, file.with_name(f".{file.name}.Xq3z"))
    file.with_name(f"._{file.name}").write_bytes(b"\0\5\26\7 Mac OS X")
    for name, target in [("latest", "z"), ("z/up", ".."), ("out", "../elsewhere")]:
        (tmp / "logs" / name).symlink_to(target)
    assert read_scalars("logs")[["run", "value"]].values.tolist() == [["out", 2], ["z/.hidden", 1]]
    assert read_hparams(file) == {".": {}}
    (tmp / "logs/loop").symlink_to("loop")
    with pytest.warns(TfeventsWarning, match="leads nowhere"):
        assert len(read_scalars("logs")) == 2


@pytest.mark.parametrize("name", ["tfevents.1 (1)", "tfevents - Copy.1", "tfevents.1.bak"])
@pytest.mark.parametrize("count", [2, 30, 40])
def test_a_copy_beside_its_original_counts_once(tmp, name, count):
    plain.write(tmp, series("a", range(30), 1, 100), "tfevents.1")
    plain.write(tmp, series("a", range(count), 1, 100), name)
    plain.write(tmp, series("b", range(3), 1, 100), "tfevents.2.bak")
    assert read_scalars(tmp)["step"].tolist() == [*range(max(30, count)), 0, 1, 2]


def test_a_name_that_is_no_utf8_still_reads(tmp):
    plain.write(tmp / os.fsdecode(b"caf\xe9"), [scalar("a", 0, 1)])
    assert read_scalars(tmp)["run"].tolist() == ["caf\\xe9"]


@pytest.mark.parametrize("markers", [[], [start(10, 200)], [start(10, 200)] * 2])
def test_a_restart_supersedes_from_its_first_step(tmp, markers):
    # The names sort the other way round.
    plain.write(tmp, [version(100), *series("a", range(16), 1, 100)], "tfevents.9")
    plain.write(tmp, [version(200), *markers, *series("a", range(10, 13), 2, 200)], "tfevents.10")
    with pytest.warns(ResumeWarning, match="6 points") as caught:
        assert pairs(read_scalars(tmp)) == [(step, 1 + (step > 9)) for step in range(13)]
    assert len(caught) == 1
    assert read_scalars(tmp, resume="all")["step"].tolist() == [*range(16), 10, 11, 12]
    with pytest.warns(ResumeWarning):
        assert pairs(read_scalars(tmp, steps=slice(12, None))) == [(12, 2)]


def test_each_of_several_restarts_counts(tmp):
    for number, steps in enumerate([range(10), range(7, 12), range(3, 5), range(5, 6)]):
        time = 100 * (number + 1)
        plain.write(tmp, [version(time), *series("a", steps, number, time)], f"tfevents.{number}")
    with pytest.warns(ResumeWarning):
        assert pairs(read_scalars(tmp)) == [(0, 0), (1, 0), (2, 0), (3, 2), (4, 2), (5, 3)]


def test_a_marker_works_within_a_file_under_a_frozen_clock(tmp):
    old, new = (
        [scalar("a", step, x) for step in steps] for x, steps in [(1, range(4)), (2, (2, 2))]
    )
    plain.write(tmp, [*old, start(2), *new])
    with pytest.warns(ResumeWarning):
        assert pairs(read_scalars(tmp)) == [(0, 1), (1, 1), (2, 2), (2, 2)]


@pytest.mark.parametrize(
    "second",
    [
        pytest.param([version(100.05), *series("eval", range(10), 2, 101)], id="at-the-same-time"),
        pytest.param(
            [version(100.05), start(5, 101), *series("train", range(5, 15), 2, 101)], id="other-tag"
        ),
        pytest.param(
            [version(200), start(10, 200), *series("eval", range(10, 20), 2, 200)], id="going-on"
        ),
        pytest.param(
            [version(99), start(0, 99), *series("eval", [0, 1] * 5, 2, 100)], id="repeats"
        ),
    ],
)
def test_points_that_no_restart_covers_all_stay(tmp, second):
    plain.write(tmp, [version(100), *series("eval", range(10), 1, 100)], "tfevents.1")
    plain.write(tmp, second, "tfevents.2")
    assert len(read_scalars(tmp)) == 20


@pytest.mark.parametrize(("lost", "cause"), [(9, "cut short"), (4, "wrong checksum")])
def test_damage_costs_one_record_and_is_reported(tmp, lost, cause):
    path = plain.write(tmp, [scalar("a", step + 1, step) for step in range(10)])
    data = bytearray(path.read_bytes())
    offset = lost * len(data) // 10
    data[offset + 14] ^= lost == 4
    path.write_bytes(data[:-3] if lost == 9 else data)
    message = f"{path.name}.* offset {offset}: {cause}"
    with pytest.warns(DamageWarning, match=message):
        assert read_scalars(tmp)["value"].tolist() == [x for x in range(10) if x != lost]
    with pytest.raises(DamageError, match=message):
        read_scalars(tmp, on_damage="raise")
    assert len(read_scalars(tmp, on_damage="ignore")) == 9


def test_scalars_among_images_take_little_memory(tmp):
    import tracemalloc

    image = plain.Summary.Value(tag="image", image={"encoded_image_string": os.urandom(500_000)})
    event = plain.Event(wall_time=1.0, summary=plain.Summary(value=[image]))
    plain.write(tmp, [x for step in range(100) for x in (event, scalar("a", step, 1))])
    read_scalars(tmp)
    tracemalloc.start()
    count, (_, peak) = len(read_scalars(tmp)), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (count, peak < 10e6) == (100, True)
