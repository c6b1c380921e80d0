"""What PostgreSQL's errors mean for the store, and for whoever runs it."""

import psycopg
from sqlalchemy.exc import DBAPIError

from halfpi_core import HalfPiError
from halfpi_mind.store.location import Location

ERRORS = (DBAPIError, psycopg.Error)

_PASSWORD = "Check the user and the password, which is taken from the URL, from PGPASSWORD or from ~/.pgpass."
_REFUSALS = {
    "password authentication failed": _PASSWORD,
    "no password supplied": _PASSWORD,
    "pg_hba.conf": "Allow this host and user in the server's pg_hba.conf.",
    "root certificate file": "Give `sslrootcert` the full path of your certificate authority's PEM file.",
    "private key file": "Give `sslkey` the full path of the key for `sslcert`, in a file that only you can read.",
    "does not exist": "Check the names, or create it: `createdb --owner USER NAME`.",
    "permission denied for database": "Make this user the database's owner: `ALTER DATABASE name OWNER TO user`.",
}
"""A failure to connect has no code, only libpq's words."""
_HINDRANCES = {
    "certificate verify failed": "Check its dates, and that `sslrootcert` is the file of the authority that signed it.",
    "does not match host name": "Use a host name that is in the server's certificate.",
    "does not support SSL": "Set `ssl = on` in its postgresql.conf, or change `sslmode` in the URL.",
    ":  ": "The server runs, but turned this connection down. Its log says more.",  # as in "FATAL:  ", in any language
}
"""Those that may end while Mind waits."""
_BY_CODE = {
    "42501": "Connect as the user that owns the database and Mind's tables.",
    "25006": "It is a replica, or set to read only. Name the primary server.",
    "53100": "Free some space on the server's disk.",
}


class Unreachable(HalfPiError):
    """Trying again later may help."""

    advice = "Check that the server is running, and the host and port in the URL."


def reason(error: BaseException) -> str:
    """On one line, and without the details that quote stored values."""
    cause = _cause(error)
    primary = cause.diag.message_primary if isinstance(cause, psycopg.Error) else None
    return (primary or str(cause).strip().partition("\n")[0]).removeprefix("connection failed: ").rstrip(".")


def code(error: BaseException) -> str:
    """The SQLSTATE, if the server sent one."""
    return getattr(_cause(error), "sqlstate", None) or ""


def is_lost(error: BaseException) -> bool:
    """Whether the connection is gone, or could not be made."""
    if getattr(error, "connection_invalidated", False) or code(error).startswith(("08", "57P", "25P03")):
        return True
    return isinstance(_cause(error), psycopg.OperationalError) and not code(error)


def explained(location: Location, error: BaseException) -> HalfPiError:
    why = reason(error)
    if why.startswith(("connection is bad: invalid", "connection is bad: definition of service", "bad value for")):
        return HalfPiError(f"Cannot connect to {location}: {why}.", "Check the names of its options, and their values.")
    if not is_lost(error):
        return HalfPiError(f"Cannot use {location}: {why}.", _BY_CODE.get(code(error), "The server's log says more."))
    for words, advice in _REFUSALS.items():
        if words in why:
            return HalfPiError(f"Cannot connect to {location}: {why}.", advice)
    advice = next((advice for words, advice in _HINDRANCES.items() if words in why), Unreachable.advice)
    return Unreachable(f"Cannot reach {location}: {why}.", advice)


def _cause(error: BaseException) -> BaseException:
    return (error.orig or error) if isinstance(error, DBAPIError) else error
