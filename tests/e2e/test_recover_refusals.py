"""`recover` refuses, and changes nothing, wherever it could lose more than it must."""

from harness.disasters import lose_disks, wait_no_leader, wait_recovered


def refusal(member, *flags):
    result = member.run("recover", *flags)
    assert result.returncode == 1, str(result)
    assert not [path for path in member.disk() if path.endswith((".request", ".found-alone"))]
    return result.stderr


def test_beside_a_leader_on_a_learner_and_on_the_wrong_kind_of_disk(loopback):
    cluster = loopback(2).up()
    assert "has a leader" in refusal(cluster[0], "--yes")
    assert "not blank" in refusal(cluster[0], "--empty")

    learner = cluster[2]
    learner.join_bare(cluster.members, learner=True)
    cluster.resize(3)
    cluster[1].kill()
    cluster[1].lose_disk()
    wait_no_leader(cluster[0])  # the learner goes on naming one
    assert "learner" in refusal(learner, "--yes")
    assert "no data" in refusal(cluster[1], "--yes")
    assert "answers as an etcd" in refusal(cluster[1], "--empty", "--yes")


def test_of_two_survivors_of_five_only_the_one_with_the_longer_log(pods):
    cluster = pods(5, restart=True, settings={"metrics_port": 2381}).up()
    old_id, behind, ahead = cluster.wait_whole(), cluster[3], cluster[4]
    cluster.make_leader(cluster[0])  # one that is lost, or TCP would deliver its entries after the partition
    cluster.network.partition([behind])
    writer = cluster.writer()
    writer.verify([ahead])
    lose_disks(cluster.members[:3], ahead)
    wait_no_leader(behind)
    cluster.network.heal()
    assert f"{ahead.name} has a longer log" in refusal(behind, "--yes")

    behind.recreate()  # its client port now hangs, so its metrics must tell
    cluster.wait(lambda: b"applied_total 0\n" not in behind.plain(2381).request("GET", "/metrics").body, "its metrics")
    assert f"{ahead.name} has a longer log" in refusal(behind, "--yes")

    assert ahead.run("recover").returncode == 0
    wait_recovered(cluster, old_id, [*cluster.members[:3], ahead])
    assert behind.run("ready").returncode == 1
    assert behind.run("rejoin").returncode == 0
    cluster.wait_whole()
    writer.verify()


def test_a_full_volume_is_named_up_front_and_harms_nothing_later(pods):
    cluster = pods(1, disk_size="500m").up()
    old_id, member, writer = cluster.wait_whole(), cluster[0], cluster.writer()
    writer.verify()
    member.stop()
    ballast = member.volume / "ballast"

    def fill():
        with ballast.open("wb") as file:
            file.writelines(bytes(1 << 20) for _ in range(280))

    fill()
    assert "MiB of room" in refusal(member, "--yes")

    ballast.unlink()
    assert member.run("recover", "--yes").returncode == 0
    fill()
    member.start()
    member.wait_log("the recovery is given up")
    assert cluster.wait_whole() == old_id
    writer.verify()
