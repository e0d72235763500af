"""A real server, started as a user starts it."""

import http.client
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from helpers import EXAMPLES


class Server:
    def __init__(self, process, temporary):
        self.process, self.temporary = process, temporary
        self.address = process.stdout.readline().split()[-1]
        parts = urlsplit(self.address)
        self.port, self.token = parts.port, parse_qs(parts.query)["token"][0]

    def ask(self, path, body=None, headers=None, **query):
        """The status, the content and the headers."""
        address = f"{path}?{urlencode({'token': self.token} | query)}"
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request("GET" if body is None else "POST", address, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read(), response.headers

    def upload(self, content, name="data.csv"):
        return json.loads(self.ask("/upload", content, name=name)[1])["table"]

    def job(self, kind, table, choices, **more):
        asked = json.dumps({"table": table, "choices": choices, **more})
        return json.loads(self.ask(f"/job/{kind}", asked)[1])

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait(20)


@contextmanager
def started(temporary, *arguments):
    command = [sys.executable, "-m", "slopewise", "app", "--no-browser", *arguments]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        cwd=EXAMPLES,
        env=os.environ | {"TMPDIR": str(temporary)},
    ) as process:
        server = Server(process, temporary)
        try:
            yield server
        finally:
            server.stop(signal.SIGTERM)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with started(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def own_server(tmp_path):
    """One that the test may stop, started on trees.csv."""
    with started(tmp_path, "trees.csv") as running:
        yield running
