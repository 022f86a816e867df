"""A member whose data etcd dies on replaces itself, under a supervisor that only restarts it."""

import contextlib
import signal
import subprocess
from pathlib import Path

import pytest
from harness import PASSWORD, EtcdError, at_least, damage
from harness.disasters import wait_recovered
from harness.repairs import BY_HAND, assert_unrepaired, etcd_children, fragile, start_damaged, wait_replaced
from reports import codes, run_as_printed, suggested, when

STEADY_LEADER = {"election-timeout": 3000}


def inodes(paths):
    return {path.stat().st_ino for path in paths}


@pytest.mark.lines(since="3.3")
@pytest.mark.parametrize("kind", [kind for kind in damage.DAMAGE if kind != "lose_wal_tail"])
def test_files_that_etcd_cannot_start_on(loopback, line, kind):
    if kind == "delete_snapshot_files" and at_least(line, "3.7"):
        pytest.skip("etcd 3.7 starts without its snapshot files")
    cluster = fragile(loopback)
    writer, member = cluster.writer(interval=0.2), cluster.followers()[0]
    old_id, old_wal = member.member_id(), inodes(damage.wal_files(member))

    start_damaged(member, damage.DAMAGE[kind])

    wait_replaced(member, old_id)
    writer.verify()
    assert inodes(member.set_aside()[0].glob("member/wal/*.wal")) == old_wal
    assert not any(other.restarts for other in cluster if other is not member)


@pytest.mark.lines(since="3.3")
@pytest.mark.parametrize("loss", [damage.lose_wal_tail, damage.roll_back])
def test_a_log_that_lacks_what_it_acknowledged(loopback, line, loss):
    cluster = fragile(loopback, arguments=STEADY_LEADER)
    member, witness = cluster.followers()
    old_id = member.member_id()
    damage.keep_copy(member)
    writer = cluster.writer(interval=0.2)
    writer.wait_progress(5)
    term = witness.client.status()["raftTerm"]

    start_damaged(member, loss)

    cluster.wait(lambda: member.set_aside() or witness.client.status()["raftTerm"] != term, "a repair", interval=0.2)
    if not member.set_aside():
        pytest.skip("an election came between, and a new leader just sends the tail")
    wait_replaced(member, old_id)
    writer.verify()


def test_what_etcd_heals_itself_is_left_to_it(loopback):
    cluster = loopback(3, restart=True).up()
    writer, ids = cluster.writer(interval=0.2), cluster.ids()

    # A new leader sends the old one its tail, and without a raft snapshot the WAL has all that the database had.
    for harm in (damage.lose_wal_tail, damage.delete_database):
        member = cluster.leader()
        member.kill()
        harm(member)
        cluster.leader()
        cluster.up()

    writer.verify()
    assert cluster.ids() == ids
    assert_unrepaired(*cluster)


@pytest.mark.lines("3.3", since="3.3")
def test_a_leader_after_a_power_cut_under_mutual_tls_and_auth(pods, line):
    # No early snapshots: an etcd 3.3 that learns of auth from a raft snapshot takes no token until it restarts.
    cluster = pods(3, restart=True, tls="mutual", auth=True).up()
    cluster.enable_auth()
    writer, pod = cluster.writer(interval=0.2), cluster.leader()
    old_id = pod.member_id()

    pod.delete()
    damage.overwrite_pages(pod)
    pod.start()

    wait_replaced(pod, old_id)
    writer.verify()
    assert not any(PASSWORD.split()[-1] in start.stderr for start in pod.starts)


def test_a_wal_directory_of_its_own_is_set_aside_too_and_spared_by_the_scratch_etcd(loopback):
    cluster = loopback(3, restart=True)
    member = cluster[1]
    member.settings = {"additional_arguments": {"wal-dir": str(member.volume / "log")}}
    writer = cluster.up().writer(interval=0.2)
    old_id = member.member_id()
    member.stop()
    damage.garble_wal_middle(member)
    [wal] = damage.wal_files(member)
    damaged = wal.read_bytes()

    member.start()

    wait_replaced(member, old_id)
    writer.verify()
    [kept] = member.volume.glob("log.set-aside-*/*.wal")
    assert kept.read_bytes() == damaged
    assert damage.wal_files(member) and not member.has_wal()


@pytest.mark.lines(since="latest", until="latest")
def test_a_volume_of_format_1(pods, line):
    cluster = pods(3, restart=True)
    archive = Path(__file__).with_name("format_1") / "files.tar.xz"
    subprocess.run(["tar", "--extract", "--file", archive, "--directory", cluster.dir, "./cluster"], check=True)
    for pod in cluster:
        (cluster.dir / "cluster" / pod.hostname).rename(pod.data_dir)
    pod = cluster[1]
    damage.overwrite_pages(pod)
    cluster.start([cluster[0], cluster[2]])
    cluster.leader()
    [old_id] = [entry.id for entry in cluster.wait(cluster[0].client.entries, "a list") if entry.name == pod.name]

    pod.start()

    wait_replaced(pod, old_id)
    assert pod.client.local_keys("key") == {"key": "kept"}


def test_two_of_five(loopback):
    cluster = fragile(loopback, 5)
    writer, damaged = cluster.writer(interval=0.2), cluster.followers()[:2]
    old_ids = [member.member_id() for member in damaged]
    for member, harm in zip(damaged, (damage.truncate_database, damage.garble_wal_middle), strict=True):
        member.stop()
        harm(member)

    cluster.start()

    for member, old_id in zip(damaged, old_ids, strict=True):
        wait_replaced(member, old_id)
    writer.verify()


def test_a_second_damage_waits_until_an_hour_has_passed(loopback):
    cluster = fragile(loopback)
    writer, member = cluster.writer(interval=0.2), cluster.followers()[0]
    first_id = member.member_id()
    start_damaged(member, damage.overwrite_pages)
    wait_replaced(member, first_id)
    second_id = member.member_id()
    damage.age_repairs(member, 3000)

    start_damaged(member, damage.overwrite_pages)

    member.wait_log("waiting: .*hour")
    cluster.holds(2, lambda: len(member.set_aside()) == 1, "the second copy stays")
    damage.age_repairs(member, 700)
    wait_replaced(member, second_id, times=2)
    writer.verify()


@pytest.mark.parametrize("harm", [damage.garble_wal_head, damage.overwrite_pages])
def test_without_room_for_a_second_copy_it_waits_and_says_so(pods, harm):
    cluster = fragile(pods, disk_size="300m")
    writer, pod = cluster.writer(interval=0.2), cluster.followers()[0]
    old_id = pod.member_id()
    pod.stop()
    harm(pod)
    ballast = damage.fill_volume(pod, leave=30 << 20)

    pod.start()

    pod.wait_log("waiting: .*no room for a second copy")
    cluster.holds(2, lambda: not pod.set_aside(), "the data stays")
    ballast.unlink()
    wait_replaced(pod, old_id)
    writer.verify()


def wait_child(member, on_own_data):
    def find():
        return [pid for pid, own in etcd_children(member).items() if own == on_own_data]

    return member.cluster.wait(find, f"an etcd as the child of {member}", interval=0.005)[0]


def test_a_kill_at_each_stage_of_the_experiment_leaves_nothing_behind(loopback):
    cluster = fragile(loopback)
    writer, member = cluster.writer(interval=0.2), cluster.followers()[0]
    old_id, names = member.member_id(), {path.name for path in member.data_dir.iterdir()}
    start_damaged(member, damage.garble_wal_middle)

    for stages in ([True], [False], [False, True]):
        for on_own_data in stages:
            wait_child(member, on_own_data)
        member.crash()

    wait_replaced(member, old_id)
    writer.verify()
    assert {path.name for path in member.data_dir.iterdir()} <= names | {"set-aside", "entrypoint.repairs"}
    assert len(list(member.volume.rglob("*.wal"))) == 2


@pytest.mark.lines(since="3.3")
def test_the_scratch_etcd_never_serves_a_client(loopback, line):
    cluster = fragile(loopback)
    writer, member = cluster.writer(interval=0.2), cluster.followers()[0]
    old_id, leader = member.member_id(), cluster.leader()
    start_damaged(member, damage.overwrite_pages)

    def serves():
        for request in ({"key": "YQ==", "serializable": True}, {"key": "YQ=="}):
            with contextlib.suppress(EtcdError):
                return member.client.call("kv/range", request, timeout=0.5)
        return False

    # With `run` stopped, its child lives on through several election time-outs.
    scratch = wait_child(member, on_own_data=False)
    member.process.send_signal(signal.SIGSTOP)
    cluster.holds(5, lambda: not serves(), "no client is served")
    assert scratch in etcd_children(member)
    assert b"\netcd_server_has_leader 1" in leader.client.request("GET", "/metrics").body
    member.process.send_signal(signal.SIGCONT)

    wait_replaced(member, old_id)
    writer.verify()


def test_with_the_setting_off_status_tells_damaged_from_unreachable_and_rejoin_cures(loopback):
    cluster = fragile(loopback, settings=BY_HAND)
    writer, (member, observer) = cluster.writer(interval=0.2), cluster.followers()
    old_id = member.member_id()

    def shown(status):
        return next(entry for entry in status["members"] if entry["name"] == member.name)

    member.stop()
    down = when(observer, lambda status: codes(status["problems"]) == ["unreachable"])
    assert not shown(down)["damaged"]

    damage.garble_wal_middle(member)
    member.start()
    waiting = member.wait_log("waiting: .*crc mismatch")
    assert "repair.damaged_data" in waiting
    for asked in (observer, member):
        status = when(asked, lambda status: codes(status["problems"]) == ["damaged_data"])
        assert shown(status)["damaged"] and shown(status)["role"] == "unreachable"
        assert "crc mismatch" in status["problems"][0]["message"]
    assert_unrepaired(member)

    run_as_printed(member, suggested(waiting, "rejoin"))
    cluster.wait_whole()
    assert member.member_id() != old_id and len(member.set_aside()) == 1
    writer.verify()


@pytest.mark.lines(since="3.3")
@pytest.mark.parametrize("harm", [damage.garble_wal_head, damage.garble_wal_middle])
def test_with_every_wal_damaged_recover_starts_from_a_database_on_the_operators_word(loopback, line, harm):
    cluster = loopback(3, restart=True).up()
    old_id, writer = cluster.wait_whole(), cluster.writer()
    writer.verify()
    for member in cluster:
        member.stop()
    for member in cluster:
        harm(member)
    cluster.start()
    for member in cluster:
        member.wait_log("waiting: .*quorum")

    refusals = {member: member.run("recover") for member in cluster}
    assert all(refusal.returncode == 1 for refusal in refusals.values()), refusals
    survivor, *others = sorted(cluster, key=lambda member: "recover there" in refusals[member].stderr)
    assert "writes are lost" in refusals[survivor].stderr and "--yes" in refusals[survivor].stderr, refusals
    assert_unrepaired(*cluster)
    told = survivor.run("recover", "--yes")
    assert told.returncode == 0 and "writes are lost" in told.stdout, told

    cluster.wait(survivor.set_aside, "the recovery")
    wait_recovered(cluster, old_id, [survivor])
    for count, member in enumerate(others, 1):
        run_as_printed(member, suggested(member.wait_log("waiting: .* rejoin "), "rejoin"))
        cluster.wait_whole([survivor, *others[:count]])
    writer.verify()


def test_recover_refuses_where_the_database_is_damaged_too(loopback):
    member = loopback(1).up()[0]
    member.stop()
    damage.garble_wal_head(member)
    damage.overwrite_meta_pages(member)
    before = member.disk()

    result = member.run("recover", "--yes")

    assert result.returncode == 1, result
    assert member.disk() == before
