"""With `recovery.automatic`, `reconcile` recovers where every other voter proves itself blank, and nowhere else."""

from harness.disasters import lose_disks, wait_no_leader, wait_recovered

AUTOMATIC = {"recovery": {"automatic": True}}
LONGER_THAN_IT_WAITS = 25


def stays_put(cluster, members):
    cluster.holds(
        LONGER_THAN_IT_WAITS,
        lambda: not any(member.restarts or member.set_aside() for member in members),
        "nobody recovers",
    )


def test_never_on_silence_but_as_soon_as_two_of_three_are_blank(pods):
    cluster = pods(3, restart=True, share_pids=True, settings=AUTOMATIC).up()
    old_id, survivor, writer = cluster.wait_whole(), cluster[2], cluster.writer()
    writer.verify()
    survivor.spawn("reconcile", sibling=True)
    cluster[0].delete()
    lose_disks([cluster[1]], survivor)
    stays_put(cluster, [survivor])

    cluster[0].recreate(lose_disk=True)

    wait_recovered(cluster, old_id)
    writer.verify()
    assert len(survivor.set_aside()) == 1


def test_neither_of_two_survivors_acts_nor_one_without_the_setting(pods):
    two = pods(4, restart=True, share_pids=True, settings=AUTOMATIC).up()
    unset = pods(2, restart=True, share_pids=True).up()
    survivors = [two[2], two[3], unset[1]]
    for member in survivors:
        member.spawn("reconcile", sibling=True)
    lose_disks(two.members[:2], two[2])
    wait_no_leader(two[3])
    lose_disks([unset[0]], unset[1])
    stays_put(two, survivors)
