"""The short request with which `setup` and `doctor` try a model."""

from halfpi_mind.models.interface import Prompt, ToolSpec, UserMessage

# With a tool on offer, a model that cannot use tools is refused now rather than in the first conversation.
TRIAL_PROMPT = Prompt(
    system="",
    tools=[ToolSpec("wait", "Not needed here.", {"type": "object", "properties": {"seconds": {"type": "integer"}}})],
    entries=[UserMessage(text="Answer with the one word OK.")],
)
TRIAL_TOKENS = 100
"""About its size."""
