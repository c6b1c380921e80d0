import os

from halfpi_core.packkit import run_tool

from .calls import analyse, finish

# On tables of this size, threads cost more than they save on a computer that has other work.
os.environ.setdefault("OMP_NUM_THREADS", "1")
run_tool(analyse=analyse, finish=finish)
