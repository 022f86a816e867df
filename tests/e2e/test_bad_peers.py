"""A peer that hangs or talks nonsense is "unknown": it neither stops a join nor counts as blank."""

import itertools
import time

import pytest
from harness import FakeServer, http_reply

CLUSTER = {"X-Etcd-Cluster-Id": "1c45a069f3a1d796"}


def trickle():
    yield b"HTTP/1.1 200 OK\r\n\r\n"
    while True:
        time.sleep(0.1)
        yield b" "


ANSWERS = {
    "hangs": lambda: None,
    "trickles": trickle,
    "hangs up": lambda: b"",
    "not HTTP": lambda: bytes(range(256)),
    "a proxy's 503": lambda: http_reply(503),
    "another member's beacon": lambda: http_reply(503, headers={"Entrypoint-Name": "m10", "Entrypoint-Nonce": "1"}),
    "cut-off JSON": lambda: http_reply(200, b'[{"id": 1, "peerURLs": ["', CLUSTER),
    "null": lambda: http_reply(200, b"null", CLUSTER),
    "wrong types": lambda: http_reply(200, [{"id": "x", "peerURLs": 7, "name": [], "clientURLs": {}}, 3], CLUSTER),
    "a bad cluster ID": lambda: http_reply(200, [], {"X-Etcd-Cluster-Id": "z" * 40}),
    "deep JSON": lambda: http_reply(200, b"[" * 500_000 + b"]" * 500_000, CLUSTER),
    "endless": lambda: itertools.chain([b"HTTP/1.1 200 OK\r\n\r\n"], itertools.repeat(b" " * 65536)),
}


def stand_in(member, answer):
    ports = member.peer_port, member.client_port
    return [FakeServer(member.cluster, member.listen(port), lambda request: ANSWERS[answer]()) for port in ports]


@pytest.mark.parametrize("answer", ANSWERS)
def test_no_founding_beside_a_peer_that_gives(loopback, answer):
    cluster = loopback(2)
    fake, _ = stand_in(cluster[1], answer)
    cluster[0].start()
    cluster.wait(lambda: len(fake.requests) >= 3, "several looks at the peer")
    cluster.keep_waiting([cluster[0]], seconds=0)
    assert "Entrypoint-Ticket" not in cluster[0].wait_beacon()


def test_a_join_passes_a_candidate_that_hangs(loopback):
    cluster = loopback(3)
    hanging, voter, joiner = cluster
    stand_in(hanging, "hangs")
    cluster.up_bare([voter])
    writer = cluster.writer()
    joiner.start()
    cluster.wait_whole([voter, joiner])
    writer.verify([voter, joiner])


def test_a_lost_disk_beside_a_frozen_voter(loopback):
    # The thawed voter may give the joining etcd its old list, with the removed ID, so that it must start again.
    cluster = loopback(5, restart=True).up()
    writer = cluster.writer()
    cluster[0].freeze()
    cluster[4].recreate(lose_disk=True)
    # Until its connections time out, etcd may still take the frozen voter for linked, and allow the add.
    cluster.wait(lambda: cluster[4].is_etcd() or "voter m0 is down" in cluster[4].log, "a join, or m0 to be named")
    writer.wait_progress()
    cluster[0].thaw()
    cluster.wait_whole()
    writer.verify()


def test_a_reply_past_the_limit_is_refused_by_name(loopback):
    cluster = loopback(2)
    stand_in(cluster[1], "endless")
    cluster[0].start()
    cluster[0].wait_log("waiting: .*(4 MiB|4194304)")
