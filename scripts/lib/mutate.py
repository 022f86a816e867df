"""The work of scripts/mutate: mutate.py BUILD_DIRECTORY [WORDS...], with both test programs built there."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parents[2]
SEEDS = os.environ.get("SIM_SEEDS", "1-200000")


@dataclass
class Mutant:
    source: Path
    name: str
    old: str
    new: str
    beyond_the_model: str = ""  # why it is left to the unit tests

    @property
    def judge(self) -> str:
        return "unit-tests" if self.beyond_the_model else "sim-tests"

    def text(self) -> str:
        """The mutated source. `old` must occur once; any white space in it matches any."""
        pattern = r"\s*".join(map(re.escape, self.old.split()))
        text, found = re.subn(pattern, lambda _: self.new, self.source.read_text())
        if found != 1:
            raise ValueError(f"`{self.old}` occurs {found} times in {self.source.name}; update tests/sim/mutants.toml")
        return text


def read_mutants(words: list[str]) -> list[Mutant]:
    files = tomllib.loads((ROOT / "tests/sim/mutants.toml").read_text())
    return [
        Mutant(ROOT / "src" / f"{stem}.cpp", name, *change)
        for stem, rules in files.items()
        for name, change in rules.items()
        if not words or any(word in name for word in words)
    ]


def without_output(command: str) -> list[str]:
    words = shlex.split(command)
    return words[: words.index("-o")] + words[words.index("-o") + 2 :]


def simulate(program: Path, seeds: str) -> subprocess.CompletedProcess[str]:
    environment = {"SIM_SEEDS": seeds, "SIM_THREADS": "1"}
    return subprocess.run([program, "[promises]"], env=environment, capture_output=True, text=True)


class Workshop:
    """Compiles core and jobs file by file with the build's own commands, and links them in ahead of the library."""

    def __init__(self, build: Path, scratch: Path, pool: Executor) -> None:
        self.build, self.scratch = build, scratch
        entries = json.loads((build / "compile_commands.json").read_text())
        core = next(entry["command"] for entry in entries if "/core.dir/" in entry["command"])
        self.compile = [*without_output(core.partition(" -c ")[0]), "-w"]
        # Most mutants fail within a few hundred schedules, so compiling is what takes the time.
        self.header = scratch / "heavy.h"
        self.header.write_text('#include "core/explain.h"\n#include "world/world.h"\n')
        self.run([*self.compile, "-O1", "-x", "c++-header", str(self.header)])
        sources = [source for folder in ("core", "jobs") for source in (ROOT / "src" / folder).glob("*.cpp")]
        self.objects = dict(zip(sources, pool.map(self.compile_original, sources), strict=True))

    def compile_original(self, source: Path) -> str:
        object_file = str(self.scratch / f"{source.parent.name}-{source.stem}.o")
        self.run(["ccache", *self.compile, "-c", str(source), "-o", object_file])
        return object_file

    def link_command(self, target: str) -> list[str]:
        commands = subprocess.check_output(["ninja", "-C", self.build, "-t", "commands", "-s", target], text=True)
        return without_output(next(part for part in commands.split("&&") if " -o " in part))

    def run(self, command: list[str]) -> None:
        result = subprocess.run(command, cwd=self.build, capture_output=True, text=True)
        if result.returncode != 0:
            raise ValueError(f"it does not build:\n{result.stderr}")

    def make(self, mutant: Mutant, directory: Path) -> Path:
        source, object_file, program = directory / mutant.source.name, directory / "mutant.o", directory / "tests"
        source.write_text(mutant.text())
        self.run([*self.compile, "-O1", "-include", str(self.header), "-c", str(source), "-o", str(object_file)])
        others = [other for original, other in self.objects.items() if original != mutant.source]
        link = self.link_command(mutant.judge)
        library = link.index("libentrypoint.a")
        self.run([*link[:library], *others, str(object_file), *link[library:], "-o", str(program)])
        return program

    def catch_by_unit_tests(self, program: Path) -> str:
        if subprocess.run([program, "--abort"], cwd=ROOT, capture_output=True).returncode == 0:
            raise ValueError("it fails no unit test")
        return "a unit test fails"

    def catch_by_simulation(self, program: Path) -> str:
        result = simulate(program, SEEDS)
        caught = re.search(r"^seed (\d+) breaks: .*", result.stderr, re.MULTILINE)
        if caught is None:
            raise ValueError(f"it survives seeds {SEEDS}" if result.returncode >= 0 else "it crashes the simulation")
        if simulate(self.build / "sim-tests", caught[1]).returncode != 0:
            raise ValueError(f"seed {caught[1]} fails without it too")
        return caught[0]

    def report(self, mutant: Mutant) -> bool:
        catch = self.catch_by_unit_tests if mutant.beyond_the_model else self.catch_by_simulation
        try:
            with tempfile.TemporaryDirectory(dir=self.scratch) as directory:
                caught, how = True, catch(self.make(mutant, Path(directory)))
        except ValueError as error:
            caught, how = False, str(error)
        print(f"{'caught' if caught else 'FAILED'}  {mutant.source.stem}: {mutant.name}: {how}", flush=True)
        return caught


def main() -> int:
    mutants = read_mutants(sys.argv[2:])
    for mutant in mutants:
        mutant.text()  # so that an outdated one fails at once
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        caught = sum(pool.map(Workshop(Path(sys.argv[1]), Path(scratch), pool).report, mutants))
    print(f"{caught} of {len(mutants)} broken rules were caught")
    return 0 if mutants and caught == len(mutants) else 1


if __name__ == "__main__":
    sys.exit(main())
