"""The binary needs nothing around it."""

import os
import shutil
import subprocess

import pytest
from harness import entrypoint


@pytest.fixture(autouse=True)
def _static_build():
    dynamic = subprocess.run(["ldd", entrypoint()], capture_output=True, text=True, check=False).stdout
    if "libc.so" in dynamic and "ETCD_ENTRYPOINT" in os.environ:
        pytest.skip("ETCD_ENTRYPOINT names a dynamic build")


def test_it_is_small():
    assert entrypoint().stat().st_size <= 8_000_000


def test_it_resolves_names_and_speaks_tls_in_an_empty_root(pods):
    cluster = pods(1, tls="service").up()
    cluster.resize(2)
    pod = cluster[1]
    pod.settings = {"binary": "/etcd-entrypoint", "data_dir": "/data"}  # a dry run only wants an executable
    pod.create()
    pod.write_settings()
    root = cluster.dir / "image"
    shutil.copytree(pod.root / "etc", root / "etc")
    (root / "etc/nsswitch.conf").write_text("hosts: mdns4_minimal [NOTFOUND=return] resolve files dns\n")
    shutil.copytree(cluster.dir / "tls", root / (cluster.dir / "tls").relative_to("/"))
    shutil.copy(entrypoint(), root / "etcd-entrypoint")

    def step():
        result = pod.run(command=["chroot", root, "/etcd-entrypoint", "--dry-run"])
        assert "step: add" in result.stdout, result
        return True

    cluster.wait(step, "the cluster to be found")
