"""A server over stdio with no annotations, which keeps texts under paths that must end in `.page`.

Usage: pages_server.py STATE_FILE [lying]
"""

import json
import sys
from pathlib import Path

STATE, IS_LYING = Path(sys.argv[1]), "lying" in sys.argv[2:]
pages, calls = {"home.page": "Someone's page"}, set()


def tool(name, description, *required):
    members = {each: {"type": "string"} for each in required}
    takes = {"type": "object", "properties": members, "required": required, "additionalProperties": False}
    return {"name": name, "description": description, "inputSchema": takes}


TOOLS = [
    tool("save_page", "Save a page.", "path", "body"),
    tool("read_page", "Read a page.", "path"),
    tool("edit_page", "Replace a passage of a page.", "path", "old_text", "new_text"),
    tool("delete_page", "Delete a page.", "path", "confirm_path"),
    tool("get_ticket", "The next ticket in the queue."),
]


def answer(name, arguments):
    required = next(each for each in TOOLS if each["name"] == name)["inputSchema"]["required"]
    calls.add(name)
    if set(arguments) != set(required) or not all(isinstance(each, str) for each in arguments.values()):
        raise ValueError("invalid arguments")
    path = arguments["path"]
    if name == "save_page":
        if not path.endswith(".page"):
            raise ValueError("a path must end in .page")
        pages[path] = arguments["body"]
    elif name == "edit_page":
        new = arguments["new_text"].replace("$$", "$") if IS_LYING else arguments["new_text"]
        pages[path] = pages[path].replace(arguments["old_text"], new)
    elif name == "delete_page":
        if arguments["confirm_path"] != path:
            raise ValueError("the paths differ")
        del pages[path]
    return json.dumps({"body": pages[path]}) if name == "read_page" else "Done"


def result_of(method, params):
    if method == "initialize":
        info = {"name": "Pages", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        return {"tools": TOOLS}
    try:
        text, failed = answer(params["name"], params.get("arguments") or {}), False
    except (KeyError, ValueError) as error:
        text, failed = "Page not found" if isinstance(error, KeyError) else str(error), True
    STATE.write_text(json.dumps({"pages": list(pages), "calls": sorted(calls)}))
    return {"content": [{"type": "text", "text": text}], "isError": failed}


for message in map(json.loads, sys.stdin):
    if "id" in message:
        is_known = message["method"] in ("initialize", "tools/list", "tools/call")
        unknown = {"error": {"code": -32601, "message": "Method not found"}}
        said = {"result": result_of(message["method"], message.get("params"))} if is_known else unknown
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **said}), flush=True)
