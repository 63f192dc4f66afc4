"""Name the runs as the page shows them, and list each one's series under its plugin."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from tensorboard.compat.proto import event_pb2, summary_pb2

from tfevents_py.board.upstream import modern
from tfevents_py.core.reading import Shown, Track, Verdict, read_spots

SCALAR, TENSOR, BLOBS = (
    summary_pb2.DATA_CLASS_SCALAR,
    summary_pb2.DATA_CLASS_TENSOR,
    summary_pb2.DATA_CLASS_BLOB_SEQUENCE,
)


class About(NamedTuple):
    """What TensorBoard is told of a series, beside its points."""

    plugin: str
    data_class: int
    content: bytes = b""
    display_name: str = ""
    description: str = ""
    is_listed: bool = True  # Otherwise it is given only to a chart that asks for its run.


class Series(NamedTuple):
    """A series lies in `parts`, each a run of the engine's and a track. Or else it is `made` up."""

    about: About
    parts: list[tuple[str, int]]
    made: Any = None


class Layout:
    """`series[plugin][run][tag]`, for the `chosen` trials. `root` names a trial in the logdir."""

    def __init__(self, verdict: Verdict, chosen: Collection[str], root: str) -> None:
        self.trials = trials = verdict.trials
        self.chosen = chosen
        own = (files for run, files in verdict.files.items() if trials.places[run].trial in chosen)
        self.files = [verdict.catalog.files[number] for files in own for number in files]
        # TensorBoard finds no metrics for a trial that is named ".".
        self._prefix = root if "." in chosen and "." in trials.records else ""
        self.series = defaultdict[str, dict[str, dict[str, Series]]](dict)
        self.blob_runs: dict[int, list[str]] = {}  # the chosen runs of each track of media
        self.metrics: dict[tuple[str, str], None] = {}  # each a group and a tag
        places = (place for place in trials.places.values() if place.trial in chosen)
        self.runs = {self.name(trial, group): self.begun(trial) for trial, group, _ in places}

    def begun(self, trial: str) -> float:
        return min((start for start, _ in self.trials.spans.get(trial, ())), default=0.0)

    def name(self, trial: str, group: str = "") -> str:
        return "/".join([x for x in (self._prefix, trial, group) if x not in ("", ".")]) or "."

    def find(
        self,
        plugin: str,
        data_class: int,
        runs: Collection[str] | None,
        tags: Collection[str] | None,
    ) -> Iterator[tuple[str, str, Series]]:
        """Yield the run, tag and series of each that is asked for. None asks for all."""
        known = self.series.get(plugin, {})
        for run in known if runs is None else sorted(known.keys() & runs):
            own = known[run]
            for tag in own if tags is None else sorted(own.keys() & tags):
                about = own[tag].about
                if about.data_class == data_class and (about.is_listed or runs):
                    yield run, tag, own[tag]

    def add(self, shown: Shown) -> None:
        """List the tracks of the chosen trials' runs."""
        for run, tracks in shown.by_run.items():
            trial, group, _ = self.trials.places[run]
            if trial not in self.chosen:
                continue
            name = self.name(trial, group)
            for number in tracks:
                if found := _describe(shown.tracks[number]):
                    tag, about = found
                    tags = self.series[about.plugin].setdefault(name, {})
                    tags.setdefault(tag, Series(about, [])).parts.append((run, number))
                    if about.plugin == "scalars":
                        self.metrics[group, tag] = None
                    elif about.data_class == BLOBS:
                        self.blob_runs.setdefault(number, []).append(run)

    def name_traces(self, spots: Shown, known: dict[int, str]) -> None:
        """Give each of the graphs' `tagged_run_metadata` its tag, which no label tells.

        `known` remembers the tags by their address, so that each is read once.
        """
        for tags in self.series["graph_tagged_run_metadata"].values():
            if series := tags.pop("", None):
                for row in spots.rows(series.parts)[:, None]:
                    if (address := row["address"].item()) not in known:
                        (payload,) = read_spots(spots, row)
                        known[address] = modern(payload, 0, "").tag
                    tags[known[address]] = series._replace(made=row)

    def make_up(self, run: str, tag: str, about: About, made: Any = None) -> None:
        self.series[about.plugin].setdefault(run, {})[tag] = Series(about, [], made)


@lru_cache(maxsize=1 << 14)
def _describe(track: Track) -> tuple[str, About] | None:
    """Ask TensorBoard what it makes of such a summary, by showing it an empty one."""
    (tag, plugin, form), event = track.label, event_pb2.Event()
    if tag is not None:
        value = event.summary.value.add(tag=tag)
        value.metadata.ParseFromString(track.metadata)
        if track.label.is_scalar:
            texts = value.metadata.display_name, value.metadata.summary_description
            return tag, About("scalars", SCALAR, b"", *texts)
        if form not in ("image", "histo", "audio", "tensor", "number"):
            return None
        getattr(value, "tensor" if form == "number" else form).SetInParent()
    elif form == "graph_def":
        event.graph_def = b""
    elif form == "tagged_run_metadata":
        event.tagged_run_metadata.SetInParent()
    else:
        return None
    value = modern(event.SerializeToString(), 0, plugin)
    metadata, data = value.metadata, value.metadata.plugin_data
    texts = metadata.display_name, metadata.summary_description
    about = About(data.plugin_name, metadata.data_class, data.content, *texts)
    return (value.tag, about) if metadata.data_class else None
