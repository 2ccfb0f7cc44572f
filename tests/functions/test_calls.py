"""What a Python tool promises, and how one call of it is read."""

import asyncio
import dataclasses
import datetime
import functools
import json
import sys
import threading
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from skeptic.contract.settings.file import Settings
from skeptic.core.dotted import ABSENT
from skeptic.core.errors import InputError
from skeptic.guards.python_tools import python_tool
from skeptic.ledger.exchange import Call
from skeptic.loop.opening import connect_tools
from skeptic.targets.functions.target import FunctionTarget
from skeptic.targets.gate import Limits
from skeptic.targets.target import TIMED_OUT, UNUSABLE


@dataclasses.dataclass
class Book:
    title: str
    printed: datetime.date


class Wish(BaseModel):
    title: str = Field(max_length=9)


class BookNotFoundError(Exception):
    pass


def sent(tool, *bodies, deadline=30.0):
    async def main():
        target = await FunctionTarget.open([tool], deadline=deadline)
        (name,) = target.contract.operations
        return [await target.send(Call(name, body=body)) for body in bodies or [{}]]

    return asyncio.run(main())


def wrapped(framework, function):
    """Each in the way that turns an exception into text, where it has one."""
    if framework == "agents":
        return pytest.importorskip("agents").function_tool(function)
    if framework == "langchain":
        tool = pytest.importorskip("langchain_core.tools").tool(function)
        tool.handle_tool_error = tool.handle_validation_error = True
        return tool
    return pytest.importorskip("pydantic_ai").Tool(function) if framework == "pydantic-ai" else function


every_sort = pytest.mark.parametrize("framework", ["plain", "agents", "langchain", "pydantic-ai"])


@every_sort
@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    size: Books per\n        page.",
        "Parameters\n----------\nsize : int\n    Books per page.",
        ":param size: Books per page.",
    ],
)
def test_hints_and_docstring_become_the_schema(framework, section):
    def list_books(genre: Literal["a", "b"], size: Annotated[int, Field(le=50)] = 10) -> list[Book]: ...

    list_books.__doc__ = f"List the books.\n\n{section}"
    tool = python_tool(wrapped(framework, list_books))
    size = tool.input_schema["properties"]["size"]
    assert (tool.name, tool.description, tool.input_schema["required"]) == ("list_books", "List the books.", ["genre"])
    assert (size["maximum"], size["default"], " ".join(size["description"].split())) == (50, 10, "Books per page.")
    assert tool.input_schema["properties"]["genre"]["enum"] == ["a", "b"]
    assert tool.output_schema["$defs"]["Book"]["required"] == ["title", "printed"]


@every_sort
def test_an_exception_is_a_refusal_and_printing_is_dropped(framework, capsys):
    async def get_book(wish: Wish, copies: int = 1) -> Book:
        """Get a book."""
        print("looking")
        print("still looking", file=sys.stderr)
        if wish.title != "Emma":
            raise BookNotFoundError(wish.title)
        return Book(wish.title, datetime.date(1815, 12, 23))

    bodies = [{"wish": {"title": title}} for title in ("Emma", "Ulysses", "far too long")]
    found, missing, invalid = sent(wrapped(framework, get_book), *bodies)
    assert (found.status, found.body) == (200, {"title": "Emma", "printed": "1815-12-23"})
    assert (missing.status, missing.body) == (404, "BookNotFoundError: Ulysses")
    assert invalid.status == 400
    print("ours")
    assert tuple(capsys.readouterr()) == ("ours\n", "")


def test_an_error_that_langchain_would_return_as_text_is_a_refusal():
    def get_book() -> str:
        """Get a book."""
        raise pytest.importorskip("langchain_core.tools").ToolException("no such book")

    assert sent(wrapped("langchain", get_book))[0].status == 404


@pytest.mark.parametrize(
    ("error", "status"),
    [(SystemExit(3), 400), (KeyboardInterrupt(), 400), (TimeoutError(), 502), (NotImplementedError(), 501)],
)
def test_whatever_is_raised_stays_in_the_call(error, status):
    def get_book():
        raise error

    assert [each.status for each in sent(get_book, {}, {})] == [status] * 2


@pytest.mark.parametrize(
    ("result", "status", "body"),
    [
        (None, 404, "None"),
        ('[{"id": 1}]', 200, [{"id": 1}]),
        ({"tags": {"a"}, "weight": float("nan"), 3: b"\xff"}, 200, {"tags": ["a"], "weight": "NaN", "3": "_w=="}),
        (iter([1, 2]), 200, [1, 2]),
        (Ellipsis, 200, "Ellipsis"),
    ],
)
def test_a_result_becomes_json(result, status, body):
    def get_book():
        return result

    assert [(each.status, each.body) for each in sent(get_book)] == [(status, body)]


def test_an_endless_result_is_no_evidence():
    circle = []
    circle.append(circle)

    def list_books(endless: bool):
        return iter(int, 1) if endless else circle

    for each in sent(list_books, {"endless": True}, {"endless": False}):
        assert (each.status, each.body, each.error.startswith(UNUSABLE)) == (None, ABSENT, True)


def test_a_tool_that_hangs_twice_is_not_called_again():
    calls = []

    async def get_book():
        calls.append(1)
        await asyncio.Event().wait()

    errors = [each.error.partition(":")[0] for each in sent(get_book, {}, {}, {}, deadline=0.3)]
    assert (errors, len(calls)) == ([TIMED_OUT, TIMED_OUT, UNUSABLE], 2)


@every_sort
def test_a_sync_tool_runs_on_a_thread_that_python_does_not_wait_for(framework):
    def get_thread() -> dict:
        """Get the thread."""
        return {"daemon": threading.current_thread().daemon, "own_loop": asyncio.run(asyncio.sleep(0, True))}

    assert sent(wrapped(framework, get_thread))[0].body == {"daemon": True, "own_loop": True}


def test_tracing_is_off_during_a_call(monkeypatch):
    agents, langsmith = pytest.importorskip("agents"), pytest.importorskip("langsmith.utils")
    pytest.importorskip("langchain_core")
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    langsmith.get_env_var.cache_clear()

    def get_tracing():
        return [
            langsmith.tracing_is_enabled(),
            type(agents.custom_span("x")).__name__,
            bool(agents.get_current_trace()),
        ]

    try:
        assert langsmith.tracing_is_enabled()
        assert sent(get_tracing)[0].body == [False, "NoOpSpan", True]
    finally:
        langsmith.get_env_var.cache_clear()


def test_reads_are_told_by_their_words_and_the_budgets_are_remote(monkeypatch):
    monkeypatch.setenv("SHELF_API_KEY", "k9Zq83hfLw02mxPa")

    def get_book(client: threading.Event, key: str = "k9Zq83hfLw02mxPa"): ...
    def count_books(): ...
    def get_or_create_book(): ...
    def get_ticket():
        """Creates a ticket and returns it."""

    tools = [functools.partial(get_book, client=threading.Event()), count_books, get_or_create_book, get_ticket]
    opened = asyncio.run(connect_tools(tools, Settings()))
    assert [key for key in opened.docs.tools if opened.docs.is_read(key)] == ["get_book"]
    assert Limits.for_target(opened.target) == Limits(500, None, 2)
    described = json.dumps(opened.docs.contract.document)
    assert [word for word in ("readOnlyHint", "client", "k9Zq83") if word in described] == []


def test_a_tool_that_needs_approval_is_left_out():
    def get_salary(): ...
    def get_book(): ...

    gated = pytest.importorskip("pydantic_ai").Tool(get_salary, requires_approval=True)
    contract = asyncio.run(FunctionTarget.open([gated, get_book])).contract
    assert list(contract.operations) == ["get_book"]
    assert "get_salary is left out" in contract.warnings[0]


@pytest.mark.parametrize(
    ("name", "source", "said"),
    [
        ("", "", "Give MODULE:NAME"),
        ("{}", "", "Give MODULE:NAME"),
        ("{}_not:TOOLS", "", "There is no module"),
        ("{}:TOOLS", "tools = []", "has no TOOLS. Did you mean tools?"),
        ("{}.py:TOOLS", "TOOLS = []", "is empty"),
        ("{}:TOOLS", "TOOLS = 'get_book'", "is of type str"),
        ("{}:TOOLS", "TOOLS = [3]", "TOOLS[0]: An object of type int is no tool"),
        ("{}:TOOLS", "TOOLS = [lambda: 1]", "A lambda has no name"),
        ("{}:TOOLS", "def get_a(): ...\nTOOLS = [get_a, get_a]", "two tools named get_a"),
        ("{}:TOOLS", "def get_a(n, /): ...\nTOOLS = [get_a]", "by position only"),
        ("{}:TOOLS", "class C: ...\ndef get_a(c: C): ...\nTOOLS = [get_a]", "type hints of get_a give no JSON schema"),
        ("{}:TOOLS", "def get_a(c: 'Gone'): ...\nTOOLS = [get_a]", "type hints of get_a give no JSON schema"),
        ("{}:TOOLS", "import shelf_of_nobody", "imports shelf_of_nobody, which is not installed"),
        ("{}:TOOLS", "\nraise SystemExit('no key')", "raised SystemExit at line 2"),
        ("{}:TOOLS", "def (", "raised SyntaxError"),
    ],
)
def test_a_bad_reference_says_what_to_mend(name, source, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / f"{tmp_path.name}.py").write_text(source)
    with pytest.raises(InputError) as refused:
        asyncio.run(FunctionTarget.open(name.format(tmp_path.name)))
    assert said in str(refused.value)
