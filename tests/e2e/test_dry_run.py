"""--dry-run looks once, says what it would do, and changes nothing."""

import shlex


def dry_run(member, *arguments):
    before = member.disk()
    result = member.run("--dry-run", *arguments)
    assert result.returncode == 0, result
    assert member.disk() == before
    said = dict(line.split(": ", 1) for line in result.stdout.splitlines())
    assert list(said) == ["sees", "step", "reason", "command"]
    return said


def test_a_blank_member_alone(loopback):
    member = loopback(2, settings={"additional_arguments": {"max-wals": 7}})[0]
    said = dry_run(member, "--", "--log-outputs=my log")
    assert said["step"].startswith("wait")
    assert "m1" in said["reason"]
    assert {"--name=m0", "--max-wals=7", "--log-outputs=my log"} <= set(shlex.split(said["command"]))


def test_a_sole_founder_founds_nothing(loopback):
    assert not dry_run(loopback(1)[0])["step"].startswith("wait")


def test_each_state_of_a_member_of_a_running_cluster(loopback):
    cluster = loopback(3).up()
    member, member_id, ids = cluster[2], cluster[2].member_id(), cluster.ids()

    member.kill()
    said = dry_run(member)
    assert "exec" in said["step"]
    member.start()
    member.wait_etcd()
    assert shlex.split(said["command"]) == member.cmdline()

    member.kill()
    data = member.data_dir.rename(member.dir / "kept")
    cluster.wait(lambda: "remove" in dry_run(member)["step"], "the step `remove`")
    assert cluster.ids() == ids

    cluster.remove_member(member_id, cluster[0])
    cluster.wait_whole(cluster.members[:2])
    cluster.wait(lambda: "add" in dry_run(member)["step"], "the step `add`")
    data.rename(member.data_dir)
    cluster.wait(lambda: "aside" in dry_run(member)["step"], "the step `set aside`")
    assert cluster.ids() == ids - {member_id}
