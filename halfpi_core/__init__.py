"""What Mind and Hands both use: ToolRuntime, the modes, and their files. The tools are in `halfpi_core.tools`."""

from lazy_loader import attach_stub

# The public names are in __init__.pyi. Each is imported on first use, so a command pays only for those that it needs.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
