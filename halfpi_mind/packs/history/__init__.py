"""What is kept of a pack's runs and for how long, and who is told of them."""
