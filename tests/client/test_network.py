"""Replicas that go silent or are replaced, and proxies."""

import contextlib
import socket
import time

import grpc
import pytest

import samesay
from support.network import NameServer, Relay
from support.servers import Server, wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory, quick):
    with Server(tmp_path_factory.mktemp("network") / "data", *quick) as running:
        yield running


@pytest.mark.slow
def test_calls_move_off_a_replica_that_goes_silent(server):
    with contextlib.ExitStack() as stack:
        replicas = [stack.enter_context(Relay(server.address)) for _ in range(3)]
        address = "ipv4:" + ",".join(f"127.0.0.1:{replica.port}" for replica in replicas)
        client = stack.enter_context(samesay.Client(address, timeout=60))
        for _ in range(30):
            client.list_collections()
        assert all(replica.sockets for replica in replicas)
        replicas[0].is_silent = True
        assert [client.list_collections() for _ in range(9)] == [[]] * 9


def test_the_server_lets_an_idle_client_ping(server):
    options = {
        "grpc.keepalive_time_ms": 1_000,
        "grpc.keepalive_permit_without_calls": 1,
        "grpc.http2.max_pings_without_data": 0,
    }
    states = []
    with grpc.insecure_channel(server.address, list(options.items())) as channel:
        channel.subscribe(states.append, try_to_connect=True)
        wait_until(lambda: grpc.ChannelConnectivity.READY in states)
        time.sleep(6)  # gRPC's default is to hang up at the fourth ping
        assert states[-1] == grpc.ChannelConnectivity.READY
        channel.unsubscribe(states.append)


def test_no_call_fails_while_replicas_are_replaced_by_others_at_new_addresses(server):
    replica = Relay(server.address, "127.0.0.2")
    with (
        NameServer(["127.0.0.2"]) as names,
        samesay.Client(f"dns://127.0.0.1:{names.port}/samesay.test:{replica.port}") as client,
    ):
        assert client.list_collections() == []
        for host in ("127.0.0.3", "127.0.0.4", "127.0.0.5"):
            with replica:
                replica, names.hosts = Relay(server.address, host, replica.port), [host]
            assert client.list_collections() == []
    replica.__exit__()


@pytest.fixture
def proxy(server, monkeypatch):
    """It only counts those who dial it."""
    with Relay(server.address) as relay:
        for name in ("no_proxy", "NO_PROXY", "no_grpc_proxy", "grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{relay.port}")
        yield relay


@pytest.mark.parametrize(
    "form",
    ["127.0.0.1:{}", "localhost:{}", "dns:///localhost:{}", "ipv4:127.0.0.1:{}", "unix:{socket}"],
)
def test_a_server_on_this_machine_is_never_sought_through_a_proxy(server, proxy, form):
    address = form.format(server.address.split(":")[1], socket=server.data / "run/server.sock")
    with samesay.Client(address, timeout=10) as client:
        assert client.list_collections() == [] and not proxy.sockets


def test_any_other_server_is_sought_through_the_proxy(proxy):
    with samesay.Client("samesay.test:50051", timeout=10) as client, pytest.raises(samesay.Error):
        client.list_collections()
    assert proxy.sockets


@pytest.mark.parametrize(
    "write",
    [
        lambda faq: faq.upsert([{"id": "c", "text": "c"}], if_match={"c": ""}),
        lambda faq: faq.merge("a", ["b"]),
        lambda faq: faq.delete(where={"n": 1}),
    ],
)
def test_a_write_whose_reply_is_lost_is_not_sent_again_to_be_refused(server, name, write):
    class LosesOneReply(Relay):
        def _pass_on(self, source, sink):
            with contextlib.suppress(OSError):
                while data := source.recv(65_536):
                    if source is self.sockets[1] and direct.info().revision > revision:
                        break
                    sink.sendall(data)
                sink.shutdown(socket.SHUT_WR)

    direct = server.client.create_collection(name)
    revision = direct.upsert([{"id": own, "text": own, "metadata": {"n": 1}} for own in "ab"])
    with LosesOneReply(server.address) as relay, samesay.Client(f"127.0.0.1:{relay.port}") as far:
        assert far.collection(name).count() == 2
        with pytest.raises(samesay.UnavailableError):
            write(far.collection(name))
    assert direct.info().revision == revision + 1
    server.client.delete_collection(name)
