"""A member's data is damaged, its etcd hangs, or the database is full; nobody comes."""

import json

from namespace import wait


def etcd_restarts(etcd, ordinal):
    statuses = etcd.pods()[etcd.pod(ordinal)]["status"]["containerStatuses"]
    return next(status["restartCount"] for status in statuses if status["name"] == "etcd")


def reconcile_metrics(etcd, ordinal):
    """As Prometheus gets them: from another pod, at the port that the PodMonitor names."""
    pod = etcd.pods()[etcd.pod(ordinal)]
    ports = [port for container in pod["spec"]["containers"] for port in container.get("ports", [])]
    [port] = [port["containerPort"] for port in ports if port["name"] == "reconcile"]
    address = pod["status"]["podIP"]
    host = f"[{address}]" if ":" in address else address
    lines = etcd.writer.run("wget", "-qO-", f"http://{host}:{port}/metrics").splitlines()
    samples = [line.removeprefix("etcd_entrypoint_").rsplit(" ", 1) for line in lines if line.startswith("etcd_")]
    return {series: float(value) for series, value in samples}


def test_damaged_data(etcd):
    """Also: the metrics of `reconcile` answer, and tell of the repair."""
    repairs = 'repairs_total{kind="damaged_data"}'
    # Before its first raft snapshot, etcd would rebuild the database from the WAL.
    etcd.install(extraArgs={"snapshot-count": 10}, networkPolicy={"enabled": True})
    etcd.start_writer()
    wait(lambda: "saved snapshot" in etcd.log(1), "a raft snapshot")
    members = etcd.member_ids()

    database = "/proc/$pid/root/var/lib/etcd/data/member/snap/db"
    etcd.shell(1, f"pid=$(pidof etcd); kill -STOP $pid; test -s {database}; : >{database}; kill -KILL $pid")
    wait(lambda: etcd.member_ids().get("etcd-1") not in (None, members["etcd-1"]), "etcd-1 to replace its member")
    etcd.check("an emptied database", restarts={"etcd-1": 3})
    assert members.items() - etcd.member_ids().items() == {("etcd-1", members["etcd-1"])}

    wait(lambda: reconcile_metrics(etcd, 1)[repairs] == 1, "the repair to be counted")
    for ordinal in range(3):
        metrics = reconcile_metrics(etcd, ordinal)
        assert (metrics[repairs], metrics["set_aside_bytes"] > 0) == ((1, True) if ordinal == 1 else (0, False))
        assert 0 < metrics["volume_free_bytes"] <= metrics["volume_size_bytes"]
    wait(lambda: not any("waiting" in series for series in reconcile_metrics(etcd, 1)), "etcd-1 to wait for nothing")


def test_hung_etcd(etcd):
    """Also: the probe leaves a member alone that only lacks its quorum."""
    etcd.install(defaultLivenessProbe={"periodSeconds": 2, "failureThreshold": 3}, terminationGracePeriodSeconds=15)
    etcd.start_writer()
    members = etcd.member_ids()
    for ordinal in (1, 2):
        etcd.shell(ordinal, "kill -STOP $(pidof etcd)")
    wait(lambda: etcd_restarts(etcd, 1) and etcd_restarts(etcd, 2), "both to be restarted")
    etcd.check("two members that hung", restarts={"etcd-1": 1, "etcd-2": 1})
    assert etcd.member_ids() == members
    assert "failed liveness probe" in etcd.namespace.kubectl("events", "--for=pod/etcd-1")


def test_full_database(etcd):
    etcd.install(
        extraArgs={"quota-backend-bytes": 8 * 2**20},
        repair={"space": False},  # or `reconcile` would be first
        defrag={"enabled": True, "schedule": "0 0 29 2 *"},
    )
    etcd.start_writer()
    fill = "while printf %500000s x | etcdctl put big; do :; done"
    wait(lambda: "database space exceeded" in etcd.writer.run("sh", "-c", fill, check=False), "the quota to be reached")
    revision = json.loads(etcd.etcdctl("del", "big", "--write-out=json"))["header"]["revision"]
    etcd.etcdctl("compact", "--physical", revision)
    assert "NOSPACE" in etcd.etcdctl("alarm", "list")

    etcd.namespace.run_cron_job("etcd-defrag")
    assert not etcd.etcdctl("alarm", "list")
    members = json.loads(etcd.etcdctl("endpoint", "status", "--cluster", "--write-out=json"))
    assert [member["Status"]["dbSize"] < 2 * 2**20 for member in members] == [True] * 3
    etcd.check("the defrag job")
