"""Each check of the chaos run can fail."""

import os
import subprocess
from types import SimpleNamespace as Thing

import psutil
import pytest

from benchmarks.chaos import verdict
from benchmarks.chaos.work import Job
from gateway_core.wire import RunStatus


class Aftermath:
    """The world and its one conversation, after a turn that appended one line."""

    def __init__(self, root):
        self.root, self.name, self.problems = root, "c", []
        self.minds, self.hands = [Thing(process=Thing(pid=os.getpid()))], {}
        card = {"turn": "t", "status": "succeeded", "error": None}
        self.jobs = [Job("c-0", "yolo", lines=["line"], answered=True, card=card)]
        self.lines, self.runs = ["line"], [run("succeeded")]
        self.events = [Thing(seq=1, type="turn.accepted"), Thing(seq=2, type="turn.ended")]
        self.keeperless, self.orphans = set(), set()

    def call(self, method, *args, **options):
        return {"runs": self.runs, "events": self.events, "card": self}[method]

    def written(self):
        return self.lines

    def complaints(self):
        found = verdict.judge(self, [self], self.keeperless, self.orphans)
        return [problem.partition(":")[0] for problem in found.problems]


def run(status):
    return Thing(id="r", status=RunStatus(status), remark="")


@pytest.fixture
def aftermath(tmp_path, monkeypatch):
    monkeypatch.setattr(verdict, "SETTLING_S", 0)
    return Aftermath(tmp_path)


@pytest.mark.parametrize(
    ("damage", "complaints"),
    [
        ({}, []),
        ({"lines": []}, ["missing effects"]),
        ({"lines": ["line"] * 2}, ["repeated effects"]),
        ({"runs": [run("lost")]}, ["runs lost without cause"]),
        ({"runs": [run("lost")], "keeperless": {"r"}, "lines": []}, []),
        ({"runs": [run("lost")], "keeperless": {"r"}, "lines": ["line"] * 2}, ["repeated effects"]),
        ({"runs": [run("running")]}, ["failed runs"]),
        ({"runs": [run("succeeded")] * 2}, ["miscounted turns"]),
        ({"jobs": [Job("c-0", "yolo", answered=True)]}, ["lost turns"]),
        ({"jobs": [Job("c-0", "yolo", card={"status": "succeeded", "error": None})]}, ["lost turns"]),
        ({"events": [Thing(seq=1, type="turn.accepted"), Thing(seq=3, type="turn.ended")]}, ["event gaps"]),
        ({"events": [Thing(seq=1, type="turn.accepted")]}, ["miscounted turns"]),
    ],
)
def test_each_kind_of_damage_is_named(aftermath, damage, complaints):
    vars(aftermath).update(damage)
    assert aftermath.complaints() == complaints


@pytest.mark.parametrize("marked", [True, False])
def test_a_command_or_a_killed_hands_child_that_is_left_is_found(aftermath, marked):
    environment = {"PATH": os.defpath} | ({"HALFPI_RUN": str(aftermath.root / "r")} if marked else {})
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=environment) as left:
        left.stdin.write(b".")
        left.stdout.read(1)  # it is up, so its environment can be read
        aftermath.orphans = set() if marked else {psutil.Process(left.pid)}
        assert aftermath.complaints() == ["processes left"]
