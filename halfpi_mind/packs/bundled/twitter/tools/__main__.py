from halfpi_core.packkit import run_tool

from .commands import draft, finish, look, post

run_tool(look=look, draft=draft, post=post, finish=finish)
