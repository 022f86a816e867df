"""Membership calls log in once etcd's auth is on."""

import pytest
from harness import PASSWORD


@pytest.mark.lines(since="3.3")
@pytest.mark.parametrize("tls", [None, "service", "mutual"])
def test_a_lost_disk_heals_and_the_password_stays_secret(pods, line, tls):
    cluster = pods(3, tls=tls, auth=True).up()
    cluster.enable_auth()
    writer = cluster.writer()
    pod = cluster[1]
    pod.recreate(lose_disk=True)
    cluster.wait_whole()
    writer.verify()
    assert PASSWORD.split()[-1] not in pod.log + " ".join(pod.cmdline())


@pytest.mark.lines("3.3")
def test_growing_under_auth(loopback, line):
    cluster = loopback(1, auth=True).up()
    cluster.enable_auth()
    cluster.resize(2)
    cluster.up().writer().verify()


@pytest.mark.parametrize("login", ["wrong", "missing"])
def test_a_refused_login_waits_and_says_so(loopback, login):
    cluster = loopback(1, auth=True).up()
    cluster.enable_auth()
    cluster.resize(2)
    (cluster.dir / "wrong").write_text("not-the-password")
    cluster[1].settings = {"auth": {"password_file": str(cluster.dir / "wrong")} if login == "wrong" else None}
    cluster[1].start()
    cluster.keep_waiting([cluster[1]], about="auth|password|user")
    assert "not-the-password" not in cluster[1].log
    cluster.wait_whole([cluster[0]])
