"""Carrying out a pack run: a turn that prepares before it thinks, within the rights of its manifest."""
