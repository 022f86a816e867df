"""Clusters on loopback, described by `members`. They need no privileges."""

import errno
import random
import socket

from .cluster import Cluster
from .member import Member


class LoopbackMember(Member):
    def __init__(self, cluster, name):
        super().__init__(cluster, name)
        self.name = name
        self.host = self.address = cluster.address
        self.client_port, self.peer_port = cluster.reserve_port(), cluster.reserve_port()
        self.globals_file = self.dir / "globals.json"
        self.options = ["--globals", self.globals_file, "--name", name]

    @property
    def entry(self):
        """This member in the `members` setting."""
        return {"name": self.name, "host": self.host, "client_port": self.client_port, "server_port": self.peer_port}


class LoopbackCluster(Cluster):
    """Members are called `names`, else `prefix` and their ordinal. See Cluster for the other options."""

    def __init__(self, size=3, names=(), prefix="m", ipv6=False, **options):
        self.ipv6 = ipv6
        self.address = "::1" if ipv6 else "127.0.0.1"
        self._names, self._prefix = names, prefix
        super().__init__(size, **options)

    def _prepare(self):
        self._claims = []
        self.cleanup.callback(lambda: [claim.close() for claim in self._claims])

    def _certificate_names(self):
        return [self.address], [self.address]

    def _new_member(self, ordinal):
        return LoopbackMember(self, self._names[ordinal] if ordinal < len(self._names) else f"{self._prefix}{ordinal}")

    def _size_settings(self, members):
        return {"members": [member.entry for member in members]}

    def reserve_port(self):
        """A free port below the ephemeral range, which no other run of this harness takes until close()."""
        while True:
            port = random.SystemRandom().randrange(12000, 30000)
            claim = socket.socket(socket.AF_UNIX)
            try:
                claim.bind(f"\0etcd-e2e-port-{port}")
            except OSError:
                claim.close()
                continue
            self._claims.append(claim)
            with self.socket() as probe:
                try:
                    probe.bind((self.address, port))
                    return port
                except OSError as error:
                    if error.errno != errno.EADDRINUSE:
                        raise
