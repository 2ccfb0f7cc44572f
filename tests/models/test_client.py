import asyncio
import dataclasses
import threading

import pytest

from skeptic.contract.errors import InputError
from skeptic.contract.settings import ModelSettings, Settings
from skeptic.models.client import Model, ModelError, Tool, model_for
from tests.support.model import Call, scripted
from tests.support.server import Response

HI = [{"role": "user", "content": "Hi \ud800"}]
COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def test_a_conversation_with_tools():
    with scripted([[Call("find", {"q": "x"}), Call("find", "{oops")], "Done"]) as server:
        first = asyncio.run(server.model.ask(HI, tools=[Tool("find", "Finds.", {"type": "object"})]))
        assert [call.arguments for call in first.tool_calls] == [{"q": "x"}, None]
        second = asyncio.run(server.model.ask([*HI, first.message(), first.tool_calls[0].result("[]")]))
    assert second.text == "Done" and second.tokens > second.completion_tokens > 0 and second.seconds > 0
    assert server.requests[0].json["tools"][0]["function"]["name"] == "find"
    assert server.requests[1].json["messages"][2]["tool_call_id"] == "call_0"


def test_json_is_checked_against_its_schema():
    with scripted(['Here:\n```json\n{"n": 2}\n```', {"n": "two"}]) as server:
        assert asyncio.run(server.model.ask_json(HI, COUNT))[0] == {"n": 2}
        with pytest.raises(ModelError) as caught:
            asyncio.run(server.model.ask_json(HI, COUNT))
    assert (caught.value.why, caught.value.reply.text) == ("unusable", '{"n": "two"}')


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (None, "down"),
        (Response(429, {"error": "slow down, sk-secret"}), "down"),
        (Response(307, b"", {"Location": "/v1/chat/completions"}), "down"),
        (Response(200, b"<html>"), "unusable"),
        (Response(200, {"choices": []}), "unusable"),
    ],
)
def test_a_failure_is_named_and_not_retried(answer, why):
    with scripted(lambda _: answer) as server, pytest.raises(ModelError) as caught:
        asyncio.run(dataclasses.replace(server.model, key="sk-secret").ask(HI))
    assert caught.value.why == why and len(server.requests) == 1 and "sk-secret" not in str(caught.value)


def test_a_slow_model():
    over = threading.Event()
    with scripted(lambda _: over.wait(30) and "late") as server:
        with pytest.raises(ModelError) as caught:
            asyncio.run(dataclasses.replace(server.model, timeout=0.1).ask(HI))
        over.set()
    assert caught.value.why == "slow"


def test_a_role_comes_from_the_file_or_the_environment(monkeypatch):
    for part in ("URL", "MODEL", "KEY"):
        monkeypatch.delenv(f"SKEPTIC_EXECUTOR_{part}", raising=False)
    assert model_for("executor") is None
    settings = Settings(executor=ModelSettings("https://a.example/v1", "a", "A_KEY"))
    with pytest.raises(InputError, match="A_KEY"):
        model_for("executor", settings)
    monkeypatch.setenv("A_KEY", "secret")
    assert model_for("executor", settings) == Model("https://a.example/v1", "a", "secret")
    monkeypatch.setenv("SKEPTIC_EXECUTOR_URL", "https://b.example/v1")
    assert model_for("executor", settings) == Model("https://b.example/v1", "a", "")
    with pytest.raises(InputError, match="SKEPTIC_EXECUTOR_MODEL"):
        model_for("executor")
    with pytest.raises(InputError, match="looks like"):
        Model("localhost:11434", "a")
