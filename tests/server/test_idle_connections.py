"""Connections whose callers say nothing must not cost others their turn."""

import contextlib
import socket
import time
import urllib.request

import pytest

import samesay
from support import servers

DESCRIPTORS = 256
POST = (
    b"POST /samesay.v1.IndexService/ListCollections HTTP/1.1\r\nhost: localhost\r\n"
    b"content-type: application/json\r\ncontent-length: %d\r\n\r\n"
)


@pytest.fixture(scope="module")
def server(tmp_path_factory, quick):
    limited = ["sh", "-c", f'ulimit -n {DESCRIPTORS} && exec "$@"', "sh", *servers.COMMAND]
    options = *quick, "--http=127.0.0.1:0", "--metrics=127.0.0.1:0"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(servers, "COMMAND", limited)
        running = servers.Server(tmp_path_factory.mktemp("idle") / "data", *options)
    with running:
        yield running


def connect(server, kind="JSON"):
    port = server.logged(rf"{kind} are at http://127.0.0.1:(\d+)")
    return socket.create_connection(("127.0.0.1", int(port)), timeout=60)


def is_closed_by_server(connection):
    with connection, contextlib.suppress(ConnectionResetError):
        while connection.recv(65_536):
            pass
    return True


@pytest.mark.parametrize("kind", ["JSON", "Metrics"])
def test_idle_connections_leave_room_for_grpc(server, kind):
    with contextlib.ExitStack() as stack:
        for _ in range(DESCRIPTORS + 50):
            stack.enter_context(connect(server, kind))
        time.sleep(1)  # in which the server accepts all that it will
        with samesay.Client(server.address, timeout=5, retry=False) as client:
            assert client.create_collection(kind.lower()).count() == 0
    assert server.metrics()
    assert urllib.request.urlopen(server.logged(r"JSON are at (\S+)")).status == 200


def test_headers_that_never_end_are_refused(server):
    with connect(server) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nhost: localhost\r\nx: " + b"a" * 20_000)
        assert connection.recv(12) == b"HTTP/1.1 400"


def test_a_body_is_read_though_its_request_offers_an_upgrade(server):
    """Java's HttpClient offers one on every plain connection."""
    offer = b"\r\nconnection: upgrade\r\nupgrade: h2c\r\n\r\n"
    with connect(server) as connection:
        connection.sendall((POST % 3).replace(b"\r\n\r\n", offer) + b"bad")
        assert connection.recv(12) == b"HTTP/1.1 400"  # an empty body would be a good request


@pytest.mark.slow
def test_silent_callers_are_dropped_and_a_slow_one_is_not(server):
    silent = [connect(server, "Metrics")]
    for start in (b"", b"GET / HTTP/1.1\r\nho", POST % 2 + b"{", POST % 2 + b"{}GET"):
        silent.append(connect(server))
        silent[-1].sendall(start)
    with connect(server) as slow:
        slow.sendall(POST % 22)
        for byte in b"{" + b" " * 20 + b"}":
            time.sleep(1)
            slow.sendall(bytes([byte]))
        assert slow.recv(12) == b"HTTP/1.1 200"
    assert all(map(is_closed_by_server, silent))
    assert "Traceback" not in server.log.read_text()
