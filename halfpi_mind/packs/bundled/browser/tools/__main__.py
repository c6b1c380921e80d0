from functools import partial

from halfpi_core.packkit import Call, Failure, Result, run_tool

from . import mailbox

_ACTIONS = ("navigate", "back", "click", "type", "select", "download", "snapshot", "extract", "screenshot", "finish")


def serve(call: Call) -> Result:
    with mailbox.serving(call.scratch):
        import asyncio

        from . import server

        asyncio.run(server.serve(call))
    return Result("The browser has closed.")


def begin(call: Call) -> Result:
    if not call.option("task"):
        raise Failure("There is no task.", "Give one with `--input task=…`, or for webhooks with `--set task=…`.")
    return _ask("begin", call)


def _ask(action: str, call: Call) -> Result:
    return mailbox.ask(call.scratch, action, call.args)


if __name__ == "__main__":
    run_tool(serve=serve, begin=begin, **{action: partial(_ask, action) for action in _ACTIONS})
