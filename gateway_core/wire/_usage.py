"""What a model or a coding agent has used."""

from gateway_core.wire._base import Record


class Usage(Record):
    input_tokens: int = 0
    """Cached ones included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
