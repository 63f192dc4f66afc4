"""The read engine. Its front door is `Logs`, and tools import only the names given here.

`stream` turns files into windows of entries. A pass over them fills the `catalog` and any
gatherers, such as `Scalars`. From the catalog, `meaning` finds the trials and what is superseded.
"""

from tfevents_py.core.format.bulk.decode import Entries
from tfevents_py.core.format.bulk.labels import Label, PerLabel
from tfevents_py.core.reading.catalog import Catalog, gather
from tfevents_py.core.reading.following import Follower
from tfevents_py.core.reading.garbage import collecting_seldom
from tfevents_py.core.reading.live import LiveLogs
from tfevents_py.core.reading.logs import Logs, warn_of_superseded
from tfevents_py.core.reading.meaning.directories import Place, is_bookkeeping
from tfevents_py.core.reading.meaning.judgement import LIVE, SUPERSEDED
from tfevents_py.core.reading.meaning.trials import Trials, Values, Where, predicate
from tfevents_py.core.reading.meaning.verdict import Verdict
from tfevents_py.core.reading.points import Points, repeated_names
from tfevents_py.core.reading.rows import Rows
from tfevents_py.core.reading.scalars import Scalars
from tfevents_py.core.reading.selection import Metrics, Names, Patterns, StepRange, Steps, nearest
from tfevents_py.core.reading.stream import PROGRESS, RunDecoder, report_damage
from tfevents_py.core.reading.windows import Progress, Window
