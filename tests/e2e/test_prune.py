"""`prune`."""

import json

import pytest


@pytest.mark.parametrize("own_wal_dir", [False, True])
def test_deletes_what_was_set_aside_and_only_on_a_healthy_voter(loopback, own_wal_dir):
    cluster = loopback(1)
    member = cluster[0]
    wal_dir = member.volume / "log" if own_wal_dir else member.data_dir / "member/wal"
    if own_wal_dir:
        cluster.configure(additional_arguments={"wal-dir": str(wal_dir)})
    precious = cluster.dir / "precious"
    for path in (wal_dir / "0.tmp", member.data_dir / "member/snap/db", precious / "file"):
        path.parent.mkdir(parents=True)
        path.write_bytes(b"x" * 1024)
    cluster.up()  # which sets these leftovers aside
    member.client.put("key", "value")
    aside = [*member.set_aside(), *member.volume.glob("log.set-aside-*")]
    assert len(aside) == 1 + own_wal_dir
    (aside[0] / "link").symlink_to(precious)

    shown = json.loads(member.run("status", "--json").stdout)["set_aside"]
    assert [entry["path"] for entry in shown] == [str(path) for path in aside]
    assert sum(entry["size"] for entry in shown) == 2048

    member.stop()
    disk = member.disk()
    refused, listed = member.run("prune"), member.run("prune", "--dry-run")
    assert refused.returncode == 1 and "only a healthy voter" in refused.stderr, refused
    size = "1.0 KiB" if own_wal_dir else "2.0 KiB"
    assert listed.stdout == "".join(f"would delete {path} ({size})\n" for path in aside)
    assert member.disk() == disk

    cluster.up()
    pruned, again = member.run("prune"), member.run("prune")
    assert (pruned.returncode, pruned.stdout) == (0, listed.stdout.replace("would delete", "deleted"))
    assert (again.returncode, again.stdout) == (0, "")
    assert not any(path.exists() for path in aside)
    assert (precious / "file").exists()
    member.recreate()
    cluster.wait_whole()
    assert member.client.get("key") == "value"
