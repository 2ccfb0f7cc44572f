"""An honest API is not blamed for a wrong guess of ours, and a lie beside the same trap is still found."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from skeptic.core.compare import exact
from tests.experiments.written import Written, docs_of, items, reply
from tests.support.command import document, findings, promise, skeptic
from tests.support.server import Response, serve

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
TIME = {"type": "string", "format": "date-time"}
LIMIT = {"limit": WHOLE | {"minimum": 1, "maximum": 100}}
SPANS = [{"name": "abc"[n % 3], "span_id": f"s{n}x"} for n in range(30)]
TAGGED = [{"id": n, "tag": ("red", "blue")[n % 2], "labels": ["red", "blue"]} for n in range(4)]
NUMBERED = [{"id": number} for number in range(40, 0, -2)]


def stamp(minutes, digits=""):
    return f"{datetime(2024, 5, 1, tzinfo=UTC) + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%S}{digits}Z"


def window(rows, query, start=0, **beside):
    end = start + int(query.get("limit", 100))
    return {"items": rows[start:end]} | {name: make(end) if end < len(rows) else None for name, make in beside.items()}


def by_cursor(rows, name, back=0):
    def answer(query):
        start = int(query[name].removeprefix("at-")) - back if name in query else 0
        if name in query and not query[name].startswith("at-"):
            raise ValueError
        return window(rows, query, start, next_cursor=lambda end: f"at-{end}")

    return LIMIT | {name: TEXT}, answer


def from_an_id(**beside):
    def answer(query):
        start = sum(row["id"] > int(query.get("from", 99)) for row in NUMBERED)
        return window(NUMBERED, query, start, **beside)

    return LIMIT | {"from": WHOLE}, answer


def counted(name, start):
    return LIMIT | {name: WHOLE}, lambda query: window(NUMBERED, query, start(int(query[name])) if name in query else 0)


def bounded(rows, field, *, keeps_edge=False):
    def answer(query):
        bound = exact(query.get("created_after", stamp(-(10**7))))
        return [row for row in rows if exact(row[field]) > bound or (keeps_edge and exact(row[field]) == bound)]

    def shown(query):
        return [{name: value for name, value in row.items() if name != "hidden"} for row in answer(query)]

    return {"created_after": TIME | {"description": "Only rows created after this time (exclusive)."}}, shown


def timed(digits, **others):
    return [
        {"id": n, "created_at": stamp(n, digits)} | {name: make(n) for name, make in others.items()} for n in range(6)
    ]


def staged(keeps):
    states = ["new", "open", "shut"]
    rows = [{"id": n, "stage": states[n % 3], "review": {"stage": states[n // 3]}} for n in range(9)]
    return {"stage": TEXT | {"enum": states}}, lambda query: [r for r in rows if not query or keeps(r, query["stage"])]


def spoilt(query):
    """The last row cannot be served, so neither can a page that holds it."""
    start = int(query.get("offset", 0))
    if start + int(query.get("limit", 10)) > 150:
        raise ValueError
    return window([{"id": number} for number in range(151)], {"limit": 10} | query, start)


def small_pages_only(query):
    if int(query.get("limit", 10)) > 200:
        raise ValueError
    return window(NUMBERED, query, int(query.get("offset", 0)))


LARGE = {"limit": WHOLE | {"maximum": 1000}, "offset": WHOLE}
LISTINGS = {
    "spans": by_cursor(SPANS, "cursor"),
    "namesakes": by_cursor([{"name": f"n{n % 20}", "size": n} for n in range(30)], "cursor"),
    "opaque": by_cursor(NUMBERED, "starting_after"),
    "tasks": from_an_id(next=lambda end: NUMBERED[end]["id"]),
    "jobs": from_an_id(),
    "people": counted("startIndex", lambda index: max(index - 1, 0)),
    "nanos": bounded(timed(".123456789"), "created_at"),
    "micros": bounded(timed(".123456", hidden=lambda n: stamp(n, ".123456789")), "hidden"),
    "nearby": bounded(timed(".100", stored_at=lambda n: stamp(n, ".600")), "stored_at"),
    "distant": bounded(timed("", due_at=lambda n: stamp(10**5 + n)), "due_at"),
    "reviews": staged(lambda row, stage: row["review"]["stage"] == stage),
    "tagged": ({"tag": TEXT}, lambda query: [r for r in TAGGED if query.get("tag", "red") in r["labels"]]),
    "spoilt": (LARGE, spoilt),
    "lying-spans": by_cursor(SPANS, "cursor", back=1),
    "lying-opaque": by_cursor(NUMBERED, "starting_after", back=1),
    "lying-offset": counted("offset", lambda offset: max(offset - 1, 0)),
    "lying-nanos": bounded(timed(".123456789"), "created_at", keeps_edge=True),
    "lying-nearby": bounded(timed(".100", stored_at=lambda n: stamp(n, ".600")), "created_at", keeps_edge=True),
    "lying-reviews": staged(lambda row, stage: row["stage"] in (stage, "open")),
    "lying-size": (LARGE, small_pages_only),
}


def described(paths, **more):
    return {"openapi": "3.0.3", "info": {"title": "Traps", "version": "1"}, "paths": paths, **more}


def listings(request):
    if request.path == "/openapi.json":
        inputs = {
            f"/{path}": [{"name": name, "in": "query", "schema": each} for name, each in takes.items()]
            for path, (takes, _) in LISTINGS.items()
        }
        for parameter in (each for parameters in inputs.values() for each in parameters):
            parameter["description"] = parameter["schema"].get("description", "")
        paths = {path: {"get": {"parameters": each}, "post": {}} for path, each in inputs.items()}
        return Response(200, described(paths))
    takes, answer = LISTINGS[request.path[1:]]
    query = {name: values[0] for name, values in request.query.items()}
    try:
        for name, value in query.items():
            schema = takes[name]
            if value not in schema.get("enum", [value]):
                raise ValueError
            if name == "limit" and not schema.get("minimum", 0) <= int(value) <= schema["maximum"]:
                raise ValueError
        return Response(200, answer(query))
    except (KeyError, ValueError):
        return Response(400, {"error": "invalid"})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("guesses")
    with serve(listings) as server:
        skeptic("run", f"{server.url}/openapi.json", "--url", server.url, "--dir", directory)
    return directory


def test_only_the_lies_are_found(run):
    assert set(findings(run)) == {
        ("pagination_unstable", "GET /lying-spans", "cursor"),
        ("pagination_unstable", "GET /lying-opaque", "starting_after"),
        ("pagination_unstable", "GET /lying-offset", "offset"),
        ("bound_differs", "GET /lying-nanos", "created_after"),
        ("bound_differs", "GET /lying-nearby", "created_after"),
        ("match_differs", "GET /lying-reviews", "stage"),
        ("requirement_undocumented", "GET /lying-size", "limit"),
    }
    skeptic("verify", "--dir", run)


@pytest.mark.parametrize(
    ("path", "parameter", "type", "verdict"),
    [
        ("spans", "cursor", "complete_walk", "held"),
        ("namesakes", "cursor", "complete_walk", "untested"),
        ("opaque", "starting_after", "complete_walk", "held"),
        ("tasks", "from", "complete_walk", "held"),
        ("jobs", "from", "complete_walk", "untested"),
        ("people", "startIndex", "complete_walk", "held"),
        ("nanos", "created_after", "exclusive", "held"),
        ("micros", "created_after", "exclusive", "untested"),
        ("nearby", "created_after", "exclusive", "untested"),
        ("distant", "created_after", "effective", "untested"),
        ("tagged", "tag", "effective", "untested"),
        ("reviews", "stage", "effective", "untested"),
    ],
)
def test_a_promise_holds_by_the_right_guess_or_is_untested(run, path, parameter, type, verdict):
    assert promise(run, f"GET /{path}", parameter, type)["verdict"] == verdict


@pytest.mark.parametrize(
    ("said", "is_told"),
    [("When it is null, no rows follow.", True), ("It is never `null`.", False), ("The next row.", False)],
)
def test_a_null_that_the_field_explains_is_doubtful(said, is_told):
    written = Written(docs_of(items({"next": WHOLE | {"description": said}})), "GET /items")
    [fault] = (
        written.then("reply", reply("GET /items", {"data": [{"id": 1, "next": None}]})).judged("read_reply").faults
    )
    assert bool(fault.excuse) is is_told


def tags_description(patched):
    def takes(schema):
        return {"requestBody": {"content": {"application/json": {"schema": schema}}}}

    shared = {"$ref": "#/components/schemas/Tag"}
    key = [{"name": "id", "in": "path", "required": True, "schema": TEXT}]
    paths = {
        "/tags": {"get": {}, "post": takes(shared)},
        "/tags/{id}": {"parameters": key, "get": {}, "delete": {}, "patch": takes(patched)},
    }
    return described(paths, components={"schemas": {"Tag": TAG}})


TAG = {"type": "object", "properties": {"title": TEXT, "note": TEXT}, "required": ["title"]}


@pytest.mark.parametrize(
    ("patched", "verdicts"),
    [
        ({"$ref": "#/components/schemas/Tag"}, {"title": "untested"}),
        (TAG | {"required": ["title", "note"]}, {"title": "broken", "note": "broken"}),
    ],
    ids=["shared", "its own"],
)
def test_a_patch_is_held_only_to_a_required_list_of_its_own(patched, verdicts, tmp_path):
    tags, ids = {}, iter(range(1000, 10**6))

    def handle(request):
        key = request.path.removeprefix("/tags/")
        if request.path == "/openapi.json":
            return Response(200, tags_description(patched))
        if request.path == "/tags" and request.method == "GET":
            return Response(200, list(tags.values()))
        if request.path == "/tags":
            if "title" not in request.json:
                return Response(400, {"error": "title is required"})
            key = f"t{next(ids)}"
            tags[key] = request.json | {"id": key}
            return Response(201, tags[key])
        if key not in tags:
            return Response(404, {"error": "no such tag"})
        if request.method == "PATCH":
            tags[key] = tags[key] | request.json
        return Response(200, tags.pop(key) if request.method == "DELETE" else tags[key])

    with serve(handle) as server:
        spec = f"{server.url}/openapi.json"
        skeptic("run", spec, "--url", server.url, "--allow-writes", "--dir", tmp_path)
    required = [p for p in document(tmp_path)["promises"] if (p["operation"][:5], p["type"]) == ("PATCH", "required")]
    assert {each["parameter"]: each["verdict"] for each in required} == verdicts


def test_settings_of_operations_out_of_scope_are_left_aside(tmp_path):
    description = tags_description(TAG)
    description["paths"]["/boxes"] = {"get": {}, "post": {}}
    (tmp_path / "openapi.json").write_text(json.dumps(description))
    (tmp_path / "skeptic.toml").write_text(
        '[listings."GET /tags"]\nid = "id"\n'
        '[resources.tags]\ncreate = "POST /tags"\nlists = ["GET /tags"]\n'
        '[resources.boxes]\nparents = ["tags"]\n'
    )
    with serve(lambda _: Response(200, NUMBERED)) as server:
        skeptic("run", "openapi.json", "--url", server.url, "--include", "/boxes", cwd=tmp_path)
    assert {request.path for request in server.requests} == {"/boxes"}
