"""Lead TensorBoard's projector to its files. They lie beside the logs, and it reads them itself."""

import copy
import os
from typing import Any

from tensorboard.plugins import base_plugin
from tensorboard.plugins.projector import projector_plugin

from tfevents_py.board.feed import Feed
from tfevents_py.board.upstream import provider
from tfevents_py.core.storage.files import PROJECTOR_CONFIG
from tfevents_py.core.storage.locations import local_path


class _Projector(projector_plugin.ProjectorPlugin):
    def is_active(self) -> bool:
        # The provider tells instead. The plugin's own search would import TensorFlow.
        return False


class ProjectorLoader(base_plugin.TBLoader):
    """Gives the projector real directories as its runs, where the other tabs have trials."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def load(self, context: Any) -> Any:
        context = copy.copy(context)
        context.logdir, context.data_provider = _root(self._feed), self
        return _Projector(context)

    def list_runs(self, ctx: Any = None, **_: Any) -> list[Any]:
        runs, root = embedding_runs(self._feed), _root(self._feed)
        # The projector reads its configs again only when the runs change, so one is made up.
        configs = (os.stat(os.path.join(root, run, PROJECTOR_CONFIG)) for run in runs)
        version = hash(tuple((status.st_size, status.st_mtime_ns) for status in configs))
        return [provider.Run(name, name, None) for name in (*runs, f"version {version}")]


def embedding_runs(feed: Feed) -> list[str]:
    """Return the directories that have embeddings, by their path from the first local logdir."""
    root, files = _root(feed), feed.view.layout.files
    folders = dict.fromkeys([root, *(os.path.dirname(x.path) for x in files if not x.store)])
    found = (x for x in folders if os.path.exists(os.path.join(x, PROJECTOR_CONFIG)))
    return sorted({os.path.relpath(os.path.realpath(x), root) for x in found}) if root else []


def _root(feed: Feed) -> str:
    return next((x for x in map(local_path, feed.logdirs) if x and os.path.isdir(x)), "")
