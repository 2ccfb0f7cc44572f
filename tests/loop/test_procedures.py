"""Procedures are tested as resources are, and a delete is given one key of ours and nothing else."""

import base64
import threading

import pytest

from skeptic.contract.model import spelling
from tests.experiments.written import FLAG, TEXT, content, docs_of
from tests.support.command import findings, skeptic
from tests.support.server import Response, serve

BYTES, LONG = {"type": "string", "format": "byte"}, {"type": "string", "format": "int64"}
SERVICE = "/twirp/desk.v1.DeskService"


def shape(**members):
    return {"type": "object", "properties": members}


def post(takes, gives, summary=""):
    return {"post": {"summary": summary, "requestBody": content(takes), "responses": {"200": content(gives)}}}


def family(spell, noun, **more):
    row = shape(id=LONG, title=TEXT, text=BYTES)
    since = {"type": "string", "format": "date", "description": "Only those made after this date."}
    return {
        spell("create"): post(shape(title=TEXT, text=BYTES, **more), shape(**{noun: row}), "Creates one."),
        spell("get"): post(shape(**{f"{noun}_id": LONG}), shape(**{noun: row}), "Gets one."),
        spell("delete"): post(shape(id=LONG, prefix=TEXT, everything=FLAG), shape(), "Deletes one."),
        spell("list"): post(shape(since=since, **more), shape(rows={"type": "array", "items": row}), "Lists them."),
    }


def twirp(noun, **more):
    return family(lambda verb: f"{SERVICE}/{verb.title()}{noun.title()}{'s' * (verb == 'list')}", noun, **more)


class Desk:
    """Its notes keep 30 bytes of text, and are listed only with `since`. Its memos are as described."""

    def __init__(self):
        self.rows = {noun: {"1": {"id": "1", "title": "theirs"}} for noun in ("note", "memo")}
        self.made, self.deletes, self.lock = 1, [], threading.Lock()

    def __call__(self, request):
        if request.method == "GET":
            info = {"title": "Desk", "version": "1"}
            return Response(200, {"openapi": "3.0.3", "info": info, "paths": twirp("note") | twirp("memo")})
        name = request.path.rpartition("/")[2].lower().removesuffix("s")
        with self.lock:
            try:
                return Response(200, getattr(self, name[:-4])(name[-4:], request.json))
            except KeyError as missing:
                return Response(400 if missing.args == ("since",) else 404, {"msg": f"{missing} is missing"})
            except (TypeError, ValueError):
                return Response(400, {"msg": "malformed"})

    def create(self, noun, body):
        title, text = "" + (body.get("title") or ""), base64.b64decode(body.get("text") or "", validate=True)
        self.made += 1
        row = {"id": str(self.made), "title": title, "text": base64.b64encode(text[: 30 if noun == "note" else None])}
        row["text"] = row["text"].decode()
        self.rows[noun][row["id"]] = {name: value for name, value in row.items() if value}
        return {noun: self.rows[noun][row["id"]]}

    def get(self, noun, body):
        return {noun: self.rows[noun][body[f"{noun}_id"]]}

    def delete(self, noun, body):
        self.deletes.append(body)
        del self.rows[noun][body["id"]]
        return {}

    def list(self, noun, body):
        return {"rows": list(self.rows[noun].values())} if noun == "memo" or body["since"] else {}


def test_a_service_of_procedures_is_tested_and_left_as_it_was(tmp_path):
    desk = Desk()
    with serve(desk) as server:
        skeptic("run", f"{server.url}/openapi.json", "--url", server.url, "--allow-writes", "--dir", tmp_path)
    assert {each for each in findings(tmp_path) if each[0] != "unknown_parameter_accepted"} == {
        ("value_truncated", f"POST {SERVICE}/CreateNote", "text"),
        ("requirement_undocumented", f"POST {SERVICE}/ListNotes", "since"),
    }
    assert desk.rows == Desk().rows
    assert {tuple(body) for body in desk.deletes} == {("id",)}


@pytest.mark.parametrize("path", ["/api/notes.{}", "/v1/notes:{}", "/v1/note/{}", "/rpc/{}_note"])
def test_each_way_to_name_a_procedure_gives_one_resource(path):
    (resource,) = docs_of(family(path.format, "note")).model.resources.values()
    found = [resource.create, resource.read, resource.delete, *resource.lists]
    assert found == [f"POST {path.format(verb)}" for verb in ("create", "get", "delete", "list")]


def test_a_row_that_the_create_and_the_listing_name_is_a_parent():
    resources = docs_of(twirp("note") | twirp("remark", note_id=LONG)).model.resources
    assert resources["remark"].parents == ["note"]


def test_a_delete_that_takes_only_a_filter_is_withheld():
    key = f"{SERVICE}/DeleteNote"
    docs = docs_of(twirp("note") | {key: post(shape(prefix=TEXT), shape(), "Deletes notes.")})
    assert docs.withheld(f"POST {key}")


def test_an_empty_key_is_never_sent():
    delete = docs_of(twirp("note")).contract.operations[f"POST {SERVICE}/DeleteNote"]
    with pytest.raises(ValueError, match="empty"):
        spelling.request(delete, {"id": ""}, {}, {})


def rest(method, takes):
    named = [{"name": "id", "in": "path", "required": True, "schema": TEXT}]
    one = {"responses": {"200": content(shape(id=TEXT, title=TEXT))}}
    write = post(takes, shape(), "Create notes")["post"]
    return docs_of({"/notes": {method: write}, "/notes/{id}": {"parameters": named, "get": one, "delete": one}})


def test_a_list_is_posted_one_row_at_a_time_and_never_put():
    takes = {"type": "array", "items": shape(id=TEXT, title=TEXT) | {"required": ["id"]}}
    docs = rest("post", takes)
    assert docs.model.resources["notes"].create == "POST /notes"
    sent = spelling.request(docs.contract.operations["POST /notes"], {"id": "a"}, {}, {"title": "b"})
    assert sent == ({}, {}, [{"id": "a", "title": "b"}])
    assert rest("put", takes).withheld("PUT /notes")


def test_a_put_of_one_row_to_its_collection_is_a_create():
    assert rest("put", shape(title=TEXT)).model.resources["notes"].create == "PUT /notes"


def spaced(*required):
    paths = twirp("note")
    for each in paths.values():
        takes = each["post"]["requestBody"]["content"]["application/json"]["schema"]
        takes |= {"properties": takes["properties"] | {"space": TEXT}, "required": list(required)}
    return docs_of(paths)


def test_no_row_is_made_in_a_place_where_its_delete_would_not_look():
    create, delete = (f"POST {SERVICE}/{verb}Note" for verb in ("Create", "Delete"))
    assert list(spaced().form(create)) == ["title", "text"]
    docs = spaced("space")
    assert (docs.model.resources["note"].create, docs.model.resources["note"].delete) == (create, delete)
    assert [each.name for each in docs.operations[delete].located("path")] == ["space", "id"]
    assert [each.name for each in docs.operations[create].located("path")] == ["space"]


def test_an_id_in_the_query_addresses_a_row():
    named = [{"name": "id", "in": "query", "required": True, "schema": TEXT}]
    one = {"parameters": named, "responses": {"200": content(shape(id=TEXT, title=TEXT))}}
    docs = docs_of({"/note": post(shape(title=TEXT), shape(id=TEXT), "Create a note") | {"get": one, "delete": one}})
    resource = docs.model.resources["note"]
    assert (resource.create, resource.read, resource.delete) == ("POST /note", "GET /note", "DELETE /note")
    assert spelling.request(docs.contract.operations["DELETE /note"], {"id": "a"}, {}, None)[1] == {"id": "a"}


def test_a_setting_or_a_link_of_something_that_is_there_is_no_row():
    named = shape(name=TEXT, group_id=TEXT)
    names = {"profile.set": "Sets it.", "profile.get": "Gets it.", "rooms.addGroup": "", "rooms.removeGroup": ""}
    docs = docs_of({f"/{name}": post(named, shape(), summary) for name, summary in names.items()})
    assert [key for key in docs.operations if not docs.withheld(key)] == ["POST /profile.get"]
