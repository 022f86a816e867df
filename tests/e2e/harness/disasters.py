"""Losing a quorum, and seeing it come back."""


def wait_no_leader(member):
    member.cluster.wait(lambda: member.client.request("GET", "/metrics").body.count(b"\netcd_server_has_leader 0"), "no leader")


def lose_disks(members, survivor):
    """All at once, so that none heals before the next is gone. Returns when they wait, and the survivor has no leader."""
    for member in members:
        member.kill()
    for member in members:
        member.delete()
        member.lose_disk()
    wait_no_leader(survivor)
    survivor.cluster.start(members)
    for member in members:
        member.wait_beacon()


def wait_recovered(cluster, old_id, members=None):
    """Wait until these members are whole under another cluster ID, and return that."""
    new_id = cluster.wait_whole(members, timeout=180)
    assert new_id != old_id
    return new_id
