from halfpi_core.packkit import run_tool

from .editing import highlight, join, thumbnail, trim
from .looking import probe, transcript
from .runs import begin, finish

run_tool(
    begin=begin,
    probe=probe,
    transcript=transcript,
    highlight=highlight,
    trim=trim,
    join=join,
    thumbnail=thumbnail,
    finish=finish,
)
