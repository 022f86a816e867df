"""Reading `status`, and running the commands that it and the log suggest."""

import json
import re


def status_of(member, *arguments):
    result = member.run("status", "--json", *arguments)
    status = json.loads(result.stdout)
    assert result.returncode == (0 if status["healthy"] else 1), result
    return status


def when(member, condition):
    """The first status that meets a condition. A loaded machine may make any member miss a deadline."""

    def look():
        status = status_of(member)
        assert condition(status), status
        return status

    return member.cluster.wait(look, "a status", interval=0.5)


def codes(findings):
    return [finding["code"] for finding in findings]


def suggested(text, words):
    """The command in backquotes that has these words after the program."""
    return re.search(rf"`(\S*etcd-entrypoint\S* {re.escape(words)}(?: [^`]*)?)`", text)[1]


def run_as_printed(member, command):
    result = member.run(command=["sh", "-c", command])
    assert result.returncode == 0, result
    return result


def noted(member, code):
    """The first note with this code that `status` gives while the cluster is healthy, which no note may change."""
    status = when(member, lambda status: status["healthy"] and code in codes(status["notes"]))
    return next(note for note in status["notes"] if note["code"] == code)
