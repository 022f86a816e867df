"""A start that is killed at any step converges when it is started again."""

import signal

import pytest
from harness import killed_at

pytestmark = pytest.mark.usefixtures("strace")

# Whatever a start does to the disk or the cluster lies between two of these.
STEPS = {"request": "sendto", "sync": "f(data)?sync", "rename": "rename(at2?)?", "exec": "execve"}


def kill_at_each(step, member, cluster_state):
    """Kill each start one call later than the last, until one becomes etcd.

    A kill that leaves a new state behind starts the count again, so every state is met by a kill at every call.
    """

    def state():
        return frozenset(path for path, is_file in member.disk().items() if is_file), cluster_state()

    seen, number = {state()}, 1
    while True:
        process = member.start(wrapper=killed_at(STEPS[step], number))
        member.cluster.wait(lambda: member.is_etcd() or not member.running, f"{member} to be killed or become etcd")
        if process.running:
            break
        assert process.returncode == -signal.SIGKILL, process
        stride = number if "waiting: " in process.stderr else 1  # a wait repeats one survey
        number = number + stride if (now := state()) in seen else 1
        seen.add(now)
        assert number < 2000, "no start gets through"
    assert len(seen) > 1, "no kill came after a change"


@pytest.mark.parametrize("step", STEPS)
def test_a_join(loopback, step):
    cluster = loopback(3).up()
    writer = cluster.writer()
    witness, victim = cluster.leader(), cluster.followers()[-1]
    old_id = victim.member_id()
    cluster.remove_member(cluster.add_member(cluster[3], witness, learner=True), witness)  # etcd now allows changes
    victim.kill()
    victim.lose_disk()
    kill_at_each(step, victim, lambda: (old_id in cluster.ids(witness), len(cluster.ids(witness))))
    cluster.wait_whole()
    assert victim.member_id() != old_id
    writer.verify()


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("ordinal", [0, 1])
def test_a_founding(loopback, ordinal, step):
    cluster = loopback(3)
    victim = cluster[ordinal]
    others = [member for member in cluster if member is not victim]
    cluster.start(others)
    for member in others:
        member.wait_beacon()
    kill_at_each(step, victim, lambda: tuple(member.is_etcd() for member in others))
    cluster.wait_whole()
    cluster.writer().verify()


@pytest.mark.parametrize(
    ("call", "path"), [("rename(at2?)?", "member/wal.tmp"), ("write", f"member/wal/{0:016}-{0:016}.wal")]
)
@pytest.mark.parametrize("joining", [False, True], ids=["founding", "joining"])
def test_etcds_own_first_steps(loopback, joining, call, path):
    cluster = loopback(2)
    victim = cluster[1]
    if joining:
        cluster.up_bare([cluster[0]])
    else:
        cluster[0].start()
    assert victim.start(wrapper=killed_at(call, path=victim.data_dir / path)).wait() == -signal.SIGKILL
    assert (victim.data_dir / "member/snap/db").exists()
    cluster.up().writer().verify()
    assert len(victim.set_aside()) == 1


@pytest.mark.parametrize("ordinal", [0, 1])
def test_a_founder_that_loses_its_disk_before_its_etcd_starts(loopback, ordinal):
    cluster = loopback(3)
    victim = cluster[ordinal]
    cluster.start([member for member in cluster if member is not victim])
    assert victim.start(wrapper=killed_at("execve")).wait() == -signal.SIGKILL
    victim.recreate(lose_disk=True)
    cluster.wait_whole()
    cluster.writer().verify()
