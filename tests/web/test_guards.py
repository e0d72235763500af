"""The server holds people's data, and gives it only to its own page."""

import asyncio
import json
import signal
import stat

import psutil
import pytest
from helpers import EXAMPLES

from slopewise import SlopewiseError, limits
from slopewise.web.shelf import Shelf

TABLE = b"x,y\n1,2\n2,3\n3,5\n4,6\n"
REQUESTS = [("/", None), ("/explorer", None), ("/progress", None), ("/nothing", None)]
REQUESTS += [(path, "{}") for path in ("/upload", "/example", "/verdict", "/job/result")]
MALFORMED = ["", "[1]", "[" * 100_000, '{"choices": 3}', '{"points": [1, 2, 3], "x": 1, "y": 2}']


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [tuple(s.laddr) for s in sockets if s.status == "LISTEN"] == [("127.0.0.1", server.port)]


@pytest.mark.parametrize(("path", "body"), REQUESTS)
def test_every_request_needs_the_token_and_our_own_host_and_origin(path, body, server):
    assert server.ask(path, body)[0] != 403
    for token in ("", "é", server.token[:-1], server.token + "x"):
        assert server.ask(path, body, token=token)[0] == 403
    assert server.ask(path, body, {"Host": f"example.invalid:{server.port}"})[0] == 403
    for origin in ("http://example.invalid", "null", f"http://127.0.0.1:{server.port + 1}"):
        assert server.ask(path, body, {"Origin": origin})[0] == 403


def test_the_page_is_neither_cached_nor_framed(server):
    headers = server.ask("/")[2]
    assert headers["cache-control"] == "no-store"
    assert headers["content-security-policy"] == "frame-ancestors 'none'"


def test_no_other_file_can_be_named(server):
    for name in ("trees.csv", str(EXAMPLES / "trees.csv"), "../trees.csv"):
        assert server.ask("/job/result", json.dumps({"table": name}))[0] == 404
    table = server.upload(TABLE)
    for option in ("scheduler", "unknowns", "data"):
        assert "no choice" in server.job("result", table, {option: "trees.csv"})["error"]
    assert "no such download" in server.job("download", table, {}, file="../x.html")["error"]


@pytest.mark.parametrize("name", ["../../out.csv", "/out.csv", "*.csv", "-", "..", "~", "é" * 300])
def test_an_uploads_name_is_only_a_name(name, server):
    assert "4 rows" in server.job("columns", server.upload(TABLE, name), {})["html"]
    (private,) = server.temporary.glob("slopewise-*")
    assert stat.S_IMODE(private.stat().st_mode) == 0o700
    assert {path.parent.parent for path in server.temporary.rglob("*.csv")} <= {private}


def test_an_upload_past_the_limit_is_refused_and_leaves_nothing(server, monkeypatch, tmp_path):
    status, said, _ = server.ask("/upload", b"", {"Content-Length": str(limits.UPLOAD_BYTES + 1)})
    assert (status, b"500 MB" in said) == (413, True)

    async def undeclared():
        for _ in range(3):
            yield b"x" * 400

    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    with pytest.raises(SlopewiseError, match="An upload may be"):
        asyncio.run(Shelf(tmp_path).upload("a.csv", 0, undeclared()))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", ["/job/result", "/verdict"])
def test_a_malformed_request_is_refused(path, server):
    assert {server.ask(path, body)[0] for body in MALFORMED} <= {400, 422}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_stopping_removes_the_uploads_and_the_workers(how, own_server):
    own_server.upload(TABLE)
    children = psutil.Process(own_server.process.pid).children()
    assert children
    assert list(own_server.temporary.rglob("data.csv"))
    own_server.stop(how)
    assert not list(own_server.temporary.glob("slopewise-*"))
    alive = psutil.wait_procs(children, 3)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
