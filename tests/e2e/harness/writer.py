"""Writes in the background, and the check that none that was acknowledged is lost."""

import itertools
import threading
import time
import uuid

from .client import EtcdError


class Writer:
    def __init__(self, cluster, interval=0.05, timeout=1):
        self.acknowledged = {}  # key -> value
        self.times = []  # time.monotonic() of each acknowledgement
        self.cluster_ids = set()  # of the clusters that acknowledged
        self.prefix = f"writer/{uuid.uuid4().hex[:8]}/"
        self._cluster = cluster
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._write, args=(interval, timeout), daemon=True)
        self._thread.start()

    def _write(self, interval, timeout):
        """Goes round all members that run, so that a second cluster would take writes, and be found out."""
        for number in itertools.count():
            if self._stopping.wait(interval):
                return
            if not (members := self._cluster.running()):
                continue
            key, value = f"{self.prefix}{number:08}", str(number)
            try:
                reply = members[number % len(members)].client.put(key, value, timeout)
            except EtcdError:
                continue
            self.acknowledged[key] = value
            self.times.append(time.monotonic())
            self.cluster_ids.add(int(reply["header"]["cluster_id"]))

    def wait_progress(self, count=3):
        target = len(self.acknowledged) + count
        self._cluster.wait(lambda: len(self.acknowledged) >= target, f"{count} more acknowledged writes")

    def stop(self):
        self._stopping.set()
        self._thread.join()

    def verify(self, members=None, clusters=1, timeout=30):
        """See writes go through, stop, and find each one on every member (default: the wanted ones)."""
        if not self._stopping.is_set():
            self.wait_progress()
            self.stop()
        assert self.acknowledged, "no write was acknowledged"
        assert len(self.cluster_ids) == clusters, f"writes were acknowledged by the clusters {self.cluster_ids}"
        for member in members or self._cluster.members:
            self._cluster.wait(lambda member=member: self._has_all(member), f"every write on {member}", timeout)

    def _has_all(self, member):
        held = member.client.local_keys(self.prefix)
        lost = [key for key, value in self.acknowledged.items() if held.get(key) != value]
        assert not lost, f"{len(lost)} of {len(self.acknowledged)} acknowledged writes are missing, first {lost[0]}"
        return True
