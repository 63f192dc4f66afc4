"""Real stores for the tests. Each server is on loopback, and no client looks anywhere else."""

import json
import os
import shutil
import socket
import subprocess
import threading
import uuid
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest


class Wire:
    """Relays a loopback port to a server. It can be cut, or go silent, while the server lives."""

    def __init__(self, server_port):
        self.server_port, self.port, self.sent, self.count = server_port, 0, b"", 0
        self.is_silent = False
        self.connect()

    def connect(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port, self.sockets = listener.getsockname()[1], [listener]
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def cut(self):
        for each in self.sockets:
            with each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener):
        with suppress(OSError):
            while client := listener.accept()[0]:
                server = socket.create_connection(("127.0.0.1", self.server_port))
                self.sockets += [client, server]
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, target, upward):
        with source, suppress(OSError):
            while data := source.recv(1 << 20):
                self.sent += data[:200] * upward
                self.count += len(data) * upward
                if not self.is_silent:
                    target.sendall(data)
            target.shutdown(socket.SHUT_WR)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _forget_real_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "FSSPEC_", "GOOGLE_")) or "proxy" in name.lower():
            monkeypatch.delenv(name)


@contextmanager
def s3_bucket(monkeypatch):
    """Yield the URL of a new bucket on moto's server, and the wire that leads there."""
    s3fs = pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    wire = Wire(server.get_host_and_port()[1])
    _forget_real_settings(monkeypatch)
    settings = {
        # By name, so that the client has a host to look up.
        "AWS_ENDPOINT_URL": f"http://localhost:{wire.port}",
        "AWS_ACCESS_KEY_ID": "dummy-id",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "1",
    }
    for name, setting in settings.items():
        monkeypatch.setenv(name, setting)
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    s3fs.S3FileSystem.clear_instance_cache()
    s3fs.S3FileSystem().mkdir(name := uuid.uuid4().hex)
    try:
        yield f"s3://{name}", wire
    finally:
        wire.cut()
        server.stop()


@contextmanager
def gcs_bucket(monkeypatch):
    """Yield the URL of a new bucket on an emulator, and the wire that leads there."""
    _forget_real_settings(monkeypatch)
    # Without these gcsfs asks Google's metadata server where it runs, and Google about the bucket.
    monkeypatch.setenv("GCSFS_NO_TELEMETRY", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")
    gcsfs = pytest.importorskip("gcsfs")
    assert gcsfs.GCSFileSystem is gcsfs.core.GCSFileSystem, "gcsfs was imported too early"
    emulator = pytest.importorskip("gcp_storage_emulator.server")
    port, name = _free_port(), uuid.uuid4().hex
    with emulator.create_server("127.0.0.1", port, in_memory=True, default_bucket=name):
        wire = Wire(port)
        settings = {"token": "anon", "endpoint_url": f"http://localhost:{wire.port}"}
        monkeypatch.setitem(fsspec.config.conf, "gs", settings)
        monkeypatch.setenv("FSSPEC_GS", json.dumps(settings))
        monkeypatch.setattr(gcsfs.GCSFileSystem, "retries", 1)
        try:
            yield f"gs://{name}", wire
        finally:
            wire.cut()


@contextmanager
def azure_container(monkeypatch):
    """Yield the URL of a new container on Azurite, and the wire that leads there."""
    if not (azurite := shutil.which("azurite-blob")):
        pytest.skip("Azure's emulator isn't on PATH: npm install --global azurite")
    adlfs = pytest.importorskip("adlfs")
    _forget_real_settings(monkeypatch)
    port, key = _free_port(), "ZHVtbXkta2V5"
    flags = "--silent --inMemoryPersistence --disableTelemetry --skipApiVersionCheck"
    command = [azurite, "--blobHost", "127.0.0.1", "--blobPort", str(port), *flags.split()]
    environment = os.environ | {"AZURITE_ACCOUNTS": f"dummy:{key}"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as server:
        wire = Wire(port)
        try:
            assert any(b"listens" in line for line in server.stdout)
            monkeypatch.setenv(
                "AZURE_STORAGE_CONNECTION_STRING",
                f"AccountName=dummy;AccountKey={key};BlobEndpoint=http://127.0.0.1:{wire.port}/dummy",
            )
            adlfs.AzureBlobFileSystem.clear_instance_cache()
            adlfs.AzureBlobFileSystem().mkdir(name := uuid.uuid4().hex)
            yield f"az://{name}", wire
        finally:
            wire.cut()
            server.kill()


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        if self.path in self.server.refused:
            return self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR)
        return super().send_head()

    def log_message(self, *args):
        """Keep the tests' output clean."""


@contextmanager
def web_server(directory, monkeypatch):
    """Yield the URL of Python's own server for a directory, and a set of paths that it refuses."""
    pytest.importorskip("aiohttp")
    _forget_real_settings(monkeypatch)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=directory)) as server:
        server.refused = set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", server.refused
        finally:
            server.shutdown()
