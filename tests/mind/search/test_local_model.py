"""Hybrid recall through a real Mind, with the real MiniLM."""

import json

import psutil
import pytest

from tests.support.embedding_server import minilm_folder
from tests.support.model_server import call
from tests.support.world import World, until

pytestmark = pytest.mark.slow

CAR, NUTS, HOST, CAT = MEMORIES = (
    "My car is serviced at the garage on Elm Street.",
    "Dana is allergic to peanuts.",
    "Deploys go to the host named osprey-7.",
    "猫的名字是咪咪。",
)


@pytest.fixture(scope="module")
def module_world():
    table = f"[embeddings]\nfolder = {json.dumps(str(minilm_folder()))}\ntimeout = 60"
    with World() as world:
        world.start(tables=table, hand=False)
        for text in MEMORIES:
            world.call("add_memory", text)
        status = until(lambda: (now := world.call("search_status")) and (now.problem or not now.waiting) and now)
        assert not status.problem
        yield world


@pytest.fixture
def shared(module_world):
    return module_world


def recalled(world, query):
    return [memory.text for memory in world.call("search_memory", query).memories]


def test_a_question_in_other_words_finds_its_memory_and_an_unrelated_one_finds_none(shared):
    assert recalled(shared, "who repairs the automobile") == [CAR]
    assert recalled(shared, "osprey-7") == [HOST]
    assert recalled(shared, "history of medieval painting") == []


def test_the_model_recalls_by_meaning(shared):
    shared.ask(call("recall", query="who cannot eat nuts"))
    assert NUTS in shared.model.requests[-1].results[-1]


def test_a_script_that_the_model_cannot_read_goes_by_words(shared):
    assert (recalled(shared, "咪咪"), recalled(shared, "蜜蜂酿蜜")) == ([CAT], [])


def test_the_model_runs_outside_mind_without_its_keys_and_is_started_again(shared):
    mind = psutil.Process(shared.mind.process.pid)
    (worker,) = mind.children()
    assert "MODEL_KEY" not in worker.environ()
    assert not any("onnxruntime" in each.path for each in mind.memory_maps())
    worker.kill()
    assert recalled(shared, "vehicle maintenance") == [CAR]


def test_a_folder_without_a_model_is_named_in_the_status_and_with_the_hits(shared, world):
    world.start(tables='[embeddings]\nfolder = "empty"\ntimeout = 60', hand=False)
    (note,) = world.call("search", "anything").notes
    assert "words alone" in note and f"no onnx/model.onnx in {world.mind.folder / 'empty'}" in note
    assert "no onnx/model.onnx" in world.face.cli("search", "--status").stdout
    world.call("add_memory", HOST)
    world.ask(call("recall", query="deploys"))
    assert HOST in (result := world.model.requests[-1].results[-1]) and "words alone" in result
    shown = world.face.cli("memory", "search", "deploys")
    assert "osprey-7" in shown.stdout and "words alone" in shown.stderr
