"""A scratch PostgreSQL cluster on loopback.

HALFPI_TEST_DATABASE=postgresql puts every World, and every store from `store_at`, on one that this process shares.
HALFPI_TEST_POSTGRESQL names the folder with `initdb` and `postgres`; by default it is on PATH, or Debian's newest.
"""

import atexit
import itertools
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path

import pytest

from halfpi_mind.store.location import Location

EVERYWHERE = os.environ.get("HALFPI_TEST_DATABASE") == "postgresql"
sqlite_only = pytest.mark.skipif(EVERYWHERE, reason="it is about SQLite's files")


def programs():
    """The folder of the server's programs, or None."""
    if chosen := os.environ.get("HALFPI_TEST_POSTGRESQL"):
        return Path(chosen)
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return debian[-1].parent if debian else None


def lacking(what, required_by="CI"):
    (pytest.fail if os.environ.get(required_by) else pytest.skip)(f"{what} is not installed")


class Server:
    """Running once made. Its databases belong to `halfpi`, who has a password and is no superuser."""

    def __init__(self):
        from tests.support.world import spare_port

        if not (programs() and find_spec("psycopg")):
            lacking("PostgreSQL, or the extra `postgresql`,")
        self.folder = Path(tempfile.mkdtemp(prefix="hp-pg"))
        self.port, self.password, self.process = spare_port(), secrets.token_hex(12), None
        self._numbers = itertools.count(1)
        self._options = {"cwd": self.folder, "env": {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        try:
            self._create()
        except BaseException:
            self.close()
            raise

    def _create(self):
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        initdb = [programs() / "initdb", "-D", "data", "-U", "postgres", "-E", "UTF8", "-A", "scram-sha-256", "-N"]
        # A locale that orders and folds text unlike SQLite, as most servers' do.
        initdb += ["--pwfile=password", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        done = subprocess.run(initdb, capture_output=True, text=True, **self._options)
        assert done.returncode == 0, done.stderr
        self.start()
        self.execute(f"CREATE ROLE halfpi LOGIN PASSWORD '{self.password}'")

    def url(self, database, user="halfpi"):
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement, url="postgres"):
        """As the superuser, in the database with that URL or name. Returns the rows, if there are any."""
        import psycopg

        with psycopg.connect(self.url(url.rpartition("/")[2], "postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def create_database(self, options="OWNER halfpi"):
        """The URL of a new, empty database."""
        self.execute(f"CREATE DATABASE {(name := f'mind{next(self._numbers)}')} {options}")
        return self.url(name)

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    @cached_property
    def has_pgvector(self):
        return bool(self.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"))

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def start(self):
        from tests.support.world import until

        settings = "listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories=", "shared_buffers=64MB"
        command = [programs() / "postgres", "-D", "data", *(f"--{setting}" for setting in settings)]
        with (self.folder / "log").open("ab") as log:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(command, start_new_session=True, **pipes, **self._options)
        until(self._answers, "PostgreSQL to start")

    def offer_tls(self, authority, host):
        """With a certificate for that name from a `trustme.CA`."""
        pem = self.folder / "data/server.pem"
        authority.issue_cert(host).private_key_and_cert_chain_pem.write_to_path(pem)
        pem.chmod(0o600)
        os.chown(pem, self.folder.stat().st_uid, -1)
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write("ssl = on\nssl_cert_file = 'server.pem'\nssl_key_file = 'server.pem'\n")
        self.restart()

    def _answers(self):
        import psycopg

        assert self.process.poll() is None, self.log
        with suppress(psycopg.OperationalError):
            return self.execute("SELECT 1")
        return False

    def stop(self, crash=False):
        """A fast shutdown or, with `crash`, one without a checkpoint, which the next start has to recover from."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self.process.wait(60)

    def restart(self, crash=False):
        self.stop(crash)
        self.start()

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder, ignore_errors=True)


@cache
def shared_server():
    """One for this process. Leave it running."""
    atexit.register((server := Server()).close)
    return server


def default_database():
    """For `database =`: None, unless the tests are to run on PostgreSQL."""
    if not EVERYWHERE:
        return None
    url = (server := shared_server()).create_database()
    if server.has_pgvector:
        server.execute("CREATE EXTENSION vector", url)
    return url


@cache
def store_at(folder):
    """Where a test's own store is: always the same for one folder."""
    return Location.of(default_database(), folder)
