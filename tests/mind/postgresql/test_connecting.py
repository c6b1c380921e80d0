"""Naming a database, and what is said when it cannot be used."""

import re
import sys
from contextlib import closing
from urllib.parse import quote

import pytest
import trustme
from sqlalchemy import text

from halfpi_core import HalfPiError
from halfpi_mind.store.database import open_database
from halfpi_mind.store.location import Location
from tests.support.postgresql import Server
from tests.support.relay import Relay
from tests.support.world import spare_port


async def refusal(url):
    with pytest.raises(HalfPiError) as caught:
        async with open_database(Location.of(url, None)):
            pass
    return f"{caught.value} {caught.value.advice}"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgres://me:s3cret@db:5433/mind", "postgresql://me@db:5433/mind"),
        ("postgresql://me:s3%40cr:et#@[::1]:1,b/mind?sslmode=require", "postgresql://me@[::1]:1,b/mind"),
        ("postgresql:///mind?host=/run/postgresql&pass%77ord=s3cret", "postgresql:///mind?host=/run/postgresql"),
        ("postgresql://:s3cret@db?sslpassword=s3cret", "postgresql://db"),
    ],
)
def test_a_location_is_shown_without_its_password(url, shown):
    assert str(location := Location.of(url, None)) == shown and "s3" not in repr(location)


@pytest.mark.parametrize(
    "url",
    [
        *(
            f"postgresql://me:{password}@db/mind"
            for password in ("a@s3", "a/s3", "a?s3", "s3%", "s3 a", "s3%00", "s3\n")
        ),
        "postgresql://me:s3cret/mind",
        "postgresql://db?password=a&s3",
        "postgresql+psycopg://me:s3cret@db/mind",
        "host=db password=s3cret",
        "",
    ],
)
def test_a_url_that_would_be_misread_is_refused_and_not_quoted(url):
    with pytest.raises(ValueError, match=r"URL|should look like") as caught:
        Location.of(url, None)
    assert "s3" not in str(caught.value)


async def test_each_database_that_cannot_be_used_is_refused_with_its_remedy(postgresql):
    good, taken = postgresql.create_database(), postgresql.create_database()
    postgresql.execute("CREATE TABLE alembic_version (version_num text)", taken)
    latin = "OWNER halfpi ENCODING LATIN1 TEMPLATE template0"
    postgresql.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC", foreign := postgresql.create_database(""))
    async with open_database(Location(url=(used := postgresql.create_database()).replace("//halfpi", "//postgres"))):
        pass
    remedies = {
        good.replace(f":{postgresql.port}/", f":{spare_port()}/"): "Cannot reach.*server is running",
        good.replace("@", "x@"): "password authentication failed.*PGPASSWORD",
        good + "x": "does not exist.*createdb",
        good + f"?password=a&{postgresql.password}=b": "names of its options",
        good + "?sslmode=sometimes": "sslmode.*names of its options",
        good + "?connect_timeout=soon": "connect_timeout.*names of its options",
        good + "?options=-cnothing%3D1": "nothing.*turned this connection down",
        good + "?sslmode=require": "does not support SSL.*ssl = on",
        good.rpartition("/")[0] + "/SECURITY": "does not exist.*createdb",
        good + "?options=-csearch_path%3Dabsent": "no schema.*search_path",
        foreign: "no schema.*GRANT",
        used: "permission denied.*user that owns",
        taken: "another program's tables",
        postgresql.create_database(latin): "LATIN1.*--encoding UTF8",
    }
    for url, remedy in remedies.items():
        said = await refusal(url)
        assert re.search(remedy, said) and postgresql.password not in said, said


@pytest.mark.slow
async def test_tls_is_verified_and_each_way_to_get_it_wrong_has_its_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    authority, password = trustme.CA(), "p@ss/w?rd%&=#: ä"
    authority.cert_pem.write_to_path(ours := tmp_path / "ours.pem")
    trustme.CA().cert_pem.write_to_path(other := tmp_path / "other.pem")
    with closing(Server()) as server:
        server.offer_tls(authority, "localhost")
        plain = server.create_database().replace(server.password, quote(password, safe=""))
        server.execute(f"ALTER ROLE halfpi PASSWORD '{password}'")
        named = plain.replace("127.0.0.1", "localhost") + "?sslmode=verify-full&hostaddr=127.0.0.1"
        encrypted = text("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
        for url in (f"{plain}?sslmode=require", f"{named}&sslrootcert={ours}"):
            async with open_database(Location.of(url, None)) as database:
                assert await database.read(lambda reader: reader.first(encrypted)) == (True,)
                assert await database.write(lambda transaction: transaction.first(encrypted)) == (True,)
        remedies = {
            named: "does not exist.*`sslrootcert` the full path",
            f"{named}&sslrootcert={other}": "verify failed.*`sslrootcert` is the file of the authority",
            f"{plain}?sslmode=verify-full&sslrootcert={ours}": "does not match.*Use a host name",
            f"{plain}?sslmode=require&sslcert={ours}": "private key file.*`sslkey`",
        }
        for url, remedy in remedies.items():
            said = await refusal(url)
            assert re.search(remedy, said) and "rd%" not in said, said


async def test_a_host_that_is_down_is_waited_for_once_and_not_by_every_connection(postgresql):
    with Relay(postgresql.port) as one, Relay(postgresql.port) as two:
        hosts = f"127.0.0.1:{one.port},127.0.0.1:{two.port}"
        location = Location(url=postgresql.create_database().replace(f"127.0.0.1:{postgresql.port}", hosts))
        for down, up in ((one, two), (two, one)):
            down.refuse()
            up.refuse(False)
            async with open_database(location) as database:
                await database.write(lambda transaction: transaction.first(text("SELECT 1")))
                await database.read(lambda reader: reader.first(text("SELECT 1")))
            assert down.refused == 1


async def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert '".[postgresql]"' in await refusal("postgresql:///mind")


@pytest.mark.parametrize("variable", ["PGPASSWORD", "PGPASSFILE"])
async def test_the_password_need_not_be_in_the_url(postgresql, tmp_path, monkeypatch, variable):
    url, file = postgresql.create_database().replace(f":{postgresql.password}", ""), tmp_path / "pgpass"
    file.touch(mode=0o600)
    monkeypatch.delenv("PGPASSWORD", raising=False)
    monkeypatch.setenv("PGPASSFILE", str(file))
    assert "no password supplied" in await refusal(url)
    if variable == "PGPASSWORD":
        monkeypatch.setenv(variable, postgresql.password)
    else:
        file.write_text(f"127.0.0.1:{postgresql.port}:*:halfpi:{postgresql.password}\n")
    async with open_database(Location(url=url)) as database:
        assert await database.read(lambda reader: reader.first(text("SELECT current_user"))) == ("halfpi",)


async def test_a_database_s_own_defaults_weaken_nothing_and_a_schema_can_be_chosen(postgresql):
    url = postgresql.create_database()
    wanted = {
        "synchronous_commit": ("off", "on"),
        "statement_timeout": ("1min", "0"),
        "extra_float_digits": ("-3", "3"),
        "idle_session_timeout": ("1min", "0"),
        "timezone": ("UTC+3", "UTC"),
    }
    for name, (default, _) in wanted.items():
        postgresql.execute(f"ALTER DATABASE {url.rpartition('/')[2]} SET {name} = '{default}'")
    postgresql.execute("CREATE SCHEMA ours AUTHORIZATION halfpi; CREATE TABLE public.people (id int)", url)
    async with open_database(Location(url=f"{url}?options=-csearch_path%3Dours")) as database:
        for name, (_, value) in wanted.items():
            assert await database.write(lambda tx, name=name: tx.first(text(f"SHOW {name}"))) == (value,)
    assert postgresql.execute("SELECT count(*) FROM ours.stores", url) == [(1,)]
