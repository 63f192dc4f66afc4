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

    A number is logged as a scalar, and a string as text. For anything else, such as an image, pass
    what a `summary_*` function makes of it. A dict puts its values into a run of that name:
    `train={"loss": 0.5}` is the tag `loss` in the subdirectory `train`.

    Args:
        *data: Things that bring their own names: dicts of values, summaries that have a tag, and
            records; or lists of these. An `Event` is written with its own run, step and time. An
            `Experiment`, `SessionStartInfo` or `SessionEndInfo` describes the run, at step 0.
            Records take no step from the counter.
        step: The step. By default it is the logdir's next one: 0, then 1, and so on.
        **named: Values by name. The name is the tag.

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
        *data: Dicts of arrays, nested as for `log_event`.
        wall_times: The time of each step, or of all, in seconds since 1970. Now by default.
        **named: Arrays by tag, each with a value for every step.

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
        *hparams: Configs: dicts, dataclasses, namespaces, pydantic models, or any object or class
            with an attribute for each setting. Or a `SessionStartInfo`, which is written as it is.
        trial_id: Trials with one id share a row in TensorBoard. It defaults to a hash of the
            hparams; "" gives each trial its own row.
        time_created_secs: When the trial began, in seconds since 1970. Now by default.
        **named: Settings by name.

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

    To give the sweep a name or a description too, pass an `Experiment` to `log_event`.

    Args:
        hparams: The settings that the sweep varies, each from `hparams_hparam`.
        metrics: The results that it compares, each from `hparams_metric`.
        time_created_secs: When the sweep began, in seconds since 1970. Now by default.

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
