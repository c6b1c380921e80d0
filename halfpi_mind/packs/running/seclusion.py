"""A pack run's conversation holds that run and its undoing. Any other turn would have its words without its bounds."""

from sqlalchemy import bindparam, select

from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.records import UNLISTED_PREFIX
from halfpi_mind.errors import Conflict
from halfpi_mind.store.schema import pack_runs, packs

_PACK = select(packs.c.name).join_from(pack_runs, packs).where(pack_runs.c.conversation == bindparam("conversation"))


def keep_out(desk: Desk) -> None:
    id = desk.conversation.id
    if id.startswith(UNLISTED_PREFIX) and (pack := desk.tx.first(_PACK, conversation=id)):
        raise Conflict(
            f"That conversation is a run of the pack {pack.name}, and takes no other requests or settings. "
            f"Ask in another one, or run `halfpi pack run {pack.name}`."
        )
