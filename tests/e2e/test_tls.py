"""Founding, healing and restarting under TLS."""

import pytest
from harness import Authority, EtcdError


@pytest.mark.parametrize("tls", ["service", "mutual"])
def test_a_cluster_founds_heals_and_restarts(pods, line, tls):
    cluster = pods(3, tls=tls).up()
    writer = cluster.writer()
    cluster[0].recreate(lose_disk=True)
    cluster.wait_whole()
    kept_id = cluster[1].member_id()
    cluster[1].recreate()
    cluster.wait_whole()
    assert cluster[1].member_id() == kept_id
    writer.verify()
    for entry in cluster[0].client.entries():
        assert all(url.startswith("https://") for url in entry.peer_urls + entry.client_urls)
    with pytest.raises(EtcdError):
        cluster[0].plain(2379).status()
    assert ("http://127.0.0.1:2379" in cluster[0].flag("listen-client-urls")) == (tls == "service")


def test_mutual_tls_turns_away_a_client_without_a_certificate(loopback):
    cluster = loopback(1, tls="mutual").up()
    cluster.tls.context = cluster.tls.anonymous_context()
    for client in (cluster[0].client, cluster[0].peer):
        with pytest.raises(EtcdError, match="SSL|Connection|Pipe"):
            client.request("GET", "/version", timeout=30)


@pytest.mark.parametrize("tls", ["service", "mutual"])
def test_a_server_of_another_authority_is_unknown(pods, tls):
    cluster = pods(1, tls=tls).up()
    cluster.resize(2)
    other = Authority(cluster.dir / "other").cert
    cluster[1].settings = {"tls": {"ca": other} | ({"peer_ca": other} if tls == "mutual" else {})}
    cluster[1].start()
    cluster.keep_waiting([cluster[1]], about="certificate")
    cluster.wait_whole([cluster[0]])
