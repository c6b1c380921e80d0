"""Check an installation away from the checkout: python -m tests.support.check_installation BIN_FOLDER

Its `halfpi up` must pair its own three processes, and take a request through a file tool and a command. Its
`halfpi web` must have the templates and static files of the checkout, and its Mind the bundled packs.
"""

import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx

from halfpi_core.packs import read_bundle
from tests.support.model_server import ModelServer, call, say, shell
from tests.support.world import spare_port, until

WEB = Path(__file__).parents[2] / "halfpi_face" / "_web"
PACKS = Path(__file__).parents[2] / "halfpi_mind" / "packs" / "bundled"


def check(programs, scratch, model):
    work = scratch / "work"
    work.mkdir()
    (work / "notes").write_text("high water at noon\n")
    env = {"HOME": str(scratch), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    env |= {"OPENAI_API_KEY": model.key, "OPENAI_BASE_URL": model.base_url()}
    request = model.script(call("read_file", path="notes"), shell("cp notes copy"), say("All copied."))
    up = [programs / "halfpi", "up", "--listen", "127.0.0.1:0", "--max-access", "host"]
    done = subprocess.run(
        up, input=f"/mode yolo\n{request}\n", env=env, cwd=work, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0 and "All copied." in done.stdout, done.stdout + done.stderr
    assert model.requests[-1].results[0] == (work / "copy").read_text() == "high water at noon\n"
    for name in ("halfpi-mind", "halfpi-hand"):
        subprocess.run([programs / name, "--help"], env=env, cwd=work, check=True, stdout=subprocess.DEVNULL)
    check_pages(programs, env, work)
    check_packs(programs)


def check_packs(programs):
    def digests(folder):
        return {path.parent.name: read_bundle(path.parent).digest for path in folder.glob("*/HAND.toml")}

    (installed,) = programs.parent.glob("lib/*/site-packages/halfpi_mind/packs/bundled")
    assert digests(installed) == digests(PACKS) != {}


def check_pages(programs, env, work):
    def files(folder):
        return {path.relative_to(folder) for path in folder.glob("templates/**/*.html")}

    def pairing_page():
        assert server.poll() is None, "halfpi web has exited"
        with suppress(httpx.ConnectError):
            return client.get("/pair")

    (installed,) = programs.parent.glob("lib/*/site-packages/halfpi_face/_web")
    assert files(installed) == files(WEB) != set()
    address = f"127.0.0.1:{spare_port()}"
    with (
        subprocess.Popen([programs / "halfpi", "web", "--listen", address], env=env, cwd=work) as server,
        httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60) as client,
    ):
        try:
            assert "Pair this browser" in until(pairing_page, "halfpi web").text
            for path in WEB.glob("static/**/*.*"):
                assert client.get(path.relative_to(WEB).as_posix()).content == path.read_bytes(), path.name
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ModelServer(context_window=2_000_000) as server:
        check(Path(sys.argv[1]).absolute(), Path(folder), server)
    print("The installed commands work.")
