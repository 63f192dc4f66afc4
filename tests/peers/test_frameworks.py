"""Logs that other libraries write on the spot, their tensors, and their readers on our logs."""

import numpy as np
import pytest

from tfevents_py import (
    Logdir,
    ResumeWarning,
    collect_events,
    log_event,
    log_hparams,
    log_series,
    read_hparams,
    read_scalars,
    read_trials,
    summary_audio,
    summary_histogram,
    summary_image,
    value,
)

PIXELS = np.random.default_rng(0).integers(0, 256, (2, 8, 6, 3), np.uint8)
SOUND = np.array([[0], [0.5], [-0.25]], np.float32)
LOSSES = np.float32([0.3, 0.2, np.nan]).tolist()


def contents():
    table = collect_events("logs", type="summary").query("plugin != 'scalars'")
    return dict(zip(table["tag"], value(table["summary"], as_list=True), strict=True))


@pytest.mark.parametrize("library", ["torch.utils.tensorboard", "tensorboardX"])
def test_logs_of_summary_writers(library):
    module = pytest.importorskip(library)
    with module.SummaryWriter("logs") as writer:
        for step, loss in enumerate(LOSSES):
            writer.add_scalar("loss", loss, step)
        writer.add_hparams({"lr": 0.0, "opt": "", "amp": False}, {"best": 0.5})
        writer.add_image("image", PIXELS[0], dataformats="HWC")
        writer.add_histogram("weights", np.arange(100))
        writer.add_text("note", "héllo")
    np.testing.assert_array_equal(read_scalars("logs", tags="loss")["value"], LOSSES)
    row = read_trials("logs", stats="min").to_dict("records")
    assert row == [{"trial": ".", "amp": False, "lr": 0, "opt": "", "best": 0.5, "loss": LOSSES[1]}]
    found = contents()
    np.testing.assert_array_equal(found["image"], PIXELS[0])
    assert (found["weights"]["count"].sum(), found["note/text_summary"]) == (100, "héllo")


def test_torchs_audio_tensor_scalars_and_purge_step():
    module = pytest.importorskip("torch.utils.tensorboard")
    for first, options in [(0, {}), (2, {"purge_step": 2})]:
        with module.SummaryWriter("logs", **options) as writer:
            writer.add_audio("sound", SOUND, sample_rate=8000)
            for step in range(first, 4):
                writer.add_scalar("x", first + 0.1, step, new_style=True, double_precision=True)
    with pytest.warns(ResumeWarning):
        assert read_scalars("logs")["value"].tolist() == [0.1, 0.1, 2.1, 2.1]
    np.testing.assert_allclose(contents()["sound"].samples, SOUND, atol=1e-4)


def test_logs_of_tensorflow():
    tf = pytest.importorskip("tensorflow")
    from tensorboard.plugins.hparams import api as hp

    writer = tf.summary.create_file_writer("logs")
    with writer.as_default(step=0):
        hp.hparams({"lr": 0.1, "amp": True})
        for step, loss in enumerate(LOSSES):
            tf.summary.scalar("loss", loss, step)
        tf.summary.image("image", PIXELS)
        tf.summary.audio("sound", SOUND[None], 8000)
        tf.summary.histogram("weights", np.arange(100), buckets=4)
        tf.summary.text("table", [["a", "b"]])
        for dtype in ("float16", "bfloat16", "int8", "uint64", "complex64", "bool"):
            tf.summary.write(dtype, tf.cast([[0, 1], [1, 1]], dtype))
    writer.close()
    np.testing.assert_array_equal(read_scalars("logs")["value"], LOSSES)
    assert read_hparams("logs") == {".": {"lr": 0.1, "amp": True}}
    found = contents()
    np.testing.assert_array_equal(found["image"], PIXELS)
    np.testing.assert_array_equal(found["sound"].samples, SOUND[None])
    assert found["weights"]["count"].tolist() == [25] * 4
    assert found["table"].tolist() == [["a", "b"]]
    for dtype in ("float16", "bfloat16", "int8", "uint64", "complex64", "bool"):
        assert found[dtype].tolist() == [[0, 1], [1, 1]]


def test_tensorflows_tensors_can_be_logged():
    tf = pytest.importorskip("tensorflow")
    log_event(a=tf.constant(0.5), b=tf.Variable([2]), h=summary_histogram(tf.ones(5, "bfloat16")))
    assert read_scalars("logs")["value"].tolist() == [0.5, 2]
    assert contents()["h"]["count"].sum() == 5
    optimizer = tf.keras.optimizers.SGD(0.5)
    log_hparams(lr=optimizer.learning_rate, sizes=tf.constant([1, 2]), n=tf.Variable(3))
    log_event(c=optimizer.learning_rate, step=optimizer.iterations)
    assert read_hparams("logs") == {".": {"lr": 0.5, "sizes": (1, 2), "n": 3}}


def test_torchs_tensors_can_be_logged_even_if_they_require_grad():
    torch = pytest.importorskip("torch")
    weights = torch.nn.Parameter(torch.full((3, 4, 5), 0.5))
    log_hparams(device=torch.device("cpu"), act=torch.nn.ReLU, size=weights.shape, dtype=torch.half)
    log_event(
        loss=weights.mean(),
        image=summary_image(weights, channels_first=True),
        sound=summary_audio(weights[0, 0]),
        weights=summary_histogram(weights.bfloat16()),
    )
    log_series(torch.arange(2), series=[weights.mean(), weights.sum()])
    assert read_scalars("logs")["value"].tolist() == [0.5, 0.5, 30]
    assert read_hparams("logs")["."] == {
        "device": "cpu",
        "act": "torch.nn.modules.activation.ReLU",
        "size": (3, 4, 5),
        "dtype": "torch.float16",
    }
    found = contents()
    np.testing.assert_array_equal(found["image"], np.full((4, 5, 3), 128))
    assert (found["sound"].samples.tolist(), found["weights"]["count"].sum()) == ([[0.5]] * 5, 60)


def test_tbparse_reads_our_logs():
    tbparse = pytest.importorskip("tbparse")
    with Logdir("logs") as logdir:
        logdir.log_hparams(opt="adam", lr=0.1, amp=True)
        logdir.log_event(loss=0.1, note="hi", weights=summary_histogram([1, 2, 3], buckets=2))
    reader = tbparse.SummaryReader("logs")
    assert reader.scalars.values.tolist() == [[0, "loss", float(np.float32(0.1))]]
    assert reader.hparams.values.tolist() == [["amp", True], ["lr", 0.1], ["opt", "adam"]]
    assert reader.text["value"].tolist() == ["hi"]
    histogram = reader.histograms.iloc[0]
    assert (histogram["limits"].tolist(), histogram["counts"].tolist()) == ([1, 2, 3], [0, 1, 2])
