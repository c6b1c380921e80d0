from halfpi_core.packkit import run_tool

from .briefing import brief, plan
from .publishing import give_up, publish, write
from .reading import read

run_tool(brief=brief, plan=plan, read=read, write=write, publish=publish, give_up=give_up)
