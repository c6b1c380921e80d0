"""A tool's result as an outcome."""

import base64
import json
from contextlib import suppress

from pydantic import JsonValue

from gateway_core.wire import Image, JsonObject, Outcome, RunStatus
from halfpi_core import HalfPiError, counted
from halfpi_core.tools import image_of, masked_slice
from halfpi_hand.mcp import limits
from halfpi_hand.mcp.connection import Mask, sendable

_WANTS_INPUT = "The server wants to ask a person or a model something first, which Half-Pi does not support."
_NOTES = 5


def outcome_of(result: JsonObject, mask: Mask) -> Outcome:
    """Blocks."""
    if result.get("resultType", "complete") != "complete":
        return Outcome(status=RunStatus.FAILED, remark=_WANTS_INPUT)
    content = result.get("content")
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    texts: list[str] = []
    images: list[Image] = []
    notes: list[str] = []
    for block in blocks:
        try:
            if (text := _text_of(block)) is not None:
                texts.append(text)
            elif len(images) < limits.IMAGES:
                images.append(_image_of(block))
            else:
                raise HalfPiError(f"A result may have {limits.IMAGES} images, and nothing else but text.")
        except HalfPiError as error:
            notes.append(f"Part of the result was left out. {error}")
    if (structured := result.get("structuredContent")) is not None and not _is_told(structured, texts):
        texts.append(json.dumps(structured, ensure_ascii=False))
    output, cut = _bounded(sendable("\n".join(texts)), mask)
    shown = [f"The result has {counted(len(images), 'image')}."] * bool(images)
    return Outcome(
        status=RunStatus.FAILED if result.get("isError") else RunStatus.SUCCEEDED,
        output=output,
        remark=" ".join(filter(None, [*shown, *list(dict.fromkeys(notes))[:_NOTES], cut])),
        images=tuple(images),
    )


def _text_of(block: JsonObject) -> str | None:
    match block:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "resource", "resource": {"uri": str(uri), "text": str(text)}}:
            return f"{uri}:\n{text}"
        case {"type": "resource_link", "uri": str(uri)}:
            about = (part for key in ("name", "description") if isinstance(part := block.get(key), str))
            return " ".join([uri, *about])
    return None


def _image_of(block: JsonObject) -> Image:
    match block:
        case {"type": "image", "data": str(data)} | {"type": "resource", "resource": {"blob": str(data)}}:
            with suppress(ValueError):
                return image_of(base64.b64decode(data))
    raise HalfPiError("It is neither text nor an image.")


def _is_told(structured: JsonValue, texts: list[str]) -> bool:
    """Servers usually repeat structured content as text. SDKs wrap a value that is no object as `result`."""
    parsed = [_parsed(text) for text in texts]
    forms = [*texts, *parsed, texts, parsed]
    return bool(texts) and any(structured in (form, {"result": form}) for form in forms)


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _bounded(text: str, mask: Mask) -> tuple[str, str]:
    end = len(text[: limits.OUTPUT_BYTES].encode()[: limits.OUTPUT_BYTES].decode(errors="ignore"))
    cut = f"Only the first {end:,} of {len(text):,} characters are kept. Ask the tool for less."
    return masked_slice(mask, text, 0, end), cut if end < len(text) else ""
