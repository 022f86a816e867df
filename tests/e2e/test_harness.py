"""The harness against bare etcd: its faults are real and its checks can fail."""

import os
from pathlib import Path

import pytest
from harness import EtcdError


def resolve(pod, name):
    return {line.split()[0] for line in pod.run(command=["getent", "ahosts", name]).stdout.splitlines()}


def test_lost_writes_are_noticed(loopback, line):
    cluster = loopback(1)
    cluster.start_bare()
    writer = cluster.writer()
    writer.verify()
    cluster[0].kill()
    cluster[0].lose_disk()
    cluster.start_bare()
    cluster.wait_whole()
    with pytest.raises(AssertionError, match="acknowledged writes are missing"):
        writer.verify(timeout=0)


@pytest.mark.lines(since="3.3")
@pytest.mark.parametrize("tls", ["service", "mutual"])
def test_the_client_speaks_tls_and_logs_in(loopback, line, tls):
    cluster = loopback(1, tls=tls)
    cluster.start_bare()
    cluster.wait_whole()
    cluster.enable_auth()
    cluster.writer().verify()
    cluster.login = None
    with pytest.raises(EtcdError, match="user name|permission denied"):
        cluster[0].client.put("key", "value", timeout=30)


def test_a_partition_cuts_and_heals(pods):
    cluster = pods(3)
    cluster.start_bare()
    cluster.wait_whole()
    cluster.network.partition([cluster[0]])
    cluster.wait(lambda: cluster[1].client.put("key", "value", timeout=1), "a write on the majority's side")
    with pytest.raises(EtcdError):
        cluster[0].client.put("key", "other", timeout=1)
    assert cluster[0].client.local_keys("key") == {}
    cluster.network.heal()
    cluster.wait_whole()


@pytest.mark.parametrize("ipv6", [False, True], ids=["ipv4", "ipv6"])
def test_dns_follows_the_pods_unless_held(pods, ipv6):
    cluster = pods(2, ipv6=ipv6)
    asker, other = cluster
    other.create()
    old = other.address
    assert resolve(asker, cluster.service_name) == {asker.address, old}
    cluster.dns.hold()
    other.delete()
    other.create()
    assert resolve(asker, other.host) == {old}
    cluster.dns.release()
    assert resolve(asker, other.host) == {other.address} != {old}
    cluster.dns.stop()
    assert resolve(asker, other.host) == set()


@pytest.mark.parametrize("share_pids", [False, True], ids=["own-pids", "shared-pids"])
def test_containers_restart_and_leave_nothing(pods, share_pids):
    cluster = pods(1, restart=True, share_pids=share_pids, disk_size="1m", data_dir_is_mount=True)
    pod = cluster[0]
    first = pod.start(command=["sh", "-c", "setsid sleep 600 & echo $(uname -n) $$ >&2; exec sleep 600"])
    assert (pod.wait_log("etcd-0") == "etcd-0 1") != share_pids
    names = ["sh", "-c", "cat /proc/[0-9]*/comm"]
    cluster.wait(lambda: pod.run(command=names).stdout.count("sleep") == 2 + share_pids, "the container's processes")
    assert ("sleep" in pod.run(command=names, sibling=True).stdout) == share_pids
    assert os.statvfs(pod.data_dir).f_blocks * os.statvfs(pod.data_dir).f_frsize == 1 << 20

    pod.crash()
    assert first.family() == []
    cluster.wait(lambda: pod.restarts == 1 and pod.running, "a restart")
    cluster.close()
    assert not Path(f"/proc/{pod.process.pid}").exists()
    assert not cluster.dir.exists()
