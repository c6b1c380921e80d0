"""Bounding what the store keeps."""
