from ._caller import Caller
from ._dial import connected, dial, stay_connected, unanswered
from ._errors import (
    BadTicket,
    BadUrl,
    CommandError,
    DeviceRevoked,
    GatewayError,
    KeyFileError,
    LinkClosed,
    MessageTooLarge,
    NotPaired,
    ProtocolError,
    Replaced,
    TicketRefused,
    Unanswered,
    Unreachable,
    Unsendable,
    VersionMismatch,
    WrongMind,
)
from ._files import sync_folder, write_private
from ._hub import Hub, Peer
from ._identity import Identity, encrypt_for, verify_signature
from ._joining import check_pairing, pair, redeem
from ._limits import CHUNK_BYTES, MAX_FRAME_BYTES, MAX_MESSAGE_BYTES, PULL_BYTES, Timing
from ._link import Link, elapsed_s
from ._news import AddressBook, News, check_announced
from ._pairing import Pairing, PairingBook, set_url
from ._socket import Socket
from ._tcp import connect_tcp
from ._ticket import Ticket
from ._urls import check_urls, fitting, is_loopback, split_urls
from ._version import VERSION

__all__ = [
    "CHUNK_BYTES",
    "MAX_FRAME_BYTES",
    "MAX_MESSAGE_BYTES",
    "PULL_BYTES",
    "VERSION",
    "AddressBook",
    "BadTicket",
    "BadUrl",
    "Caller",
    "CommandError",
    "DeviceRevoked",
    "GatewayError",
    "Hub",
    "Identity",
    "KeyFileError",
    "Link",
    "LinkClosed",
    "MessageTooLarge",
    "News",
    "NotPaired",
    "Pairing",
    "PairingBook",
    "Peer",
    "ProtocolError",
    "Replaced",
    "Socket",
    "Ticket",
    "TicketRefused",
    "Timing",
    "Unanswered",
    "Unreachable",
    "Unsendable",
    "VersionMismatch",
    "WrongMind",
    "check_announced",
    "check_pairing",
    "check_urls",
    "connect_tcp",
    "connected",
    "dial",
    "elapsed_s",
    "encrypt_for",
    "fitting",
    "is_loopback",
    "pair",
    "redeem",
    "set_url",
    "split_urls",
    "stay_connected",
    "sync_folder",
    "unanswered",
    "verify_signature",
    "write_private",
]
