"""Watching files for packs. What a look finds decides; the system's notifications only say when to look."""
