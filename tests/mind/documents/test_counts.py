"""The limits on how many documents there may be. Mind's are lowered, on a copy of a real store."""

import pytest

from gateway_core.wire import FileListing
from halfpi_mind.documents import limits, planning
from halfpi_mind.documents.intake import Arrival, Intake
from halfpi_mind.documents.reading.process import ReaderProcess
from halfpi_mind.errors import OverLimit
from halfpi_mind.projects.records import find_project
from halfpi_mind.store.database import open_database
from tests.support.documents import fill
from tests.support.store import copy_into

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def filled(module_world):
    """A project with one source and two documents, of 6 bytes together."""
    module_world.call("add_project", "full", places=[{"hand": "study"}])
    module_world.call("add_documents", fill(module_world.root / "docs", {"a.md": "One"}), project="full")
    module_world.call("upload_document", "b.md", b"Two", project="full")
    return module_world


@pytest.fixture
async def database(filled, tmp_path):
    async with open_database(copy_into(filled, tmp_path / "copy.db")) as opened:
        yield opened


@pytest.mark.parametrize(("limit", "value"), [("PROJECT_DOCUMENTS", 2), ("PROJECT_BYTES", 6)])
async def test_a_full_project_takes_no_new_document_and_still_renews_one(database, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    project, process = await database.read(lambda reader: find_project(reader, "full")), ReaderProcess()
    try:
        intake = Intake(database, process, str)
        new, old = [await intake.take(Arrival(project.id, None, name, b"Six"), None) for name in ("c.md", "b.md")]
    finally:
        await process.end()
    assert (new.status, old.status) == ("skipped", "updated") and "at its limit" in new.reason


async def test_a_path_past_the_limit_is_refused(database, monkeypatch):
    monkeypatch.setattr(limits, "SOURCES", 1)
    with pytest.raises(OverLimit, match="Remove some, and add their folder"):
        await database.write(lambda tx: planning.plan_for(tx, None, "full", "", "", FileListing(path="x"), adding=True))


def test_a_folder_with_too_many_documents_is_refused_whole(filled, tmp_path):
    for number in range(5001):
        (tmp_path / f"{number}.md").touch()
    assert (
        "holds over 5,000 documents" in filled.face.cli("docs", "add", tmp_path, "--project", "full", ok=False).stderr
    )
    assert len(filled.call("documents", project="full")) == 2
