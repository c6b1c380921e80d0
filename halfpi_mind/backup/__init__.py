"""Backups, and restoring one so that nothing is done twice."""
