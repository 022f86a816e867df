"""Settings files as people really have them."""

import json
from pathlib import Path

import pytest
from harness import etcd_tool

FUEL_CCP = {
    "namespace": "ccp",
    "cluster_domain": "cluster.local",
    "private_interface": "eth0",
    "security": {"tls": {"create_certificates": True}},
    "keystone": {"public_port": {"cont": 5000, "ingress": "identity"}, "replicas": "many"},
    "etcd": {
        "client_port": {"cont": 2379, "node": None},
        "server_port": {"cont": 2380},
        "token": "cluster",
        "connection_attempts": 3,
        "connection_delay": 1,
        "additional_arguments": {"election-timeout": 1000, "heartbeat-interval": 100},
        "tls": {"enabled": True},
    },
}


def test_a_fuel_ccp_file_works_unchanged(pods):
    cluster = pods(2, namespace="ccp", tls="service")
    server = cluster.tls.server
    files = {"etcd_server_certificate": server.cert, "etcd_server_key": server.key, "ca": cluster.tls.authority.cert}
    for name, source in files.items():
        cluster.put_file(f"/opt/ccp/etc/tls/{name}.pem", Path(source).read_text())
    cluster.put_file("/etc/ccp/global-secrets/global-secrets.json", '{"etcd": {"token": "merged", "founding_wait": 1}}')
    for size, pod in enumerate(cluster, 1):
        pod.settings_text = json.dumps(FUEL_CCP)
        pod.env["ETCD_DATA_DIR"] = str(pod.data_dir)
        pod.start("--etcd", etcd_tool(cluster.line))
        cluster.wait_whole(cluster.members[:size])
    assert cluster[0].flag("initial-cluster-token").startswith("merged")
    assert "keystone" not in cluster[0].log


def quote_numbers(settings):
    return json.dumps(json.loads(json.dumps(settings), parse_int=str))


FORMS = {
    "BOM": lambda settings: "\ufeff" + json.dumps(settings),
    "CRLF": lambda settings: json.dumps(settings, indent=2).replace("\n", "\r\n") + "\r\n",
    "numbers in quotes": quote_numbers,
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_file_makes_no_difference(pods, form):
    cluster = pods(1, settings={"client_port": {"cont": 4001}, "server_port": 4002})
    pod = cluster[0]
    pod.client_port, pod.peer_port = 4001, 4002
    pod.settings_text = FORMS[form](pod.globals)
    cluster.up()
    assert pod.client.entries()[0].peer_urls == [pod.peer_url]


def test_several_files_merge_deeply_in_order(loopback):
    cluster = loopback(1, settings={"additional_arguments": {"max-wals": 6, "max-snapshots": 6}})
    later = cluster.dir / "later, with a comma.json"
    later.write_text('{"etcd": {"additional_arguments": {"max-wals": 8}}}')
    cluster[0].start("--globals", later)
    cluster[0].wait_etcd()
    assert (cluster[0].flag("max-wals"), cluster[0].flag("max-snapshots")) == ("8", "6")


@pytest.mark.parametrize(
    ("settings", "typed", "meant"),
    [
        ({"metric_port": 2381}, "metric_port", "metrics_port"),
        ({"reconcile_metric_port": 2382}, "reconcile_metric_port", "reconcile_metrics_port"),
        ({"corruption_check": True}, "corruption_check ", "corruption_checks"),
        ({"repair": {"damaged-data": False}}, "damaged-data", "damaged_data"),
    ],
)
def test_a_near_miss_of_a_key_gets_a_warning(loopback, settings, typed, meant):
    result = loopback(1, settings=settings)[0].run("--dry-run")
    assert result.returncode == 0
    assert any(typed in line and meant in line for line in result.stderr.splitlines()), result


WRONG_VALUES = [
    ({"repair": False}, "etcd.repair", "object"),
    ({"repair": {"damaged_data": "maybe"}}, "etcd.repair.damaged_data", "true"),
    ({"repair": {"space": 45}}, "etcd.repair.space", "true"),
    ({"repair": {"compact": "1h"}}, "etcd.repair.compact", "true"),
    ({"corruption_checks": ["initial"]}, "etcd.corruption_checks", "true"),
    ({"reconcile_metrics_port": 65536}, "etcd.reconcile_metrics_port", "65535"),
    ({"reconcile_metrics_port": "http://:2382"}, "etcd.reconcile_metrics_port", "65535"),
    ({"reconcile_metrics_port": 2379}, "etcd.reconcile_metrics_port", "other than"),
    ({"reconcile_metrics_port": 2381, "metrics_port": 2381}, "etcd.reconcile_metrics_port", "other than"),
]


@pytest.mark.parametrize(("settings", "key", "expected"), WRONG_VALUES, ids=[json.dumps(v[0]) for v in WRONG_VALUES])
def test_a_wrong_value_for_repairs_stops_reconcile_at_its_start(loopback, settings, key, expected):
    result = loopback(1, settings=settings)[0].run("reconcile")
    assert result.returncode == 2 and len(result.stderr.splitlines()) == 1, result
    assert key in result.stderr and expected in result.stderr, result
