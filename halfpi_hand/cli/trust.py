"""The commands for approvers, and for the grants that they have signed."""

import re
import time
from typing import Annotated

import typer

from gateway_core import Pairing
from gateway_core.wire import Kind
from halfpi_core import HalfPiError
from halfpi_core.console import print_json, print_table, warn
from halfpi_hand.cli.options import AsJson
from halfpi_hand.files import HandFiles
from halfpi_hand.grants.shelf import HeldGrant, Shelf
from halfpi_hand.policy.source import LoadedPolicy

_KEY_HELP = "A Face's signing key, as `halfpi whoami` prints it there."
grants = typer.Typer(rich_markup_mode=None)


def trust(key: Annotated[str | None, typer.Argument(help=_KEY_HELP)] = None, as_json: AsJson = False) -> None:
    """Run nothing above `read` without a signature from this Face, or from another that is trusted.

    With no key, show who is trusted and this Hand's own key.
    """
    from halfpi_hand.policy.editing import editing

    files = HandFiles.of_this_home()
    own_key = Pairing.load(files.folder, Kind.HAND).identity.public_key
    if key is not None:
        if (key := _signing_key(key)) == own_key:
            raise HalfPiError("That is this Hand's own key.", "Run `halfpi whoami` on the Face, and copy its key.")
        with editing(files.policy) as draft:
            draft.set("approvers", list(dict.fromkeys([*draft.rules.approvers, key])))
    approvers = LoadedPolicy.load(files.policy).rules.approvers
    if as_json:
        print_json({"key": own_key, "approvers": approvers})
        return
    if approvers:
        print("Anything above `read` needs a signature, in every mode, by one of:", *approvers, sep="\n  ")
    else:
        print("No Face is trusted, so this Hand takes Mind's word for approvals.")
    print(f"This Hand's key, which `halfpi pins` should show on those Faces, is\n  {own_key}")


def untrust(key: Annotated[str, typer.Argument(help=_KEY_HELP)]) -> None:
    """Stop taking this Face's signatures, and revoke the grants that it has signed."""
    from halfpi_hand.policy.editing import editing

    files, key = HandFiles.of_this_home(), _signing_key(key)
    with editing(files.policy) as draft:
        if key not in draft.rules.approvers:
            raise HalfPiError("That key is not trusted.", f"See `approvers` in {files.policy}.")
        draft.set("approvers", left := [approver for approver in draft.rules.approvers if approver != key])
    shelf = Shelf(files.grants)
    shelf.revoke([grant.statement.id for grant in shelf.held() if grant.signer == key and not grant.revoked])
    print(
        "Untrusted." if left else "Untrusted. With no approver left, this Hand takes Mind's word for approvals again."
    )


@grants.callback(invoke_without_command=True)
def list_grants(context: typer.Context, as_json: AsJson = False) -> None:
    """List or revoke the standing permissions that trusted Faces have signed."""
    if context.invoked_subcommand:
        return
    files, now = HandFiles.of_this_home(), time.time()
    approvers = LoadedPolicy.load(files.policy).rules.approvers
    live = [g for g in Shelf(files.grants).held() if g.left_s(now) > 0 and not g.revoked and g.signer in approvers]
    rows = [_fields(grant, now) for grant in live]
    if as_json:
        print_json(rows)
    else:
        lines = [
            (r["id"], r["workspace"], r["access"], r["expires"], str(r["signer"])[:12], r["subject"]) for r in rows
        ]
        print_table(("ID", "WORKSPACE", "ACCESS", "EXPIRES", "SIGNER", "ALLOWS"), lines, "No live grants.")


@grants.command()
def revoke(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="From `halfpi-hand grants`.")] = None,
    every: Annotated[bool, typer.Option("--all", help="All that this Hand has seen.")] = False,
) -> None:
    """Revoke grants, so that their calls ask again."""
    shelf = Shelf(HandFiles.of_this_home().grants)
    if not ids and not every:
        raise HalfPiError("Name the grants to revoke, or give --all.", "`halfpi-hand grants` lists them.")
    held = {grant.statement.id: grant for grant in shelf.held()}
    chosen = {*(ids or ()), *(id for id, grant in held.items() if every and not grant.revoked)}
    shelf.revoke(chosen)
    for id in sorted(chosen - held.keys()):
        warn(f"This Hand has not seen {id}, and will refuse it if it comes. Check the id with `halfpi-hand grants`.")
    print(f"Revoked {len(chosen)}.")


def _fields(grant: HeldGrant, now: float) -> dict[str, object]:
    statement = grant.statement
    expires = time.strftime("%Y-%m-%d %H:%M", time.localtime(now + grant.left_s(now)))
    scope = statement.scope.model_dump(mode="json", exclude_none=True) | {"access": statement.scope.highest.value}
    return {"id": statement.id, **scope, "subject": statement.subject, "signer": grant.signer, "expires": expires}


def _signing_key(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", key := text.strip().strip("\"'").lower()):
        raise HalfPiError("That is not a signing key.", "Run `halfpi whoami` on the Face, and copy all 64 characters.")
    return key
