"""What the tests of snapshots and restores share."""

import hashlib
import os
from pathlib import Path

from harness import FakeServer


def is_sound(content):
    return hashlib.sha256(content[:-32]).digest() == content[-32:]


def name_of(time="20200101T000000", cluster_id=0xABC, revision=2):
    return f"etcd-{time}.000Z-{cluster_id:x}-r{revision}.db"


def names(directory):
    return sorted(path.name for path in directory.iterdir())


def save(member, store, *arguments, **options):
    """Take a snapshot that must succeed. Returns its location: a Path, or for S3 a text."""
    result = member.run("snapshot", store, *arguments, **options)
    assert result.returncode == 0, result
    location = result.stdout.removesuffix("\n")
    return location if location.startswith("s3://") else Path(location)


def fill(member, mebibytes):
    for number in range(mebibytes):
        member.client.put(f"bulk/{number}", os.urandom(1 << 20), timeout=60)


def lose_everything(cluster):
    for member in cluster:
        member.delete()
    for member in cluster:
        member.lose_disk()


def fake_s3(cluster, answer):
    """Points a loopback cluster's S3 at a FakeServer."""
    server = FakeServer(cluster, cluster[0].listen(cluster.reserve_port()), answer)
    cluster.env |= {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}"}
    cluster.env |= {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"}
    return server
