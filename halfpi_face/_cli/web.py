"""The web Face's commands."""

from pathlib import Path
from typing import Annotated

import typer

from gateway_core.wire import Role
from halfpi_core import running_web_process
from halfpi_core.console import print_json, print_link
from halfpi_core.logs import FormatOption, LevelOption, logging_as
from halfpi_core.service import AlsoVariables, ManagerOption, PrintOnly, SessionOnly, Uninstall, Wants, manage
from halfpi_core.supervision import WEB, supervised
from halfpi_face._cli.options import Json, stands_alone, with_face
from halfpi_face._client.face import Face
from halfpi_face._terminal.browsers import invite_browser
from halfpi_face._web.limits import DEFAULT_HOST, DEFAULT_PORT

Listen = Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to listen.")]
MindUrl = Annotated[str | None, typer.Option(metavar="URL", help="Mind, or URL,URL. Default: this home's.")]
PublicUrl = Annotated[
    str | None,
    typer.Option("--url", metavar="URL", help="The https:// address that browsers open. Default: Mind's web_url."),
]
TlsCert = Annotated[Path | None, typer.Option(metavar="FILE", help="Serve HTTPS with this certificate.")]
TlsKey = Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")]

_USUAL_ADDRESS = f"{DEFAULT_HOST}:{DEFAULT_PORT}"

commands = typer.Typer()
web = typer.Typer()
commands.add_typer(web, name="web")


@web.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    listen: Listen = _USUAL_ADDRESS,
    mind: MindUrl = None,
    url: PublicUrl = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    log_format: FormatOption = None,
    log_level: LevelOption = None,
) -> None:
    """Serve the pages for a phone or a browser, and the HTTP API.

    Beyond this machine it needs TLS: its own with --tls-cert, or a proxy's, named with --url.
    """
    if stands_alone(context):
        from halfpi_face._web.serving import serve_web

        with logging_as("web", log_format, log_level, supervised(WEB)):
            serve_web(listen, mind, url, tls_cert, tls_key)


@web.command()
@with_face
async def pair(
    face: Face,
    name: Annotated[str | None, typer.Argument(help="What to call the new device. Default: browser.")] = None,
    role: Annotated[Role, typer.Option(help="What it may do.")] = Role.OPERATOR,
    replace: Annotated[bool, typer.Option("--replace", help="Move the name to a new browser.")] = False,
    as_json: Json = False,
) -> None:
    """Print the link and the QR code that sign a browser or a phone in."""
    invitation = await invite_browser(face, name, role=role, replace=replace)
    if as_json:
        print_json(invitation)
    else:
        print_link(invitation.link, invitation.expires_in_s)


@commands.command()
def install_service(
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help=f"Default: {_USUAL_ADDRESS}.")] = None,
    mind: MindUrl = None,
    url: PublicUrl = None,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    also: AlsoVariables = None,
    session_only: SessionOnly = False,
    manager: ManagerOption = None,
    print_only: PrintOnly = False,
    uninstall: Uninstall = False,
) -> None:
    """Keep the web Face running, from boot on, with systemd or launchd. It takes the options of `web`."""

    def wants() -> Wants:
        from halfpi_face._web.serving import check_options

        check_options(_USUAL_ADDRESS if listen is None else listen, mind, url, tls_cert, tls_key)
        files = {"tls-cert": tls_cert and tls_cert.absolute(), "tls-key": tls_key and tls_key.absolute()}
        given = {"listen": listen, "mind": mind, "url": url, **files}
        return Wants(running_web_process, [f"--{name}={value}" for name, value in given.items() if value])

    manage(WEB, wants, print_only, uninstall, session_only, manager, also)
