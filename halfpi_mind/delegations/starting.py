"""From a task to a delegation's run, whether a person or Mind's model hands it over."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import ValidationError
from pydantic.json_schema import SkipJsonSchema

from gateway_core.wire import Advert, JsonObject, Mode, explain
from halfpi_core import Arguments
from halfpi_core.tools import DELEGATE_TOOL
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.delegations import briefing
from halfpi_mind.delegations.background import context_for, instructions_given
from halfpi_mind.delegations.choosing import choose
from halfpi_mind.delegations.records import Delegation, last_thread
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Invalid, NotFound, Unavailable
from halfpi_mind.memory import givens
from halfpi_mind.runs import intake
from halfpi_mind.runs.gate import Gate
from halfpi_mind.runs.intake import Intent
from halfpi_mind.turns.records import Turn

DESCRIPTION = "Hand a whole task to a Hand's coding agent. It remembers its earlier tasks here."


class Task(Arguments):
    """All that the model chooses. Supervision, the thread and the context are Mind's to set."""

    agent: str
    task: str
    push: SkipJsonSchema[bool] = True
    """For a pack's prepare step to turn off."""


def start(desk: Desk, turn: Turn, asked: Intent, hand: Device, news: Sequence[str] = ()) -> None:
    """Record the run for a call with a `Task`'s arguments. Raises `Refusal`, and has then recorded nothing."""
    try:
        task = Task.model_validate(asked.args)
    except ValidationError as error:
        raise Invalid(f"Invalid arguments for {DELEGATE_TOOL}: {explain(error)}.") from None
    _check_offer(desk, hand, task.agent)
    supervised = not turn.mode.exceeds(Mode.NORMAL)
    chosen, knowledge = choose(desk, turn, hand.id, asked.workspace, task.agent, task.task)
    args: JsonObject = {
        "agent": task.agent,
        "task": task.task,
        "context": context_for(desk, turn, hand.id, asked.workspace, news),
        "thread": last_thread(desk.tx, turn.conversation, hand.id, asked.workspace, task.agent),
        "supervised": supervised,
        "push": task.push,
        **briefing.worded(desk.tx, turn.id, chosen),
    }
    intent, gate = replace(asked, args=args, hand=hand, subject=f"{task.agent}: {task.task}"), Gate(desk, turn, hand)
    admission = intake.admit_for_hand(intent, gate, intake.peoples_runtime)
    if admission.call is None:
        raise Invalid(admission.decision.reason)
    stored = {name: value for name, value in admission.call.args.items() if name not in briefing.WORDED}
    stored[briefing.KEY] = chosen.model_dump(mode="json", exclude_defaults=True)
    run = intake.record(desk, turn, replace(intent, stored=stored), admission, gate)
    Delegation(id=run.id, agent=task.agent, supervised=supervised, briefing=knowledge.model_dump_json()).insert(desk.tx)
    if not run.state.ended:
        given = [givens.Reference("memory", id) for id in knowledge.memories]
        givens.record_all(desk.tx, turn.id, [*instructions_given(desk, turn), *given])


def mention(offer: Advert) -> str:
    """For the model's context note."""
    names = ", ".join(agent.name for agent in offer.agents)
    return f" Its coding agents, for {DELEGATE_TOOL}: {names}." if names else ""


def _check_offer(desk: Desk, hand: Device, name: str) -> None:
    """The Hand checks for itself. Mind does too, so that nobody is asked to approve what cannot start."""
    if (offer := hand.offer) is None:
        raise Unavailable(f"{hand.name} has not connected yet, so its coding agents are unknown. Start it first.")
    agent = next((agent for agent in offer.agents if agent.name == name), None)
    if agent is None and not offer.agents and DELEGATE_TOOL not in offer.tools:
        raise Unavailable(
            f"{hand.name} takes no delegations: its Half-Pi ({hand.version}) is too old, or its hand.toml denies them. "
            f"Upgrade it, or allow `{DELEGATE_TOOL}` there."
        )
    if agent is None:
        others = f" It has: {', '.join(agent.name for agent in offer.agents)}." if offer.agents else ""
        raise NotFound(
            f"The coding agent {name[:64]} is not enabled on {hand.name}.{others} "
            f"To enable it, run there: halfpi-hand agent enable {name[:64]}"
        )
    if agent.problem and desk.presence.link(hand.id):
        raise Unavailable(f"On {hand.name}: {agent.problem}")
