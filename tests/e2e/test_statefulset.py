"""The wanted size comes from the StatefulSet's scale."""

import pytest
from harness import Authority, FakeApiServer
from harness.fakes import SERVICE_ACCOUNT


def test_a_waiting_pod_follows_the_scale_and_the_token(pods):
    cluster = pods(2)
    api = FakeApiServer(cluster)
    cluster.up()
    cluster[2].start()
    cluster.keep_waiting([cluster[2]], seconds=1)
    api.rotate_token()
    cluster.resize(3)
    cluster.wait_whole()
    assert not any("service-account-token" in pod.log for pod in cluster)


def test_scaling_down_frees_a_founding_that_lacks_a_pod(pods):
    cluster = pods(3)
    FakeApiServer(cluster)
    cluster.start(cluster.members[:2])
    cluster.keep_waiting([cluster[0]], about="etcd-2", seconds=1)
    cluster.resize(2)
    cluster.wait_whole()


def test_a_statefulset_named_unlike_its_service(pods):
    cluster = pods(2, service="store-headless", statefulset="store", ipv6=True)
    FakeApiServer(cluster)
    cluster.up()


@pytest.mark.parametrize("status", [403, 500])
def test_a_blank_pod_waits_for_the_api_server(pods, status):
    cluster = pods(1, settings={"founding_wait": 1})
    api = FakeApiServer(cluster)
    api.failure = status
    cluster.start()
    cluster.keep_waiting(cluster.members, about=str(status))
    api.failure = None
    cluster.wait_whole()


def test_a_scale_of_zero_founds_nothing(pods):
    cluster = pods(0, settings={"founding_wait": 1})
    FakeApiServer(cluster)
    cluster[0].start()
    cluster.keep_waiting([cluster[0]])


def test_the_token_goes_only_to_a_verified_server(pods):
    cluster = pods(1)
    api = FakeApiServer(cluster)
    with open(Authority(cluster.dir / "other").cert) as other:
        cluster.put_file(f"{SERVICE_ACCOUNT}/ca.crt", other.read())
    cluster.start()
    cluster.keep_waiting(cluster.members, about="certificate", seconds=1)
    assert api.requests == []


def test_a_member_with_data_needs_no_api_server(pods):
    cluster = pods(1)
    api = FakeApiServer(cluster)
    cluster_id = cluster.up().wait_whole()
    api.answer = lambda request: None
    cluster[0].recreate()
    assert cluster.wait_whole() == cluster_id
