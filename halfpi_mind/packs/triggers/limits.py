"""The limits of triggers. docs/limits.md states them."""

ON_TIME_S = 300
"""A scheduled time that Mind gets to later than this was missed."""
CLOCK_LOOK_S = 15
"""Timers stand still while the host sleeps and ignore a clock that is set, so no wait for a time is longer."""
CLOCK_CORRECTION_S = 3 * 3600
"""A clock that goes back by less is waited for. One that goes back by more is believed."""
MISSED_COUNTED = 100

WAITING_PER_PACK = 100
WAITING_S = 3 * 86_400
CHAIN_PACKS = 8
CHAIN_RUNS = 100
"""All that one pack run sets off, directly or not. Packs that each listen to all the others multiply."""
DETAIL_CHARS = 300

BODY_BYTES = 1024 * 1024
DRAINED_BYTES = 25 * 1024 * 1024
"""The most that GitHub sends. Up to here a refused body is read and dropped, so that its sender gets the answer."""
DELIVERY_ID_CHARS = 200
DELIVERIES_PER_MINUTE = 120
DELIVERIES_KEPT_S = 30 * 86_400
