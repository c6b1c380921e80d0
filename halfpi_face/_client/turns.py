"""A Face's methods for turns, and for the models that carry them out."""

from collections.abc import Sequence

from gateway_core import wire
from gateway_core.wire import Card, FileDiff, Image, Mode, ModelInfo, UsageReport
from halfpi_face._client.approving import typed_undo
from halfpi_face._client.connection import Connection
from halfpi_face._client.following import Turn
from halfpi_face._client.sending import send


class TurnMethods(Connection):
    async def ask(
        self,
        text: str,
        *,
        conversation: str | None = None,
        hand: str | None = None,
        workspace: str | None = None,
        project: str | None = None,
        mode: Mode | str | None = None,
        model: str | None = None,
        agent: str | None = None,
        worktree: bool = False,
        images: Sequence[Image] = (),
        action: str | None = None,
        timezone: str | None = None,
        request_id: str | None = None,
    ) -> Turn:
        """Start a turn, or queue it behind the conversation's current one. No conversation means a new one.

        With `agent`, a coding agent on the Hand takes this turn and the following ones; `mind` is Mind's own model.
        With `worktree`, the conversation gets a git worktree and a branch of its own.
        With `action`, it carries out that action item from a meeting; `text` then adds to it, and may be empty.
        `timezone` is for a pack that the turn drafts, and is this computer's unless given.
        """
        where = {"conversation": conversation, "hand": hand, "workspace": workspace, "project": project}
        where["timezone"] = timezone or _zone_name()
        how = {"mode": mode, "model": model, "agent": agent, "worktree": worktree, "images": tuple(images)}
        return Turn(
            self._caller, await send(self._caller, wire.Ask, request_id, text=text, action=action, **where, **how)
        )

    async def steer(
        self, conversation: str, text: str, *, timezone: str | None = None, request_id: str | None = None
    ) -> Turn:
        """Send a message into the running turn, for after its current calls. With none running, this starts one."""
        zone = timezone or _zone_name()
        accepted = await send(self._caller, wire.Steer, request_id, conversation=conversation, text=text, timezone=zone)
        return Turn(self._caller, accepted)

    async def compact(self, conversation: str, *, focus: str = "", request_id: str | None = None) -> Turn:
        """Have the model summarise the history, in a turn of its own. `focus` says what the summary must keep."""
        accepted = await send(self._caller, wire.Compact, request_id, conversation=conversation, focus=focus)
        return Turn(self._caller, accepted)

    async def card(self, turn: str, *, wait: bool = False) -> Card:
        """A turn's result card as it stands, or with `wait` once the turn has ended."""
        return await send(self._caller, wire.ShowTurn, turn=turn, wait=wait)

    async def diff(self, turn: str) -> list[FileDiff]:
        """A turn's changes, run by run. Its Hands need not be online."""
        return await send(self._caller, wire.ShowDiff, turn=turn)

    async def undo(self, turn: str, *, uncertain: bool = False, request_id: str | None = None) -> Turn:
        """Take back a turn's changes, in a new turn. Where a Hand wants a signature, this Face gives it if it may."""
        accepted = await send(self._caller, wire.Undo, request_id, turn=turn, uncertain=uncertain)
        await self._approving.sign_own(accepted, accepted.runs, typed_undo(await self.card(turn), uncertain))
        return Turn(self._caller, accepted)

    async def cancel(self, turn_or_run: str, *, request_id: str | None = None) -> None:
        """Returns once the cancellation is recorded, which is before the processes are gone."""
        await send(self._caller, wire.Cancel, request_id, id=turn_or_run)

    async def models(self) -> list[ModelInfo]:
        """Those in Mind's configuration."""
        return await send(self._caller, wire.ListModels)

    async def usage(self, *, days: int = 7) -> UsageReport:
        """Today's spending with the budgets, and that of the last `days` by day and model."""
        return await send(self._caller, wire.ShowUsage, days=days)


def _zone_name() -> str | None:
    """Unchecked, since the list of zones would cost every `ask` more than this does. Mind checks it when it is used."""
    import tzlocal

    try:
        return tzlocal.get_localzone_name()
    except (LookupError, ValueError, OSError):
        return None
