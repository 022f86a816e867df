"""`remove NAME`."""

from harness import PASSWORD, at_least, entrypoint
from harness.repairs import BY_HAND


def from_laptop(cluster, *arguments):
    """No settings file and no name."""
    return cluster[9].run(command=[entrypoint(), *arguments])


def assert_one_error(result, text):
    assert result.returncode == 1, result
    [line] = result.stderr.splitlines()
    assert " error " in line and text in line


def test_takes_out_the_leader_and_then_its_own_member_of_two(loopback, line):
    cluster = loopback(3).up()
    writer = cluster.writer()
    leader, (second, last) = cluster.leader(), cluster.followers()
    leader_id, last_id = leader.member_id(), last.member_id()

    result = from_laptop(cluster, "remove", leader.name, "--endpoint", second.client_url)
    assert result.returncode == 0, result
    assert ("hand leadership" in result.stderr) == at_least(line, "3.3")
    cluster.wait_whole([second, last])

    for name in (leader.name, f"{leader_id:x}"):
        repeated = last.run("remove", name)
        assert repeated.returncode == 0 and "is no member" in repeated.stderr, repeated

    result = second.run("remove", second.name)
    assert result.returncode == 0, result
    cluster.wait_whole([last])
    assert_one_error(last.run("remove", last.name), "is the last voter")
    assert cluster.ids(last) == {last_id}
    writer.verify([last])


def test_refuses_with_one_line_and_changes_nothing(loopback):
    cluster = loopback(3, auth=True).up()
    ids = cluster.ids()
    leader, (up, down) = cluster.leader(), cluster.followers()
    cluster.enable_auth()
    assert_one_error(leader.run("remove", "m"), "m is no member")
    assert_one_error(leader.run("remove", "127.0.0.1"), "fits several members")

    (cluster.dir / "password").write_text("wrong")
    assert_one_error(leader.run("remove", up.name), "authentication failed")
    (cluster.dir / "password").write_text(PASSWORD)

    down.kill()
    assert_one_error(leader.run("remove", up.name), "would cost the quorum")
    up.kill()
    cluster.wait(lambda: b"false" in leader.client.request("GET", "/health").body, "the loss of the quorum")
    assert_one_error(leader.run("remove", down.name), "has no quorum")
    assert {entry["id"] for entry in leader.peer_list()} == ids


def test_cures_a_member_that_waits_on_a_damaged_database(pods):
    cluster = pods(3, restart=True, settings=BY_HAND).up()
    writer = cluster.writer()
    healthy, damaged = cluster[0], cluster[2]
    old_id = damaged.member_id()
    damaged.stop()
    (damaged.data_dir / "member/snap/db").write_bytes(b"damaged" * 10000)
    damaged.start()
    damaged.wait_log("waiting: .*etcd dies")

    result = healthy.run("remove", "etcd-2")
    assert result.returncode == 0, result
    cluster.wait_whole()
    assert damaged.member_id() != old_id
    assert len(damaged.set_aside()) == 1
    writer.verify()
