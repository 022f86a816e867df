"""A cluster is founded when every wanted member proves itself blank, and not before."""

import pytest


@pytest.mark.parametrize("size", [1, 3, 5])
def test_pods_started_at_once_found_one_cluster(pods, line, size):
    cluster = pods(size).up()
    cluster.writer().verify()
    for pod in cluster:
        assert pod.flag("name") == f"{pod.hostname}.etcd.demo.svc.cluster.local"
        assert pod.flag("initial-cluster-state") == "new"
        assert len(pod.flag("initial-cluster").split(",")) == size
    assert {url for entry in cluster[0].client.entries() for url in entry.client_urls} == {
        p.client_url for p in cluster
    }


@pytest.mark.parametrize("size", [3, 5])
def test_pods_started_in_reverse_wait_for_the_first(pods, size):
    cluster = pods(size)
    for pod in reversed(cluster.members[1:]):
        pod.start()
        pod.wait_beacon()
    cluster.keep_waiting(cluster.members[1:], seconds=1)
    cluster.up().writer().verify()


def test_a_majority_does_not_found_without_the_rest(pods):
    cluster = pods(3, settings={"founding_wait": 1})
    cluster.start(cluster.members[:2])
    cluster.keep_waiting([cluster[0]], about="etcd-2")
    cluster[0].wait_log("publishNotReadyAddresses")
    assert not cluster[1].is_etcd()
    cluster.up()


@pytest.mark.parametrize(("trouble", "cure"), [("hold", "release"), ("stop", "start"), ("silence", "start")])
def test_founding_waits_for_dns(pods, trouble, cure):
    cluster = pods(3)
    getattr(cluster.dns, trouble)()
    cluster.start()
    cluster.keep_waiting(cluster.members, seconds=2)
    getattr(cluster.dns, cure)()
    cluster.wait_whole()
    cluster.writer().verify()


def test_no_address_is_asked_for_before_its_name_exists(pods):
    """CoreDNS would repeat its "no such name" for 30 s, to etcd too."""
    cluster = pods(3)
    cluster.dns.record_questions()
    cluster.dns.hold()
    cluster.start(cluster.members[:2])
    cluster.keep_waiting(cluster.members[:2], about="etcd-2.* does not resolve", seconds=0)
    cluster.wait(lambda: len(cluster.dns.questions(cluster[2].host)) > 3, "questions that no cache has seen")
    for pod in cluster:
        assert not cluster.dns.questions(pod.host) & {"A", "AAAA"}
    cluster.dns.release()
    cluster.up()
    assert "A" in cluster.dns.questions(cluster[2].host)


def test_a_later_cluster_has_another_id(loopback):
    cluster = loopback(1, settings={"token": "stem"}).up()
    first = cluster.wait_whole()
    assert cluster[0].flag("initial-cluster-token").startswith("stem")
    cluster[0].recreate(lose_disk=True)
    assert cluster.wait_whole() != first
