"""Odd values inside maps and unions, and the conditions that findings carry."""

import itertools
import json

import pytest

from tests.experiments.written import NUMBER, TEXT, items
from tests.support.command import findings, skeptic
from tests.support.server import Response, serve
from tests.support.tables import Table, serving, text

FIELDS = {"labels": {"type": "object", "additionalProperties": TEXT}, "amount": NUMBER}


def shop(rows, *, lies):
    ids = itertools.count(1)

    def create(body):
        name, labels, amount = body.get("name"), body.get("labels", {}), body.get("amount", 0)
        if not (isinstance(name, str) and isinstance(labels, dict) and type(amount) is int):
            return Response(422, {"message": "Invalid."})
        if lies and name != name.lower():
            return Response(409, {"message": "No."})
        if lies:
            labels = {key: text[:300] for key, text in labels.items()}
            amount = str(amount) if amount > 70_123 else amount
        key = next(ids)
        rows[key] = {"id": key, "name": name, "labels": labels, "amount": amount}
        return Response(201, rows[key])

    def answer(request):
        if request.path == "/items":
            return create(request.json) if request.method == "POST" else Response(200, {"data": list(rows.values())})
        key = next((each for each in rows if request.path == f"/items/{each}"), None)
        if key is None:
            return Response(404, {"message": "No such item."})
        if request.method == "DELETE":
            del rows[key]
            return Response(204)
        return Response(200, rows[key])

    return answer


@pytest.mark.parametrize("lies", [True, False])
def test_each_fault_is_told_with_its_condition(tmp_path, lies):
    paths, rows = items(FIELDS), {}
    del paths["/items/{id}"]["patch"]
    spec = tmp_path / "openapi.json"
    spec.write_text(json.dumps({"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "paths": paths}))
    with serve(shop(rows, lies=lies)) as server:
        skeptic("run", spec, "--url", server.url, "--allow-writes", "--dir", tmp_path / "out")
    found = findings(tmp_path / "out")
    told = {name: each["observed"] for (_, operation, name), each in found.items() if name and "POST" in operation}
    expected = {
        "name": "Text with capital letters is refused.",
        "labels": "Text inside it is cut to 300 characters.",
        "amount": "It is a string when over 70,123.",
    }
    assert told == (expected if lies else {})
    assert not rows


class Encoded(Table):
    """`key` takes no braces, and `handle` only letters and digits."""

    def create(self, body):
        is_wrong = "{" in body.get("key", "") + body.get("motto", "") or not body.get("handle", "a").isalnum()
        return Response(400, {"error": "no"}) if is_wrong else super().create(body)


def test_only_a_field_that_takes_a_sentence_and_names_no_form_should_take_any_text(tmp_path):
    fields = {"name": TEXT, "key": text("The key, in Base64."), "handle": TEXT, "motto": TEXT}
    with serving(Encoded("seals", fields, verbs="list create read delete")) as target:
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert [name for _, _, name in findings(tmp_path, "confirmed", "hypothesis", "doubtful")] == ["motto"]
