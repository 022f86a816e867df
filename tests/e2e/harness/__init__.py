"""Real etcd clusters under the real binary, for tests, benchmarks and chaos runs. Needs no pytest.

    with PodCluster(3) as cluster:            # or LoopbackCluster(3), which needs no privileges
        cluster.start()
        cluster.wait_whole()
        writer = cluster.writer()
        cluster[1].recreate(lose_disk=True)
        cluster.wait_whole()
        writer.verify()

cluster.py and member.py hold what both kinds share; pods.py, network.py and dns.py add what only pods have.
damage.py breaks a member's data, and repairs.py watches what follows.
"""

from .binaries import (
    LINES,
    at_least,
    cache,
    entrypoint,
    etcd_tool,
    etcd_version,
    has_learners,
    newest_line,
    require_etcd,
    why_no_etcd,
)
from .certificates import Authority
from .client import Client, EtcdError
from .cluster import PASSWORD, own_lines
from .fakes import FakeApiServer, FakeServer, http_reply
from .loopback import LoopbackCluster
from .pods import PodCluster, why_no_pods
from .strace import killed_at, why_no_strace
from .wait import holds_for, wait_for
from .writer import Writer

__all__ = [
    "LINES",
    "PASSWORD",
    "Authority",
    "Client",
    "EtcdError",
    "FakeApiServer",
    "FakeServer",
    "LoopbackCluster",
    "PodCluster",
    "Writer",
    "at_least",
    "cache",
    "entrypoint",
    "etcd_tool",
    "etcd_version",
    "has_learners",
    "holds_for",
    "http_reply",
    "killed_at",
    "newest_line",
    "own_lines",
    "require_etcd",
    "wait_for",
    "why_no_etcd",
    "why_no_pods",
    "why_no_strace",
]
