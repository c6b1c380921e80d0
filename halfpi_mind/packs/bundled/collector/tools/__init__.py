"""The tools of the collector pack."""
