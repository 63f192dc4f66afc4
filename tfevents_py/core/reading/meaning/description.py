"""Merge what every source says of each trial."""

from collections import Counter
from collections.abc import Callable, Iterable

from tfevents_py.core.reading.meaning.directories import home, names_a_checkpoint
from tfevents_py.core.reading.meaning.trials import Trials
from tfevents_py.core.reading.run_paths import lineage
from tfevents_py.core.reading.sources.values import Values
from tfevents_py.core.reading.surroundings import Surroundings
from tfevents_py.errors import first_few


class Description:
    """The `hparams` of some trials, and the names of the `sources` that gave each its own.

    `problems` are for the user: config files that can't be read, and names that fit no pattern.
    """

    def __init__(
        self,
        names: Iterable[str],
        trials: Trials,
        around: Surroundings,
        from_user: Callable[[str], Values | None] | None,
    ) -> None:
        self._trials, self._around, self._from_user = trials, around, from_user
        self._paths: list[str] = []
        self._misfits: list[str] = []
        self._directories: dict[str, set[str]] = {}
        if around.configs:
            for run, place in trials.places.items():
                self._directories.setdefault(place.trial, set()).update(trials.directories(run))
        self._crowded = self._roots_of_several() if around.configs.keys() & around.roots else ()
        folders = {name: self._config_folders(name) if around.configs else [] for name in names}
        around.read_ahead(dict.fromkeys(x for own in folders.values() for x in own))

        self.hparams: dict[str, Values] = {}
        self.sources: dict[str, list[str]] = {}
        for name, own in folders.items():
            layers = [layer for layer in self._layers(name, own) if layer[1]]
            self.sources[name] = list(dict.fromkeys(source for source, _ in reversed(layers)))
            # The names stand in the order of the source that wins.
            merged = (
                {key: x for _, values in reversed(layers) for key, x in values.items()}
                if layers[1:]
                else {}
            )
            for _, values in layers:
                merged.update(values)
            self.hparams[name] = merged

    @property
    def problems(self) -> list[str]:
        problems = [self._around.problems[x] for x in self._paths if x in self._around.problems]
        if misfits := self._misfits:
            shown = first_few(map(repr, misfits), 5)
            problems.append(f"`hparams_from` doesn't fit {len(misfits):,} trials: {shown}.")
        return problems

    def _layers(self, name: str, folders: list[str]) -> list[tuple[str, Values]]:
        """Return what each source says of a trial. A later one beats an earlier."""
        trials, around = self._trials, self._around
        directory = trials.homes.get(name, name)
        *above, _ = path = lineage(directory)
        layers = []
        for folder in folders:
            for file, values in around.in_files(folder):
                self._paths.append(file.path)
                if folder not in path:  # A job went on there.
                    values = {key: x for key, x in values.items() if not names_a_checkpoint(key)}
                layers.append((".hydra/" * (file.run != folder) + file.name, values))
        if trials.texts and around.has_sources:
            layers += [("text", trials.texts.get(x, {})) for x in (*above, name)]
        layers += [("name", around.in_name(x)) for x in path if around.trusts_name(x)]
        layers += [("records", trials.records.get(x, {})) for x in (*above, name)]
        if self._from_user:
            given = self._from_user(around.roots.get(".", ".") if directory == "." else directory)
            self._misfits += [name] if given is None else []
            layers.append(("hparams_from", given or {}))
        return layers

    def _config_folders(self, name: str) -> list[str]:
        """Return the directories whose config files speak of a trial, from the top down."""
        trials = self._trials
        *above, own = lineage(trials.homes.get(name, name))
        folders = [x for x in above if not trials.records.get(x)]
        # A directory's files are those of the last job that ran in it.
        if own == name and not trials.records.get(name):
            folders += [own, *sorted(self._directories.get(name, set()) - {own})]
        return [x for x in folders if x in self._around.configs and x not in self._crowded]

    def _roots_of_several(self) -> set[str]:
        """A config at the top of several trials may be the project's, which made none of them."""
        trials = self._trials
        read = {x for own in self._directories.values() for x in own}
        unread = set(map(home, self._around.runs - read))
        counts = Counter(x for name in {*trials.records, *unread} for x in lineage(name))
        return {root for root in self._around.roots if counts[root] > 1}
