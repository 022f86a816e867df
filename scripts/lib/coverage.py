"""The work of scripts/coverage: coverage.py FILE_FOR_MISSED_LINES, with gcov's JSON on stdin."""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

LEAST_PERCENT = 90


def read_lines() -> dict[str, dict[int, bool]]:
    """Whether each line was run, by file. A line of a header or a template counts once."""
    files: dict[str, dict[int, bool]] = defaultdict(lambda: defaultdict(bool))
    for document in sys.stdin:
        for entry in json.loads(document)["files"]:
            if name := re.search(r"src/(core|jobs)/[^/]+$", entry["file"]):
                for line in entry["lines"]:
                    files[name[0]][line["line_number"]] |= line["count"] > 0
    return files


def main() -> int:
    files = read_lines()
    files["all"] = dict(enumerate(ran for lines in files.values() for ran in lines.values()))
    for name, lines in sorted(files.items(), key=lambda file: (file[0] == "all", file[0])):
        print(f"{100 * sum(lines.values()) / len(lines):6.1f} % of {len(lines):4} lines  {name}")
    everything = files.pop("all")
    missed = [f"{name}:{number}\n" for name in sorted(files) for number, ran in sorted(files[name].items()) if not ran]
    Path(sys.argv[1]).write_text("".join(missed))
    return 0 if 100 * sum(everything.values()) >= LEAST_PERCENT * len(everything) else 1


if __name__ == "__main__":
    sys.exit(main())
