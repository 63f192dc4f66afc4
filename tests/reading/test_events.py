import math
import pickle
import shutil

import pandas as pd
import pytest
from support import plain
from support.plain import Event, Summary, framed, scalar

from tfevents_py import (
    HParamInfo,
    InputError,
    Interval,
    Logdir,
    MetricName,
    TfeventsWarning,
    collect_events,
    events_logdir,
    follow_scalars,
    hparams_hparam,
    hparams_metric,
    log_event,
    log_series,
    read_experiment,
    value,
)
from tfevents_py.core.storage import EventFile


def news(connection, **options):
    return collect_events(connection, type="scalar", **options)["value"].tolist()


def points(*values):
    return [scalar("a", x, x) for x in values]


def append(path, data):
    with open(path, "ab") as file:
        file.write(data)


@pytest.mark.parametrize(
    ("kind", "extra"),
    [("any", []), ("summary", ["tag", "plugin"]), ("scalar", ["tag", "plugin", "value"])],
)
def test_an_empty_result_keeps_its_columns(tmp, kind, extra):
    assert list(collect_events(tmp, type=kind)) == ["event", "run", "step", "summary", *extra]


def test_errors_keep_the_phrases_of_r():
    log_event(a=1, b=2)
    with pytest.raises(InputError, match="must be positive"):
        collect_events(n=0)
    with pytest.raises(InputError, match="must be one of"):
        collect_events(type="image")
    with pytest.raises(InputError, match=r"single summary_value.*as_list"):
        value(collect_events(type="scalar")["summary"])


def test_an_event_of_several_values_is_one_row_or_several(tmp):
    values = [Summary.Value(tag=tag, simple_value=x) for x, tag in enumerate("abc")]
    plain.write(tmp, [plain.version(), *[Event(wall_time=1, summary=Summary(value=values))] * 2])
    table = collect_events(tmp)
    assert table["summary"].isna().tolist() == [True, False, False]
    assert value(table["summary"][1], as_list=True) == [0, 1, 2]
    connection = events_logdir(tmp)
    assert [news(connection, n=4), news(connection, n=4), news(connection)] == [
        [0, 1, 2, 0],
        [1, 2],
        [],
    ]


def test_a_tensor_inherits_the_plugin_of_its_first_event(tmp):
    def tensor(x, plugin):
        metadata = {"plugin_data": {"plugin_name": plugin}} if plugin else None
        summary = Summary.Value(tag="t", tensor={"dtype": 1, "float_val": [x]}, metadata=metadata)
        return Event(wall_time=x, summary=Summary(value=[summary]))

    plain.write(tmp / "a", [tensor(1, "scalars"), tensor(2, "")], "tfevents.1")
    plain.write(tmp / "a", [tensor(3, "")], "tfevents.2")
    plain.write(tmp / "b", [tensor(4, "")])
    assert (
        repr(value(collect_events(tmp, type="scalar")["summary"], as_list=True))
        == "[1.0, 2.0, 3.0]"
    )


def test_record_columns_behave_in_pandas():
    log_series(range(4), a=[0, 1, 2, 3])
    table = collect_events()
    moved = pd.concat([table.dropna().sort_values("step", ascending=False), table.head(1)])
    moved = pickle.loads(pickle.dumps(moved.reset_index(drop=True).reindex([0, 1, 4, 9])))
    assert value(moved["summary"], as_list=True) == [3, 2, None, None]
    assert table["summary"].dropna().map(value).tolist() == [0, 1, 2, 3]
    assert table.groupby("run").last()["summary"].map(value).tolist() == [3]
    assert (table["event"] == table["event"][2]).tolist() == [False, False, True, False, False]
    assert len(pd.concat([table, table]).drop_duplicates("event")) == 5
    pd.testing.assert_frame_equal(table, collect_events())
    assert "<a: 0>" in repr(table)
    table.loc[1, "summary"] = None
    table.loc[2] = table.loc[4]
    assert value(table["summary"], as_list=True) == [None, None, 3, 2, 3]


def test_a_connection_sees_new_records_files_and_runs_once(tmp):
    first, second = (plain.write(tmp, points(x), f"tfevents.{x}") for x in (1, 2))
    with events_logdir(tmp) as connection:
        assert news(connection) == [1, 2]
        record = framed(scalar("a", 3, 3))
        for cut in (record[:5], record[5:20]):
            append(first, cut)
            assert news(connection) == []
        append(second, framed(scalar("a", 4, 4)))
        assert news(connection) == [4]
        append(first, record[20:])
        plain.write(tmp / "new", points(5))
        assert [(event.run, event.step) for event in connection] == [(".", 3), ("new", 5)]
        (tmp / "new").rename(tmp / "moved")
        assert list(connection) == []
    with pytest.raises(InputError, match="closed"):
        news(connection)


def test_a_connection_survives_a_file_being_replaced(tmp):
    path = plain.write(tmp, points(1, 2, 3))
    connection = events_logdir(tmp)
    assert news(connection) == [1, 2, 3]
    copy = plain.write(tmp, points(1, 2, 3, 4, 5), f".{path.name}.tmp")
    assert news(connection) == []
    copy.rename(path)
    assert news(connection) == [4, 5]
    plain.write(tmp, points(9))
    with pytest.warns(TfeventsWarning, match="replaced"):
        assert news(connection) == [9]


def test_a_connection_waits_while_a_file_is_copied_over_itself(tmp):
    plain.write(tmp / "logs", points(1, 2, 3))
    connection = events_logdir("logs")
    news(connection)
    plain.write(tmp / "logs", points(1))
    with pytest.warns(TfeventsWarning, match="shorter"):
        assert news(connection) == []
    plain.write(tmp / "logs", points(1, 2, 3, 4))
    assert news(connection) == [4]
    shutil.rmtree("logs")
    assert news(connection) == []


def test_an_idle_poll_reads_no_file(tmp, monkeypatch):
    for run in range(20):
        append(plain.write(tmp / str(run), points(run)), b"\x10\0")
    connection = events_logdir(tmp)
    assert len(news(connection)) == 20
    monkeypatch.delattr(EventFile, "read")
    assert news(connection) == []


def test_following_gives_the_latest_points_and_then_the_new():
    log_series(range(50), a=1, b=2, wall_times=range(50))
    tables = follow_scalars("logs", tags="a*", last=2, interval=0.01)
    assert next(tables)["step"].tolist() == [48, 49]
    log_event(b=3, valid={"acc": 4})
    assert next(tables)[["run", "tag", "value"]].values.tolist() == [["valid", "acc", 4]]


def test_following_takes_a_metrics_name_and_says_what_matches_nothing_yet():
    log_event({"x[1]": 1, "x1": 2}, train={"loss": 3}, valid={"loss": 4})
    with pytest.warns(TfeventsWarning, match="nothing yet for \\['los'\\].*'loss'"):
        table = next(follow_scalars("logs", tags=["x[1]", "valid/loss", "los"]))
    assert table["value"].tolist() == [1, 4]


def test_an_experiment_is_inferred_from_the_runs():
    Logdir("logs/a").log_hparams(n=1, on=True, opt="sgd", wd=0.1, maybe=None)
    Logdir("logs/b").log_hparams(n=0.5, opt="adam", wd="auto", maybe=2)
    Logdir("logs/b").log_event(loss=1, valid={"acc": 1})
    experiment, unbounded = read_experiment("logs"), Interval(-math.inf, math.inf)
    assert experiment.hparam_infos == (
        HParamInfo("maybe", domain_interval=unbounded),
        HParamInfo("n", domain_interval=unbounded),
        HParamInfo("on", domain_discrete=[False, True]),
        HParamInfo("opt", domain_discrete=["adam", "sgd"]),
        HParamInfo("wd"),
    )
    assert [x.name for x in experiment.metric_infos] == [
        MetricName("", "loss"),
        MetricName("valid", "acc"),
    ]


def test_declared_experiments_merge():
    for run, opt, lr in [("a", "sgd", Interval(0, 1)), ("b", "adam", Interval(2, 3))]:
        infos = [hparams_hparam("opt", [opt]), hparams_hparam("lr", lr)]
        Logdir(f"logs/{run}").log_hparams_config(infos, hparams_metric(run))
    experiment = read_experiment("logs")
    merged = hparams_hparam("opt", ["sgd", "adam"]), hparams_hparam("lr", Interval(0, 3))
    assert experiment.hparam_infos == merged
    assert experiment.metric_infos == (hparams_metric("a"), hparams_metric("b"))
