"""The tools of the twitter pack."""
