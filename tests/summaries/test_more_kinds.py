"""Videos, curves, meshes, embeddings, layouts, grids and boxes, and histograms with edges."""

import io
import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from google.protobuf import text_format
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from tensorboard.plugins.projector.projector_config_pb2 import ProjectorConfig

import tfevents_py as tfe
from tfevents_py import InputError, SummaryValue, TfeventsWarning, value
from tfevents_py.records import Tensor

floats = st.floats(-1e25, 1e25)


def logged(logdir="logs"):
    events = tfe.collect_events(logdir, type="summary")
    return dict(zip(events["tag"], value(events["summary"], as_list=True), strict=True))


def opened(summary):
    return PIL.Image.open(io.BytesIO(summary.image.encoded_image_string))


@pytest.mark.parametrize(
    ("mode", "dtype"), [("I;16", "<u2"), ("I;16L", "<u2"), ("I;16B", ">u2"), ("I;16N", "=u2")]
)
def test_16_bit_images_keep_their_values_in_any_byte_order(mode, dtype):
    image = PIL.Image.frombytes(mode, (3, 1), np.array([100, 1000, 60000], dtype).tobytes())
    assert np.array(opened(tfe.summary_image(image))).tolist() == [[100, 1000, 60000]]


@given(arrays(np.uint8, array_shapes(min_dims=3, max_dims=3, max_side=4)))
def test_pillow_reads_our_png_files(pixels):
    assert np.array_equal(np.atleast_3d(opened(tfe.summary_image(pixels))), pixels)


def test_a_grid_fills_rows_and_pads_with_black():
    batch = np.arange(1, 6, dtype=np.uint8).reshape(5, 1, 1, 1)
    assert value(tfe.summary_image(batch, columns=3))[..., 0].tolist() == [[1, 2, 3], [4, 5, 0]]
    assert value(tfe.summary_image(batch, columns=9)).shape == (1, 5, 1)


def test_a_grid_takes_images_of_other_sizes_and_colours():
    images = [np.full((2, 1), 9), PIL.Image.new("RGB", (1, 1), (1, 2, 3))]
    assert value(tfe.summary_image(images, columns=2)).tolist() == [
        [[9, 9, 9, 255], [1, 2, 3, 255]],
        [[9, 9, 9, 255], [0, 0, 0, 0]],
    ]


def test_boxes_are_outlined_in_red_on_a_copy():
    black = np.zeros((40, 40, 3), np.uint8)
    drawn = value(tfe.summary_image(black, boxes=[[30, 20, 10, 5]]))
    expected = black.copy()
    expected[5:21, 10:31, 0], expected[7:19, 12:29] = 255, 0
    assert np.array_equal(drawn, expected)
    assert not black.any()
    named = value(tfe.summary_image(black, boxes=[[10, 5, 30, 20]], labels=["cat"]))
    assert named[7:19, 12:29].any()


@given(st.lists(floats, min_size=1), st.lists(floats, min_size=2, unique=True).map(sorted))
def test_given_edges_count_every_value_in_its_bucket(values, edges):
    histo = tfe.summary_histogram(values, buckets=edges).histo
    assert set(edges) <= set(histo.bucket_limit)
    assert histo.bucket[1:] == tuple(np.histogram(values, histo.bucket_limit)[0])
    assert sum(histo.bucket) == len(values)


@given(st.sampled_from(["f4", "f8"]), st.lists(st.floats(-1e19, 1e19), min_size=1))
def test_log_spaced_counts_are_numpys(dtype, values):
    values, edges = np.array(values, dtype), [1e-12]
    while edges[-1] * 1.1 < 1e20:
        edges.append(edges[-1] * 1.1)
    counts, edges = np.histogram(values.astype(float), [*-np.flip(edges), 0, *edges])
    histo = tfe.summary_histogram(values, buckets="tensorflow").histo
    found = {edge: n for edge, n in zip(histo.bucket_limit, histo.bucket, strict=True) if n}
    assert found == {edge: n for edge, n in zip(edges[1:], counts, strict=True) if n}


@pytest.mark.parametrize("values", [[], [1e30], [-1e30], [-1e300, 1e300]], ids=str)
def test_log_spaced_edges_lose_no_extreme(values):
    with np.errstate(over="ignore"):
        buckets = value(tfe.summary_histogram(values, buckets="tensorflow"))
    assert buckets["count"].sum() == len(values)


def test_log_spaced_edges_keep_the_median_beside_an_outlier():
    gradients = np.append(np.random.default_rng(0).normal(0, 0.001, 300_000), 5)
    buckets = value(tfe.summary_histogram(gradients, buckets="tensorflow"))
    assert buckets["count"].sum() == 300_001
    assert abs(buckets["upper"][buckets["count"].cumsum() > 150_000].iloc[0]) < 1e-4


def test_endless_edges_end_at_the_values():
    buckets = value(tfe.summary_histogram([-3, 1, 2], buckets=[-np.inf, 0, np.inf]))
    assert buckets.to_numpy().tolist() == [[-3, 0, 1], [0, 2, 2]]


@given(arrays(np.uint8, st.tuples(*[st.integers(2, 5)] * 3, st.sampled_from([1, 3]))))
def test_a_video_of_few_colours_reads_back_frame_for_frame(frames):
    back = value(tfe.summary_video(frames))
    assert len(back) == len(frames)
    for found, frame in zip(back, frames, strict=True):
        assert np.array_equal(*np.broadcast_arrays(found, frame))


def test_a_video_of_many_colours_is_close():
    frames = np.random.default_rng(0).random((2, 3, 40, 40))
    summary = tfe.summary_video(frames, fps=25, channels_first=True)
    assert abs(value(summary) - frames.transpose(0, 2, 3, 1) * 255).mean() < 20
    assert opened(summary).info["duration"] == 40


def test_a_batch_of_videos_plays_side_by_side():
    batch = np.arange(6, dtype=np.uint8).reshape(3, 2, 1, 1, 1)
    assert value(tfe.summary_video(batch))[..., 0].tolist() == [[[0, 2], [4, 0]], [[1, 3], [5, 0]]]


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 64), st.integers(0, 9)), min_size=1))
def test_a_curve_counts_what_reaches_each_threshold(examples):
    labels, scores, weights = np.array(examples).T
    curve = value(tfe.summary_pr_curve(labels, scores / 64, thresholds=9, weights=weights))
    assert curve.shape == (6, 9)
    for eighths, column in enumerate(curve.T):
        chosen = scores >= 8 * eighths
        cells = [(1, True), (0, True), (0, False), (1, False)]
        tp, fp, tn, fn = (weights[(labels == x) & (chosen == y)].sum() for x, y in cells)
        assert tuple(column) == (tp, fp, tn, fn, tp / (tp + fp or 1), tp / (tp + fn or 1))


def test_a_curve_leaves_out_nan_and_says_so():
    with pytest.warns(TfeventsWarning, match="`pr`: left out 1 NaN"):
        tfe.log_event(pr=tfe.summary_pr_curve([1, 1, 0], [0.9, np.nan, 0.1], weights=[2, 3, 4]))
    assert logged()["pr"][:2, 0].tolist() == [2, 4]


def test_a_mesh_is_three_tags_in_its_run():
    mesh = tfe.summary_mesh([np.eye(3)] * 2, faces=[[0, 1, 2]], colors=np.eye(3))
    tfe.log_event(valid={"shape": mesh})
    assert set(tfe.list_tags("logs")["run"]) == {"valid"}
    assert {tag: x.tolist() for tag, x in logged().items()} == {
        "shape_VERTEX": [np.eye(3).tolist()] * 2,
        "shape_FACE": [[[0, 1, 2]]] * 2,
        "shape_COLOR": [(np.eye(3) * 255).tolist()] * 2,
    }
    assert value(tfe.summary_mesh([[1, 2, 3]], tag="dot")).tolist() == [[[1, 2, 3]]]


def listed(path="logs/projector_config.pbtxt"):
    return text_format.Parse(Path(path).read_text(), ProjectorConfig()).embeddings


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i4"])
def test_an_embedding_reads_back_exactly_from_the_log_and_the_files(dtype):
    rng = np.random.default_rng(0)
    vectors, images = (
        (rng.normal(size=(5, 3)) * 99).astype(dtype),
        rng.integers(0, 256, (5, 2, 4, 3)),
    )
    tfe.log_embedding(vectors, labels={"n": np.arange(5), "w": list("abcde")}, images=images)
    back, (entry,) = logged()["default/embedding"], listed()
    assert np.array_equal(back.vectors, vectors)
    assert np.array_equal(back.images, images)
    assert back.labels == {"n": list("01234"), "w": list("abcde")}
    assert np.array_equal(np.loadtxt(f"logs/{entry.tensor_path}", back.vectors.dtype), vectors)
    assert Path("logs", entry.metadata_path).read_text().startswith("n\tw\n0\ta\n")
    assert entry.sprite.single_image_dim == [4, 2]
    assert PIL.Image.open(f"logs/{entry.sprite.image_path}").size == (12, 6)


@pytest.mark.parametrize("tag", ["..", "../../out", 'a"}\nb\\', "é" * 300, "%2f", "\0"], ids=ascii)
def test_tags_and_labels_stay_text(tag):
    labels = ["a\tb", "c\r\nd", "", " "]
    tfe.log_embedding(np.eye(4), labels=labels, tag=tag, step=7)
    (entry,) = listed()
    assert entry.tensor_name == f"{tag}:00007"
    path = Path("logs", entry.metadata_path).resolve()
    assert path.parents[1] == Path("logs/00007").resolve()
    assert path.read_text("utf-8") == "a b\nc  d\n\u200b\n\u200b\n"
    assert logged()[f"{tag}/embedding"].labels == labels


def test_an_embedding_replaces_no_file_and_no_entry():
    Path("logs").mkdir()
    Path("logs/projector_config.pbtxt").write_text('embeddings { tensor_name: "theirs" } # end')
    for number in (1, 2):
        tfe.log_embedding([[number]], step=0)
    theirs, *ours = listed()
    assert theirs.tensor_name == "theirs"
    assert [x.tensor_name for x in ours] == ["default:00000", "default~2:00000"]
    assert [Path("logs", x.tensor_path).read_text() for x in ours] == ["1\n", "2\n"]


def test_an_embeddings_files_reach_an_object_store(tmp):
    import fsspec

    with tfe.with_logdir(f"memory://{tmp.name}/run"):
        tfe.log_embedding([[1, 2]], labels=["a"])
        tfe.log_embedding([[3, 4]])
    store = fsspec.filesystem("memory")
    assert store.cat(f"{tmp.name}/run/00001/default/tensors.tsv") == b"3\t4\n"
    assert store.cat(f"{tmp.name}/run/projector_config.pbtxt").count(b"tensor_path") == 2


def test_every_kind_is_exported():
    band = {"value": "a", "lower": "b", "upper": "c"}
    tfe.log_layout({"Fit": {"Lines": ["a", "b"], "Band": band}})
    tfe.log_embedding([[1.5, 2]], labels=["a"], images=np.ones((1, 2, 2, 3)), tag="e", step=0)
    tfe.log_event(
        v=tfe.summary_video(np.zeros((2, 4, 4))),
        pr=tfe.summary_pr_curve([1], [1.0], thresholds=2),
        m=tfe.summary_mesh(np.eye(3), faces=[[2, 1, 0]]),
    )
    assert tfe.write_media("logs", "out") == 8
    files = {x.relative_to("out").as_posix(): x.read_bytes() for x in Path("out").glob("*/*")}
    assert files["v/000000.gif"].startswith(b"GIF89a")
    assert files["pr/000000.csv"].splitlines()[2] == b"1.0,1.0,0.0,0.0,0.0,1.0,1.0"
    assert files["m_FACE/000000.csv"] == b"mesh,first,second,third\n0,2,1,0\n"
    assert (files["e_embedding/000000.tensors.tsv"], files["e_embedding/000000.metadata.tsv"]) == (
        b"1.5\t2\n",
        b"a\n",
    )
    layout = json.loads(files["custom_scalars__config__/000000.json"])
    assert layout == {"Fit": {"Lines": ["a", "b"], "Band": [band]}}


@pytest.mark.parametrize("plugin", ["pr_curves", "mesh", "embeddings", "custom_scalars"])
@pytest.mark.parametrize(
    "tensor", [Tensor("int8", content=b"1"), Tensor("string", (4,), strings=[b"\xff"] * 4)]
)
def test_a_summary_of_the_wrong_form_is_left_out_of_an_export(plugin, tensor):
    tfe.log_event(odd=SummaryValue(tensor=tensor, metadata=tfe.summary_metadata(plugin)), ok="text")
    with pytest.warns(tfe.DamageWarning, match="`odd`"):
        assert tfe.write_media("logs", "out") == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tfe.summary_histogram([1], buckets=[2, 1]), "rising"),
        (lambda: tfe.summary_histogram([1], buckets=[0, np.nan]), "rising"),
        (lambda: tfe.summary_histogram([1], buckets="log"), "'tensorflow'"),
        (lambda: tfe.summary_image(np.zeros((2, 2, 2, 1)), columns=0), "`columns`"),
        (lambda: tfe.summary_image(np.zeros((2, 2, 2, 1)), boxes=[]), "Pass `columns`"),
        (lambda: tfe.summary_image(np.eye(2), boxes=[[0, 0, 1, 1]], labels=[1, 2]), "2 labels"),
        (lambda: tfe.summary_video(np.zeros((2, 1, 70_000))), "65,535"),
        (lambda: tfe.summary_video(np.zeros((2, 3, 8, 8))), "1 or 3 channels"),
        (lambda: tfe.log_layout({"a": ["b"]}), "`a` must be a dict"),
        (lambda: tfe.log_layout({"a": {"b": ["loss("]}}), "no regular expression"),
        (lambda: tfe.log_layout({"a": {"b": {"value": "c"}}}), "'lower'"),
        (lambda: tfe.log_embedding(np.eye(2), labels="ab"), "2 vectors and 1 labels"),
        (lambda: tfe.log_embedding(np.eye(2), step=0.5), "`step`"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(call, words):
    with pytest.raises(InputError, match=words):
        call()
    assert not Path("logs").exists()
    assert tfe.get_global_step() == 0
