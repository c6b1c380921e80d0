"""Packs in a conversation: offered when a message matches an intent, and drafted for a person to confirm."""
