"""A peer's member list may be old, so neither "unstarted" nor a missing line in it proves anything."""

import shutil


def test_an_entry_that_has_voted_is_not_reused_on_a_stale_peers_word(pods):
    cluster = pods(3).up()
    *current, stale = founders = cluster.members
    cluster.resize(4)
    joiner = cluster[3]
    old_id = cluster.add_member(joiner, cluster[0])
    cluster.wait_listed(joiner, founders)
    stale.stop()
    joiner.start(command=joiner.bare_command(state="existing"))
    writer = cluster.writer()  # three of four voters run, so each write has the joiner's vote
    assert joiner.member_id() == old_id

    joiner.delete()
    joiner.lose_disk()
    cluster.network.partition([stale, joiner], current)
    stale.start()
    cluster.wait(lambda: any(entry["id"] == old_id for entry in stale.peer_list()), "the stale peer's list")
    assert not any(entry.get("clientURLs") for entry in stale.peer_list() if entry["id"] == old_id)
    joiner.start()
    cluster.keep_waiting([joiner], seconds=5)

    cluster.network.heal()
    cluster.wait_whole()
    assert joiner.member_id() != old_id
    writer.verify()


def test_data_is_kept_where_a_stale_peer_does_not_list_us(pods):
    cluster = pods(1).up()
    first, joiner = cluster[0], cluster[1]
    first.stop()
    earlier = shutil.copytree(first.data_dir, cluster.dir / "earlier")
    cluster.resize(2)
    cluster.up()
    joiner.stop()
    first.stop()
    first.lose_disk()
    shutil.copytree(earlier, first.data_dir)
    first.start()
    cluster.wait_whole([first])

    joiner.start()
    joiner.wait_etcd()
    assert not joiner.set_aside()
