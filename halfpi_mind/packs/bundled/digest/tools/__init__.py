"""The tools of the digest pack."""
