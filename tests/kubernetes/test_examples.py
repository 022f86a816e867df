"""The files under examples/, as their docs use them."""

import json
import re
import secrets
import subprocess

from cluster import ROOT, Cluster


def test_plain_statefulset(namespace, images):
    manifest = (ROOT / "examples/statefulset.yaml").read_text()
    manifest = manifest.replace('"namespace": "ccp"', f'"namespace": "{namespace.name}"')
    manifest = re.sub(r"image: etcd-entrypoint:.*", f"image: {images.entrypoint}", manifest)
    manifest = re.sub(r"image: gcr.io/.*", f"image: {images.etcd}", manifest)
    namespace.kubectl("apply", "--filename=-", stdin=manifest)
    etcd = Cluster(namespace, images)
    etcd.start_writer()
    etcd.check("apply")
    etcd.lose_disks(0)
    etcd.check("a lost disk")


def move_in_from_bitnami(etcd, removes_itself):
    """Follow docs/moving-in.md. Returns the members' IDs before the move."""
    namespace, password = etcd.namespace, secrets.token_hex(8)
    key = subprocess.run(["openssl", "genrsa", "2048"], check=True, capture_output=True, text=True).stdout
    old = {"images": etcd.images._asdict(), "password": password, "tokenKey": key, "removesItself": removes_itself}
    stand_in = ROOT / "tests/kubernetes/bitnami-stand-in"
    namespace.helm("install", "etcd", stand_in, "--wait", "--values=-", stdin=json.dumps(old))
    etcd.etcdctl("user", "add", f"root:{password}")
    etcd.etcdctl("auth", "enable")
    etcd.login = [f"--user=root:{password}"]
    etcd.start_writer(USER=f"root:{password}")
    etcd.check("the stand-in")
    cluster_id, members = etcd.cluster_id(), etcd.member_ids()
    volumes = namespace.kubectl("get", "pvc", "--output=jsonpath={..volumeName}")

    namespace.kubectl("annotate", "secret", "etcd", "etcd-jwt-token", "helm.sh/resource-policy=keep")
    etcd.upgrade(f"--values={ROOT}/examples/from-bitnami.yaml")
    etcd.check("the move")
    etcd.helm_test()
    assert etcd.cluster_id() == cluster_id
    assert namespace.kubectl("get", "pvc", "--output=jsonpath={..volumeName}") == volumes
    return members


def test_from_bitnami(etcd):
    assert move_in_from_bitnami(etcd, removes_itself=False) == etcd.member_ids()


def test_from_bitnami_with_its_hook(etcd):
    old_members = move_in_from_bitnami(etcd, removes_itself=True)
    assert not set(old_members.values()) & set(etcd.member_ids().values())
    assert "set-aside" in etcd.run(0, "etcd-entrypoint", "prune")
