"""An update that creates what is missing brings a deleted row of ours back."""

import uuid

from tests.support.command import findings, skeptic
from tests.support.server import Response
from tests.support.tables import TEXT, Table, serving


class Upserting(Table):
    def create(self, body):
        key = str(uuid.uuid4())
        self.rows[key] = {**body, "id": key}
        return Response(201, self.rows[key])

    def find(self, key, method):
        return self.rows.get(key, {"id": key} if method == "PATCH" else None)

    def update(self, row, body):
        self.rows[row["id"]] = row | body
        return Response(200, self.rows[row["id"]])

    def schema(self, verb):
        schema = super().schema(verb)
        return schema if verb in ("create", "update") else schema | {"properties": schema["properties"] | {"id": TEXT}}

    def paths(self):
        paths = super().paths()
        for operation in paths["/notes/{id}"].values():
            operation["parameters"][0]["schema"] = TEXT
        return paths


def test_it_is_removed_again(tmp_path):
    with serving(table := Upserting("notes", {"title": TEXT})) as target:
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert ("status_differs", "PATCH /notes/{id}", "id") in findings(tmp_path)
    assert table.is_as_found
