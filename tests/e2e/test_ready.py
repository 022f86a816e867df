"""`ready` passes only for a voter that serves."""

import pytest


def wait_ready(member, status=0):
    member.cluster.wait(lambda: member.run("ready").returncode == status, f"`ready` to give {status} on {member}")


def test_it_follows_the_quorum(pods, line):
    cluster = pods(3).up()
    for pod in cluster:
        wait_ready(pod)
    cluster[1].freeze()
    wait_ready(cluster[0])
    assert cluster[1].run("ready").returncode == 1
    cluster[2].kill()  # etcd 3.1 may never finish an orderly stop beside a frozen peer
    wait_ready(cluster[0], 1)
    cluster[1].thaw()
    wait_ready(cluster[0])


def test_a_waiting_pod_is_not_ready(pods):
    pod = pods(2)[0]
    pod.start()
    pod.wait_beacon()
    result = pod.run("ready")
    assert result.returncode == 1
    assert result.stdout + result.stderr


@pytest.mark.lines(since="3.4")
def test_a_learner_is_not_ready(loopback, line):
    cluster = loopback(2)
    voter, learner = cluster
    cluster.up_bare([voter])
    learner_id = learner.join_bare([voter], learner=True)
    assert learner.run("ready").returncode == 1
    cluster.wait(lambda: voter.client.promote(learner_id) or True, "the promotion")
    wait_ready(learner)


@pytest.mark.lines(since="3.3")
@pytest.mark.parametrize("tls", ["service", "mutual"])
def test_under_tls_and_auth_without_the_password(pods, line, tls):
    cluster = pods(1, tls=tls).up()
    cluster.enable_auth()
    wait_ready(cluster[0])


def test_neither_of_two_clusters_under_one_service_is_ready(pods):
    cluster = pods(2)
    cluster.up_bare([cluster[0]])
    wait_ready(cluster[0])
    cluster.up_bare([cluster[1]])
    for pod in cluster:
        wait_ready(pod, 1)
    cluster[1].delete()
    wait_ready(cluster[0])
