"""The frozen records. Each casts its fields on the way in, so none needs checking later."""

from tfevents_py.records.damage import Damage
from tfevents_py.records.events import (
    Audio,
    Event,
    Histogram,
    Image,
    SessionLog,
    SummaryMetadata,
    SummaryValue,
    Tensor,
)
from tfevents_py.records.hparams import (
    Experiment,
    HParamInfo,
    Interval,
    MetricInfo,
    MetricName,
    SessionEndInfo,
    SessionStartInfo,
)

__all__ = [
    "Audio",
    "Damage",
    "Event",
    "Experiment",
    "HParamInfo",
    "Histogram",
    "Image",
    "Interval",
    "MetricInfo",
    "MetricName",
    "SessionEndInfo",
    "SessionLog",
    "SessionStartInfo",
    "SummaryMetadata",
    "SummaryValue",
    "Tensor",
]
