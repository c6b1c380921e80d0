from halfpi_core.packkit import run_tool

from .judging import judge
from .measuring import measure

run_tool(measure=measure, judge=judge)
