"""`manifest` on this host's files. tests/kubelet gives its pods to a real kubelet."""

import json
import os

import pytest
from harness import entrypoint, killed_at


class Host:
    """One member of one cluster, with `/` as its volume."""

    def __init__(self, cluster, directory, name="etcd-main"):
        self.member = cluster[0]
        self.options = {"name": name, "image": "etcd:1", "volume": "/", "directory": str(directory)}
        self.member.settings = {"static_pod": self.options}
        self.link = directory / f"{name}.json"
        self.file = self.member.data_dir / "static-pod.json"

    def run(self, *arguments, status=0, **options):
        result = self.member.run("manifest", *arguments, **options)
        assert result.returncode == status, result
        return result

    def state(self):
        links = {path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in self.link.parent.iterdir()}
        return self.member.disk(), links

    def refuses(self, status, message):
        before = self.state()
        (line,) = self.run(status=status).stderr.splitlines()
        assert message in line
        assert self.state() == before

    @property
    def pod(self):
        return json.loads(self.link.read_text())


@pytest.fixture
def host(loopback, tmp_path):
    return Host(loopback(1), tmp_path)


def test_the_manifest_lies_on_the_volume_and_a_second_run_changes_nothing(host):
    printed = host.run("--dry-run").stdout
    assert host.state() == ({}, {})

    assert host.run().stdout == f"changed: {host.link} -> {host.file}\n"
    assert os.readlink(host.link) == str(host.file)
    assert host.file.read_text() == printed
    assert host.pod["spec"]["volumes"][0]["hostPath"]["path"] == str(entrypoint())
    before = host.state()
    assert host.run().stdout.startswith("unchanged: ")
    assert host.state() == before

    host.link.unlink()  # as on a new host that is given the volume
    assert host.run().stdout.startswith("changed: ")
    assert host.link.read_text() == printed
    assert host.member.disk() == before[0]


def test_the_pods_command_and_settings_start_the_member(host):
    host.options["log_file"] = str(host.member.dir / "etcd.log")
    host.member.settings["additional_arguments"] = {"election-timeout": 1500}
    host.run("--", "--quota-backend-bytes=123456789")
    settings = host.member.dir / "from-the-pod.json"
    settings.write_text(host.pod["metadata"]["annotations"]["etcd-entrypoint/settings"])
    in_pod = {"/usr/local/sbin/etcd-entrypoint": entrypoint(), "/etc/ccp/globals/globals.json": settings}
    command = [in_pod.get(word, word) for word in host.pod["spec"]["containers"][0]["command"]]

    host.member.start(command=command)
    host.member.cluster.wait_whole()
    assert (host.member.flag("election-timeout"), host.member.flag("quota-backend-bytes")) == ("1500", "123456789")
    assert "ready to serve client requests" in (host.member.dir / "etcd.log").read_text()

    host.member.stop()
    host.member.lose_disk()  # which is how an unmounted volume looks
    assert host.member.start(command=command).wait() == 2
    assert host.member.disk() == {}


@pytest.mark.parametrize(
    ("call", "number"), [("write", 1), ("rename.*", 1), ("symlink.*", 1), ("rename.*", 2)], ids=str
)
def test_a_kill_leaves_the_old_manifest_or_the_new(host, strace, call, number):
    host.run()
    old = host.pod
    host.options["cpu"] = "2"
    new = json.loads(host.run("--dry-run").stdout)
    host.run(status=-9, wrapper=killed_at(call, number))
    assert host.pod in (old, new)
    assert [path for path in host.link.parent.iterdir() if not path.name.startswith(".")] == [host.link]
    host.run()
    assert host.pod == new != old


def test_an_unmounted_volume_is_refused(host):
    host.options["volume"] = str(host.member.volume)
    host.refuses(1, f"nothing is mounted at {host.member.volume}")


@pytest.mark.parametrize("key", ["directory", "log_file", "mounts"])
def test_what_the_pod_needs_must_be_there(host, key):
    missing = str(host.member.dir / "missing/thing")
    host.options[key] = [missing] if key == "mounts" else missing
    host.refuses(2, str(host.member.dir / "missing"))


def test_the_pod_gets_the_snapshot_store_and_no_foreign_key(host):
    host.member.settings |= {"restore": {"snapshot": "s3://bucket/etcd"}}
    host.refuses(2, "no S3 credentials")
    store = host.member.dir / "backups"
    store.mkdir()
    host.member.settings |= {"restore": {"snapshot": str(store)}, "root_password": "hunter2"}
    host.run()
    assert str(store) in [volume.get("hostPath", {}).get("path") for volume in host.pod["spec"]["volumes"]]
    assert "hunter2" not in host.link.read_text()


def test_a_bad_certificate_does_not_reach_a_running_pod(loopback, tmp_path):
    cluster = loopback(1, tls="mutual")
    host = Host(cluster, tmp_path)
    host.run()
    host.member.settings["tls"] = {"key": cluster.tls.peer.key}
    host.refuses(2, "etcd.tls.cert")


@pytest.mark.parametrize("name", ["etcd-main.json", "etcd-main.yaml"])
def test_somebody_elses_manifest_is_left_alone(host, name):
    host.link.with_name(name).write_text("kind: Pod")
    host.refuses(1, f"{name} is another pod of this name")


def test_two_clusters_share_a_host_but_no_name_port_or_directory(host, loopback, tmp_path):
    host.run()
    Host(loopback(1), tmp_path).refuses(1, "is another pod of this name")

    events = Host(loopback(1), tmp_path, "etcd-events")
    own = events.member.settings
    events.member.settings = own | {"data_dir": str(host.member.data_dir)}
    events.refuses(1, f"{host.link} is another pod on this data directory")
    events.member.settings = own | {"metrics_port": host.member.peer_port}
    events.refuses(1, f"{host.link} uses port {host.member.peer_port} too")
    events.member.settings = own
    events.run()
    assert [each.pod["metadata"]["name"] for each in (host, events)] == ["etcd-main", "etcd-events"]
    assert host.run().stdout.startswith("unchanged: ")
