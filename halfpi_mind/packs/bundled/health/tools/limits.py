"""The pack's fixed numbers. docs/limits.md lists them."""

ITEMS = 50
"""Of disks, of services and of backups, on one Hand."""
BACKUP_ENTRIES = 200_000
CLOCK_SLACK_HOURS = 1
RECOVERY_POINTS = 5
RECOVERY_LOAD_SHARE = 0.75
CAUSE_CHARS = 400
