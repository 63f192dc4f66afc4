"""Ordinary files beside the logs."""

import pytest

from tfevents_py import InputError, Logdir, WriteError
from tfevents_py.core.storage import list_files, read_whole


@pytest.mark.parametrize("as_url", [False, True])
def test_a_file_is_put_replaced_listed_and_read(tmp, as_url):
    location = (tmp / "logs").as_uri() if as_url else tmp / "logs"
    with Logdir(location) as logdir:
        assert logdir._get_file("a/b.tsv") is None
        for data in (b"first", b"\0second"):
            logdir._put_file("a/b.tsv", data)
            assert logdir._get_file("a/b.tsv") == data
        logdir._put_file("empty", b"")
        logdir.sync()
        assert (tmp / "logs/a/b.tsv").read_bytes() == logdir._get_file("a/b.tsv") == b"\0second"
        logdir._put_file("a/b.tsv", b"third")
    others = list_files(location, others=lambda name, _: True).others
    found = dict(zip((file.relative for file in others), read_whole(others), strict=True))
    assert found == {"a/b.tsv": b"third", "empty": b""}


@pytest.mark.parametrize("name", ["", "../a", "/a", "a/../../b"])
def test_a_file_stays_below_the_logdir(name):
    with pytest.raises(InputError, match="below the logdir"):
        Logdir("logs")._put_file(name, b"")


def test_a_refused_file_is_named_and_leaves_nothing(tmp):
    (tmp / "logs/a").mkdir(parents=True)
    with pytest.raises(WriteError, match="logs/a"):
        Logdir("logs")._put_file("a", b"x")
    assert [path.name for path in (tmp / "logs").iterdir()] == ["a"]
