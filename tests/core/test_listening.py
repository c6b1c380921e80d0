import pytest

from halfpi_core.listening import split_address


@pytest.mark.parametrize(
    ("address", "host"),
    [("0.0.0.0:80", "0.0.0.0"), (" nas.local:80 ", "nas.local"), ("[::1]:80", "::1"), (":::80", "::")],
)
def test_an_address_is_a_host_and_a_port(address, host):
    assert split_address(address, 15708) == (host, 80)


@pytest.mark.parametrize(
    "address", ["::1", "fd00::5", "[::1]", "[]:80", "0.0.0.0 :80", "nas:80:80", ":80", "ws://a:80"]
)
def test_anything_else_is_refused_with_an_example(address):
    with pytest.raises(ValueError, match=r"HOST:PORT, such as 127\.0\.0\.1:15708"):
        split_address(address, 15708)
