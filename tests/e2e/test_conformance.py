"""Bare etcd follows the rules that tests/sim/ models, beyond the scripts of test_model.py. Sections name its files."""

import contextlib
import time

import pytest
from harness import EtcdError, has_learners

NOWHERE = "http://127.0.0.1:1"


def refused(words):
    return pytest.raises(EtcdError, match=words)


def listed(member):
    return {entry["id"]: entry for entry in member.peer_list()}


# calls.cpp


@pytest.mark.lines("3.3", since="3.3")
def test_a_dead_voter_of_three_blocks_every_change_but_its_own_removal(loopback, line):
    cluster = loopback(3).up_bare()
    first, second, dead = cluster
    second_id, dead_id = second.member_id(), dead.member_id()
    dead.kill()
    cluster.wait(lambda: first.client.put("key", "value"), "a write")

    def blocked():
        with refused("unhealthy cluster"):
            first.client.add(NOWHERE, learner=True)
        with refused("unhealthy cluster"):
            first.client.remove(second_id)
        return True

    cluster.holds(6, blocked, "etcd refuses, also once its links are 5 s old")
    cluster.remove_member(dead_id, first)
    with refused("member not found"):
        first.client.remove(dead_id)
    cluster.add_member(cluster[3], first)


@pytest.mark.lines(since="3.3")
def test_a_voter_counts_as_linked_only_after_five_seconds(loopback, line):
    cluster = loopback(2)
    started = time.monotonic()
    cluster.up_bare()
    cluster.add_member(cluster[2], cluster[0])
    assert time.monotonic() - started >= 5


@pytest.mark.lines("3.4", since="3.4")
def test_there_is_one_learner_slot_and_only_a_learner_in_sync_is_promoted(loopback, line):
    cluster = loopback(1).up_bare()
    voter, learner = cluster[0], cluster[1]
    entry = cluster.add_member(learner, voter, learner=True)
    voter.client.put("an unstarted learner", "costs no quorum", timeout=30)
    with refused("too many learner"):
        voter.client.add(NOWHERE, learner=True)
    with refused("Peer URLs already exists"):
        voter.client.add(voter.peer_url)
    with refused("in sync with leader"):
        voter.client.promote(entry)
    with refused("not enough started members"):
        voter.client.remove(voter.member_id())

    learner.start(command=learner.bare_command([voter, learner], "existing"))
    assert learner.member_id() == entry
    with refused("not supported for learner"):
        learner.client.remove(entry)
    with refused("bad leader transferee"):
        voter.client.call("maintenance/transfer-leadership", {"targetID": str(entry)})

    def promoted():
        with contextlib.suppress(EtcdError):
            voter.client.promote(entry)
        return not listed(voter)[entry].get("isLearner")

    learner.kill()
    cluster.wait(promoted, "the promotion of a learner that has died")


@pytest.mark.lines("3.3", since="3.3")
def test_a_second_voter_takes_the_quorum_until_it_runs(loopback, line):
    cluster = loopback(1).up_bare()
    first, second = cluster[0], cluster[1]
    entry = cluster.add_member(second, first, learner=not has_learners(line))  # which an old etcd ignores
    assert not listed(first)[entry].get("name")
    assert not listed(first)[entry].get("clientURLs")
    cluster.wait(lambda: "leader" not in first.client.status(), "the leader to step down")
    second.start(command=second.bare_command([first, second], "existing"))
    cluster.wait_whole([first, second])
    assert second.member_id() == entry


@pytest.mark.lines(since="3.4")
def test_a_call_that_has_timed_out_may_still_commit(loopback, line):
    # The long time-out keeps the leader in office until it has taken the call.
    cluster = loopback(2, settings={"additional_arguments": {"election-timeout": 4000}}).up_bare()
    leader, (follower,) = cluster.leader(), cluster.followers()
    entry = cluster.add_member(cluster[2], leader, learner=True)
    follower.kill()
    with refused("timed out"):
        leader.client.call("cluster/member/remove", {"ID": str(entry)}, timeout=2)
    assert entry in listed(leader)
    cluster.start_bare([follower])
    cluster.wait(lambda: entry not in listed(leader), "the removal")


# raft.cpp and questions.cpp


@pytest.mark.lines("3.3", since="3.2")
def test_a_removed_member_exits_and_leaves_a_tombstone(loopback, line):
    cluster = loopback(3).up_bare()
    cluster_id = cluster.wait_whole()
    stays, (removed, other) = cluster.leader(), cluster.followers()
    removed_id, other_id = removed.member_id(), other.member_id()
    removed.stop()
    cluster.remove_member(removed_id, stays)
    removed.start(command=removed.bare_command())
    removed.process.wait()
    assert removed.has_wal()

    other.kill()
    statuses = [stays.tombstone_status(cluster_id, member) for member in (removed_id, other_id, 1)]
    assert statuses == [410, 412, 404]


@pytest.mark.lines("3.3", since="3.2")
def test_the_client_port_answers_only_once_this_start_has_had_a_quorum(loopback, line):
    cluster = loopback(2).up_bare()
    first, second = cluster
    ids = cluster.ids()
    second.kill()
    cluster.wait(lambda: "leader" not in first.client.status(), "a status without a leader")

    first.stop()
    first.start(command=first.bare_command())
    cluster.wait(lambda: set(listed(first)) == ids, "the list on the peer port")
    cluster.wait(lambda: all(entry.get("clientURLs") for entry in listed(first).values()), "both to stay started")
    with refused("timed out"):
        first.client.request("GET", "/version", timeout=2)


# boot.cpp


@pytest.mark.lines("3.3", since="3.2")
def test_a_founder_is_listed_by_name_and_may_come_late_but_not_twice(loopback, line):
    cluster = loopback(3)
    *early, late = cluster
    for member in early:
        member.start(command=member.bare_command())
    entries = cluster.wait(lambda: early[0].client.entries(), "two founders of three to serve")
    assert [entry.client_urls for entry in entries if entry.name == late.name] == [[]]

    late.start(command=late.bare_command())
    cluster.wait_whole()
    late.kill()
    late.lose_disk()
    assert late.start(command=late.bare_command()).wait() == 1
    assert "already been bootstrapped" in late.log
    assert not late.has_wal()


@pytest.mark.lines("3.4", since="3.4")
def test_a_joiner_exits_unless_a_peer_shows_the_same_list(loopback, line):
    cluster = loopback(3)
    peer, absent, joiner = cluster
    join = joiner.bare_command(state="existing")
    assert joiner.start(command=join).wait() == 1
    assert "cannot fetch cluster info" in joiner.log

    # This peer has no quorum, so its list is nobody's word but its own.
    founders = [peer, absent, joiner, cluster[3], cluster[4]]
    peer.start(command=peer.bare_command(founders))
    cluster.wait(lambda: len(listed(peer)) == len(founders), "the peer's list")
    assert joiner.start(command=join).wait() == 1
    assert "member count is unequal" in joiner.log


@pytest.mark.lines("3.4", since="3.4")
def test_a_joiner_believes_a_stale_list_and_runs_on_until_it_is_told(loopback, line):
    cluster = loopback(3).up_bare()
    *current, stale = voters = cluster.members
    joiner = cluster[3]
    removed_id = cluster.add_member(joiner, stale, learner=True)
    cluster.wait(lambda: stale.client.put("this write", "puts the add's commit on its disk"), "a write")
    stale.stop()
    cluster.remove_member(removed_id, current[0])
    for member in current:
        cluster.wait(lambda member=member: removed_id not in listed(member), "the removal to be applied")
    for member in current:
        member.stop()

    stale.start(command=stale.bare_command())
    cluster.wait(lambda: removed_id in listed(stale), "the stale list")
    joiner.start(command=joiner.bare_command([*voters, joiner], "existing"))
    entries = cluster.wait(lambda: listed(joiner), "the joiner's own list")
    assert entries[removed_id]["peerURLs"] == [joiner.peer_url]
    assert not any(entry.get("clientURLs") or entry.get("isLearner") for entry in entries.values())
    cluster.holds(2, lambda: joiner.running, "the joiner runs")
    cluster.start_bare(current)
    joiner.process.wait()
