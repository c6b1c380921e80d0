"""Starting packs with nobody there: on a schedule, for a webhook, or after an event."""
