"""Tokens and cookies, against a real web Face and Mind."""

import base64
import json
import secrets
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from gateway_core import Caller, CommandError, DeviceRevoked, Identity, Pairing, Ticket, TicketRefused, _hub, redeem
from gateway_core.wire import Invite, Kind, ListDevices, Revoke, Role
from halfpi_face._client.pins import HeldPins
from halfpi_face._errors import CannotSign
from halfpi_face._web.credentials import Cookie, Token
from tests.face.web.harness import bearer, refusal
from tests.support.web import Web


@pytest.fixture(scope="module")
def web(module_world):
    return Web(module_world).start()


def names(web):
    return {device.name for device in web.world.call("devices")}


def cookie_of(browser):
    (value,) = browser.cookies.values()
    return Cookie.parse(value)


def test_a_ticket_becomes_a_token_that_works_until_it_is_revoked(web):
    script = web.client(web.token("script", "agent"))
    assert script.get("/api/session").json().items() >= {"name": "script", "role": "agent"}.items()
    web.world.call("revoke", "script")
    assert [script.get("/api/session").status_code for _ in range(2)] == [401, 401]


@pytest.mark.parametrize("path", ["/api/join", "/api/session"])
def test_pairing_is_repeatable_only_with_the_same_strong_secret(web, path):
    def post(secret):
        return web.client().post(path, json=body, headers={"Halfpi-Secret": secret})

    body, secret = {"ticket": web.ticket()}, secrets.token_hex(32)
    assert [post(weak).status_code for weak in ("hunter2", "a" * 64)] == [400, 400]
    assert post(secret).raise_for_status().json() == post(secret).json()
    for thief in (post(secrets.token_hex(32)), web.client().post("/api/join", json=body)):
        assert thief.status_code == 403 and "already been used" in thief.text and not thief.cookies


def test_a_spent_ticket_alone_gives_no_token_and_a_hands_ticket_is_not_spent(web):
    body = {"ticket": web.link()}
    assert [web.client().post("/api/join", json=body).status_code for _ in range(2)] == [200, 403]
    ticket = web.world.call("invite", "hand", "nas").ticket
    assert "for a Hand" in web.client().post("/api/join", json={"ticket": ticket}).text
    assert "nas" not in names(web)


def test_a_cookie_alone_describes_the_real_device_and_changes_nothing(web):
    browser = web.browser("phone")
    full, thief = browser.get("/api/session").json(), web.client(cookies=browser.cookies)
    assert thief.get("/api/session").json() == full and full["role"] == "operator"
    assert thief.delete("/api/devices/phone").status_code == 401
    assert thief.get("/api/session", headers={"Halfpi-Secret": secrets.token_hex(32)}).status_code == 401
    as_token = Token(**cookie_of(browser).model_dump(include={"seed", "mind_key", "url"})).encode()
    assert web.client(as_token).delete("/api/devices/phone").status_code == 403
    assert thief.delete("/api/session").status_code == 204 and "phone" in names(web)


async def test_mind_itself_holds_a_reading_key_to_reading_and_revokes_it_with_its_device(web):
    ticket = Ticket.parse(web.ticket("tablet"))
    own, reading = Identity.generate(), Identity.generate()
    pairing = await redeem(ticket, own, reading_key=reading.public_key)
    with pytest.raises(TicketRefused):
        await redeem(ticket, reading)
    async with Caller(pairing) as full, Caller(replace(pairing, identity=reading)) as reader:
        assert (reader.welcome.device, reader.welcome.role) == (pairing.device, Role.OBSERVER)
        assert "tablet" in [device.name for device in await reader.call(ListDevices())]
        for change in (Invite(kind=Kind.FACE, name="mine"), Revoke(name="tablet")):
            with pytest.raises(CommandError, match="changes nothing"):
                await reader.call(change)
        await full.call(Invite(kind=Kind.FACE, name="mine"))
        web.world.call("revoke", "tablet")
        with pytest.raises(DeviceRevoked):
            await reader.call(ListDevices())
    with pytest.raises(DeviceRevoked):
        await Caller(replace(pairing, identity=reading)).__aenter__()


@pytest.mark.slow
async def test_a_reading_key_cannot_crowd_out_its_device(web):
    own, reading = Identity.generate(), Identity.generate()
    pairing = await redeem(Ticket.parse(web.ticket()), own, reading_key=reading.public_key)
    async with AsyncExitStack() as links:
        for _ in range(_hub.MAX_LINKS_PER_FACE):
            await links.enter_async_context(Caller(replace(pairing, identity=reading)))
        async with Caller(pairing, connect_s=0) as full:
            assert full.welcome.role is Role.OPERATOR


async def test_no_key_serves_twice(web):
    taken, ticket, fresh = cookie_of(web.browser()).identity, Ticket.parse(web.ticket()), Identity.generate()
    laptop = Pairing.load(web.world.face.home / "face", Kind.FACE).identity
    for own, reading in ((fresh, laptop), (fresh, taken), (fresh, fresh), (taken, fresh)):
        with pytest.raises(TicketRefused):
            await redeem(ticket, own, reading_key=reading.public_key)
    hands = Ticket.parse(web.world.call("invite", "hand", "attic").ticket)
    with pytest.raises(TicketRefused, match="Only a Face"):
        await redeem(hands, fresh, reading_key=Identity.generate().public_key)
    assert (await redeem(ticket, fresh)).role is Role.OPERATOR


@pytest.mark.parametrize("role", ["operator", "observer"])
def test_signing_out_ends_the_device(web, role):
    browser = web.browser(f"leaving-{role}", role)
    copy = web.client(cookies=dict(browser.cookies))
    assert browser.delete("/api/session").status_code == 204
    assert not browser.cookies and f"leaving-{role}" not in names(web)
    assert copy.get("/api/session").status_code == 401
    assert copy.get("/").headers["location"] == "/pair"


def test_a_cookie_is_named_for_its_port_and_is_renewed_once_it_is_a_day_old(web):
    browser = web.browser()
    assert "set-cookie" not in browser.get("/api/session").headers
    old = cookie_of(browser).model_copy(update={"set_at": cookie_of(browser).set_at - 2 * 86_400})
    answer = web.client(cookies={f"halfpi-{web.port}": old.encode(), "halfpi-1": "another's"}).get("/api/session")
    pair, *attributes = answer.headers["set-cookie"].split("; ")
    assert attributes == ["Max-Age=34560000", "Path=/", "HttpOnly", "SameSite=Lax"]
    renewed = Cookie.parse(pair.removeprefix(f"halfpi-{web.port}="))
    assert (renewed.seed, renewed.due_for_renewal) == (old.seed, False)


def test_malformed_credentials_get_401_and_no_secret_is_logged(web):
    ticket, client = web.ticket(), web.client()
    token = client.post("/api/join", json={"ticket": ticket}).json()["token"]
    fields = Token.parse(token).model_dump()
    bodies = [b"", b"null", b"[" * 2000, b"\xff", b'{"seed": "\\ud800"}']
    bodies += [json.dumps(fields | {name: value}).encode() for name in ("seed", "mind_key") for value in (1, "0" * 64)]
    junk = [b"x", b"\xff\xfe", b'"', b"%" * 5000, b"=", b"A", *map(base64.urlsafe_b64encode, bodies)]
    for text in junk:
        for headers in (
            {"Authorization": b"Bearer " + text + b"."},
            {"Authorization": b"Bearer halfpi_token1_" + text},
            {"Cookie": b"halfpi-%d=1_%s" % (web.port, text)},
        ):
            assert client.get("/api/session", headers=headers).status_code == 401, headers
        if text:
            assert client.get("/api/session", headers=bearer(token) | {"Halfpi-Pins": text}).status_code == 400
    assert refusal(client.post("/api/join", json={"ticket": [ticket]}))[0] == 400
    assert ticket not in client.post("/api/join", json={"ticket": ticket + "a"}).text
    client.get(f"/pair?ticket={ticket}")
    assert not [secret for secret in (ticket, token, fields["seed"]) if secret in web.log + web.world.mind.log]


@pytest.mark.slow
def test_pins_travel_with_the_client(web):
    hand = web.world.add_hand("vault", policy=f'approvers = ["{Identity.generate().signing_key}"]')
    key = Pairing.load(hand.folder, Kind.HAND).identity.public_key
    script = web.client(web.token())
    pins = script.get("/api/hands").headers["Halfpi-Pins"]
    assert json.loads(pins) == {"vault": key}
    for brought in (pins, json.dumps({"vault": "0" * 64})):
        assert "Halfpi-Pins" not in script.get("/api/hands", headers={"Halfpi-Pins": brought}).headers
    for name, other in (("vault", "0" * 64), ("safe", key)):
        with pytest.raises(CannotSign):
            HeldPins({"vault": key}).check(name, other)
