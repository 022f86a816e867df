"""A member with data becomes etcd again under its own ID."""

import signal

import pytest


def test_a_pod_on_a_new_address_keeps_its_id(pods, line):
    cluster = pods(3).up()
    writer = cluster.writer()
    ids = cluster.ids()
    for pod in cluster:
        address = pod.address
        pod.recreate(number=signal.SIGTERM)
        assert pod.address != address
        cluster.wait_whole()
    assert cluster.ids() == ids
    assert not any(pod.set_aside() for pod in cluster)
    writer.verify()


def test_every_pod_down_at_once(pods, line):
    cluster = pods(3).up()
    writer = cluster.writer()
    ids = cluster.ids()
    for pod in cluster:
        pod.delete()
    for pod in reversed(cluster.members):
        pod.start()
        pod.wait_etcd()
    cluster.wait_whole()
    assert cluster.ids() == ids
    writer.verify()


def test_silent_peers_and_dns_do_not_hold_a_member_with_data(pods):
    cluster = pods(3).up()
    cluster[1].freeze()
    cluster.network.partition([cluster[2]])
    cluster[0].recreate()
    cluster[0].wait_etcd()
    assert "etcd-entrypoint: waiting: " not in cluster[0].log
    cluster.dns.silence()
    cluster[0].recreate()
    cluster[0].wait_etcd()
    assert "etcd-entrypoint: waiting: " not in cluster[0].log


@pytest.mark.lines(since="3.4")
def test_a_learner_that_restarts_is_promoted(loopback, line):
    cluster = loopback(2)
    voter, learner = cluster
    cluster.up_bare([voter])
    writer = cluster.writer()
    learner_id = learner.join_bare([voter], learner=True)
    learner.recreate()
    cluster.wait_whole()
    assert learner.member_id() == learner_id
    writer.verify()
    cluster.wait(lambda: learner.process.family() == [learner.process.pid], "`promote` to end")


def test_a_changed_peer_port_is_told_to_the_cluster(loopback):
    cluster = loopback(3).up()
    writer = cluster.writer()
    moved, moved_id = cluster[2], cluster[2].member_id()
    moved.stop()
    moved.peer_port = cluster.reserve_port()
    cluster.resize(3)
    moved.start()
    cluster.wait_listed(moved, cluster.members)
    assert moved.member_id() == moved_id
    writer.verify()


def test_a_second_start_on_the_same_disk_harms_nothing(loopback):
    cluster = loopback(1).up()
    writer = cluster.writer()
    second = cluster[0].spawn()
    cluster.wait(lambda: not second.running or "waiting: " in second.stderr, "the second start to give way")
    assert second.returncode != 0
    assert not cluster[0].set_aside()
    writer.verify()
