"""The faults. Each is a generator that yields the seconds to let pass, so that others overlap it.

One that ends before its first yield was not possible just then, and does not count. One that turns out as another
kind returns that one's name.
"""

import contextlib
import os
import signal
from collections.abc import Callable, Generator
from typing import Any

from harness.volumes import as_format_1, copy_volume, swap_volumes
from world import Pod, World

Fault = Generator[float, None, Any]
Kind = Callable[[World], Fault]
SIZES = (3, 4, 5)


def a_while(world: World) -> float:
    """From shorter than a heartbeat to several elections."""
    return world.dice.uniform(0, world.dice.choice([0.3, 3, 8]))


def kill(world: World) -> Fault:
    """The container is killed, and restarts in place."""
    if pod := world.victim(world.free_pods()):
        world.note(f"kill {pod}")
        pod.crash()
        yield 0


def evict(world: World) -> Fault:
    """The pod ends, with or without warning, and returns on a new address."""
    if pod := world.victim(world.free_pods()):
        with world.holding(pod):
            world.note(f"evict {pod}")
            if world.dice.random() < 0.5:
                pod.process.send_signal(signal.SIGTERM)
                yield world.dice.uniform(0, 0.4)
            pod.delete()
            yield a_while(world)
            world.start(pod)


def wipe(world: World) -> Fault:
    """The pod returns with a blank disk, and half of the time is killed again in its first moments."""
    if pod := world.victim([pod for pod in world.free_pods() if world.can_doubt(pod)]):
        with world.holding(pod):
            world.note(f"wipe {pod}")
            world.doubt(pod)
            pod.delete()
            pod.lose_disk()
            yield a_while(world)
            world.start(pod)
            if world.dice.random() < 0.5:
                yield world.dice.uniform(0, 0.3)
                world.note(f"kill {pod} as it joins")
                pod.crash()


def blackout(world: World) -> Fault:
    """Every pod at once. They return one by one."""
    if pods := world.free_pods():
        with world.holding(*pods):
            world.note(f"black out {pods}")
            for pod in pods:
                pod.process.send_signal(signal.SIGKILL)
            for pod in pods:
                pod.delete()
            for pod in world.dice.sample(pods, len(pods)):
                yield world.dice.uniform(0, 1)
                world.start(pod)


def _signal_all(pids: list[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def freeze(world: World) -> Fault:
    if pod := world.victim(world.free_pods()):
        with world.holding(pod):
            world.note(f"freeze {pod}")
            frozen = pod.process
            frozen.freeze()
            children = list(frozen.children())  # a trial's etcd writes to a pipe, and so is not of the family
            _signal_all(children, signal.SIGSTOP)
            yield a_while(world)
            _signal_all(children, signal.SIGCONT)
            frozen.signal_family(signal.SIGCONT)


def partition(world: World) -> Fault:
    """One or two pods are cut off from all others, or from only one."""
    *side, other = world.dice.sample(world.cluster.members, world.dice.choice([2, 2, 3]))
    cut = (side, world.dice.choice([None, None, [other]]))
    world.note(f"cut {side} from {cut[1] or 'all others'}")
    world.cuts.append(cut)
    world.apply_cuts()
    yield a_while(world)
    world.cuts.remove(cut)
    world.apply_cuts()


def dns(world: World) -> Fault:
    """DNS refuses, is silent, or gives stale answers."""
    server = world.cluster.dns
    if server not in world.held:
        with world.holding(server):
            outages = [(server.stop, server.start), (server.silence, server.start), (server.hold, server.release)]
            begin, end = world.dice.choice(outages)
            world.note(f"DNS: {begin.__name__}")
            begin()
            yield 1 + a_while(world)
            end()


def copy(world: World) -> Fault:
    """The pod returns with a copy of another member's disk, half of the time as the first release left it."""
    pod = world.victim([pod for pod in world.free_pods() if world.can_doubt(pod)])
    sources = [source for source in world.free_pods() if source in world.sound and source is not pod]
    sources = [source for source in sources if source.is_etcd()]  # a trial's etcd would write on during the copy
    if pod and sources:
        source = world.dice.choice(sources)
        with world.holding(pod):
            world.note(f"copy the disk of {source} to {pod}")
            world.doubt(pod)
            pod.delete()
            copy_volume(source, pod)
            if world.dice.random() < 0.5:
                as_format_1(pod)
            world.start(pod)
            # The copy is given up only beside its original, so nothing may take that one's disk meanwhile.
            world.copies[pod] = source
            yield 0


def swap(world: World) -> Fault:
    """Two pods run on each other's volume for a while, until an operator swaps them back."""
    candidates = [pod for pod in world.free_pods() if pod in world.sound - world.injured]
    if len(candidates) > 1:
        pods = world.dice.sample(candidates, 2)
        with world.holding(*pods):
            for pause in (1 + a_while(world), 0):
                world.note(f"swap the volumes of {pods}")
                for pod in pods:
                    pod.delete()
                swap_volumes(*pods)
                for pod in pods:
                    world.start(pod)
                yield pause


def namesake(world: World) -> Fault:
    """A second process with a member's name and a blank disk, as after a pod was deleted by force."""
    if pod := world.victim([pod for pod in world.free_pods() if world.can_doubt(pod)]):
        with world.holding(pod):
            world.note(f"start a namesake of {pod}")
            world.doubt(pod)  # if it seems to be down, the namesake takes its place
            twin = world.namesake_of(pod)
            twin.start()
            yield 1 + a_while(world)
            twin.delete()


def _run(pods: list[Pod], *arguments: str, patience: float) -> Fault:
    """Run a command beside each pod's etcd, until all end or are killed for taking too long."""
    processes = [pod.spawn(*arguments, sibling=True) for pod in pods]
    for _ in range(int(patience / 0.2)):
        yield 0.2
        if not any(process.running for process in processes):
            return
    for process in processes:
        process.stop()


def rejoin(world: World) -> Fault:
    """An operator asks two members at once to give their data up. Only the product keeps that survivable."""
    if not world.unsure and not world.injured and len(world.free_pods()) == world.cluster.size:
        pods = world.dice.sample(world.cluster.members, 2)
        with world.holding(*pods):
            world.note(f"rejoin on {pods}")
            world.doubt(*pods)
            yield from _run(pods, "rejoin", patience=30)
            for pod in pods:
                pod.crash()  # which the command could not do from a container of its own


def remove(world: World) -> Fault:
    """An operator takes a wanted member out, which then has to return by itself."""
    if pod := world.victim([pod for pod in world.free_pods() if world.can_doubt(pod)]):
        with world.holding(pod):
            world.note(f"remove {pod}")
            world.doubt(pod)
            yield from _run([pod], "remove", pod.hostname, patience=8)


def _resize(world: World, sizes: list[int]) -> list[Pod]:
    """Returns the pods that are to come or go, or none if the cluster cannot change its size now."""
    old = world.cluster.size
    if not sizes:
        return []
    new = world.dice.choice(sizes)
    pods = [world.cluster[ordinal] for ordinal in range(min(old, new), max(old, new))]
    if world.held.intersection(["size", *pods]) or not world.can_doubt(*pods):
        return []
    world.note(f"scale from {old} to {new}")
    world.doubt(*pods)
    world.cluster.resize(new)
    return pods


def grow(world: World) -> Fault:
    """The new pods find whatever an earlier pod left on their volumes."""
    if pods := _resize(world, [size for size in SIZES if size > world.cluster.size]):
        for pod in pods:
            world.start(pod)
        yield 0


def shrink(world: World) -> Fault:
    """With the preStop hook, or as if the nodes had died, which leaves the entries to `reconcile`."""
    if pods := _resize(world, [size for size in SIZES if size < world.cluster.size]):
        with world.holding("size", *pods):
            for pod in reversed(pods):
                if world.dice.random() < 0.7:
                    yield from _run([pod], "leave", patience=15)
                pod.delete()
            yield 0


# With how often each is tried. Those that take a disk or a member entry are often impossible.
FAULTS: dict[Kind, int] = {
    kill: 3,
    evict: 3,
    wipe: 6,
    blackout: 1,
    freeze: 2,
    partition: 2,
    dns: 2,
    remove: 2,
    grow: 3,
    shrink: 6,
    copy: 4,
    swap: 1,
    namesake: 2,
    rejoin: 4,
}
