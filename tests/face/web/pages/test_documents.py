import base64

import pytest
from playwright.sync_api import expect

from tests.support.browser import inaccessible, overflowing
from tests.support.documents import fill, pdf

pytestmark = pytest.mark.slow

LONG = "".join(f"# Part {n}\ntext {n}\n" for n in range(250))


def test_documents_are_uploaded_added_from_a_hand_read_by_anchor_and_removed(shared, phone, tmp_path):
    shared.call("add_project", "site", places=[{"hand": "study"}])
    large = pdf("Hello") + b"\n" * (1 << 20) + pdf("Hello")
    files = {"long.md": LONG, "a.pdf": large, "bad.pdf": "x", "empty.md": "", ".git/x.md": "x", "logo.png": "x"}
    phone.goto("/documents")
    phone.get_by_role("button", name="Add", exact=True).click()
    assert not inaccessible(phone)
    with phone.expect_file_chooser() as chooser:
        phone.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(fill(tmp_path / "notes", files))
    expect(phone.get_by_label("Upload")).to_contain_text("Passed over 2")
    for text in ("2 added", "Skipped notes/bad.pdf: It is damaged", "Skipped notes/empty.md: It is empty"):
        expect(phone.get_by_label("Upload")).to_contain_text(text)

    fill(shared.hand.work, {"docs/h.md": "From the Hand", "docs/scan.pdf": pdf("")})
    phone.get_by_role("button", name="Add", exact=True).click()
    phone.get_by_label("File or folder").fill("docs")
    phone.get_by_role("button", name="Add from the Hand").click()
    expect(phone.get_by_role("link", name="docs/h.md")).to_be_visible()
    expect(phone.get_by_text("may be a scan")).to_be_visible()
    assert not inaccessible(phone) and not overflowing(phone)

    _, first, long = shared.call("documents")
    assert shared.call("original", first.id) == large
    passage = shared.call("document", long.id, start=230).passages[0]
    phone.goto(f"/documents/{long.id}#{passage.id}")
    expect(phone.get_by_text("text 230")).to_be_in_viewport()
    assert not inaccessible(phone) and not overflowing(phone)
    phone.get_by_role("button", name="Remove").click()
    phone.get_by_role("dialog").get_by_role("button", name="Remove").click()
    phone.wait_for_url("**/documents")
    phone.goto(f"/documents/{passage.id}")
    expect(phone.get_by_text("notes/long.md was removed")).to_be_visible()


def test_an_original_is_an_attachment_whatever_it_is_called(shared):
    shared.call("add_project", "pages", places=[{"hand": "study"}])
    api, page = shared.web.client(shared.web.token("script")), b"<script>alert(1)</script><p>Hi"
    body = {"project": "pages", "name": 'a/页";x.html', "data": base64.b64encode(page).decode()}
    file = api.post("/api/documents", json=body).json()["file"]
    answer = api.get(f"/api/documents/{file['document']}/original")
    assert (answer.content, answer.headers["content-type"]) == (page, "application/octet-stream")
    expected = "attachment; filename=\"___x.html\"; filename*=UTF-8''%E9%A1%B5%22%3Bx.html"
    assert answer.headers["content-disposition"] == expected
    assert api.post("/api/documents", json=body | {"offset": 5}).status_code == 409
    assert api.post("/api/documents", json=body | {"data": "no base64!"}).status_code == 400
