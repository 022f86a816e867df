"""A benchmark, run only by name: the chart beside a StatefulSet of bare etcd, in turns, $ROUNDS times each."""

import json
import os
import re
import statistics
import time
from pathlib import Path

from cluster import CHART, Cluster, Release
from namespace import TIMEOUT, wait

ROUNDS = int(os.environ.get("ROUNDS", 5))


class Chart(Release):
    def manifest(self):
        render = ["template", self.name, CHART, "--skip-tests", "--values=-"]
        return self.namespace.helm(*render, stdin=json.dumps(self.values))

    def prepare_replacement(self):
        pass


class Bare(Cluster):
    def manifest(self):
        words = {"NAME": self.name, "IMAGE": self.images.etcd, "DOMAIN": self._domain()}
        template = Path(__file__).with_name("bare-etcd.yaml").read_text()
        return re.sub("|".join(words), lambda word: words[word[0]], template)

    def prepare_replacement(self):
        """The operator's work, which is done before the clock starts."""
        self.namespace.kubectl("patch", "configmap", self.name, '-p={"data":{"ETCD_INITIAL_CLUSTER_STATE":"existing"}}')
        member = f"{self.member_ids()[self.pod(2)]:x}"
        wait(lambda: self.etcdctl("member", "remove", member), "the removal")
        url = f"--peer-urls=http://{self.pod(2)}.{self._domain()}:2380"
        wait(lambda: self.etcdctl("member", "add", self.pod(2), url), "the addition")

    def _domain(self):
        return f"{self.name}.{self.namespace.name}.svc.cluster.local"


def measure(etcd):
    """Seconds from `kubectl create` to three ready pods, and from deleting a pod with its claim to its being ready."""
    kubectl, timeout = etcd.namespace.kubectl, f"--timeout={TIMEOUT}s"
    manifest = etcd.manifest()
    start = time.monotonic()
    kubectl("create", "--filename=-", stdin=manifest)
    kubectl("wait", f"statefulset/{etcd.name}", "--for=jsonpath={.status.readyReplicas}=3", timeout)
    install = time.monotonic() - start

    # A disk is lost at any moment of the DNS cache's life, not just after it was filled. Here it has run out.
    time.sleep(31)
    etcd.prepare_replacement()
    start = time.monotonic()
    etcd.lose_disks(2)
    kubectl("wait", f"pod/{etcd.pod(2)}", "--for=create", timeout)
    kubectl("wait", f"pod/{etcd.pod(2)}", "--for=condition=Ready", timeout)
    lost_disk = time.monotonic() - start

    kubectl("delete", "--filename=-", stdin=manifest)
    kubectl("delete", "pods", "--all", "--grace-period=1")
    etcd.namespace.say(
        f"{etcd.name}: install {install:.1f} s, lost disk {lost_disk:.1f} s, load {os.getloadavg()[0]:.1f}"
    )
    return install, lost_disk


def test_speed(namespace, images):
    # Each round has names of its own, which DNS has not heard of.
    rounds = [
        [measure(Bare(namespace, images, f"bare{n}")), measure(Chart(namespace, images, f"etcd{n}"))]
        for n in range(ROUNDS)
    ]
    for index, what in enumerate(["install to ready", "lost disk to ready"]):
        bare, chart = (statistics.median(pair[side][index] for pair in rounds) for side in (0, 1))
        print(f"{what}: chart {chart:.1f} s, bare etcd {bare:.1f} s, ratio {chart / bare:.2f} (medians of {ROUNDS})")
