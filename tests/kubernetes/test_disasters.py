"""The majority's disks are gone, or all of them."""

from cluster import is_ready
from harness import holds_for
from namespace import wait


def committed_on_the_survivor(etcd):
    """The writes so far. A later write takes their commit mark to the survivor's WAL; the very last may be lost."""
    keys = etcd.writer.acknowledged()
    etcd.etcdctl("put", "mark", "x", ordinal=1)
    return keys


def test_quorum_loss(etcd):
    etcd.install()
    etcd.start_writer()
    etcd.check("install")
    old_id, keys = etcd.cluster_id(), committed_on_the_survivor(etcd)
    etcd.lose_disks(0, 2)
    wait(lambda: "recover" in etcd.log(0) and "recover" in etcd.log(2), "the blank pods to name the way out")
    wait(lambda: not any(map(is_ready, etcd.pods().values())), "no pod to be ready")
    holds_for(5, lambda: not any(map(is_ready, etcd.pods().values())), "no pod is ready", interval=1)

    # It refuses for as long as DNS gives it the blank pods' old addresses, which are silent.
    wait(lambda: etcd.run(1, "etcd-entrypoint", "recover", container="reconcile") or True, "recover to go ahead")
    etcd.check("recover", restarts={"etcd-1": 1}, keys=keys)
    assert etcd.cluster_id() != old_id


def test_automatic_recovery(etcd):
    etcd.install(persistence={"enabled": False}, recovery={"automatic": True})
    etcd.start_writer()
    etcd.check("install")
    old_id, keys = etcd.cluster_id(), committed_on_the_survivor(etcd)
    etcd.delete_pods(0, 2, crash=True)
    etcd.check("two of three pods lost with their data", restarts={"etcd-1": 1}, keys=keys)
    assert etcd.cluster_id() != old_id


def test_total_loss(etcd):
    etcd.install_with_snapshots(restore={"enabled": True})
    etcd.start_writer()
    etcd.check("a first install, from an empty store")
    etcd.namespace.run_cron_job("etcd-snapshot")
    old_id, keys = etcd.cluster_id(), etcd.writer.acknowledged()
    etcd.etcdctl("put", "newest", "kept")
    etcd.namespace.run_cron_job("etcd-snapshot")

    # Deleting a claim waits for its pod to go.
    etcd.scale(0)
    etcd.namespace.kubectl("delete", "pvc", *(f"data-etcd-{ordinal}" for ordinal in range(3)))
    etcd.scale(3)
    etcd.check("every disk lost", keys=keys)
    assert etcd.cluster_id() != old_id
    assert "kept" in etcd.etcdctl("get", "newest")
