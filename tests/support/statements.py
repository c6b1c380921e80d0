"""Watching the store's statements. SQLAlchemy's events miss those that run straight on the driver's cursor."""

from contextlib import contextmanager
from unittest.mock import patch

from halfpi_mind.store import prepared


@contextmanager
def after_each_statement(hear):
    def heard(run):
        def run_and_tell(*args, **options):
            result = run(*args, **options)
            hear()
            return result

        return run_and_tell

    with patch.multiple(prepared, fetch=heard(prepared.fetch), change=heard(prepared.change)):
        yield
