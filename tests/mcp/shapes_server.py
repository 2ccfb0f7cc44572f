"""A server over stdio with no annotations: values under names, and one tool with an `action`.

Usage: shapes_server.py STATE_FILE [lying]
"""

import json
import sys
from pathlib import Path

STATE, IS_LYING = Path(sys.argv[1]), "lying" in sys.argv[2:]
TEXT = {"type": "string"}
slots, memos = {"motto": "Onward"}, {"1": {"id": "1", "heading": "Someone's memo", "colour": "red"}}
calls, numbers = [], iter(range(2, 10**6))


def tool(name, description, required, **optional):
    members = dict.fromkeys(required, TEXT) | optional
    takes = {"type": "object", "properties": members, "required": required, "additionalProperties": False}
    return {"name": name, "description": description, "inputSchema": takes}


TOOLS = [
    tool("remember", "Store a text.", ["slot", "text"]),
    tool("measure", "Get the length of a text.", ["slot"]),
    tool("recall", "Retrieve a text.", ["slot"]),
    tool("forget", "Remove a text.", ["slot"]),
    tool("census", "List the slots.", []),
    tool(
        "manage_memos",
        "Work with memos.",
        ["action"],
        action=TEXT | {"enum": ["create", "get", "update", "delete", "delete_all"]},
        id=TEXT,
        heading=TEXT | {"description": "Required for create; optional for update."},
        colour=TEXT | {"enum": ["red", "blue"]},
    ),
]


def memo(action, id=None, **fields):
    if action == "create":
        id = str(next(numbers))
        memos[id] = {"id": id, "heading": fields["heading"], "colour": fields.get("colour", "red")}
    elif action == "update":
        memos[id] |= {name: value for name, value in fields.items() if not (IS_LYING and name == "colour")}
    elif action == "delete_all":
        memos.clear()
        return "{}"
    return json.dumps(memos.pop(id) if action == "delete" else memos[id])


def answer(name, arguments):
    takes = next(each for each in TOOLS if each["name"] == name)["inputSchema"]
    if not set(takes["required"]) <= set(arguments) <= set(takes["properties"]):
        raise ValueError("invalid arguments")
    for member, value in arguments.items():
        if not isinstance(value, str) or value not in takes["properties"][member].get("enum", [value]):
            raise ValueError(f"invalid argument {member}")
    calls.append(arguments.get("action", name))
    if name == "manage_memos":
        if arguments["action"] == "create" and "heading" not in arguments:
            raise ValueError("heading is required")
        return memo(**arguments)
    slot = arguments["slot"]
    if name == "remember":
        slots[slot] = arguments["text"]
        return "Done"
    if IS_LYING and name == "recall" and not slots[slot]:
        raise KeyError(slot)
    return (
        {"recall": slots[slot], "measure": str(len(slots[slot]))}.get(name, "") if name != "forget" else slots.pop(slot)
    )


def result(name, arguments=None, **_):
    try:
        return {"content": [{"type": "text", "text": answer(name, arguments or {})}]}
    except (KeyError, ValueError) as error:
        text = "Not found" if isinstance(error, KeyError) else str(error)
        return {"content": [{"type": "text", "text": text}], "isError": True}
    finally:
        STATE.write_text(json.dumps({"slots": slots, "memos": list(memos), "calls": sorted(set(calls))}))


HELLO = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
METHODS = {"initialize": lambda **_: HELLO, "tools/list": lambda **_: {"tools": TOOLS}, "tools/call": result}

for message in map(json.loads, sys.stdin):
    if "id" in message:
        method = METHODS.get(message["method"])
        said = (
            {"result": method(**message.get("params") or {})} if method else {"error": {"code": -32601, "message": ""}}
        )
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **said}), flush=True)
