"""The read engine. Its front door is `Logs`, and tools import only the names given here.

`stream` turns files into windows of entries. A pass over them fills the `catalog` and any
gatherers, such as `Scalars`. From the catalog, `meaning` finds the trials and what is superseded.
"""

from tfevents_py.format.bulk.decode import Entries
from tfevents_py.format.bulk.labels import Label, PerLabel
from tfevents_py.reading.catalog import Catalog, gather
from tfevents_py.reading.following import Follower
from tfevents_py.reading.garbage import collecting_seldom
from tfevents_py.reading.live import LiveLogs
from tfevents_py.reading.logs import Logs, tell_of_superseded
from tfevents_py.reading.meaning.directories import Place, is_bookkeeping
from tfevents_py.reading.meaning.judgement import LIVE, SUPERSEDED
from tfevents_py.reading.meaning.trials import Trials, Values, Where, predicate
from tfevents_py.reading.meaning.verdict import Verdict
from tfevents_py.reading.points import Points, repeated_names
from tfevents_py.reading.rows import Rows
from tfevents_py.reading.scalars import Scalars
from tfevents_py.reading.selection import Metrics, Names, Patterns, StepRange, Steps, nearest
from tfevents_py.reading.stream import PROGRESS, RunDecoder, report_damage
from tfevents_py.reading.windows import Progress, Window
