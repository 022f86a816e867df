"""Static pods under a real kubelet. .ci/kubelet provides it, with its images and a network and mounts of its own."""

import json
import os
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest
from harness import EtcdError, LoopbackCluster, holds_for, wait_for

MANIFESTS = os.environ.get("STATIC_POD_PATH")
pytestmark = pytest.mark.skipif(not MANIFESTS, reason="needs the kubelet of .ci/kubelet")


def kubelets_pods():
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open("http://127.0.0.1:10255/pods") as reply:
            return {pod["metadata"]["name"].rpartition("-")[0]: pod for pod in json.load(reply)["items"] or []}
    except OSError as error:
        raise AssertionError(f"the kubelet: {error}") from None


def logs():
    files = sorted(Path("/var/log/pods").glob("*/*/*.log"))
    return "\n".join(f"--- {file}\n{file.read_text()[-2000:]}" for file in files)


def wait(condition, what):
    return wait_for(condition, what, timeout=240, interval=0.5, explain=logs)


def answers(member):
    try:
        return bool(member.peer_list())
    except EtcdError:
        return False


class Host:
    """One member's volume and pod. The one kubelet stands in for every host's, so each pod has a name of its own."""

    def __init__(self, member, cpu):
        self.member = member
        self.disk = member.dir / "disk"
        self.disk.mkdir()
        self.mount()
        member.data_dir = member.volume / "$(data) $$"  # which Kubernetes must not expand
        self.log_file = member.dir / "etcd.log"
        self.options = {"name": member.name, "image": f"etcd:line-{member.line}", "cpu": cpu, "directory": MANIFESTS}
        self.options |= {"volume": str(member.volume), "log_file": str(self.log_file)}
        member.settings = {"binary": None, "static_pod": self.options}

    def mount(self):
        subprocess.run(["mount", "--bind", self.disk, self.member.volume], check=True)

    def unmount(self):
        subprocess.run(["umount", self.member.volume], check=True)

    def manifest(self, expected="changed"):
        result = self.member.run("manifest")
        assert result.stdout.startswith(f"{expected}: "), result

    def wait_ready(self, other_than=None):
        """Returns the pod, once both its containers are ready."""

        def ready():
            pod = kubelets_pods().get(self.member.name)
            assert pod and not (other_than and pod["metadata"]["uid"] == other_than["metadata"]["uid"])
            statuses = pod["status"].get("containerStatuses", [])
            assert [(each["ready"], each["restartCount"]) for each in statuses] == [(True, 0)] * 2, pod["status"]
            return pod

        return wait(ready, f"the pod {self.member} to be ready")

    def wait_gone(self):
        wait(lambda: self.member.name not in kubelets_pods() and not answers(self.member), f"{self.member} to be gone")


class StaticCluster(LoopbackCluster):
    """Its members' processes are the kubelet's. Its files go when the kubelet's whole machine does."""

    def running(self):
        return self.members

    def logs(self):
        return logs()


def test_two_clusters_on_one_host(tmp_path):
    slow = {"additional_arguments": {"election-timeout": 2500, "heartbeat-interval": 250}}
    # `restart`, since a member may be down for a while.
    main = StaticCluster(3, prefix="main-", line="latest", tls="mutual", settings=slow, restart=True, parent=tmp_path)
    events = StaticCluster(1, prefix="events-", line="3.4", restart=True, parent=tmp_path)
    hosts = [Host(member, "200m") for member in main] + [Host(events[0], "50m")]
    for host in hosts:
        host.manifest()
    pods = [host.wait_ready() for host in hosts]
    assert main.wait_whole() != events.wait_whole()
    assert [each[0].client.status()["version"][:3] for each in (main, events)] == ["3.5", "3.4"]
    assert [pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] for pod in pods] == ["200m"] * 3 + ["50m"]
    assert ['"election-timeout":"2.5s"' in host.log_file.read_text() for host in hosts] == [True, True, True, False]
    ids, writers = main.ids(), [main.writer(), events.writer()]
    status = main[0].run("status")  # on the host
    assert status.returncode == 0, status

    # A change replaces that pod, and the same settings none.
    hosts[0].options["cpu"] = "300m"
    hosts[0].manifest()
    for host in hosts:
        host.manifest("unchanged")
    hosts[0].wait_ready(other_than=pods[0])

    # Without its volume there is no pod, and nothing is written in the volume's place.
    host = hosts[1]
    host.unmount()
    host.wait_gone()
    assert host.member.run("manifest").returncode == 1
    holds_for(5, lambda: host.member.name not in kubelets_pods(), "no pod without its volume", interval=0.5)
    assert host.member.disk() == {}
    host.mount()
    main.wait_whole()
    assert main.ids() == ids

    # A new volume gets a manifest, and its member a new entry.
    host.unmount()
    host.wait_gone()
    shutil.rmtree(host.disk)
    host.disk.mkdir()
    host.mount()
    host.manifest()
    main.wait_whole()
    assert len(main.ids() - ids) == 1

    for writer in writers:
        writer.verify()
    for host, pod in zip(hosts[2:], pods[2:], strict=True):
        assert host.wait_ready()["metadata"]["uid"] == pod["metadata"]["uid"]
