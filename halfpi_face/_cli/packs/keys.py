"""Commands that give a pack its secrets and its signed grant."""

import getpass
import sys
from typing import Annotated

import typer

from gateway_core.wire import PackSecretInfo
from halfpi_core import HalfPiError, decode_text
from halfpi_core.console import print_json, print_table
from halfpi_face._cli.options import Json, on_mind, report
from halfpi_face._cli.packs.consent import Yes, ask_to_sign
from halfpi_face._cli.packs.options import PackName
from halfpi_face._errors import CannotSign, InvalidArgument

commands = typer.Typer()
_MOST_BYTES = 1024 * 1024


@commands.command()
def secret(
    pack: PackName,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Without it, list the pack's secrets.")] = None,
    hand: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only for this Hand. Default: those that the pack uses.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take it away.")] = False,
    as_json: Json = False,
) -> None:
    """Set a secret, which is asked for or read from stdin. Only the pack's Hands can read it."""
    wanted, hands = on_mind(lambda face: face.pack_secrets(pack)), hand or []
    if name is None:
        if remove or hands:
            raise InvalidArgument("Name the secret.", f"`halfpi pack secret {pack}` lists them.")
        _list(wanted, as_json)
        return
    variable = next((each.name for each in wanted if each.name.lower() == name.lower()), None)
    if remove:
        on_mind(lambda face: face.remove_pack_secret(pack, variable or name, hands=hands))
        report({"removed": variable or name}, f"Removed {variable or name}.", as_json=as_json)
        return
    if variable is None:  # what was typed is not repeated: it may be the value
        names = ", ".join(each.name for each in wanted) or "none"
        raise InvalidArgument(f"{pack} has no secret of that name. It has: {names}.", "The value goes on stdin.")
    value = _value(variable)
    sealed = on_mind(lambda face: face.set_pack_secret(pack, variable, value, hands=hands))
    report({"name": variable, "hands": sealed}, f"Sealed {variable} for {', '.join(sealed)}.", as_json=as_json)


@commands.command()
def grant(pack: PackName, yes: Yes = False, as_json: Json = False) -> None:
    """Sign a pack's present version for its Hands that want signatures. It lasts 90 days."""
    if (review := on_mind(lambda face: face.review_pack_grant(pack))) is None:
        raise CannotSign(
            f"No Hand that {pack} uses wants signatures from this Face.",
            "If one wants them from others, use such a Face, or run `halfpi-hand trust KEY` there.",
        )
    ask_to_sign(review, yes=yes, as_json=as_json)
    on_mind(lambda face: face.grant_pack(review))
    signed = on_mind(lambda face: face.pack(pack)).signatures
    report({"digest": review.digest, "signatures": signed}, "\n".join(signed), as_json=as_json)


def _list(secrets: list[PackSecretInfo], as_json: bool) -> None:
    if as_json:
        print_json(secrets)
        return
    rows = [
        (it.name, ", ".join(it.hands) or "no Hand", "optional" if it.optional else "required", it.label)
        for it in secrets
    ]
    print_table(("NAME", "SET FOR", "NEED", "LABEL"), rows, "It asks for no secrets.")


def _value(name: str) -> str:
    """Without the line break that `echo` or an editor puts at its end."""
    if sys.stdin.isatty():
        try:
            return getpass.getpass(f"{name} (not shown): ").strip()
        except EOFError:
            raise HalfPiError("Nothing was set.") from None
    return decode_text(sys.stdin.buffer.read(_MOST_BYTES)).replace("\r\n", "\n").strip()
