"""The membership follows the StatefulSet's size."""


def test_kubectl_scale(etcd):
    etcd.install(replicaCount=None)
    etcd.start_writer()
    cluster_id = etcd.cluster_id()
    # The pods that return find the volumes of members that were removed.
    for size in (3, 5, 3, 1, 3):
        etcd.scale(size)
        etcd.check(f"kubectl scale to {size}", size)

    uids = etcd.uids()
    etcd.upgrade(defrag={"enabled": True})
    etcd.check("an upgrade, which leaves the size alone")
    assert etcd.uids() == uids
    assert etcd.cluster_id() == cluster_id


def check_helm_scaling(etcd, sizes):
    etcd.start_writer()
    uids = etcd.uids()
    for size in sizes:
        etcd.upgrade(replicaCount=size)
        etcd.check(f"helm upgrade to {size}", size)
    assert uids.items() <= etcd.uids().items(), "a change of size rolled the pods"


def test_helm_scale(etcd):
    etcd.install()
    check_helm_scaling(etcd, [5, 3, 5])
    etcd.upgrade(replicaCount=3, extraArgs={"log-level": "warn"})
    etcd.check("an upgrade that both shrinks and rolls")


def test_without_rbac(etcd):
    etcd.install(rbac={"create": False})
    check_helm_scaling(etcd, [4, 3])
