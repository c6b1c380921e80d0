"""The browser pack through the three real processes."""

import base64
import hashlib
import hmac
import json
import ssl
from functools import partial

import httpx
import psutil
import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.packs.browser.portal import INVOICE, PASSWORD, SHELL, Portal, program, ref_in
from tests.support.model_server import batch, call
from tests.support.pack_runs import ended, holding
from tests.support.site import Site, redirect
from tests.support.world import World, finish, until


@pytest.fixture(scope="module")
def module_world():
    program(SHELL)
    with World() as world, Portal() as world.portal:
        world.start(max_access="network")
        cli = world.face.cli
        assert "allowed_domains" in cli("pack", "enable", "browser").stdout
        assert world.call("pack", "browser").status == "setup_needed"
        cli("pack", "configure", "browser", "--set", f"allowed_domains={world.portal.url}", "--set", "username=ann")
        cli("pack", "secret", "browser", "BROWSER_PASSWORD", input=PASSWORD)
        yield world


def on_page(*actions):
    """One reply with these calls, each on an element of the last page that the model saw."""

    def step(request):
        seen = next(text for text in reversed(request.results) if "[ref=" in text)
        return batch(*(call(tool, ref=ref_in(seen, element), **args) for tool, element, args in actions))

    return step


def approved(world, run=None):
    world.call("approve", world.approval().id)
    return run and ended(world, run)


def browsers(world):
    found = []
    for process in world.strays():
        try:
            found += [process] * ("--remote-debugging-pipe" in " ".join(process.cmdline()))
        except psutil.Error:
            continue
    return found


@pytest.mark.slow
def test_it_logs_in_extracts_downloads_and_fills_in_a_form(shared):
    world, portal = shared, shared.portal
    task = world.model.script(
        call("navigate", url=portal.url),
        on_page(
            ("type", 'textbox "User"', {"text": "ann"}),
            ("type", 'textbox "Password"', {"secret": "BROWSER_PASSWORD", "submit": True}),
        ),
        batch(call("extract", what="tables"), call("screenshot")),
        on_page(
            ("download", 'link "Latest invoice"', {}),
            ("type", 'textbox "Note"', {"text": "Grüße"}),
            ("select", 'combobox "Size"', {"option": "Large"}),
            ("click", 'checkbox "Express"', {}),
            ("click", 'button "Order"', {}),
        ),
        lambda request: call("finish", report=request.results[-1].splitlines()[0], succeeded=True),
    )
    process = world.face.spawn("face", "pack", "run", "browser", "--input", f"task={task}", "--detach", "--json")
    id = json.loads(finish(process).stdout)["id"]
    world.approval()
    assert not portal.visits and not browsers(world)
    approved(world)
    for path in ("/account", "/invoice", "/order"):
        until(lambda path=path: any(visit.target == path for visit in portal.visits), path)
    run = ended(world, world.call("pack_run", id))
    assert run.status == "completed", run.error
    assert portal.orders == [{"note": "Grüße", "size": "l", "fast": "on"}]
    assert run.output.startswith(f"Page: Thanks\n\nPages opened:\n- {portal.url}/\n- {portal.url}/account\n")

    world.face.cli("pack", "download", run.id, "--to", "kept")
    kept = {path.name: path.read_bytes() for path in (world.user_home / "kept" / "output").iterdir()}
    (picture,) = (image for message in world.model.requests[-1].messages for image in message.images)
    assert kept.pop("screenshot.jpg") == picture and picture.startswith(b"\xff\xd8")
    table = '\ufeff"No.","For","Amount"\r\n"1042","Paper","18.50"\r\n"1043","\'=1+1","-4.25"\r\n'
    assert kept == {"invoice_1042.pdf": INVOICE, "table.csv": table.encode()}
    assert not any("orchard" in request.text for request in world.model.requests)
    until(lambda: not browsers(world), "Chromium to end with the run")
    assert holding("orchard", world.root) == []


@pytest.mark.slow
def test_over_https_it_logs_in_at_a_trusted_site_and_sends_nothing_to_one_that_is_not(shared):
    def tls_of(certificate):
        certificate.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        return context

    world, (good, bad) = shared, (trustme.CA().issue_cert("127.0.0.1") for _ in range(2))
    key = x509.load_pem_x509_certificate(good.cert_chain_pems[0].bytes()).public_key()
    pin = base64.b64encode(hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest())
    trusting = world.hand.work / "trusting"  # stands in for a public authority
    trusting.write_text(f'#!/bin/sh\nexec {program(SHELL)} --ignore-certificate-errors-spki-list={pin.decode()} "$@"\n')
    trusting.chmod(0o755)
    with Portal(tls_of(good)) as trusted, Portal(tls_of(bad)) as unknown:
        urls = [f"https://127.0.0.1:{site.port}" for site in (unknown, trusted)]
        task = world.model.script(
            batch(*(call("navigate", url=url) for url in urls)),
            on_page(
                ("type", 'textbox "User"', {"text": "ann"}),
                ("type", 'textbox "Password"', {"secret": "BROWSER_PASSWORD", "submit": True}),
            ),
            lambda request: call("finish", report=request.results[0], succeeded=True),
        )
        configure = partial(world.face.cli, "pack", "configure", "browser")
        configure(f"--set=allowed_domains={','.join(urls)}", f"--set=chromium={trusting}")
        try:
            id = world.face.json("pack", "run", "browser", "--input", f"task={task}", "--detach")["id"]
            run = approved(world, world.call("pack_run", id))
        finally:
            configure(f"--set=allowed_domains={world.portal.url}", f"--set=chromium={SHELL}")
    assert run.status == "completed", run.error
    assert "certificate is not trusted" in run.output and not unknown.visits
    assert "/login" in [visit.target for visit in trusted.visits]


@pytest.mark.slow
def test_under_landlock_on_an_old_kernel_a_webhook_cannot_widen_the_domains(shared):
    world, portal = shared, shared.portal
    world.hand.configure("network", 'sandbox = "landlock"')
    world.hand.restart(env={"HALFPI_LANDLOCK_ABI": "4"})
    with Site() as outside:
        portal.pages["/away"] = redirect(outside.url)
        task = world.model.script(
            batch(*(call("navigate", url=url) for url in (portal.url, outside.url, f"{portal.url}/away"))),
            call("finish", report="It is out of reach.", succeeded=False),
        )
        world.face.cli("pack", "configure", "browser", "--set", f"task={task}")
        wider = {"allowed_domains": [outside.url]}
        hook, body = world.call("pack_webhook", "browser"), json.dumps(wider | {"settings": wider, "inputs": wider})
        signature = hmac.digest(hook.secret.encode(), body.encode(), "sha256").hex()
        headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Delivery": "1"}
        id = httpx.post(hook.url, content=body, headers=headers, trust_env=False, timeout=60).json()["run"]
        run = approved(world, world.call("pack_run", id))
        assert "Page: Sign in" in world.model.requests[-1].results[0]
        assert run.status == "failed" and f"Blocked:\n- 127.0.0.1:{outside.port}" in run.error
        assert outside.connections == 0
    until(lambda: not browsers(world), "Chromium to end with the run")


@pytest.mark.slow
def test_a_browser_that_is_missing_or_does_not_start_fails_the_run_before_the_model_is_asked(shared):
    world, asked = shared, len(shared.model.requests)
    for path, cause in (("/nowhere/chrome", "which is no program"), ("/bin/false", "/bin/false did not start")):
        world.face.cli("pack", "configure", "browser", "--set", f"chromium={path}")
        run = approved(world, world.call("run_pack", "browser", {"task": "Look."}))
        assert run.status == "failed" and cause in run.error, run.error
    assert len(world.model.requests) == asked
