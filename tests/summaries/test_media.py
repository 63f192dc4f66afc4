import io
import math
import pickle
import struct
import wave
import zlib

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib.figure import Figure
from support import plain

from tfevents_py import (
    DamageError,
    InputError,
    SummaryValue,
    TfeventsWarning,
    collect_events,
    log_event,
    summary_audio,
    summary_histogram,
    summary_image,
    summary_metadata,
    summary_text,
    value,
)
from tfevents_py.records import Image, Tensor

RNG = np.random.default_rng(0)


def logged(summary):
    """Log a summary under the tag `thing`, and return what is read back."""
    log_event(thing=summary)
    return value(collect_events(type="summary")["summary"].iloc[-1])


def stored():
    return plain.events("logs")[-1].summary.value[0]


def encoded(image, form="PNG", **options):
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


@pytest.mark.parametrize("text", ["", "héllo **world**", "?" * 127, "x\0" * 10_000])
@pytest.mark.parametrize("make", [str, summary_text])
def test_text_is_a_rank_0_tensor(make, text):
    assert logged(make(text)) == text
    assert (stored().tensor.string_val, len(stored().tensor.tensor_shape.dim)) == (
        [text.encode()],
        0,
    )


def test_a_table_of_text_and_an_unknown_plugin_give_arrays():
    table = Tensor("string", (1, 2), strings=[b"a", "é".encode()])
    assert logged(SummaryValue(tensor=table, metadata=summary_metadata("text"))).tolist() == [
        ["a", "é"]
    ]
    short = Tensor("int16", (2, 2), struct.pack("<2h", 1, -2))
    assert logged(SummaryValue(tensor=short, metadata=summary_metadata("mine"))).tolist() == [
        [1, -2],
        [-2, -2],
    ]


@given(
    st.sampled_from(["f4", "f8", "i2"]).flatmap(
        lambda kind: arrays(kind, st.integers(2, 50), elements=st.integers(-300, 300))
    ),
    st.sampled_from([1, 3, 30, 100]),
    st.sampled_from([1, 300]),
)
def test_a_histogram_counts_as_numpy_does(values, buckets, repeats):
    values = np.tile(values / values.dtype.type(10), repeats)
    table = value(summary_histogram(values, buckets=buckets))
    assert (len(table), table["count"].sum()) == (buckets, len(values))
    if values.min() < values.max():
        counts, edges = np.histogram(values.astype(float), buckets)
        assert table["count"].tolist() == counts.tolist()
        assert [*table["lower"], table["upper"].iloc[-1]] == edges.tolist()


def test_a_histogram_keeps_its_maximum_and_its_sums():
    assert logged(summary_histogram(range(1, 101)))["count"].sum() == 100
    histo = stored().histo
    assert (histo.min, histo.max, histo.num, histo.sum, histo.sum_squares) == (
        1,
        100,
        100,
        5050,
        338350,
    )


@pytest.mark.parametrize(
    ("data", "edge", "last"), [([], 0, 0), ([7, 7, 7], 7, 3), (np.ones((2, 2), bool), 1, 4)]
)
def test_a_histogram_of_no_range(data, edge, last):
    assert logged(summary_histogram(data)).values.tolist() == [[edge, edge, 0]] * 29 + [
        [edge, edge, last]
    ]


@pytest.mark.parametrize("data", [[-1.7e308, 1.7e308], [1, 1 + 2**-52], [0, 5e-324]])
def test_a_histogram_of_an_extreme_range(data):
    table = logged(summary_histogram(data))
    assert (table["count"].sum(), table["lower"].iloc[0], table["upper"].iloc[-1]) == (2, *data)


@pytest.mark.parametrize(("data", "counted"), [([1, 2, math.nan, math.inf], 2), ([math.nan], 0)])
def test_values_left_out_of_a_histogram_are_reported_with_the_tag(data, counted):
    with pytest.warns(TfeventsWarning, match=f"`thing`: left out {len(data) - counted} ") as caught:
        assert logged(summary_histogram(data))["count"].sum() == counted
    assert len(caught) == 1
    with pytest.warns(TfeventsWarning, match="`w`"):
        summary_histogram(data, tag="w")


@pytest.mark.parametrize(
    "shape", [(8, 6), (8, 6, 1), (8, 6, 2), (8, 6, 3), (8, 6, 4), (2, 8, 6, 3)]
)
def test_pixels_read_back(shape):
    pixels = RNG.integers(0, 256, shape, np.uint8)
    expected = np.atleast_3d(pixels)
    np.testing.assert_array_equal(logged(summary_image(pixels / 255)), expected, strict=True)
    flipped = np.moveaxis(expected, -1, -3)
    np.testing.assert_array_equal(logged(summary_image(flipped, channels_first=True)), expected)
    assert stored().HasField("image") == (len(shape) < 4)
    file = stored().image.encoded_image_string or stored().tensor.string_val[-1]
    assert (
        PIL.Image.open(io.BytesIO(file)).tobytes()
        == (pixels[-1] if len(shape) > 3 else pixels).tobytes()
    )


@pytest.mark.parametrize("shape", [(3, 8, 6), (8, 6, 5), (8,), (1, 1, 8, 6, 3), (0, 6)])
def test_a_wrong_shape_is_refused_with_those_accepted(shape):
    with pytest.raises(InputError, match=r"\(height, width, channels\).*channels_first") as caught:
        summary_image(np.zeros(shape))
    assert str(shape) in str(caught.value)


def test_pixels_never_wrap():
    with pytest.warns(TfeventsWarning, match=r"`thing`: clipped values from -0.1 to 1.1"):
        assert logged(summary_image([[-0.1, 0, 1, 1.1]])).ravel().tolist() == [0, 0, 255, 255]
    with pytest.warns(TfeventsWarning, match="1 NaN"):
        assert logged(summary_image([[math.nan, 1]])).ravel().tolist() == [0, 255]
    assert logged(summary_image(np.ma.array(np.uint8([[7]])))).ravel().tolist() == [7]
    with pytest.raises(InputError, match="from 0 to 256"):
        summary_image([[0, 256]])


def test_images_of_other_types():
    red = PIL.Image.new("RGB", (5, 2), "red")
    for image in (red, red.convert("P"), red.convert("CMYK"), encoded(red), encoded(red, "GIF")):
        assert logged(summary_image(img=image)).tolist() == [[[255, 0, 0]] * 5] * 2
    assert logged(summary_image(Figure((2, 1), dpi=50))).shape == (50, 100, 4)
    batch = logged(summary_image([encoded(red), np.zeros((3, 3)), red]))
    assert [image.shape for image in batch] == [(2, 5, 3), (3, 3, 1), (2, 5, 3)]
    film = encoded(red, "GIF", save_all=True, append_images=[PIL.Image.new("RGB", (5, 2), "blue")])
    assert logged(summary_image(film))[:, 0, 0].tolist() == [[255, 0, 0], [0, 0, 255]]
    for bad in (b"not an image", encoded(red)[:-20]):
        with pytest.raises(InputError, match="no whole PNG"):
            summary_image(bad)
    with pytest.raises(InputError, match="`width` is 2"):
        summary_image(encoded(red), width=2, height=5)


def test_users_can_teach_summary_image_a_type():
    class Board:
        pass

    summary_image.register(Board, lambda board, **options: summary_image(np.eye(2), **options))
    assert pickle.loads(pickle.dumps(summary_image)) is summary_image
    assert summary_image(Board(), tag="b") == summary_image(np.eye(2), tag="b")
    assert logged(summary_image([Board(), Board()])).shape == (2, 2, 2, 1)


def test_an_image_that_claims_a_huge_size_is_refused():
    file = bytearray(encoded(PIL.Image.new("L", (1, 1))))
    file[16:24] = struct.pack(">2I", 9000, 9000)
    file[29:33] = struct.pack(">I", zlib.crc32(file[12:29]))
    with pytest.raises(DamageError, match="too large"):
        value(SummaryValue("x", image=Image(encoded_image_string=file)))


def test_stereo_int16_is_unchanged():
    samples = RNG.integers(-32768, 32768, (100, 2), np.int16)
    for summary in (
        summary_audio(samples / 32768, sample_rate=16000),
        summary_audio(samples.T, sample_rate=16000, channels_first=True),
    ):
        clip = logged(summary)
        assert ((clip.samples * 32768).tolist(), clip.sample_rate) == (samples.tolist(), 16000)
        with wave.open(io.BytesIO(stored().audio.encoded_audio_string)) as file:
            assert file.getparams()[:4] == (2, 2, 16000, 100)
            assert file.readframes(100) == samples.tobytes()


def test_a_loud_clip_is_clipped_and_a_wrong_one_refused():
    with pytest.warns(TfeventsWarning, match=r"`thing`: clipped .* to 1.5"):
        assert (logged(summary_audio([1.5, -1])).samples * 32768).tolist() == [[32767], [-32768]]
    with pytest.raises(InputError, match=r"\(2, 100\).*channels_first=True"):
        summary_audio(np.zeros((2, 100)))
    with pytest.raises(InputError, match="full scale"):
        summary_audio(np.array([0, 70000]))
    with pytest.raises(InputError, match="WAV"):
        summary_audio(b"ID3")


def test_a_batch_keeps_every_clip():
    assert logged(summary_audio(np.zeros((3, 10, 1)))).samples.shape == (3, 10, 1)
    assert [len(clip.samples) for clip in logged(summary_audio([np.zeros(2), np.zeros(5)]))] == [
        2,
        5,
    ]


@pytest.mark.parametrize(
    ("encoding", "bits", "data"),
    [
        (1, 8, bytes([64, 192])),
        (1, 24, bytes.fromhex("0000c0 000040")),
        (1, 32, struct.pack("<2i", -(2**30), 2**30)),
        (3, 32, struct.pack("<2f", -0.5, 0.5)),
    ],
)
def test_wav_files_of_every_usual_width(encoding, bits, data):
    header = struct.pack("<4sIHHIIHH", b"fmt ", 16, encoding, 1, 8000, 1000 * bits, bits // 8, bits)
    body = b"WAVE" + header + b"LIST\1\0\0\0x\0" + struct.pack("<4sI", b"data", len(data)) + data
    clip = logged(summary_audio(b"RIFF" + struct.pack("<I", len(body)) + body))
    assert (clip.samples.tolist(), clip.sample_rate) == ([[-0.5], [0.5]], 8000)
