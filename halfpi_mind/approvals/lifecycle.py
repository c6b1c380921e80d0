"""What a decision, or the lack of one, does to its run."""

import shlex

from gateway_core import verify_signature
from gateway_core.wire import Decide, Refuser
from halfpi_core import FrozenCall, HalfPiError, Scope, check_prefix
from halfpi_mind.approvals import questions, records, rules
from halfpi_mind.approvals.records import Approval
from halfpi_mind.approvals.rules import Rule
from halfpi_mind.approvals.states import Cause, State
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.jobs import Agenda
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Conflict, Forbidden, Invalid
from halfpi_mind.faces.requests import Asker
from halfpi_mind.runs import lifecycle as runs
from halfpi_mind.runs import states as run_states
from halfpi_mind.runs import wording
from halfpi_mind.runs.records import Run
from halfpi_mind.store import contents


def decide(desk: Desk, command: Decide, asker: Asker) -> None:
    """Record the first decision. A later one is refused, naming who came first."""
    standing = sum(map(bool, (command.always, command.prefix is not None, command.rest_of_turn)))
    if standing > command.allow:
        raise Invalid("Only an approval can make a rule, and only one: for the call, a prefix, or the turn.")
    approval = records.find_approval(desk.tx, command.approval)
    if approval.state is not State.PENDING or approval.expires_at <= desk.now:
        raise Conflict(f"Too late: {_what_became_of(desk, approval)}.")
    run = desk.run(approval.run)
    if not command.allow:
        records.close(desk, approval, run, Cause.DENIED, asker.device)
        reason = f" Their reason: {command.reason}" if command.reason else ""
        runs.end(desk, run, run_states.Cause.REFUSED, f"The user denied it, on {asker.name}.{reason}", Refuser.USER)
        return
    questions.keep_answers(desk, run, command)
    signature = _checked_signature(desk, run, command, asker)
    rule = _add_rule(desk, run, command, asker) if standing else None
    _allow(desk, approval, run, asker, rule, signature)
    for other in desk.runs if rule else ():
        if rule and _waits_for(desk, other, rule) and (pending := records.pending_for(desk.tx, other)):
            _allow(desk, pending, other, asker, rule, None)
            other.update(desk.tx, rule=rule.id, rule_kind=rule.kind)


def expire(desk: Desk, agenda: Agenda) -> None:
    for run in desk.runs:
        if run.state is not run_states.State.NEEDS_APPROVAL or not (approval := records.pending_for(desk.tx, run)):
            continue
        if approval.expires_at > desk.now:
            agenda.review_within(approval.expires_at - desk.now)
            continue
        records.close(desk, approval, run, Cause.TIME_UP)
        waited = wording.duration(approval.expires_at - approval.created_at)
        runs.end(desk, run, run_states.Cause.REFUSED, f"Mind refused: nobody approved it in {waited}.", Refuser.MIND)


def _allow(desk: Desk, approval: Approval, run: Run, asker: Asker, rule: Rule | None, signature: str | None) -> None:
    records.close(desk, approval, run, Cause.ALLOWED, asker.device, signature=signature, rule=rule and rule.id)
    grant = rule.grant if rule else None
    runs.move(desk, run, run_states.Cause.APPROVED, approved_by=asker.device, signature=signature, grant=grant)


def _checked_signature(desk: Desk, run: Run, command: Decide, asker: Asker) -> str | None:
    """The Hand checks for itself. Mind does too, so that the request stays open for a Face that can sign it."""
    if run.hand is None or run.signed_for is None:
        return None
    hand, key = desk.device(run.hand), desk.device(asker.device).signing_key
    if not (offer := hand.offer) or not offer.approvers:
        return None
    if key not in offer.approvers:
        raise Forbidden(
            f"{hand.name} takes approvals only from the Faces that its owner trusts, and {asker.name} is not one. "
            f"The request stays open. To trust this Face, run on {hand.name}: halfpi-hand trust {key}"
        )
    statement = records.statement_of(desk.tx, run, hand)
    if not (statement and command.signature and verify_signature(key, statement.text.encode(), command.signature)):
        raise Invalid(f"{hand.name} needs this Face's signature of the call. The request stays open.")
    return command.signature


def _add_rule(desk: Desk, run: Run, command: Decide, asker: Asker) -> Rule:
    if questions.is_question(run):
        raise Invalid("No rule can answer a question. Answer this one by itself.")
    if run.own:
        raise Invalid("No rule can cover a new URL or a pack. Approve this call by itself.")
    if run.hand is None or run.workspace is None:
        raise Invalid("A rule needs a Hand whose workspaces are known. Approve this call by itself.")
    if run.signed_for and not command.grant:
        raise Invalid("On this Hand a rule needs a signed grant.")
    call, tool = run.frozen(desk.tx), run.tool
    if call.needs_a_person and not command.rest_of_turn:
        raise Invalid("Its pack wants each call of this tool shown to a person. Approve this one by itself.")
    if command.rest_of_turn:
        scope = Scope(workspace=run.workspace, access=command.rest_of_turn, turn=run.turn)
        subject = f"the rest of {run.turn}"
    elif command.prefix is not None:
        scope, subject = _prefix_scope(call, run.workspace, command.prefix), f"{shlex.join(command.prefix)} …"
    else:
        scope = Scope(workspace=run.workspace, access=call.access, digest=call.digest)
        subject = contents.shown(desk.tx, run.args).subject or ""
    hand = desk.device(run.hand)
    return rules.add(desk.tx, asker, hand, scope, subject, tool=None if scope.turn else tool, grant=command.grant)


def _prefix_scope(call: FrozenCall, workspace: str, prefix: tuple[str, ...]) -> Scope:
    try:
        check_prefix(prefix)
    except HalfPiError as error:
        raise Invalid(f"{error} {error.advice}".strip()) from None
    scope = Scope(workspace=workspace, access=call.access, prefix=prefix)
    if not scope.covers(call, None):
        raise Invalid("A prefix must be the first words of this call, and the call one simple command.")
    return scope


def _waits_for(desk: Desk, run: Run, rule: Rule) -> bool:
    waiting = run.state is run_states.State.NEEDS_APPROVAL and run.hand == rule.hand and not questions.is_question(run)
    return waiting and rule.covers(desk.device(rule.hand), run.frozen(desk.tx), run.turn)


def _what_became_of(desk: Desk, approval: Approval) -> str:
    if approval.decided_by:
        return f"{Device.referred_to(desk.tx, approval.decided_by).name} has already {approval.state} this"
    return "its run has ended, so it was withdrawn" if approval.state is State.WITHDRAWN else "it has expired"
