"""The transition tables, and a conversation driven through them by seeded accidents, on a real store."""

import json
import random
from collections import defaultdict
from contextlib import suppress
from types import SimpleNamespace

import pytest

from gateway_core.wire import Decide, Mode, Outcome, Queued, Report, RunStatus, TurnStatus
from halfpi_mind.agent import replies
from halfpi_mind.approvals import lifecycle as approvals
from halfpi_mind.approvals import states as approval_states
from halfpi_mind.config import Limits
from halfpi_mind.conversations import events, history
from halfpi_mind.conversations.desk import Desk, Surroundings
from halfpi_mind.conversations.jobs import Send, Think
from halfpi_mind.conversations.step import advance
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Conflict
from halfpi_mind.hands.place import Place
from halfpi_mind.hands.presence import HandLink, Presence
from halfpi_mind.models.interface import Reply, ToolCall
from halfpi_mind.runs import reports
from halfpi_mind.runs import states as run_states
from halfpi_mind.runs.states import State
from halfpi_mind.store import schema
from halfpi_mind.store.sqlite import writing_engine
from halfpi_mind.store.transaction import Transaction
from halfpi_mind.turns import lifecycle as turns
from halfpi_mind.turns import states as turn_states
from halfpi_mind.turns.records import TurnKind

TABLES = [
    (turn_states.NEXT, TurnStatus, lambda state: state.ended),
    (run_states.NEXT, State, lambda state: state.ended),
    (approval_states.NEXT, approval_states.State, lambda state: state != "pending"),
]


@pytest.mark.parametrize(("table", "states", "ended"), TABLES)
def test_an_end_is_final_and_every_other_state_leads_to_one(table, states, ended):
    assert {state for state, _ in table} == {state for state in states if not ended(state)}
    ending = {state for state in states if ended(state)}
    while more := {state for (state, _), after in table.items() if after in ending} - ending:
        ending |= more
    assert ending == set(states)


def test_once_a_run_is_sent_only_a_report_or_lost_ends_it():
    for (state, cause), after in run_states.NEXT.items():
        if state in (State.SENT, State.RUNNING, State.CANCELLING):
            assert after not in (State.QUEUED, State.NEEDS_APPROVAL)
            assert not after.ended or after is State.LOST or isinstance(cause, RunStatus)


CALLS = [
    ("read_file", {"path": "a"}),
    ("write_file", {"path": "a", "content": "x"}),
    ("exec_command", {"command": "true"}),
    ("exec_command", {"command": "true", "background": True}),
    ("nonsense", {}),
]
PERSON = SimpleNamespace(device="hand", name="laptop")


class Game:
    """Stands in for the actor, the model, the Hand, the person and the clock, and picks their moves at random."""

    def __init__(self, connection, seed):
        self.connection, self.random, self.now = connection, random.Random(seed), 0
        self.presence, self.journal, self.jobs, self.silent_since = Presence(), "j0", [], 0
        self.presence.silent_s = lambda hand: self.now - self.silent_since
        self.journals = defaultdict(set)
        self.turns = []
        transaction = Transaction(connection)
        transaction.insert(schema.people, id="p", created_at=0)
        keys = {"public_key": "k", "signing_key": "s", "version": "", "joined_at": 0}
        Device(id="hand", person="p", name="study", kind="hand", role="observer", **keys).insert(transaction)
        self.commit(Desk.create)

    def commit(self, change=lambda desk: None):
        transaction = Transaction(self.connection)
        transaction.now = self.now
        self.desk = Desk(transaction, "c", Surroundings(Limits(), self.presence, str))
        change(self.desk)
        self.agenda = advance(self.desk, self.jobs)
        self.desk.close()
        self.jobs = self.agenda.jobs
        for job in self.of(Send):
            self.journals[job.run].add(job.link.journal)
        assert len(self.of(Think)) <= 1
        working = [run for run in self.desk.runs if run.state in ("sent", "running") and not run.settled]
        assert len(working) <= 1 or all(run.access == "read" for run in working)
        assert not self.agenda.idle or not any(row.open for row in (*self.desk.turns, *self.desk.runs))

    def of(self, kind):
        return [job for job in self.jobs if isinstance(job, kind)]

    def pick(self, choices):
        return self.random.sample(choices, min(1, len(choices)))

    def ask(self):
        mode = self.random.choice(list(Mode))
        self.commit(lambda desk: self.turns.append(turns.accept(desk, PERSON, TurnKind.MODEL, "go", mode, Place()).id))

    def reply(self, most=3):
        for job in self.of(Think):
            chosen = enumerate(self.random.choices(CALLS, k=self.random.randint(0, most)))
            calls = tuple(ToolCall(id=str(n), name=name, arguments=json.dumps(args)) for n, (name, args) in chosen)
            self.commit(lambda desk, job=job, calls=calls: replies.record(desk, job, "m", Reply(calls=calls)))

    def decide(self):
        asked = [event.approval for event in self.events() if event.type == "approval.requested"]
        for id in self.pick(asked[-3:]):
            with suppress(Conflict):
                command = Decide(approval=id, allow=self.random.random() < 0.7)
                self.commit(lambda desk, command=command: approvals.decide(desk, command, PERSON))

    def start(self):
        for run in self.pick(list(self.journals)[-3:]):
            self.commit(lambda desk, run=run: reports.started(desk, run))

    def report(self):
        for run in self.pick(list(self.journals)[-3:]):
            self.end(run, self.random.choice([status for status in RunStatus if status.ended]))

    def end(self, run, status):
        self.commit(lambda desk: reports.ended(desk, Report(run=run, outcome=Outcome(status=status))))

    def cancel(self):
        for id in self.pick(self.turns[-3:]):
            self.commit(lambda desk, id=id: turns.cancel(desk, desk.turn(id), "laptop"))

    def connect(self):
        self.presence.arrive("hand", HandLink(None, self.journal))
        self.commit()

    def disconnect(self):
        self.presence.leave("hand")
        self.silent_since = self.now
        self.commit()

    def wipe(self):
        self.journal += "x"
        self.connect()

    def restart(self):
        self.jobs = []
        self.disconnect()

    def wait(self):
        self.now += self.random.choice([1, 2000, 100_000])
        self.commit()

    def heal(self):
        self.connect()
        for _ in range(200):
            self.now += 100_000
            self.commit()
            self.reply(most=0)
            for job in self.of(Send):
                self.end(job.run, RunStatus.SUCCEEDED)
            if self.agenda.idle:
                return

    def events(self):
        found, more = [], True
        while more:
            page, more = events.page_after(Transaction(self.connection), "c", len(found))
            found += page
        return found


MOVES = {"ask": 2, "reply": 6, "decide": 4, "start": 3, "report": 6, "connect": 3}
MOVES |= dict.fromkeys(["cancel", "disconnect", "wipe", "restart", "wait"], 1)


@pytest.fixture
def game(tmp_path):
    """A conversation whose Hand has started a command, and has then gone silent."""
    engine = writing_engine(tmp_path / "mind.db")
    with engine.begin() as connection:
        schema.metadata.create_all(connection)
        game = Game(connection, 0)
        game.connect()
        game.commit(
            lambda desk: game.turns.append(turns.accept(desk, PERSON, TurnKind.MODEL, "go", Mode.YOLO, Place()).id)
        )
        command = ToolCall(id="0", name="exec_command", arguments='{"command": "true", "timeout": 100}')
        game.commit(lambda desk: replies.record(desk, game.of(Think)[0], "m", Reply(calls=(command,))))
        game.start()
        game.disconnect()
        yield game
    engine.dispose()


def test_a_clock_that_is_set_back_does_not_stretch_a_lease(game):
    game.now = game.silent_since = -1_000_000
    game.commit()
    assert game.agenda.review_in_s == 100 + Limits().lease_grace_s


@pytest.mark.parametrize("starts", [True, False])
def test_time_in_a_hands_queue_is_no_part_of_a_lease(game, starts):
    (earlier,) = game.journals
    game.connect()
    game.end(earlier, RunStatus.SUCCEEDED)
    command = ToolCall(id="1", name="exec_command", arguments='{"command": "true", "timeout": 100}')
    game.commit(lambda desk: replies.record(desk, game.of(Think)[0], "m", Reply(calls=(command,))))
    (run,) = set(game.journals) - {earlier}
    game.commit(lambda desk: reports.queued(desk, Queued(run=run, behind="other", ahead=1)))
    game.now += 100_000
    if starts:
        game.commit(lambda desk: reports.started(desk, run))
    game.disconnect()
    assert game.agenda.review_in_s == 100 + Limits().lease_grace_s


@pytest.mark.parametrize("hand_is_back", [True, False])
def test_the_cancel_of_a_lost_run_reaches_its_hand(game, hand_is_back):
    (run,) = game.journals
    game.now += 100_000
    game.commit()
    game.reply(most=0)
    if hand_is_back:
        game.connect()
        game.start()
    game.cancel()
    assert [job.message.run for job in game.of(Send) if job.halt] == [run] * hand_is_back
    assert reports.started(game.desk, run).run == run  # the answer to a Hand that comes back later
    game.end(run, RunStatus.CANCELLED)
    assert game.agenda.idle and game.desk.run(run).state is State.LOST


@pytest.mark.parametrize("seed", range(12))
def test_whatever_happens_all_work_ends_once_and_each_call_gets_one_result(tmp_path, seed):
    engine = writing_engine(tmp_path / "mind.db")
    with engine.begin() as connection:
        schema.metadata.create_all(connection)
        game = Game(connection, seed)
        for move in game.random.choices(list(MOVES), list(MOVES.values()), k=150):
            getattr(game, move)()
        game.heal()
        log, runs = game.events(), connection.execute(schema.runs.select()).all()
        messages = history.since(Transaction(connection), "c", 0)
    engine.dispose()

    assert game.agenda.idle and runs
    assert [event.seq for event in log] == list(range(1, len(log) + 1))
    assert sorted(event.turn for event in log if event.type == "turn.ended") == sorted(game.turns)
    assert {event.run: event.status for event in log if event.type == "run.ended"} == {r.id: r.state for r in runs}
    assert sum(event.type == "run.ended" for event in log) == len(runs)
    assert all(len(journals) == 1 for journals in game.journals.values())
    asked = {event.run for event in log if event.type == "approval.requested"}
    decided = {event.run: event.status for event in log if event.type == "approval.ended"}
    assert decided.keys() == asked and all(decided[run] == "approved" for run in asked & game.journals.keys())
    owed = []
    for message in messages:
        if message.kind is history.Kind.RESULT:
            assert message.call == owed.pop(0)
        else:
            assert not owed
            if message.kind is history.Kind.REPLY:
                owed = [call.id for call in Reply.model_validate_json(message.body).calls]
    assert not owed
