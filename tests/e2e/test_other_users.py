"""Commands that somebody else types than the user that etcd runs as."""

import json
import os
import shutil

import pytest

NOBODY = 65534


@pytest.fixture(autouse=True)
def _other_users(tmp_path):
    try:
        os.chown(tmp_path, NOBODY, NOBODY)
    except OSError:
        pytest.skip("only root can act as another user")


def test_what_root_leaves_belongs_to_the_owner_of_the_data(loopback):
    member = loopback(2)[0]
    member.data_dir.mkdir(parents=True)
    os.chown(member.data_dir, NOBODY, NOBODY)
    member.cluster.dir.chmod(0o755)
    result = member.run("recover", "--empty")
    assert result.returncode == 0, result
    owners = {path.name: (path.stat().st_uid, path.stat().st_gid) for path in member.data_dir.rglob("*")}
    assert owners == dict.fromkeys(["member", "wal.found-alone"], (NOBODY, NOBODY))


def test_status_takes_no_lack_of_permission_for_damage(loopback):
    cluster = loopback(1).up()
    cluster.dir.chmod(0o755)
    program, *arguments = cluster[0].command("status", "--json")
    as_nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    result = cluster[0].run(command=[*as_nobody, shutil.copy(program, cluster.dir), *arguments])
    assert result.returncode == 0, result
    assert "disk_unknown" in [note["code"] for note in json.loads(result.stdout)["notes"]]


def test_a_member_starts_beside_scratch_files_that_it_cannot_delete(loopback):
    cluster = loopback(1).up()
    member, writer = cluster[0], cluster.writer()
    writer.verify()
    member.stop()
    leftover = member.data_dir / "entrypoint.scratch" / "replay"
    leftover.mkdir(parents=True)
    (leftover / "db").touch()
    os.chown(leftover, NOBODY, NOBODY)
    member.start(wrapper=["setpriv", "--bounding-set=-dac_override"])
    cluster.wait_whole()
    writer.verify()
    assert (leftover / "db").exists()
