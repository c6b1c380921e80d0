"""For a pack's tool that is written in Python. docs/pack-tools.md describes what it reads and writes."""

from halfpi_core.packkit._call import Call, Failure, Result, run_tool
from halfpi_core.packkit._csv import csv_cell, write_csv
from halfpi_core.packkit._database import database
from halfpi_core.packkit._markdown import markdown_link, markdown_text
from halfpi_core.packkit._quoting import Quotable
from halfpi_core.packkit._web import Link, Page, Web
from halfpi_core.packkit._words import words_of

__all__ = [
    "Call",
    "Failure",
    "Link",
    "Page",
    "Quotable",
    "Result",
    "Web",
    "csv_cell",
    "database",
    "markdown_link",
    "markdown_text",
    "run_tool",
    "words_of",
    "write_csv",
]
