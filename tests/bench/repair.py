"""How long a repair takes with no command typed."""

import random
import statistics
import time
from collections.abc import Sequence

from harness.damage import EARLY_SNAPSHOTS, truncate_database, wait_snapshot
from measure import SETTLING, Bench, report
from space import MIB, delete_keys, fill_up, reconcile_beside, wait_writable, with_quota

QUOTA = 32 * MIB
REST = 8  # of `reconcile`, between two rounds


def repair(bench: Bench) -> None:
    _report("A truncated database, back to a voter", [_damaged_database(bench) for _ in range(bench.runs(6))])
    _report("Full, from deleting the keys to a write", [_deleted_keys(bench) for _ in range(bench.runs(6))])


def _report(what: str, seconds: Sequence[float]) -> None:
    report(what, f"{statistics.mean(seconds):.1f} s, at most {max(seconds):.1f}", target="≤ 30 s")


def _damaged_database(bench: Bench) -> float:
    """The last start is recent here. After an older one, one more start dies first, and a kubelet adds its back-off."""
    with bench.cluster(3, restart=True, settings={"additional_arguments": EARLY_SNAPSHOTS}) as cluster:
        pod = cluster.up().followers()[0]
        wait_snapshot(pod)
        time.sleep(SETTLING)
        pod.kill()
        truncate_database(pod)
        start = time.monotonic()
        pod.start()
        cluster.wait_whole()
        assert pod.set_aside(), f"etcd got over the damage alone\n{pod.log}"
        return time.monotonic() - start


def _deleted_keys(bench: Bench) -> float:
    with bench.cluster(3, settings=with_quota(QUOTA, repair={"compact": True})) as cluster:
        reconcile_beside(cluster.up())
        fill_up(cluster[0], quota=QUOTA)
        time.sleep(random.uniform(REST, 2 * REST))  # each has seen the alarm, and given up on it
        start = time.monotonic()
        delete_keys(cluster[0])
        wait_writable(cluster)
        return time.monotonic() - start
