"""How a call is spelt in HTTP."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from skeptic.contract.dotted import ABSENT, Json
from skeptic.contract.model import Operation

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_SEPARATORS = {"comma": ",", "space": "%20", "pipe": "%7C"}
_PATH_SAFE = "/:@!$&'()*+,;=%"


def escape(text: str) -> str:
    return quote(text, safe="", errors="surrogatepass")


def scalar(value: Json) -> str:
    return value if isinstance(value, str) else _json(value)


def fill_path(template: str, values: Mapping[str, Json]) -> str:
    """Each value becomes at most one segment, so that a call cannot slide to another path."""

    def segment(found: re.Match[str]) -> str:
        value = values.get(found[1])
        items = value if isinstance(value, list) else [] if value in (None, ABSENT) else [value]
        text = ",".join(map(scalar, items))
        # Some servers decode %2F before they resolve dots.
        if not text.strip("/") or _has_dots(text):
            raise ValueError(f"The path parameter {found[1]} of {template} is missing, empty or made of dots.")
        return escape(text)

    path = _PLACEHOLDER.sub(segment, template.partition("#")[0])
    return path if path.startswith("/") else f"/{path}"


def fits(path: str, prefix: str, template: str) -> bool:
    """Whether a percent-encoded path is the template, under the prefix, with some values in it."""
    literals = _PLACEHOLDER.split(re.split("[?#]", template)[0].rstrip("/"))[::2]
    pattern = "[^/]+".join(re.escape(quote(literal, safe=_PATH_SAFE)) for literal in literals)
    return re.fullmatch(f"{re.escape(prefix)}{pattern}/?", path) is not None and not _has_dots(unquote(path))


def query_pairs(operation: Operation, query: Mapping[str, Json]) -> Iterator[str]:
    """Encoded `name=value` pairs. A parameter that is not declared takes the default style."""
    styles = {parameter.name: parameter.style for parameter in operation.located("query")} if query else {}
    for name, value in query.items():
        if value is ABSENT:
            continue
        style = styles.get(name, "repeat")
        if style == "json":
            # A string is taken as JSON text already, so that a malformed filter can be sent too.
            yield f"{escape(name)}={escape(scalar(value))}"
        elif isinstance(value, list | tuple) and style in _SEPARATORS:
            yield f"{escape(name)}={_SEPARATORS[style].join(escape(scalar(item)) for item in value)}"
        elif style == "deep" or not isinstance(value, dict):
            for key, text in _fields(name, value, deep=style == "deep"):
                yield f"{escape(key)}={escape(text)}"
        else:
            yield f"{escape(name)}={escape(_json(value))}"


def encode_body(operation: Operation, body: Json) -> tuple[str, bytes] | None:
    """The content type and the content."""
    if body is ABSENT:
        return None
    declared = operation.body.media_type if operation.body else "application/json"
    kind = declared.partition(";")[0].strip().lower()
    if kind == "application/x-www-form-urlencoded" and isinstance(body, dict):
        return declared, "&".join(f"{escape(name)}={escape(text)}" for name, text in _form(body)).encode()
    if kind == "multipart/form-data" and isinstance(body, dict):
        return _multipart(body)
    if "*" in kind:
        return "application/json", _json(body).encode()
    if "json" not in kind and isinstance(body, str):
        return declared, body.encode("utf-8", "surrogatepass")
    return declared if "json" in kind else "application/json", _json(body).encode()


def _json(value: Json) -> str:
    return json.dumps(value, separators=(",", ":"))


def _has_dots(text: str) -> bool:
    return "." in text and any(part in (".", "..") for part in re.split(r"[/\\]", text))


def _form(body: dict[str, Json]) -> Iterator[tuple[str, str]]:
    for name, value in body.items():
        yield from _fields(name, value, deep=False)


def _fields(name: str, value: Json, *, deep: bool) -> Iterator[tuple[str, str]]:
    """Objects nest with brackets. A plain list repeats its name; a nested one is indexed."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(f"{name}[{key}]", item, deep=True)
    elif isinstance(value, list | tuple):
        indexed = deep or any(isinstance(item, dict | list) for item in value)
        for index, item in enumerate(value):
            yield from _fields(f"{name}[{index}]" if indexed else name, item, deep=deep)
    else:
        yield name, "" if value is None else scalar(value)


def _multipart(body: dict[str, Json]) -> tuple[str, bytes]:
    boundary = hashlib.sha256(_json(body).encode()).hexdigest()[:32]  # no content can hold its own hash
    parts = [
        f'--{boundary}\r\nContent-Disposition: form-data; name="{quote(name, safe="[] ", errors="replace")}"\r\n\r\n'
        f"{text}\r\n"
        for name, text in _form(body)
    ]
    content = "".join([*parts, f"--{boundary}--\r\n"]).encode("utf-8", "surrogatepass")
    return f"multipart/form-data; boundary={boundary}", content
