"""How a call is spelt in HTTP, by OpenAPI's table of styles."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from urllib.parse import quote, unquote

import httpx

from skeptic.contract.operations import Operation, Parameter
from skeptic.core.dotted import ABSENT, Json
from skeptic.guards import digits

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_SEPARATORS = {"comma": ",", "space": " ", "tab": "\t", "pipe": "|"}
_PATH_SAFE = "/:@!$&'()*+,;=%"
_QUERY_SAFE = "/:@!$'()*,;=?%"  # the reserved characters, less those that would end or change the value: & + # [ ]
_COOKIE_SAFE = "!#$%&'()*+,/:<=>?@[]^`{|}"  # few servers decode a cookie, so only what cannot stand in one is encoded


def escape(text: str) -> str:
    return quote(text, safe="", errors="surrogatepass")


def scalar(value: Json) -> str:
    return value if isinstance(value, str) else _json(value)


def fill_path(template: str, values: Mapping[str, Json], parameters: Sequence[Parameter] = ()) -> str:
    """Each value becomes at most one segment, so that a call cannot slide to another path."""

    def segment(found: re.Match[str]) -> str:
        value = values.get(found[1])
        text = "" if value in (None, ABSENT) else ",".join(map(scalar, _flat(value)))
        # Some servers decode %2F before they resolve dots.
        if not text.strip("/") or _has_dots(text):
            raise ValueError(f"The path parameter {found[1]} of {template} is missing, empty or made of dots.")
        declared = next((each for each in parameters if (each.name, each.location) == (found[1], "path")), None)
        spelt = _segment(declared, value)
        if _has_dots(unquote(spelt)):
            raise ValueError(f"The path parameter {found[1]} of {template} would be written as dots.")
        return spelt

    path = _PLACEHOLDER.sub(segment, template.partition("#")[0])
    return path if path.startswith("/") else f"/{path}"


def fits(path: str, prefix: str, template: str) -> bool:
    """Whether a percent-encoded path is the template, under the prefix, with some values in it."""
    literals = _PLACEHOLDER.split(re.split("[?#]", template)[0].rstrip("/"))[::2]
    pattern = "[^/]+".join(re.escape(quote(literal, safe=_PATH_SAFE)) for literal in literals)
    return re.fullmatch(f"{re.escape(prefix)}{pattern}/?", path) is not None and not _has_dots(unquote(path))


def query_pairs(operation: Operation, query: Mapping[str, Json]) -> Iterator[str]:
    """Encoded `name=value` pairs. A parameter that is not declared repeats a list, and has an object as JSON text."""
    declared = {parameter.name: parameter for parameter in operation.located("query")} if query else {}
    for name, value in query.items():
        if value is not ABSENT:
            yield from _encoded(name, value, declared.get(name))


def header_text(operation: Operation, name: str, value: Json) -> str:
    """The value of one header parameter, or of one cookie. Text stays as it is."""
    declared = _header(operation, name)
    if declared and declared.style == "json":
        return scalar(value)
    separator = _SEPARATORS.get(declared.style, ",") if declared else ","
    return separator.join(_items(value, str, explode=bool(declared and declared.explode)))


def header_fields(operation: Operation, headers: Mapping[str, Json]) -> dict[str, str]:
    """A call's headers as they are sent, with its cookie parameters gathered into one."""
    fields, cookies = {}, []
    for name, value in headers.items():
        declared = _header(operation, name)
        if declared and declared.cookie:
            pairs = _pairs(declared.name, value, declared, _crumb)
            cookies += [f"{_crumb(key).replace('=', '%3D')}={text}" for key, text in pairs]
        else:
            fields[name] = header_text(operation, name, value)
    return fields | ({"Cookie": "; ".join(cookies)} if cookies else {})


def encode_body(operation: Operation, body: Json) -> tuple[str, bytes] | None:
    """The content type and the content."""
    if body is ABSENT:
        return None
    declared = operation.body.media_type if operation.body else "application/json"
    kind = declared.partition(";")[0].strip().lower()
    if kind == "application/x-www-form-urlencoded" and isinstance(body, dict):
        return declared, "&".join(pair for each in _form(operation, body) for pair in _encoded(*each)).encode()
    if kind == "multipart/form-data" and isinstance(body, dict):
        return _multipart(operation, body)
    if "*" in kind:
        return "application/json", _json(body).encode()
    if "json" not in kind and isinstance(body, str):
        return declared, body.encode("utf-8", "surrogatepass")
    return declared if "json" in kind else "application/json", _json(body).encode()


def _json(value: Json) -> str:
    return digits.dumps(value)


def _has_dots(text: str) -> bool:
    return "." in text and any(part in (".", "..") for part in re.split(r"[/\\]", text))


def _header(operation: Operation, name: str) -> Parameter | None:
    return next((each for each in operation.located("header") if each.name.lower() == name.lower()), None)


def _crumb(text: str) -> str:
    return quote(text, safe=_COOKIE_SAFE, errors="surrogatepass")


def _escape_unreserved(text: str) -> str:
    return re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", quote(text, safe=_QUERY_SAFE, errors="surrogatepass"))


def _flat(value: Json) -> list[Json]:
    if isinstance(value, dict):
        return [part for member in value.items() for part in member]
    return list(value) if isinstance(value, list | tuple) else [value]


def _items(value: Json, spell: Callable[[str], str], *, explode: bool = False) -> list[str]:
    if explode and isinstance(value, dict):
        return [f"{spell(key)}={spell(scalar(item))}" for key, item in value.items()]
    return [spell(scalar(item)) for item in _flat(value)]


def _joined(value: Json, style: str, spell: Callable[[str], str], *, explode: bool = False) -> str:
    separator = _SEPARATORS.get(style, ",")
    return (separator if separator == "," else spell(separator)).join(_items(value, spell, explode=explode))


def _segment(declared: Parameter | None, value: Json) -> str:
    if declared is None:
        return _joined(value, "comma", escape)
    if declared.style == "json":
        return escape(scalar(value))
    items = _items(value, escape, explode=declared.explode)
    if declared.style == "label":
        return "." + ("." if declared.explode else ",").join(items)
    if declared.style == "matrix":
        name = "" if declared.explode and isinstance(value, dict) else f"{escape(declared.name)}="
        return "".join(f";{name}{item}" for item in (items if declared.explode else [",".join(items)]))
    return _joined(value, declared.style, escape, explode=declared.explode)


def _encoded(name: str, value: Json, declared: Parameter | None) -> Iterator[str]:
    spell = _escape_unreserved if declared and declared.reserved else escape
    return (f"{escape(key)}={text}" for key, text in _pairs(name, value, declared, spell))


def _pairs(name: str, value: Json, declared: Parameter | None, spell: Callable[[str], str]) -> list[tuple[str, str]]:
    """The plain names and spelt values of one parameter of a query, a form or a cookie."""
    style = declared.style if declared else "repeat"
    if style == "json":
        # A string is taken as JSON text already, so that a malformed filter can be sent too.
        return [(name, spell(scalar(value)))]
    if style == "deep":
        return [(key, spell(text)) for key, text in _fields(name, value)]
    if isinstance(value, dict):
        # The table has no spelling for what is nested, nor for an object where text is declared.
        if not declared or declared.schema.type == "string" or any(isinstance(v, dict) for v in value.values()):
            return [(name, spell(_json(value)))]
        if style == "repeat":
            return [pair for key, item in value.items() for pair in _pairs(key, item, None, spell)]
    if style in _SEPARATORS and isinstance(value, dict | list | tuple):
        return [(name, _joined(value, style, spell))]
    return [(name, "" if item is None else spell(scalar(item))) for item in _flat(value)]


def _form(operation: Operation, body: dict[str, Json]) -> Iterator[tuple[str, Json, Parameter | None]]:
    """Each field with its declaration. One that has none nests with brackets, as most frameworks read it."""
    encoding = operation.body.encoding if operation.body else {}
    for name, value in body.items():
        if name not in encoding and (isinstance(value, dict) or any(isinstance(v, dict | list) for v in _flat(value))):
            yield from ((key, text, None) for key, text in _fields(name, value))
        else:
            yield name, value, encoding.get(name)


def _fields(name: str, value: Json) -> Iterator[tuple[str, str]]:
    """Objects and lists, nested with brackets."""
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _fields(f"{name}[{key}]", item)
    else:
        yield name, "" if value is None else scalar(value)


def _multipart(operation: Operation, body: dict[str, Json]) -> tuple[str, bytes]:
    boundary = hashlib.sha256(_json(body).encode()).hexdigest()[:32]  # no content can hold its own hash
    parts = []
    for name, value, declared in _form(operation, body):
        objects = isinstance(value, list) and any(isinstance(item, dict) for item in value)
        is_json = declared and (declared.style == "json" or (declared.style == "repeat" and objects))
        kind = "application/json" if is_json else None
        for key, text in _pairs(name, value, declared, str):
            field = key.encode(errors="replace").decode()
            parts.append((field, (None, text.encode("utf-8", "surrogatepass"), kind)))
    declared_as = f"multipart/form-data; boundary={boundary}"
    content = httpx.Request("POST", "", headers={"content-type": declared_as}, files=parts).read()
    return declared_as, content or f"--{boundary}--\r\n".encode()  # httpx writes nothing for a form with no field
