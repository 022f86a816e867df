"""`alive` fails only for an etcd that a restart would help."""

import pytest
from harness import FakeServer, entrypoint, http_reply
from harness.disasters import wait_no_leader
from space import raise_alarm


def assert_alive(member):
    result = member.run("alive")
    assert result.returncode == 0, result


def with_metrics_port(cluster, port):
    if port == "metrics port":
        cluster.configure(metrics_port=2381)
    return cluster


@pytest.mark.lines("3.3", since="3.3")  # which has no /livez
@pytest.mark.parametrize("port", ["peer port", "metrics port"])
def test_a_frozen_etcd_is_not_alive(pods, line, port):
    pod = with_metrics_port(pods(1), port).up()[0]
    assert_alive(pod)

    pod.freeze()
    result = pod.run("alive")
    assert result.returncode == 1 and len((result.stdout + result.stderr).splitlines()) == 1, result

    pod.thaw()
    assert_alive(pod)


def test_the_charts_spelling_and_metrics_at_an_address_of_the_users(pods):
    arguments = {"listen-metrics-urls": "http://127.0.0.1:2381"}
    pod = pods(1, settings={"metrics_port": 2381, "additional_arguments": arguments}).up()[0]
    probe = [entrypoint(), "--version", "--alive", *pod.command("alive")[2:]]
    assert pod.run(command=probe).stdout == "alive\n"
    pod.freeze()
    assert pod.run(command=probe).returncode == 1


@pytest.mark.lines(since="3.3")
@pytest.mark.parametrize("port", ["peer port", "metrics port"])
def test_it_needs_no_quorum_even_after_a_restart(pods, line, port):
    cluster = with_metrics_port(pods(2), port).up()
    survivor = cluster[0]
    cluster[1].delete()
    wait_no_leader(survivor)
    assert_alive(survivor)

    # Until it has had a quorum, etcd accepts connections on its client port and answers none.
    survivor.kill()
    survivor.start()
    survivor.wait_log("is starting a new election")
    assert_alive(survivor)


def test_a_waiting_pod_is_alive_and_so_is_one_whose_etcd_has_ended(pods):
    cluster = pods(2)
    pod = cluster[0]
    pod.start()
    pod.wait_beacon()
    assert_alive(pod)
    cluster.up()
    pod.kill()
    assert_alive(pod)


@pytest.mark.lines(since="3.4")
def test_neither_a_learner_nor_an_alarm_is_a_cause_for_a_restart(loopback, line):
    cluster = loopback(2)
    voter, learner = cluster
    cluster.up_bare([voter])
    learner.join_bare([voter], learner=True)
    raise_alarm(voter)
    assert_alive(voter)
    assert_alive(learner)


@pytest.mark.lines(since="3.3")
@pytest.mark.parametrize("tls", ["service", "mutual"])
def test_under_tls_and_auth_without_the_password(pods, line, tls):
    cluster = pods(1, tls=tls).up()
    cluster.enable_auth()
    assert_alive(cluster[0])
    cluster[0].freeze()
    assert cluster[0].run("alive").returncode == 1


def test_an_etcd_that_says_that_it_is_not_alive(loopback):
    cluster = loopback(1).up()
    member, port = cluster[0], cluster.reserve_port()
    stand_in = FakeServer(cluster, member.listen(port), lambda request: http_reply(503, b"[-]serializable_read failed"))
    cluster.configure(metrics_port=port)

    result = member.run("alive")

    assert result.returncode == 1 and "serializable_read" in result.stdout + result.stderr, result
    assert {request.path for request in stand_in.requests} == {"/livez"}


def test_broken_settings_restart_nobody(loopback):
    member = loopback(1).up()[0]
    member.settings_text = "{"
    result = member.run("alive")
    assert result.returncode == 0 and "globals.json" in result.stdout, result
