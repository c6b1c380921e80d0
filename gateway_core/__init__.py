"""The encrypted gateway between Mind and its devices. docs/protocol.md describes what it puts on the wire."""

from gateway_core._caller import Caller
from gateway_core._dial import connected, dial, stay_connected, unanswered
from gateway_core._errors import (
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
from gateway_core._files import write_private
from gateway_core._hub import Hub, Peer
from gateway_core._identity import Identity, encrypt_for, verify_signature
from gateway_core._joining import pair, redeem
from gateway_core._limits import CHUNK_BYTES, MAX_FRAME_BYTES, MAX_MESSAGE_BYTES, PULL_BYTES, Timing
from gateway_core._link import Link, elapsed_s
from gateway_core._news import AddressBook, News, check_announced
from gateway_core._pairing import Pairing, PairingBook, set_url
from gateway_core._socket import Socket
from gateway_core._ticket import Ticket
from gateway_core._urls import check_url, check_urls, fitting, is_loopback, split_urls
from gateway_core._version import SUBPROTOCOL, VERSION

__all__ = [
    "CHUNK_BYTES",
    "MAX_FRAME_BYTES",
    "MAX_MESSAGE_BYTES",
    "PULL_BYTES",
    "SUBPROTOCOL",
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
    "check_url",
    "check_urls",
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
    "unanswered",
    "verify_signature",
    "write_private",
]
