import asyncio

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from halfpi_core import _limits as limits
from halfpi_core.tools import MASK

UTF8 = "你好，世界 ".encode()


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk", "cp932"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
async def test_an_edit_keeps_the_encoding_and_the_line_endings(bench, codec, ending):
    path = bench.put("a", "one\n日本の文字\nthree".replace("\n", ending).encode(codec))
    outcome = await bench("edit_file", path="a", old="one\n日本", new="one\n2\n中国")
    assert path.read_bytes() == "one\n2\n中国の文字\nthree".replace("\n", ending).encode(codec)
    assert [(changed.path, changed.change) for changed in outcome.changed] == [("a", "modified")]


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\nc\rd\n", "a\nb\nc\nd", "a\nB\nc\nd", b"a\r\nB\nc\rd\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nc\n", "a\nnew\nb\nc\n", b"a\r\nnew\r\nb\nc\r\n"),
        (b"a\nb\r\nc\n", "b", "b\nb", b"a\nb\r\nb\r\nc\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (b"a\r\nb\r\n", "a\r\nb", "x\r\ny", b"x\r\ny\r\n"),
        (UTF8 + b"\xff a", "a", "b", UTF8 + b"\xff b"),
        (UTF8 + b"\xe4\xb8 a", "\ufffd\ufffd a", "\ufffd\ufffd b", UTF8 + b"\xe4\xb8 b"),
        (b"\xff\xfea\0\0\xd8b\0!", "b", "c", b"\xff\xfea\0\0\xd8c\0!"),
        ("表示する\\".encode("cp932") + b"\x87\x90", "\\", "/", "表示する/".encode("cp932") + b"\x87\x90"),
        (b"caf\xe9 a", " a", " à", b"caf\xe9 \xe0"),
        (b"a.*", ".*", r"\1", rb"a\1"),
        (MASK.encode() + b" a", f"{MASK} a", f"{MASK} b", MASK.encode() + b" b"),
    ],
)
async def test_an_edit_leaves_every_other_byte_alone(bench, before, old, new, after):
    path = bench.put("a", before)
    outcome = await bench("edit_file", path="a", old=old, new=new)
    assert path.read_bytes() == after, outcome.remark


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    *[st.lists(st.sampled_from([b"a", b"\n", b"\r\n", b"\r", b"\xff", b"\x81\x30", b"\xd6\xd0", UTF8])).map(b"".join)]
    * 2
)
def test_whatever_was_read_can_be_quoted_in_an_edit(bench, left, right):
    async def edit():
        seen = (await bench("read_file", path="a")).output
        return await bench("edit_file", path="a", old=seen, new=seen.replace("<1>", "<2>"))

    path = bench.put("a", left + b" <1> " + right)
    outcome = asyncio.run(edit())
    assert path.read_bytes() == left + b" <2> " + right, outcome.remark


@pytest.mark.parametrize(
    ("content", "old", "new", "remark"),
    [
        (b"x\ny\r\nx\n", "x", "z", "2 times in a, at lines 1, 3"),
        (b"aaa", "aa", "b", "2 times"),
        (b"x\n" * 50, "x", "z", "more than 10"),
        (b"top\n\tif a:\n\t\tb\n", "    if a:\n        b", "z", "Line 2 matches but for spaces"),
        (b"top\nif a:\n  b\n", "if a:\n  c", "z", "first line is at line 2"),
        (b"x", "y", "z", "not found"),
        (b"x", "", "z", "old"),
        (b"key=1", f"key={MASK}", "z", "stands for a secret"),
        (b"key=1", "key=1", f"key={MASK}", "destroy the real value"),
        ("你好".encode("gbk"), "好", "😀", "GBK, which cannot hold '😀'"),
        (b"x\0\0\0\1", "x", "y", "binary"),
        (b"x" + b"y" * 200, "x", "y", "too large"),
    ],
)
async def test_an_edit_that_cannot_be_made_says_why_and_changes_nothing(bench, monkeypatch, content, old, new, remark):
    monkeypatch.setattr(limits, "EDIT_BYTES", 200)
    path = bench.put("a", content)
    outcome = await bench("edit_file", path="a", old=old, new=new)
    assert outcome.status != "succeeded" and remark in outcome.remark
    assert (path.read_bytes(), bench.names(), bench.intents) == (content, ["a"], [])


async def test_editing_a_missing_file_creates_nothing(bench):
    assert "does not exist" in (await bench("edit_file", path="new/a", old="a", new="b")).remark
    assert bench.names() == []


async def test_concurrent_edits_of_one_file_are_all_kept(bench):
    path = bench.put("a", "".join(f"<{n}>" for n in range(10)))
    (bench.root / "link").symlink_to("a")
    await asyncio.gather(
        *(bench.another(f"r{n}")("edit_file", path=("a", "link")[n % 2], old=f"<{n}>", new=f"{n}") for n in range(10))
    )
    assert path.read_text() == "0123456789"
