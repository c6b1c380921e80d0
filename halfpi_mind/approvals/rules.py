"""Rules, which stand in for a person's approval. For a Hand that wants signatures, a rule carries a signed grant."""

from collections.abc import Collection
from enum import StrEnum, auto

from sqlalchemy import bindparam, exists, false, func, select

from gateway_core import verify_signature
from gateway_core.wire import Proof, RuleInfo
from halfpi_core import FrozenCall, GrantStatement, HalfPiError, Scope
from halfpi_mind import limits
from halfpi_mind.audit import chain as audit
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Invalid, NotFound, OverLimit
from halfpi_mind.faces.requests import Asker
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import devices, rules, turns
from halfpi_mind.store.transaction import Reader, Transaction, instant, new_id

_r = rules.c
_hand, _author = devices.alias("hand"), devices.alias("author")
_OVER = (_r.expires_at <= bindparam("now")) | exists().where(turns.c.id == _r.turn, turns.c.open == false())
_LIVE = (
    select(rules, _hand.c.name.label("hand_name"), _author.c.name.label("author_name"))
    .join_from(rules, _hand, _hand.c.id == _r.hand)
    .join_from(rules, _author, _author.c.id == _r.created_by)
    .outerjoin_from(rules, turns, turns.c.id == _r.turn)
    .where(_hand.c.revoked_at.is_(None), _author.c.revoked_at.is_(None), turns.c.open.is_not(false()))
    .where(_r.expires_at.is_(None) | (_r.expires_at > bindparam("now")))
    .order_by(_r.created_at)
)
_CANDIDATES = _LIVE.where(_r.hand == bindparam("hand"), _r.digest.is_(None) | (_r.digest == bindparam("digest")))


class Kind(StrEnum):
    CALL = auto()
    PREFIX = auto()
    TURN = auto()
    VERIFY = auto()
    PACK = auto()


class Rule(Stored):
    table = rules

    hand: str
    kind: Kind
    scope: str
    digest: str | None
    turn: str | None
    project: str | None
    tool: str | None
    subject: str
    grant: str | None
    created_by: str
    created_at: float
    expires_at: float | None
    warned: bool = False
    """A person has been told that it is about to expire."""

    def covers(self, hand: Device, call: FrozenCall, turn: str, pack: str | None = None) -> bool:
        return Scope.model_validate_json(self.scope).covers(call, turn, pack) and self._satisfies(hand)

    def _satisfies(self, hand: Device) -> bool:
        """Whether the Hand would take it. If not, asking a person is better than being refused."""
        if not (offer := hand.offer) or not offer.approvers:
            return True
        if self.grant is None or (proof := Proof.model_validate_json(self.grant)).signer not in offer.approvers:
            return False
        statement = GrantStatement.parse(proof.statement)
        return statement.journal == offer.journal and statement.id not in offer.dead_grants


def covering(reader: Reader, hand: Device, call: FrozenCall, turn: str, project: str | None) -> Rule | None:
    """A rule for this call. A project's grant counts only when Mind itself runs that project's verify command."""
    candidates = map(Rule.of, reader.all(_CANDIDATES, hand=hand.id, digest=call.digest, now=reader.now))
    return next(
        (rule for rule in candidates if rule.project in (None, project) and rule.covers(hand, call, turn)), None
    )


def of_pack(reader: Reader, hand: Device, digest: str) -> list[Rule]:
    """The signed grants of that version of a pack which the Hand would take. They stand in for no question."""
    rows = reader.all(_LIVE.where(_r.hand == hand.id, _r.digest == digest, _r.kind == Kind.PACK), now=reader.now)
    return [rule for rule in map(Rule.of, rows) if rule._satisfies(hand)]


def unwarned_of_packs(reader: Reader) -> list[Rule]:
    return [Rule.of(row) for row in reader.all(_LIVE.where(_r.kind == Kind.PACK, ~_r.warned), now=reader.now)]


def add(
    transaction: Transaction,
    asker: Asker,
    hand: Device,
    scope: Scope,
    subject: str,
    *,
    tool: str | None,
    grant: Proof | None,
    project: str | None = None,
) -> Rule:
    """Make a rule, in place of any equal one."""
    scope_json = scope.model_dump_json(exclude_none=True)
    same = (_r.hand == hand.id) & (_r.scope == scope_json) & _r.project.is_not_distinct_from(project)
    transaction.execute(rules.delete().where(same | _OVER), now=transaction.now)
    if transaction.all(select(func.count()).where(_r.hand == hand.id))[0][0] >= limits.RULES_PER_HAND:
        raise OverLimit(
            f"{hand.name} has {limits.RULES_PER_HAND} rules already. Remove some with `halfpi rules remove`."
        )
    rule = Rule(
        id=new_id("rule"),
        hand=hand.id,
        kind=Kind.VERIFY if project else _kind_of(scope),
        scope=scope_json,
        digest=scope.pack.digest if scope.pack else scope.digest,
        turn=scope.turn,
        project=project,
        tool=tool,
        subject=subject,
        grant=grant.model_dump_json() if grant else None,
        created_by=asker.device,
        created_at=transaction.now,
        expires_at=transaction.now + _checked(transaction, grant, asker, hand, scope).lifetime_s if grant else None,
    ).insert(transaction)
    facts = {"rule": rule.id, "kind": rule.kind, "scope": scope.model_dump(mode="json", exclude_none=True)}
    audit.record(transaction, "rule.added", by=asker.name, hand=hand.name, tool=tool, turn=scope.turn, **facts)
    return rule


def _kind_of(scope: Scope) -> Kind:
    return Kind.PACK if scope.pack else Kind.TURN if scope.turn else Kind.PREFIX if scope.prefix else Kind.CALL


def statement_of(grant: Proof) -> GrantStatement:
    try:
        return GrantStatement.parse(grant.statement)
    except HalfPiError as error:
        raise Invalid(f"{error} {error.advice}".strip()) from None


def _checked(reader: Reader, grant: Proof, asker: Asker, hand: Device, scope: Scope) -> GrantStatement:
    """The Hand checks for itself. Mind does too, so that a useless grant is refused while a person is looking."""
    statement, signer = statement_of(grant), Device.referred_to(reader, asker.device).signing_key
    if grant.signer != signer or not verify_signature(signer, grant.statement.encode(), grant.signature):
        raise Invalid("The grant is not signed by this Face.")
    if (statement.hand, statement.scope) != (hand.public_key, scope):
        raise Invalid("The grant is for something other than this rule.")
    return statement


def remove(transaction: Transaction, id: str, by: str) -> None:
    if not transaction.execute(rules.delete().where(_r.id == id)):
        raise NotFound(f"There is no rule {id!r}. `halfpi rules` lists them.")
    audit.record(transaction, "rule.removed", by=by, rule=id)


def remove_of_project(transaction: Transaction, project: str, but_on: Collection[str] = ()) -> None:
    transaction.execute(rules.delete().where(_r.project == project, _r.hand.not_in(but_on)))


def remove_of_pack(transaction: Transaction, name: str, *, on: str | None = None, but: Collection[str] = ()) -> None:
    """On that Hand, or on all. `but` holds the digests to leave."""
    for row in transaction.all(rules.select().where(_r.kind == Kind.PACK, _r.digest.not_in(but))):
        pack = Scope.model_validate_json(row.scope).pack
        if pack and pack.name == name and on in (None, row.hand):
            transaction.execute(rules.delete().where(_r.id == row.id))


def listed(reader: Reader) -> list[RuleInfo]:
    return [
        RuleInfo(
            id=row.id,
            hand=row.hand_name,
            workspace=(scope := Scope.model_validate_json(row.scope)).workspace,
            kind=row.kind,
            tool=row.tool,
            access=scope.highest,
            subject=row.subject,
            created_by=row.author_name,
            created_at=instant(row.created_at),
            expires_in_s=row.expires_at and row.expires_at - reader.now,
            signed=row.grant is not None,
        )
        for row in reader.all(_LIVE, now=reader.now)
    ]
