import json
import math
import warnings

import pytest
from click.testing import CliRunner
from support import plain

import tfevents_py as tfe
from tfevents_py import check_logdir
from tfevents_py.cli import main

GOOD = plain.framed(plain.scalar("loss", 1, 1))
SIZE = len(GOOD)


def write(data, directory="logs"):
    path = plain.write(directory, [])
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (GOOD[:20], "cut short"),
        (GOOD[:-1] + b"?", "wrong checksum"),
        (b"?" + GOOD[1:], "no valid record header"),
        (plain.framed(b"\xff\n\x07hparams"), "the checksums hold, but the record is no event"),
    ],
)
def test_each_stretch_has_its_file_offset_and_cause(bad, cause):
    path = write(GOOD + bad + GOOD + bad)
    offsets = SIZE, 2 * SIZE + len(bad)
    assert check_logdir("logs") == tuple(tfe.Damage(str(path), x, len(bad), cause) for x in offsets)


def second_hparams():
    for number, names in enumerate([{"a": 1}, {"b": 2}]):
        tfe.Logdir(f"part{number}").log_hparams(names)
    plain.write("logs/run", plain.events("part0") + plain.events("part1"))


def two_experiments():
    for name in "ab":
        tfe.Logdir(f"logs/{name}").log_hparams_config([tfe.hparams_hparam(name)], [])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (second_hparams, "first hparams.* 'run'"),
        (two_experiments, "compete in 'a', 'b'"),
        (lambda: [tfe.log_event(x=x) for x in (1, "a")], "one kind.* 'x' in the run '.'"),
        (lambda: tfe.log_event({"a/my_tfevents/b": {"x": 1}}), "such as 'a/my_tfevents'. "),
        (lambda: plain.write("logs", [plain.scalar("x", 0, 0, math.nan)]), "wall time of NaN"),
    ],
)
def test_what_misleads_tensorboard_is_a_warning_and_no_damage(make, message):
    make()
    with pytest.warns(tfe.TfeventsWarning, match=message) as caught:
        assert check_logdir("logs") == ()
    assert len(caught) == 1


def test_repeats_that_agree_mislead_nobody():
    for run in "aab":
        with tfe.with_logdir(f"logs/{run}"):
            tfe.log_hparams(lr=math.nan)
            tfe.log_hparams_config([tfe.hparams_hparam("lr")], [])
    assert check_logdir("logs") == ()


def test_the_command_fails_only_on_damage():
    write(GOOD, "good")
    path = write(GOOD + b"?", "bad/\x1b[2J")
    good, bad = (CliRunner().invoke(main, ["check", name]) for name in ("good", "bad"))
    assert (good.exit_code, good.stdout) == (0, "No damage.\n")
    assert bad.exit_code == 1
    assert bad.stdout.endswith(f"{path.name}: offset {SIZE}, 1 bytes: cut short\n")
    assert "\x1b" not in bad.stdout


def test_a_directory_without_logs_is_not_called_sound():
    with pytest.raises(tfe.InputError, match="no event files"):
        check_logdir(".")


def test_only_the_damaged_public_logs_are_called_damaged(corpus):
    with warnings.catch_warnings(action="ignore"):
        damage = check_logdir(corpus)
    names = {
        name
        for name in json.loads((corpus / "expected.json").read_text())
        if any(each.file.startswith(f"{corpus / name}/") for each in damage)
    }
    assert names == {"hf-lfs-pointers", "tf1-bad-crc", "tf1-torn"}
