"""`halfpi doctor`."""
