"""The read engine. Its front door is `Logs`, and tools import only the names given here.

`stream` turns files into windows of entries. A pass over them fills the `catalog` and any
gatherers, such as `Scalars`. From the catalog, `meaning` finds the trials and what is superseded,
and describes each trial by its records and the other `sources` of hparams.
"""

from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.labels import Label, PerLabel
from tfevents_py.core.reading.catalog import Catalog, gather
from tfevents_py.core.reading.clocks import Clock, elapsed
from tfevents_py.core.reading.conditions import Conditions, Where
from tfevents_py.core.reading.events import event_at, plain_events
from tfevents_py.core.reading.garbage import collecting_seldom
from tfevents_py.core.reading.listing import Found, Logdirs, find_logs
from tfevents_py.core.reading.live.addresses import Meaning
from tfevents_py.core.reading.live.following import Follower
from tfevents_py.core.reading.live.live_logs import LiveLogs
from tfevents_py.core.reading.live.samples import TOP_RANK, Samples, as_points, last_logged, ranks
from tfevents_py.core.reading.live.spots import Spots, read_spots
from tfevents_py.core.reading.live.tracks import Shown, Track
from tfevents_py.core.reading.logs import Logs, warn_of_superseded
from tfevents_py.core.reading.meaning.directories import (
    Place,
    home,
    is_bookkeeping,
    without_split,
)
from tfevents_py.core.reading.meaning.judgement import LIVE, SUPERSEDED
from tfevents_py.core.reading.meaning.trials import Trials, Values
from tfevents_py.core.reading.meaning.verdict import Resume, Verdict
from tfevents_py.core.reading.points import Points, repeated_names
from tfevents_py.core.reading.results import Best, Result, check_stats, summarise
from tfevents_py.core.reading.rows import Rows
from tfevents_py.core.reading.run_paths import lineage
from tfevents_py.core.reading.scalars import Scalars
from tfevents_py.core.reading.selection import Metrics, Names, Patterns, StepRange, Steps, nearest
from tfevents_py.core.reading.sources.config_files import described_directory, is_config_file
from tfevents_py.core.reading.sources.names import HParamsFrom
from tfevents_py.core.reading.sources.texts import is_config_text
from tfevents_py.core.reading.stream import PROGRESS, RunDecoder, report_damage
from tfevents_py.core.reading.table_facts import clocks_in, places_in, remember_places
from tfevents_py.core.reading.windows import Window
