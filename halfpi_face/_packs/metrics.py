"""The values of its state that a pack wants shown."""

from gateway_core.wire import PackDetail
from halfpi_core import shortened
from halfpi_face._client.face import Face
from halfpi_face._errors import Refused
from halfpi_face._packs.limits import METRIC_CHARS


async def metrics_of(face: Face, pack: PackDetail) -> list[tuple[str, str]]:
    """Each one's label and text. There are none for a Face that may not read the state."""
    from halfpi_core.packs import Manifest

    metrics = Manifest.model_validate(pack.manifest).metrics
    try:
        state = await face.pack_state(pack.name) if metrics else {}
    except Refused:
        return []
    return [(each.label, _short(each.text(state[each.key])) if each.key in state else "–") for each in metrics]


def _short(text: str) -> str:
    line = " ".join(text.split())
    return shortened(line, METRIC_CHARS)
