"""From a call in a pack's run to what the keeper starts. The Hand's own reading of the manifest decides."""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass

from gateway_core.wire import Call, JsonObject, PackContext
from halfpi_core import ToolFailed, ToolRefused
from halfpi_core.packs import Manifest, PackError, PackTool, check_arguments
from halfpi_core.tools import PACK_TOOL, PackToolArguments
from halfpi_hand.keeper.protocol import Request
from halfpi_hand.packs.library import link_library
from halfpi_hand.packs.site import Site
from halfpi_hand.policy.catastrophes import catastrophe
from halfpi_hand.policy.environment import owners_variables
from halfpi_hand.policy.model import Policy
from halfpi_hand.sandbox.guest import Guest
from halfpi_hand.sandbox.jail.plan import Rule

_LAUNCH = ("/bin/sh", "-c", 'exec "$@"', "halfpi")
"""It looks the program up inside the sandbox. The words stay words."""
_PYTHON = "{python}"


@dataclass(frozen=True)
class Program:
    """A pack's tool, or a shell command in a pack's run."""

    pack: PackContext
    manifest: Manifest
    tool: PackTool | None
    args: JsonObject

    @classmethod
    def of(cls, call: Call, pack: PackContext, manifest: Manifest, policy: Policy) -> "Program":
        """Raises `ToolRefused` if the manifest does not bear the call out."""
        if call.tool != PACK_TOOL:
            if not manifest.permits(call.tool):
                raise ToolRefused(f"The pack {manifest.name} has no permission to run shell commands.")
            return cls(pack, manifest, None, {})
        said = PackToolArguments.model_validate(call.args)
        tool = manifest.tool(said.tool) if (said.pack, said.digest) == (pack.name, pack.digest) else None
        if tool is None or (said.access, said.timeout, said.approval) != (tool.access, tool.timeout, tool.approval):
            raise ToolRefused(f"The manifest of {manifest.name} has no such tool, or gives it other terms.")
        if tool.approval and not call.approved_by:
            raise ToolRefused(f"Each call of {tool.name} needs a person's approval.")
        if pattern := catastrophe(shlex.join(tool.command), policy.deny_commands):
            raise ToolRefused(f"This device's owner refuses commands like `{pattern}`. See deny_commands in hand.toml.")
        try:
            return cls(pack, manifest, tool, check_arguments(tool, said.args))
        except PackError as error:
            raise ToolRefused(f"Invalid arguments for {tool.name}. {error}") from None

    def furnished(
        self, request: Request, site: Site, secrets: Mapping[str, str], policy: Policy
    ) -> tuple[Request, Guest]:
        """The request with the pack's variables and, for a tool, its command and input. Raises `ToolFailed`."""
        files = str(site.folder.bundles / self.pack.digest)
        settings = self.pack.given.get("settings")
        owners = owners_variables(policy, os.environ)
        environment = {
            **request.environment,
            **self.manifest.environment(settings if isinstance(settings, dict) else None),
            **policy.set_env,
            **self._secrets(secrets, owners),
            "HALFPI_PACK": files,
            "HALFPI_STATE": str(site.folder.state),
            "HALFPI_SCRATCH": str(site.scratch),
            "HALFPI_OUTPUT": str(site.output),
            "HALFPI_RESULT": str(site.result),
        }
        lent = {files: Rule.READ} | {str(folder): Rule.WRITE for folder in site.writable}
        if self.tool is None:
            return request._replace(environment=environment), Guest(lent=lent)
        if self.tool.command[0] == _PYTHON:
            library = link_library(site.folder.library)
            lent |= dict.fromkeys(library, Rule.READ)
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, (files, *library, environment.get("PYTHONPATH"))))
        stdin = json.dumps({**self.pack.given, "args": self.args})
        request = request._replace(argv=_argv(self.tool.command, files), environment=environment, stdin=stdin)
        return request, Guest(lent=lent, raising='its manifest must give the tool access = "{}"')

    def _secrets(self, sealed: Mapping[str, str], owners: Mapping[str, str]) -> dict[str, str]:
        wanted = self.manifest.secrets_of(self.tool) if self.tool else self.manifest.secrets
        for secret in wanted if self.tool else ():
            if not (secret.optional or secret.name in sealed or owners.get(secret.name)):
                raise ToolFailed(
                    f"This Hand has not been given the secret {secret.name}.",
                    f"A person can set it with `halfpi pack secret {self.manifest.name} {secret.name}`.",
                )
        return {secret.name: sealed[secret.name] for secret in wanted if secret.name in sealed}


def _argv(command: tuple[str, ...], files: str) -> list[str]:
    words = [word.replace(_PYTHON, sys.executable).replace("{pack}", files) for word in command]
    if command[0] == _PYTHON:
        # With -m or -c, Python would import from the workspace before the pack. It must write no bytecode either.
        words[1:1] = ["-B", *(["-P"] if {"-m", "-c"} & set(command[1:3]) and command[1][:1] == "-" else [])]
    return [*_LAUNCH, *words]
