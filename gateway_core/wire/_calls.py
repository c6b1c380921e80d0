"""Commands for a Face that calls tools itself, as a model does."""

from gateway_core.wire._base import JsonObject
from gateway_core.wire._hand import Outcome
from gateway_core.wire._records import Accepted
from gateway_core.wire._requests import Command, _Name


class CallTool(Command[Accepted]):
    """One call to a Hand, in a turn with no model. The mode and the rules decide on it, whatever the Face's role."""

    op = "call_tool"
    changes = True
    tool: _Name
    args: JsonObject
    hand: _Name | None = None
    workspace: _Name | None = None
    conversation: _Name | None = None


class ShowOutcome(Command[Outcome]):
    """All that a model would be given of a run that has ended."""

    op = "outcome"
    run: _Name


class DescribeHands(Command[str]):
    """What `list_hands` tells a model."""

    op = "describe_hands"
    tool: _Name | None = None
    """The start of an MCP tool's name."""
