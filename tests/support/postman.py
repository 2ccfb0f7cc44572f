"""The lab as a Postman collection: its description's words, with requests and replies that really happened."""

import json
import re

import httpx

SCHEMA = "https://schema.getpostman.com/json/collection/v2.1.0/collection.json"


def collection_of(lab):
    """The examples are made on the lab, which is then reset."""
    with httpx.Client(base_url=lab.url, headers=lab.headers, trust_env=False) as client:
        writer = _Writer(client, client.get(lab.spec).json())
        folders = {}
        for path, methods in writer.spec["paths"].items():
            for method, operation in methods.items():
                if method != "parameters":
                    item = writer.item(method.upper(), path, operation, methods.get("parameters", []))
                    folders.setdefault(path.split("/")[1], []).append(item)
    lab.reset()
    info, token = writer.spec["info"], lab.headers["Authorization"].split()[1]
    return {
        "info": {"name": info["title"], "description": info["description"], "schema": SCHEMA},
        "auth": {"type": "bearer", "bearer": [{"key": "token", "value": "{{pass}}"}]},
        "variable": [{"key": "baseUrl", "value": "http://127.0.0.1:9"}, {"key": "pass", "value": token}],
        "item": [{"name": name, "item": items} for name, items in folders.items()],
    }


class _Writer:
    def __init__(self, client, spec):
        self.client, self.spec, self.turn = client, spec, 0

    def node(self, node):
        while "$ref" in node:
            found = self.spec
            for name in node["$ref"].split("/")[1:]:
                found = found[name]
            node = found | {key: value for key, value in node.items() if key != "$ref"}
        return node

    def row_id(self, path, place=0):
        body = self.client.get(path).json()
        rows = body if isinstance(body, list) else next(each for each in body.values() if isinstance(each, list))
        return next(iter(rows[place].values()))

    def value(self, name, schema):
        schema = self.node(schema)
        type = schema.get("type")
        type = type[0] if isinstance(type, list) else type
        self.turn += 1
        owners = [path for path in self.spec["paths"] if re.fullmatch(rf"(/\w+)?/{name[:-2].rstrip('_')}s", path)]
        if name.lower().endswith("id") and owners:
            return self.row_id(owners[0])
        if type == "object":
            return {key: self.value(key, each) for key, each in schema.get("properties", {}).items()}
        if type == "array":
            return [self.value(name, schema["items"])]
        shaped = {"date": "2024-03-01", "date-time": "2024-03-01T10:00:00Z", "email": f"a{self.turn}@example.com"}
        plain = {"integer": 10, "number": 1.5, "boolean": False}.get(type, f"Sample {self.turn}")
        return (schema.get("enum") or schema.get("examples") or [shaped.get(schema.get("format"), plain)])[0]

    def fields(self, schema, prefix=""):
        for name, member in self.node(schema).get("properties", {}).items():
            if said := self.node(member).get("description"):
                yield f"- `{prefix}{name}`: {said}"
            yield from self.fields(member, f"{prefix}{name}.")
            yield from self.fields(self.node(member).get("items", {}), f"{prefix}{name}[].")

    def notes(self, operation, content):
        """A collection has only its text for what the description says of a body's fields."""
        return self.fields(content["application/json"]["schema"]) if content else ()

    def item(self, method, path, operation, shared):
        real = ""
        for segment in path.split("/")[1:]:
            is_doomed = method == "DELETE" and path.endswith(segment)
            real += f"/{self.row_id(real, -1 if is_doomed else 0) if '{' in segment else segment}"
        inputs = [self.node(each) for each in (*shared, *operation.get("parameters", []))]
        listed = {
            place: [
                {
                    "key": each["name"],
                    "value": json.dumps(self.value(each["name"], each["schema"])).strip('"'),
                    "description": each.get("description", ""),
                    "disabled": not each.get("required"),
                }
                for each in inputs
                if each["in"] == place and "schema" in each
            ]
            for place in ("query", "header")
        }
        content = self.node(operation.get("requestBody", {})).get("content")
        body = self.value("", content["application/json"]["schema"]) if content else None
        asked = {each["key"]: each["value"] for each in listed["query"] if not each["disabled"]}
        reply = self.client.request(method, real, json=body, params=asked)
        spelt = re.sub(r"\{(\w+)\}", r":\1", path)
        request = {
            "method": method,
            "header": listed["header"],
            "description": "\n".join([operation.get("description", ""), "", *self.notes(operation, content)]),
            "url": {"host": ["{{baseUrl}}"], "path": spelt.split("/")[1:], "query": listed["query"]},
        } | ({"body": {"mode": "raw", "raw": json.dumps(body, indent=2)}} if content else {})
        headers = [{"key": key, "value": value} for key, value in reply.headers.items()]
        saved = {"code": reply.status_code, "header": headers, "body": reply.text}
        return {"name": operation["summary"], "request": request, "response": [saved]}
