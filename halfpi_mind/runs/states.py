"""A run's transition table. An end state is final.

Once a run is sent, Mind cannot know that it never started: only its Hand's report or `lost` ends it.
"""

from enum import Enum, StrEnum, auto

from gateway_core.wire import RunStatus


class State(StrEnum):
    NEEDS_APPROVAL = auto()
    QUEUED = auto()
    SENT = auto()
    RUNNING = auto()
    CANCELLING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    REJECTED = auto()
    CANCELLED = auto()
    TIMED_OUT = auto()
    LOST = auto()

    @property
    def status(self) -> RunStatus:
        """What Faces see. A run counts as running only once its Hand has said so."""
        return RunStatus.QUEUED if self is State.SENT else RunStatus(self)

    @property
    def ended(self) -> bool:
        return self.status.ended


class Cause(Enum):
    APPROVED = auto()
    REFUSED = auto()
    SENT = auto()
    STARTED = auto()
    UNDELIVERABLE = auto()
    CANCEL_ASKED = auto()
    UNKNOWABLE = auto()
    RESTORED = auto()


_AT_A_HAND = (State.SENT, State.RUNNING, State.CANCELLING)

NEXT: dict[tuple[State, Cause | RunStatus], State] = {
    (State.NEEDS_APPROVAL, Cause.APPROVED): State.QUEUED,
    (State.NEEDS_APPROVAL, Cause.REFUSED): State.REJECTED,
    (State.NEEDS_APPROVAL, Cause.UNDELIVERABLE): State.FAILED,
    (State.NEEDS_APPROVAL, Cause.CANCEL_ASKED): State.CANCELLED,
    (State.QUEUED, Cause.REFUSED): State.REJECTED,
    (State.QUEUED, Cause.SENT): State.SENT,
    (State.QUEUED, Cause.UNDELIVERABLE): State.FAILED,
    (State.QUEUED, Cause.CANCEL_ASKED): State.CANCELLED,
    (State.SENT, Cause.STARTED): State.RUNNING,
    (State.SENT, Cause.CANCEL_ASKED): State.CANCELLING,
    (State.RUNNING, Cause.CANCEL_ASKED): State.CANCELLING,
    **{(state, Cause.UNKNOWABLE): State.LOST for state in _AT_A_HAND},
    # What a backup shows as unsent may have been sent after it was made.
    **{(state, Cause.RESTORED): State.LOST for state in State if not state.ended},
    # A report names its own end.
    **{(state, end): State(end) for state in _AT_A_HAND for end in RunStatus if end.ended},
}
