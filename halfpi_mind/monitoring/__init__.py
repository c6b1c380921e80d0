"""What an operator sees of a running Mind: its log and its metrics."""
