"""guard_tools on each sort of tool. A framework's tools are called by its own agent loop, with a scripted model."""

import asyncio
import inspect
import json
from datetime import date
from typing import Annotated

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain_core.tools import BaseTool, InjectedToolArg, ToolException
from langchain_core.tools import tool as langchain_tool
from pydantic import BaseModel
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from skeptic.core.errors import InputError
from skeptic.guards import GuardRefused, OutcomeUnknown, guard_tools

CAVEAT = "[Skeptic] Tested: it differs."


class Note(BaseModel):
    id: int
    text: str
    due: date | None = None


class Page(BaseModel):
    notes: list[Note]


class Notes:
    """Pages stop at 2 rows, text is cut at 8 and put in lower case, and "flaky" is saved and then fails."""

    def __init__(self):
        self.rows = [Note(id=n, text=f"note {n}") for n in range(1, 6)]
        self.last = None
        self.missing = LookupError("no such note")

    def list_notes(self, limit: int = 2, offset: int = 0, since: date | None = None) -> Page:
        """Lists notes.

        Args:
            limit: How many.
        """
        assert since is None or isinstance(since, date)
        self.last = Page(notes=self.rows[offset : offset + min(limit, 2)])
        return self.last

    async def get_note(self, id: int) -> Note:
        """Gets a note."""
        if id > len(self.rows):
            raise self.missing
        return self.rows[id - 1]

    def create_note(self, text: str) -> Note:
        """Adds a note."""
        self.rows.append(Note(id=len(self.rows) + 1, text=text[:8].lower()))
        if text == "flaky":
            raise RuntimeError("Bad gateway")
        return self.rows[-1]

    def tools(self, wrap=lambda each: each):
        return [wrap(each) for each in (self.list_notes, self.get_note, self.create_note)]


def guard(id, kind, operation, parameter=None, value=None, **detail):
    return {"id": id, "kind": kind, "operation": operation, "parameter": parameter, "value": value, "detail": detail}


def route(name, *inputs, **more):
    return {name: {"method": "TOOL", "path": name, "query": [*inputs], "resource": "note", "caveat": CAVEAT, **more}}


PAGING = {"rows": "notes", "id": "id", "paging": "offset", "inputs": "body", "size": "limit", "position": "offset"}
INPUTS = ["limit", "offset", "since"]
GUARDS = {
    "format": 1,
    "guards": [
        guard("B1", "limit_capped", "list_notes", "limit", 2),
        guard("B2", "value_truncated", "create_note", "text", 8),
        guard("B3", "value_coerced", "create_note", "text", field="text"),
        guard("B4", "error_after_commit", "create_note", statuses=[502], role="create"),
    ],
    "operations": route("list_notes", *INPUTS, reads=True, listing=PAGING | {"first": 0}, inputs=INPUTS, largest=2)
    | route("get_note", "id", reads=True, needs=["id"], binds={"id": ["note", 0]})
    | route("create_note", "text"),
    "resources": {"note": {"create": "create_note", "read": "get_note", "lists": ["list_notes"], "key": ["id"]}},
}


@pytest.fixture
def notes():
    return Notes()


def test_functions_keep_their_kind_and_signature(notes):
    for bare, guarded in zip(notes.tools(), guard_tools(notes.tools(), GUARDS), strict=True):
        assert (guarded.__name__, inspect.signature(guarded)) == (bare.__name__, inspect.signature(bare))
        assert inspect.iscoroutinefunction(guarded) == inspect.iscoroutinefunction(bare)
        assert CAVEAT in guarded.__doc__ and CAVEAT not in bare.__doc__


def test_a_caveat_survives_a_frameworks_reading_of_the_docstring(notes):
    tool = agents.function_tool(guard_tools(notes.tools(), GUARDS)[0])
    assert tool.description == f"Lists notes.\n\n{CAVEAT}"
    assert tool.params_json_schema["properties"]["limit"]["description"] == "How many."


def test_what_no_guard_changed_is_the_tools_own(notes):
    list_notes, get_note, _ = guard_tools(notes.tools(), GUARDS)
    assert list_notes() is notes.last
    assert asyncio.run(get_note(1)) is notes.rows[0]
    with pytest.raises(LookupError) as raised:
        asyncio.run(get_note(99))
    assert raised.value is notes.missing


def test_a_repaired_result_has_the_tools_type(notes):
    list_notes, _, create_note = guard_tools(notes.tools(), GUARDS)
    assert list_notes(5, since=date(2020, 1, 1)) == Page(notes=notes.rows)
    assert create_note("flaky") == Note(id=6, text="flaky")
    assert len(notes.rows) == 6


def test_a_sync_tool_reads_through_an_async_one_inside_a_running_loop(notes):
    async def main():
        return guard_tools(notes.tools(), GUARDS)[2]("flaky")

    assert asyncio.run(main()).id == 6


def test_a_function_raises_a_refusal_and_logs_a_warning(notes, caplog):
    create_note = guard_tools(notes.tools(), GUARDS)[2]
    with pytest.raises(GuardRefused, match="B2"):
        create_note("far too long")
    assert create_note("LOUD") is notes.rows[5]
    assert "B3 value_coerced warning" in caplog.text
    assert guard_tools(notes.tools(), GUARDS, without=["B2"])[2]("far too long").text == "far too "


def test_without_the_tool_to_look_with_the_outcome_is_unknown(notes, caplog):
    with pytest.raises(OutcomeUnknown) as raised:
        guard_tools([notes.create_note], GUARDS)[0]("flaky")
    assert (raised.value.body, str(raised.value.__cause__)) == (None, "Bad gateway")
    assert "which guard_tools was not given" in caplog.text


def test_a_result_without_json_is_passed_on():
    circle = []
    circle.append(circle)
    for result in (None, circle, object()):

        def get_note(id: int, result=result):
            return result

        guards = GUARDS | {"guards": [guard("B1", "schema_differs", "get_note", "id", expected="integer")]}
        assert guard_tools([get_note], guards)[0](1) is result


def test_a_generator_is_not_used_up(notes):
    def list_notes(limit: int = 2, offset: int = 0):
        yield from notes.list_notes(limit, offset).notes

    listing = route("list_notes", *INPUTS, reads=True, listing=PAGING | {"first": 0, "rows": ""}, inputs=INPUTS)
    (guarded,) = guard_tools([list_notes], GUARDS | {"operations": listing})
    assert list(guarded()) == notes.rows[:2]
    assert list(guarded(5)) == notes.rows


def test_text_stays_text(notes):
    def list_notes(limit: int = 2, offset: int = 0) -> str:
        return notes.list_notes(limit, offset).model_dump_json(indent=1)

    (guarded,) = guard_tools([list_notes], GUARDS)
    assert guarded() == list_notes()
    assert len(json.loads(guarded(limit=5))["notes"]) == 5


def test_one_callers_listing_is_not_served_to_another():
    def list_notes(user, limit: int = 2, offset: int = 0, since: str | None = None):
        return {"notes": [{"id": n, "owner": user["name"]} for n in (3, 1, 4, 2)][offset : offset + limit]}

    sorts = {"id": {"field": "id", "descending": False}}
    guards = GUARDS | {"guards": [guard("B1", "order_differs", "list_notes", "since", sorts=sorts)]}
    (guarded,) = guard_tools([list_notes], guards)
    assert guarded({"name": "a"}, since="id")["notes"] == [{"id": n, "owner": "a"} for n in (1, 2)]
    assert guarded({"name": "b"}, offset=2, since="id")["notes"] == [{"id": n, "owner": "b"} for n in (3, 4)]


@pytest.mark.parametrize(
    ("tools", "guards", "words"),
    [
        (print, GUARDS, "takes a list of tools"),
        (["shelf:TOOLS"], GUARDS, "the tools themselves"),
        ([print], GUARDS, "for other tools"),
        (Notes().tools() * 2, GUARDS, "Two tools are named"),
        ([print], GUARDS | {"operations": {"GET /a": {"method": "GET", "path": "/a"}}}, "for an HTTP API"),
        ([print], "nowhere/guards.json", "Cannot read"),
    ],
)
def test_bad_input_is_explained(tools, guards, words):
    with pytest.raises(InputError, match=words):
        guard_tools(tools, guards)


def test_a_tool_that_needs_no_guard_is_given_back(notes):
    others = [print, agents.WebSearchTool()]
    assert guard_tools([*notes.tools(), *others], GUARDS)[3:] == others


def by_agents(tools, name, arguments, context=None):
    model = ScriptedModel([[function_call(name, arguments, call_id="1")], [assistant_message("done")]])
    agent, config = agents.Agent("a", tools=tools, model=model), agents.RunConfig(tracing_disabled=True)
    result = asyncio.run(agents.Runner.run(agent, "go", context=context, run_config=config))
    return "".join(str(item.raw_item["output"]) for item in result.new_items if item.type == "tool_call_output_item")


def by_langchain(tools, name, arguments):
    tool = next(each for each in tools if each.name == name)
    message = asyncio.run(tool.ainvoke({"type": "tool_call", "id": "1", "name": name, "args": arguments}))
    return f"{message.status}: {message.content}"


def by_pydantic_ai(tools, name, arguments, context=None):
    def model(messages, _):
        if len(messages) == 1:
            return ModelResponse([ToolCallPart(name, arguments)])
        return ModelResponse([TextPart(" ".join(str(part.content) for part in messages[-1].parts))])

    return asyncio.run(pydantic_ai.Agent(FunctionModel(model), tools=tools).run("go", deps=context)).output


FRAMEWORKS = {
    "agents": (agents.function_tool, by_agents),
    "langchain": (langchain_tool, by_langchain),
    "pydantic-ai": (pydantic_ai.Tool, by_pydantic_ai),
}
SCHEMAS = {
    "agents": lambda tool: tool.params_json_schema,
    "langchain": lambda tool: tool.args,
    "pydantic-ai": lambda tool: tool.tool_def.parameters_json_schema,
}


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_frameworks_model_is_told_what_guards_did(framework, notes):
    wrap, ask = FRAMEWORKS[framework]
    bare = notes.tools(wrap)
    guarded = guard_tools(bare, GUARDS)
    for before, after in zip(bare, guarded, strict=True):
        assert type(after) is type(before)
        assert SCHEMAS[framework](after) == SCHEMAS[framework](before)
        assert after.description == f"{before.description}\n\n{CAVEAT}"

    assert ask(guarded, "get_note", {"id": 1}) == ask(bare, "get_note", {"id": 1})
    whole = {"limit": 5, "since": "2020-01-01"}
    assert "note 5" in ask(guarded, "list_notes", whole) and "note 5" not in ask(bare, "list_notes", whole)
    assert "B2, value_truncated" in ask(guarded, "create_note", {"text": "far too long"})
    warned = ask(guarded, "create_note", {"text": "LOUD"})
    assert "text='loud'" in warned or '"text":"loud"' in warned
    assert "B3 value_coerced warning" in warned
    assert "flaky" in ask(guarded, "create_note", {"text": "flaky"})
    assert [row.text for row in notes.rows[5:]] == ["loud", "flaky"]


def test_a_tools_own_exception_goes_the_frameworks_way(notes):
    for framework in ("langchain", "pydantic-ai"):
        wrap, ask = FRAMEWORKS[framework]
        with pytest.raises(LookupError):
            ask(guard_tools(notes.tools(wrap), GUARDS), "get_note", {"id": 99})
    tools = notes.tools(lambda each: agents.function_tool(each, failure_error_function=lambda _, e: f"Oh: {e}"))
    assert by_agents(guard_tools(tools, GUARDS), "get_note", {"id": 99}) == "Oh: no such note"

    notes.missing = ToolException("no such note")
    tools = notes.tools(langchain_tool)
    with pytest.raises(ToolException):
        by_langchain(guard_tools(tools, GUARDS), "get_note", {"id": 99})
    tools[1].handle_tool_error = True
    assert by_langchain(guard_tools(tools, GUARDS), "get_note", {"id": 99}) == "error: no such note"


def test_a_guards_own_calls_carry_the_context():
    def with_agents(context: agents.RunContextWrapper, limit: int = 2, offset: int = 0):
        return context.context.list_notes(limit, offset)

    def with_pydantic_ai(context: pydantic_ai.RunContext, limit: int = 2, offset: int = 0):
        return pydantic_ai.ToolReturn(context.deps.list_notes(limit, offset), content="its own words")

    @langchain_tool("list_notes", response_format="content_and_artifact")
    def with_langchain(store: Annotated[object, InjectedToolArg], limit: int = 2, offset: int = 0):
        """Lists notes."""
        return store.list_notes(limit, offset), "its artifact"

    tools = guard_tools([agents.function_tool(with_agents, name_override="list_notes")], GUARDS)
    assert "note 5" in by_agents(tools, "list_notes", {"limit": 5}, Notes())
    tools = guard_tools([pydantic_ai.Tool(with_pydantic_ai, name="list_notes")], GUARDS)
    told = by_pydantic_ai(tools, "list_notes", {"limit": 5}, Notes())
    assert "note 5" in told and "its own words" in told
    call = {"type": "tool_call", "id": "1", "name": "list_notes", "args": {"limit": 5, "store": Notes()}}
    message = guard_tools([with_langchain], GUARDS)[0].invoke(call)
    assert "note 5" in message.content and message.artifact == "its artifact"


def test_a_guard_does_not_start_a_tool_that_needs_approval(notes):
    tools = [agents.function_tool(each, needs_approval=each != notes.create_note) for each in notes.tools()]
    guarded = guard_tools(tools, GUARDS)
    told = by_agents(guarded, "create_note", {"text": "flaky"})
    assert "Look for the result" in told and "Bad gateway" not in told
    assert by_agents(guarded, "list_notes", {}) == ""  # the run stops to ask
    assert notes.last is None


def test_a_policy_of_approval_is_asked_as_before(notes):
    async def is_large(_context, arguments, _id):
        return arguments["limit"] > 5

    def list_notes(limit: int, offset: int) -> Page:
        return notes.list_notes(limit, offset)

    guarded = guard_tools([agents.function_tool(list_notes, needs_approval=is_large)], GUARDS)
    assert "note 5" in by_agents(guarded, "list_notes", {"limit": 5, "offset": 0})
    assert by_agents(guarded, "list_notes", {"limit": 6, "offset": 0}) == ""
    assert by_agents(guarded, "list_notes", {"limit": 5, "offset": "0"}) == ""  # validation would alter it


def test_a_subclass_of_langchains_tool(notes):
    class Lister(BaseTool):
        name: str = "list_notes"
        description: str = "Lists notes."

        def _run(self, limit: int = 2, offset: int = 0) -> Page:
            return notes.list_notes(limit, offset)

    (guarded,) = guard_tools([Lister()], GUARDS)
    assert isinstance(guarded, Lister) and guarded.args == Lister().args
    assert guarded.invoke({}) is notes.last
    assert guarded.invoke({"limit": 5}) == asyncio.run(guarded.ainvoke({"limit": 5})) == Page(notes=notes.rows)


def test_a_pydantic_ai_tool_whose_only_argument_is_a_model(notes):
    class Query(BaseModel):
        limit: int = 2
        offset: int = 0

    def list_notes(query: Query) -> Page:
        return notes.list_notes(query.limit, query.offset)

    assert "note 5" in by_pydantic_ai(guard_tools([pydantic_ai.Tool(list_notes)], GUARDS), "list_notes", {"limit": 5})
