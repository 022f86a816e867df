"""docs/moving-in.md: a cluster that others started becomes ours under a writer, and keeps its ID and every write."""

import pytest
from harness import has_learners
from harness.rolling import replace


def test_from_a_boot_member(pods):
    boot = pods(1, service="boot").up_bare()
    cluster_id = boot.wait_whole()
    ours = pods(2, network=boot.network, settings={"endpoints": [boot[0].client_url]})
    early = boot.writer()
    ours.start()
    ours.wait_whole([*boot, *ours])
    early.verify([*boot, *ours])

    writer = ours.writer()
    removal = ours[0].run("remove", "boot-0")
    assert removal.returncode == 0, removal
    boot.wait(lambda: not boot[0].running, "the boot member to end")
    assert ours.wait_whole() == cluster_id
    writer.verify()
    early.verify(ours.members)


def test_from_an_outside_cluster_that_is_kept_and_then_removed(loopback):
    outside = loopback(2, prefix="old").up_bare()
    cluster_id = outside.wait_whole()
    ours = loopback(3, settings={"endpoints": [member.client_url for member in outside]})
    early = outside.writer()
    ours.start()
    everyone = [*outside, *ours]
    ours.wait_whole(everyone)
    early.verify(everyone)

    writer = ours.writer()
    entries = ours.ids()
    if (leader := ours.leader(everyone)) is not ours[0]:
        leader.client.call("maintenance/transfer-leadership", {"targetID": str(ours[0].member_id())}, timeout=30)
    assert ours[0].run("reconcile", "--once").returncode == 0
    assert ours.ids() == entries

    for old in outside:
        removal = ours[1].run("remove", old.name)
        assert removal.returncode == 0, removal
    assert ours.wait_whole() == cluster_id
    ours[2].recreate(lose_disk=True)  # with the endpoints still set, and dead
    assert ours.wait_whole() == cluster_id
    writer.verify()
    early.verify(ours.members)


def start_as_fuel_ccp(cluster):
    """Members have the pods' names, and URLs with the pods' addresses."""
    for pod in cluster:
        pod.create()
        pod.host = pod.address
    cluster.start_bare()
    for pod in cluster:
        pod.host = pod.name


@pytest.mark.lines("3.2")
def test_from_fuel_ccp(pods, line):
    # The handshakes of --peer-auto-tls are so slow in older builds that a busy machine makes etcd give up.
    cluster = pods(3, tls="service" if has_learners(line) else None, settings={"replicas": None})
    start_as_fuel_ccp(cluster)
    cluster_id = cluster.wait_whole()
    by_address = {f"{cluster.scheme}://{pod.address}:2380" for pod in cluster}
    assert {entry.peer_urls[0] for entry in cluster[0].client.entries()} == by_address
    ids = [pod.member_id() for pod in cluster]
    writer = cluster.writer()

    for pod in reversed(cluster.members):
        replace(pod, writer, lose_disk=pod is not cluster[1])  # on a new address

    assert cluster.wait_whole() == cluster_id
    assert [pod.member_id() in ids for pod in cluster] == [False, True, False]
    assert sorted(entry.peer_urls for entry in cluster[0].client.entries()) == [[pod.peer_url] for pod in cluster]
    writer.verify()
