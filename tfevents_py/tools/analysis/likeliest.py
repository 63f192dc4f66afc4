"""Choose the tags to show, when there are too many."""

import re
from collections.abc import Iterable

from tfevents_py.errors import first_few, warn

_RESULT = re.compile(
    r"loss|acc|rew|return|score|err|perplex|success|precision|recall"
    r"|(?<![a-z])(f1|auc|map|m?iou|ppl|bleu|wer|mae|r?mse|psnr|fid|top_?[15])",
    re.IGNORECASE,
)
_DETAIL = re.compile(r"grad|weight|bias|layer|block|norm|class|sys|gpu|mem|[._/]\d+", re.IGNORECASE)


def likeliest(tags: Iterable[str], limit: int) -> tuple[list[str], list[str]]:
    """Return the tags that most likely hold results, and the rest. Both are sorted.

    >>> likeliest(["grad/layer.1", "lr", "valid/loss"], 2)
    (['lr', 'valid/loss'], ['grad/layer.1'])
    """
    ranked = sorted(tags, key=lambda x: (bool(_DETAIL.search(x)), not _RESULT.search(x), len(x), x))
    return sorted(ranked[:limit]), sorted(ranked[limit:])


def warn_of_left_out(tags: list[str]) -> None:
    if tags:
        shown = first_few(map(repr, tags), 12)
        warn(f"There is no room for {len(tags):,} tags: {shown}. Choose tags to draw those.")
