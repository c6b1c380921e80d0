"""What a pack run needs before it starts: perhaps a person's approval, and perhaps its Hand."""

from gateway_core.wire import JsonObject
from halfpi_core import Decision, Verdict
from halfpi_core.packs import Rights
from halfpi_mind.packs.running import limits
from halfpi_mind.packs.running.tools import pack_runtime
from halfpi_mind.packs.running.work import START_PACK, Work
from halfpi_mind.runs import intake


def ask_first(work: Work) -> None:
    """The question is a run of Mind's own, so it waits, expires and is answered like any other."""
    desk, run, manifest = work.desk, work.run, work.manifest
    args: JsonObject = {
        "pack": manifest.name,
        "trigger": desk.redact(f"{run.trigger} {run.detail}".strip()),
        "device": desk.name_of(work.turn.hand),
        "mode": manifest.mode,
        "access": Rights.of(manifest).access,
        "inputs": work.inputs or None,
        "data": run.data and desk.redact(run.data)[: limits.APPROVAL_DATA_CHARS],
    }
    admission = pack_runtime.admit(START_PACK, args, lambda _: Decision(Verdict.ASK))
    intent = intake.Intent(START_PACK, args, own=True, subject=f"{manifest.name} ({run.trigger})")
    intake.record(desk, work.turn, intent, admission, None)


def model_for(work: Work) -> str | None:
    """The table in mind.toml that the pack names, or else one for the provider's model that it would like."""
    models = work.desk.outbox.config.models
    liked = (name for name, settings in models.items() if settings.name == work.manifest.agent.model)
    return work.manifest.model or next(liked, None)
