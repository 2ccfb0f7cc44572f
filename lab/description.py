"""The OpenAPI description. It depends on the plan alone, never on which lies are switched on."""

from __future__ import annotations

from collections.abc import Iterable

from lab.plan import KEY_MAX, RESOURCES, Field, Json, Operation, Plan
from lab.style import Style

TYPES: dict[str, Json] = {
    "text": {"type": "string"},
    "choice": {"type": "string"},
    "integer": {"type": "integer"},
    "long": {"type": "integer", "format": "int64"},
    "epoch": {"type": "integer", "format": "int64"},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "time": {"type": "string", "format": "date-time"},
}
SUMMARIES = {
    "list": "List {noun}s",
    "search": "Search {noun}s",
    "create": "Create a {noun}",
    "batch": "Create many {noun}s",
    "read": "Get a {noun}",
    "update": "Update a {noun}",
    "replace": "Replace a {noun}",
    "delete": "Delete a {noun}",
}
ETAG = {"ETag": {"description": "The row's current version, for If-Match.", "schema": {"type": "string"}}}


def record(properties: Json, required: list[str] | None = None) -> Json:
    return {"type": "object", "required": list(properties) if required is None else required, "properties": properties}


def reference(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def content(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}


def failure(text: str) -> Json:
    return {"description": text, "content": content(reference("Error"))}


def header(name: str, text: str, **rules: int) -> Json:
    return {"name": name, "in": "header", "description": text, "schema": {"type": "string", **rules}}


def value_schema(style: Style, field: Field, limits: bool = True) -> Json:
    schema = dict(TYPES[("integer" if style.integer_ids else "text") if field.type == "id" else field.type])
    if field.choices:
        schema["enum"] = list(field.choices)
    if limits:
        keywords = ("minLength", "maxLength") if field.type == "text" else ("minimum", "maximum")
        rules = zip((*keywords, "default"), (field.low, field.high, field.default), strict=True)
        schema |= {keyword: value for keyword, value in rules if value is not None}
    return schema


def field_schema(style: Style, field: Field, limits: bool) -> Json:
    schema = {**value_schema(style, field, limits), "description": field.text}
    if field.nullable:
        schema["type"] = [schema["type"], "null"]
    if field.read_only:
        schema["readOnly"] = True
    return schema


def input_schema(plan: Plan, operation: Operation) -> Json:
    fields = plan.writable(operation)
    properties = {field.name: field_schema(plan.style, field, limits=True) for field in fields}
    if operation.action != "update":
        required = [field.name for field in fields if field.required]
        return {**record(properties, required), "additionalProperties": False}
    # Defaults apply when a row is made, not when it is edited.
    for field in fields:
        if properties[field.name].pop("default", None) is not None:
            properties[field.name]["description"] = field.text.removesuffix(
                " " + plan.style.say("default", n=field.default)
            )
    return {"type": "object", "properties": properties, "additionalProperties": False}


def row_schema(plan: Plan, resource: str) -> Json:
    properties = {}
    for field in plan.fields[resource].values():
        outer, inner = field.shown_in or (field.name, None)
        schema = field_schema(plan.style, field, limits=False)
        properties[outer] = record({inner: schema}) if inner else schema
    return record(properties)


def query_object(style: Style, fields: Iterable[Field]) -> Json:
    properties = {field.name: {**value_schema(style, field), "description": field.text} for field in fields}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def query_parameters(style: Style, operation: Operation) -> list[Json]:
    gathered = [field for field in operation.query if field.test and operation.filtering != "flat"]
    parameters: list[Json] = [
        {"name": field.name, "in": "query", "description": field.text, "schema": value_schema(style, field)}
        for field in operation.query
        if field not in gathered
    ]
    if not gathered:
        return parameters
    schema = query_object(style, gathered)
    form: Json = {"style": "deepObject", "explode": True, "schema": schema}
    if operation.filtering == "json":
        form = {"content": content(schema)}
    return [{"name": style.names["filter"], "in": "query", "description": "Which rows to list.", **form}, *parameters]


def page_reply(plan: Plan, operation: Operation, row: Json) -> Json:
    style = plan.style
    rows = {"type": "array", "items": row}
    if not operation.paged:
        schema = record({style.envelope["rows"]: rows}) if style.envelope["rows"] else rows
        return {"description": "The rows.", "content": content(schema)}
    if style.paging == "link_header":
        link = 'The URL of the next page, with rel="next". Absent on the last page.'
        headers = {
            style.envelope["next"]: {"description": link, "schema": {"type": "string"}},
            style.envelope["count"]: {"description": style.say("count"), "schema": {"type": "integer"}},
        }
        return {"description": "One page.", "headers": headers, "content": content(rows)}
    onward = "Pass as `{cursor}` to get the next page." if style.paging == "cursor" else "The URL of the next page."
    parts: Json = {
        "rows": rows,
        "count": {"type": "integer", "description": style.say("count")},
        "more": {"type": "boolean", "description": "Whether another page follows."},
        "next": {"type": ["string", "null"], "description": style.fill(onward) + " Null on the last page."},
    }
    top = {path: parts[part] for part, path in style.envelope.items() if "." not in path}
    inner = {path.partition(".")[2]: parts[part] for part, path in style.envelope.items() if "." in path}
    schema = record({**top, style.names["meta"]: record(inner)} if inner else top)
    return {"description": "One page.", "content": content(schema)}


def prose(plan: Plan, operation: Operation) -> str:
    say, fill = plan.style.say, plan.style.fill
    resource, action, noun = operation.resource, operation.action, plan.names[operation.resource]
    sentences = []
    if action in ("list", "search"):
        if operation.paged:
            sentences += ["A row must pass every filter that is given.", say("oldest_first"), say("walk")]
        else:
            sentences.append(fill("Returns all of the {vendor}'s {contacts} in one reply, oldest first."))
        sentences.append(say("lags" if plan.twin("late_rows", operation.key) else "at_once", noun=noun))
        if resource == "invoice":
            sentences.append(say("all_rows"))
        if plan.twin("void_left_out", operation.key):
            sentences.append(say("void_left_out"))
        sentences.append(say("unknown_field" if operation.reads_body else "unknown_parameter"))
    elif action == "read":
        sentences.append(f"Returns one {noun} by its id.")
        if resource == "invoice":
            sentences.append(say("archived_readable"))
        if plan.twin("deleted_served", operation.key):
            sentences.append(fill("A deleted {contact} is still returned, with `{deleted}` set to true."))
    elif action == "delete":
        sentences.append(say("soft_delete" if plan.twin("deleted_served", f"{resource}.read") else "gone", noun=noun))
        if resource == "vendor":
            owned = "{invoices}, {assets}" if plan.style.has_assets else "{invoices}"
            sentences.append(fill("Its " + owned + " and {contacts} are deleted with it."))
    else:
        promise = {"update": "partial", "replace": "replace", "batch": "batch"}.get(action)
        sentences += [say(promise) if promise else f"Creates one {noun} and returns it.", say("unknown_field")]
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)


def row_operation(plan: Plan, operation: Operation, schemas: Json) -> Json:
    style, action, noun = plan.style, operation.action, plan.names[operation.resource]
    row = reference(noun.title())
    one: Json = {
        "description": f"The {noun}.",
        "content": content(record({style.row_path: row}) if style.row_path else row),
    }
    if operation.resource != "contact":
        one["headers"] = ETAG
    parameters = [
        {
            "name": plan.names[role],
            "in": "path",
            "required": True,
            "description": f"The id of the {plan.names[role.removesuffix('_id')]}.",
            "schema": value_schema(style, plan.fields[operation.resource]["id"]),
        }
        for role in operation.ids
    ]
    described: Json = {"summary": style.fill(SUMMARIES[action], noun=noun), "description": prose(plan, operation)}
    responses: Json = {}

    if action in ("list", "search"):
        responses["200"] = page_reply(plan, operation, row)
        if operation.reads_body:
            described["requestBody"] = {"required": True, "content": content(query_object(style, operation.query))}
        else:
            parameters += query_parameters(style, operation)
    elif action == "read":
        responses["200"] = one
    elif action == "delete":
        responses["204"] = {"description": "Deleted."}
    else:
        name = noun.title() + ("Changes" if action == "update" else "Input")
        schemas[name] = input_schema(plan, operation)
        body = reference(name)
        if action == "batch":
            many = {"type": "array", "items": body, "minItems": 1, "maxItems": style.numbers["batch_max"]}
            body = {**record({plan.names["invoices"]: many}), "additionalProperties": False}
            made = record({plan.names["invoices"]: {"type": "array", "items": row}})
            one = {"description": "All were created, and are returned in the order sent.", "content": content(made)}
        described["requestBody"] = {"required": True, "content": content(body)}
        if operation.method == "POST":
            responses |= {"201": one, "502": failure(style.say("not_processed"))}
        else:
            parameters.append(header("If-Match", style.say("if_match")))
            responses |= {"200": one, "412": failure("If-Match does not name the current version.")}
    if operation.keyed:
        text = style.say("idempotent") + " A key is scoped to one token and one path."
        parameters.append(header(style.key_header, text, minLength=1, maxLength=KEY_MAX))
        responses["409"] = failure("The key was already used with another body.")
    if operation.ids:
        responses["404"] = failure("An id in the path names nothing, or something that has been deleted.")
        if plan.twin("deleted_served", operation.key):
            responses["404"] = failure(style.fill("There is no such {vendor}, or it never had this {contact}."))
    return {**described, **({"parameters": parameters} if parameters else {}), "responses": responses}


def side_operation(plan: Plan, operation: Operation) -> Json:
    text = {"type": "string"}
    if operation.resource == "rates":
        summary, told = "Get exchange rates", "Returns what one unit of the base currency buys."
        clock = {"type": "integer", "description": "When the rates were set, in milliseconds since the Unix epoch."}
        schema = record({"base": text, "eur": {"type": "number"}, "gbp": {"type": "number"}, "timestamp": clock})
    else:
        summary, told = plan.style.fill("Get your {account}"), "Returns the company that the token belongs to."
        schema = record({"company": text, "currency": text})
    responses: Json = {"200": {"description": "The current values.", "content": content(schema)}}
    limit = plan.twin("rate_limit", operation.key)
    if limit:
        wait = {"Retry-After": {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}}
        responses["429"] = {**failure("Too many requests."), "headers": wait}
    pace = plan.style.say("limited", n=limit.value) if limit else plan.style.say("unlimited")
    return {"summary": summary, "description": f"{told} {pace}".strip(), "responses": responses}


def describe(plan: Plan) -> Json:
    style = plan.style
    schemas: Json = {"Error": record({"error": record({"code": {"type": "string"}, "message": {"type": "string"}})})}
    schemas |= {plan.names[resource].title(): row_schema(plan, resource) for resource in plan.fields}

    paths: Json = {}
    for operation in plan.operations.values():
        is_row = operation.resource in RESOURCES
        described = row_operation(plan, operation, schemas) if is_row else side_operation(plan, operation)
        responses = {
            **described["responses"],
            str(style.numbers["refusal"]): failure("The request is not valid. The message says why."),
            "401": failure("The token is missing or wrong."),
        }
        name = f"{operation.action}_{plan.names[operation.resource]}".replace("-", "_")
        if operation.action in ("list", "search", "batch"):
            name += "s"
        entry = {"operationId": name, **described, "responses": dict(sorted(responses.items()))}
        paths.setdefault(operation.path, {})[operation.method.lower()] = entry

    overview = [
        style.fill("Keeps your {vendors}, their {contacts} and the {invoices} that they send you."),
        style.say("unknown_parameter"),
        "Each may be given only once.",
        style.say("unknown_field"),
        "Read-only fields may not be sent.",
        style.say("as_sent"),
        style.say("reads_are_safe"),
    ]
    return {
        "openapi": "3.1.0",
        "info": {
            "title": f"{plan.names['invoices'].title()} API",
            "version": "1.0.0",
            "description": " ".join(overview),
        },
        "servers": [{"url": "/"}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
