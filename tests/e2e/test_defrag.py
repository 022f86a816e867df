"""`defrag`: a round by hand, one member at a time."""

import json

import pytest
from harness import PASSWORD, at_least, entrypoint
from harness.damage import fill_volume
from space import (
    MIB,
    alarms,
    assert_one_at_a_time,
    assert_one_round,
    compact,
    defragmentations,
    delete_keys,
    file_size,
    fill_up,
    fragment,
    grow,
    has_history,
    refuses_writes,
    up_slow_to_defragment,
    wait_writable,
    with_quota,
)


def defrag(member, *flags):
    result = member.run("defrag", *flags)
    assert result.returncode == 0, result
    return result.stdout + result.stderr


def as_visitor(cluster, *flags, **settings):
    """From a machine that has no volume, and of the settings at most the login and the certificates."""
    laptop = cluster[9]
    laptop.settings_text = json.dumps({"etcd": settings})
    endpoint = cluster.followers()[0].client_url
    return laptop.run(
        command=[entrypoint(), "defrag", "--globals", laptop.globals_file, "--endpoint", endpoint, *flags]
    )


@pytest.mark.usefixtures("strace")
def test_every_member_in_turn_and_the_leader_last(loopback, line):
    cluster = up_slow_to_defragment(loopback(3))
    fragment(cluster[0], MIB)
    writer, leader = cluster.writer(interval=0.2), cluster.leader()

    said = defrag(leader)

    done = defragmentations(cluster)
    if at_least(line, "3.3"):  # which can hand leadership over
        assert_one_round(cluster, leader)
    else:
        assert_one_at_a_time(done)
        assert len({each.member for each in done}) == len(done) == 3 and done[-1].member is leader
    assert all(file_size(member) < MIB / 2 and member.name in said for member in cluster)
    writer.verify()


def test_history_goes_only_with_compact_and_then_the_alarm_too(loopback, line):
    cluster = loopback(1, settings=with_quota()).up()
    member = cluster[0]
    member.client.put("key", "kept")
    fill_up(member)
    delete_keys(member)

    result = member.run("defrag")
    if line in ("3.1", "3.2"):
        assert result.returncode == 0 and "does not tell its quota" in result.stderr, result
    else:
        assert result.returncode == 1 and "--compact" in result.stderr, result
    assert has_history(member) and refuses_writes(member)

    defrag(member, "--compact")
    assert not alarms(member) and not has_history(member)
    assert file_size(member) < MIB and member.client.get("key") == "kept"
    defrag(member, "--compact")  # with nothing left to compact
    assert not refuses_writes(member)


def test_full_of_live_keys_the_alarm_stays_and_the_quota_is_named(loopback):
    member = loopback(1, settings=with_quota()).up()[0]
    fill_up(member)
    result = member.run("defrag", "--compact")
    assert result.returncode == 1 and "quota-backend-bytes" in result.stdout + result.stderr, result
    assert alarms(member)


def test_repair_space_does_not_bind_the_operator(loopback):
    member = loopback(1, settings=with_quota(repair={"space": False})).up()[0]
    fill_up(member)
    delete_keys(member)
    defrag(member, "--compact")
    assert not refuses_writes(member)


@pytest.mark.lines(since="3.3")
@pytest.mark.parametrize("security", ["none", "mutual TLS and a password"])
def test_as_a_visitor(loopback, line, security):
    secure = security != "none"
    settings = with_quota(flags={"bcrypt-cost": 4} if at_least(line, "3.4") else {})
    cluster = loopback(2, tls="mutual" if secure else None, auth=secure, settings=settings).up()
    fill_up(cluster[0])
    delete_keys(cluster[0])
    access = {key: cluster.globals["etcd"][key] for key in ("tls", "auth") if secure}
    if secure:
        cluster.enable_auth()
        refused = as_visitor(cluster, "--timeout=2", tls=access["tls"])
        assert refused.returncode == 1 and "auth" in refused.stderr, refused
        assert not defragmentations(cluster)
    leader = cluster.leader()

    result = as_visitor(cluster, "--compact", **access)

    assert result.returncode == 0 and PASSWORD not in result.stdout + result.stderr, result
    assert not alarms(leader)
    assert_one_round(cluster, leader)
    wait_writable(cluster)


@pytest.mark.lines(since="3.3")
def test_on_a_pod_with_tls_for_the_service_and_a_password(pods, line):
    cluster = pods(2, tls="service", auth=True).up()
    grow(cluster[0], MIB)
    delete_keys(cluster[0])
    cluster.enable_auth()
    defrag(cluster[1], "--compact")
    assert all(file_size(pod) < MIB / 2 for pod in cluster)


def test_it_waits_for_a_voter_that_is_down_and_then_gives_up(loopback):
    cluster = loopback(3).up()
    leader, down = cluster.leader(), cluster.followers()[-1]
    leader.client.put("key", "old")
    leader.client.put("key", "new")
    down.kill()

    result = leader.run("defrag", "--compact", "--timeout=1")
    assert result.returncode == 1 and down.name in result.stderr, result
    assert not defragmentations(cluster) and has_history(leader)

    patient = leader.spawn("defrag", "--timeout=80")
    cluster.wait(lambda: "waiting" in patient.stderr, "`defrag` to wait")
    down.start()
    assert patient.wait() == 0, patient
    assert len(defragmentations(cluster)) == 3


@pytest.mark.usefixtures("strace")
def test_the_timeout_does_not_cut_a_long_defragmentation_short(loopback):
    cluster = up_slow_to_defragment(loopback(1), seconds=6)  # longer than any other call may take
    defrag(cluster[0], "--timeout=2")
    assert [bool(each.end) for each in defragmentations(cluster)] == [True]


def test_not_without_room_for_the_copy(pods):
    cluster = pods(1, disk_size="200m").up()
    pod = cluster[0]
    grow(pod, 2 * MIB)
    fill_volume(pod, leave=MIB)
    result = pod.run("defrag", "--timeout=1")
    assert result.returncode == 1 and "free or enlarge" in result.stderr, result
    assert not defragmentations(cluster)


@pytest.mark.lines(since="3.4")
def test_a_learner_is_passed_over(loopback, line):
    cluster = loopback(1).up()
    cluster[1].join_bare(cluster.members, learner=True)
    defrag(cluster[0])
    assert len(defragmentations(cluster)) == 1


@pytest.mark.usefixtures("strace")
def test_two_at_once_never_block_two_members(loopback):
    cluster = up_slow_to_defragment(loopback(3))
    writer = cluster.writer(interval=0.2)

    both = [member.spawn("defrag", "--compact") for member in cluster.members[:2]]

    assert [process.wait() for process in both] == [0, 0], both
    done = defragmentations(cluster)
    assert {each.member for each in done} == set(cluster)
    assert_one_at_a_time(done)
    writer.verify()


@pytest.mark.usefixtures("strace")
def test_killed_halfway_it_can_be_run_again_at_once(loopback):
    cluster = up_slow_to_defragment(loopback(3, settings=with_quota()), seconds=1)
    fill_up(cluster[0])
    delete_keys(cluster[0])
    compact(cluster[0])
    first = cluster[0].spawn("defrag")
    cluster.wait(lambda: len(defragmentations(cluster)) >= 2, "the second member's turn")
    first.stop()

    defrag(cluster[1])

    assert_one_at_a_time(defragmentations(cluster))
    assert all(file_size(member) < MIB for member in cluster) and not alarms(cluster[0])


@pytest.mark.parametrize("flag", ["--timeout=soon", "--timeout=-1", "--cluster", "m0"])
def test_bad_usage(loopback, flag):
    result = loopback(1)[0].run("defrag", flag)
    assert result.returncode == 2 and len(result.stderr.splitlines()) == 1, result
