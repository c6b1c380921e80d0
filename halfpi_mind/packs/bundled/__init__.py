"""The packs that ship with Mind: one folder each, in the format that a user would write."""
