"""The few answers that we give before TensorBoard's own routes are asked."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from tensorboard import errors
from werkzeug.wrappers import Request, Response

from tfevents_py.board.feed import Feed
from tfevents_py.board.projector import embedding_runs
from tfevents_py.board.view import Curve
from tfevents_py.errors import TOLD, SelectionError

_BUILT_IN = re.compile(
    "/data/plugin/"
    "(scalars|custom_scalars|images|audio|text|histograms|distributions|pr_curves|mesh|graphs|projector)/"
)
_DOWNLOADS = "/data/plugin/scalars/scalars", "/data/plugin/custom_scalars/download_data"
_BLOCK = 1 << 14  # points at a time


def with_our_routes(feed: Feed, told: set[str], app: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap TensorBoard's application: an unknown run is not found, and a download is whole."""

    def answer(environ: dict[str, Any], start_response: Any) -> Any:
        TOLD.set(told)
        request, view = Request(environ), feed.view
        query = request.args
        if (plugin := _BUILT_IN.match(request.path)) and "run" in query:
            known = embedding_runs(feed) if plugin[1] == "projector" else view.layout.runs
            if not all(run in known for run in query.getlist("run")):
                raise errors.NotFoundError("There is no such run.")
        if request.path not in _DOWNLOADS or (form := query.get("format")) not in ("csv", "json"):
            return app(environ, start_response)
        try:
            series = view.layout.series.get("scalars", {})[query["run"]][query["tag"]]
            curve = view.every_point(series, query["tag"])
        except (KeyError, SelectionError):
            raise errors.NotFoundError("There is no such curve.") from None
        # TensorBoard's own would make an object of every point, and hold them all.
        text, kind = (
            (_csv(curve), "text/csv") if form == "csv" else (_json(curve), "application/json")
        )
        headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}
        return Response(text, mimetype=kind, headers=headers)(environ, start_response)

    return answer


def _blocks(curve: Curve) -> Iterator[Iterator[tuple[Any, ...]]]:
    for start in range(0, len(curve.step), _BLOCK):
        yield zip(*(column[start : start + _BLOCK].tolist() for column in curve), strict=True)


def _csv(curve: Curve) -> Iterator[str]:
    yield "Wall time,Step,Value\r\n"
    for rows in _blocks(curve):
        yield "".join([f"{time!r},{step},{value!r}\r\n" for time, step, value in rows])


def _json(curve: Curve) -> Iterator[str]:
    yield "["
    for number, rows in enumerate(_blocks(curve)):
        # JSON has no NaN or Infinity, so TensorBoard puts them in quotes.
        text = re.sub("NaN|-?Infinity", r'"\g<0>"', json.dumps(list(rows)))
        yield ", " * (number > 0) + text[1:-1]
    yield "]"
