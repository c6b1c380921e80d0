import base64
import inspect
import itertools
import random
import ssl
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halfpi_hand.masking import rules
from halfpi_hand.masking.stream import Masker, mask_text

MASK = "[M]"
KNOWN = ["correct horse battery", "battery staple", "abababab", "пароль-2024"]
chance = random.Random(7)


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(chance.choices(alphabet, k=length))


TOKENS = [
    "sk-ant-api03-" + noise(95),
    "sk-proj-" + noise(60) + "_" + noise(60),
    "sk-" + noise(32, "0123456789abcdef"),
    "sk-or-v1-" + noise(64, "0123456789abcdef"),
    "sk_live_" + noise(24),
    "AIza" + noise(35),
    "ghp_" + noise(36),
    "github_pat_" + noise(22) + "_" + noise(59),
    "glpat-" + noise(20),
    "hf_" + noise(34),
    "npm_" + noise(36),
    "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "xoxb-" + noise(12, string.digits) + "-" + noise(24),
    f"eyJ{noise(33)}.eyJ{noise(90)}.{noise(43)}",
    "halfpi1_" + noise(140, string.ascii_lowercase + "234567"),
]
BODY = base64.encodebytes(chance.randbytes(301)).decode().splitlines()
KEY = ["-----BEGIN RSA PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----"]


def masked(text):
    return mask_text(text, KNOWN, MASK)


@pytest.mark.parametrize("around", ["{}", "KEY={}\n", '"{}",', "a\\n{}.", "\x1b[01;31m\x1b[K{}\x1b[m", "密钥{}。"])
def test_tokens_and_known_values_are_masked_wherever_they_stand(around):
    for secret in [*TOKENS, *KNOWN]:
        assert masked(around.format(secret)) == around.format(MASK), secret


def test_secrets_that_overlap_leave_nothing_between_them():
    assert masked("a correct horse battery staple.") == f"a {MASK}."


def test_an_aws_secret_is_known_by_its_label():
    assert masked(f"aws_secret_access_key = {noise(38)}/+\n") == f"aws_secret_access_key = {MASK}\n"


@pytest.mark.parametrize("line", ["{}\n", "{}\r\n", "{}\\n", '    "{}\\n" +\n', "keys/id_rsa:12:{}\n", "-{}\n"])
def test_a_private_keys_body_is_masked_however_it_is_laid_out(line):
    after = "ThisIsOrdinaryTextAfterTheKey"
    expected = [KEY[0], *[MASK] * len(BODY), KEY[-1]]
    assert masked("".join(map(line.format, KEY * 2)) + after) == "".join(map(line.format, expected * 2)) + after


@pytest.mark.parametrize(
    "text",
    [
        '<div class="sk-toggleable__label-arrow sk-estimator-id-12345678">',
        "sk-ecdsa-sha2-nistp256@openssh.com task-1234567890abcdefABCDEF1234567890 ghost_of_a_function_name",
        "hf_hub_download_with_a_very_long_descriptive_name npm_config_registry ASIAPACIFICREGIONONE",
        'if line == "-----BEGIN RSA PRIVATE KEY-----":\n    return ParseThePrivateKeyFromThisVeryLongNamedFunction(x)',
        "\n".join(["-----BEGIN CERTIFICATE-----", *BODY, "-----END CERTIFICATE-----"]),
        inspect.getsource(ssl),
        inspect.getsource(rules),
        "a lone surrogate \udc80",
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_ordinary_text_is_left_alone(text):
    assert masked(text) == text


@pytest.mark.parametrize("line", ["Continue? [y/N] ", "Downloading... 42%", "collected 12 items", "....", "ghost"])
def test_an_ordinary_partial_line_is_not_held_back(line):
    assert Masker(KNOWN, MASK).feed(line.encode()) == line.encode()


def test_what_is_held_back_is_bounded():
    masker, chunk = Masker(KNOWN, MASK), b"-" * 4096
    released = len(masker.feed(b"sk-")) + sum(len(masker.feed(chunk)) for _ in range(64))
    assert released == 3 + 64 * len(chunk)


PARTS = [*TOKENS, *KNOWN, *KEY, "\n".join(KEY), "sk-", "gh", "ab", " ", "\n", "\\n", "\\", "x", "=", "END", " " * 190]
parts = st.sampled_from(PARTS)
texts = st.lists(parts | st.builds(lambda part, end: part[:end], parts, st.integers(1, 30)), max_size=12)


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(texts, st.lists(st.integers(1, 90), min_size=1, max_size=6))
def test_any_chunking_gives_the_same_result(pieces, sizes):
    data, masker, released = "".join(pieces).encode(), Masker(KNOWN, MASK), b""
    for size in itertools.cycle(sizes):
        chunk, data = data[:size], data[size:]
        released += masker.feed(chunk, final=not chunk)
        if not chunk:
            break
    assert released.decode() == masked("".join(pieces))
