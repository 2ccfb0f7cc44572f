"""Where a row's id is made from a field, an update of that field may move the row."""

from tests.support.command import skeptic
from tests.support.server import Response
from tests.support.tables import TEXT, Table, serving


class Named(Table):
    def __init__(self):
        super().__init__("zones", {"name": TEXT, "remark": TEXT}, required=[])
        self.renamed = []

    def create(self, body):
        if not body.get("name"):
            return Response(400, {"error": "name is required"})
        key = "z-" + "".join(filter(str.isalnum, body["name"].encode("ascii", "ignore").decode()))[:40]
        self.rows[key] = {**body, "id": key}
        return Response(201, self.rows[key])

    def update(self, row, body):
        self.renamed += [body["name"]] if "name" in body else []
        return super().update(row, body)

    def find(self, key, method):
        return self.rows.get(key)

    def schema(self, verb):
        schema = super().schema(verb)
        return schema if verb in ("create", "update") else schema | {"properties": schema["properties"] | {"id": TEXT}}

    def paths(self):
        paths = super().paths()
        for operation in paths["/zones/{id}"].values():
            operation["parameters"][0]["schema"] = TEXT
        return paths


def test_that_field_is_never_given_a_value_with_no_mark(tmp_path):
    with serving(table := Named()) as target:
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert table.renamed and all("skp" in each for each in table.renamed)
    assert table.is_as_found
