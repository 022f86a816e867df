"""What grows with the data: snapshots and restores, beside etcd's own tools. A start must not."""

import os
import shutil
from collections.abc import Callable

from harness import etcd_tool
from measure import Bench, Command, Pod, peak_mebibytes, report, run, seconds_to_serve, wipe
from overhead import own_cost


def data_100mb(bench: Bench) -> None:
    _with_data(bench, 100, "100 MB", runs=6)


def data_1gb(bench: Bench) -> None:
    _with_data(bench, 1000, "1 GB", runs=3)


def _with_data(bench: Bench, megabytes: int, amount: str, runs: int) -> None:
    with bench.cluster(1) as cluster:
        pod = cluster.up()[0]
        value = os.urandom(10**6)
        for number in range(megabytes):
            pod.client.put(f"filler/{number}", value, timeout=60)
        _snapshots(bench, pod, amount, runs)
        pod.stop()
        own_cost(bench, f"Before the exec, one member with {amount}", pod)
        _restores(bench, pod, amount, runs)


def _snapshots(bench: Bench, pod: Pod, amount: str, runs: int) -> None:
    """Leaves a snapshot of each kind: in the directory `store`, and as `saved/db`."""
    store, saved = pod.dir / "store", pod.dir / "saved"
    ours = pod.command("snapshot", store)
    etcdctl = ["env", "ETCDCTL_API=3", etcd_tool(bench.line, "etcdctl"), f"--endpoints={pod.client_url}"]
    bare = [*etcdctl, "snapshot", "save", saved / "db"]

    def afresh(measure: Callable[[Pod, Command], float], command: Command) -> float:
        directory = store if command is ours else saved
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        os.sync()
        return measure(pod, command)

    what = f"A snapshot of {amount}"
    bench.compare(what, "≤ 1.5×", lambda: afresh(_seconds, ours), lambda: afresh(_seconds, bare), runs)
    our_peak, bare_peak = (f"{afresh(peak_mebibytes, command):.0f} MiB" for command in (ours, bare))
    report(f"{what}, peak memory", our_peak, bare_peak, target="≤ 32 MiB")


def _seconds(pod: Pod, command: Command) -> float:
    process = run(pod, command)
    return float(process.ended_at - process.started_at)


def _restores(bench: Bench, pod: Pod, amount: str, runs: int) -> None:
    pod.cluster.configure(restore={"snapshot": str(pod.dir / "store")})
    tool = next(path for name in ("etcdutl", "etcdctl") if (path := etcd_tool(bench.line, name)).exists())
    flags = [f"--name={pod.name}", f"--initial-cluster={pod.name}={pod.peer_url}", f"--data-dir={pod.data_dir}"]
    restore = ["env", "ETCDCTL_API=3", tool, "snapshot", "restore", pod.dir / "saved/db", *flags]
    restore.append(f"--initial-advertise-peer-urls={pod.peer_url}")

    def from_blank(before: Command, command: Command) -> float:
        wipe(pod)
        os.sync()
        seconds = (_seconds(pod, before) if before else 0) + seconds_to_serve({pod: command})
        assert pod.client.get("filler/0"), "nothing was restored"
        return seconds

    what = f"A restore of {amount}, until it serves"
    bench.compare(
        what, "≤ 1.2×", lambda: from_blank([], pod.command()), lambda: from_blank(restore, pod.bare_command()), runs
    )
