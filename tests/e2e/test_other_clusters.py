"""Clusters that share a network or a host keep apart."""


def test_an_address_now_used_by_another_cluster_is_not_joined(pods):
    ours = pods(2)
    theirs = pods(1, service="etcd-events", network=ours.network)
    ours[1].create()
    ours[0].create()
    ours.dns.hold()
    ours[1].delete()
    theirs[0].create(ours[1].address)
    theirs.up_bare()
    ours[0].start()
    ours.keep_waiting([ours[0]], seconds=4)
    their_id = theirs.wait_whole()
    ours.dns.release()
    assert ours.up().wait_whole() != their_id
    assert theirs.wait_whole() == their_id


def test_a_member_with_data_ignores_another_cluster_on_a_peers_address(pods):
    ours = pods(3).up()
    theirs = pods(1, namespace="demo2", network=ours.network)
    writer = ours.writer()
    ours.dns.hold()
    ours[2].delete()
    theirs[0].create(ours[2].address)
    theirs.up_bare()
    ours[0].kill()
    ours[0].start()
    ours[0].wait_etcd()
    ours.dns.release()
    ours.up()
    assert not ours[0].set_aside()
    writer.verify()


def test_a_volume_of_an_earlier_cluster_waits_unharmed(pods):
    cluster = pods(3)
    old = cluster[2]
    old_id = cluster.up_bare([old]).wait_whole([old])
    old.delete()
    disk = old.disk()
    cluster.resize(2)
    new_id = cluster.up().wait_whole()
    cluster.resize(3)
    old.start()
    cluster.keep_waiting([old], about="rejoin")
    assert f"{old_id:x}" in old.log
    assert f"{new_id:x}" in old.log
    assert old.beacon() is None
    assert all(old.disk()[path] == state for path, state in disk.items())
    cluster.wait_whole(cluster.members[:2])


def test_two_clusters_on_one_host(loopback):
    main, events = loopback(2), loopback(2)
    main.start()
    events.start()
    assert main.wait_whole() != events.wait_whole()
    main[0].client.put("key", "main", timeout=30)
    assert events.wait(lambda: events[0].client.get("key") is None, "the other cluster to lack the key")
