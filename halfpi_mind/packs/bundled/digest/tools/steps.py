"""The two tools. Either writes the whole digest from the timeline, so nothing that the model says can replace it."""

from halfpi_core.packkit import Call, Result

from .account import Account
from .writing import digest


def compose(call: Call) -> Result:
    account = Account.model_validate(call.steps["timeline"])
    if account.quiet:
        packs_spent = any(pack.tokens for pack in account.packs)
        return Result(digest(account), done=True, notify=None if packs_spent else False)
    if not call.settings.get("opening"):
        return Result(digest(account), done=True)
    return Result("The lines are ready. Call send_digest with the opening.")


def send_digest(call: Call) -> Result:
    return Result(digest(Account.model_validate(call.steps["timeline"]), call.args.get("opening", "")), done=True)
