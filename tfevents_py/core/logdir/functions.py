"""The logging functions, which act on the current logdir."""

from collections.abc import Iterable, Mapping
from typing import Any

from tfevents_py.core.logdir.blocks import BLOCKS, THREADS_INHERIT
from tfevents_py.core.logdir.context import current_logdir
from tfevents_py.core.writing.run_file import LOCK
from tfevents_py.records import HParamInfo, MetricInfo, SummaryValue
from tfevents_py.records.base import integer


def log_event(*data: Any, step: int | None = None, **named: Any) -> None:
    """Log values at one step. A call that fails writes nothing and takes no step.

    A number is a scalar, a string is text, and a summary is itself. A nested mapping's keys
    are run directories, and its last key is the tag.

    Args:
        *data: Mappings of names to values, or summaries that have a tag.
        step: The step. By default it is the logdir's next one.
        **named: Values by name.

    >>> log_event(train={"loss": 0.5}, lr=0.1)
    >>> read_scalars("logs")[["run", "tag", "step", "value"]]
         run   tag  step  value
    0      .    lr     0    0.1
    1  train  loss     0    0.5
    """
    blocks = BLOCKS.get()
    logdir = blocks[-1].logdir if blocks and not THREADS_INHERIT else current_logdir()
    logdir._writer.log_event(data, step, named)


def log_series(steps: Any, *data: Any, wall_times: Any = None, **named: Any) -> None:
    """Log whole arrays of scalars at once. The step counter is left alone.

    Args:
        steps: The steps, as whole numbers.
        *data, **named: Arrays of a value for each step, named as in `log_event`.
        wall_times: Seconds since the epoch, for each step or for all. Now by default.

    >>> log_series(range(3), loss=[0.9, 0.5, 0.3])
    >>> read_scalars("logs")["value"].tolist()
    [0.9, 0.5, 0.3]
    """
    current_logdir().log_series(steps, *data, named, wall_times=wall_times)


def log_hparams(
    *hparams: Any,
    trial_id: str | None = None,
    time_created_secs: float | None = None,
    **named: Any,
) -> SummaryValue:
    """Log this trial's settings, for TensorBoard's HParams tab and for `read_trials`.

    Nested configs flatten to dotted names. None, bools, numbers, text and tuples read back
    exactly; lists become tuples, and other objects text. Log all of them in one call:
    TensorBoard shows only the first. Passwords, keys and tokens are stored as `<hidden>`.

    Args:
        *hparams: Mappings, dataclasses, attrs instances or namespaces.
        trial_id: Trials with one id share a row in TensorBoard. It defaults to a hash of the
            hparams; "" gives each trial its own row.
        time_created_secs: Seconds since the epoch; now by default.
        **named: Values by name.

    Returns:
        The summary that was written.

    >>> summary = log_hparams({"opt": {"name": "adam", "lr": 0.1}}, seed=1)
    >>> read_hparams("logs")
    {'.': {'opt.name': 'adam', 'opt.lr': 0.1, 'seed': 1}}
    """
    return current_logdir().log_hparams(
        *hparams, named, trial_id=trial_id, time_created_secs=time_created_secs
    )


def log_hparams_config(
    hparams: HParamInfo | Iterable[HParamInfo],
    metrics: MetricInfo | Iterable[MetricInfo],
    time_created_secs: float | None = None,
) -> SummaryValue:
    """Describe a sweep, in its root directory. TensorBoard then shows only these columns.

    Args:
        hparams: From `hparams_hparam`.
        metrics: From `hparams_metric`.
        time_created_secs: Seconds since the epoch; now by default.

    Returns:
        The summary that was written.

    >>> summary = log_hparams_config([hparams_hparam("lr", [0.1, 0.01])], [hparams_metric("loss")])
    >>> read_experiment("logs").hparam_infos[0].domain_discrete
    (0.1, 0.01)
    """
    return current_logdir().log_hparams_config(hparams, metrics, time_created_secs)


def log_embedding(
    vectors: Any,
    *,
    labels: Any = None,
    images: Any = None,
    tag: str = "default",
    step: int | None = None,
    channels_first: bool = False,
) -> None:
    """Log a vector for each item, for TensorBoard's Projector tab.

    The projector reads ordinary files, so these are written too, in `<step>/<tag>/`.

    Args:
        vectors: An array or tensor `(items, size)`.
        labels: A label for each item; or a dict or DataFrame of such columns.
        images: A small image for each item, as a batch that `summary_image` takes.
        tag: Its name. In the log it is `<tag>/embedding`.
        step: The step. By default it is the logdir's next one.
        channels_first: The images' channels come before height and width, as in PyTorch.

    >>> log_embedding(np.eye(2), labels=["cat", "dog"], tag="words")
    >>> value(collect_events("logs", type="summary")["summary"]).labels
    ['cat', 'dog']
    """
    current_logdir().log_embedding(
        vectors, labels=labels, images=images, tag=tag, step=step, channels_first=channels_first
    )


def log_layout(layout: Mapping[str, Mapping[str, Any]]) -> None:
    """Lay out TensorBoard's Custom Scalars tab, where one chart can show several tags.

    TensorBoard uses one layout from each run, so give all the charts in one call.

    Args:
        layout: `{heading: {title: chart}}`. A chart is a list of regular expressions for tags,
            with a line for each tag that matches. Or it is a dict of three tags, "value", "lower"
            and "upper", for a line in a band; or a list of such dicts.

    >>> log_layout({"Fit": {"Losses": ["loss/train", "loss/valid"]}})
    >>> value(collect_events("logs", type="summary")["summary"])
    {'Fit': {'Losses': ['loss/train', 'loss/valid']}}
    """
    current_logdir().log_layout(layout)


def get_global_step(increment: bool = True) -> int:
    """Take the current logdir's next step.

    Args:
        increment: If False, give the last step taken, which is -1 at first.

    Returns:
        The step.

    >>> get_global_step(increment=False), get_global_step(), get_global_step()
    (-1, 0, 1)
    """
    writer = current_logdir()._writer
    return writer.next_step() if increment else writer.step


def set_global_step(step: int) -> None:
    """Set the current logdir's step counter.

    Args:
        step: The last step taken. The next is one more.

    >>> set_global_step(100)
    >>> get_global_step()
    101
    """
    writer = current_logdir()._writer
    with LOCK:
        writer.step, writer.may_be_requeued = integer(step, "step"), False
