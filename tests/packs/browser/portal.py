"""A supplier's portal with a login and a form, for the browser pack."""

import os
import re
import shutil

import pytest

from tests.support.site import Site, page, redirect

PASSWORD = 'plum "orchard" & 17'
INVOICE = b"%PDF-1.4 invoice 1042"
SHELL = "chromium-headless-shell"

_LOGIN = """<title>Sign in</title><form method=post action=/login>
<label>User <input name=user></label> <label>Password <input name=word type=password></label> <button>Sign in</button>
<button type=button onclick="word.type = 'text'">Show</button></form>"""
_ACCOUNT = """<title>Account</title><h1>Invoices</h1>
<table><tr><th>No.<th>For<th>Amount<tr><td>1042<td>Paper<td>18.50<tr><td>1043<td>=1+1<td>-4.25</table>
<a href=/invoice>Latest invoice</a>
<form method=post action=/order><label>Note <input name=note></label>
<select name=size aria-label=Size><option value=s>Small<option value=l>Large</select>
<label><input type=checkbox name=fast> Express</label> <button>Order</button></form>"""


def program(name):
    if (path := shutil.which(name)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"There is no `{name}` on PATH.")
    return path


def html(body, **options):
    return page(f"<!doctype html>{body}", "text/html; charset=utf-8", **options)


def ref_in(snapshot, element):
    found = re.search(rf"{re.escape(element)}.*?\[ref=(\w+)\]", snapshot)
    assert found, snapshot
    return found[1]


class Portal(Site):
    def __init__(self, tls=None):
        super().__init__(tls)
        self.orders = []
        named = 'attachment; filename="../../invoice 1042.pdf"'
        self.pages = {
            "/": html(_LOGIN),
            "/login": self._login,
            "/account": self._private(lambda _: html(_ACCOUNT)),
            "/invoice": self._private(lambda _: page(INVOICE, "application/pdf", Content_Disposition=named)),
            "/order": self._private(self._order),
        }

    def _login(self, visit):
        if visit.fields == {"user": "ann", "word": PASSWORD}:
            return redirect("/account", Set_Cookie="session=ann; HttpOnly")
        return html("Wrong password", status=403)

    def _private(self, answer):
        return lambda visit: answer(visit) if visit.headers.get("cookie") == "session=ann" else redirect("/")

    def _order(self, visit):
        self.orders.append(visit.fields)
        return html("<title>Thanks</title><h1>Order 77 is placed</h1>")
