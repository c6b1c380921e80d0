"""The programs of the lead pack."""
