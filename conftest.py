"""Fixtures for the tests, and for the examples in docstrings."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import tfevents_py

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("MPLBACKEND", "agg")
# Looking for examples in these would import their frameworks.
collect_ignore = ["tfevents_py/integrations", "tests/support/every_method.py"]
# The stores' libraries must never ask a cloud's metadata server, even between tests.
os.environ.update(AWS_EC2_METADATA_DISABLED="true", GCSFS_NO_TELEMETRY="true", NO_GCE_CHECK="true")


@pytest.fixture(autouse=True)
def tmp(tmp_path_factory, monkeypatch):
    """A new working directory. Its name lacks "tfevents", which would confuse TensorBoard."""
    path = tmp_path_factory.mktemp("work")
    monkeypatch.chdir(path)
    monkeypatch.setenv("TFEVENTS_SPOOL", f"{path}-spool")
    tfevents_py.set_default_logdir()
    yield path
    # A test's stores are gone, so nothing more may be sent to them.
    if uploads := sys.modules.get("tfevents_py.core.writing.uploads"):
        uploads._spools.clear()


@pytest.fixture(autouse=True, scope="session")
def _names_in_docstrings(doctest_namespace):
    doctest_namespace.update(
        {name: getattr(tfevents_py, name) for name in tfevents_py.__all__}, np=np
    )


@pytest.fixture(scope="session")
def corpus():
    """Real logs from many writers. They belong to others, so they are not in this repository."""
    beside = Path(__file__).parents[1].glob("*/corpus/public")
    path = os.environ.get("TFEVENTS_CORPUS") or next(beside, "")
    if not Path(path, "expected.json").exists():
        pytest.skip("the corpus of public logs is absent: set TFEVENTS_CORPUS to its directory")
    return Path(path)
