"""How long a cluster takes to come up, heal and grow, beside etcd with fixed flags."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace

from harness import EtcdError, PodCluster, Writer, etcd_tool
from measure import SETTLING, Bench, Command, Pod, release, run, seconds_to_serve, served, wipe
from space import commit


@contextlib.contextmanager
def _running(bench: Bench) -> Iterator[PodCluster]:
    with bench.cluster(3) as cluster:
        cluster.up().make_leader(cluster[0])
        yield cluster


def _ours(pod: Pod) -> Command:
    return list(pod.command())


def _bare(pod: Pod) -> Command:
    return list(pod.bare_command())


def founding(bench: Bench) -> None:
    with bench.cluster(3) as cluster:
        for pod in cluster:
            pod.create()

        def found(command: Callable[[Pod], Command], gap: float) -> float:
            wipe(*cluster)
            return seconds_to_serve({pod: command(pod) for pod in cluster}, gap)

        # Bare members that start in the same instant may stall on each other, which says little about us.
        for what, gap in (("started 20 ms apart", 0.02), ("started in one instant", 0)):
            ours, bare = partial(found, _ours, gap), partial(found, _bare, gap)
            bench.compare(f"Founding three members, {what}", "≤ 1.15×", ours, bare, runs=51)


def restart(bench: Bench) -> None:
    with _running(bench) as cluster:
        pod = cluster[2]

        def again(command: Command) -> float:
            commit(pod)  # else its last start would count as one that died young
            pod.kill()
            time.sleep(bench.jitter())
            seconds = seconds_to_serve({pod: command})
            assert "try etcd on" not in pod.log, f"this start was not taken for a healthy one\n{pod.log}"
            return seconds

        bench.compare(
            "Restarting a follower", "≤ 1.05×", lambda: again(_ours(pod)), lambda: again(_bare(pod)), runs=300
        )


def lost_disk(bench: Bench) -> None:
    # On a cluster each, since a joiner replays every earlier join.
    for with_calls in (False, True):
        _lost_disk(bench, with_calls)


def _lost_disk(bench: Bench, with_calls: bool) -> None:
    with _running(bench) as cluster:
        leader, other, pod = cluster
        time.sleep(SETTLING)

        def lose_disk() -> None:
            wipe(pod)
            time.sleep(1)  # a new member's ID is a hash of its URL and the time in seconds

        def ours() -> float:
            lose_disk()
            time.sleep(bench.jitter())
            return seconds_to_serve({pod: _ours(pod)})

        def bare() -> float:
            member_id = pod.member_id()
            lose_disk()
            cluster.remove_member(member_id, leader)
            cluster.add_member(pod, leader)
            cluster.wait_listed(pod, [other])
            time.sleep(bench.jitter())
            return seconds_to_serve({pod: pod.bare_command(state="existing")})

        def scripted() -> float:
            etcdctl = f"ETCDCTL_API=3 {etcd_tool(bench.line, 'etcdctl')} --endpoints={leader.client_url} member"
            script = f"{etcdctl} remove {pod.member_id():x} && {etcdctl} add {pod.name} --peer-urls={pod.peer_url}"
            lose_disk()
            time.sleep(bench.jitter())
            return seconds_to_serve(
                {pod: ["sh", "-c", script + ' && exec "$@"', "-", *pod.bare_command(state="existing")]}
            )

        if with_calls:
            bench.compare("A lost disk, with etcdctl's remove and add on bare's clock", "", ours, scripted, runs=20)
        else:
            bench.compare("A lost disk, back to a voter", "≤ 1.5×", ours, bare, runs=20)


def rolling_restart(bench: Bench) -> None:
    with _running(bench) as cluster:

        def longest_stall(command: Callable[[Pod], Command]) -> float:
            cluster.make_leader(cluster[2])
            # A writer a member, and impatient, so that a gap is the cluster's and not one request's.
            sides = [SimpleNamespace(running=lambda pod=pod: [pod]) for pod in cluster]
            writers = [Writer(side, interval=0.01, timeout=0.05) for side in sides]
            for pod in reversed(cluster.members):
                if command is _ours:
                    run(pod, pod.command("leave"))
                pod.stop()
                seconds_to_serve({pod: command(pod)})
            for writer in writers:
                writer.stop()
            moments = sorted(moment for writer in writers for moment in writer.times)
            return float(max(later - earlier for earlier, later in itertools.pairwise(moments)))

        what = "The longest write stall in a rolling restart"
        bench.compare(what, "≤ 1.0×", lambda: longest_stall(_ours), lambda: longest_stall(_bare), runs=60)


def growing(bench: Bench) -> None:
    with _running(bench) as cluster:
        cluster.resize(5)
        leader, newcomers = cluster[0], cluster.members[3:]
        for pod in newcomers:
            pod.create()
        time.sleep(SETTLING)

        def add(pod: Pod) -> bool:
            with contextlib.suppress(EtcdError):
                return bool(leader.client.add(pod.peer_url))
            return False

        def by_hand() -> float:
            """The least that etcd allows: voters at once, each added the moment that etcd agrees."""
            start = time.monotonic()
            for pod in newcomers:
                cluster.wait(lambda pod=pod: add(pod), f"a member entry for {pod}", interval=0.02)
                members = cluster.members[: cluster.members.index(pod) + 1]
                cluster.wait_listed(pod, members[:-1])
                release({pod: pod.bare_command(members, "existing")})
            return served(*newcomers) - start

        def and_back(seconds: float) -> float:
            for pod in newcomers:
                member_id = pod.member_id()
                wipe(pod)
                cluster.remove_member(member_id, leader)
            time.sleep(1)
            return seconds

        def ours() -> float:
            return and_back(seconds_to_serve({pod: _ours(pod) for pod in newcomers}))

        bench.compare("Growing from three to five", "≤ 1 s more", ours, lambda: and_back(by_hand()), runs=3)
