"""A small MCP server on standard input and output: `python small_server.py STATE.json [FAULT]...`.

It is written against the wire format, so that it starts at once and can misbehave as no SDK would.
Its chores are answered in words; its people and links are written in batches and named by the caller.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

STATE, FAULTS = Path(sys.argv[1]), set(sys.argv[2:])
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
FOREIGN = {
    "chores": {"1": "Water the plants"},
    "people": [{"name": "ada", "role": "chair"}],
    "links": [{"source": "ada", "goal": "ada", "sort": "self"}],
    "pages": {"intro.txt": "a\nb\nc\nd\ne\n"},
}


def record(optional=(), **members):
    return {"type": "object", "properties": members, "required": [name for name in members if name not in optional]}


def many(items):
    return {"type": "array", "items": items}


END = {**TEXT, "description": "The name of the person at this end"}
PERSON, LINK = record(name=TEXT, role=TEXT), record(source=END, goal=END, sort=TEXT)
WINDOW = {
    "top": {**NUMBER, "description": "Only the first N lines"},
    "bottom": {**NUMBER, "description": "Only the last N lines"},
}
TOOLS = {
    "add_chore": ("Add a chore", record(title=TEXT)),
    "list_chores": ("List the chores", record()),
    "delete_chore": ("Delete a chore", record(chore_id=NUMBER)),
    "add_people": ("Add people", record(people=many(PERSON))),
    "remove_people": ("Remove people", record(personNames=many(TEXT))),
    "list_people": ("List the people", record()),
    "add_links": ("Add links between people", record(links=many(LINK))),
    "remove_links": ("Remove links", record(links=many(LINK))),
    "list_links": ("List the links", record()),
    "count_people": ("Count the people", record(["style"], style={"enum": ["short", "long"], "default": "short"})),
    "write_page": ("Write a page, replacing any that is there", record(path=TEXT, text=TEXT)),
    "read_page": ("Read a page", record(WINDOW, path=TEXT, **WINDOW)),
    "delete_page": ("Delete a page", record(path=TEXT)),
    "archive_everything": ("Archive all of it", record()),
}


class Refused(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refused(message)


def check(value, schema):
    kind = {"object": dict, "array": list, "string": str, "integer": int}.get(schema.get("type"), str)
    require(type(value) is kind and value in schema.get("enum", [value]), "Invalid arguments")
    if kind is dict:
        require(set(schema["required"]) <= set(value), "Invalid arguments")
        require("lax" in FAULTS or set(value) <= set(schema["properties"]), "Invalid arguments")
        for name in value.keys() & schema["properties"].keys():
            check(value[name], schema["properties"][name])
    for item in value if kind is list else ():
        check(item, schema["items"])


def read_page(state, path, top=None, bottom=None, **_):
    if path not in state["pages"] and "unmarked" in FAULTS:
        return f"Error: {path} not found"
    require(path in state["pages"], "No such page")
    require(top is None or bottom is None or "apart" not in FAULTS, "Not both")
    lines = state["pages"][path].splitlines(keepends=True)[:top]
    return "".join(lines if bottom is None else lines[max(len(lines) - bottom + ("short_end" in FAULTS), 0) :])


def run(state, name, given):
    names = [each["name"] for each in state["people"]]
    if name == "add_chore":
        number = state["last"] = state.get("last", 1) + 1
        state["chores"][str(number)] = given["title"]
        return f"Added chore #{number}, which makes {len(state['chores']) + 100} so far"
    if name == "list_chores":
        return "\n".join(f"{number}. {title}" for number, title in state["chores"].items())
    if name == "delete_chore":
        require(state["chores"].pop(str(given["chore_id"]), None) is not None, "No such chore")
    elif name == "add_people":
        fresh = [each for each in given["people"] if each["name"] not in names]
        require(fresh == given["people"] or "drops" in FAULTS, "That name already exists")
        state["people"] += [{key: each[key] for key in PERSON["properties"]} for each in fresh]
    elif name == "remove_people":
        state["people"] = [each for each in state["people"] if each["name"] not in given["personNames"]]
    elif name == "add_links":
        ends = {each[end] for each in given["links"] for end in ("source", "goal")}
        require(ends <= set(names) or "dangles" in FAULTS, "No such person")
        state["links"] += [{key: each[key] for key in LINK["properties"]} for each in given["links"]]
    elif name == "remove_links":
        state["links"] = [each for each in state["links"] if each not in given["links"]]
    elif name in ("list_people", "list_links"):
        return json.dumps({name[5:]: state[name[5:]]})
    elif name == "count_people":
        for each in state["people"][1:] if "touches" in FAULTS else ():
            each["counted"] = True
        is_long = given.get("style", "long" if "wordy" in FAULTS else "short") == "long"
        return "There are some people in the register." if is_long else "Some."
    elif name == "write_page":
        state["pages"][given["path"]] = given["text"]
    elif name == "read_page":
        return read_page(state, **given)
    elif name == "delete_page":
        require(state["pages"].pop(given["path"], None) is not None, "No such page")
    else:
        state["archived"] = True
    return "Done."


def call(name, given):
    if "dies" in FAULTS:
        sys.exit(f"out of cheese, with {os.environ.get('SMALL_TOKEN')}")
    if "hangs" in FAULTS:
        time.sleep(600)
    state = json.loads(STATE.read_text()) if STATE.exists() else json.loads(json.dumps(FOREIGN))
    try:
        check(given, TOOLS[name][1])
        text, failed = run(state, name, given), False
    except Refused as refusal:
        text, failed = str(refusal), True
    STATE.write_text(json.dumps(state))
    framed = {"structuredContent": {"text": text}} if name == "read_page" and not failed else {}
    return {"content": [{"type": "text", "text": text}], "isError": failed, **framed}


def listed(name):
    hints = {"readOnlyHint": name.startswith(("list", "read", "count"))}
    return {"name": name, "description": TOOLS[name][0], "inputSchema": TOOLS[name][1], "annotations": hints}


def answer(method, params):
    if method == "initialize":
        info = {"name": "small", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}}
    if method == "tools/list":  # in two pages
        is_first = not params.get("cursor")
        tools = [listed(name) for name in (list(TOOLS)[:5] if is_first else list(TOOLS)[5:])]
        return {"result": {"tools": tools, **({"nextCursor": "more"} if is_first else {})}}
    if method == "tools/call":
        return {"result": call(params["name"], params.get("arguments") or {})}
    return {"error": {"code": -32601, "message": "Method not found"}}


def main():
    pids = [os.getpid()]
    if "forks" in FAULTS:
        pids.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
    STATE.with_suffix(".pids").write_text(json.dumps(pids))
    if "greets" in FAULTS:
        print("Listening!", flush=True)
    while "babbles" in FAULTS:
        print("debug: still here", flush=True)
    while "floods" in FAULTS:
        print("x" * 65536, end="", flush=True)
    if "mute" in FAULTS:
        time.sleep(600)
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            reply = answer(message["method"], message.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
