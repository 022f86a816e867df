"""A child process that cannot outlive this one."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import Future
from pathlib import Path

from .binaries import SYSTEM_PATH
from .namespaces import in_thread
from .wait import TIMEOUT, wait_for


def _thread_states(pid):
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError):
                yield Path(f"/proc/{pid}/task/{thread}/stat").read_text().rpartition(") ")[2][0]


class Process:
    """Runs argv with a clean environment, its output in the files `stem`.out and `stem`.err.

    enter() is called in the thread that starts it, to pick its namespaces. What it leaves running is killed when it
    ends, as in a container, unless `contained` is off. Then on_exit(process) is called.
    """

    def __init__(self, argv, stem, env=None, enter=lambda: None, on_exit=lambda process: None, contained=True):
        self.argv = [str(word) for word in argv]
        self.returncode = None
        self.contained = contained
        self._out, self._err = Path(f"{stem}.out"), Path(f"{stem}.err")
        self._ended = threading.Event()
        started = Future()

        def be_parent(out, err):
            enter()
            # The kernel sends this signal when the starting thread ends, so that thread stays to wait.
            child = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *self.argv],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                cwd=self._err.parent,
                env={"PATH": SYSTEM_PATH, **(env or {})},
                start_new_session=True,
            )
            self.started_at = time.monotonic()
            started.set_result(child)
            return child.wait()

        def supervise():
            try:
                with self._out.open("ab") as out, self._err.open("ab") as err:
                    status = in_thread(lambda: be_parent(out, err))
            except Exception as error:
                started.set_exception(error)
                return
            self.ended_at = time.monotonic()
            if self.contained:
                self.kill_family()
            self.returncode = status
            self._ended.set()
            on_exit(self)

        threading.Thread(target=supervise, daemon=True).start()
        self._child = started.result()
        self.pid = self._child.pid

    def __repr__(self):
        return f"<{' '.join(self.argv)}: status {self.returncode}>\n{self.stdout}{self.stderr}"

    @property
    def running(self):
        return self.returncode is None

    @property
    def stdout(self):
        return self._out.read_text(errors="replace")

    @property
    def stderr(self):
        return self._err.read_text(errors="replace")

    def family(self):
        """The IDs of this process and of what it spawned, even detached: all that write to its own log file."""
        found = []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{pid}/fd/2") == str(self._err):
                    found.append(int(pid))
        return found

    def children(self):
        """The command line of each child, by its ID."""
        found = {}
        with contextlib.suppress(OSError):
            for pid in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split():
                found[int(pid)] = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
        return found

    def send_signal(self, number):
        self._child.send_signal(number)

    def signal_family(self, number):
        for pid in self.family():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def freeze(self):
        """SIGSTOP wakes one thread, and the others run on until that one has had its turn. So wait for them all."""

        def all_stopped():
            self.signal_family(signal.SIGSTOP)
            return all(state in "TtZX" for pid in self.family() for state in _thread_states(pid))

        wait_for(all_stopped, f"every thread of {self.argv[0]} to stop", interval=0.002)

    def kill_family(self):
        while self.family():
            self.signal_family(signal.SIGKILL)
            time.sleep(0.002)

    def wait(self, timeout=TIMEOUT):
        """Return the exit status, negative for a signal."""
        if not self._ended.wait(timeout):
            raise AssertionError(f"still running after {timeout} s: {self!r}")
        return self.returncode

    def stop(self, number=signal.SIGKILL):
        self.send_signal(number)
        self.send_signal(signal.SIGCONT)
        return self.wait()
