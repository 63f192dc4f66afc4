"""Which hparams tell only the seeds of one setting apart, and so may be pooled over."""

import re
from collections.abc import Hashable, Mapping, Sequence

from tfevents_py.core.reading import Values, is_bookkeeping
from tfevents_py.records.base import identity
from tfevents_py.tools.analysis.hparam_columns import hparam_names

_SEED = re.compile(r"(.*[./])?(seed|seed_everything|random_state|[^./]*_seed)")
_MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_STAMP = re.compile(
    r"(?<![0-9a-f])(?:"
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # a UUID
    r"|\d{4}[-_./]\d\d[-_./]\d\d(?:[-_T /]\d\d(?:[-_:.]?\d\d){1,2}(?:\.\d+)?)?"  # a date
    r"|\d{8}[-_T]\d{4,6}|\d\d[-_:]\d\d[-_:]\d\d"  # a packed date, or a time
    r"|1\d{9}(?:\.\d+|\d{3})?|20\d{6}(?:\d{4}|\d{6})?"  # seconds since 1970, or digits of a date
    r"|(?=[0-9]*[a-f])[0-9a-f]{8,}"  # a long id
    rf")(?![0-9a-f])|(?:{_MONTHS})\d\d_\d\d-\d\d-\d\d"
)
_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


def is_seed(name: str) -> bool:
    return _SEED.fullmatch(name) is not None


def settings_of(trials: Mapping[str, Values]) -> dict[str, Values]:
    """Return each trial's hparams without its seeds and bookkeeping.

    A run's own name, such as "ppo_s1_1699999999", becomes "ppo_s*_*", and is left out if the
    other hparams tell as much.
    """
    names = hparam_names(list(trials.values()))
    seeds = list(filter(is_seed, names))
    pooled = {*seeds, *filter(is_bookkeeping, names)}
    rows = [{k: x for k, x in own.items() if k not in pooled} for own in trials.values()]
    own_seeds = [tuple(own.get(name) for name in seeds) for own in trials.values()]
    texts = {name: [row.get(name) for row in rows] for name in rows[0]} if seeds and rows else {}
    blurred = {
        name: _blurred(column, own_seeds)  # type: ignore[arg-type]
        for name, column in texts.items()
        if all(type(x) is str for x in column) and len(set(column)) == len(rows) > 1
    }
    if not blurred:
        return dict(zip(trials, rows, strict=True))
    others = [identity({k: x for k, x in row.items() if k not in blurred}) for row in rows]
    for name, column in blurred.items():
        groups: set[Hashable] = set(zip(others, column, strict=True))
        has_twins = len(set(zip(others, column, own_seeds, strict=True))) < len(rows)
        if len(groups) == len(rows) or has_twins:
            continue
        for row, text in zip(rows, column, strict=True):
            if len(groups) == len(set(others)):
                del row[name]
            else:
                row[name] = text
    return dict(zip(trials, rows, strict=True))


def propose_pattern(names: Sequence[str]) -> str | None:
    """Return a pattern for `hparams_from` that finds settings and seeds in the trials' names.

    >>> propose_pattern(["ppo_s1_1", "ppo_s2_1", "a2c_s1_1", "a2c_s2_1"])
    '{setting}_s{seed}_1'
    """
    parts = [_NUMBER.split(_STAMP.sub("{}", name)) for name in names]
    # The seed is taken to be the last number that differs.
    for back in range(2, min(map(len, parts), default=0), 2):
        if len({own[-back] for own in parts}) > 1:
            heads, tails = (
                {"".join(own[x]) for own in parts} for x in (slice(-back), slice(1 - back, None))
            )
            ends = {
                match[0] if (match := re.search(r"[-_/.][A-Za-z]*[-_=]?$", x)) else ""
                for x in heads
            }
            if len(tails) > 1:
                return None
            if len(heads) == 1:
                return f"{min(heads)}{{seed}}{min(tails)}" if "seed" in min(heads).lower() else None
            joint = min(ends) if len(ends) == 1 else min(heads)[-1:]
            settings = [head.removesuffix(joint) for head in heads]
            depth = min(x.count("/") for x in settings) + 1
            fields = "/".join(f"{{setting{at + 1 if depth > 1 else ''}}}" for at in range(depth))
            fits = joint and all(head.endswith(joint) for head in heads) and len(heads) < len(names)
            return f"{fields}{joint}{{seed}}{min(tails)}" if fits else None
    return None


def _blurred(texts: list[str], seeds: list[tuple[object, ...]]) -> list[str]:
    """Put "*" for dates and ids, and for a number that is the seed in all texts of one shape."""
    parts = [_NUMBER.split(_STAMP.sub("*", text)) for text in texts]
    places: dict[Hashable, set[int]] = {}
    for own, own_seeds in zip(parts, seeds, strict=True):
        found = {at for at in range(1, len(own), 2) if float(own[at]) in own_seeds}
        places.setdefault(tuple(own[::2]), found).intersection_update(found)
    return [
        "".join("*" if at in places[tuple(own[::2])] else x for at, x in enumerate(own))
        for own in parts
    ]
