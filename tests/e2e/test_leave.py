"""`leave` gives up a member entry on a real scale-down, and only then."""

import signal

import pytest
from harness import FakeApiServer


@pytest.fixture
def statefulset(pods):
    def make(size, **options):
        cluster = pods(size, share_pids=True, **options)
        cluster.api = FakeApiServer(cluster)
        return cluster.up()

    return make


def terminate(*pods):
    """What the kubelet does: the preStop hook, then SIGTERM."""
    hooks = [pod.spawn("leave", "--timeout", "80") for pod in pods]
    for pod, hook in zip(pods, hooks, strict=True):
        assert hook.wait() == 0, hook
        pod.delete(signal.SIGTERM)


def test_scaling_down_and_up_again_on_the_kept_volume(statefulset, line):
    cluster = statefulset(3)
    writer = cluster.writer()
    cluster.resize(2)
    terminate(cluster[2])
    cluster.wait_whole()
    cluster.resize(3)
    cluster.up()
    assert len(cluster[2].set_aside()) == 1
    writer.verify()


@pytest.mark.lines(since="3.3")
def test_a_leader_hands_over_to_a_wanted_member_first(statefulset, line):
    cluster = statefulset(3)
    cluster.make_leader(cluster[2])
    wanted = {f"{pod.member_id():x}" for pod in cluster.members[:2]}
    writer = cluster.writer()
    cluster.resize(2)
    terminate(cluster[2])
    cluster.wait_whole()
    transfers = [line for line in cluster[2].log.splitlines() if "starts to transfer leadership to" in line]
    assert any(member_id in transfers[0] for member_id in wanted)
    writer.verify()


@pytest.mark.parametrize(("before", "after"), [(5, 3), (3, 1)])
def test_several_leave_at_once(statefulset, before, after):
    cluster = statefulset(before)
    cluster.make_leader(cluster[before - 1])
    writer = cluster.writer()
    leaving = cluster.members[after:]
    cluster.resize(after)
    terminate(*leaving)
    cluster.wait_whole()
    writer.verify()


def test_under_mutual_tls_and_auth(statefulset):
    cluster = statefulset(2, tls="mutual", auth=True)
    cluster.enable_auth()
    cluster.make_leader(cluster[1])
    cluster.resize(1)
    terminate(cluster[1])
    cluster.wait_whole()


def test_a_rolling_update_and_a_scale_to_zero_keep_the_membership(statefulset):
    cluster = statefulset(3)
    ids = cluster.ids()
    writer = cluster.writer()
    for pod in reversed(cluster.members):
        terminate(pod)
        cluster.up()
    everyone = cluster.members
    cluster.resize(0)
    terminate(*everyone)
    cluster.resize(3)
    assert cluster.up().ids() == ids
    writer.verify()


def test_an_unknown_size_keeps_the_membership(statefulset):
    cluster = statefulset(3)
    everyone = cluster.members
    cluster.resize(2)
    cluster.api.failure = 500
    everyone[2].run("leave", "--timeout", "3")
    cluster.wait_whole(everyone)


def test_the_last_voter_stays(pods):
    cluster = pods(1, share_pids=True)
    last = cluster[1]
    cluster.up_bare([last])
    last.run("leave", "--timeout", "2")
    cluster.wait_whole([last])


def test_a_wanted_member_holds_on_while_another_is_down(statefulset):
    cluster = statefulset(3)
    ids = cluster.ids()
    cluster[2].delete()
    cluster.leader(cluster.members[:2])
    assert "waiting: " in cluster[0].run("leave", "--timeout", "2").stderr
    hook = cluster[1].spawn("leave", "--timeout", "300")
    cluster.holds(3, lambda: hook.running, "`leave` holds the pod back")
    cluster.up()
    assert hook.wait() == 0
    assert cluster.ids() == ids


def test_a_waiting_pod_is_let_go(pods):
    pod = pods(2, share_pids=True)[1]
    pod.start()
    pod.wait_beacon()
    assert pod.run("leave", "--timeout", "300").returncode == 0
