"""The one error of the benchmark's own."""


class BenchError(Exception):
    """Something could not be measured. The text says why."""
