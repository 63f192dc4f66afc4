"""Ordinary files beside the logs."""

import pytest

from tfevents_py import InputError, Logdir, WriteError
from tfevents_py.core.storage import list_files, read_whole


@pytest.mark.parametrize("as_url", [False, True])
def test_a_file_is_put_replaced_listed_and_read(tmp, as_url):
    location = (tmp / "logs").as_uri() if as_url else tmp / "logs"
    with Logdir(location) as logdir:
        files = logdir._files
        assert [files.reserve(name) for name in ("a/b.tsv", "a/b.tsv", "empty")] == [1, 0, 1]
        for data in (b"first", b"\0second"):
            files.put("a/b.tsv", data)
        logdir.sync()
        assert (tmp / "logs/a/b.tsv").read_bytes() == b"\0second"
        assert not files.reserve("a/b.tsv")
        files.put("a/b.tsv", b"thi")
        files.append("a/b.tsv", b"rd")
    others = list_files(location, others=lambda name, _: True).others
    found = dict(zip((file.relative for file in others), read_whole(others), strict=True))
    assert found == {"a/b.tsv": b"third", "empty": b""}


@pytest.mark.parametrize("name", ["", "../a", "/a", "a/../../b"])
def test_a_file_stays_below_the_logdir(name):
    with pytest.raises(InputError, match="below the logdir"):
        Logdir("logs")._files.put(name, b"")


def test_a_refused_file_is_named_and_leaves_nothing(tmp):
    (tmp / "logs/a").mkdir(parents=True)
    with pytest.raises(WriteError, match="logs/a"):
        Logdir("logs")._files.put("a", b"x")
    assert [path.name for path in (tmp / "logs").iterdir()] == ["a"]
