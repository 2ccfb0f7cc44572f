import asyncio
import dataclasses
import threading

import pytest

from skeptic.contract.settings.file import ModelSettings, Settings
from skeptic.core.errors import InputError
from skeptic.models.client import THINKING, Model, ModelError, Tool, model_for
from tests.support.model import Call, scripted
from tests.support.server import Response, serve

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
        (Response(429, {"error": "slow down, sk-secret"}, {"Retry-After": "3600"}), "down"),
        (Response(429, {"error": {"code": "insufficient_quota"}}), "down"),
        (Response(400, {"error": "temperature and max_tokens exceed the context"}), "down"),
        (Response(307, b"", {"Location": "/v1/chat/completions"}), "down"),
        (Response(200, b"<html>"), "unusable"),
        (Response(200, {"choices": []}), "unusable"),
    ],
)
def test_a_failure_is_named_and_not_retried(answer, why):
    with scripted(lambda _: answer) as server, pytest.raises(ModelError) as caught:
        asyncio.run(dataclasses.replace(server.model, key="sk-secret").ask(HI))
    assert caught.value.why == why and len(server.requests) == 1 and "sk-secret" not in str(caught.value)


def test_a_throttle_is_waited_out_but_not_for_ever():
    busy = Response(429, {}, {"Retry-After": "0"})
    with scripted([busy, busy, "Done", *[busy] * 9]) as server:
        assert asyncio.run(server.model.ask(HI)).text == "Done"
        with pytest.raises(ModelError, match="quota"):
            asyncio.run(server.model.ask(HI))
    assert len(server.requests) == 3 + 5


def test_a_reasoning_model_is_asked_in_its_own_terms_from_then_on():
    def reasoning(asked):
        if "max_tokens" in asked:
            return Response(400, {"error": {"message": "'max_tokens' is not supported. Use 'max_completion_tokens'."}})
        if "temperature" in asked:
            return Response(400, {"error": {"param": "temperature", "code": "unsupported_value"}})
        return {"n": asked["max_completion_tokens"]}

    with scripted(reasoning) as server:
        for model in (dataclasses.replace(server.model, timeout=20), server.model):
            assert asyncio.run(model.ask_json(HI, COUNT, max_tokens=30))[0] == {"n": 30 + THINKING}
    assert len(server.requests) == 3 + 1


def test_a_local_model_gets_no_proxy_and_no_openai_account(monkeypatch):
    with serve(lambda _: Response(502)) as proxy, scripted(["Done"]) as server:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        for name, value in {"no_proxy": "", "OPENAI_ORG_ID": "hush", "OPENAI_PROJECT_ID": "hush"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: hush")
        assert asyncio.run(server.model.ask(HI)).text == "Done"
    assert proxy.requests == [] and "hush" not in str(server.requests[0].headers)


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
