"""From bytes to passages."""

import asyncio
import re
import resource
import sys

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halfpi_mind.documents import limits
from halfpi_mind.documents.reading.__main__ import read
from halfpi_mind.documents.reading.process import ReaderProcess
from halfpi_mind.meetings.transcripts.reading import read_transcript
from tests.support.documents import pdf, with_part, word

NOTES = "---\ntitle: x\n---\n# Plan\n\n## The *first* `step`\n\nBuy milk.\n\n"
NOTES += "```\n# no heading\n```\n\nLater\n-----\nSell it.\n"
CHINESE = "# 部署\n\n我们决定在周五之前完成数据库的迁移。\n"


def places(format, data):
    reading = read(format, data if isinstance(data, bytes) else data.encode())
    assert not reading.problem
    return {str(place): text for text, place in reading.passages}


def test_markdown_is_cut_at_its_headings_and_keeps_its_lines():
    assert places("markdown", NOTES) == {
        "lines 1-3": "---\ntitle: x\n---",
        "Plan > The first step, lines 4-12": "# Plan\n\n## The *first* `step`\n\nBuy milk.\n\n```\n# no heading\n```",
        "Plan > Later, lines 14-16": "Later\n-----\nSell it.",
    }


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "codec"),
    [
        *((CHINESE, codec) for codec in ("utf-8-sig", "utf-16", "utf-16-le", "gbk")),
        ("# Café\n\nLe dîner est à côté.\n", "latin-1"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text, codec, ending):
    assert places("markdown", text.replace("\n", ending).encode(codec)) == places("markdown", text)


def test_the_colour_codes_of_a_saved_terminal_session_are_no_part_of_its_words():
    assert places("text", "The build has \x1b[1;32mpassed\x1b[0m today.") == {"line 1": "The build has passed today."}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["word ", "字", "Done. ", "\n", "\n\n", "\n# h\n"]), st.integers(1, 400))))
def test_cutting_loses_nothing_and_each_passage_is_bounded_and_within_its_lines(runs):
    text = "start " + "".join(piece * (count if "#" not in piece else 1) for piece, count in runs)
    passages, lines = read("markdown", text.encode()).passages, text.split("\n")
    assert "".join("".join(each for each, _ in passages).split()) == "".join(text.split())
    for each, place in passages:
        assert len(each) <= limits.PASSAGE_CHARS
        assert "".join(each.split()) in "".join("".join(lines[place.first_line - 1 : place.last_line]).split())


def test_html_gives_its_visible_text_in_the_charset_that_it_names():
    page = (
        '<meta charset="gb2312"><title>手册</title><script>secret()</script><nav>Home</nav>\n'
        "<h1>退款</h1>\n<p>Within <b>30</b>&nbsp;days.<ul><li>One<li>Two</ul>\n"
        "<table><tr><th>Plan<th>Price<tr><td><p>Pro<td>9</table><pre>a\n  b</pre>"
    )
    assert places("html", page.encode("gbk")) == {
        "退款, lines 1-4": "手册\n\n退款\n\nWithin 30 days.\n\n- One\n- Two\nPlan | Price\nPro | 9\na\n  b"
    }


def test_a_pdf_is_cut_by_page_and_chinese_words_survive_a_line_break():
    found = places("pdf", pdf("First page.", "", "我们决定在下个星期五之前完成整个数据\n库的迁移。"))
    assert found == {"page 1": "First page.", "page 3": "我们决定在下个星期五之前完成整个数据库的迁移。"}


def test_a_docx_has_headings_tables_and_its_tracked_changes_accepted():
    tracked = (
        '<w:r><w:t xml:space="preserve">Due on </w:t></w:r>'
        '<w:del w:id="1" w:author="a"><w:r><w:delText>Monday</w:delText></w:r></w:del>'
        '<w:moveFrom w:id="2" w:author="a"><w:r><w:t>, sharp</w:t></w:r></w:moveFrom>'
        '<w:ins w:id="3" w:author="a"><w:r><w:t>Friday</w:t></w:r></w:ins>'
        '<w:moveTo w:id="4" w:author="a"><w:r><w:t>, sharp</w:t></w:r></w:moveTo>'
    )
    assert places("docx", word("Preface", "# Terms", tracked, "## Prices", [["Plan", "价格"], ["Pro", "9"]])) == {
        "paragraph 1": "Preface",
        "Terms, paragraph 2": "Terms\n\nDue on Friday, sharp",
        "Terms > Prices, paragraph 4": "Prices\n\nPlan | 价格\nPro | 9",
    }


def test_a_file_that_a_document_refers_to_is_not_read(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hunter2")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'.encode()
    docx = with_part(
        word("Seen MARK"), "word/document.xml", lambda xml: xml.replace(b"?>", b"?>" + doctype).replace(b"MARK", b"&e;")
    )
    page = doctype + f'<p>Seen &e;<iframe src="{secret.as_uri()}"></iframe>'.encode()
    for reading in (read("docx", docx), read("html", page)):
        assert "Seen" in reading.passages[0][0] and "hunter2" not in str(reading)


@pytest.mark.parametrize(
    ("format", "make", "cause"),
    [
        ("pdf", lambda: pdf("Secret", encrypt="password"), "encrypted"),
        ("pdf", lambda: pdf("", ""), "may be a scan"),
        ("pdf", lambda: pdf("Cut off")[:200], "damaged"),
        ("docx", lambda: word("Cut off")[:2000], "damaged"),
        ("docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted, or in Word's old format"),
        ("docx", lambda: with_part(word("x"), "word/document.xml", lambda xml: xml + b" " * (41 << 20)), "unpacks"),
        ("docx", word, "no text"),
        ("text", lambda: bytes(range(256)), "binary"),
        ("text", lambda: b" \r\n\t", "no text"),
        ("text", lambda: b"x" * (limits.TEXT_CHARS + 1), "over the limit"),
        ("html", lambda: b"<script>x</script>", "no text"),
    ],
)
def test_a_bad_file_is_given_its_cause(format, make, cause):
    assert cause in read(format, make()).problem


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("text", [CHINESE.replace("之前", "之前\0"), CHINESE + "\0" * 512], ids=["within", "padding"])
def test_a_stray_nul_does_not_make_a_file_binary(text, codec):
    assert places("markdown", text.encode(codec)) == places("markdown", CHINESE)
    assert read_transcript(text.encode(codec)) == read_transcript(CHINESE.encode())


def child():
    (found,) = (each for each in psutil.Process().children() if "halfpi_mind.documents.reading" in each.cmdline())
    return found


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it asks for another process's limits")
async def test_the_reader_is_bounded_has_no_keys_and_is_replaced_after_a_crash_or_a_timeout(monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "sk-secret")
    reader = ReaderProcess()
    try:
        assert (await reader.read("text", b"one")).passages[0][0] == "one"
        assert "MODEL_KEY" not in child().environ()
        assert child().rlimit(resource.RLIMIT_AS)[0] == limits.READER_BYTES
        child().suspend()
        crashing = asyncio.create_task(reader.read("text", b"two"))
        await asyncio.sleep(0)
        child().kill()
        assert "crashes the reader" in (await crashing).problem
        assert (await reader.read("text", b"three")).passages[0][0] == "three"
        (stuck := child()).suspend()
        monkeypatch.setattr(limits, "READ_S", 0.1)
        assert re.search("longer than the limit of 0.1 s", (await reader.read("text", b"four")).problem)
        assert not stuck.is_running()
    finally:
        await reader.end()
