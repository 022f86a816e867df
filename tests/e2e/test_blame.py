"""A message names the true cause, and a passing error ends nothing for good."""

import json

import pytest
from harness import FakeApiServer, etcd_tool, namespaces
from harness.disasters import lose_disks
from harness.strace import failing_at
from reports import codes, run_as_printed, suggested, when

MS_RDONLY, MS_REMOUNT = 1, 32


def drop_output(pod, rule):
    table = "add table inet f; add chain inet f out { type filter hook output priority 0; }; "
    assert pod.run(command=["nft", f"{table}add rule inet f out {rule} drop"]).returncode == 0


@pytest.mark.parametrize("disk", ["blank", "with data"])
def test_a_read_only_volume_waits(pods, disk):
    cluster = pods(1, disk_size="200m")
    pod = cluster[0]
    if disk == "with data":
        cluster.up()[0].stop()

    def remount(flags):
        cluster.mounts.call(lambda: namespaces.mount("tmpfs", pod.dir / "volume", "tmpfs", flags=MS_REMOUNT | flags))

    remount(MS_RDONLY)
    pod.start()
    cluster.keep_waiting([pod], about="the volume is read-only", seconds=1)
    remount(0)
    pod.recreate()
    cluster.wait_whole()


def test_an_etcd_that_cannot_start_at_all_is_not_blamed_on_its_arguments(loopback):
    cluster = loopback(1, settings={"additional_arguments": {"snapshot-count": 5}})
    etcd = cluster.dir / "etcd"
    etcd.write_text("#!/bin/sh\necho 'error while loading shared libraries: libc.so.6' >&2\nexit 127\n")
    etcd.chmod(0o755)
    cluster.configure(binary=str(etcd))

    result = cluster[0].run()

    assert result.returncode == 2 and "etcd.binary" in result.stderr and "libc.so.6" in result.stderr, result
    assert "additional_arguments" not in result.stderr
    assert not cluster[0].data_dir.exists()


@pytest.mark.lines("3.3")
def test_a_joiner_that_cannot_reach_the_leader_never_advises_removing_it(pods, line):
    cluster = pods(3).up()
    leader, joiner = cluster.leader(), cluster[3]
    cluster.network.partition([joiner], [leader])
    cluster.resize(4)

    joiner.start()

    status = when(joiner, lambda status: "unreachable" in codes(status["problems"]) and status["has_quorum"])
    [problem] = [problem for problem in status["problems"] if problem["code"] == "unreachable"]
    assert problem["command"] is None and "leads, but is unreachable from here" in problem["message"]
    joiner.wait_log("cannot reach it at|exec etcd to join")
    assert f"remove {leader.name}" not in joiner.log
    cluster.network.heal()
    cluster.wait_whole()


def test_remove_goes_on_without_the_handover_of_a_leader_that_takes_no_calls(pods):
    cluster = pods(3).up()
    writer, leader, (operator, other) = cluster.writer(), cluster.leader(), cluster.followers()
    drop_output(operator, f"ip daddr {leader.address} tcp dport 2379")

    result = operator.run("remove", leader.hostname)

    assert result.returncode == 0 and "hand leadership" not in result.stderr, result
    cluster.wait_whole([operator, other])
    writer.verify([operator, other])


@pytest.mark.usefixtures("strace")
def test_promote_outlasts_errors_on_the_volume(loopback):
    cluster = loopback(1).up()
    cluster.resize(2)
    learner = cluster[1]
    learner.join_bare([cluster[0]], learner=True)
    ticket = learner.data_dir / "member/wal.ticket"
    entry = {"id": "2", "name": learner.name, "peer_url": learner.peer_url}
    ticket.write_text(json.dumps({"format": 1, "cluster_id": "1", "seats": [entry], "token": "", "nonces": []}))
    # It lives as long as the process that holds the volume's lock.
    holder = "import fcntl, signal, sys; fcntl.lockf(lock := open(sys.argv[1], 'w'), fcntl.LOCK_EX)"
    holder += "; print(flush=True); signal.pause()"
    lock = learner.spawn(command=["python3", "-c", holder, learner.data_dir / "entrypoint.lock"])
    cluster.wait(lambda: lock.stdout, "the lock")

    result = learner.run("promote", wrapper=failing_at("unlink(at)?", "EIO", ticket, when="1..3"))

    assert result.returncode == 0, result
    assert not ticket.exists()
    cluster.wait_whole()


@pytest.mark.usefixtures("strace")
def test_a_wal_file_that_is_purged_while_we_read_is_no_error(loopback):
    member = loopback(1).up()[0]
    [wal] = member.data_dir.glob("member/wal/*.wal")
    (wal.parent / "0000000000000001-0000000000000010.wal").hardlink_to(wal)

    result = member.run("ready", wrapper=failing_at("open(at)?", "ENOENT", wal))

    assert result.returncode == 0, result


@pytest.mark.slow
def test_an_automatic_recovery_that_failed_is_not_repeated(loopback):
    cluster = loopback(2, restart=True, settings={"recovery": {"automatic": True}})
    survivor, tools = cluster[0], cluster.dir / "bin"
    tools.mkdir()
    (tools / "etcd").symlink_to(etcd_tool(cluster.line))
    (tools / "etcdutl").write_text("#!/bin/sh\necho broken >&2\nexit 1\n")
    (tools / "etcdutl").chmod(0o755)
    survivor.settings = {"binary": str(tools / "etcd")}
    cluster.up()
    reconcile = survivor.spawn("reconcile")
    lose_disks([cluster[1]], survivor)

    advice = suggested(survivor.wait_log("the recovery is given up"), "recover")
    survivor.wait_etcd()
    cluster.holds(20, lambda: reconcile.stderr.count("RECOVERING") == 1, "it is tried once")
    assert "has failed" in reconcile.stderr

    (tools / "etcdutl").unlink()
    (tools / "etcdutl").symlink_to(etcd_tool(cluster.line, "etcdutl"))
    run_as_printed(survivor, advice)
    cluster.wait_whole()


def test_reconcile_asks_a_refusing_api_server_less_and_less(pods):
    cluster = pods(1)
    api = FakeApiServer(cluster)
    cluster.up()
    api.failure, before = 403, len(api.requests)

    cluster[0].spawn("reconcile", sibling=True)

    cluster.wait(lambda: len(api.requests) > before, "the first question")
    cluster.holds(12, lambda: len(api.requests) - before <= 5, "pauses of 1, 2, 4 and 8 s")
