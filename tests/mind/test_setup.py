import os
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer

import pexpect
import pytest

from halfpi_core import HalfPiError
from halfpi_mind.config import load_mind_config
from halfpi_mind.models.catalog import ANTHROPIC, DEEPSEEK, OPENAI, PROVIDERS
from halfpi_mind.models.keys import read_key
from halfpi_mind.setup.wizard import run_setup
from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in (*(each.key_variable for each in PROVIDERS), "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "MODEL_KEY"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "mind").mkdir()
    return tmp_path / "mind"


@pytest.fixture
def setup(folder, tmp_path, monkeypatch):
    """Runs setup with these lines piped in, and returns the input that it left unread."""

    def run(*answers, if_needed=False):
        (tmp_path / "answers").write_bytes("".join(f"{answer}\r\n" for answer in answers).encode())
        with (tmp_path / "answers").open() as piped:
            monkeypatch.setattr(sys, "stdin", piped)
            run_setup(folder, if_needed=if_needed)
            return piped.read()

    return run


def local(server, key=None):
    return "local", server.base_url(), "scripted", "16,384", server.key if key is None else key


def default_model(folder):
    config = load_mind_config(folder)
    return config.models[config.model]


def test_a_model_is_tried_and_its_key_kept_in_a_private_file(setup, server, folder, capsys):
    setup(*local(server), "")
    model = default_model(folder)
    assert (model.name, model.url, model.context_window) == ("scripted", server.base_url(), 16384)
    assert read_key(model, folder) == server.key
    assert {path.name: path.stat().st_mode & 0o777 for path in folder.iterdir()} == {
        "mind.toml": 0o600,
        "model-main.key": 0o600,
    }
    assert len(server.requests) == 1
    written = (folder / "mind.toml").read_text()
    assert 'model = "main" # the default' in written
    assert server.key not in written + "".join(capsys.readouterr())


def test_a_key_may_be_named_by_its_variable(setup, server, folder, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", server.key)
    setup("another", "anthropic", server.base_url("anthropic"), "scripted", "64000", "$MODEL_KEY", "")
    assert default_model(folder).api_key_env == "MODEL_KEY"
    assert [request.api for request in server.requests] == ["anthropic"]


def test_a_refused_key_replaces_nothing(setup, server, folder):
    setup(*local(server), "")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(HalfPiError, match="HTTP 401"):
        setup("no", *local(server, "sk-mistyped-key"), "")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("answered", range(6))
def test_input_that_ends_early_saves_nothing(setup, server, folder, answered):
    with pytest.raises(HalfPiError, match=r"The input ended before .* nothing was saved"):
        setup(*local(server)[:answered])
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("position", "answer", "said"),
    [
        (0, "9", "from 1 to 7"),
        (1, "localhost:8080", "http://"),
        (2, "", "Model name"),
        (3, "100", "4096"),
        (4, "my SECRET", "no spaces"),
        (4, "$sk-SECRET", "not the key itself"),
        (5, "https://localhost", "not a WebSocket URL"),
    ],
)
def test_a_bad_piped_answer_is_explained(setup, server, folder, position, answer, said):
    answers = [*local(server), ""]
    answers[position] = answer
    with pytest.raises(HalfPiError, match=said) as caught:
        setup(*answers)
    assert "SECRET" not in str(caught.value)
    assert not list(folder.iterdir())


def test_the_owners_comments_and_settings_are_kept(setup, server, folder, closed_port, capsys):
    mine = f"# 我的设置\n{server.config()}retries = 2  # flaky\n".replace('"scripted"', '"old"  # for now')
    (folder / "mind.toml").write_bytes(mine.replace("\n", "\r\n").encode("utf-8-sig"))
    setup("no", *local(server), f"ws://127.0.0.1:{closed_port}")
    written = (folder / "mind.toml").read_text()
    assert all(line in written for line in ("# 我的设置", "retries = 2  # flaky", 'name = "scripted"  # for now'))
    assert default_model(folder).api_key_env is None
    assert load_mind_config(folder).public_url == f"ws://127.0.0.1:{closed_port}"
    assert "healthz did not answer" in capsys.readouterr().err


@pytest.mark.parametrize(
    "mine",
    [
        '[models.main]\napi = "openai"\nname = "old"',
        'models = {main = {api = "openai", name = "old"}}\n',
        '[models]\nmain = {api = "openai", name = "old"}\n',
    ],
)
def test_another_provider_gets_a_table_of_its_own(setup, server, folder, mine):
    (folder / "mind.toml").write_text(f'model = "main"\n{mine}')
    setup("no", *local(server), "")
    assert default_model(folder).name == "scripted"
    assert tomllib.loads((folder / "mind.toml").read_text())["models"]["main"] == {"api": "openai", "name": "old"}


def test_a_layout_that_an_edit_would_damage_is_left_as_it_is(setup, server, folder):
    mine = 'models.main.api = "openai"\nmodels.main.name = "old"\n'
    (folder / "mind.toml").write_text(mine)
    with pytest.raises(HalfPiError, match="cannot edit safely"):
        setup("no", *local(server), "")
    assert [path.read_text() for path in folder.iterdir()] == [mine]


def test_a_public_url_is_tried_and_may_need_another_listening_address(setup, server, folder, monkeypatch, capsys):
    asked = []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response_only(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "elsewhere.invalid")
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        setup(*local(server), "ws://mind.invalid:9000", "")
    assert asked == ["http://mind.invalid:9000/healthz"]
    assert load_mind_config(folder).listen == "0.0.0.0:9000"
    assert "The URL answered" in capsys.readouterr().out


def test_a_listening_address_needs_a_port(setup, server, monkeypatch, closed_port):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed_port}")
    monkeypatch.setenv("no_proxy", "elsewhere.invalid")
    with pytest.raises(HalfPiError, match="HOST:PORT"):
        setup(*local(server), "ws://mind.invalid:9000", "everywhere")


def test_if_needed_leaves_a_configured_model_alone(setup, server, folder, monkeypatch, capsys):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-unused")
    (folder / "mind.toml").write_text(server.config())
    setup(if_needed=True)
    assert (folder / "mind.toml").read_text() == server.config()
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("provider", [ANTHROPIC, OPENAI])
def test_if_needed_takes_a_key_and_url_from_the_environment(setup, server, folder, monkeypatch, capsys, provider):
    monkeypatch.setenv(provider.key_variable, server.key)
    monkeypatch.setenv(f"{provider.api.upper()}_BASE_URL", server.base_url(provider.api))
    setup(if_needed=True)
    model = default_model(folder)
    assert (model.api, model.url, read_key(model, folder)) == (provider.api, server.base_url(provider.api), server.key)
    assert provider.key_variable in capsys.readouterr().out
    assert not server.requests


def test_if_needed_asks_only_for_the_model_and_leaves_the_rest_of_the_input(setup, folder):
    assert setup("deepseek", "", "sk-0123456789", "hello", if_needed=True) == "hello\n"
    assert (default_model(folder).name, default_model(folder).url) == (DEEPSEEK.model, DEEPSEEK.base_url)


def test_if_needed_with_nobody_to_ask_says_what_to_do(setup):
    with pytest.raises(HalfPiError, match="No model is configured") as caught:
        setup(if_needed=True)
    assert "ANTHROPIC_API_KEY" in caught.value.advice


@pytest.mark.slow
def test_a_terminal_hides_the_key_and_asks_again_after_a_mistake(server, folder):
    program = (
        "import sys, pathlib, halfpi_mind.setup.wizard as w; w.run_setup(pathlib.Path(sys.argv[1]), if_needed=False)"
    )
    environment = {"HOME": str(folder.parent), "PATH": os.defpath}
    child = pexpect.spawn(sys.executable, ["-c", program, str(folder)], env=environment, encoding="utf-8", timeout=60)
    questions = ("Provider:", "Base URL:", "Model name:", "Context window", r"\(hidden\):")
    script = [("Provider:", "0"), *zip(questions, local(server, "sk-mistyped-key"), strict=True), ("anyway", "")]
    script += [*zip(questions, local(server), strict=True), ("Public URL", "")]
    screen = ""
    for question, answer in script:
        child.expect(question)
        screen += child.before
        child.sendline(answer)
    screen += child.read()
    child.close()
    assert child.exitstatus == 0
    assert "HTTP 401" in screen
    assert "sk-" not in screen
    assert read_key(default_model(folder), folder) == server.key


@pytest.mark.parametrize("top", ['model = "gone"', ""])
@pytest.mark.parametrize("tables", [[], ["one"], ["other", "one"]])
def test_a_default_that_names_no_table_is_repaired(setup, server, folder, top, tables):
    (folder / "key").write_text(server.key)
    fields = f'api = "openai"\nname = "scripted"\nbase_url = "{server.base_url()}"\napi_key_file = "key"\n'
    (folder / "mind.toml").write_text(f"{top}\n" + "".join(f"[models.{table}]\n{fields}" for table in tables))
    setup(*[local(server), ["yes"], ["one", "yes"]][len(tables)], "")
    config = load_mind_config(folder)
    assert (config.model, list(config.models)) == (("one", tables) if tables else ("main", ["main"]))
