"""One suite for every back end that can be had on loopback."""

import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import fsspec
import pytest
from support import plain
from support.stores import azure_container, gcs_bucket, s3_bucket, web_server

from tfevents_py import (
    Event,
    Logdir,
    LogdirNotFoundError,
    ResumeWarning,
    StoreError,
    SummaryValue,
    TfeventsWarning,
    collect_events,
    events_logdir,
    read_scalars,
)
from tfevents_py.core.storage import list_files, read_whole

LOG = "events.out.tfevents.1"
BUCKETS = {"s3": s3_bucket, "gs": gcs_bucket, "az": azure_container}
ARCHIVES = ("zip", "tar")
EVERY = [*BUCKETS, "http", "file", *ARCHIVES]


def on(*kinds):
    return pytest.mark.parametrize("place", kinds, indirect=True)


class Place:
    """A logdir on one back end, which is filled without our code."""

    def __init__(self, kind, stack, monkeypatch):
        self.kind, self.disk = kind, Path("disk").absolute()
        (self.disk / "logs").mkdir(parents=True)
        if kind in BUCKETS:
            self.top, self.wire = stack.enter_context(BUCKETS[kind](monkeypatch))
        elif kind == "http":
            self.top, self.refused = stack.enter_context(web_server(self.disk, monkeypatch))
        else:
            self.top = self.disk.as_uri()

    def url(self, path="logs"):
        if self.kind in ARCHIVES:
            return f"{self.kind}://{path}::{self.top}.{self.kind}"
        return f"{self.top}/{path}"

    def put(self, files):
        if self.kind in BUCKETS:
            objects = {f"{self.url()}/{name}": data for name, data in files.items()}
            return fsspec.filesystem(self.kind).pipe(objects)
        for name, data in files.items():
            (self.disk / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.disk / "logs" / name).write_bytes(data)
        if self.kind in ARCHIVES:
            shutil.make_archive(self.disk, self.kind, self.disk, "logs")
        return None

    def files(self):
        system, root = fsspec.core.url_to_fs(self.url())
        system.invalidate_cache()
        return {key.removeprefix(f"{root}/"): system.cat_file(key) for key in system.find(root)}


@pytest.fixture
def place(request, monkeypatch):
    with ExitStack() as stack:
        yield Place(request.param, stack, monkeypatch)


def log(*values):
    return b"".join(plain.framed(plain.scalar("a", step, x)) for step, x in enumerate(values))


def rows(url, **options):
    return read_scalars(url, **options)[["run", "value"]].values.tolist()


def news(connection):
    return collect_events(connection, type="scalar")["value"].tolist()


@on(*EVERY)
def test_runs_and_side_files_are_listed_and_read(place):
    sides = {"hparams.yaml": b"a: 1", "lr=0.1 x/deep/hparams.yaml": b"b: 2", "b/hparams.yaml": b""}
    place.put({LOG: log(1), f"lr=0.1 x/deep/{LOG}": log(2, 3), f"b/{LOG}": b"", "x": b"?"} | sides)
    assert rows(place.url()) == [[".", 1], ["lr=0.1 x/deep", 2], ["lr=0.1 x/deep", 3]]
    others = list_files(place.url(), others=lambda name, _: name.endswith(".yaml")).others
    assert dict(zip((x.relative for x in others), read_whole(others), strict=True)) == sides


@on(*EVERY)
def test_one_file_can_be_named_and_half_a_name_is_nothing(place):
    place.put({f"run/{LOG}": log(1), f"run/{LOG}0": log(2), "run/renamed.bin": log(3)})
    assert rows(place.url(f"logs/run/{LOG}")) == [[".", 1]]
    assert rows(place.url("logs/run/renamed.bin")) == [[".", 3]]
    with pytest.raises(LogdirNotFoundError):
        read_scalars(place.url("logs/ru"))


@on(*EVERY)
def test_ranges(place, monkeypatch):
    monkeypatch.setattr("tfevents_py.core.storage.remote._BLOCK", 100)
    monkeypatch.setattr("tfevents_py.core.storage.remote._BATCH_BYTES", 300)
    place.put({LOG: (data := bytes(range(256)) * 4)})
    (file,) = list_files(place.url()).events
    for _ in ("directly", "in blocks"):
        for offset, size in [(0, 1), (5, 300), (1000, 100), (1, 1023), (1024, 5), (7, 0)]:
            assert file.read(offset, size) == data[offset : offset + size]
        assert read_whole([file]) == [data]


@on(*EVERY)
def test_a_file_that_grows_gives_its_new_points(place):
    place.put({LOG: log(1, 2)})
    connection = events_logdir(place.url())
    assert news(connection) == [1, 2]
    place.put({LOG: log(1, 2, 3), f"new/{LOG}": log(4)})
    assert (news(connection), news(connection)) == ([3, 4], [])


@on(*EVERY)
def test_a_file_that_is_replaced_is_read_from_its_start(place):
    place.put({LOG: log(1, 2)})
    connection = events_logdir(place.url())
    assert news(connection) == [1, 2]
    place.put({LOG: log(7, 8, 9)})
    with pytest.warns(TfeventsWarning, match="replaced"):
        assert news(connection) == [7, 8, 9]


@on(*EVERY)
def test_a_copy_beside_a_file_is_read_once(place):
    place.put({LOG: log(*range(50)), f"{LOG}.bak": log(*range(40))})
    assert rows(place.url()) == [[".", x] for x in range(50)]


@on(*EVERY)
def test_workers_give_each_run_its_own_values(place):
    place.put({f"{run}/{LOG}": log(*[run] * 3000) for run in range(24)})
    expected = [[str(run), run] for run in range(24) for _ in range(3000)]
    for pool in (ThreadPoolExecutor(8), ProcessPoolExecutor(1, get_context("spawn"))):
        with pool:
            assert rows(place.url(), executor=pool) == expected


@on(*BUCKETS, "http")
def test_a_file_that_fails_after_the_listing_gives_no_partial_table(place, monkeypatch):
    place.put({f"{run}/{LOG}": log(1) for run in "ab"})

    class Failing(ThreadPoolExecutor):
        def submit(self, *args):
            if place.kind == "http":
                place.refused.add(f"/logs/b/{LOG}")
            else:
                monkeypatch.setenv("TFEVENTS_STORE_TIMEOUT", "1")  # gcsfs tries again for long.
                place.wire.cut()
            return super().submit(*args)

    with Failing() as pool, pytest.raises(StoreError, match=f"Can't read '{place.url()}'"):
        read_scalars(place.url(), executor=pool)


@on(*ARCHIVES)
def test_an_archive_that_is_cut_short_gives_no_partial_table(place):
    place.put({f"{run}/{LOG}": log(*range(1000)) for run in "ab"})
    archive = Path(f"disk.{place.kind}")
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size * 3 // 4])
    with pytest.raises(StoreError):
        read_scalars(place.url())


@on("http")
@pytest.mark.parametrize("path", ["/logs", "/logs/b/", "/logs/b/deep/", f"/logs/a/{LOG}"])
def test_a_listing_that_fails_anywhere_is_an_error(place, path):
    place.put({f"a/{LOG}": log(1), f"b/deep/{LOG}": log(2)})
    place.refused.add(path)
    with pytest.raises(StoreError, match="Can't list"):
        read_scalars(place.url())


@on(*BUCKETS, "http", "file")
def test_an_empty_folder_has_no_rows(place):
    if place.kind in BUCKETS:
        fsspec.filesystem(place.kind).pipe_file(f"{place.url()}/".partition("://")[2], b"")
    assert rows(place.url()) == []


@pytest.mark.parametrize("kind", ARCHIVES)
def test_a_whole_archive(tmp, kind):
    plain.write("disk/a", [plain.scalar("a", 0, 1)])
    assert rows(f"{kind}://::file://{shutil.make_archive(tmp / 'all', kind, 'disk')}") == [["a", 1]]


@on(*BUCKETS, "file")
def test_logs_and_side_files_are_written(place):
    with Logdir(place.url()) as logdir:
        assert logdir._files.reserve("e/labels.tsv")
        for x in (1, 2):
            logdir.log_event(a=x)
            logdir._files.append("e/labels.tsv", b"x")
            logdir.sync()
            assert place.files()["e/labels.tsv"] == b"x" * x
    files = place.files()
    assert (files.pop("e/labels.tsv"), len(files)) == (b"xx", 2)
    Path("copy").mkdir()
    for name, data in files.items():
        Path("copy", name).write_bytes(data)
    assert plain.points("copy") == [("a", 0, 1), ("a", 1, 2)]


@on(*BUCKETS)
def test_a_record_whose_checksum_ends_as_a_line_does_is_uploaded_whole(place):
    x = next(x for x in count(1) if log(x).endswith(b"\r"))
    with Logdir(place.url()) as logdir:
        logdir.log_event(Event(wall_time=2.0, summary=[SummaryValue("a", x)]))
    (data,) = place.files().values()
    assert data.endswith(log(x))


@on(*BUCKETS, "file")
def test_a_writer_sees_the_earlier_log(place):
    place.put({f"{run}/{LOG}": log(1, 2, 3) for run in "ab"})
    assert Logdir(place.url("logs/a")).resume() == 3
    with pytest.warns(ResumeWarning, match="earlier log"), Logdir(place.url("logs/b")) as logdir:
        logdir.log_event(a=1)


@on("http", *ARCHIVES)
def test_a_place_that_takes_no_writes_says_so_and_loses_nothing(place, tmp, monkeypatch):
    monkeypatch.setattr("tfevents_py.core.writing.spool._RETRY_WAITS", ())
    place.put({"x": b""})
    with pytest.raises(StoreError, match="Nothing is lost"), Logdir(place.url()) as logdir:
        logdir.log_event(a=1)
    assert plain.points(f"{tmp}-spool") == [("a", 0, 1)]


@on(*BUCKETS)
def test_a_store_that_never_answers_is_given_up_on(place, monkeypatch):
    logdir = Logdir(place.url())
    place.wire.is_silent = True
    with monkeypatch.context() as patch:
        patch.setenv("TFEVENTS_STORE_TIMEOUT", "0.2")
        logdir.log_event(a=1)  # Its look for an earlier log is given up too.
        reads = (lambda: read_scalars(place.url()), Logdir(place.url("other")).resume)
        for action in (logdir.sync, logdir.close, *reads):
            with pytest.raises(StoreError, match=r"no full answer.*TFEVENTS_STORE_TIMEOUT"):
                action()
    place.wire.cut()  # The emulator serves one connection at a time.
    place.wire.is_silent = False
    place.wire.connect()
    logdir.close()
    assert rows(place.url()) == [[".", 1]]


def test_a_file_url_is_the_plain_path(tmp):
    log_file = plain.write("elsewhere", [plain.scalar("a", 0, 1)])
    for name in ("lr=0.1 é", "50%25"):
        (tmp / name).mkdir()
        (tmp / name / LOG).symlink_to(log_file.absolute())
        assert rows((tmp / name).as_uri()) == rows(f"file://{tmp}/{name}") == [[".", 1]]
    with Logdir((tmp / "lr=0.2").as_uri()) as logdir:
        logdir.log_event(a=2)
    assert plain.points("lr=0.2") == [("a", 0, 2)]
