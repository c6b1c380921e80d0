from dataclasses import replace

import pytest

from gateway_core import BadUrl, Identity, Pairing, PairingBook, check_announced, set_url
from gateway_core.wire import Keeping, Kind, Role


def paired(folder, url):
    pairing = Pairing(Identity.generate(), Kind.HAND, url, "ab" * 32, "dev_1", "study", Role.OPERATOR)
    pairing.save(folder)
    return PairingBook(folder, pairing)


def test_what_has_worked_outlives_any_mistyped_announcement(tmp_path):
    book = paired(tmp_path, "ws://old")
    before = (tmp_path / "pairing.json").read_bytes()
    assert (book.hear("ws://new"), book.locate()) == (Keeping.STORED, "ws://old,ws://new")
    book.reached("ws://old")
    assert book.locate() == "ws://old,ws://new"
    book.reached("ws://new")
    book.hear("ws://typo")
    assert Pairing.load(tmp_path, Kind.HAND).address == "ws://new,ws://old,ws://typo"
    assert (book.hear(""), book.locate()) == (Keeping.STORED, "ws://new,ws://old")
    assert (tmp_path / "pairing.json").read_bytes() == before
    assert (set_url(tmp_path, Kind.HAND, "ws://mine").address, book.locate()) == ("ws://mine", "ws://mine")


def test_a_tunnel_stays_first(tmp_path):
    book = paired(tmp_path, "ws://localhost:9")
    book.hear("ws://new")
    book.locate()
    book.reached("ws://new")
    assert book.locate() == "ws://localhost:9,ws://new"


def test_a_fixed_device_declines_and_a_new_pairing_inherits_nothing(tmp_path):
    book = paired(tmp_path, "ws://old")
    book.hear("ws://new")
    replace(Pairing.load(tmp_path, Kind.HAND), device="dev_2").save(tmp_path)
    assert book.locate() == "ws://old"
    set_url(tmp_path, Kind.HAND, "ws://vpn", fixed=True)
    assert (book.hear("ws://new"), book.locate()) == (Keeping.DECLINED, "ws://vpn")
    set_url(tmp_path, Kind.HAND, "ws://vpn")
    assert book.hear("ws://new") is Keeping.STORED
    (tmp_path / "announced.json").write_text("{")
    assert book.locate() == "ws://vpn"


@pytest.mark.parametrize("url", ["ws://127.0.0.1:80", "ws://[fe80::1]", "ws://new/?do=it", "ftp://new", "ws://a\nb"])
def test_a_device_checks_for_itself_where_it_is_sent(tmp_path, url):
    book = paired(tmp_path, "ws://old")
    assert (book.hear(url), book.locate()) == (Keeping.DECLINED, "ws://old")


def test_an_announced_url_has_no_query():
    with pytest.raises(BadUrl, match="query"):
        check_announced("ws://fine", "ws://new/?x")
