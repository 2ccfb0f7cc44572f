"""Where the credentials are in a server's command, its URL and its variables.

Where a key is usual (in a URL's path, after a short flag), whatever is not plainly something else is taken for one.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from skeptic.core.secrets import is_credential, is_secret_name
from skeptic.targets.masking import looks_random

_Span = tuple[int, int, str]

_URL = re.compile(
    r"(?P<scheme>\w+)://(?:(?P<user>[^\s/:@]*)(?::(?!\d+[/?])(?P<password>[^\s\"]*))?@)?"
    r"(?P<host>[^\s/?#;\"']*)(?P<path>[^\s?#;\"']*)(?P<query>[?#][^\s\"']*)?"
)
_LOGIN = re.compile(r"(?:^|(?<=[=\s])|(?<=thin:))\w[\w.-]*(?::(?!//)(\S+)@(?!sha256:)|/([^\s/]+)@(?=[\w./-]+[:/]))")
_VALUE = r"""(?:"([^"]+)"|'([^']+)'|\{([^{}"]+)\}|((?:(?i:bearer|basic|token) )?[^\s;"']+))"""
_PAIR = re.compile(rf"""(?<![\w.-])(?=([\w.-]+)["']?\s*(?:=|:(?!//))\s*{_VALUE})""")
_FLAG_IN_SCRIPT = re.compile(rf"(?<!\S)(?=(--?\w[\w-]*)\s+{_VALUE})")
_WHOLE_PAIR = re.compile(r"([\w.-]+)(?:=|: ?(?!//))(.+)", re.DOTALL)
_PLAIN = re.compile(r"(?=.{,24}$)(?:[A-Z]?[a-z]{1,14}\d?|[A-Z]{1,6}|\d{1,5})?(?:[-_.,](?:[a-z]{1,14}\d?|\d{1,4}))*")
_WORDS = re.compile(r"[~./]*(?:(?:[A-Z]?[a-z]{1,16}|[A-Z]{1,12})\d{,4}(?:[-_.,:/@ +]+|$)|\d{1,8}(?:[-_.,:/ ]+|$))+")
_SETTING = re.compile(r"(?i)\d{1,5}|[\d.]+\.\d+(:\d+)?|true|false|yes|no|on|off|none|stdio|https?|localhost(:\d+)?")
_ABOUT_A_SECRET = re.compile(
    r"(?i)^(old)?pwd$|^no[-_]|keyboard|keyword|keyspace|max[-_]?tokens"
    r"|[-_](file|path|dir|url|uri|endpoint|mode|type|method|name|user|username|prefix|header|ttl|timeout|scopes?)$"
)
_SHORT_FOR_SECRET = re.compile(r"(?i)(^|[-_])(pw|pat|pin|sig|bearer)$")
_SECRET_LETTERS = "akpstwx"  # auth, key, password, secret, token, and what the database clients use
_LAUNCHER_LETTERS = "imqy"  # a module, a package or an image follows


@dataclass(frozen=True)
class Secret:
    word: int
    start: int
    end: int
    value: str
    place: str  # tells the user which one is meant, and repeats no value


def in_words(words: Sequence[str]) -> list[Secret]:
    found: list[Secret] = []
    for number, word in enumerate(words):
        spans = sorted(_in_word(words[number - 1] if number else "", word), key=lambda span: (span[0], -span[1]))
        reached = 0
        for start, end, what in spans:
            if reached <= start < end:
                place = f"{what} in argument {number} of its command" if number else f"{what} in its address"
                found.append(Secret(number, start, end, word[start:end], place))
                reached = end
    return found


def guesses(words: Sequence[str]) -> set[str]:
    """Plain words that only their place suggests. They may as well name a project, and stand in its paths."""
    return {
        each.value
        for each in in_words(words)
        if re.match(r"the value (after|of) -\w |part ", each.place) and re.fullmatch(r"[A-Za-z][a-z_.-]+", each.value)
    }


def in_variables(given: Mapping[str, str], inherited: Mapping[str, str]) -> Iterator[str]:
    """One that was set for the server is more likely to be a key than one of the many that it inherits."""
    for name, value in given.items():
        is_odd = len(value) >= 8 and not re.search(r"://|[\s=]", value) and not _WORDS.fullmatch(value)
        if _is_named(name, value) or (is_odd and not _is_path(value) and not _ABOUT_A_SECRET.search(name)):
            yield value
        elif not _is_path(value):
            yield from (value[start:end] for start, end, _ in _in_text(value))
    for name, value in inherited.items():
        if is_secret_name(name) or (name.upper().endswith(("_KEY", "_PAT")) and looks_random(value)):
            yield from [value] * (len(value) >= 8 and _is_named(name, value))
        else:
            yield from (url["password"] for url in _URL.finditer(value) if url["password"] not in (None, url["user"]))


def _in_word(before: str, word: str) -> Iterator[_Span]:
    if re.fullmatch(r"--?\w[\w-]*", before) and not word.startswith("--") and _follows(before, word):
        yield 0, len(word), f"the value after {before}" if _PLAIN.fullmatch(before.lstrip("-")) else "the value"
    elif (joined := re.fullmatch(r"(-[A-Za-z])(=?)(.{4,})", word)) and _is_joined(*joined.groups()):
        yield *joined.span(3), f"the value of {joined[1]}"
    elif (pair := _WHOLE_PAIR.fullmatch(word)) and _is_named(*pair.groups()) and not re.search(r"[; ]\w+=", word):
        yield *pair.span(2), f"the value of {pair[1]}"
    elif not _is_path(word.partition("=")[2] or word) or " -" in word:
        yield from _in_text(word)


def _is_joined(flag: str, equals: str, value: str) -> bool:
    """`-pSECRET`, and not a long name behind one dash, such as `-transport`, `-port=80` or `-Xmx512m`."""
    is_name = re.fullmatch(r"[a-z-]+|[\w.-]+=[^=].*", value) or flag == "-X"
    return bool(equals or not is_name) and _follows(flag, value)


def _follows(flag: str, value: str) -> bool:
    """Whether the whole of a flag's value is a credential. A short flag does not say what it takes."""
    name = flag.lstrip("-")
    if len(name) > 1:
        return not re.fullmatch(r"-\w", value) and _is_named(name, value)
    is_compound = re.search(r"://|: |^[\w.-]+=[^=]|^\{|^-\w$| -", value)  # its parts are judged
    is_variable = name == "e" and re.fullmatch(r"[A-Z_]+", value)
    if is_compound or is_variable or name in _LAUNCHER_LETTERS or _SETTING.fullmatch(value) or _is_path(value):
        return False
    if re.fullmatch(r"@[\w.-]+/[\w.@-]+|\d+:\d+|[\w-]+:/[\w/.:-]*", value):  # a package, two ports, a volume
        return False
    return name.lower() in _SECRET_LETTERS or not all(map(_PLAIN.fullmatch, re.split(r"[./]", value)))


def _in_text(text: str) -> Iterator[_Span]:
    """In URLs, connection strings, JSON and scripts, and anything that has the form of a key."""
    rest = text
    for url in _URL.finditer(text):
        yield from _in_url(url)
        rest = rest[: url.start()] + "/" * len(url[0]) + rest[url.end() :]
    for login in _LOGIN.finditer(rest):
        yield *login.span(login.lastindex or 0), "the password"
    for pattern, is_secret in ((_PAIR, _is_named), (_FLAG_IN_SCRIPT, _follows)):
        for pair in pattern.finditer(rest):
            start, end = pair.span(pair.lastindex or 0)
            name = "password" if pair[1].lower() == "pwd" and ";" in rest else pair[1]
            if rest[start:end].strip("/") and is_secret(name, text[start:end]):
                yield start, end, f"the value of {pair[1]}"
    for run in re.finditer(r"(?<![\w+])\w[\w+-]{15,}(?:\.[\w-]{16,})*=*", rest):
        if looks_random(run[0].rstrip("=")) and not rest[: run.start()].endswith("sha256:"):
            yield *run.span(), "the key"


def _in_url(url: re.Match[str]) -> Iterator[_Span]:
    is_web = url["scheme"].lower() in ("http", "https", "ws", "wss")
    if url["password"]:
        yield *url.span("password"), "the password"
    # Some services take the key as the user name, with no password or a dummy.
    if url["user"] and (looks_random(url["user"]) or (is_web and len(url["password"] or "") < 2)):
        yield *url.span("user"), "the user name"
    for label in re.finditer(r"[\w-]+", url["host"]):
        if len(label[0]) >= 32 and looks_random(label[0]):
            yield url.start("host") + label.start(), url.start("host") + label.end(), "the key in the host's name"
    before = ""
    for number, part in enumerate(re.finditer(r"[^/]+", url["path"] if is_web else ""), 1):
        is_announced = re.fullmatch(r"(?i)(api[-_]?)?(key|token|secret)s?|[ks]", before) and part[0] != "mcp"
        if is_announced or not _PLAIN.fullmatch(part[0]):
            yield url.start("path") + part.start(), url.start("path") + part.end(), f"part {number} of the path"
        before = part[0]
    for pair in re.finditer(r"[?&#](?:([^=&#]*)=)?([^&#]+)", url["query"] or ""):
        name, value = unquote(pair[1] or ""), unquote(pair[2])
        is_odd = is_web and not all(map(_PLAIN.fullmatch, re.split("[,=]", value)))
        if is_odd or _is_named("password" if name.lower() == "pwd" else name, value):
            what = f"the value of {name}" if name else "the query"
            yield url.start("query") + pair.start(2), url.start("query") + pair.end(2), what


def _is_named(name: str, value: str) -> bool:
    """Whether a value is a credential by its name, and not a setting about one, such as the file that holds it."""
    name = name.lstrip("-")
    if _is_path(value) or (_SETTING.fullmatch(value) and not (value.isdigit() and re.search("(?i)pass|pin$", name))):
        return False
    if _ABOUT_A_SECRET.search(name):
        return name in ("Pwd", "pwd") and value[:1] != "/"
    return is_secret_name(name) or is_credential(name, value) or _SHORT_FOR_SECRET.search(name) is not None


def _is_path(value: str) -> bool:
    """A key in base64 may begin with a slash too, so the place must exist."""
    first = os.path.expanduser(value.partition(os.pathsep)[0])
    if not (os.path.isabs(first) or first.startswith(".") or (re.search(r"[./]", first) and "://" not in value)):
        return False
    if os.path.exists(first):
        return True
    top = re.match(r"(\.\.?|/[^/]+)(?=/)", first)
    return top is not None and os.path.isdir(top[0])
