"""The `skeptic.toml` that `skeptic init` writes. `##` starts an explanation, and `# ` a line to switch on."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator

from skeptic.contract.effects import effect
from skeptic.contract.load import sources
from skeptic.contract.load.document import token_url
from skeptic.contract.load.openapi import security_schemes, words
from skeptic.contract.model.resource import LEARNT, Model
from skeptic.contract.operations import Contract
from skeptic.contract.settings.format import FORMAT
from skeptic.core.dotted import Json


def starter_settings(spec: str, contract: Contract, model: Model, environment: str | None = None) -> str:
    return "\n".join(_lines(spec, contract, model, environment)) + "\n"


def _lines(spec: str, contract: Contract, model: Model, environment: str | None) -> Iterator[str]:
    yield f"## Settings for {_toml(contract.title)}. Every line that starts with one # is a guess or an example."
    yield "## Remove the # from a line, and from its [section], only to change what Skeptic does."
    yield f"format = {FORMAT}"
    yield f"spec = {_toml(sources.shown(spec))}"
    if environment:
        yield f"environment = {_toml(environment)}"
    yield "\n## The base that the description's paths are appended to."
    yield from _table(None, {"url": sources.shown(contract.server or "http://localhost:8000")})
    yield "\n## Globs of paths to test or to leave alone, and further docs in Markdown or text."
    yield from _table(None, {"include": ["*"], "exclude": [], "docs": []})
    yield "\n## Calls a second, and whether rate limits may be tested with bursts."
    yield from _table(None, {"rate": 2, "bursts": False})
    yield "\n## Operations that only read, though they do not look it."
    yield "# reads = []"
    yield "\n## Operations that may run with --allow-writes, though they would be withheld."
    yield "# allow = []"
    for key, operation in contract.operations.items():
        if (found := effect(operation)).kind == "dangerous":
            yield f"##   {_toml(key)}: {_escape(found.reason)}"
    yield "\n## Credentials come from environment variables. Only their names belong here."
    yield from _table("[auth]", _auth(contract))
    yield '\n## Values for parameters that no listing gives, each as name = "value".'
    yield "# [params]"
    yield "\n## A promise that the docs make elsewhere:"
    yield '##   [[promise]]\n##   operation = "GET /items"\n##   parameter = "limit"'
    yield '##   type = "maximum"\n##   value = 100'
    for name, resource in model.resources.items():
        yield ""
        yield from _table(f"[resources.{_key(name)}]", _guesses(resource, "name") | {"body": {}})
    for key, listing in model.listings.items():
        yield ""
        yield from _table(f"[listings.{_key(key)}]", _guesses(listing, "operation"))


def _auth(contract: Contract) -> dict[str, Json]:
    if url := token_url(contract):
        names = {"client_id_env": "API_CLIENT_ID", "client_secret_env": "API_CLIENT_SECRET"}
        return {"type": "oauth2", "token_url": url} | names
    for scheme in security_schemes(contract.document):
        if scheme.get("type") == "apiKey" and scheme.get("in") in ("header", "query"):
            return {"type": scheme["in"], "name": words(scheme.get("name")), "env": "API_KEY"}
        if "basic" in (scheme.get("type"), words(scheme.get("scheme")).lower()):
            return {"type": "basic", "user_env": "API_USER", "password_env": "API_PASSWORD"}
    return {"type": "header", "name": "Authorization", "prefix": "Bearer ", "env": "API_TOKEN"}


def _guesses(guessed: Json, heading: str) -> dict[str, Json]:
    values = dataclasses.asdict(guessed)
    return {
        key: value for key, value in values.items() if key not in (heading, *LEARNT) and value not in (None, [], {})
    }


def _table(heading: str | None, values: dict[str, Json]) -> Iterator[str]:
    if heading:
        yield f"# {heading}"
    yield from (f"# {key} = {_toml(value)}" for key, value in values.items())


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: Json) -> str:
    if isinstance(value, str):
        return f'"{_escape(value)}"'
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return str(value).lower()


def _escape(text: str) -> str:
    """On one line, so that a name from the description cannot leave its string or its comment."""
    text = text.encode(errors="replace").decode().replace("\\", "\\\\").replace('"', '\\"')
    return "".join(char if char.isprintable() else f"\\U{ord(char):08X}" for char in text)
