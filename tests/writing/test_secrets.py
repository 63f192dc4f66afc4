import dataclasses
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import plain

from tfevents_py import (
    TfeventsWarning,
    hparams_hparam,
    log_hparams,
    log_hparams_config,
    read_hparams,
    summary_hparams,
    value,
)

RANDOM = "f3A9c81b7D20e6415aB7c9d0"
SECRET_NAMES = """hub_token api_key db_password aws_secret_access_key token HF_TOKEN apiKey
APIKEY X-Api-Key wandb.api_key client_secret password2 passwd secrets.openai api_keys.openai
push_to_hub_token use_auth_token headers.Authorization db_pass api_key_openai aws_access_key_id
hubtoken private_key credentials"""
PLAIN_NAMES = """pad_token eos_token max_tokens tokenizer token_type key_dim sort_key monkey
keyword forward_pass secret_sauce password_file api_key_env bos_token image_token author
token_pattern cache_key"""


def stored():
    return b"".join(path.read_bytes() for path in plain.event_files("logs"))


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_a_secret_never_reaches_the_file(name):
    with pytest.warns(TfeventsWarning, match=name) as caught:
        log_hparams({name: "hunter2", "lr": 0.1})
    assert len(caught) == 1
    assert b"hunter2" not in stored()
    assert read_hparams("logs") == {".": {name: "<hidden>", "lr": 0.1}}


def test_ordinary_names_and_empty_secrets_stay():
    given = dict.fromkeys(PLAIN_NAMES.split(), "<|endoftext|>") | {
        "hub_token": None,
        "use_auth_token": True,
        "api_key": "",
        "push_to_hub_token": "<PUSH_TO_HUB_TOKEN>",
        "password_length": 8,
        "num_access_tokens": 3,
        "url": "https://host:8080/a@b?page=2",
        "repo": "ssh://git@host/a.git",
        "columns": ("token", "label"),
        "loss": "Loss(pad_token='x', api_key=None)",
    }
    log_hparams(given)
    assert read_hparams("logs")["."] == given


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("postgres://me:hunter2@db/a", "postgres://me:<hidden>@db/a"),
        ("redis://:hun@ter2@db:6379", "redis://:<hidden>@db:6379"),
        (f"https://{RANDOM}@host/a.git", "https://<hidden>@host/a.git"),
        ("https://host/a?b=1&token=hunter2&c=2", "https://host/a?b=1&token=<hidden>&c=2"),
        ("train.py --hub_token hunter2 --lr 1", "train.py --hub_token <hidden> --lr 1"),
        ("Client(api_key='hunter 2', n=1)", "Client(api_key='<hidden>', n=1)"),
        ('{"password": "hunter2"}', '{"password": "<hidden>"}'),
        (["a.py", "--api-key", "hunter2"], ("a.py", "--api-key", "<hidden>")),
        ([{"name": "a", "password": 1234}], ((("name", "a"), ("password", "<hidden>")),)),
    ],
)
def test_a_secret_inside_a_value(given, expected):
    with pytest.warns(TfeventsWarning, match="`x`"):
        assert value(summary_hparams(x=given)).hparams == {"x": expected}


def test_a_doubtful_name_is_judged_by_its_value_and_all_are_said_at_once():
    @dataclasses.dataclass
    class Arguments:
        together_key: str = RANDOM
        telegram_token: str = RANDOM
        commit: str = RANDOM

    with pytest.warns(TfeventsWarning, match="`together_key`, `telegram_token`") as caught:
        log_hparams(Arguments())
    assert len(caught) == 1
    assert list(read_hparams("logs")["."].values()) == ["<hidden>", "<hidden>", RANDOM]


def test_neither_the_trial_id_nor_a_domain_tells_of_a_secret():
    with pytest.warns(TfeventsWarning):
        first, second = (value(summary_hparams(password=x)).group_name for x in "ab")
    assert first == second
    log_hparams_config([hparams_hparam("api_key", ["hunter2", "hunter3"])], [])
    assert b"hunter" not in stored()


@given(st.text(alphabet="ab=:-'\" /@&1", max_size=30).filter(lambda x: "://" not in x))
def test_text_without_a_secret_is_unchanged(text):
    with warnings.catch_warnings(action="error"):
        assert value(summary_hparams(note=text)).hparams == {"note": text}
