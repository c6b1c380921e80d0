from halfpi_core.packkit import run_tool

from .steps import compose, send_digest

run_tool(compose=compose, send_digest=send_digest)
