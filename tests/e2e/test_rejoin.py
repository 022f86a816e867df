"""`rejoin`."""

from harness.repairs import BY_HAND


def test_renews_a_running_member_and_one_with_an_unreadable_wal_but_never_costs_the_quorum(pods):
    cluster = pods(3, restart=True, share_pids=True, settings=BY_HAND).up()
    writer = cluster.writer()
    running, damaged = cluster[1], cluster[2]
    old_ids = {running.member_id(), damaged.member_id()}

    damaged.stop()
    for wal in damaged.data_dir.glob("member/wal/*.wal"):
        wal.write_bytes(b"damaged" * 100)
    damaged.start()
    damaged.wait_log("waiting: .*an unreadable WAL.*repair.damaged_data is false.*rejoin")

    writer.wait_progress()
    refused = running.run("rejoin")
    assert refused.returncode == 1 and "no quorum without this member" in refused.stderr, refused
    assert not list(running.data_dir.rglob("*.request"))

    for member in (damaged, running):
        result = member.run("rejoin", sibling=member is damaged)
        assert result.returncode == 0, result
        cluster.wait(member.set_aside, f"{member} to set its data aside")
        cluster.wait_whole()
    assert not old_ids & cluster.ids()
    writer.verify()

    renewed = running.member_id()
    running.stop()
    running.start()
    assert running.member_id() == renewed
    assert len(running.set_aside()) == 1


def test_keeps_the_only_copy(loopback):
    member = loopback(1).up()[0]
    beside_etcd = member.run("rejoin")
    member.stop()
    disk = member.disk()
    for result in (beside_etcd, member.run("rejoin")):
        assert result.returncode == 1 and "the only copy" in result.stderr, result
    assert member.disk() == disk
    assert not list(member.data_dir.rglob("*.request"))
