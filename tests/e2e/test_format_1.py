"""What the first release stored opens whole, and what it printed keeps its shape. format_1/write.py made the files."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness.disasters import wait_recovered
from harness.volumes import copy_volume
from reports import when

pytestmark = pytest.mark.lines(since="latest", until="latest")


@pytest.fixture
def stored(tmp_path):
    archive = Path(__file__).with_name("format_1") / "files.tar.xz"
    subprocess.run(["tar", "--extract", "--file", archive, "--directory", tmp_path], check=True)
    yield tmp_path
    shutil.rmtree(tmp_path)


def on_volumes(cluster, directory):
    for pod in cluster:
        if (directory / pod.hostname).exists():
            subprocess.run(["cp", "--archive", directory / pod.hostname, pod.data_dir], check=True)
    return cluster


def has_shape_of(new, old):
    if isinstance(old, dict):
        return all(key in new and has_shape_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(has_shape_of, new, old))
    return type(new) is type(old)


def labels(output):
    return [line.partition(": ")[0] for line in output.splitlines()]


def test_a_cluster_restarts_as_it_was_and_a_copy_of_it_joins(pods, stored, line):
    cluster = on_volumes(pods(3), stored / "cluster")
    old = json.loads((stored / "status.json").read_text())
    copy_volume(cluster[0], cluster[3])

    assert f"{cluster.up().wait_whole():x}" == old["cluster_id"]

    assert [f"{pod.member_id():x}" for pod in cluster] == [member["id"] for member in old["members"]]
    assert [pod.client.get("key") for pod in cluster] == ["kept"] * 3
    new = when(cluster[2], lambda status: status["healthy"])
    assert has_shape_of(new, old), new
    assert [Path(entry["path"]).name for entry in new["set_aside"]] == [Path(old["set_aside"][0]["path"]).name]
    assert labels(cluster[2].run("run", "--dry-run").stdout) == labels((stored / "dry-run.txt").read_text())
    assert cluster[2].run("prune").returncode == 0 and not cluster[2].set_aside()

    cluster.resize(4)
    cluster.up()
    assert "exec etcd on its data" not in cluster[3].log


def test_a_founding_ticket_founds_its_cluster(pods, stored, line):
    cluster = on_volumes(pods(3), stored / "founding")
    ticket = json.loads((cluster[0].data_dir / "member/wal.ticket").read_text())
    assert f"{cluster.up().wait_whole():x}" == ticket["cluster_id"]


def test_a_joiners_ticket_takes_its_entry(pods, stored, line):
    cluster = on_volumes(pods(4), stored / "joining")
    ticket = json.loads((cluster[3].data_dir / "member/wal.ticket").read_text())
    assert f"{cluster.up()[3].member_id():x}" == ticket["seats"][0]["id"]


def test_requests_are_taken_up(pods, stored, line):
    cluster = on_volumes(pods(3), stored / "cluster")
    survivor, other = cluster[0], cluster[1]
    old_id = int(json.loads((stored / "status.json").read_text())["cluster_id"], 16)
    shutil.copy(stored / "recover.request", survivor.data_dir / "member/wal/entrypoint.request")
    shutil.copy(stored / "rejoin.request", other.data_dir / "member/wal/entrypoint.request")

    survivor.start()
    wait_recovered(cluster, old_id, [survivor])
    other.start()

    cluster.wait_whole([survivor, other])
    assert other.client.get("key") == "kept"


def test_a_request_to_found_alone_is_taken_up(pods, stored, line):
    cluster = on_volumes(pods(3), stored / "found-alone")
    cluster[1].start()
    cluster.wait_whole([cluster[1]])


def test_a_store_of_snapshots_restores(pods, stored, line):
    cluster = pods(1, settings={"restore": {"snapshot": str(stored / "store")}}).up()
    assert cluster[0].client.get("key") == "kept"
