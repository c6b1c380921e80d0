"""Where the public names that are wire records come from, since __init__.pyi can name only modules beside it."""

from gateway_core.wire import *  # noqa: F403
