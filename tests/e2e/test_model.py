"""Bare etcd gives the answers of tests/sim/scripts.txt, as the simulation's model of it does."""

import json
import re
from pathlib import Path

import pytest
from harness import EtcdError

SCRIPTS = Path(__file__).parents[1] / "sim" / "scripts.txt"
LINK_AGE = 6  # etcd says "unhealthy cluster" for 5 s after any voter has started, so a lasting refusal outlasts that


def read_scripts():
    for title, lines, steps in re.findall(r"^= (.*) \[(.*)\]\n((?:.+\n)+)", SCRIPTS.read_text(), re.MULTILINE):
        for line in lines.split():
            yield pytest.param(line, steps.splitlines(), id=f"{title}-{line}", marks=pytest.mark.needs(line))


class Script:
    def __init__(self, cluster):
        self.cluster = cluster
        self.cluster_id = cluster.wait_whole()
        self.ids = {member: member.member_id() for member in cluster.members}
        cluster.make_leader(cluster[0])

    def kill(self, member, _):
        member.kill()

    def write(self, member, _):
        """Twice, since etcd stores its commit mark only together with a later entry. The model stores it at once."""
        for value in "12":
            member.client.put("key", value)

    def wipe(self, member, _):
        member.lose_disk()

    def start(self, member, _):
        member.start(command=member.bare_command())

    def join(self, member, via):
        members = {*self.entries(via), member}
        member.start(command=member.bare_command(sorted(members, key=str), "existing"))

    def entries(self, via):
        candidates = [self.cluster[number] for number in range(5)]
        return {m: entry for m in candidates for entry in via.peer_list() or [] if m.peer_url in entry["peerURLs"]}

    def list(self, member, _):
        return " ".join(
            other.name[1:] + "L" * bool(entry.get("isLearner")) + "U" * (not entry.get("clientURLs"))
            for other, entry in self.entries(member).items()
        )

    def leader(self, member, _):
        try:
            return "yes" if "leader" in member.client.status() else "no"
        except EtcdError:
            return "no answer"

    def runs(self, member, _):
        return "yes" if member.running else "no"

    def tombstone(self, member, via):
        return "yes" if via.tombstone_status(self.cluster_id, self.ids[member]) == 410 else "no"

    def call(self, via, path, body):
        try:
            return "ok", via.client.call(path, body, timeout=6, headers={"Grpc-Metadata-hasleader": "true"})
        except EtcdError as error:
            refusal = re.search(r"\{.*\}", str(error), re.DOTALL)
            words = json.loads(refusal[0]) if refusal else {"error": "no answer"}
            return words.get("error", words.get("message")).removeprefix("etcdserver: "), None

    def add_voter(self, member, via, learner=False):
        answer, reply = self.call(via, "cluster/member/add", {"peerURLs": [member.peer_url], "isLearner": learner})
        if reply:
            self.ids[member] = int(reply["member"]["ID"])
        return answer

    def add_learner(self, member, via):
        return self.add_voter(member, via, learner=True)

    def remove(self, member, via):
        return self.call(via, "cluster/member/remove", {"ID": str(self.ids[member])})[0]

    def promote(self, member, via):
        return self.call(via, "cluster/member/promote", {"ID": str(self.ids[member])})[0]

    def move_leader(self, member, via):
        return self.call(via, "maintenance/transfer-leadership", {"targetID": str(self.ids[member])})[0]

    def run(self, step):
        """The model answers once all has settled, so a question is repeated until its answer is the expected one."""
        verb, subject, via, expected = re.fullmatch(r"(\S+) (\d)(?: via (\d))?(?: -> (.*))?", step).groups()

        def answers_as_expected():
            answer = getattr(self, verb.replace("-", "_"))(self.cluster[int(subject)], self.cluster[int(via or 0)])
            if answer == "ok" != expected:
                pytest.fail(f"{step}: etcd has taken the call")
            assert answer == expected, f"{step}: etcd answers {answer!r}"
            return True

        self.cluster.wait(answers_as_expected, step, interval=0.2)
        if expected == "unhealthy cluster":
            self.cluster.holds(LINK_AGE, answers_as_expected, step)


@pytest.mark.parametrize(("release", "steps"), read_scripts())
def test_etcd_answers_as_the_model_does(loopback, release, steps):
    founding, *rest = steps
    script = Script(loopback(int(founding.removeprefix("found ")), line=release).up_bare())
    for step in rest:
        script.run(step)
