import pandas as pd
import pytest

from tfevents_py import Logdir, aggregate, read_scalars, read_trials

distributed = pytest.importorskip("distributed")


def test_a_dask_cluster_gives_equal_tables(tmp):
    for index in range(8):
        logdir = Logdir(f"logs/{index}")
        logdir.log_hparams(lr=index % 2, seed=index)
        logdir.log_series(range(100), loss=index / 7)
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        for read in (read_scalars, read_trials, aggregate):
            spread = read("logs", executor=client.get_executor())
            pd.testing.assert_frame_equal(spread, read("logs"))
        # Dask names a task by a hash of its arguments, and must not give an old result.
        logdir.log_event(loss=5, step=100)
        assert read_trials("logs", executor=client.get_executor())["loss"].iloc[-1] == 5
