"""Which addresses are private: this machine, its network, and all else that the internet cannot reach."""

import asyncio
import ipaddress
import re
import socket

from aioverlay.core.errors import InputError
from aioverlay.sources.urls import host_of

_CARRIES_IPV4 = [ipaddress.ip_network(prefix) for prefix in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]
_PRIVATE_ENDINGS = "localhost|localdomain|local|internal|intranet|private|corp|home|lan|arpa"
_INTERNET_NAME = re.compile(rf"(?:[\w-]+\.)+(?!(?:{_PRIVATE_ENDINGS})$)[a-z][a-z\d-]+")
_private_origins: set[str] = set()


def note_origin(host: str, *, private: bool) -> None:
    """Record where a page really came from."""
    (_private_origins.add if private else _private_origins.discard)(host)


def is_private_origin(host: str) -> bool:
    """Whether a page from this host is itself private. DNS is not asked: a public site controls its own answers."""
    try:
        return not is_public(host)
    except ValueError:
        return host == "localhost" or host in _private_origins


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if ip.version == 6 and any(ip in network for network in _CARRIES_IPV4):
        ip = ipaddress.IPv4Address(ip.packed[-4:])
    elif ip.version == 6 and ip.is_site_local:
        return False
    elif ip.version == 6 and ip.sixtofour:
        ip = ip.sixtofour
    return ip.is_global and not ip.is_multicast


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def public_addresses(host: str) -> list[str]:
    """The host's addresses, refused if any is private."""
    try:
        addresses = await resolve(host)
    except (OSError, UnicodeError):
        raise InputError(f"Cannot find {host}. Check the address and the network.") from None
    if not all(map(is_public, addresses)):
        raise _private(host)
    return addresses


async def check(url: str) -> None:
    """Refuses a private address that another program, such as the browser, is about to open."""
    from aioverlay.network import proxy_for

    await (check_for_proxy if proxy_for(url) else public_addresses)(host_of(url))


async def check_for_proxy(host: str) -> None:
    """Refuses a private host that a proxy would look up. Behind one, this machine may be unable to resolve any name."""
    try:
        public = all(map(is_public, await resolve(host)))
    except (OSError, UnicodeError):
        public = bool(_INTERNET_NAME.fullmatch(host.lower().rstrip(".")))
    if not public:
        raise _private(host)


def _private(host: str) -> InputError:
    return InputError(f"{host} is a private address, and a page may not lead there. Give it yourself to open it.")
