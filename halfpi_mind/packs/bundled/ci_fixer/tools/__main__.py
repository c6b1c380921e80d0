from halfpi_core.packkit import run_tool

from .after import commit, verify
from .before import check_out, reproduce
from .finding import find

run_tool(find=find, check_out=check_out, reproduce=reproduce, commit=commit, verify=verify)
