from halfpi_core.packkit import run_tool

from .steps import collect, send_report

run_tool(collect=collect, send_report=send_report)
