"""The numbers of `halfpi doctor`."""

PART_S = 240
"""How long the `doctor` of Mind or of a Hand may take. Each of their checks has a shorter limit of its own."""
WEB_S = 5
