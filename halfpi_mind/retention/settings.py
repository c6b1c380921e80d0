"""The table `[retention]` of mind.toml."""

from typing import Annotated

from pydantic import Field

from halfpi_core import Settings

_DAY_S = 86_400
_Amount = Annotated[float, Field(gt=0, allow_inf_nan=True)]
"""`inf` is no limit."""


class RetentionSettings(Settings):
    output_days: _Amount = 90
    output_mb: _Amount = 2000
    conversation_days: _Amount = float("inf")

    @property
    def output_bytes(self) -> float:
        return self.output_mb * 1_000_000

    def output_before(self, now: float) -> float:
        return max(now - self.output_days * _DAY_S, 0)

    def conversations_before(self, now: float) -> float:
        return max(now - self.conversation_days * _DAY_S, 0)
