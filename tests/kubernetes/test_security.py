"""TLS and passwords, with everything that has to get past them: probes, joins, jobs and `helm test`."""

import secrets
from pathlib import Path

from harness import Authority
from namespace import wait

CLIENT_FILES = {"CACERT": "/tls/ca.crt", "CERT": "/tls/tls.crt", "KEY": "/tls/tls.key"}
MUTUAL = {"enabled": True, "mutual": True, **{f"{role}Secret": f"{role}-tls" for role in ("server", "peer", "client")}}


def create_certificates(namespace, directory):
    """The Secrets server-tls, peer-tls and client-tls, with the names that docs/deploying.md asks for."""
    authority = Authority(directory / "authority")
    domain = f"{namespace.name}.svc.cluster.local"
    members = [f"*.etcd-headless.{domain}", f"etcd-headless.{domain}"]
    for role, names in {"server": [*members, f"etcd.{domain}"], "peer": members, "client": []}.items():
        files = zip(["ca.crt", "tls.crt", "tls.key"], [authority.cert, *authority.issue(role, names)])
        namespace.create_secret(f"{role}-tls", {key: Path(path).read_text() for key, path in files})


def create_password(etcd):
    password = secrets.token_hex(8)
    etcd.namespace.create_secret("root", {"password": password})
    etcd.login = [f"--user=root:{password}"]
    return password


def check_jobs(etcd):
    etcd.namespace.create_claim("snapshots")
    etcd.upgrade(defrag={"enabled": True}, snapshot={"enabled": True, "existingClaim": "snapshots"})
    etcd.helm_test()
    # A member that is one entry behind refuses a token that another has just issued: etcd's issue 18437.
    log = etcd.namespace.run_cron_job("etcd-defrag", retried_for="invalid auth token")
    assert log.count("defragmenting ") == 3
    assert "/snapshots/" in etcd.namespace.run_cron_job("etcd-snapshot")


def test_mutual_tls(etcd, tmp_path):
    create_certificates(etcd.namespace, tmp_path)
    etcd.install(tls=MUTUAL)
    etcd.start_writer("https", **CLIENT_FILES)
    etcd.check("install")
    check_jobs(etcd)

    anonymous = ["/tools/busybox", "env", "-u", "ETCDCTL_CERT", "-u", "ETCDCTL_KEY", "etcdctl", "put", "key", "value"]
    assert "deadline exceeded" in etcd.namespace.kubectl("exec", "writer", "--", *anonymous, check=False)

    etcd.lose_disks(0)
    etcd.check("a lost disk")
    etcd.namespace.kubectl("rollout", "restart", "statefulset", etcd.name)
    etcd.check("a rolling update")


def test_mutual_tls_with_a_password(etcd, tmp_path):
    create_certificates(etcd.namespace, tmp_path)
    password = create_password(etcd)
    etcd.install(tls=MUTUAL, auth={"enabled": True, "existingSecret": "root"})
    wait(lambda: "permission denied" in etcd.run(0, "etcdctl", "get", "key", check=False), "a login to be needed")
    etcd.start_writer("https", **CLIENT_FILES, USER=f"root:{password}")
    etcd.lose_disks(1)
    etcd.check("a lost disk")


def test_password(etcd, tmp_path):
    """Under TLS with a server certificate alone."""
    create_certificates(etcd.namespace, tmp_path)
    password = create_password(etcd)
    etcd.install(tls={"enabled": True, "serverSecret": "server-tls"}, auth={"enabled": True, "existingSecret": "root"})
    wait(lambda: "user name is empty" in etcd.run(0, "etcdctl", "get", "key", check=False), "a login to be needed")
    etcd.start_writer("https", CACERT=CLIENT_FILES["CACERT"], USER=f"root:{password}")
    etcd.check("install")
    check_jobs(etcd)

    etcd.lose_disks(1)
    etcd.check("a lost disk")
    etcd.scale(2)
    etcd.check("a scale-down", size=2)
    assert password not in etcd.namespace.kubectl("logs", "etcd-1", "--all-containers")
