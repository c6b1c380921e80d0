"""Packs: reusable automations, each run of which is a turn with fewer rights."""
