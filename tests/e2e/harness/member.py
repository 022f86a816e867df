"""One member: its disk, its settings file and its container. Subclasses say where it runs."""

import itertools
import json
import os
import re
import shutil
import signal
import socket
import threading
import time

from .binaries import entrypoint, etcd_tool, require_etcd
from .client import Client, EtcdError
from .process import Process
from .wait import TIMEOUT

RESTART_DELAY = 0.3


def merged(base, changes):
    """A deep merge in which None drops a key."""
    result = dict(base)
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            result[key] = merged(result[key] if isinstance(result.get(key), dict) else {}, value)
        else:
            result[key] = value
    return result


def write_file(path, text):
    """Replace a file atomically, as the kubelet does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".new")
    draft.write_bytes(text if isinstance(text, bytes) else text.encode())
    draft.replace(path)


def url(scheme, host, port):
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


class Member:
    """A subclass sets name, host, address, client_port, peer_port, globals_file and options."""

    def __init__(self, cluster, label):
        self.cluster = cluster
        self.label = label
        self.dir = cluster.dir / label
        self.volume = self.dir / "volume"
        self.volume.mkdir(parents=True)
        self.data_dir = self.volume / "data"
        self.line = cluster.line  # the etcd release line of the next start
        self.settings = {}  # this member's own changes under `etcd`
        self.settings_text = None  # if set, the whole settings file
        self.env = {}
        self.restarts = 0
        self.process = None
        self.starts = []  # the Process of every start
        self._others = []
        self._numbers = itertools.count()
        self._client = None
        self._keep_running = False
        self._lock = threading.RLock()

    def __repr__(self):
        return self.label

    # What pods override

    def create(self):
        """Give the member its address, and start nothing."""

    def _spawn(self, argv, inside=False, **options):
        return Process(argv, self.dir / str(next(self._numbers)), self.cluster.env | self.env, **options)

    def _own_settings(self):
        require_etcd(self.line)
        return {"data_dir": str(self.data_dir), "binary": str(etcd_tool(self.line))}

    def _socket(self):
        return socket.socket(socket.AF_INET6 if ":" in self.address else socket.AF_INET)

    # Life cycle

    @property
    def globals(self):
        own = merged(self.cluster.globals, {"etcd": self._own_settings()})
        return merged(merged(own, {"etcd": self.cluster.settings}), {"etcd": self.settings})

    def write_settings(self):
        text = json.dumps(self.globals, indent=2) if self.settings_text is None else self.settings_text
        write_file(self.globals_file, text)

    def command(self, *arguments):
        """The product's command line for this member: command("status", "--json"), command("--", "--debug")."""
        verb = 1 if arguments and not str(arguments[0]).startswith("-") else 0
        return [entrypoint(), *arguments[:verb], *self.options, *arguments[verb:]]

    def bare_command(self, members=None, state="new", token="bare"):
        """etcd with fixed flags and no entrypoint, for start(command=...)."""
        self.create()
        members = members or self.cluster.members
        settings = merged(merged(self._own_settings(), self.cluster.settings), self.settings)
        return [
            settings["binary"],
            f"--name={self.name}",
            f"--data-dir={settings['data_dir']}",
            f"--listen-client-urls={url(self.cluster.scheme, self.address, self.client_port)}",
            f"--listen-peer-urls={url(self.cluster.scheme, self.address, self.peer_port)}",
            f"--advertise-client-urls={self.client_url}",
            f"--initial-advertise-peer-urls={self.peer_url}",
            "--initial-cluster=" + ",".join(f"{member.name}={member.peer_url}" for member in members),
            f"--initial-cluster-state={state}",
            f"--initial-cluster-token={token}",
            *(self.cluster.tls.etcd_flags if self.cluster.tls else []),
            *(f"--{key}={value}" for key, value in settings.get("additional_arguments", {}).items()),
        ]

    def start(self, *arguments, command=None, wrapper=()):
        """Start the container: the product with these arguments, or `command`. A restart drops the wrapper."""
        with self._lock:
            assert not self.running, f"{self} is running"
            self.create()
            self.write_settings()
            self._command = command or self.command(*arguments)
            self._keep_running = True
            self._launch([*wrapper, *self._command])
            return self.process

    def join_bare(self, members, learner=False):
        """Join these running members as plain etcd, with no entrypoint."""
        self.cluster.add_member(self, members[0], learner)
        self.cluster.wait_listed(self, members)
        self.start(command=self.bare_command([*members, self], "existing"))
        return self.member_id()

    def _launch(self, argv):
        self._client = None
        self.process = self._spawn(argv, on_exit=self._restart)
        self.starts.append(self.process)

    def _restart(self, ended):
        if self.cluster.restart:
            time.sleep(RESTART_DELAY)
            with self._lock:
                if self._keep_running and self.process is ended:
                    self.restarts += 1
                    self._launch(self._command)

    @property
    def running(self):
        return self.process is not None and self.process.running

    def stop(self, number=signal.SIGTERM):
        """End the container and keep it down; its ports then refuse. Returns its exit status."""
        with self._lock:
            self._keep_running = False
            return self.process.stop(number) if self.process else None

    def kill(self):
        return self.stop(signal.SIGKILL)

    def crash(self):
        """SIGKILL, after which a cluster with restart=True starts the container again."""
        self.process.stop()

    def delete(self, number=signal.SIGKILL):
        """End every process of this member. A pod also loses its address and its DNS record."""
        self.stop(number)
        while self._others:
            other = self._others.pop()
            other.stop()
            other.kill_family()

    def recreate(self, lose_disk=False, number=signal.SIGKILL):
        self.delete(number)
        if lose_disk:
            self.lose_disk()
        self.start()

    def freeze(self):
        self.process.freeze()

    def thaw(self):
        self.process.signal_family(signal.SIGCONT)

    def lose_disk(self):
        assert not self.running, f"{self} is running"
        for entry in self.volume.iterdir():
            shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()

    # Commands

    def spawn(self, *arguments, command=None, sibling=False, wrapper=()):
        """Start `etcd-entrypoint ARGUMENTS`, or `command`, in the running container or else in one beside it."""
        with self._lock:
            self.create()
            self.write_settings()
            argv = [*wrapper, *(command or self.command(*arguments))]
            process = self._spawn(argv, inside=self.running and not sibling, contained=False)
            self._others.append(process)
            return process

    def run(self, *arguments, timeout=TIMEOUT, **options):
        """spawn() and wait. The result has returncode, stdout and stderr."""
        process = self.spawn(*arguments, **options)
        process.wait(timeout)
        return process

    # Looking at it

    @property
    def client_url(self):
        return url(self.cluster.scheme, self.host, self.client_port)

    @property
    def peer_url(self):
        return url(self.cluster.scheme, self.host, self.peer_port)

    def connect(self, port, timeout=3, plain=False):
        connection = self.cluster.socket()
        try:
            connection.settimeout(timeout)
            connection.connect((self.address, port))
            return self.cluster.tls.context.wrap_socket(connection) if self.cluster.tls and not plain else connection
        except OSError:
            connection.close()
            raise

    def listen(self, port):
        """A listening socket on this member's address, for a FakeServer to stand in for it."""
        self.create()
        listener = self._socket()
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((self.address, port))
        listener.listen(128)
        return listener

    @property
    def client(self):
        client = self._client or Client(
            lambda timeout: self.connect(self.client_port, timeout), self.line, lambda: self.cluster.login
        )
        self._client = client
        return client

    @property
    def peer(self):
        """A Client of the peer port, for request("GET", "/members")."""
        return Client(lambda timeout: self.connect(self.peer_port, timeout), self.line)

    def plain(self, port):
        """A Client of any port, without TLS."""
        return Client(lambda timeout: self.connect(port, timeout, plain=True), self.line)

    def tombstone_status(self, cluster_id, member_id):
        """410 if this member knows that one to be removed."""
        versions = {"X-Server-Version": "3.6.0", "X-Min-Cluster-Version": "3.0.0"}
        headers = {"X-Etcd-Cluster-ID": f"{cluster_id:x}", **versions}
        return self.peer.request("GET", f"/raft/stream/message/{member_id:x}", headers=headers).status

    def peer_list(self):
        """The member list on the peer port, which answers even where etcd has had no quorum since its start."""
        return json.loads(self.peer.request("GET", "/members", timeout=10).body) or []

    def beacon(self):
        """The headers of this member's beacon, or None if it shows none."""
        try:
            headers = self.peer.request("GET", "/members").headers
        except EtcdError:
            return None
        return headers if "Entrypoint-Name" in headers else None

    def member_id(self):
        return int(self.cluster.wait(lambda: self.client.status(), f"the status of {self}")["header"]["member_id"])

    def cmdline(self):
        """What the container's first process now runs."""
        with open(f"/proc/{self.process.pid}/cmdline") as file:
            return file.read().split("\0")[:-1]

    def is_etcd(self):
        try:
            return self.running and os.path.basename(self.cmdline()[0]) == "etcd"
        except (OSError, IndexError):
            return False

    def flag(self, name):
        """The value that etcd was given for a flag, or None. The last one counts."""
        values = [word.partition("=")[2] for word in self.cmdline() if word.startswith(f"--{name}=")]
        return values[-1] if values else None

    def wait_etcd(self):
        self.cluster.wait(self.is_etcd, f"{self} to become etcd")

    def wait_beacon(self):
        return self.cluster.wait(self.beacon, f"the beacon of {self}")

    def disk(self):
        """What is on the volume, to compare before and after: each path, with a file's size and time."""
        return {
            str(path.relative_to(self.volume)): path.is_file() and (path.stat().st_size, path.stat().st_mtime_ns)
            for path in self.volume.rglob("*")
        }

    def has_wal(self):
        return any(self.data_dir.glob("member/wal/*.wal"))

    def set_aside(self):
        return sorted(self.data_dir.glob("set-aside/*"))

    @property
    def log(self):
        """The log of the latest start."""
        return self.process.stderr if self.process else ""

    def wait_log(self, pattern, timeout=TIMEOUT):
        """The first line of the latest start that matches a regular expression."""

        def search():
            ended = not self.running and not self.cluster.restart
            line = next((line for line in self.log.splitlines() if re.search(pattern, line)), None)
            if ended and not line:
                raise RuntimeError(f"{self} ended without logging /{pattern}/\n{self.cluster.logs()}")
            return line

        return self.cluster.wait(search, f"/{pattern}/ in the log of {self}", timeout)
