"""Keep passwords, keys and tokens out of logs and tables, which people publish."""

import re
from collections.abc import Mapping
from functools import lru_cache

from tfevents_py.records.config import HParam

HIDDEN = "<hidden>"

# These match a name's words joined by "_", so `hubToken`, `HUB-TOKEN` and `hubtoken` are alike.
_PASSWORD = r"pass_?(word|wd|phrase)s?|(db|database|smtp|mail|user|admin|proxy)_?(pass|pwd?)"
_OWNERS = (
    "api|access|secret|private|auth|bearer|refresh|account|license|encryption|signing"
    "|hub|hf|huggingface|hugging_face|gitlab|wandb|comet|neptune|mlflow|openai|slack|aws"
)
_CERTAIN = rf"{_PASSWORD}|({_OWNERS})_?(key|token)s?|session_?token|connection_?string"
_ENDS_SECRET = re.compile(rf"({_CERTAIN}|secrets?|credentials?|authorization|^token)(_id)?$")
_ENDS_PASSWORD = re.compile(rf"({_PASSWORD})$")
_HOLDS_SECRET = re.compile(rf"({_CERTAIN})_")
_ABOUT_SECRET = re.compile(r"_(file|path|dir|name|env|var|type|mode|policy|length|len|field)$")
_DOUBTFUL = re.compile(r"(key|token|secret|auth|pwd|sig|signature|cookie|webhook)s?(_|$)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PLACEHOLDER = re.compile(r"(<[A-Za-z_|/]+>)?")  # such as transformers' <HUB_TOKEN>, or nothing
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16,}")

_LOGIN = re.compile(r"(?<=://)([^/\s:@]*)(:(?!\d+[/?#])[^/\s]*)?@")
# As in a query, JSON, an object's text or a command line: `key=x`, `"key": "x"` or `--key x`.
_SETTING = re.compile(r"""(?<![\w.-])(?:(--[\w.-]+) +(?!-)|([\w.-]+)["']? *[=:] *)""")
_VALUE = re.compile(r""""([^"]*)"|'([^']*)'|((?:Bearer |Basic )?[^\s"'&,;)}]+)""")


def hide_secrets(hparams: Mapping[str, HParam]) -> dict[str, HParam]:
    """Return hparams with `<hidden>` in place of each secret.

    >>> hide_secrets({"hubToken": "x", "pad_token": "[PAD]", "db": "mysql://me:pw@host/a"})
    {'hubToken': '<hidden>', 'pad_token': '[PAD]', 'db': 'mysql://me:<hidden>@host/a'}
    """
    return {name: _hidden(name, x) for name, x in hparams.items()}


def is_secret(name: str, x: object) -> bool:
    """Tell a secret by the words of its name. Where those leave doubt, it must look random."""
    if isinstance(x, str):
        verdict = _judge(name)
        if verdict == "plain" or _PLACEHOLDER.fullmatch(x):
            return False
        return verdict == "secret" or _looks_random(x)
    return type(x) is int and _judge(name) == "secret" and bool(_ENDS_PASSWORD.search(_words(name)))


@lru_cache(maxsize=1 << 14)
def _judge(name: str) -> str:
    words = _words(name)
    if _ABOUT_SECRET.search(words):
        return "plain"
    # What lies in a section such as `secrets` or `api_keys` is secret too.
    if any(map(_ENDS_SECRET.search, [words, *map(_words, name.split("."))])):
        return "secret"
    if _HOLDS_SECRET.search(words):
        return "secret"
    return "doubtful" if _DOUBTFUL.search(words) else "plain"


def _words(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()


def _looks_random(text: str) -> bool:
    runs = _LONG_RUN.findall(text)
    return any(not (run.islower() and run.isalpha()) and not run.isdigit() for run in runs)


def _hidden(name: str, x: HParam, *, is_item: bool = False) -> HParam:
    if isinstance(x, tuple):
        # A mapping inside a list is stored as pairs, and a command line as `--key`, then its value.
        is_key = re.compile(r"[\w.-]+" if is_item and len(x) == 2 else r"--[\w.-]+").fullmatch
        keys = ["", *(y if isinstance(y, str) and is_key(y) else "" for y in x)]
        items = zip(keys, x, strict=False)
        return tuple(_hidden(f"{name}.{key}", y, is_item=True) for key, y in items)
    if is_secret(name, x):
        return HIDDEN
    return _hidden_within(x) if isinstance(x, str) and re.search("[=:]|--", x) else x


def _hidden_within(text: str) -> str:
    parts, done = [], 0
    text = _LOGIN.sub(_hidden_login, text)
    while setting := _SETTING.search(text, done):
        name, end = setting[1] or setting[2], setting.end()
        parts.append(text[done:end])
        done = end
        if _judge(name) != "plain" and (value := _VALUE.match(text, end)):
            start, done = value.span(value.lastindex or 0)
            given = text[start:done]
            is_hidden = given not in ("None", "null", "True", "False") and is_secret(name, given)
            parts += text[end:start], HIDDEN if is_hidden else given
    return "".join(parts) + text[done:]


def _hidden_login(login: re.Match[str]) -> str:
    user, password = login.groups()
    # A token may stand in the user's place, as in https://TOKEN@host.
    return (HIDDEN if _looks_random(user) else user) + (f":{HIDDEN}@" if password else "@")
