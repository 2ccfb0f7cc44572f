"""Takes the credentials out of live calls, for the files in which the proxy records them."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path

from skeptic.core.dotted import Json
from skeptic.core.secrets import is_credential, is_secret_name
from skeptic.rig.traffic.guide import named_texts
from skeptic.targets.masking import Mask, looks_random

_WATCHED = 200  # secrets of earlier calls. Some change with every call, and each makes masking slower.

Pairs = Iterable[tuple[str, str]]


class Scrubber:
    def __init__(self) -> None:
        self._mask = _new_mask()
        self._met: dict[str, None] = {}  # secrets in the calls so far, oldest first

    def learn(self, given: Iterable[str], headers: Pairs, query: Pairs, bodies: list[Json]) -> None:
        """A secret is masked under any name: a refusal, for one, may repeat a password."""
        met = [value for name, value in headers if is_credential(name, value)]
        met += [value for name, value in query if _is_secret(name, value)]
        met += [text for name, text in named_texts(bodies) if _is_secret_field(name, text)]
        if len(self._met) > 2 * _WATCHED:
            self._mask, self._met = _new_mask(), dict.fromkeys(list(self._met)[-_WATCHED:])
        self._met |= dict.fromkeys(met)
        self._mask.learn([*given, *self._met])

    def text(self, text: str) -> str:
        return self._mask.text(text)

    def parameter(self, name: str, value: str) -> Json:
        return self._mask.value(value, _is_secret(name, value))

    def body(self, body: Json, served_by: str | None = None) -> Json:
        return _without_secrets(self._mask.value(body, served_by=served_by))


def _new_mask() -> Mask:
    with tempfile.TemporaryDirectory() as scratch:  # its key is thrown away, so no guess can be tested against a hash
        return Mask(Path(scratch))


def _is_secret(name: str, value: str) -> bool:
    is_grant = name in ("code", "sig", "sid") and looks_random(value)
    return is_grant or is_secret_name(name) or is_credential(name, value)


def _is_secret_field(name: str, text: str) -> bool:
    """Rows have many a `sort_key` and `session_type`, so in a body such a name needs a value to match."""
    if is_secret_name(name):
        return not (text.isdecimal() and name.lower().endswith("tokens"))
    return text.startswith("eyJ") or (looks_random(text) and is_credential(name, ""))


def _without_secrets(value: Json) -> Json:
    """A mask hides texts, but a secret may also be a number or an object."""
    if isinstance(value, dict):
        kept = {
            name: item for name, item in value.items() if isinstance(item, str | bool | None) or _is_plain(name, item)
        }
        return {name: _without_secrets(item) for name, item in kept.items()}
    return [_without_secrets(each) for each in value] if isinstance(value, list) else value


def _is_plain(name: str, item: Json) -> bool:
    is_count = isinstance(item, int) and name.lower().endswith("tokens")
    return is_count or not is_secret_name(name)
