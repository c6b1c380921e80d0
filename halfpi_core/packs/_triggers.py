"""What starts a pack."""

import re
import warnings
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from halfpi_core.packs import _limits as limits
from halfpi_core.packs._base import Line, Many, Part, pack_name
from halfpi_core.packs._errors import PackError
from halfpi_core.packs._filters import WebhookFilter
from halfpi_core.packs._schedule import check_cron, check_interval, zone_named


class EventType(StrEnum):
    CRON = "schedule.cron"
    INTERVAL = "schedule.interval"
    CHAT_INTENT = "chat.intent"
    PACK_COMPLETED = "pack.completed"
    PACK_FAILED = "pack.failed"
    RUN_FINISHED = "run.finished"
    HAND_CONNECTED = "hand.connected"
    FILE_CHANGED = "file.changed"


SCHEDULES = (EventType.CRON, EventType.INTERVAL)


class Event(Part):
    type: EventType
    pattern: Annotated[Line, Field(validate_default=True)] = ""
    """A cron expression, an interval, a regex or a glob. A glob that is left out is `*`."""
    priority: Annotated[int, Field(ge=-limits.COUNT, le=limits.COUNT)] = 0

    @field_validator("pattern")
    @classmethod
    def _fits_the_type(cls, pattern: str, info: ValidationInfo) -> str:
        match info.data.get("type"):
            case EventType.CRON:
                return check_cron(pattern)
            case EventType.INTERVAL:
                return check_interval(pattern)
            case EventType.CHAT_INTENT:
                return _check_regex(pattern)
            case EventType.PACK_COMPLETED | EventType.PACK_FAILED:
                return pack_name(pattern) or "*"
        return pattern or "*"


def _check_regex(pattern: str) -> str:
    if not pattern:
        raise ValueError("expected a regular expression")
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


def _zone(name: str | None) -> str | None:
    try:
        return zone_named(name).key if name else None
    except PackError as error:
        raise ValueError(str(error)) from None


class Triggers(Part):
    manual: bool = True
    schedule: bool = True
    """False switches the schedule events off."""
    webhook: bool = False
    webhook_filters: Many[WebhookFilter] = ()
    """A delivery has to pass one, if there are any."""
    timezone: Annotated[str | None, AfterValidator(_zone)] = None
    missed: Literal["once", "skip"] = "once"
    events: Many[Event] = ()

    def of(self, *types: str) -> tuple[Event, ...]:
        """The events of these types that are switched on, highest priority first."""
        on = (e for e in self.events if e.type in types and (self.schedule or e.type not in SCHEDULES))
        return tuple(sorted(on, key=lambda event: -event.priority))

    @property
    def schedules(self) -> tuple[Event, ...]:
        return self.of(*SCHEDULES)
