"""From a file, a URL or a stored document to a Contract."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from urllib.parse import urljoin

from skeptic.contract import pointers
from skeptic.contract.load import graphql, sources
from skeptic.contract.load.bundle import bundle, references
from skeptic.contract.load.openapi import Reader, mapping, security_schemes, words
from skeptic.contract.load.parsing import parse
from skeptic.contract.load.postman.collection import collection_in, converted
from skeptic.contract.load.postman.variables import read_environment
from skeptic.contract.operations import Contract
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError

_NEEDED = "An OpenAPI 3 or Swagger 2 description, or a Postman collection, is needed"
_OTHER_FORMATS = {
    "requests": "a Postman collection of version 1. Export it as Collection v2.1",
    "values": "a Postman environment. Give it with --environment",
    "asyncapi": "an AsyncAPI description, which describes messages",
    "log": "a HAR recording, which promises nothing",
    "swaggerVersion": "a Swagger 1 description. Convert it first",
    "discoveryVersion": "a Google Discovery document. Convert it first",
    "mcpServers": "an MCP configuration. Give it with --mcp-config",
}


def load(
    source: str,
    *,
    headers: Mapping[str, str] = MappingProxyType({}),
    origin: str | None = None,
    environment: str | None = None,
) -> Contract:
    """Headers are credentials: they go only to `origin`, or without one to the origin of the source."""
    trusted, name = origin or source, sources.shown(source)
    if graphql.is_address(name):
        raise graphql.unsupported(f"{name} names a GraphQL API")
    if sources.is_url(source):
        text, location = sources.download(source, headers, trusted)
    else:
        text, location = sources.read_file(Path(source)), source
    if graphql.is_schema_text(text):
        raise graphql.unsupported(f"{name} is written in GraphQL")
    parsed = parse(text, name)
    document: Json
    if collection := collection_in(parsed):
        document, warnings = converted(collection, read_environment(environment) if environment else [], name)
    else:
        document, warnings = bundle(
            _description(parsed, name),
            location,
            lambda url: sources.download(url, headers, trusted, leave_origin=False)[0],
        )
        warnings += [f"{environment} is not used, since {name} is no Postman collection."] if environment else []
    # Where a collection is kept says nothing of where its API is.
    contract = from_document(document, location=None if collection else location)
    contract.warnings[:0] = warnings
    return contract


def from_value(value: object, *, location: str | None = None, environment: str | None = None) -> Contract:
    """A description that a program holds. It is read as its JSON would be, so numbers as keys and dates are text."""
    name = "The description"
    try:
        text = json.dumps(value, default=lambda each: dict(each) if isinstance(each, Mapping) else str(each))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name} cannot be written as JSON: {error}. Give it with its $refs unresolved.") from None
    parsed = parse(text, name)
    if not (collection := collection_in(parsed)):
        return from_document(_description(parsed, name), location=location)
    document, warnings = converted(collection, read_environment(environment) if environment else [], name)
    contract = from_document(document)
    contract.warnings[:0] = warnings
    return contract


def from_document(document: Json, *, location: str | None = None) -> Contract:
    """Reads nothing but the document. `location` is where it came from, which a relative server needs."""
    name = sources.shown(location or "The document")
    reader = Reader(_description(document, name))
    operations = {operation.key: operation for operation in reader.operations()}
    if not operations:
        why = f" {reader.warnings[0]}" if reader.warnings else ""
        raise InputError(f"{name} describes no operations.{why} Give the file that has them under `paths`.")
    broken = sorted(each for each in set(references(document)) if pointers.target(document, each) is ABSENT)
    warnings = [f"The $ref {sources.shown(each)} points at nothing, so it promises nothing." for each in broken]
    base = name if sources.is_url(name) else ""
    own = {key: _server({"servers": servers}, base) for key, servers in reader.servers.items()}
    server = _server(document, base)
    if len(own) == len(operations):
        server = Counter(own.values()).most_common(1)[0][0] or server
    if elsewhere := [key for key, url in own.items() if url != server]:
        warnings.append(f"{len(elsewhere)} operations, such as {elsewhere[0]}, name a server of their own.")
    info = mapping(document.get("info"))
    return Contract(
        title=words(info.get("title")) or "Untitled API",
        version=words(info.get("version")),
        description=words(info.get("description")),
        operations=operations,
        server=server,
        warnings=warnings + reader.warnings,
        document=document,
    )


def token_url(contract: Contract) -> str | None:
    """Where OAuth2 client credentials are traded for a token. Relative only when the server is unknown."""
    for scheme in security_schemes(contract.document):
        flow = scheme if scheme.get("flow") == "application" else mapping(scheme.get("flows")).get("clientCredentials")
        if url := words(mapping(flow).get("tokenUrl")):
            return _absolute(f"{contract.server}/" if contract.server else "", url) or url
    return None


def _description(document: Json, name: str) -> dict[str, Json]:
    if not isinstance(document, dict):
        raise InputError(f"{name} holds plain text or a list. {_NEEDED}; pages of prose go with --docs.")
    if not document.keys() & {"paths", "openapi", "swagger"}:
        if graphql.is_introspection(document):
            raise graphql.unsupported(f"{name} is a GraphQL schema")
        kind = next((kind for key, kind in _OTHER_FORMATS.items() if key in document), "data without `paths`")
        raise InputError(f"{name} is {kind}. {_NEEDED}.")
    return document


def _server(document: dict[str, Json], base: str) -> str | None:
    servers = document.get("servers")
    if isinstance(servers, list) and servers:
        first = mapping(servers[0])
        variables = mapping(first.get("variables"))
        url = re.sub(
            r"\{([^{}]*)\}",
            lambda match: words(mapping(variables.get(match[1])).get("default", match[0])),
            words(first.get("url") if first else servers[0]),
        )
    else:
        url = "/" + words(document.get("basePath")).lstrip("/")
        if host := words(document.get("host")):
            listed = document.get("schemes")
            schemes = listed if isinstance(listed, list) and listed else [base.partition(":")[0] or "https"]
            scheme = "https" if "https" in schemes else "http"
            url = (host if sources.is_url(host) else f"{scheme}://{host}").rstrip("/") + url
    absolute = _absolute(base, url or "/")
    return absolute.rstrip("/") if absolute else None


def _absolute(base: str, url: str) -> str | None:
    try:
        joined = urljoin(base, url)
    except ValueError:
        return None
    return joined if sources.is_url(joined) and "{" not in joined else None
