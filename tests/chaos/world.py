"""A cluster under faults, and the bookkeeping that keeps the faults survivable."""

import contextlib
import json
import os
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import EtcdError, PodCluster, damage

Pod = Any
REPLACEMENTS = ("damaged_data", "diverged")  # the kinds of repair that set data aside
_HOUR = 3600


@dataclass(eq=False)
class Injury:
    """A fault that the product is to get over by itself."""

    kind: str
    pod: Pod | None = None
    harms_data: bool = False
    forgets: bool = False  # entries that it had acknowledged
    since: float = field(default_factory=time.monotonic)
    first_start: int = 0
    set_aside: list[Path] = field(default_factory=list)  # before it

    def __str__(self) -> str:
        return f"{self.kind} on {self.pod or 'the cluster'}"


@dataclass
class Healing:
    kind: str
    seconds: float
    was_replaced: bool


class World:
    """Any number of pods may be down, but the voters that surely have their data stay a majority.

    sound   pods that have served a linearizable read since their disk or their entry was last taken
    unsure  pods that may hold a member entry without the data for it: joining, wiped, damaged or leaving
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
        self.sidecars: list[Any] = []
        self.last_fault = time.monotonic()
        self.injuries: list[Injury] = []  # that have yet to heal
        self.healings: list[Healing] = []
        self.repairs: set[tuple[str, str]] = set()  # the kind and the text of each record that was seen
        self.forgetful: set[Any] = set()  # the starts on a log that a fault has shortened
        self.witnesses: dict[str, str] = {}  # acknowledged keys, whose values a fault has changed on one disk

    def note(self, text: str) -> None:
        now = time.time()
        self.trace.append(f"{time.strftime('%T', time.gmtime(now))}.{int(now % 1 * 1000):03} {text}")

    def start(self, pod: Pod) -> None:
        pod.start()
        self.sidecars.append(pod.spawn("reconcile", sibling=True))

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

    @property
    def injured(self) -> set[Pod]:
        return {injury.pod for injury in self.injuries if injury.pod}

    def open(self, injury: Injury) -> Injury:
        self.note(str(injury))
        if injury.pod:
            injury.first_start, injury.set_aside = len(injury.pod.starts), injury.pod.set_aside()
        self.injuries.append(injury)
        return injury

    def close(self, injury: Injury) -> None:
        """It has healed."""
        self.read_repairs()
        pod = injury.pod
        set_aside = [path for path in pod.set_aside() if path not in injury.set_aside] if pod else []
        self.note(f"{injury} has healed{', with its data set aside' if set_aside else ''}")
        assert injury.harms_data or not set_aside, f"{injury} is no damage, but there is now {set_aside}"
        if injury.harms_data:
            is_recorded = any(kind in REPLACEMENTS for kind, _ in _recent_repairs(pod))
            assert set_aside or not is_recorded, f"{injury} was repaired, but nothing is set aside"
            damage.age_repairs(pod)  # a member that was replaced within the hour would wait the next time
        if injury.forgets:
            self.forgetful.update(pod.starts[injury.first_start :])
        self.injuries.remove(injury)
        self.healings.append(Healing(injury.kind, time.monotonic() - injury.since, bool(set_aside)))

    def read_repairs(self) -> None:
        """Often, since the records go with the disks. Only a pod whose data was harmed may have been replaced."""
        harmed = {injury.pod for injury in self.injuries if injury.harms_data}
        for pod in self.cluster.everyone:
            for kind, record in _recent_repairs(pod):
                self.repairs.add((kind, record))
                assert pod in harmed or kind not in REPLACEMENTS, f"{pod} was replaced for no fault: {record}"

    def can_doubt(self, *pods: Pod) -> bool:
        if "data" in self.held or self.injured.intersection(pods):
            return False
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
        self.read_repairs()
        self._free_memory()
        for pod in self.unsure - self.held - self.injured:
            if pod in self.cluster.members:
                if serves(pod):
                    self.note(f"{pod} serves")
                    self.unsure.remove(pod)
                    self.sound.add(pod)
                    self.copies.pop(pod, None)
            elif self._has_no_entry(pod):
                self.note(f"{pod} has no entry")
                self.unsure.remove(pod)

    def _free_memory(self) -> None:
        """The disks are in memory, where each file of a WAL that is set aside would keep its 64 MB."""
        for pod in self.cluster.everyone:
            for path in pod.data_dir.glob("set-aside/*/member/wal/*"):
                os.truncate(path, 0)

    def _has_no_entry(self, pod: Pod) -> bool:
        witness = next((witness for witness in self.sound - self.held if serves(witness)), None)
        try:
            return witness is not None and all(
                pod.peer_url not in entry.peer_urls for entry in witness.client.entries()
            )
        except EtcdError:
            return False


def _recent_repairs(pod: Pod) -> list[tuple[str, str]]:
    """Those that close() has not dated back."""
    paths = [path for path in pod.data_dir.glob("entrypoint.repairs/*") if not path.suffix]
    records = [(path.name, path.read_text()) for path in paths]
    return [(kind, record) for kind, record in records if time.time() - json.loads(record)["time"] < _HOUR]


def serves(pod: Pod) -> bool:
    try:
        return bool(pod.client.call("kv/range", {"key": "YQ=="}, timeout=0.2))
    except EtcdError:
        return False
