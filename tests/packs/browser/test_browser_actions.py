"""The browser pack's actions in a real Chromium, in this process."""

import asyncio
import itertools
import select
import socket
from contextlib import asynccontextmanager, suppress

import psutil
import pytest
import pytest_asyncio

from halfpi_core.packkit import Call, Failure
from halfpi_mind.packs.bundled.browser.tools import limits, server
from tests.packs.browser.portal import PASSWORD, SHELL, Portal, html, program, ref_in
from tests.support.site import Site, page, redirect

pytestmark = pytest.mark.asyncio(loop_scope="module")


class User:
    """`site` is allowed, and so is `partner`, but not for the password."""

    def __init__(self, session, site, partner):
        self.session, self.site, self.partner, self.output = session, site, partner, session.actions.output
        self.text = ""

    async def do(self, action, *, on=None, ok=True, **args):
        result = await self.session.answer(action, args | ({"ref": ref_in(self.seen, on)} if on else {}))
        assert result.failed is not ok, result.text
        self.text = result.text
        if "[ref=" in result.text:
            self.seen = result.text
        return result.text

    async def open(self, body):
        self.site.pages["/page"] = html(body)
        return await self.do("navigate", url=f"{self.site.url}/page")

    async def sees(self, text):
        async with asyncio.timeout(60):
            while text not in self.text:
                await self.do("snapshot")


@asynccontextmanager
async def browsing(folder, name):
    with Portal() as site, Portal() as partner:
        (output := folder / "output").mkdir()
        settings = {"allowed_domains": [site.url, partner.url], "password_domains": [site.url], "chromium": name}
        call = Call(state=folder, scratch=folder, output=output, settings=settings)
        async with server.opened(call, PASSWORD) as session:
            yield User(session, site, partner)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def user(tmp_path_factory):
    async with browsing(tmp_path_factory.mktemp("run"), program(SHELL)) as started:
        yield started


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(limits, "QUIET_S", 0.1)


_EVERY_WAY = """<link rel=preconnect href=OUT><link rel=stylesheet href=OUT/css><img src=OUT/img><img src=/away>
<iframe src=OUT/frame></iframe><script src=OUT/js></script>
<button onclick="open('OUT/popup')">Pop</button> <a href=/away>Away</a> <a href="FILE">Local</a>
<form method=post action=/away><button>Post</button></form>
<script>
const heard = (target, ...events) => new Promise((go) => events.forEach((name) => target.addEventListener(name, go)));
const call = new RTCPeerConnection({iceServers: [{urls: "stun:127.0.0.1:UDP"}]});
call.createDataChannel("a");
navigator.sendBeacon("OUT/beacon");
Promise.allSettled([
  fetch("OUT/fetch", {mode: "no-cors"}),
  heard(new WebSocket("OUT/socket".replace("http", "ws")), "close"),
  heard(new Worker("/worker.js"), "message"),
  navigator.serviceWorker.register("/service.js").then(() => navigator.serviceWorker.ready),
  new WebTransport("https://127.0.0.1:UDP/").ready,
  call.setLocalDescription().then(async () => {
    while (call.iceGatheringState != "complete") await heard(call, "icegatheringstatechange");
  }),
]).then(() => document.title = "All tried");
</script>"""


def try_every_way(site, target, udp_port, file):
    def script(text):
        return page(text.replace("OUT", target.url), "text/javascript")

    site.pages |= {
        "/away": page("", status=307, Location=f"{target.url}/redirected"),
        "/worker.js": script('fetch("OUT/worker", {mode: "no-cors"}).catch(() => 0).then(() => postMessage(1))'),
        "/service.js": script('oninstall = (e) => e.waitUntil(fetch("OUT/service", {mode: "no-cors"}).catch(() => 0))'),
    }
    return _EVERY_WAY.replace("OUT", target.url).replace("UDP", str(udp_port)).replace("FILE", file.as_uri())


@pytest.mark.slow
@pytest.mark.parametrize("name", [SHELL, "chromium"])
async def test_nothing_reaches_a_server_that_is_not_allowed(name, tmp_path):
    (file := tmp_path / "local.txt").write_text("a local canary")
    with Site() as outside, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        async with browsing(tmp_path, program(name)) as user:
            await user.open(try_every_way(user.site, user.partner, udp.getsockname()[1], file))
            await user.sees("All tried")
            ways = {"css", "img", "redirected", "frame", "js", "beacon", "fetch", "socket", "worker", "service"}
            assert {visit.target[1:] for visit in user.partner.visits} >= ways, "each works where it is allowed"

            await user.open(try_every_way(user.site, outside, udp.getsockname()[1], file).replace("ice.js", "ice.js?2"))
            await user.sees("All tried")
            assert "only web links" in await user.do("click", on='link "Local"', ok=False)
            await user.do("click", on='button "Pop"')
            await user.session.actions.tabs.abandon()
            blocked = f"Blocked 127.0.0.1:{outside.port}: it is not an allowed domain."
            for element in ('link "Away"', 'button "Post"'):
                await user.open("<a href=/away>Away</a><form method=post action=/away><button>Post</button></form>")
                assert blocked in await user.do("click", on=element, ok=False)
            for url in (outside.url, f"{user.site.url}/away", f"{user.site.url}@127.0.0.1:{outside.port}"):
                assert blocked in await user.do("navigate", url=url, ok=False)
            assert blocked in await user.do("download", url=outside.url, ok=False)
            for url in (file.as_uri(), f"view-source:{file.as_uri()}", "chrome://version", "javascript:a", "data:,a"):
                assert "Only http and https" in await user.do("navigate", url=url, ok=False)
            assert "canary" not in await user.open(f'<iframe src="{file.as_uri()}"></iframe>')
            await user.do("screenshot")
            user.site.pages["/local"] = redirect(file.as_uri())
            assert "UNSAFE_REDIRECT" in await user.do("navigate", url=f"{user.site.url}/local", ok=False)
        assert (outside.connections, select.select([udp], [], [], 0)[0]) == (0, [])


async def test_the_password_goes_only_into_a_password_field_of_its_domains(user):
    secret = {"secret": "BROWSER_PASSWORD", "ok": False}
    await user.do("navigate", url=user.partner.url)
    assert "typed only on" in await user.do("type", on='textbox "Password"', **secret)
    await user.open(f"<iframe src={user.partner.url}></iframe><input aria-label=Search>")
    await user.sees('textbox "Password"')
    assert "typed only on" in await user.do("type", on='textbox "Password"', **secret)
    assert "not a password field" in await user.do("type", on='textbox "Search"', **secret)
    assert "Give only secret" in await user.do("type", on='textbox "Search"', text="$BROWSER_PASSWORD", ok=False)
    assert "[password]" not in await user.do("snapshot")


@pytest.mark.slow
async def test_a_page_that_shows_the_password_does_not_show_it_to_the_model(user):
    await user.do("navigate", url=user.site.url)
    assert "[password]" in await user.do("type", on='textbox "Password"', secret="BROWSER_PASSWORD")
    await user.do("screenshot")
    assert "orchard" not in await user.do("click", on='button "Show"')
    assert "no picture" in await user.do("screenshot", ok=False)
    await user.open("<form><input type=password name=p aria-label=Short maxlength=12></form>")
    assert "orch" not in await user.do("type", on='textbox "Short"', secret="BROWSER_PASSWORD")
    assert "?p=[password]" in await user.do("type", on='textbox "Short"', secret="BROWSER_PASSWORD", submit=True)


@pytest.mark.slow
async def test_a_question_gets_cancel_unless_the_click_says_otherwise(user):
    body = """<script>alert('Hello'); onbeforeunload = (event) => event.preventDefault()</script>
    <button onclick="document.title = confirm('Delete?')">Delete</button>
    <button onclick="document.title = prompt('Name?')">Rename</button>"""
    assert 'A dialog said "Hello".' in await user.open(body)
    assert "got Cancel. For OK, click with confirm = true.\nPage: false" in await user.do("click", on='"Delete"')
    assert "got OK.\nPage: true" in await user.do("click", on='"Delete"', confirm=True)
    assert "Page: Bo" in await user.do("click", on='"Rename"', answer="Bo")
    assert "Page: Sign in" in await user.do("navigate", url=user.site.url)


async def test_a_pop_up_becomes_the_page_until_back(user):
    await user.open("<title>Opener</title><a href=/ target=_blank>Open</a>")
    await user.do("click", on='link "Open"')
    await user.sees("Page: Sign in")
    assert "Page: Opener" in await user.do("back")


async def test_a_mistake_is_told_with_what_to_do(user):
    await user.open("<h1>Hi</h1><select><option>Red<option value=2>Blue</select>")
    heading = ref_in(user.seen, "heading")
    assert "Call snapshot" in await user.do("click", ref="e1 >> css=a", ok=False)
    assert "not a field" in await user.do("type", on="heading", text="a", ok=False)
    assert "not a drop-down" in await user.do("select", on="heading", option="a", ok=False)
    assert "It has: Red, Blue." in await user.do("select", on="combobox", option="Green", ok=False)
    assert 'option "Blue" [selected]' in await user.do("select", on="combobox", option="blue")
    assert "HTTP 404" in await user.do("navigate", url=f"{user.site.url}/nowhere")
    assert "has no element" in await user.do("click", ref=heading, ok=False)


@pytest.mark.slow
async def test_a_long_page_comes_in_parts_whose_refs_work(user):
    links = "".join(f"<p><a href=/?{number}>Item {number}</a>" for number in range(400))
    assert len(await user.open(links)) < limits.PART_CHARS + 500 and "call snapshot with part = 2" in user.text
    assert "Item 0" not in await user.do("snapshot", part=2)
    assert f"Item 7: {user.site.url}/?7\n" in await user.do("extract", what="links")
    assert len((await user.do("snapshot", find="item 399")).splitlines()) == 3
    assert "/?399" in await user.do("click", on='link "Item 399"')


async def test_tables_keep_their_columns_and_frames_can_be_read(user):
    table = "<table><tr><th rowspan=2>A<th colspan=2>B<tr><td>c<td>d<tr hidden><td>no</table>"
    await user.open(f"<p>Outer</p><iframe srcdoc='{table}'></iframe>")
    assert await user.do("extract") == "Outer"
    assert (await user.do("extract", what="tables", on="iframe")).endswith(":\nA | B | B\nA | c | d")


async def test_a_lazy_frame_far_down_is_read(user):
    await user.open("<div style='height: 20000px'></div><iframe loading=lazy src='/'></iframe>")
    await user.sees('button "Sign in"')


@pytest.mark.slow
async def test_downloads_are_kept_whole_or_not_at_all(user, monkeypatch):
    attached = {"Content_Disposition": "attachment"}
    user.partner.pages["/shown.txt"] = page("shown")
    user.site.pages |= {
        "/notes.txt": page("notes"),
        "/cut.bin": page("half", Content_Length="99", **attached),
        "/endless.bin": lambda _: page(itertools.repeat(b"x" * 4096), **attached),
    }
    link = "{href: self.URL.createObjectURL(new Blob(['made'])), download: 'm.a'}"
    made = f"Object.assign(document.createElement('a'), {link})"
    await user.open(f'<a href=/notes.txt>Notes</a><button onclick="{made}.click()">Export</button>')
    before = set(user.output.iterdir())
    await user.do("download", on='link "Notes"')
    await user.do("download", on='button "Export"')
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 100_000)
    for name, cause in (("cut.bin", "the whole file"), ("missing", "the whole file"), ("endless.bin", "at most")):
        assert cause in await user.do("download", url=f"{user.site.url}/{name}", ok=False)
    await user.do("download", url=f"{user.partner.url}/shown.txt")
    kept = {path.name: path.read_text() for path in set(user.output.iterdir()) - before}
    assert kept == {"notes.txt": "notes", "m.a": "made", "shown.txt": "shown"}


async def test_a_page_that_hangs_is_closed_and_the_browser_goes_on(user, monkeypatch):
    await user.open("<button onclick='for (;;);'>Spin</button>")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "ACTION_S", 1)
        assert "hung" in await user.do("click", on='"Spin"', ok=False)
    assert "Page: Sign in" in await user.do("navigate", url=user.site.url)


@pytest.mark.slow
async def test_a_crashed_page_is_told_and_a_crashed_browser_ends_the_run(tmp_path):
    before = set(psutil.Process().children(recursive=True))

    def kill(sign):
        for process in set(psutil.Process().children(recursive=True)) - before:
            with suppress(psutil.Error):
                if sign in " ".join(process.cmdline()):
                    process.kill()

    async with browsing(tmp_path, program(SHELL)) as user:
        await user.do("navigate", url=user.site.url)
        kill("--type=renderer")
        assert "crashed" in await user.do("snapshot", ok=False)
        await user.do("navigate", url=user.site.url)
        kill("--remote-debugging-pipe")
        with pytest.raises(Failure, match="Chromium has crashed"):
            await user.do("snapshot", ok=False)


async def test_an_option_is_chosen_as_the_snapshot_spells_it(user):
    await user.open("<select aria-label=Size><option>Small<option>&nbsp;&nbsp;10&nbsp;kg</select>")
    assert 'option "10 kg" [selected]' in await user.do("select", on='"Size"', option="10 kg")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "bad", "advice", "good"),
    [("date", "31.01.2024", "2026-01-31", "2024-01-31"), ("text maxlength=3", "abcdef", "at most 3", "abc")],
)
async def test_text_that_a_field_would_drop_or_cut_is_refused(user, kind, bad, advice, good):
    await user.open(f"<form><input type={kind} aria-label=Field></form>")
    assert advice in await user.do("type", on='"Field"', text=bad, submit=True, ok=False)
    assert good in await user.do("type", on='"Field"', text=good)
