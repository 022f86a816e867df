"""Seeing a member replace its own data, and seeing it not do so."""

import os
import re

from .cluster import own_lines
from .damage import EARLY_SNAPSHOTS, repairs, wait_snapshot

BY_HAND = {"repair": {"damaged_data": False}}


def fragile(make, size=3, settings=None, arguments=None, **options):
    """A running cluster that restarts its containers, and whose members cannot rebuild a database from their WAL."""
    settings = {"additional_arguments": EARLY_SNAPSHOTS | (arguments or {})} | (settings or {})
    cluster = make(size, restart=True, settings=settings, **options).up()
    for member in cluster:
        wait_snapshot(member)
    return cluster


def start_damaged(member, damage):
    member.stop()
    damage(member)
    member.start()


def wait_replaced(member, old_id, kind="damaged_data", times=1):
    """Wait until the member is a voter under another ID, for the given time on this volume."""
    cluster = member.cluster
    cluster.wait(lambda: len(member.set_aside()) >= times, f"{member} to set its data aside", interval=0.2)
    cluster.wait_whole(interval=0.3)
    assert old_id not in cluster.ids()
    assert len(member.set_aside()) == times
    assert repairs(member) == {kind: times}


def assert_unrepaired(*members):
    for member in members:
        assert not member.set_aside() and not repairs(member), f"{member} has set its data aside"


def wait_said(member, pattern):
    """The first of the product's own lines that matches, in any start."""

    def search():
        lines = (line for start in member.starts for line in own_lines(start.stderr))
        return next((line for line in lines if re.search(pattern, line)), None)

    return member.cluster.wait(search, f"{member} to say /{pattern}/", interval=0.2)


def etcd_children(member):
    """The etcds of `run`'s experiment: for each process ID, whether it is on the member's own data."""
    found = {}
    for pid, argv in member.process.children().items():
        directories = [word.partition("=")[2] for word in argv if word.startswith("--data-dir=")]
        if directories and os.path.basename(argv[0]) == "etcd":
            found[pid] = directories[-1] == member.globals["etcd"]["data_dir"]
    return found
