"""`halfpi exec`."""

import re
import shlex
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from gateway_core.wire import Access, RunInfo, RunStatus
from halfpi_core import HalfPiError
from halfpi_core.console import warn
from halfpi_face._cli.options import HandName, Workspace
from halfpi_face._client.connecting import connect_as
from halfpi_face._exec.client import ExecMethods
from halfpi_face._exec.stdio import Outlet, piped_input
from halfpi_face._terminal.signals import ended_by_signals, run_async

_OUR_FAILURE, _TIMED_OUT, _PIPE_CLOSED = 255, 124, 141
_ABOUT_THE_EXCERPT = re.compile(r" ?The output has [\d,]+ bytes, .*? gives the rest\.")

commands = typer.Typer()


class _Exec(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A mistake in the options must not pass for the command's own status 2."""
        typed = tuple(args)  # parsing uses them up
        try:
            return super().parse_args(ctx, args)
        except Exception as error:
            if getattr(error, "exit_code", 0):
                vars(error)["exit_code"] = _OUR_FAILURE
            if hasattr(error, "possibilities") and "--" not in typed:  # an unknown option
                vars(error)["message"] += ". If it belongs to the command, put -- before the command."
            raise


@commands.command("exec", cls=_Exec)
def execute(
    hand: HandName,
    command: Annotated[list[str], typer.Argument(help="One word is a shell line; several are a program's arguments.")],
    access: Annotated[Access, typer.Option(help="What the command may touch.")] = Access.WRITE,
    workspace: Workspace = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="End it after this long. Default: a day.")
    ] = None,
    request_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Repeating the same id does not run the command again.")
    ] = None,
    no_stdin: Annotated[bool, typer.Option("--no-stdin", "-n", help="Leave stdin unread, as in a loop.")] = False,
) -> None:
    """Run a command on a Hand, and pass on its output and exit status.

    Put `--` before the command. There is no model and no TTY; stdin is forwarded unless it is a terminal.
    The status is the command's own, 124 after a timeout, or 255 if it was refused or lost or Half-Pi failed.
    """

    async def work() -> RunInfo:
        stdout, stderr = Outlet(sys.stdout), Outlet(sys.stderr)
        async with connect_as(ExecMethods, on_link=_link_changed) as face:
            run = await face.exec(
                hand,
                command[0] if len(command) == 1 else shlex.join(command),
                stdin=None if no_stdin else piped_input(),
                stdout=stdout.write,
                stderr=stderr.write,
                workspace=workspace,
                access=access,
                timeout_s=timeout,
                request_id=request_id,
                on_notice=_say,
            )
        for outlet in (stdout, stderr):
            await outlet.write(b"", final=True)
        return run

    try:
        with ended_by_signals():
            status = _status(run_async(work()))
    except BrokenPipeError:
        status = _PIPE_CLOSED
    except (HalfPiError, OSError) as error:
        _say(f"{error} {getattr(error, 'advice', '')}")
        status = _OUR_FAILURE
    raise typer.Exit(status)


def _status(run: RunInfo) -> int:
    """The exit status, once its cause has been told. A script gets only the command's own stderr with its status."""
    remark = _ABOUT_THE_EXCERPT.sub("", run.remark).strip()
    if run.exit_code is not None:
        if remark and sys.stderr.isatty():
            _say(remark)
        return run.exit_code if 0 <= run.exit_code <= _OUR_FAILURE else _OUR_FAILURE
    match run.status:
        case RunStatus.TIMED_OUT:
            _say("The command timed out, and was ended. If it needs longer, raise --timeout.")
            return _TIMED_OUT
        case RunStatus.REJECTED:
            _say(f"The command was refused by {run.hand if run.refused_by == 'hand' else run.refused_by}. {remark}")
        case RunStatus.LOST:
            _say(f"The run is lost: the command may have run, in whole or in part. {remark}")
        case RunStatus.CANCELLED:
            _say(f"The command was cancelled. {remark}")
        case _:
            _say(remark or f"The run failed. See `halfpi runs show {run.id}`.")
    return _OUR_FAILURE


def _link_changed(online: bool) -> None:
    _say("Connected to Mind again." if online else "Lost the link to Mind. Waiting for it…")


def _say(text: str) -> None:
    warn(f"halfpi: {text.strip()}")
