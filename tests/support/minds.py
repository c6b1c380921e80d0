"""A world with two Minds on one PostgreSQL store."""

import shutil
import signal
import urllib.error
import urllib.request

from gateway_core import set_url
from gateway_core.wire import Kind
from halfpi_mind.server import files
from tests.support.relay import Relay
from tests.support.world import Mind, World, until

# Each commit that changes the store signs a receipt, under the writers' lock. So this sees all of them, in order.
_WITNESS = """
CREATE SCHEMA witness;
CREATE TABLE witness.commits (number bigserial, token bigint);
CREATE FUNCTION witness.note() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO witness.commits (token) VALUES (split_part(current_setting('application_name'), '#', 2)::bigint);
    RETURN NULL;
END $$;
CREATE TRIGGER witness AFTER INSERT OR UPDATE ON commit_receipts FOR EACH ROW EXECUTE FUNCTION witness.note()
"""
_STALE = """
SELECT token, number FROM (SELECT *, max(token) OVER (ORDER BY number) AS newest FROM witness.commits) AS seen
WHERE token < newest
"""
_WRITING = """
SELECT 1 FROM pg_stat_activity
WHERE datname = current_database() AND state = 'idle in transaction' AND backend_xid IS NOT NULL
"""


def health(port, timeout=2):
    """The status of /healthz, or None."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}/healthz", timeout=timeout) as answer:
            return answer.status
    except urllib.error.HTTPError as error:
        with error:
            return error.code
    except OSError:
        return None


class Member(Mind):
    """It reaches the database through a relay of its own, its `line`."""

    def __init__(self, world, name):
        super().__init__(world, name)
        self.line = Relay(world.server.port)

    def configure(self, api="openai", top="", tables=""):
        super().configure(api, top, tables)
        text = (path := self.folder / "mind.toml").read_text().replace(f'"{self.url}"', f'"{self.world.public_url}"')
        path.write_text(text.replace(f":{self.world.server.port}/", f":{self.line.port}/"))

    @property
    def active(self):
        return health(self.port) == 200

    @property
    def standing_by(self):
        return health(self.port) == 503

    def healthy(self):
        return health(self.port) is not None

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def cut_off(self):
        """From the database, without a word to either side."""
        self.line.refuse()
        self.line.silence()

    def reconnect(self):
        self.line.refuse(False)
        self.line.cut()
        self.line.links.clear()


class TwoMinds(World):
    """`mind` starts as the active one and `other` stands by. Devices know both, unless `public_url` is changed."""

    def __init__(self, server):
        super().__init__(server.create_database())
        self.server = server
        self.mind, self.other = self.minds = Member(self, "east"), Member(self, "west")
        self.public_url = f"{self.mind.url},{self.other.url}"

    def start(self, api="openai", top="", tables="", env=None, **options):
        super().start(api, top, tables, env, **options)
        self.sql(_WITNESS)
        self.call("invite", "face", "witnessed")
        for name in (files.MIND_KEY, files.OWNER_KEY):
            shutil.copy(self.mind.folder / name, self.other.folder)
        self.other.configure(api, top, tables)
        self.other.start(env)
        return self

    def add_hand(self, name, *, start=True, **options):
        hand = super().add_hand(name, start=False, **options)
        set_url(hand.folder, Kind.HAND, self.public_url)
        if start:
            hand.start()
        return hand

    def roles(self):
        """The active Mind and the standby, once there is one of each."""

        def settled():
            for one, other in (self.minds, self.minds[::-1]):
                if one.active and other.standing_by:
                    return one, other
            return None

        return until(settled, "one active Mind and one standby")

    def sql(self, statement):
        return self.server.execute(statement, self.database)

    def is_in_a_write(self):
        """Whether a frozen Mind has been left with the writers' lock, and with rows that it has changed."""
        return bool(self.sql(_WRITING))

    def stale_commits(self):
        """Those made in a term after a later term had made one, as the database saw them."""
        assert self.sql("SELECT 1 FROM witness.commits LIMIT 1"), "the witness has seen nothing"
        return self.sql(_STALE)

    def _shut_down(self):
        super()._shut_down()
        for mind in self.minds:
            mind.line.close()
