"""The entry point of every tool."""

from halfpi_core.packkit import run_tool

from .steps import add, begin, export, judge, skip

run_tool(begin=begin, add=add, judge=judge, skip=skip, export=export)
