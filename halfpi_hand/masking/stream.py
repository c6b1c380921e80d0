"""Replaces secrets in a stream, with the same result however the stream is cut into chunks."""

from collections.abc import Iterable

from halfpi_hand.masking.rules import LOOKBEHIND_BYTES, SHAPES, TELLTALES, Known, PrivateKey, Rule, Span


class Masker:
    """Masks one stream. It holds back only bytes that may yet turn out to be part of a secret."""

    def __init__(self, secrets: Iterable[str], mask: str) -> None:
        known = [Known(secret.encode(errors="surrogateescape")) for secret in secrets if secret]
        self._rules: list[Rule] = [*known, *SHAPES, PrivateKey()]
        self._mask = mask.encode()
        self._data = b""
        # All of these are positions in `_data`.
        self._scanned = [0] * len(self._rules)
        self._found: list[Span] = []
        self._released = 0
        self._mask_end = -1

    def feed(self, chunk: bytes, *, final: bool = False) -> bytes:
        """What can be released now. With `final`, that is everything."""
        self._data += chunk
        for index, rule in enumerate(self._rules):
            spans, self._scanned[index] = rule.scan(self._data, self._scanned[index], final)
            self._found += spans
        decided = min(self._scanned)
        released = self._release(decided)
        self._forget(max(0, decided - LOOKBEHIND_BYTES))
        return released

    def _release(self, decided: int) -> bytes:
        parts = []
        for start, end in sorted(span for span in self._found if span[0] < decided):
            if start > self._mask_end:  # secrets that touch or overlap share one mask
                parts += [self._data[self._released : start], self._mask]
            self._released = self._mask_end = max(end, self._mask_end)
        self._found = [span for span in self._found if span[0] >= decided]
        parts.append(self._data[self._released : decided])
        self._released = max(self._released, decided)
        return b"".join(parts)

    def _forget(self, count: int) -> None:
        self._data = self._data[count:]
        self._scanned = [position - count for position in self._scanned]
        self._found = [(start - count, end - count) for start, end in self._found]
        self._released -= count
        self._mask_end -= count


def mask_text(text: str, secrets: Iterable[str], mask: str) -> str:
    data, secrets = text.encode(errors="surrogatepass"), [secret for secret in secrets if secret]
    if not any(map(data.__contains__, (*TELLTALES, *(secret.encode(errors="surrogateescape") for secret in secrets)))):
        return text
    return Masker(secrets, mask).feed(data, final=True).decode(errors="surrogatepass")
