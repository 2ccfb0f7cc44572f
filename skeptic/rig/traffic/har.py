"""The entries of a HAR file, read one at a time."""

from __future__ import annotations

import base64
import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from urllib.parse import parse_qsl

import ijson

from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError

MOST_BYTES = 2**30
MOST_ENTRY_BYTES = 32 * 2**20
DEEPEST = 200
_LONGEST_BODY = 2**20  # characters; a longer one is passed over
_HOW = "Export it again from the browser's network panel, or make one with `skeptic serve --record`."


@dataclass(frozen=True)
class Entry:
    method: str
    url: str
    status: int
    raw: dict[str, Json]

    @property
    def headers(self) -> list[tuple[str, str]]:
        """Of the request and the reply, with each cookie as one more."""
        named = [pair for side in ("request", "response") for pair in self._pairs(f"{side}.headers")]
        cookies = [value for side in ("request", "response") for _, value in self._pairs(f"{side}.cookies")]
        return named + [("cookie", each) for each in cookies]

    @property
    def sent(self) -> Json:
        text = dotted.get(self.raw, "request.postData.text")
        if "urlencoded" in str(dotted.get(self.raw, "request.postData.mimeType")) and isinstance(text, str) and text:
            return dict(parse_qsl(text[:_LONGEST_BODY]))
        return _parsed(text) if text else dict(self._pairs("request.postData.params")) or ABSENT

    @property
    def reply(self) -> Json:
        is_encoded = dotted.get(self.raw, "response.content.encoding") == "base64"
        return _parsed(dotted.get(self.raw, "response.content.text"), is_encoded=is_encoded)

    def _pairs(self, path: str) -> list[tuple[str, str]]:
        listed = dotted.get(self.raw, path)
        listed = listed if isinstance(listed, list) else []
        pairs = ((dotted.get(each, "name"), dotted.get(each, "value")) for each in listed)
        return [(name, value) for name, value in pairs if isinstance(name, str) and isinstance(value, str)]


def _parsed(text: Json, *, is_encoded: bool = False) -> Json:
    if not isinstance(text, str) or len(text) > _LONGEST_BODY:
        return ABSENT
    try:
        return json.loads(base64.b64decode(text) if is_encoded else text)
    except (ValueError, RecursionError):
        return ABSENT


def _status(value: Json) -> int:
    """Scripts that write HAR files also spell it as text. 0 is the format's own word for no answer."""
    found = re.fullmatch(r"([1-5][0-9]{2})(\.0+)?", str(value))
    return int(found[1]) if found else 0


def entries(path: Path) -> Iterator[Entry]:
    """No message repeats the file's text, which holds credentials."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over the limit of {MOST_BYTES // 2**30} GB. Record a shorter session.")
        with path.open("rb") as file:
            for raw in _Stream(file, path).entries():
                method, url, status = (
                    dotted.get(raw, at) for at in ("request.method", "request.url", "response.status")
                )
                if isinstance(method, str) and isinstance(url, str):
                    yield Entry(method.upper(), url, _status(status), raw)
    except OSError as error:
        raise InputError(f"Cannot read the traffic in {path}: {error.strerror}. Give --traffic a HAR file.") from None
    except (ijson.JSONError, ValueError, ArithmeticError):
        raise InputError(f"{path} is not a HAR file: it is cut short, or is not JSON in UTF-8. {_HOW}") from None


class _Stream:
    def __init__(self, file: BufferedReader, path: Path) -> None:
        self._file, self._path = file, path
        self._held = 0  # bytes read since the last entry ended
        if file.peek(3).startswith(codecs.BOM_UTF8):
            file.read(3)

    def read(self, size: int) -> bytes:
        if self._held > MOST_ENTRY_BYTES:
            raise InputError(
                f"An entry of {self._path} is over the limit of {MOST_ENTRY_BYTES // 2**20} MB. "
                "Filter the network panel to the API's calls, and export it again."
            )
        self._held += size
        return self._file.read(size)

    def entries(self) -> Iterator[Json]:
        place: list[str | None] = []  # the member that is open at each depth; None in a list
        builder, has_entries = None, False
        for event, value in ijson.basic_parse(self, buf_size=2**18):
            if event == "start_map" and place == ["log", "entries", None]:
                builder = ijson.ObjectBuilder()
            if builder:
                builder.event(event, value)
            if event == "map_key":
                place[-1] = value
            elif event in ("start_map", "start_array"):
                has_entries |= event == "start_array" and place == ["log", "entries"]
                place.append(None)
                if len(place) > DEEPEST:
                    raise InputError(f"{self._path} is nested over the limit of {DEEPEST} deep. {_HOW}")
            elif event in ("end_map", "end_array"):
                place.pop()
                if builder and len(place) == 3:
                    yield builder.value
                    builder, self._held = None, 0
        if not has_entries:
            raise InputError(f"{self._path} is not a HAR file: it has no list at log.entries. {_HOW}")
