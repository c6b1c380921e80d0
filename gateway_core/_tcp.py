"""Connecting to a host's addresses side by side, so that broken IPv6 does not hide IPv4.

asyncio has an option for that, but when it is cancelled it can leave a connected socket to the garbage collector.
"""

import asyncio
import socket
from ipaddress import ip_address
from itertools import chain, zip_longest
from typing import Any

from gateway_core._limits import NEXT_ADDRESS_S

_Address = tuple[socket.AddressFamily, Any]


async def connect_tcp(host: str, port: int) -> socket.socket:
    """The first connection that is made. Raises OSError. Cancelling leaves nothing open."""
    return await _race(await _addresses(host, port))


async def answering_address(host: str, port: int) -> tuple[str, int]:
    """For a library that must connect by itself. Only a host with several addresses is dialled to find out."""
    if len(addresses := await _addresses(host, port)) == 1:
        return host, port
    with await _race(addresses) as trial:
        address, port, *_ = trial.getpeername()
    return address, port


async def _race(waiting: list[_Address]) -> socket.socket:
    if len(waiting) == 1:
        return await _connect(*waiting[0])
    attempts: list[asyncio.Task[socket.socket]] = []
    winner = None
    try:
        while not (connected := _connected(attempts)):
            if waiting:
                attempts.append(asyncio.create_task(_connect(*waiting.pop(0)), name="connect"))
            if not (running := [attempt for attempt in attempts if not attempt.done()]):
                refused = (each for each in attempts if isinstance(each.exception(), ConnectionRefusedError))
                return next(refused, attempts[0]).result()  # which raises; a refusal says more than a missing route
            await asyncio.wait(running, timeout=NEXT_ADDRESS_S if waiting else None, return_when="FIRST_COMPLETED")
        return (winner := connected[0])
    finally:
        for attempt in attempts:
            attempt.cancel()  # not awaited, since a cancellation here would lose the winner
        for loser in _connected(attempts):
            if loser is not winner:
                loser.close()


def _connected(attempts: list[asyncio.Task[socket.socket]]) -> list[socket.socket]:
    return [each.result() for each in attempts if each.done() and not each.cancelled() and not each.exception()]


async def _addresses(host: str, port: int) -> list[_Address]:
    """The families take turns."""
    try:
        if "%" not in host:  # only the resolver knows an interface's number
            return [(socket.AF_INET6 if ip_address(host).version == 6 else socket.AF_INET, (host, port))]
    except ValueError:
        pass
    families: dict[int, list[_Address]] = {}
    for family, *_, address in await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM):
        families.setdefault(family, []).append((family, address))
    if not families:
        raise socket.gaierror(socket.EAI_NONAME, "the name has no address")
    return list(filter(None, chain(*zip_longest(*families.values()))))


async def _connect(family: socket.AddressFamily, address: Any) -> socket.socket:
    connection = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)  # by which asyncio sets TCP_NODELAY
    try:
        connection.setblocking(False)
        await asyncio.get_running_loop().sock_connect(connection, address)
    except BaseException:
        connection.close()
        raise
    return connection
