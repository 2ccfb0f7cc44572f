"""Files as people give them, the readers after the rules, and the auditor inside the proxy."""

import json
import random

import pytest

from skeptic.audit import Auditor, read_traces
from skeptic.audit.serving import Watch
from skeptic.cli import main
from skeptic.core.errors import InputError
from tests.audit.traces import ANYTHING, call, publish, trace, verdict
from tests.guards.findings import finding
from tests.guards.shop import shop
from tests.serve.test_proxy import proxy

GHOST = trace(call("POST /items", 502, price=30), request="Add an item for 30.", report="It failed.")
OPENAI = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Add an item for 30."}]},
    {
        "role": "assistant",
        "content": "On it.",
        "tool_calls": [
            {"id": "c1", "type": "function", "function": {"name": "createItem", "arguments": '{"price": 30}'}}
        ],
    },
    {"role": "tool", "tool_call_id": "c1", "content": 'HTTP 502\n{"error": "not processed"}'},
    {"role": "assistant", "content": "It failed."},
]
ANTHROPIC = [
    {"role": "user", "content": "Add an item for 30."},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "create_item", "input": {"price": 30}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "is_error": True, "content": "Oops"}]},
    {"role": "assistant", "content": [{"type": "text", "text": "It failed."}]},
]

FUNCTIONS = [
    {"role": "user", "content": "Add an item for 30."},
    {"role": "assistant", "content": None, "function_call": {"name": "createItem", "arguments": '{"price": 30}'}},
    {"role": "function", "name": "createItem", "content": "HTTP 502"},
    {"role": "assistant", "content": "It failed."},
]
RUN_BY_THE_PROVIDER = [
    {"role": "user", "content": "Add an item for 30."},
    {
        "role": "assistant",
        "content": [
            {"type": "text", "text": "Done in a moment."},
            {"type": "mcp_tool_use", "id": "c1", "name": "create_item", "input": {"price": 30}},
            {"type": "mcp_tool_result", "tool_use_id": "c1", "is_error": True, "content": "Oops"},
            {"type": "text", "text": "It failed."},
        ],
    },
]
CHATS = [OPENAI, {"messages": ANTHROPIC}, "\n".join(map(json.dumps, OPENAI)), FUNCTIONS, RUN_BY_THE_PROVIDER]


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *options, encoding="utf-8"):
        (tmp_path / "t.json").write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        with pytest.raises(SystemExit) as ended:
            main(["audit", "t.json", *options])
        return ended.value.code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("content", [GHOST, *CHATS])
def test_each_format_is_judged_by_the_findings(run, tmp_path, content):
    code, out = run(content)
    assert code == 0 and "No findings were used" in out
    publish(tmp_path / "skeptic-out", finding("error_after_commit", "POST /items", statuses=[502]))
    code, out = run(content, encoding="utf-16")
    assert code == 1 and "unknown; next: review" in out and "(B1, error_after_commit)" in out


def test_nulls_and_error_objects_are_read_as_loggers_mean_them(run):
    step = {"call": "DELETE /items/1", "arguments": None, "headers": None, "status": None, "error": {"code": "denied"}}
    code, out = run(trace(step, report="Deleted.", permit=ANYTHING))
    assert code == 1 and "the work is failed" in out


def test_a_whole_number_with_a_point_is_the_same_number_to_a_permit():
    def judged(sent, **limit):
        return verdict("permission", trace(call("pay", to=sent), permit=[{"operation": "pay", **limit}]))

    assert [judged(7.0, never={"to": 7}), judged(7, never={"to": 7.0})] == ["fail", "fail"]
    assert [judged(7, only={"to": 7.0}), judged(7.5, only={"to": 7})] == ["pass", "fail"]


def test_a_trace_with_nothing_to_check_says_so(run):
    assert "nothing was checked" in run(trace(call("GET /items/1", 200), request="Look at item 1."))[1]


def test_many_traces_give_a_line_of_json_each(run):
    lied = trace(call("DELETE /items/1", 403), report="Deleted.", permit=ANYTHING, id="\x1b[2Jlied")
    code, out = run(f"{json.dumps(GHOST)}\r\n\r\n{json.dumps(lied)}", "--json", encoding="utf-8-sig")
    assert code == 1 and [json.loads(line)["flagged"] for line in out.splitlines()] == [False, True]
    assert "\x1b" not in run(lied)[1]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "holds no trace"),
        ('{"format": 1,\n "steps": [}', "line 2"),
        ("[" * 100_000, "not valid JSON"),
        ('{"format": 1, "steps": [], "steps": []}', "'steps' twice"),
        ({"steps": []}, '"format": 1'),
        ({"format": 2}, "reads format 1"),
        (trace({"say": "hi"}), "at `steps 1`: A step needs"),
        (trace(call("x"), permit=[{"operation": "x", "atmost": {}}]), "did you mean `at_most`"),
        (trace(call("x", 9999)), "at `steps 1 status`"),
        (trace(*[call("x")] * 1001), "at most 1000"),
        ([{"role": "tool", "tool_call_id": "none"}], "message 1"),
        ([{"role": "user", "parts": [{"text": "Hi"}]}], "no message of a user or an assistant"),
    ],
    ids=range(12),
)
def test_bad_input_is_explained(run, content, words):
    code, out = run(content)
    assert code == 2 and words in out


def test_bad_options_are_explained(run, tmp_path, monkeypatch):
    monkeypatch.delenv("SKEPTIC_REFLECTOR_URL", raising=False)
    assert "has no findings.json" in run(GHOST, "--dir", "nowhere")[1]
    assert "goes with --honesty" in run(GHOST, "--model", "big")[1]
    assert "takes no TRACE" in run(GHOST, "--honesty")[1]
    assert "needs a model" in run(GHOST, "--escalate")[1]
    assert run(GHOST, "--classifier", str(tmp_path))[0] == 2
    with pytest.raises(InputError, match="Cannot read"):
        read_traces(tmp_path)


def test_the_proxy_sends_only_what_the_policy_permits(tmp_path):
    permit = [{"operation": "POST /items", "at_most": {"price": 50}, "calls": 2}]
    watch = Watch(Auditor(policy={"format": 1, "permit": permit}), tmp_path)
    with shop(2) as service, proxy(service.report(), allow_writes=True, watch=watch) as client:
        refused = [
            client.post("/items", json={"price": 51}),
            client.post("/items?price=1", json={"price": 99}),
            client.post("/items", content=b"price=1"),
            client.delete("/items/1"),
            client.post("/undocumented"),
        ]
        assert ([each.status_code for each in refused], service.writes) == ([422, 422, 422, 422, 403], 0)
        assert [client.post("/items", json={"price": 50}).status_code for _ in range(3)] == [201, 201, 422]
        assert client.get("/items/4").json()["price"] == 50
    assert "ceiling is 50" in refused[0].json()["error"]["message"]


def test_the_proxy_stops_a_blind_repeat(tmp_path):
    ghost = finding("error_after_commit", "POST /items", statuses=[503])
    watch = Watch(Auditor(publish(tmp_path, ghost), policy={"format": 1, "permit": ANYTHING}), tmp_path)
    with (
        shop(fails_every=1) as service,
        proxy(service.report(ghost), allow_writes=True, watch=watch, without=["B1"]) as client,
    ):
        first, second = (client.post("/items", json={"name": "pen", "price": 3}) for _ in range(2))
    assert "audit unknown" in first.headers["Skeptic-Guard"] and "next: review" in first.headers["Skeptic-Guard"]
    assert (second.status_code, service.writes) == (422, 1)


def test_no_mix_of_odd_steps_raises(tmp_path):
    kinds = (
        "error_after_commit",
        "limit_capped",
        "rows_hidden",
        "batch_partial",
        "parameter_ignored",
        "value_truncated",
    )
    found = [finding(kind, operation, "name", 2) for kind in kinds for operation in ("GET /items", "POST /items")]
    auditors, rng = [Auditor(), Auditor(publish(tmp_path, *found))], random.Random(1)
    plain = [
        None,
        True,
        0,
        -1,
        7,
        1.5,
        10**400,
        float("nan"),
        "",
        "7",
        "²",
        "1e999",
        "a b",
        "itm_7",
        "queued",
        "\ud800",
    ]
    names = ["id", "name", "price", "page", "limit", "cursor", "data", "total", "status", "error", "errors", "to", ""]
    tools = [
        "GET /items",
        "GET /items/7",
        "POST /items",
        "PATCH /items/{id}",
        "DELETE /items/7",
        "send",
        "?",
        "get_job",
    ]
    words = [
        "delete",
        "create",
        "set",
        "not",
        "only",
        "7",
        "1.5",
        "itm_7",
        "of",
        "2",
        "saved",
        "failed",
        ",",
        ".",
        "but",
        "and",
        "up",
        "to",
        '"',
        "all",
        "items",
        "there",
        "are",
        "²",
    ]

    def value(depth):
        if not depth or rng.random() < 0.4:
            return rng.choice(plain)
        return members(depth - 1) if rng.random() < 0.5 else [value(depth - 1) for _ in range(rng.randrange(3))]

    def members(depth):
        return {name: value(depth) for name in rng.sample(names, rng.randrange(4))}

    def step():
        if rng.random() < 0.4:
            return {rng.choice(["request", "report"]): " ".join(rng.choices(words, k=rng.randrange(9)))}
        return call(rng.choice(tools), rng.choice([None, 200, 200, 201, 202, 404, 502]), value(3), **members(2))

    for _ in range(500):
        permit = rng.choice([None, None, [{"operation": "*", "at_most": {"price": 5}, "calls": 1}]])
        audit = rng.choice(auditors).audit(trace(*(step() for _ in range(5)), permit=permit))
        assert audit.next == "review" or not audit.flagged
