"""The few answers that we give before TensorBoard's own routes are asked."""

import io
import re
from collections.abc import Callable, Collection
from typing import Any, Literal

import msgspec
from tensorboard import errors
from werkzeug.wrappers import Request, Response

from tfevents_py.board.curve_text import as_objects, as_rows, csv_download, json_download
from tfevents_py.board.feed import Feed
from tfevents_py.board.layout import SCALAR
from tfevents_py.board.projector import embedding_runs
from tfevents_py.board.upstream import respond
from tfevents_py.board.view import Curve
from tfevents_py.errors import TOLD, SelectionError

_BUILT_IN = re.compile(
    "/data/plugin/"
    "(scalars|custom_scalars|images|audio|text|histograms|distributions|pr_curves|mesh|graphs|projector)/"
)
_DOWNLOADS = {"csv": (csv_download, "text/csv"), "json": (json_download, "application/json")}


class _Card(msgspec.Struct, forbid_unknown_fields=True):
    """What the Time Series tab sends for a chart of scalars."""

    plugin: Literal["scalars"]
    tag: str


class Routes:
    """Wraps TensorBoard's application. An answer of None leaves the request to that.

    An unknown run is not found, a download is whole, and a chart of many runs comes quickly.
    """

    def __init__(self, feed: Feed, size: int, told: set[str], app: Callable[..., Any]) -> None:
        self._feed, self._size, self._told, self._app = feed, size, told, app
        self._answers = {
            "/data/plugin/scalars/scalars": self._download,
            "/data/plugin/custom_scalars/download_data": self._download,
            "/data/plugin/scalars/scalars_multirun": self._scalars_chart,
            "/data/plugin/timeseries/timeSeries": self._time_series_charts,
        }

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Any:
        TOLD.set(self._told)
        self._check_runs(request := Request(environ))
        if answer := self._answers.get(request.path):
            environ["wsgi.input"] = io.BytesIO(request.get_data())  # TensorBoard may need it too.
            if response := answer(request):
                return response(environ, start_response)
        return self._app(environ, start_response)

    def _check_runs(self, request: Request) -> None:
        if (plugin := _BUILT_IN.match(request.path)) and "run" in request.args:
            feed = self._feed
            known = embedding_runs(feed) if plugin[1] == "projector" else feed.view.layout.runs
            if not all(run in known for run in request.args.getlist("run")):
                raise errors.NotFoundError("There is no such run.")

    def _download(self, request: Request) -> Response | None:
        view, query = self._feed.view, request.args
        if query.get("format") not in _DOWNLOADS:
            return None
        try:
            series = view.layout.series.get("scalars", {})[query["run"]][query["tag"]]
            curve = view.every_point(series, query["tag"])
        except (KeyError, SelectionError):
            raise errors.NotFoundError("There is no such curve.") from None
        spell, kind = _DOWNLOADS[query["format"]]
        headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}
        return Response(spell(curve), mimetype=kind, headers=headers)

    def _scalars_chart(self, request: Request) -> Response | None:
        if len(tags := request.form.getlist("tag")) != 1:
            return None
        curves = self._curves(tags[0], request.form.getlist("runs"))
        return _as_json(request, {run: as_rows(curve) for run, curve in curves.items()})

    def _time_series_charts(self, request: Request) -> Response | None:
        try:
            cards = msgspec.json.decode(request.form.get("requests", ""), type=list[_Card])
        except msgspec.DecodeError:
            return None  # It asks for images or histograms, or is a mistake.
        charts = []
        for card in cards:
            series = {run: as_objects(curve) for run, curve in self._curves(card.tag).items()}
            charts.append({"plugin": card.plugin, "tag": card.tag, "runToSeries": series})
        return _as_json(request, charts)

    def _curves(self, tag: str, runs: Collection[str] | None = None) -> dict[str, Curve]:
        view = self._feed.view
        found = view.layout.find("scalars", SCALAR, runs, [tag])
        return {run: view.curve(series, self._size) for run, _, series in found}


def _as_json(request: Request, content: object) -> Response:
    response: Response = respond(request, msgspec.json.encode(content), "application/json")
    return response
