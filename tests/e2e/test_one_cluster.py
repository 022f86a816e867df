"""Blank pods never found a second cluster beside data that they cannot see."""

import pytest

HASTY = {"founding_wait": 1}  # must play no part where the size is known


def test_a_blank_ordinal_0_cut_off_from_the_others(pods):
    cluster = pods(3, settings=HASTY).up()
    writer = cluster.writer()
    cluster.network.partition([cluster[0]])
    cluster[0].recreate(lose_disk=True)
    cluster.keep_waiting([cluster[0]], seconds=6)
    writer.wait_progress()
    cluster.network.heal()
    cluster.wait_whole()
    writer.verify()


@pytest.mark.parametrize("fate", ["absent", "stopped", "frozen", "cut off"])
def test_two_blank_pods_and_a_survivor_that_is(pods, fate):
    cluster = pods(3, settings=HASTY).up()
    *blank, survivor = cluster
    writer = cluster.writer()
    writer.verify()
    ids = cluster.ids()
    for pod in blank:
        pod.delete()
        pod.lose_disk()
    leave, come_back = {
        "absent": (survivor.delete, survivor.start),
        "stopped": (survivor.stop, survivor.start),
        "frozen": (survivor.freeze, survivor.thaw),
        "cut off": (lambda: cluster.network.partition([survivor]), cluster.network.heal),
    }[fate]
    leave()
    cluster.start(blank)
    cluster.keep_waiting(blank, seconds=5)

    come_back()
    cluster.keep_waiting(blank, about="no quorum.*recover", seconds=2)
    assert not any(pod.has_wal() for pod in blank)
    cluster.wait(lambda: {entry["id"] for entry in survivor.peer_list()} == ids, "the survivor to list its old cluster")


def test_a_lost_disk_of_two_members_waits_for_recover(loopback):
    cluster = loopback(2).up()
    cluster[1].recreate(lose_disk=True)
    cluster.keep_waiting([cluster[1]], about="no quorum.*recover")


def test_another_process_with_our_name_keeps_its_entry(pods):
    cluster = pods(3).up()
    ids = cluster.ids()
    twin = pods(3, network=cluster.network)[1]
    cluster.dns.hold()
    twin.start()
    cluster.keep_waiting([twin], seconds=7)
    cluster.wait_whole()
    assert cluster.ids() == ids
