"""A waiting pod says why once, shows a harmless beacon, and ends when told to."""

import select
import signal

import pytest


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["TERM", "INT"])
@pytest.mark.parametrize("dns", ["answers", "silent"])
def test_a_signal_ends_pid_1(pods, dns, number):
    cluster = pods(3)
    pod = cluster[0]
    if dns == "silent":
        cluster.dns.silence()
    pod.start()
    pod.wait_log("waiting: ")
    with open(f"/proc/{pod.process.pid}/status") as status:
        assert next(line for line in status if line.startswith("NSpid")).split()[-1] == "1"
    pod.process.send_signal(number)
    assert pod.process.wait(timeout=20) in (0, 128 + number)


def test_etcd_gets_signals_as_pid_1(pods):
    cluster = pods(1).up()
    assert cluster[0].is_etcd()
    cluster[0].stop()
    assert "received signal" in cluster[0].log


def test_the_line_repeats_only_when_the_reason_changes(loopback):
    cluster = loopback(3)
    first = cluster[0]
    first.start()
    first.wait_log("waiting: .*m1")
    cluster.holds(3, lambda: first.log.count("waiting: ") == 1, "one waiting line")
    cluster[1].start()
    cluster.wait(lambda: first.log.count("waiting: ") > 1, "a new waiting line")
    assert "m2" in first.log.splitlines()[-1]


def test_the_beacon_gives_one_harmless_reply(loopback):
    member = loopback(2)[1]
    member.start()
    nonce = member.wait_beacon()["Entrypoint-Nonce"]
    with member.connect(member.peer_port):  # a client that says nothing must not block it
        for method, path, body in [("GET", "/raft/stream/message/1", None), ("POST", "/raft", bytes(200_000))]:
            reply = member.peer.request(method, path, body, timeout=30)
            assert (reply.status, reply.body) == (503, b"")
            assert (reply.headers["Entrypoint-Name"], reply.headers["Entrypoint-Nonce"]) == ("m1", nonce)
            assert not [name for name in reply.headers if name.lower().startswith("x-")]
    member.recreate()
    assert member.wait_beacon()["Entrypoint-Nonce"] != nonce


def test_the_beacon_slows_raft_down_and_nobody_else(loopback):
    member = loopback(2)[1]
    member.start()
    member.wait_beacon()
    with member.connect(member.peer_port, timeout=30) as raft:
        raft.sendall(b"GET /raft/stream/message/1 HTTP/1.1\r\n\r\n")
        assert member.beacon()
        assert select.select([raft], [], [], 0)[0] == []
        assert raft.recv(100).startswith(b"HTTP/1.1 503 ")
