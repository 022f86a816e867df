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


def test_helm_scale(etcd):
    etcd.install()
    etcd.start_writer()
    uids = etcd.uids()
    for size in (5, 3):
        etcd.upgrade(replicaCount=size)
        etcd.check(f"helm upgrade to {size}", size)
    assert etcd.uids() == uids, "a change of size rolled the pods"


def test_without_rbac(etcd):
    etcd.install(rbac={"create": False})
    etcd.start_writer()
    uids = etcd.uids()
    for size in (4, 3):
        etcd.upgrade(replicaCount=size)
        etcd.check(f"helm upgrade to {size}", size)
    assert etcd.uids() == uids, "a change of size rolled the pods"
