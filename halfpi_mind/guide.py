"""How `halfpi-mind --help` is arranged, and its examples."""

from halfpi_core.commandline import Guide
from halfpi_mind.admin import device_names

GUIDE = Guide(
    "halfpi-mind",
    sections={
        "Run Mind": ("setup", "serve", "install-service", "status", "doctor", "storage", "audit", "completion"),
        "The store": ("backup", "restore", "move-to"),
        "Devices, while Mind runs": ("invite", "devices", "revoke", "announce"),
    },
    examples={
        "": ("halfpi-mind setup", "halfpi-mind serve", "halfpi-mind invite hand study  # in another terminal"),
        "serve": ("halfpi-mind serve --listen 0.0.0.0:15708  # so that other machines can join",),
        "announce": ("halfpi-mind announce wss://mind.example.org", "halfpi-mind announce  # who has heard"),
        "move-to": ("halfpi-mind move-to postgresql://halfpi@db.example.org/halfpi  # the password is in ~/.pgpass",),
        "install-service": ("halfpi-mind install-service --listen 0.0.0.0:15708",),
        "storage": ("halfpi-mind storage", "halfpi-mind storage --output-days 30  # what would go with that"),
        "backup": ("halfpi-mind backup /mnt/nas/mind.backup",),
        "invite": ("halfpi-mind invite hand study", "halfpi-mind invite face laptop --url wss://mind.example.org"),
    },
    lookups={"revoke name": device_names},
)
