"""One request at a time to a chat model behind any OpenAI-compatible endpoint."""

from __future__ import annotations

import asyncio
import json
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from skeptic.contract.load.network import is_loopback, tls
from skeptic.contract.settings.file import Settings
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError, SkepticError
from skeptic.targets.quota import retry_after

if TYPE_CHECKING:
    import openai

Role = Literal["executor", "reflector", "adversary"]
Message = dict[str, Json]

TIMEOUT = 300.0  # seconds; a local model on a CPU needs minutes
THINKING = 8_192  # tokens beyond the answer, for a model that counts its reasoning in the limit
_MOST_THROTTLES = 4
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)


class ModelError(SkepticError):
    """The model gave nothing to work with. `reply` is what it did say, if it answered at all."""

    exit_code = 3

    def __init__(self, why: Literal["down", "slow", "unusable"], message: str, reply: Reply | None = None) -> None:
        super().__init__(message)
        self.why = why
        self.reply = reply


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Json]  # a JSON Schema


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    written: str  # the arguments as the model wrote them
    arguments: dict[str, Json] | None  # None when they are not a JSON object

    def result(self, text: str) -> Message:
        return {"role": "tool", "tool_call_id": self.id, "content": text}


@dataclass(frozen=True)
class Reply:
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    prompt_tokens: int = 0  # both counts are 0 when the server reports none
    completion_tokens: int = 0
    seconds: float = 0.0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def message(self) -> Message:
        """The reply as a turn of the conversation that goes on."""
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.written}}
            for call in self.tool_calls
        ]
        return {"role": "assistant", "content": self.text} | ({"tool_calls": calls} if calls else {})


@dataclass(frozen=True)
class Model:
    url: str  # the base, such as http://localhost:11434/v1
    name: str
    key: str = field(default="", repr=False)
    timeout: float = TIMEOUT  # for a whole request
    # The options that it has refused. Copies share them, so that each is tried once.
    refused: set[str] = field(default_factory=set, repr=False, compare=False)

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or "@" in parts.netloc or parts.query or not self.url.isprintable():
            raise InputError("A model's URL looks like http://localhost:11434/v1, with no password or query in it.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"The key for {self.name} holds a line break or a non-ASCII character. Copy it again.")

    async def ask(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[Tool] = (),
        max_tokens: int | None = None,
        temperature: float = 0,
        seed: int | None = None,
    ) -> Reply:
        offered = [{"type": "function", "function": vars(tool)} for tool in tools]
        return await self._send(
            messages, tools=offered or None, max_tokens=max_tokens, temperature=temperature, seed=seed
        )

    async def ask_json(
        self,
        messages: Sequence[Message],
        schema: dict[str, Json],
        *,
        max_tokens: int | None = None,
        temperature: float = 0,
        seed: int | None = None,
    ) -> tuple[Json, Reply]:
        """A value that fits the schema. Some servers ignore the schema, so describe it in the prompt too."""
        import jsonschema_rs

        shape = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        reply = await self._send(
            messages, response_format=shape, max_tokens=max_tokens, temperature=temperature, seed=seed
        )
        value = json_in(reply.text)
        try:
            fits = value is not None and jsonschema_rs.validator_for(schema, offline=True).is_valid(value)
        except ValueError:  # a lone surrogate, or nesting too deep
            fits = False
        if not fits:
            raise ModelError("unusable", f"{self.name} did not answer with the JSON that was asked for.", reply)
        return value, reply

    async def _send(self, messages: Sequence[Message], **options: Json) -> Reply:
        import httpx2
        import openai

        request: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        # A target's text may hold a lone surrogate, which cannot be sent as UTF-8.
        request["messages"] = list(messages)
        request = json.loads(json.dumps(request, ensure_ascii=False).encode("utf-8", "replace"))
        client = self._client()
        started = time.monotonic()
        try:
            async with client, asyncio.timeout(self.timeout):
                body = await self._complete(client, request, started + self.timeout)
        except TimeoutError:
            raise ModelError("slow", f"{self.name} gave no answer within {self.timeout:g} s.") from None
        except openai.APIStatusError as error:
            said = " ".join(error.response.text.split())
            said = (said.replace(self.key, "[key]") if self.key else said)[:200]
            fix = "Check its quota" if error.status_code == 429 else "Check the URL, the model's name and the key"
            raise ModelError("down", f"{self.url} answered {error.status_code}: {said} {fix}.") from None
        except (openai.OpenAIError, httpx2.HTTPError):
            raise ModelError("down", f"Cannot reach {self.url}. Start the model, or correct its URL.") from None
        try:
            return _reply(json.loads(body), time.monotonic() - started)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError("unusable", f"{self.url} did not answer with a chat completion. Check the URL.") from None

    def _client(self) -> openai.AsyncOpenAI:
        """One for each request, so that a Model outlives any one event loop."""
        import httpx2
        import openai

        async def without_account(request: httpx2.Request) -> None:
            """The package adds an organisation, a project and other headers from OPENAI_* variables."""
            for name in set(request.headers) - _PLAIN_HEADERS:
                if not name.startswith("x-stainless-"):  # its own, which it reads again from the reply
                    del request.headers[name]
            request.headers["authorization"] = f"Bearer {key}"

        key = self.key or "none"  # the package wants some key
        http = httpx2.AsyncClient(
            follow_redirects=False,
            verify=tls(self.url.lower().startswith("https:")),
            trust_env=not is_loopback(self.url),
            event_hooks={"request": [] if urlsplit(self.url).hostname == "api.openai.com" else [without_account]},
        )
        return openai.AsyncOpenAI(base_url=self.url, api_key=key, timeout=None, max_retries=0, http_client=http)

    async def _complete(self, client: openai.AsyncOpenAI, request: dict[str, Any], deadline: float) -> bytes:
        """Waits out a throttle, and asks again without an option that the model refuses by name."""
        import openai

        throttles = 0
        while True:
            sent = {name: value for name, value in request.items() if name not in self.refused}
            if "max_tokens" in request and "max_tokens" not in sent:
                sent["max_completion_tokens"] = request["max_tokens"] + THINKING
            try:
                answer = await client.chat.completions.with_raw_response.create(model=self.name, **sent)
                return bytes(answer.http_response.content)
            except openai.APIStatusError as error:
                if error.status_code in (400, 422) and (named := _refused(error.response.text) & sent.keys()):
                    self.refused.update(named)
                    continue
                asked = retry_after(error.response.headers, time.time())
                wait, throttles = 2.0**throttles if asked is None else asked, throttles + 1
                passing = error.status_code == 429 and error.code != "insufficient_quota"
                if not passing or throttles > _MOST_THROTTLES or time.monotonic() + wait >= deadline:
                    raise
            await asyncio.sleep(wait)


def model_for(role: Role, settings: Settings | None = None) -> Model | None:
    """The model set for a role, or None. The environment wins over skeptic.toml."""
    prefix = f"SKEPTIC_{role.upper()}_"
    url, name, key = (os.environ.get(prefix + part, "").strip() for part in ("URL", "MODEL", "KEY"))
    chosen = getattr(settings, role) if settings else None
    if chosen:
        # The file's key belongs to the file's endpoint, and is not sent to another.
        if not key and chosen.key_env and (not url or chosen.url in (None, url)):
            key = os.environ.get(chosen.key_env, "").strip()
            if not key:
                raise InputError(f"skeptic.toml takes the {role}'s key from {chosen.key_env}, which is not set.")
        url, name = url or chosen.url, name or chosen.model
    if not url and not name:
        return None
    if not url or not name:
        missing = "model" if url else "url"
        raise InputError(f"The {role} has no {missing}. Set {prefix}{missing.upper()}, or `{missing}` under [{role}].")
    return Model(url, name, key)


def json_in(text: str) -> Json:
    """The JSON that a reply consists of, or holds in a code fence. None if there is none."""
    fenced = _FENCED.search(text) if text.count("```") > 1 else None
    for candidate in (text, fenced[1] if fenced else ""):
        try:
            return json.loads(candidate, parse_constant=lambda _: None)
        except (ValueError, RecursionError):
            continue
    return None


def _refused(complaint: str) -> set[str]:
    """Complaints about the context's size name `max_tokens` too, so the words must say that it is not taken."""
    if not re.search(r"(?i)unsupported|not support|n't support|deprecated|not allowed|only the default", complaint):
        return set()
    limit = {"max_tokens"} if "max_completion_tokens" in complaint else set()
    return {name for name in ("temperature", "seed", *limit) if re.search(rf"\b{name}\b", complaint)}


def _reply(body: Json, seconds: float) -> Reply:
    message = body["choices"][0]["message"]
    text = message.get("content") or ""
    if not isinstance(text, str):
        text = "".join(part.get("text", "") for part in text)
    calls = []
    for index, call in enumerate(message.get("tool_calls") or ()):
        written = call["function"].get("arguments") or "{}"
        written = written if isinstance(written, str) else json.dumps(written)
        value = json_in(written)
        arguments = value if isinstance(value, dict) else None
        calls.append(
            ToolCall(str(call.get("id") or f"call_{index}"), str(call["function"]["name"]), written, arguments)
        )
    usage = body.get("usage") or {}
    counts = [int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")]
    return Reply(text, tuple(calls), counts[0], counts[1], seconds)
