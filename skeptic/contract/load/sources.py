"""The text of a file or a URL, within limits."""

from __future__ import annotations

import codecs
import gzip
import io
import time
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from skeptic.contract.load.network import is_loopback, tls
from skeptic.core.errors import InputError, TargetError

if TYPE_CHECKING:
    import httpx

MOST_BYTES = 64 * 2**20
MOST_SECONDS = 30.0
MOST_REDIRECTS = 5


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def origin_of(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None


def shown(source: str) -> str:
    """A source without the parts of a URL that may hold credentials."""
    if not is_url(source):
        return source
    scheme, _, rest = source.partition("?")[0].partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return _decode(file.read(MOST_BYTES + 1), str(path))
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"Cannot read {path}: {reason}. Give the path of a file.") from None


def download(url: str, headers: Mapping[str, str], trusted: str, *, leave_origin: bool = True) -> tuple[str, str]:
    """The text and the URL that it came from. Headers go to the trusted origin alone."""
    import httpx

    deadline = time.monotonic() + MOST_SECONDS
    start = origin_of(url)
    try:
        for _ in range(MOST_REDIRECTS + 1):
            sent = httpx.Headers(headers if origin_of(url) == origin_of(trusted) == start else {})
            sent["accept-encoding"] = "gzip"
            verify, remote = tls(url.lower().startswith("https:")), not is_loopback(url)
            with httpx.stream(
                "GET", url, headers=sent, timeout=MOST_SECONDS / 2, verify=verify, trust_env=remote
            ) as response:
                if not response.has_redirect_location:
                    return _decode(_body(response, shown(url), deadline), shown(url)), url
                url = urljoin(url, response.headers["location"])
            if not is_url(url) or not (leave_origin or origin_of(url) == start):
                raise InputError(f"A redirect to {shown(url)} is not followed. Download the files yourself.")
    except (httpx.InvalidURL, httpx.LocalProtocolError, ValueError):
        raise InputError(f"Cannot ask for {shown(url)}. Check the URL and the headers for stray characters.") from None
    except httpx.HTTPError as error:
        raise TargetError(f"Cannot fetch {shown(url)} ({type(error).__name__}). Is the server running?") from None
    raise InputError(f"{shown(url)} redirects more than {MOST_REDIRECTS} times. Give the final URL, or a file.")


def _body(response: httpx.Response, name: str, deadline: float) -> bytes:
    status = response.status_code
    if status in (401, 403):
        raise TargetError(f"{name} answered {status}. Give credentials with -H, or download the description.")
    if not response.is_success:
        fault = TargetError if status >= 500 or status == 429 else InputError
        raise fault(f"{name} answered {status}. Give the URL of the description, often /openapi.json.")
    body = bytearray()
    for chunk in response.iter_raw():  # still packed, so that unpacking stays within the limit
        body += chunk
        if len(body) > MOST_BYTES:
            break
        if time.monotonic() > deadline:
            raise TargetError(f"{name} was still sending after {MOST_SECONDS:g} s. Download it, and give the file.")
    return bytes(body)


def _decode(data: bytes, name: str) -> str:
    for _ in range(2):  # a packed file may be packed again in transit
        if data.startswith(b"\x1f\x8b") and len(data) <= MOST_BYTES:
            try:
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
            except (OSError, EOFError, zlib.error):
                raise InputError(f"{name} is a damaged gzip file. Download it again.") from None
    if len(data) > MOST_BYTES:
        raise InputError(f"{name} holds more than the limit of {MOST_BYTES // 2**20} MB. Give a smaller file.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{name} is not text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
