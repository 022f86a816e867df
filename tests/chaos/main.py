"""Rounds of random faults. A round is a new cluster, from before its founding to the checks at its end."""

import argparse
import contextlib
import random
import shutil
import statistics
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path

from checks import TIME_TO_HEAL, check_all, check_one_recovery
from disasters import DISASTERS
from faults import FAULTS, Fault, Kind
from harness import LINES, FakeApiServer, PodCluster, Writer, at_least, why_no_etcd, why_no_pods
from injuries import INJURIES, QUOTA, applies
from world import Healing, World

SLOW_HEALING = 60  # seconds that are no failure, but worth a look at the logs
TIME_UNDER_FIRE = 30  # seconds after which an injury holds new faults back until it has healed
KINDS = FAULTS | INJURIES


@dataclass
class Round:
    seed: int
    line: str
    faults: Counter[str] = field(default_factory=Counter)
    repairs: Counter[str] = field(default_factory=Counter)
    healings: list[Healing] = field(default_factory=list)
    setup: str = ""
    writes: int = 0
    starts: int = 0
    seconds_to_heal: float = 0
    failure: str = ""


def inject(world: World, kinds: dict[Kind, int], count: int, tally: Counter[str]) -> None:
    """Returns when `count` faults have begun and ended."""
    due: dict[Fault, float] = {}
    names: dict[Fault, str] = {}

    def advance(fault: Fault) -> bool:
        try:
            pause = next(fault)
        except StopIteration as end:
            due.pop(fault, None)
            if fault in names:
                tally[end.value or names[fault]] += 1
            return False
        due[fault] = time.monotonic() + pause
        return True

    def begin_a_fault() -> bool:
        untried = dict(kinds)
        while untried:
            kind = world.dice.choices(list(untried), list(untried.values()))[0]
            if advance(fault := kind(world)):
                names[fault] = kind.__name__
                world.last_fault = time.monotonic()
                return True
            del untried[kind]
        return False

    def schedule() -> Fault:
        while kinds and len(names) < count:
            yield from _gap(world)
            world.observe()
            if not begin_a_fault():
                assert time.monotonic() < world.last_fault + 2 * TIME_TO_HEAL, "no fault is possible any more"

    advance(schedule())
    while due:
        for fault in [fault for fault, moment in due.items() if moment <= time.monotonic()]:
            advance(fault)
        time.sleep(max(0.02, min(due.values(), default=0) - time.monotonic()))


def _gap(world: World) -> Fault:
    """Mostly short. But etcd takes no member until its peers have been connected for 5 s, so joins need some calm."""
    yield world.dice.uniform(0, world.dice.choice([0.3, 1, 4]))
    calm_until = time.monotonic() + world.dice.choice([0, 0, 0, 15])
    while (world.unsure and time.monotonic() < calm_until) or _needs_peace(world):
        yield 0.5
        world.observe()


def _needs_peace(world: World) -> bool:
    return any(time.monotonic() > injury.since + TIME_UNDER_FIRE for injury in world.injuries)


def end_in_disaster(world: World, writers: list[Writer], result: Round) -> None:
    disaster = DISASTERS[result.seed % len(DISASTERS)]
    result.faults[disaster.__name__] += 1
    disaster(world)
    writers.append(Writer(world.cluster, interval=0.2))
    check_all(world, writers[-1:], earlier=writers[:-1])
    check_one_recovery(world.cluster)


def play(result: Round, names: list[str], count: int, logs: Path) -> Round:
    dice = random.Random(result.seed)
    size, tls = dice.choice([3, 3, 5]), dice.choice([None, None, None, "service", "mutual"])
    reads_scale, share_pids = dice.random() < 0.3, dice.random() < 0.5
    snapshots_early, checks = dice.random() < 0.7, dice.random() < 0.3
    result.setup = f"{size} pods, TLS {tls or 'off'}, size from {'the API' if reads_scale else 'the file'}"
    result.setup += ", early snapshots" * snapshots_early + ", corruption checks" * checks
    arguments = {"snapshot-count": 50, "quota-backend-bytes": QUOTA} if snapshots_early else {"snapshot-count": 100000}
    settings = {"additional_arguments": arguments, "repair": {"compact": True}, "corruption_checks": checks}
    kinds = {
        kind: weight
        for kind, weight in KINDS.items()
        if kind.__name__ in names and applies(kind, result.line, snapshots_early)
    }
    with PodCluster(size, line=result.line, tls=tls, share_pids=share_pids, restart=True, settings=settings) as cluster:
        if reads_scale:
            FakeApiServer(cluster)
        world = World(cluster, dice)
        writers = [Writer(cluster, interval=0.2) for _ in range(2)]
        try:
            for pod in cluster.members:
                world.start(pod)
            inject(world, kinds, count, result.faults)
            world.note("the faults are over")
            calm = time.monotonic()
            check_all(world, writers)
            world.read_repairs()
            result.seconds_to_heal = time.monotonic() - calm
            slowest = max((healing.seconds - TIME_UNDER_FIRE for healing in world.healings), default=0)
            if max(result.seconds_to_heal, slowest) > SLOW_HEALING:
                keep_logs(world, logs / f"{result.line}-{result.seed}")
            end_in_disaster(world, writers, result)
        except Exception as error:
            kept = keep_logs(world, logs / f"{result.line}-{result.seed}")
            result.failure = f"{error!r:.400}\n  logs: {kept}"
        for writer in writers:
            writer.stop()
        result.repairs, result.healings = Counter(kind for kind, _ in world.repairs), world.healings
        result.writes = sum(len(writer.acknowledged) for writer in writers)
        result.starts = sum(len(pod.starts) for pod in cluster.everyone)
    return result


def keep_logs(world: World, directory: Path) -> Path:
    shutil.rmtree(directory, ignore_errors=True)
    with contextlib.suppress(shutil.Error):  # the pods still run, so files come and go
        shutil.copytree(world.cluster.dir, directory, ignore=shutil.ignore_patterns("*volume", "root", "*.out"))
    (directory / "trace").write_text("\n".join([*world.trace, traceback.format_exc()]))
    return directory


def default_lines() -> list[str]:
    """Those at hand: the newest first, then 3.3, which has no learners, then the rest."""
    *older, newest = [line for line in LINES if at_least(line, "3.3") and not why_no_etcd(line)] or ["latest"]
    return [newest, *older]


def kind_names(text: str) -> list[str]:
    names = {kind.__name__: [kind] for kind in KINDS} | {"all": KINDS, "injuries": INJURIES}
    if unknown := set(text.split(",")).difference(names):
        raise argparse.ArgumentTypeError(f"{', '.join(unknown)} is not among {', '.join(names)}")
    return [kind.__name__ for name in text.split(",") for kind in names[name]]


def report(rounds: list[Round]) -> None:
    def print_total(what: str, counters: list[Counter[str]]) -> None:
        total = sum(counters, Counter[str]())
        print(f"{total.total()} {what}:", ", ".join(f"{count} {kind}" for kind, count in total.most_common()) or "none")

    print_total("faults", [done.faults for done in rounds])
    print_total("repairs", [done.repairs for done in rounds])
    healings = [healing for done in rounds for healing in done.healings]
    if healings:
        print(f"{'with no command typed':<22} healed  set aside  median s  longest s")
    for kind in sorted({healing.kind for healing in healings}):
        seconds = [healing.seconds for healing in healings if healing.kind == kind]
        replaced = sum(healing.was_replaced for healing in healings if healing.kind == kind)
        print(f"{kind:<22} {len(seconds):6} {replaced:10} {statistics.median(seconds):9.0f} {max(seconds):10.0f}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/chaos")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--faults", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=3)
    parser.add_argument("--lines", type=lambda text: text.split(","), default=default_lines())
    parser.add_argument("--kinds", type=kind_names, default="all")
    parser.add_argument("--logs", type=Path, default=Path("build/chaos"))
    options = parser.parse_args()
    lines = options.lines
    for reason in filter(None, [why_no_pods(), *map(why_no_etcd, lines)]):
        sys.exit(f"chaos: {reason}")

    planned = [Round(options.seed + number, lines[number % len(lines)]) for number in range(options.rounds)]
    rounds = []
    with ProcessPoolExecutor(options.jobs) as pool:
        futures = [pool.submit(play, plan, options.kinds, options.faults, options.logs) for plan in planned]
        for future in as_completed(futures):
            rounds.append(done := future.result())
            print(
                f"--seed {done.seed} --lines {done.line}: {done.setup}: {done.faults.total()} faults, "
                f"{done.starts} starts, {done.writes} writes:",
                f"FAILED: {done.failure}" if done.failure else f"whole and checked in {done.seconds_to_heal:.0f} s",
                flush=True,
            )

    report(rounds)
    failed = sum(bool(done.failure) for done in rounds)
    print(f"{sum(done.writes for done in rounds)} acknowledged writes; {failed} of {len(rounds)} rounds failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
