"""Disasters that take an operator. One of them ends a round, once its cluster is whole and checked.

Each returns when the operator has typed all that the product asks for.
"""

import shutil
import signal
import threading
from collections.abc import Callable

from harness.disasters import lose_disks, wait_no_leader
from world import Pod, World

GRACE_PERIOD = 15


def _stop_all(world: World) -> None:
    for pod in world.cluster:
        # As a kubelet does: a leader of etcd 3.4 that hands over without a quorum may never exit.
        killer = threading.Timer(GRACE_PERIOD, pod.process.send_signal, [signal.SIGKILL])
        killer.start()
        pod.delete(signal.SIGTERM)
        killer.cancel()
        pod.restarts = 0  # those of the faults before


def _recover_at_once(world: World, pods: list[Pod], *flags: str) -> None:
    """Until one of the commands is accepted: a member whose log is shorter is refused."""

    def accepted() -> bool:
        commands = [pod.spawn("recover", *flags) for pod in pods]
        return 0 in [command.wait() for command in commands]

    world.note(f"recover {' '.join(flags)} on {pods}")
    world.cluster.wait(accepted, "`recover` to be accepted", interval=0.5)


def lost_quorum(world: World) -> None:
    """Just too many disks are lost, and `recover` is run on every survivor at once."""
    cluster = world.cluster
    pods = world.dice.sample(cluster.members, cluster.size)
    survivors, lost = pods[: cluster.size // 2], pods[cluster.size // 2 :]
    world.note(f"lose the disks of {lost}")
    lose_disks(lost, survivors[0])
    for pod in survivors:
        wait_no_leader(pod)
    _recover_at_once(world, survivors, *world.dice.choice([[], ["--yes"]]))
    winner = cluster.leader(survivors)
    for pod in survivors:
        if pod is not winner:
            cluster.wait(lambda pod=pod: pod.run("rejoin").returncode == 0, f"`rejoin` on {pod}", interval=0.5)


def lost_wals(world: World) -> None:
    """Some pods lose their disk, and all others their WAL. Nobody may found an empty cluster."""
    cluster = world.cluster
    _stop_all(world)
    keepers = world.dice.sample(cluster.members, world.dice.randint(1, cluster.size))
    world.note(f"leave only the databases of {keepers}")
    for pod in cluster:
        if pod in keepers:
            shutil.rmtree(pod.data_dir / "member/wal")
        else:
            pod.lose_disk()
        world.start(pod)
    cluster.keep_waiting(cluster.members, about="beside data", seconds=2)
    _recover_at_once(world, keepers, "--yes")


def new_addresses(world: World) -> None:
    """Every member restarts with another peer port."""
    cluster = world.cluster
    _stop_all(world)
    world.note("change every address")
    cluster.configure(server_port=2480)
    for pod in cluster:
        pod.peer_port = 2480
        world.start(pod)
    cluster.keep_waiting(cluster.members, about="under an address that these settings do not have", seconds=1)
    _recover_at_once(world, world.dice.sample(cluster.members, cluster.size), "--yes")


DISASTERS: list[Callable[[World], None]] = [lost_quorum, lost_wals, new_addresses]
