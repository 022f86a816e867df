"""New pods join a running cluster without costing its quorum."""

import pytest


def test_three_to_five_at_once(pods, line):
    cluster = pods(3).up()
    ids = cluster.ids()
    writer = cluster.writer()
    cluster.resize(5)
    cluster.up()
    assert ids < cluster.ids()
    writer.verify()


@pytest.mark.lines("3.3")
def test_one_to_three_at_once(pods, line):
    cluster = pods(1).up()
    writer = cluster.writer()
    cluster.resize(3)
    cluster.up()
    writer.verify()


@pytest.mark.lines(since="3.4")
def test_a_joiner_whose_etcd_fails_costs_no_quorum(loopback, line):
    cluster = loopback(1).up()
    writer = cluster.writer()
    cluster.resize(2)
    assert cluster[1].start("--", "--auto-compaction-mode=bogus").wait() != 0
    (entry,) = [entry for entry in cluster[0].client.entries() if entry.learner]
    writer.wait_progress()
    cluster.up()
    assert cluster[1].member_id() == entry.id
    writer.verify()


def test_a_second_voter_that_never_started_is_taken_up(loopback, line):
    cluster = loopback(2)
    cluster.up_bare([cluster[0]])
    writer = cluster.writer()
    entry = cluster.add_member(cluster[1], cluster[0])
    cluster.up()
    assert cluster[1].member_id() == entry
    writer.verify()


@pytest.mark.lines("3.3")
def test_a_leader_that_counts_a_following_voter_as_down_blocks_no_join(pods, line):
    """etcd also gets into this state for good when a dial to a pod's old address times out late."""
    cluster = pods(3).up()
    leader, misjudged = cluster[0], cluster[2]
    cluster.make_leader(leader)
    misjudged.stop()
    cluster.network.block_dials(leader, misjudged)
    cluster.up()
    writer = cluster.writer()
    cluster.resize(4)
    cluster.up()
    assert "; etcd says so for 5 s after a voter starts; if it lasts" in cluster[3].log
    writer.verify()


def test_a_voter_that_is_down_blocks_the_join_and_is_named(pods):
    cluster = pods(3).up()
    ids = cluster.ids()
    cluster[1].stop()
    cluster.resize(4)
    cluster[3].start()
    cluster.keep_waiting([cluster[3]], about="etcd-1.*remove")
    assert cluster.ids() == ids
    cluster.up()


def test_a_pod_past_the_wanted_size_waits(pods):
    cluster = pods(1).up()
    cluster[1].start()
    cluster.keep_waiting([cluster[1]], about="wanted|replicas")
    cluster.wait_whole()


def test_an_abandoned_learner_is_cleared_after_a_minute(loopback):
    cluster = loopback(1).up()
    abandoned = cluster.add_member(cluster[2], cluster[0], learner=True)
    cluster.resize(2)
    cluster[1].start()
    cluster.keep_waiting([cluster[1]], about="learner", seconds=8)
    assert abandoned in cluster.ids()
    cluster.wait_whole(timeout=180, interval=1)


def test_a_learner_whose_client_url_leads_to_the_leader_is_promoted(pods):
    """As a Service's URL does, while the leader is the only pod that is ready."""
    cluster = pods(1).up()
    cluster.resize(2)
    cluster[1].settings = {"additional_arguments": {"advertise-client-urls": cluster[0].client_url}}
    cluster[1].start()
    cluster[1].wait_log("promote learner")
