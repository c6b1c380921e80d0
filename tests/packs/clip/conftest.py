from pathlib import Path

import pytest

from halfpi_core.packkit import Call
from halfpi_mind.packs.bundled.clip.tools import editing, looking, runs
from tests.support.videos import TALK, make_video

SETTINGS = {"folder": "videos", "highlights": 3, "max_seconds": 60, "vertical": True, "captions": True}


class Bench:
    """Calls the pack's tools in this process, in the current folder."""

    def __init__(self, root):
        self.root, self.count, self.settings = root, 0, dict(SETTINGS)
        self.new_run()

    def new_run(self, trigger="manual", last=None, **inputs):
        self.count += 1
        self.scratch, self.output = self.root / f"scratch{self.count}", self.root / f"output{self.count}"
        for folder in (self.scratch, self.output, self.root / "state"):
            folder.mkdir(exist_ok=True)
        self.given = {"inputs": inputs, "trigger": {"kind": trigger}, "run": {"id": "r1", "last_completed_at": last}}
        return self

    def __call__(self, tool, **args):
        [function] = [getattr(module, tool) for module in (editing, looking, runs) if hasattr(module, tool)]
        folders = {"state": self.root / "state", "scratch": self.scratch, "output": self.output}
        return function(Call(args=args, settings=self.settings, **folders, **self.given))


@pytest.fixture(scope="session")
def talk_bytes(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("clip") / "talk.mp4").read_bytes()


@pytest.fixture
def clip(tmp_path, monkeypatch, talk_bytes):
    """In a workspace with talk.mp4 and talk.srt."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    Path("talk.mp4").write_bytes(talk_bytes)
    Path("talk.srt").write_text(TALK)
    return Bench(tmp_path)
