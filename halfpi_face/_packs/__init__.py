"""Getting a pack's files onto the Face."""
