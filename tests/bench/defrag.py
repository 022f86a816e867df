"""The longest write stall in a round of `defrag`, beside `etcdctl defrag --cluster`, for four kinds of client.

A member answers nothing while it is defragmented, whoever asks for that. So the stall depends on where a client writes.
"""

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterator

from harness import EtcdError, PodCluster, etcd_tool, wait_for
from measure import Bench, Command, Pod, report_pairs, run
from space import put_many, with_quota

PAUSE = 0.01  # between two writes of one client
PATIENT, IMPATIENT = 600, 0.1  # how long a client waits for one write

WHOLE = "the whole round"

Write = Callable[[], object]


def defrag(bench: Bench) -> None:
    _stalls(bench, 1000, "1 GB", runs=4)


def defrag_100mb(bench: Bench) -> None:
    _stalls(bench, 100, "100 MB", runs=8)


def _pinned(pod: Pod) -> Write:
    return lambda: pod.client.put("written", "", PATIENT)


def _in_turn(cluster: PodCluster) -> Write:
    """As etcd's own client does with all endpoints."""
    writes = itertools.cycle(map(_pinned, cluster))
    return lambda: next(writes)()


def _failing_over(cluster: PodCluster) -> Write:
    pods = itertools.cycle(cluster.members)
    return lambda: next(pods).client.put("written", "", IMPATIENT)


def _following_the_leader(cluster: PodCluster) -> Write:
    """Before each write it asks the member that it last used who leads. It does not give a write up."""
    pods, last = {str(pod.member_id()): pod for pod in cluster}, cluster.leader()

    def write() -> object:
        nonlocal last
        last = pods.get(last.client.call("maintenance/status", timeout=PATIENT).get("leader"), last)
        return _pinned(last)()

    return write


@contextlib.contextmanager
def _writing(write: Write) -> Iterator[list[float]]:
    """Gives the moments of the acknowledgements, from one before the block to one after it."""
    moments: list[float] = []
    stopping = threading.Event()

    def keep_writing() -> None:
        while not stopping.wait(PAUSE):
            with contextlib.suppress(EtcdError):
                write()
                moments.append(time.monotonic())

    def wait_for_one() -> None:
        now = time.monotonic()
        wait_for(lambda: moments and moments[-1] > now, "an acknowledged write")

    thread = threading.Thread(target=keep_writing, daemon=True)
    thread.start()
    try:
        wait_for_one()
        yield moments
        wait_for_one()
    finally:
        stopping.set()
        thread.join()


def _longest_gap(moments: list[float]) -> float:
    return max(later - earlier for earlier, later in itertools.pairwise(moments))


def _stalls(bench: Bench, megabytes: int, amount: str, runs: int) -> None:
    """All keys are live, so that each round has the same to copy."""
    with bench.cluster(3, settings=with_quota(4 << 30)) as cluster:
        leader = cluster.up().leader()
        for number in itertools.count():
            if int(leader.client.status()["dbSizeInUse"]) >= megabytes * 10**6:
                break
            put_many(leader, f"filler/{number:05}/", 10_000)
        pod = cluster[0]
        etcdctl = ["env", "ETCDCTL_API=3", etcd_tool(bench.line, "etcdctl"), f"--endpoints={pod.client_url}"]

        def one_round(command: Command) -> dict[str, float]:
            cluster.wait_whole()
            cluster.make_leader(pod)
            os.sync()
            clients = {
                "follows the leader": [_following_the_leader(cluster)],
                "tries the next member after 100 ms": [_failing_over(cluster)],
                "takes the members in turn, and waits": [_in_turn(cluster)],
                "stays with one member": [_pinned(member) for member in cluster],
            }
            with contextlib.ExitStack() as stack:
                moments = {kind: [stack.enter_context(_writing(each)) for each in clients[kind]] for kind in clients}
                process = run(pod, command)
            stalls = {f"the stall of a client that {kind}": max(map(_longest_gap, moments[kind])) for kind in clients}
            return stalls | {WHOLE: process.ended_at - process.started_at}

        bare = [*etcdctl, "--command-timeout=10m", "defrag", "--cluster"]
        pairs = bench.pairs(lambda: one_round(pod.command("defrag")), lambda: one_round(bare), runs)
        for what in pairs[0][0]:
            figures = [(ours[what], theirs[what]) for ours, theirs in pairs]
            report_pairs(f"Defragmenting {amount}: {what}", "" if what == WHOLE else "≤ 0.2×", figures)
