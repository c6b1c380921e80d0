"""Mind as a later version, with one more migration: `python later_version.py SCRIPTS ARGUMENT…`."""

import runpy
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from halfpi_mind.store import migrate

NEXT = f"{int(migrate.HEAD) + 1:04}"
_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "{NEXT}", "{HEAD}"


def upgrade():
    op.create_table("colours", sa.Column("name", sa.Text(), primary_key=True))
    with op.batch_alter_table("people") as people:  # which others refer to, and which SQLite must replace for this
        people.alter_column("created_at", nullable=True)
    op.execute("UPDATE conversations SET name = name || '-migrated'")
    {last}
"""


@contextmanager
def upgraded(world, last=""):
    """What Mind's home starts within the block is of the later version. `last` ends the migration."""
    scripts = shutil.copytree(migrate.SCRIPTS, world.root / "scripts", dirs_exist_ok=True)
    (scripts / "versions" / "later.py").write_text(_MIGRATION.format(NEXT=NEXT, HEAD=migrate.HEAD, last=last))
    with patch.object(world.mind, "argv", lambda _, *args: [sys.executable, "-BP", __file__, scripts, *map(str, args)]):
        yield


if __name__ == "__main__":
    migrate.SCRIPTS, migrate.HEAD = Path(sys.argv.pop(1)), NEXT
    runpy.run_module("halfpi_mind", run_name="__main__")
