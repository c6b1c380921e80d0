"""What a pack's program wrote to $HALFPI_RESULT, made part of its outcome. Nothing in that file is trusted."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError
from pydantic_core import from_json

from gateway_core import write_private
from gateway_core.wire import Image, Outcome, PackResult, RunStatus, explain
from halfpi_core import HalfPiError
from halfpi_core.tools import EXCERPT_BYTES, Workspace, excerpt, image_of, locate, open_file, open_folder, shown
from halfpi_hand.packs import limits
from halfpi_hand.packs.site import Site
from halfpi_hand.sandbox.jail.base import remove_tree

Mask = Callable[[str], str]
_TIMED_OUT = "The tool ran past the `timeout` that its pack gives it."
_KEPT = "pack-outcome"


class _Written(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    text: str | None = None
    data: JsonValue = None
    done: bool = False
    failed: bool = False
    notify: bool | None = None
    images: Annotated[list[Annotated[str, Field(max_length=4096)]], Field(max_length=limits.IMAGES)] = []


def conclude(site: Site, outcome: Outcome, mask: Mask) -> Outcome:
    """Once its processes are gone. The file may hold secrets, so only a masked copy stays. Repeatable. Blocks."""
    kept = site.spool.folder / _KEPT
    try:
        with suppress(OSError, ValueError):
            return Outcome.model_validate_json(kept.read_bytes())
        if outcome.status is RunStatus.TIMED_OUT and site.own_tool:
            return outcome.model_copy(update={"remark": _TIMED_OUT})
        if outcome.exit_code is None or not os.path.lexists(site.result):
            return outcome
        try:
            outcome = _with(_read(site, mask), site, outcome)
        except ValueError as error:
            remark = mask(f"What it wrote to $HALFPI_RESULT cannot be used: {shown(str(error))}.")
            outcome = _failed(outcome).model_copy(update={"remark": f"{remark} {outcome.remark}".strip()})
        with suppress(OSError):  # a full disk; it is needed only if the daemon dies now
            write_private(kept, outcome.model_dump_json(exclude_defaults=True).encode())
        return outcome
    finally:
        remove_tree(str(site.result.parent))


def _read(site: Site, mask: Mask) -> _Written:
    """Raises `ValueError`."""
    try:
        folder = open_folder(None, str(site.result.parent))
        try:
            with open_file(folder, site.result.name) as file:
                data = file.read(limits.RESULT_BYTES + 1)
        finally:
            os.close(folder)
    except OSError as error:
        raise ValueError(error.strerror) from None
    if len(data) > limits.RESULT_BYTES:
        raise ValueError(f"it is over {limits.RESULT_BYTES >> 20} MiB; put large results in $HALFPI_OUTPUT")
    try:
        fields = from_json(data.removeprefix(b"\xef\xbb\xbf").strip() or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise ValueError(f"it is not JSON in UTF-8, which has no NaN or Infinity: {error}") from None
    if not isinstance(fields, dict):
        raise ValueError("it must be one JSON object")
    try:
        written = _Written.model_validate(fields)
    except ValidationError as error:
        raise ValueError(explain(error)) from None
    text = json.dumps(written.data, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    if len(text.encode()) > limits.DATA_BYTES:
        raise ValueError(f"`data` is over {limits.DATA_BYTES >> 20} MiB; pass more through $HALFPI_SCRATCH")
    return written.model_copy(update={"text": written.text and mask(written.text), "data": _masked(written.data, mask)})


def _masked(data: JsonValue, mask: Mask) -> JsonValue:
    """All its keys and values are looked at as one text first, since masking each by itself is slow."""
    leaves: dict[str, str] = {}
    _mapped(data, lambda leaf: leaves.setdefault(leaf, leaf), 0)
    touched = _touched(list(leaves), mask)
    return _mapped(data, lambda leaf: touched.get(leaf, leaf), 0) if touched else data


def _touched(texts: list[str], mask: Mask) -> dict[str, str]:
    """Those that masking changes, and what they become."""
    if (masked := mask(whole := "\0".join(texts))) == whole:
        return {}
    if len(texts) == 1:
        return {whole: masked}
    return _touched(texts[: len(texts) // 2], mask) | _touched(texts[len(texts) // 2 :], mask)


def _mapped(value: JsonValue, change: Mask, depth: int) -> JsonValue:
    """A number whose digits change becomes text."""
    if depth > limits.DATA_DEPTH:
        raise ValueError(f"`data` is nested over {limits.DATA_DEPTH} deep")
    if isinstance(value, dict):
        return {change(key): _mapped(item, change, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_mapped(item, change, depth + 1) for item in value]
    return value if (changed := change(str(value))) == str(value) else changed


def _with(written: _Written, site: Site, outcome: Outcome) -> Outcome:
    remarks, output, images = [outcome.remark], outcome.output, []
    if written.text is not None:
        output = _cut(written.text, final=written.done)
        remarks = [outcome.remark if outcome.exit_code else "", "Its text was cut." * (output != written.text)]
    for name in written.images:
        try:
            images.append(_image(site, name))
        except (HalfPiError, OSError, ValueError) as error:
            cause = f"{error.strerror}." if isinstance(error, OSError) else error
            remarks.append(f"The image {shown(name)[-200:]} is not shown: {cause}")
    return (_failed(outcome) if written.failed else outcome).model_copy(
        update={
            "output": output,
            "remark": " ".join(filter(None, remarks)),
            "images": tuple(images),
            "pack": PackResult(data=written.data, done=written.done, notify=written.notify),
        }
    )


def _failed(outcome: Outcome) -> Outcome:
    return outcome.model_copy(update={"status": RunStatus.FAILED, "exit_code": outcome.exit_code or None})


def _cut(text: str, *, final: bool) -> str:
    """No model reads a final text, so it may be longer."""
    if final:
        return text[: limits.FINAL_TEXT_CHARS]
    data = text.encode()
    return excerpt(data[:EXCERPT_BYTES], data[-EXCERPT_BYTES:], len(data))[0]


def _image(site: Site, name: str) -> Image:
    """The daemon has no sandbox, so it must not follow a link out of the run's folders."""
    for folder in (site.output, site.scratch):
        if (folder / name).is_relative_to(folder) and os.path.lexists(folder / name):
            with suppress(HalfPiError):
                place = locate(Workspace(folder), name)
                break
    else:
        raise HalfPiError("It is not a file in $HALFPI_OUTPUT or $HALFPI_SCRATCH.")
    with place.open() as file:
        return image_of(file.read(limits.IMAGE_BYTES))
