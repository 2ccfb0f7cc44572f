"""The OpenAPI description of a design. The service validates requests, and its own replies, against it."""

INTEGER, TEXT = {"type": "integer"}, {"type": "string"}
METHODS = {"list": "get", "create": "post", "read": "get", "update": "patch", "delete": "delete"}
PAGE_SIZE = 20


def describe(design):
    paths = {}
    for table in design.tables:
        for verb in table.verbs:
            paths.setdefault(path_of(design, table, verb), {})[METHODS[verb]] = _operation(design, table, verb)
    return {"openapi": "3.0.3", "info": {"title": f"{design.main.name.title()} API", "version": "1"}, "paths": paths}


def is_nested(design, table):
    return bool(table.parent) and design.has("nested")


def path_of(design, table, verb):
    above = f"/{table.parent.name}/{{{table.link}}}" if is_nested(design, table) else ""
    return f"{design.prefix}{above}/{table.name}" + ("" if verb in ("list", "create") else f"/{{{table.noun}_id}}")


def _json(schema, **more):
    return {"content": {"application/json": {"schema": schema}}, **more}


def _object(properties, required=(), **more):
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {}), **more}


def _id(design, table):
    return INTEGER if table is design.people else design.id_schema


def _row(design, table):
    own = {design.id: _id(design, table)}
    if design.created:
        own[design.created] = {"type": "string", "format": "date-time"}
    if is_nested(design, table):
        own[table.link] = design.id_schema
    if table is design.people:
        own["placement"] = TEXT
    served = {name: {**schema, "readOnly": True} for name, schema in own.items()}
    return _object(served | table.fields, [design.id, *table.required])


def _page(design, table):
    rows = {"type": "array", "items": _row(design, table)}
    if not design.envelope:
        return rows
    more = {"next_cursor": {**TEXT, "description": "Absent on the last page."}}
    return _object({design.envelope: rows} | (more if design.paging == "cursor" else {"total": INTEGER}))


def _paging(design):
    size = {design.size: {**INTEGER, "minimum": 1, "maximum": 100, "default": PAGE_SIZE}}
    return {
        None: {},
        "offset": size | {"offset": {**INTEGER, "minimum": 0, "default": 0}},
        "page": size | {"page": {**INTEGER, "minimum": 1, "default": 1}},
        "cursor": size | {"cursor": {**TEXT, "description": "The `next_cursor` of the page before."}},
    }[design.paging]


def _body(table, verb):
    if verb == "create":
        return _object(table.fields, table.required, additionalProperties=False)
    fields = {name: {k: v for k, v in schema.items() if k != "default"} for name, schema in table.fields.items()}
    return _object(fields, additionalProperties=False)


def _sentences(design, table, verb):
    main, noun = design.main, table.noun
    if verb == "list" and table is main and design.has("shared_rows"):
        yield f"Also lists the {table.name} that every {table.parent.noun} shares, which have no `{table.link}`."
    if verb == "create" and table.key:
        where = f" among those listed for the {table.parent.noun}" if is_nested(design, table) else ""
        if design.has("get_or_create"):
            yield f"If a {noun} with this `{table.key}` exists{where}, it is returned as it is."
        elif design.tells_of_upsert:
            yield f"A {noun} that already has this `{table.key}`{where} is replaced."
    if verb == "update":
        yield "Fields that are left out keep their values."
    if verb in ("update", "delete") and table is main and design.state:
        yield f"Only a {noun} whose `{design.state}` is `{design.open}` can be {verb}d."
    if verb == "delete" and table is main.parent:
        if not design.has("cascade"):
            yield f"A {noun} that still has {main.name} cannot be deleted."
        else:
            yield f"Its own {main.name} are deleted with it."
            if design.state:
                yield f"That is refused if one of them is `{design.final}`."


def _conflicts(design, table, verb):
    main = design.main
    if verb == "update" and table.key:
        yield f"Another {table.noun} has this `{table.key}`."
    if design.state and table is main and (verb in ("update", "delete") or (verb == "create" and table.key)):
        yield f"The {table.noun} is {design.final}."
    if verb == "delete" and table is main.parent and (design.state or not design.has("cascade")):
        yield f"It has {design.final + ' ' if design.has('cascade') else ''}{main.name}."


def _responses(design, table, verb):
    row = _row(design, table)
    one = _json(_object({design.wrapper: row}, [design.wrapper]) if design.wrapper else row, description="OK")
    if verb == "list":
        successes = {200: _json(_page(design, table), description="OK")}
    elif verb == "create":
        successes = {201: one} | ({200: one} if table.key and not design.has("upsert_201") else {})
    elif verb == "delete":
        gone = _json(_object({"deleted": {"type": "boolean"}})) if design.deleted == 200 else {}
        successes = {design.deleted: {"description": "Deleted", **gone}}
    else:
        successes = {200: one}
    errors = {design.invalid: "The request is invalid.", 503: "Briefly unavailable. Nothing was done."}
    if "{" in path_of(design, table, verb):
        errors[404] = "Not found."
    if conflicts := " Or: ".join(_conflicts(design, table, verb)):
        errors[409] = conflicts
    failures = {status: _json(_object({"error": TEXT}), description=words) for status, words in errors.items()}
    return {str(status): each for status, each in (successes | failures).items()}


def _operation(design, table, verb):
    ids = {table.link: design.id_schema} if is_nested(design, table) else {}
    if verb not in ("list", "create"):
        ids[f"{table.noun}_id"] = _id(design, table)
    parameters = [{"name": name, "in": "path", "required": True, "schema": schema} for name, schema in ids.items()]
    if verb == "list":
        parameters += [{"name": name, "in": "query", "schema": schema} for name, schema in _paging(design).items()]
    operation = {
        "summary": f"List {table.name}" if verb == "list" else f"{verb.title()} one {table.noun}",
        "description": " ".join(_sentences(design, table, verb)),
        "parameters": parameters,
        "responses": _responses(design, table, verb),
    }
    if verb in ("create", "update"):
        operation["requestBody"] = _json(_body(table, verb), required=True)
    return operation
