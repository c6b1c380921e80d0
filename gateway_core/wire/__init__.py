"""The typed messages of the gateway. docs/protocol.md describes how they are used."""

from lazy_loader import attach_stub

# The public names are in __init__.pyi. Each is imported on first use, so a command pays only for those that it needs.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
