"""What must hold once the faults have stopped. Each check raises AssertionError."""

import hashlib
import json
import re
import signal
from collections.abc import Sequence
from typing import Any

from harness import PodCluster, Writer
from world import World

TIME_TO_HEAL = 180  # a joiner gives an abandoned learner 60 s, and DNS 40 s
_CRASHES = {-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE}
# How raft notices a member that has forgotten entries which it acknowledged.
_AMNESIA = re.compile(r"tocommit\(\d+\) is out of range.*")
_STARTED_AS = re.compile(r"\b([0-9a-f]+) became follower at term")


def check_all(world: World, writers: list[Writer], earlier: Sequence[Writer] = ()) -> None:
    """`earlier` wrote before a disaster, and so to another cluster ID."""
    cluster = world.cluster
    cluster_id = cluster.wait_whole(timeout=TIME_TO_HEAL, interval=0.5)
    for writer in [*writers, *earlier]:
        writer.verify()
    for writer in writers:
        assert writer.cluster_ids == {cluster_id}, f"{writer.cluster_ids} took writes, but the cluster is {cluster_id}"
    cluster.wait(lambda: _have_equal_hashes(cluster), "equal keys, values and revisions", timeout=30, interval=0.5)
    assert cluster[0].client.local_keys("witness/").items() >= world.witnesses.items(), "a diverged value has won"
    for pod in cluster.everyone:
        for number, start in enumerate(pod.starts):
            assert start.returncode not in _CRASHES, f"start {number} of {pod} crashed with {start.returncode}"
            found = start not in world.forgetful and _AMNESIA.search(start.stderr)
            assert not found, f"start {number} of {pod} had amnesia: {found[0][:200]}"
    for sidecar in world.sidecars:
        assert sidecar.returncode not in _CRASHES, f"`reconcile` crashed: {sidecar!r}"
    _check_no_id_has_run_in_two_pods(cluster)


def check_one_recovery(cluster: PodCluster) -> None:
    recovered = [pod for pod in cluster.everyone for start in pod.starts if "put the new data in place" in start.stderr]
    assert len(recovered) == 1, f"{recovered} have recovered"


def _check_no_id_has_run_in_two_pods(cluster: PodCluster) -> None:
    users: dict[str, object] = {}
    for pod in cluster.everyone:
        for member_id in {found for start in pod.starts for found in _STARTED_AS.findall(start.stderr)}:
            assert users.setdefault(member_id, pod) is pod, f"{users[member_id]} and {pod} both ran as {member_id}"
    assert users, "no start of etcd was found in the logs"


def _have_equal_hashes(cluster: PodCluster) -> bool:
    hashes = {pod: _hash(pod) for pod in cluster.members}
    assert len(set(hashes.values())) == 1, hashes
    return True


def _hash(pod: Any) -> str:
    """Of the member's own copy. etcd's HashKV cannot be reached through the JSON gateway of most releases."""
    everything = pod.client.call("kv/range", {"key": "AA==", "range_end": "AA==", "serializable": True}, timeout=20)
    state = [everything["header"]["revision"], everything["kvs"]]
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()
