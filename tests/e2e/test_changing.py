"""docs/changing.md: a live cluster changes one member at a time, under a writer."""

import functools
import json

import pytest
from harness import own_lines
from harness.rolling import replace


def assert_moved(cluster, writer, cluster_id):
    assert cluster.wait_whole() == cluster_id
    for member in cluster:
        listed = {entry.name: entry.peer_urls for entry in member.client.entries()}
        assert listed == {other.name: [other.peer_url] for other in cluster}
    writer.verify()


def versions(member):
    return json.loads(member.peer.request("GET", "/version").body)


def test_a_new_peer_port(pods, line):
    cluster = pods(3).up()
    cluster_id, ids, writer = cluster.wait_whole(), cluster.ids(), cluster.writer()
    # Nobody has the new port yet, so a blank pod needs telling where the cluster is.
    lost = {"server_port": 2480, "endpoints": [cluster[0].client_url]}
    replace(cluster[2], writer, lose_disk=True, settings=lost, peer_port=2480)
    for pod in (cluster[1], cluster[0]):
        replace(pod, writer, settings={"server_port": 2480}, peer_port=2480)
    assert [pod.member_id() in ids for pod in cluster] == [True, True, False]
    assert_moved(cluster, writer, cluster_id)


def start_without_tls(cluster):
    """The cluster has its certificates, but neither its members nor the tests' client use them yet."""
    for pod in cluster:
        pod.settings = {"tls": None}
        pod.connect = functools.partial(pod.connect, plain=True)
    return cluster.up()


def test_tls_in_two_rolls_with_a_disk_lost_in_the_second(pods):
    cluster = start_without_tls(pods(3, tls="mutual", settings={"additional_arguments": {"snapshot-count": 10}}))
    cluster_id, writer = cluster.wait_whole(), cluster.writer()
    writer.wait_progress(10)  # after their restart the members can feed a newcomer only with a snapshot
    tls = cluster.tls.settings
    flags = {"peer-cert-file": tls["peer_cert"], "peer-key-file": tls["peer_key"], "peer-trusted-ca-file": tls["ca"]}
    prepared = {"tls": {"enabled": False, "client_cert_auth": False}, "additional_arguments": flags}
    for pod in reversed(cluster.members):
        replace(pod, writer, settings=prepared)

    cluster.make_leader(cluster[0])  # which, without TLS itself, must send that snapshot over TLS
    for pod in reversed(cluster.members):
        assert pod.run("leave").returncode == 0
        replace(pod, writer, lose_disk=pod is cluster[1], settings={}, connect=pod.connect.func)
    assert "applied snapshot" in cluster[1].log
    assert_moved(cluster, writer, cluster_id)


def test_tls_in_one_roll_with_passwords_and_clients_that_stay_plain(pods):
    cluster = start_without_tls(pods(3, tls="service", auth=True))
    cluster.enable_auth()
    cluster.make_leader(cluster[0])  # it may not get the password from those that have TLS
    cluster_id, ids, writer = cluster.wait_whole(), cluster.ids(), cluster.writer()
    both = {"additional_arguments": {"listen-client-urls": "https://0.0.0.0:2379,http://0.0.0.0:2379"}}
    for pod in reversed(cluster.members):
        replace(pod, writer, settings=both)
    writer.wait_progress()
    for pod in cluster:
        del pod.connect
    assert cluster.ids() == ids
    assert_moved(cluster, writer, cluster_id)


@pytest.mark.needs("3.3", "3.4", "3.5")
def test_an_upgrade_with_disks_lost_while_versions_are_mixed(loopback):
    cluster = loopback(3, line="3.3").up()
    cluster_id, writer = cluster.wait_whole(), cluster.writer()

    def wait_for_cluster_version(version):
        cluster.wait(lambda: all(versions(m)["etcdcluster"] == version for m in cluster), f"cluster version {version}")

    wait_for_cluster_version("3.3.0")
    replace(cluster[2], writer, line="3.4")
    replace(cluster[1], writer, line="3.4", lose_disk=True)
    assert "add this member as a voter" in cluster[1].log  # the member on 3.3 would count a learner as a voter
    replace(cluster[0], writer, line="3.4")

    wait_for_cluster_version("3.4.0")
    replace(cluster[2], writer, line="3.5")
    replace(cluster[0], writer, lose_disk=True)
    assert "add this member as a learner" in cluster[0].log
    replace(cluster[1], writer, line="3.5")
    replace(cluster[0], writer, line="3.5")

    wait_for_cluster_version("3.5.0")
    assert_moved(cluster, writer, cluster_id)


@pytest.mark.needs("3.4", "3.5")
def test_the_last_old_member_loses_its_disk(loopback):
    cluster = loopback(3, line="3.5")
    old = cluster[0]
    old.line = "3.4"
    cluster_id, writer = cluster.up().wait_whole(), cluster.writer()
    member_id = old.member_id()
    old.delete()
    old.lose_disk()
    cluster.remove_member(member_id, cluster[1])  # as its own first step would
    cluster.wait(lambda: all(versions(m)["etcdcluster"] == "3.5.0" for m in cluster.running()), "cluster version 3.5")

    old.start()
    old.wait_log("waiting: this etcd is 3.4.*give this member the new release")
    assert len(cluster.ids(cluster[1])) == 2
    replace(old, writer, line="3.5")
    assert_moved(cluster, writer, cluster_id)


@pytest.mark.lines("3.5", since="3.4")
def test_a_promotion_that_breaks_an_upgrade_to_3_6_is_warned_of(loopback, line):
    cluster = loopback(1).up()
    cluster.resize(2)
    cluster.up()
    version = versions(cluster[1])["etcdserver"]
    flawed = (3, 5, 1) <= tuple(map(int, version.split("."))) <= (3, 5, 19)
    warnings = [[text for text in own_lines(member.log) if "upgrade to 3.6" in text] for member in cluster]
    assert [len(texts) for texts in warnings] == [0, int(flawed)]
    assert all(f"warning etcd-entrypoint: etcd {version} " in text for text in warnings[1])
