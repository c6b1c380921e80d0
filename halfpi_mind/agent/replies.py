"""Recording a model's reply: its text, and a run for each of its calls."""

from halfpi_mind.agent import calls
from halfpi_mind.conversations import history
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.jobs import Think
from halfpi_mind.models.interface import Reply
from halfpi_mind.packs.running import concluding
from halfpi_mind.projects import verification
from halfpi_mind.store import contents
from halfpi_mind.store.contents import Shown
from halfpi_mind.turns import lifecycle

_UNFINISHED = {
    "length": "The model's reply was cut off at its length limit. Ask it to go on, or raise `max_output_tokens`.",
    "refused": "The model or its provider declined to answer.",
}


def record(desk: Desk, job: Think, model: str, reply: Reply) -> None:
    if (turn := job.turn_if_waiting(desk)) is None:
        return
    reply = Reply.model_validate_json(desk.redact(reply.model_dump_json()))
    before = turn.answer
    content = desk.put(Shown(text=reply.text), reply.model_dump_json(exclude_defaults=True))
    history.append(desk, turn.id, history.Kind.REPLY, content)
    turn.update(desk.tx, steps=turn.steps + 1, attempts=0, answer=content, model=model)
    desk.conversation.context_tokens = reply.usage.input_tokens + reply.usage.output_tokens
    desk.emit("reply", content, turn=turn.id)
    if reply.stop != "finished":
        lifecycle.fail(desk, turn, _UNFINISHED[reply.stop])
    elif _is_empty(reply):
        if before and _is_empty(Reply.model_validate_json(contents.body(desk.tx, before))):
            lifecycle.fail(desk, turn, "The model gave an empty reply twice. Ask again, or choose another model.")
        else:
            history.leave_note(desk, desk.put(Shown(text="Your reply was empty. Go on, or give the user your answer.")))
    elif not reply.calls:
        last = not history.unread_steering(desk) and (not turn.pack_run or concluding.takes_last_word(desk, turn))
        if last and not verification.start(desk, turn):
            lifecycle.finish(desk, turn)
    else:
        calls.record_all(desk, turn, reply.calls)


def _is_empty(reply: Reply) -> bool:
    return not reply.calls and not reply.text.strip()
