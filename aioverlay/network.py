"""How every connection of ours is made: with the system's certificates, and through the user's proxy."""

import ipaddress
import os
import ssl
import urllib.request
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from aioverlay.core.errors import InputError

_PROXY_SCHEMES = {"http": "http", "https": "https", "socks": "socks5h", "socks5": "socks5h", "socks5h": "socks5h"}


def http_options(url: str) -> dict[str, Any]:
    """Keyword arguments for an httpx2 client or transport that talks to this address's host."""
    return {"verify": certificates(), "proxy": proxy_for(url), "trust_env": False}


def websocket_options(url: str) -> dict[str, Any]:
    """Keyword arguments for `websockets.connect` to this address."""
    options: dict[str, Any] = {"proxy": (proxy := proxy_for(url))}
    if urlsplit(url).scheme == "wss":
        options["ssl"] = certificates()
    if proxy and proxy.startswith("https:"):
        options["proxy_ssl"] = certificates()
    return options


def certificates() -> ssl.SSLContext:
    """Trusts what the operating system trusts, or else what SSL_CERT_FILE or SSL_CERT_DIR names."""
    return _certificates(os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None)


@cache
def _certificates(file: str | None, folder: str | None) -> ssl.SSLContext:
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise InputError(
            f"Cannot read certificates from {file or folder}. Correct SSL_CERT_FILE, or unset it."
        ) from None


def proxy_for(url: str) -> str | None:
    """The proxy that the environment or the system sets for this address. This machine is always reached directly."""
    parts = urlsplit(url)
    host, secure = (parts.hostname or "").rstrip("."), parts.scheme in ("https", "wss")
    settings = urllib.request.getproxies()
    kind = next(filter(settings.get, (parts.scheme, "https" if secure else "http", "all", "socks")), None)
    if not kind or is_loopback(host) or _is_exempt(host, parts.port or (443 if secure else 80), settings.get("no")):
        return None
    scheme, _, rest = settings[kind].strip().rpartition("://")
    scheme = "socks" if kind == "socks" else scheme.lower() or "http"  # macOS spells its SOCKS proxy with http://.
    try:
        proxy = urlsplit(f"{_PROXY_SCHEMES[scheme]}://{rest}")
        if proxy.hostname and proxy.port != 0:
            default_port = ":1080" if proxy.port is None and scheme.startswith("socks") else ""
            return f"{proxy.scheme}://{proxy.netloc}{default_port}"
    except (KeyError, ValueError):
        pass
    raise InputError(
        f"{kind.upper()}_PROXY must be an http://, https:// or socks5:// address. Correct it, or unset it."
    )


def failure(url: str, error: Exception) -> str:
    """Why a connection to this address failed, and what to check. It ends a sentence that the caller begins."""
    cause = str(error).rstrip(".") or "the connection broke"
    if "certificate" in cause.lower():
        return f"{cause}. To trust a private authority, add it to the system's certificates or set SSL_CERT_FILE."
    if proxy := proxy_for(url):
        return f"{cause}. Check the address, and the proxy at {urlsplit(proxy).netloc.rpartition('@')[2]}."
    return f"{cause}. Check the address and the network."


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_exempt(host: str, port: int, no_proxy: str | None) -> bool:
    """NO_PROXY lists domains, addresses and networks, each perhaps with a port. Without it, the system is asked."""
    if no_proxy is None:
        return bool(urllib.request.proxy_bypass(host))
    for entry in no_proxy.lower().replace(",", " ").split():
        name = entry.removesuffix(f":{port}").strip("[]")
        try:
            exempt = ipaddress.ip_address(host) in ipaddress.ip_network(name, strict=False)
        except ValueError:
            exempt = name == "*" or f".{host}".endswith("." + name.lstrip("*.").rstrip("."))
        if exempt:
            return True
    return False
