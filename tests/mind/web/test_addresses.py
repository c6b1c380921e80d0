from ipaddress import ip_address

import pytest

from halfpi_core.fetching._addresses import Guard, is_public

NOT_PUBLIC = """
0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.255.254 168.63.129.16 169.254.169.254 172.16.0.1
172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 224.0.0.1 239.255.255.250 240.0.0.1
255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:8.8.8.8 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1 100::1
2001::1 2001:db8::1 2002:7f00:1:: 3fff::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 ff0e::1
"""


def test_only_ordinary_internet_addresses_are_public():
    assert [text for text in NOT_PUBLIC.split() if is_public(ip_address(text))] == []
    assert all(is_public(ip_address(text)) for text in ("8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1111"))


@pytest.mark.parametrize(
    ("host", "address", "permitted"),
    [
        ("nas.lan.", "10.0.0.5", True),
        ("a.nas.lan", "10.0.0.5", False),
        ("other", "192.168.1.77", True),
        ("other", "192.168.2.1", False),
        ("other", "::ffff:192.168.1.77", False),
        ("::1", "::1", True),
    ],
)
def test_an_exception_covers_what_it_names_and_no_more(host, address, permitted):
    assert Guard(["NAS.lan", "192.168.1.0/24", "::1"]).permits(host, ip_address(address)) is permitted
