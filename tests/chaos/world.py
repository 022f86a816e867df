"""A cluster under faults, and the bookkeeping that keeps the faults survivable."""

import contextlib
import random
import time
from collections.abc import Iterator
from typing import Any

from harness import EtcdError, PodCluster

Pod = Any


class World:
    """Any number of pods may be down, but the voters that surely have their data stay a majority.

    sound   pods that have served a linearizable read since their disk or their entry was last taken
    unsure  pods that may hold a member entry without the data for it: joining, wiped or leaving
    """

    def __init__(self, cluster: PodCluster, dice: random.Random) -> None:
        self.cluster = cluster
        self.dice = dice
        self.sound: set[Pod] = set()
        self.unsure: set[Pod] = set(cluster.members)
        self.held: set[object] = set()  # the pods and other things that a fault is busy with
        self.copies: dict[Pod, Pod] = {}  # an unsure pod, and the one whose disk it was given
        self.namesakes: list[Pod] = []
        self.cuts: list[tuple[list[Pod], list[Pod] | None]] = []
        self.trace: list[str] = []

    def note(self, text: str) -> None:
        now = time.time()
        self.trace.append(f"{time.strftime('%T', time.gmtime(now))}.{int(now % 1 * 1000):03} {text}")

    def start(self, pod: Pod) -> None:
        pod.start()
        pod.spawn("reconcile", sibling=True)

    def namesake_of(self, pod: Pod) -> Pod:
        twin = type(pod)(self.cluster, pod.hostname, label=f"{pod}-namesake-{len(self.namesakes)}")
        self.cluster.cleanup.callback(twin.delete)
        self.namesakes.append(twin)
        return twin

    @contextlib.contextmanager
    def holding(self, *things: object) -> Iterator[None]:
        self.held.update(things)
        yield
        self.held.difference_update(things)

    def free_pods(self) -> list[Pod]:
        return [pod for pod in self.cluster.members if pod not in self.held]

    def victim(self, candidates: list[Pod]) -> Pod | None:
        """Pods in the middle of a join are the likeliest."""
        weights = [3 if pod in self.unsure else 1 for pod in candidates]
        return self.dice.choices(candidates, weights)[0] if candidates else None

    def can_doubt(self, *pods: Pod) -> bool:
        if any(copy in self.unsure and source in pods for copy, source in self.copies.items()):
            return False
        return 2 * len(self.sound.difference(pods)) > len(self.sound.union(self.unsure, pods))

    def doubt(self, *pods: Pod) -> None:
        self.sound.difference_update(pods)
        self.unsure.update(pods)

    def apply_cuts(self) -> None:
        self.cluster.network.heal()
        for side, other_side in self.cuts:
            self.cluster.network.partition(side, other_side)

    def observe(self) -> None:
        """Learn which of the unsure pods have become voters, and which have lost their entries for good."""
        for pod in self.unsure - self.held:
            if pod in self.cluster.members:
                if _serves(pod):
                    self.note(f"{pod} serves")
                    self.unsure.remove(pod)
                    self.sound.add(pod)
                    self.copies.pop(pod, None)
            elif self._has_no_entry(pod):
                self.note(f"{pod} has no entry")
                self.unsure.remove(pod)

    def _has_no_entry(self, pod: Pod) -> bool:
        witness = next((witness for witness in self.sound - self.held if _serves(witness)), None)
        try:
            return witness is not None and all(
                pod.peer_url not in entry.peer_urls for entry in witness.client.entries()
            )
        except EtcdError:
            return False


def _serves(pod: Pod) -> bool:
    try:
        return bool(pod.client.call("kv/range", {"key": "YQ=="}, timeout=0.2))
    except EtcdError:
        return False
