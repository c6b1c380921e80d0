"""The researcher's tools."""
