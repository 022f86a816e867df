"""Losing a quorum, and seeing it come back."""


def wait_no_leader(member):
    def leaderless():
        return b"\netcd_server_has_leader 0" in member.client.request("GET", "/metrics").body

    member.cluster.wait(leaderless, f"{member} to have no leader")


def lose_disks(members, survivor):
    """All at once, so that none heals before the next is gone. Returns once they wait for a quorum."""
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
