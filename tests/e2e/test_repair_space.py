"""`reconcile` defragments and clears NOSPACE where that helps, and no alarm outlives its cause."""

import re

import pytest
from backups import fill, lose_everything, save
from harness.damage import fill_volume, repairs
from harness.disasters import lose_disks, wait_recovered
from space import (
    MIB,
    QUOTA,
    STEP,
    alarms,
    assert_one_round,
    commit,
    compact,
    defragmentations,
    delete_keys,
    file_size,
    fill_up,
    fragment,
    has_history,
    raise_alarm,
    reconcile_beside,
    reconcile_once,
    refuses_writes,
    rewrite_one_key,
    up_slow_to_defragment,
    wait_small,
    wait_writable,
    with_quota,
)

NEAR_QUOTA = QUOTA * 0.85


@pytest.mark.usefixtures("strace")
@pytest.mark.lines(since="3.4")
def test_near_the_quota_one_member_at_a_time_and_the_leader_last(loopback, line):
    cluster = up_slow_to_defragment(loopback(3, settings=with_quota()))
    fragment(cluster[0], NEAR_QUOTA)
    cluster.make_leader(cluster[1])
    writer = cluster.writer(interval=0.2)

    reconcile_beside(cluster)

    cluster.wait(lambda: all(repairs(member) == {"defragment": 1} for member in cluster), "each member's record")
    assert_one_round(cluster, cluster[1])
    wait_small(cluster)
    writer.verify()


def test_far_from_the_quota_only_over_100_free_mib_are_worth_it(loopback):
    cluster = loopback(1).up()
    member = cluster[0]
    fill(member, 110)
    member.client.call("maintenance/defragment", timeout=60)  # of what the filling left free

    def free(start):
        delete_keys(member, start)
        compact(member)
        for _ in range(2):  # bbolt frees pages one transaction late
            member.client.put("key", "kept")
            commit(member)
        reconcile_once(cluster, timeout=60)

    free("bulk/3")  # 77 keys
    assert file_size(member) > 110 * MIB
    free("bulk/")
    assert file_size(member) < MIB and member.client.get("key") == "kept"


def test_not_while_a_voter_is_down(loopback):
    cluster = loopback(3, settings=with_quota()).up()
    fragment(cluster[0], NEAR_QUOTA)
    down = cluster.followers()[-1]
    down.kill()

    reconcile_once(cluster.running())
    assert not defragmentations(cluster)

    cluster.up()
    reconcile_beside(cluster)
    wait_small(cluster)


def test_not_without_room_for_the_copy(pods):
    cluster = pods(1, disk_size="200m", settings=with_quota()).up()
    pod = cluster[0]
    fill_up(pod)
    delete_keys(pod, "bulk/00020")
    compact(pod)
    ballast = fill_volume(pod, leave=MIB)

    assert "free or enlarge" in reconcile_once(cluster)
    assert not defragmentations(cluster)

    ballast.unlink()
    reconcile_beside(cluster)
    wait_writable(cluster)


def test_switched_off_it_neither_defragments_nor_clears_the_alarm(loopback):
    cluster = loopback(1, settings=with_quota(repair={"space": False})).up()
    member = cluster[0]
    raise_alarm(member)
    reconcile_once(cluster)
    assert alarms(member)
    member.client.call("maintenance/alarm", alarms(member)[0] | {"action": "DEACTIVATE"})
    fill_up(member)
    delete_keys(member)
    compact(member)

    reconcile_once(cluster)
    assert not defragmentations(cluster) and refuses_writes(member)

    cluster.configure(repair={"space": True})
    reconcile_beside(cluster)
    wait_writable(cluster)


@pytest.mark.slow
@pytest.mark.lines(since="3.4")
def test_filled_and_then_deleted_it_takes_writes_again_with_repair_compact(loopback, line):
    cluster = loopback(3, settings=with_quota(repair={"compact": True})).up()
    cluster[0].client.put("key", "kept")
    fill_up(cluster[0])
    reconcile_beside(cluster)

    delete_keys(cluster[0])

    wait_writable(cluster)
    wait_small(cluster)
    assert [member.client.get("key") for member in cluster] == ["kept"] * 3
    kinds = {"defragment", "compact", "alarm"}
    cluster.wait(lambda: {kind for member in cluster for kind in repairs(member)} == kinds, "a record of each step")


@pytest.mark.lines(since="3.4")
@pytest.mark.parametrize("history", ["deleted keys", "one big key"])
def test_without_repair_compact_history_stays_until_someone_else_compacts(loopback, line, history):
    cluster = loopback(1, settings=with_quota()).up()
    member = cluster[0]
    if history == "deleted keys":
        fill_up(member)
        delete_keys(member)
    else:
        fill_up_with_history(cluster)

    assert "repair.compact" in reconcile_once(cluster)
    assert has_history(member) and refuses_writes(member)

    reconcile_beside(cluster)
    compact(member)
    wait_writable(cluster)
    wait_small(cluster)


def test_a_second_alarm_of_the_same_kind_is_repaired_too(loopback):
    cluster = loopback(1, settings=with_quota(repair={"compact": True})).up()
    reconcile_beside(cluster)
    for _ in range(2):
        fill_up(cluster[0])
        delete_keys(cluster[0])
        wait_writable(cluster)
        wait_small(cluster)


def fill_up_with_history(cluster):
    """Large values leave free pages, which alone would end the alarm. So squeeze those out, and lower the quota."""
    member = cluster[0]
    member.settings = with_quota(4 * QUOTA)
    member.recreate()
    cluster.wait_whole()
    for number in range(QUOTA // STEP + 1):
        rewrite_one_key(member, number)
    member.client.call("maintenance/defragment", timeout=60)
    member.settings = {}
    member.recreate()
    cluster.wait_whole()
    assert refuses_writes(member)


@pytest.mark.lines(since="3.4")
def test_repair_compact_drops_the_history_of_one_big_key(loopback, line):
    cluster = loopback(1, settings=with_quota(repair={"compact": True})).up()
    fill_up_with_history(cluster)
    value = cluster[0].client.get("big")

    reconcile_beside(cluster)

    wait_writable(cluster)
    wait_small(cluster)
    assert cluster[0].client.get("big") == value


@pytest.mark.lines(since="3.4")
def test_full_of_live_keys_it_is_left_alone_until_it_has_the_quota_that_it_names(loopback, line):
    cluster = loopback(3, settings=with_quota(repair={"compact": True})).up()
    fill_up(cluster[0])
    keys = cluster[0].client.local_keys("bulk/00000")

    log = reconcile_once(cluster)

    assert not defragmentations(cluster) and has_history(cluster[0]) and refuses_writes(cluster[0])
    quota = int(re.search(r"quota-backend-bytes\D+(\d+)", log)[1])
    assert quota > QUOTA

    cluster.configure(**with_quota(quota))
    first, *others = cluster.leader(), *cluster.followers()
    first.recreate()
    cluster.wait_whole()
    cluster.make_leader(first)
    reconcile_once([first])
    assert alarms(first), "the others still run with the old quota"

    for member in others:
        member.recreate()
        cluster.wait_whole()
    reconcile_beside(cluster)
    wait_writable(cluster)
    assert has_history(first) and first.client.local_keys("bulk/00000") == keys


def test_an_alarm_that_a_removed_member_left_is_cleared(loopback):
    cluster = loopback(2).up()
    raise_alarm(cluster[1])
    cluster.remove_member(cluster[1].member_id(), cluster[0])
    cluster.resize(1)
    assert cluster.wait(lambda: alarms(cluster[0]), "the alarm")

    reconcile_beside(cluster)

    wait_writable(cluster)


@pytest.mark.lines(since="3.4")
@pytest.mark.parametrize("helper", ["alone", "with reconcile"])
def test_nospace_does_not_outlive_recover(loopback, line, helper):
    cluster = loopback(2, restart=True).up()
    old_id, (survivor, lost) = cluster.wait_whole(), cluster
    survivor.client.put("key", "kept")
    for member in (lost, survivor):
        raise_alarm(member)
    lose_disks([lost], survivor)
    if helper == "with reconcile":
        reconcile_beside(cluster)

    result = survivor.run("recover")

    assert result.returncode == 0, result
    wait_recovered(cluster, old_id)
    wait_writable(cluster)
    assert lost.client.get("key") == "kept"


@pytest.mark.lines(since="3.4")
@pytest.mark.parametrize("helper", ["alone", "with reconcile"])
def test_nospace_does_not_outlive_a_restore(loopback, line, helper):
    cluster = loopback(1).up()
    member = cluster[0]
    member.client.put("key", "saved")
    raise_alarm(member)
    cluster.configure(restore={"snapshot": str(save(member, cluster.dir / "store"))})
    lose_everything(cluster)
    if helper == "with reconcile":
        reconcile_beside(cluster)

    cluster.up()

    wait_writable(cluster)
    assert member.client.get("key") == "saved"


@pytest.mark.lines(since="3.4")
@pytest.mark.parametrize("rounds", [3, 1], ids=["a log past the quota", "a log just under it"])
def test_a_member_that_rejoins_does_not_replay_the_log_past_the_quota(loopback, line, rounds):
    """A defragmentation is not in the log, so in a replay the last write meets a file that never shrank."""
    cluster = loopback(3, settings=with_quota(flags={"snapshot-count": 1000})).up()
    leader, member = cluster.leader(), cluster.followers()[0]
    for _ in range(rounds):
        fragment(leader, NEAR_QUOTA)
        for each in cluster:
            each.client.get("caught up")
            each.client.call("maintenance/defragment", timeout=60)
    leader.client.put("big", bytes(QUOTA // 4), timeout=60)
    assert not alarms(leader)

    member.recreate(lose_disk=True)

    cluster.wait_whole()
    assert not any(map(refuses_writes, cluster))
    assert file_size(member) < QUOTA
    assert not any("NOSPACE" in member.log for member in cluster)
