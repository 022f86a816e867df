"""Where the programs under test are."""

import os
from pathlib import Path

LINES = ("3.1", "3.2", "3.3", "3.4", "3.5", "latest")
SYSTEM_PATH = os.environ.get("PATH", "") + ":/usr/sbin:/usr/bin:/sbin:/bin"


def entrypoint():
    default = Path(__file__).resolve().parents[3] / "build/etcd-entrypoint"
    return Path(os.environ.get("ETCD_ENTRYPOINT") or default).resolve()


def etcd_tool(line, tool="etcd"):
    """The path of etcd, etcdctl or etcdutl of one release line."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("ETCD_ENTRYPOINT_CACHE") or user_cache / "etcd-entrypoint")
    return cache.resolve() / "etcd" / line / "bin" / tool


def has_learners(line):
    return line not in ("3.1", "3.2", "3.3")
