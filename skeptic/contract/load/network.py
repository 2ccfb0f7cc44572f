"""Whom a connection trusts, and whether it goes through a proxy. The same for descriptions, targets and models."""

from __future__ import annotations

import ipaddress
import ssl
from functools import cache
from urllib.parse import urlsplit

from skeptic.core.errors import InputError


def is_loopback(url: str) -> bool:
    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@cache
def tls(needed: bool) -> ssl.SSLContext:
    """The system's certificates, as the MCP SDK finds them, unless SSL_CERT_FILE or SSL_CERT_DIR names others."""
    if not needed:  # loading certificates is slow, so plain HTTP gets a context that trusts nobody
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise InputError("The certificates cannot be loaded. Check SSL_CERT_FILE and SSL_CERT_DIR.") from None
