"""What reaches etcd's command line."""

import shutil

import pytest
from harness import etcd_tool


def test_arguments_reach_etcd_and_the_last_wins(loopback):
    arguments = {"election-timeout": 1200, "heartbeat-interval": "120", "enable-pprof": True, "max-wals": 7}
    cluster = loopback(1, settings={"additional_arguments": arguments})
    member = cluster[0]
    member.start("--", "--max-wals=9", "--quota-backend-bytes", "8589934592")
    cluster.wait_whole()
    assert [member.flag(name) for name in arguments] == ["1200", "120", "true", "9"]
    assert '"quota-backend-bytes":8589934592' in member.log


@pytest.mark.parametrize("way", ["setting", "additional argument", "flag", "two words", "variable", "default"])
def test_the_data_directory_is_honoured_however_given(loopback, way):
    cluster = loopback(1, settings={"data_dir": None})
    member = cluster[0]
    member.data_dir = member.dir / "m0.etcd" if way == "default" else member.volume / "my data, $HOME é"
    path = str(member.data_dir)
    member.settings = {
        "setting": {"data_dir": path},
        "additional argument": {"additional_arguments": {"data-dir": path}},
    }.get(way, {})
    member.env = {"ETCD_DATA_DIR": path} if way == "variable" else {}
    arguments = {"flag": ["--", f"--data-dir={path}"], "two words": ["--", "-data-dir", path]}.get(way, [])
    member.start(*arguments)
    cluster_id = cluster.wait_whole()
    assert member.has_wal()
    member.kill()
    member.start(*arguments)
    assert cluster.wait_whole() == cluster_id


def test_a_wal_directory_of_its_own(loopback):
    cluster = loopback(3)
    member = cluster[1]
    wal_dir = member.volume / "log/wal"
    wal_dir.parent.mkdir()
    member.settings = {"additional_arguments": {"wal-dir": str(wal_dir)}}
    writer = cluster.up().writer()
    first_id = member.member_id()
    member.recreate()
    assert member.member_id() == first_id
    member.kill()
    shutil.rmtree(wal_dir.parent)
    wal_dir.parent.mkdir()
    cluster.up()
    assert member.member_id() != first_id
    assert list(wal_dir.glob("*.wal"))
    writer.verify()


def test_the_etcd_option_wins_over_the_setting(loopback):
    cluster = loopback(1, settings={"binary": "/no/such/etcd"})
    cluster[0].start("--etcd", etcd_tool(cluster.line))
    cluster.wait_whole()


def test_the_metrics_port_is_plain_http(loopback):
    cluster = loopback(1, tls="mutual")
    port = cluster.reserve_port()
    cluster.configure(metrics_port=port)
    assert b"etcd_server_has_leader 1" in cluster.up()[0].plain(port).request("GET", "/metrics", timeout=30).body
