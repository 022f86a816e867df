"""What power cuts, dying disks and restored volumes do to a stopped member's data.

etcd gets over some of it alone. Until its first raft snapshot it rebuilds a lost database from the WAL, so pass it
EARLY_SNAPSHOTS and use wait_snapshot(). It misses a lost tail only under the leader to which it acknowledged that.
"""

import json
import os
import random
import shutil
import struct
import subprocess
from collections import namedtuple
from pathlib import Path

EARLY_SNAPSHOTS = {"snapshot-count": 10}  # for `additional_arguments`

_ENTRY = 2
_Record = namedtuple("_Record", "path start end type")
_Meta = namedtuple("_Meta", "transaction page_size root pages")


def database(member):
    return member.data_dir / "member/snap/db"


def wal_files(member):
    own = member.globals["etcd"].get("additional_arguments", {}).get("wal-dir")
    return sorted(Path(own or member.data_dir / "member/wal").glob("*.wal"))


def snapshot_files(member):
    return sorted(member.data_dir.glob("member/snap/*.snap"))


def wait_snapshot(member):
    """Write until this running member has a raft snapshot."""

    def has_one():
        member.client.put("padding", "")
        return snapshot_files(member)

    member.cluster.wait(has_one, f"a raft snapshot on {member}", interval=0)


def _stopped(member):
    assert not member.running, f"{member} is running"
    return member


def _overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def _noise(length):
    return random.Random(length).randbytes(length)


# The database


def _meta(path):
    """The newer of bbolt's two meta pages."""

    def read(offset):
        file.seek(offset + 16)
        _, _, page_size, _, root, _, _, pages, transaction = struct.unpack("<4I5Q", file.read(56))
        return _Meta(transaction, page_size, root, pages)

    with path.open("rb") as file:
        first = read(0)
        return max(first, read(first.page_size))


def truncate_database(member):
    """Before its root page: most of the file is unused, and etcd would not miss that."""
    path = database(_stopped(member))
    meta = _meta(path)
    os.truncate(path, meta.root * meta.page_size)


def empty_database(member):
    os.truncate(database(_stopped(member)), 0)


def delete_database(member):
    database(_stopped(member)).unlink()


def overwrite_pages(member):
    """All but the meta pages, which alone have a checksum."""
    path = database(_stopped(member))
    meta = _meta(path)
    _overwrite(path, 2 * meta.page_size, _noise((meta.pages - 2) * meta.page_size))


def overwrite_meta_pages(member):
    path = database(_stopped(member))
    _overwrite(path, 0, _noise(2 * _meta(path).page_size))


def diverge(member, value, into=None):
    """Change a stored value in place, by default to its upper case. etcd runs on, and serves the changed one.

    The value must be in the file, as it is after a SIGTERM, and long enough to occur nowhere else.
    """
    path = database(_stopped(member))
    old, new = value.encode(), (into or value.upper()).encode()
    assert len(old) == len(new) and old != new
    meta = _meta(path)
    with path.open("rb") as file:
        used = file.read(meta.pages * meta.page_size)
    assert old in used, f"{value} is not in the database of {member}"
    _overwrite(path, 0, used.replace(old, new))


# The log


def _entries(member):
    """The WAL's records of raft entries, oldest first."""
    found = []
    for path in wal_files(member):
        with path.open("rb") as file:
            while frame := int.from_bytes(file.read(8), "little"):
                start, length, padding = file.tell(), frame & (1 << 56) - 1, frame >> 56 & 7
                found.append(_Record(path, start - 8, start + length, int.from_bytes(file.read(2)[1:], "little")))
                file.seek(start + length + padding)
    return [record for record in found if record.type == _ENTRY]


def garble_wal_head(member):
    """Not even the member's ID can be read."""
    for path in wal_files(_stopped(member)):
        _overwrite(path, 0, _noise(512))


def garble_wal_middle(member):
    """Flip the last bytes of an entry in the middle of the newest file, which etcd reads at every start."""
    entries = _entries(_stopped(member))
    entries = [entry for entry in entries if entry.path == entries[-1].path]
    entry = entries[len(entries) // 2]
    with entry.path.open("rb") as file:
        old = os.pread(file.fileno(), 4, entry.end - 4)
    _overwrite(entry.path, entry.end - 4, bytes(byte ^ 0x55 for byte in old))


def lose_wal_tail(member, entries=3):
    """As a disk does that lied about fsync: the log ends cleanly, some entries early."""
    first_lost = _entries(_stopped(member))[-entries]
    size = first_lost.path.stat().st_size
    os.truncate(first_lost.path, first_lost.start)
    os.truncate(first_lost.path, size)
    for path in wal_files(member):
        if path > first_lost.path:
            path.unlink()


def delete_snapshot_files(member):
    """etcd 3.7 needs none. Nor does a WAL from index 0, so its first file is renamed as if older ones were purged."""
    assert snapshot_files(_stopped(member)), f"{member} has no raft snapshot"
    for path in snapshot_files(member):
        path.unlink()
    first = wal_files(member)[0]
    first.rename(first.with_name(first.name.replace("-0000000000000000.", "-0000000000000001.")))


DAMAGE = {
    function.__name__: function
    for function in (
        truncate_database,
        empty_database,
        delete_database,
        overwrite_pages,
        overwrite_meta_pages,
        delete_snapshot_files,
        garble_wal_head,
        garble_wal_middle,
        lose_wal_tail,
    )
}


# The whole volume


def _copy(source, target):
    subprocess.run(["cp", "--archive", "--sparse=always", f"{source}/.", target], check=True)


def keep_copy(member):
    """Copy the volume as of one instant, for roll_back(). The member may be running."""
    copy = member.dir / "earlier-volume"
    shutil.rmtree(copy, ignore_errors=True)
    running = member.running
    if running:
        member.freeze()
    try:
        _copy(member.volume, copy)
    finally:
        if running:
            member.thaw()


def roll_back(member):
    """Put back what keep_copy() kept."""
    member.lose_disk()
    _copy(member.dir / "earlier-volume", member.volume)


def fill_volume(member, leave=0):
    """Take all but so many bytes of a pod's own small disk. Returns the file to delete."""
    assert member.cluster.disk_size, "this would fill the host's disk"
    ballast = member.volume / "ballast"
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(member.volume).free - leave)
    return ballast


# The record of repairs


def _records(member):
    return [path for path in member.data_dir.glob("entrypoint.repairs/*") if not path.suffix]


def repairs(member):
    """How many repairs of each kind this volume has seen."""
    return {path.name: json.loads(path.read_text())["count"] for path in _records(member)}


def age_repairs(member, seconds=3700):
    """Date every repair back, by default past the hour within which a second one waits. The member may be running."""
    for path in _records(member):
        record = json.loads(path.read_text())
        record["time"] -= seconds
        draft = path.with_suffix(".aged")
        draft.write_text(json.dumps(record) + "\n")
        draft.replace(path)
