"""The trigger file.changed: what Hands are to watch, and the runs that their reports lead to."""
