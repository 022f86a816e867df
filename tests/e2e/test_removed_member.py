"""A member that the cluster has removed keeps its data aside and joins anew."""

import pytest


@pytest.mark.parametrize("mount", [False, True], ids=["directory", "mount-point"])
def test_removed_while_away(pods, line, mount):
    cluster = pods(3, data_dir_is_mount=mount).up()
    writer = cluster.writer()
    pod, old_id = cluster[2], cluster[2].member_id()
    pod.delete()
    (wal,) = pod.data_dir.glob("member/wal/*.wal")
    inode = wal.stat().st_ino
    cluster.remove_member(old_id, cluster[0])
    cluster.wait(lambda: old_id not in cluster.ids(cluster[1]), "both members to know")
    cluster.up()
    assert old_id not in cluster.ids()
    (kept,) = pod.set_aside()
    assert [path.stat().st_ino for path in kept.rglob("*.wal")] == [inode]
    writer.verify()


def test_removed_while_running(pods):
    cluster = pods(3, restart=True).up()
    writer = cluster.writer()
    pod = cluster.followers()[-1]
    old_id = pod.member_id()
    cluster.remove_member(old_id, cluster.leader())
    cluster.wait_whole()
    assert old_id not in cluster.ids()
    assert len(pod.set_aside()) == 1
    writer.verify()


def test_removed_and_no_longer_wanted(pods):
    cluster = pods(3).up()
    pod, old_id = cluster[2], cluster[2].member_id()
    pod.delete()
    cluster.remove_member(old_id, cluster[0])
    cluster.resize(2)
    cluster.wait_whole()
    pod.start()
    cluster.keep_waiting([pod], about="wanted|replicas")
    assert list(pod.data_dir.rglob("*.wal"))
    cluster.wait_whole()


def test_promote_stops_an_etcd_that_does_not_notice_its_removal(loopback):
    cluster = loopback(3).up()
    *others, member = cluster
    member_id = member.member_id()
    member.stop()
    deaf = cluster.dir / "deaf-etcd"
    deaf.write_text('#!/bin/sh\n[ "$1" = --version ] || exec sleep 600\n')
    deaf.chmod(0o755)
    for other in others:
        other.freeze()
    member.start("--etcd", deaf)
    member.wait_log("exec etcd on its data")
    for other in others:
        other.thaw()
    cluster.remove_member(member_id, others[0])
    member.wait_log("has removed member")
    cluster.wait(lambda: not member.running, "promote to stop it")
