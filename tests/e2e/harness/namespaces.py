"""Linux namespaces, held by file descriptors so that they end with this process.

A namespace belongs to a thread. Call unshare(), mount() and enter() only in a thread that is then thrown away.
"""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor

_FLAGS = {"fs": 0x200, "mnt": 0x20000, "uts": 0x4000000, "pid": 0x20000000, "net": 0x40000000}
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_libc = ctypes.CDLL(None, use_errno=True)


def _check(result, what):
    if result != 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")


def in_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def unshare(*kinds):
    _check(_libc.unshare(sum(_FLAGS[kind] for kind in kinds)), "unshare")
    if "mnt" in kinds:
        mount("none", "/", flags=_RECURSIVE | _PRIVATE)


def mount(source, target, kind="", flags=0, options=""):
    paths = os.fsencode(source), os.fsencode(target)
    _check(_libc.mount(*paths, kind.encode(), ctypes.c_ulong(flags), options.encode()), f"mount {target}")


def bind(source, target):
    mount(source, target, flags=_BIND)


class Namespaces:
    def __init__(self, process, kinds):
        """Hold the namespaces of a process, given by its name in /proc."""
        self._fds = {kind: os.open(f"/proc/{process}/ns/{kind}", os.O_RDONLY) for kind in kinds}

    @classmethod
    def create(cls, *kinds):
        def create():
            unshare(*kinds)
            return cls("thread-self", kinds)

        return in_thread(create)

    def path(self, kind):
        return f"/proc/{os.getpid()}/fd/{self._fds[kind]}"

    def enter(self):
        unshare("fs")
        for kind, fd in self._fds.items():
            _check(_libc.setns(fd, 0), f"enter the {kind} namespace")

    def call(self, function):
        """Run function() inside. A socket that it makes stays inside, whoever uses it."""

        def call():
            self.enter()
            return function()

        return in_thread(call)

    def close(self):
        for fd in self._fds.values():
            os.close(fd)
