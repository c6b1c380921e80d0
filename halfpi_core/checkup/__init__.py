"""What the three `doctor` commands share: probes that cannot hang, the checks of any part, and the report."""

from halfpi_core.checkup._asking import ask_mind, check_link, compare_versions
from halfpi_core.checkup._local import check_disk, check_permissions, check_process, saved_variables
from halfpi_core.checkup._report import NoModel, Report, announce_spending, finish
from halfpi_core.checkup._subject import Subject

__all__ = [
    "NoModel",
    "Report",
    "Subject",
    "announce_spending",
    "ask_mind",
    "check_disk",
    "check_link",
    "check_permissions",
    "check_process",
    "compare_versions",
    "finish",
    "saved_variables",
]
