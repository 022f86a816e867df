"""Small volumes: nothing crash-loops for want of room, and a command always frees it."""

import os
import shutil
import subprocess

import pytest
from backups import fill
from harness import killed_at
from reports import run_as_printed, suggested


def leave_free(pod, mebibytes):
    with (pod.volume / "ballast").open("wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(pod.volume).free - (mebibytes << 20))


def mount_ext4(pod, size):
    """Only the pods see it, and what runs in `cluster.mounts.call`."""
    image = pod.cluster.dir / "ext4"
    subprocess.run(["mkfs.ext4", "-q", "-m0", image, size], check=True, capture_output=True)
    mount = pod.cluster.mounts.call(lambda: subprocess.run(["mount", "-o", "loop", image, pod.volume], check=False))
    if mount.returncode != 0:
        pytest.skip("this machine has no loop device")


@pytest.mark.usefixtures("strace")
def test_a_join_that_is_killed_on_a_100_mib_volume_gets_past_its_own_leftovers(pods):
    cluster = pods(1).up()
    cluster.disk_size = "100m"
    writer, pod = cluster.writer(), cluster[1]
    cluster.resize(2)
    wal = pod.globals["etcd"]["data_dir"] + "/member/wal"
    pod.start(wrapper=killed_at("rename(at2?)?", path=wal + ".tmp")).wait()
    assert shutil.disk_usage(pod.volume).free < 64 << 20
    pod.stop()

    # etcd's vain try for a spare WAL file fills a tmpfs for a moment, and a commit in that moment ends it.
    cluster.restart = True
    cluster.up()

    writer.verify()


def test_a_blank_member_waits_for_room_for_two_wal_files_on_ext4(pods):
    """There etcd keeps what it got of the spare file, and so could never write to its database."""
    cluster = pods(1)
    pod = cluster[0]
    mount_ext4(pod, "115M")

    pod.start()

    cluster.keep_waiting([pod], about="needs 128.0 MiB of room.*enlarge the volume", seconds=1)


def test_prune_frees_the_room_for_the_second_wal_file_on_ext4(pods):
    cluster = pods(1).up()
    cluster.resize(2)
    pod = cluster[1]
    mount_ext4(pod, "200M")

    def set_much_aside():
        old = pod.data_dir / "set-aside/20260101T000000Z"
        old.mkdir(parents=True)
        leave_free(pod, 100)
        (pod.volume / "ballast").rename(old / "ballast")

    cluster.mounts.call(set_much_aside)
    pod.start()

    run_as_printed(pod, suggested(pod.wait_log("waiting: .*of room"), "prune"))
    cluster.wait_whole()


def test_a_joiner_takes_no_entry_without_room_for_the_clusters_database(pods):
    cluster = pods(1, disk_size="400m").up()
    fill(cluster[0], 40)
    cluster.resize(2)
    pod = cluster[1]
    leave_free(pod, 100)

    pod.start()

    def names_the_database_and_two_wal_files():
        # How many pages bbolt takes for the same keys depends on when its batches commit.
        needed = int(cluster[0].client.status()["dbSize"]) / (1 << 20) + 2 * 64
        return f"the cluster's data needs {needed:.1f} MiB of room" in pod.log

    cluster.wait(names_the_database_and_two_wal_files, "the room that the joiner needs in its log")
    cluster.keep_waiting([pod], about="the cluster's data needs .*MiB of room.*enlarge the volume", seconds=1)
    assert len(cluster.ids(cluster[0])) == 1
    (pod.volume / "ballast").unlink()
    cluster.wait_whole()


def test_rejoin_without_room_for_two_copies_warns_and_prune_frees_it(pods):
    cluster = pods(3, disk_size="300m", restart=True).up()
    fill(cluster[0], 30)
    writer, pod = cluster.writer(), cluster[2]
    cluster.wait(lambda: pod.client.get("bulk/29"), "the data on every member")
    leave_free(pod, 30)

    result = pod.run("rejoin")
    assert result.returncode == 0 and "no room for a second copy" in result.stderr, result
    line = pod.wait_log("waiting: .*of room")
    assert len(pod.set_aside()) == 1

    run_as_printed(pod, suggested(line, "prune"))

    cluster.wait_whole()
    writer.verify()


def test_prune_frees_the_room_of_a_database_that_lost_its_wal(pods):
    cluster = pods(3, disk_size="300m").up()
    fill(cluster[0], 20)
    pod = cluster[2]
    cluster.wait(lambda: pod.client.get("bulk/19"), "the data on every member")
    pod.stop()
    shutil.rmtree(pod.data_dir / "member/wal")
    leave_free(pod, 140)

    pod.start()

    run_as_printed(pod, suggested(pod.wait_log("waiting: .*of room"), "prune"))
    cluster.wait_whole()
