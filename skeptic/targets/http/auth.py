"""Credentials for HTTP: given as headers, or named in the settings and read from the environment."""

from __future__ import annotations

import asyncio
import base64
import math
import os
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import httpx

from skeptic.core.errors import InputError, TargetError
from skeptic.core.secrets import is_credential
from skeptic.targets.http.connections import Connections, Reply, Trouble
from skeptic.targets.http.wire import CONTROL, HEADER_NAME, escape

if TYPE_CHECKING:
    from skeptic.contract.settings.file import Auth

_OAUTH_ERRORS = (
    "invalid_client",
    "invalid_grant",
    "invalid_request",
    "invalid_scope",
    "invalid_target",
    "unauthorized_client",
)


def parse_headers(lines: Sequence[str]) -> dict[str, str]:
    """From `-H 'Name: value'`. A message never repeats the line, which may hold a credential."""
    headers: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if not colon or not HEADER_NAME.fullmatch(name):
            raise InputError(f"Header {number} has no valid name. Write it as -H 'Name: value'.")
        if not value or value.lower() in ("bearer", "basic", "token"):
            raise InputError(f"Header {number} has no value. If it comes from a variable, check that it is set.")
        if CONTROL.search(value):
            raise InputError(f"Header {number} holds a line break or control character. Remove it.")
        headers = {known: text for known, text in headers.items() if known.lower() != name.lower()} | {name: value}
    return headers


class Credentials:
    """What is added to every request. Header names are in lower case."""

    def __init__(
        self,
        base: httpx.URL,
        headers: Mapping[str, str],
        auth: Auth | None,
        resource: str = "",
        within: Connections | None = None,
    ) -> None:
        """`resource` is what a token is asked for (RFC 8707), unless the settings name another."""
        self.headers = {name.lower(): value for name, value in headers.items()}
        self.query: dict[str, str] = {}
        self.secrets = [value for name, value in headers.items() if is_credential(name, value)]
        self.oauth: ClientCredentials | None = None
        if base.userinfo:
            self._add("authorization", _basic(base.username, base.password))
        if auth is None:
            return
        if auth.type == "header":
            value = _variable(auth.env, "env")
            self.secrets.append(value)
            prefix = auth.prefix or ""
            self._add(auth.name or "authorization", f"{prefix} {value}" if prefix[-1:].isalnum() else prefix + value)
        elif auth.type == "query":
            if not auth.name:
                raise InputError("Auth by query needs the parameter's name. Set `name` under [auth].")
            self.query[auth.name] = _variable(auth.env, "env")
            self.secrets.append(self.query[auth.name])
        elif auth.type == "basic":
            password = _variable(auth.password_env, "password_env", empty=True) if auth.password_env else ""
            self._add("authorization", _basic(_variable(auth.user_env, "user_env"), password))
        else:
            self.oauth = ClientCredentials(base, auth, self.secrets, resource, within)

    def _add(self, name: str, value: str) -> None:
        self.headers.setdefault(name.lower(), value)  # -H wins
        self.secrets.append(value)


class ClientCredentials:
    """OAuth2's client credentials grant (RFC 6749, 4.4). The token is renewed shortly before it expires."""

    def __init__(
        self, base: httpx.URL, auth: Auth, secrets: list[str], resource: str, within: Connections | None
    ) -> None:
        try:
            self._url = base.join(auth.token_url or "")
        except httpx.InvalidURL:
            self._url = httpx.URL()
        if not auth.token_url or self._url.scheme not in ("http", "https"):
            raise InputError("OAuth2 needs an http or https `token_url` under [auth].")
        is_at_base = (self._url.scheme, self._url.netloc) == (base.scheme, base.netloc)
        self._within = within if is_at_base else None
        client = _variable(auth.client_id_env, "client_id_env")
        secret = _variable(auth.client_secret_env, "client_secret_env")
        named = {"scope": auth.scope, "resource": auth.resource, "audience": auth.audience}
        form = {"grant_type": "client_credentials"} | {name: value for name, value in named.items() if value}
        # Some servers refuse a resource that they were not told of, so one of our own choosing may be left out.
        forms = [{**form, "resource": resource}, form] if resource and not auth.resource else [form]
        basic = _basic(escape(client), escape(secret))
        # Servers take the client's secret in a header or in the form, and not all take both.
        places = [({"authorization": basic}, {}), ({}, {"client_id": client, "client_secret": secret})]
        self._ways = [(headers, each | more) for each in forms for headers, more in places]
        self._secrets = secrets
        self._secrets += [secret, basic]
        self._header = ""
        self._renew_at = 0.0
        self._lock = asyncio.Lock()

    async def header(self, refused: str | None = None) -> str:
        """The value for Authorization; a new one if the current one is the one that was refused."""
        async with self._lock:
            if self._header == refused or time.monotonic() >= self._renew_at:
                await self._renew()
            return self._header

    async def _renew(self) -> None:
        for way in self._ways:
            reply = await self._ask(*way)
            body = reply.body if isinstance(reply.body, dict) else {}
            token, lifetime = body.get("access_token"), str(body.get("expires_in"))
            if reply.status == 200 and token and isinstance(token, str) and not CONTROL.search(token):
                self._ways = [way]
                self._header = f"Bearer {token}"
                self._secrets.append(self._header)
                seconds = float(lifetime) if lifetime.replace(".", "", 1).isdecimal() else math.inf
                self._renew_at = time.monotonic() + max(seconds * 0.9, seconds - 60)
                return
            if reply.status is not None and (reply.status == 429 or reply.status >= 500):
                raise Trouble(f"the token endpoint answered {reply.status}")
        reason = f" ({body['error']})" if body.get("error") in _OAUTH_ERRORS else ""
        raise TargetError(
            f"The token endpoint answered {reply.status}{reason} and gave no token. "
            "Check token_url, the client's id and secret, scope, resource and audience; then run again to resume."
        )

    async def _ask(self, headers: dict[str, str], form: dict[str, str]) -> Reply:
        headers = {**headers, "accept": "application/json", "content-type": "application/x-www-form-urlencoded"}
        reply, connections = Reply(), self._within or Connections(self._url)
        try:
            await connections.fetch(httpx.Request("POST", self._url, headers=headers, content=urlencode(form)), reply)
        except Trouble as trouble:
            raise Trouble(f"{trouble} (at the token endpoint)") from None
        finally:
            if not self._within:
                await connections.aclose()
        return reply


def _basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode("utf-8", "surrogateescape")).decode()


def _variable(name: str | None, setting: str, *, empty: bool = False) -> str:
    if not name:
        raise InputError(f"This kind of auth needs `{setting}` under [auth]: the name of an environment variable.")
    value = os.environ.get(name)
    if value is None or not (value.strip() or empty):
        raise InputError(f"The environment variable {name} (`{setting}` under [auth]) is not set. Export it.")
    if CONTROL.search(value.strip()):
        raise InputError(f"The environment variable {name} holds a line break or control character. Remove it.")
    return value.strip()
