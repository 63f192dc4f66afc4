"""The real frameworks train through our adapters, and through our `SummaryWriter`."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from peers.jobs import run_job
from support import plain
from tensorboard.plugins.hparams.api_pb2 import Status
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from tfevents_py import read_scalars, read_trials
from tfevents_py.core.reading import Logs

pytestmark = pytest.mark.filterwarnings("ignore::tfevents_py.errors.ResumeWarning")
HPARAMS = {"lr": 0.1, "layers": (3, 1), "bias": True, "seed": 1}


def needs(*modules):
    return pytest.mark.skipif(not all(map(find_spec, modules)), reason=f"needs {modules}")


def values(directory):
    return [value for event in plain.events(directory) for value in event.summary.value]


def tags(directory):
    return {value.tag for value in values(directory)}


def statuses(directory):
    ends = [x for x in values(directory) if x.tag == "_hparams_/session_end_info"]
    records = [HParamsPluginData.FromString(x.metadata.plugin_data.content) for x in ends]
    return [Status.Name(x.session_end_info.status).removeprefix("STATUS_").lower() for x in records]


def markers(directory):
    return {event.step for event in plain.events(directory) if event.HasField("session_log")}


def steps(directory, tag):
    return [step for name, step, _ in plain.points(directory) if name == tag]


def check_one_clean_trial(directory, tag, curve, marker, hparams, run=""):
    """The job logged some steps twice, and the later values stand."""
    logged = [(step, x) for name, step, x in plain.points(Path(directory, run)) if name == tag]
    assert len(logged) == len(curve) + 3
    assert markers(directory) == {marker}
    points = read_scalars(directory, tags=f"{run}/{tag}".lstrip("/"))
    assert points["step"].tolist() == list(curve)
    assert np.float32(points["value"]).tolist() == [dict(logged)[step] for step in curve]

    trials = Logs(directory).verdict.trials
    ((name, found),) = trials.records.items()
    assert {key: repr(found[key]) for key in hparams} == {k: repr(x) for k, x in hparams.items()}
    assert trials.end(name).status == "success"


def check_every_fate(tag, curve, marker, hparams, run="", has_ranks=True):
    check_one_clean_trial("resumed", tag, curve, marker, hparams, run)
    assert statuses("resumed") == ["success"]
    assert (statuses("crashed"), markers("crashed")) == (["failure"], set())
    if has_ranks:
        assert (steps(Path("rank0", run), tag), statuses("rank0")) == (list(curve), ["success"])
        assert plain.event_files("rank1") == []


def test_what_the_adapters_share_imports_no_framework():
    code = "import sys, tfevents_py.integrations.trial_log; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "lightning", "transformers", "keras", "tensorboard"} & set(modules)


@needs("lightning")
def test_lightning():
    run_job("with_lightning", "main", ".")
    check_every_fate("loss", range(12), 6, HPARAMS)
    assert read_scalars("resumed", tags="val_loss")["step"].tolist() == [1, 3, 5, 7, 9, 11]
    assert {tag for tag in tags("resumed") if "hparams" not in tag} == {
        *("loss", "val_loss", "test_loss", "epoch", "note/text_summary")
    }
    assert (steps("tested", "test_loss"), markers("tested"), statuses("tested")) == ([0], set(), [])

    reused = read_trials("reused", metrics="loss").set_index("trial")
    assert reused["lr"].to_dict() == {"run": 0.2, "run~1": 0.1}
    assert read_scalars("reused", tags="loss")["step"].tolist() == [0, 1, 2, 3] * 2

    assert Logs("fabric").trials.records == {"version_0": {"lr": 0.1, "data.loader": "object"}}
    assert read_scalars("fabric")[["tag", "step", "value"]].values.tolist() == [
        ["gan-best", 1, 0.1],
        ["gan-loss", 0, 0.3],
        ["gan-loss", 1, 0.1],
    ]


@needs("transformers", "optuna")
def test_transformers():
    printed = run_job("with_transformers", "main", ".")
    hparams = {"learning_rate": 0.1, "max_steps": 12, "use_cpu": True, "model.n_layer": 1}
    check_every_fate("train/loss", range(1, 13), 7, hparams)
    assert steps("resumed", "eval/loss") == [12]
    assert len(plain.event_files("resumed")) == 2
    assert not any(b"hf_made_up" in file.read_bytes() for file in plain.event_files("resumed"))

    check_one_clean_trial("recovered", "train/loss", range(1, 13), 7, hparams)
    assert statuses("recovered") == ["failure", "success"]

    odd = {tag for tag in tags("odd") if tag.startswith("eval")}
    assert odd == {"eval/f1/0", "eval/f1/1", "eval/word/text_summary"}
    assert "`eval/x` was not logged" in printed
    assert (read_trials("odd")["data"].tolist(), plain.event_files("elsewhere")) == (["toy"], [])

    assert sorted(read_trials("search")["learning_rate"]) == [0.1, 0.2]
    assert (statuses("search/trial0"), statuses("search/trial1")) == (["success"], [])
    assert steps("search/trial1", "train/loss") == [1, 2]
    assert "secret" not in printed


@needs("accelerate")
def test_accelerate():
    run_job("with_accelerate", "main", ".")
    check_every_fate("loss", range(12), 6, HPARAMS)
    assert read_scalars("named")[["run", "tag", "step", "value"]].values.tolist() == [
        ["run", "direct", 4, 0.3],
        ["run/loss_a", "loss", 3, 0.1],
        ["run/loss_b", "loss", 3, 0.2],
    ]
    assert {"seen", "word/text_summary"} < tags("named")
    assert statuses("named") == []
    assert (markers("late"), steps("late", "loss"), statuses("late")) == ({6}, [6], ["failure"])


@needs("stable_baselines3")
def test_stable_baselines3():
    run_job("with_sb3", "main", ".")
    hparams = {"algorithm": "PPO", "env": "CartPole-v1", "learning_rate": 0.1, "clip_range": 0.2}
    hparams |= {"policy_kwargs.net_arch": (4,), "seed": 1, "note": "toy"}
    check_every_fate("time/fps", range(16, 193, 16), 97, hparams)
    assert {"video", "figure", "image", "array", "word/text_summary"} < tags("kinds")
    assert not {"hidden", "time/iterations"} & tags("kinds")
    assert (steps("kinds", "train/loss"), statuses("kinds")) == ([32, 48], ["success"])
    assert Logs("kinds").trials.records == {".": {"lr": 0.1}}


@needs("keras")
@pytest.mark.parametrize("backend", ["tensorflow", "torch"])
def test_keras(backend):
    run_job("with_keras", f"on_{backend}", ".")
    for run in ("train", "validation"):
        check_every_fate("epoch_loss", range(12), 6, HPARAMS, run, has_ranks=backend == "torch")
    assert tags("resumed/train") == {"epoch_loss", "epoch_learning_rate"}
    by_iteration = read_scalars("resumed", tags="evaluation_loss_vs_iterations")
    assert by_iteration["step"].tolist() == [12]


@needs("lightning", "transformers", "accelerate", "stable_baselines3", "keras")
def test_their_own_loggers_work_with_our_summary_writer():
    run_job("swapped", "main", ".")
    assert steps("lightning", "loss") == steps("accelerate", "loss") == [0, 1, 2, 3]
    assert steps("transformers", "train/loss") == [1, 2, 3, 4]
    assert steps("sb3", "train/loss") == [32, 48]
    assert steps("keras/train", "epoch_loss") == steps("keras/validation", "epoch_loss")
    assert steps("keras/train", "epoch_loss") == [0, 1, 2, 3]
    for directory in ("lightning", "accelerate", "sb3"):
        assert read_trials(directory)["lr"].tolist() == [0.1]
    assert {"video", "figure", "image", "array"} < tags("sb3")
    assert {"sequential/dense/kernel/histogram", "sequential/dense/kernel/image"} < tags("keras")
    # Only our writer keeps more than a float32.
    assert read_scalars("accelerate", tags="loss")["value"].tolist() == [1, 1 / 2, 1 / 3, 1 / 4]
    assert read_scalars("transformers", tags="train/learning_rate")["value"][0] == 0.1
    assert read_scalars("sb3", tags="train/learning_rate")["value"].tolist() == [0.0003] * 2


@needs("lightning", "transformers", "accelerate", "stable_baselines3", "keras", "optuna")
def test_the_vignette_gives_the_output_shown():
    run_job("vignette", "main", ".")
    assert len(read_trials("logs")) == 9
    assert statuses("logs") == ["success"] * 7  # Lightning twice, and Optuna's trials never.
