"""A stand-in for the `ao` command, after the flags, checks and output of its source at 35ee1fe."""

import argparse
import json
import os
import sys
from http.client import HTTPConnection
from pathlib import Path

FLAGS = {
    "spawn": "--name --project --harness --prompt --kind --mode --branch --model --issue --skip-agent-check!",
    "send": "--session --message",
    "preview": "url",
    "session get": "id --project --json!",
    "project add": "--path --id --name --worker-agent --orchestrator-agent",
    "project set-config": "id --default-branch --permission --model --orchestrator-rules --config-json --json!",
    "project rm": "id --yes! --json!",
}
PERMISSIONS = (None, "default", "accept-edits", "auto", "bypass-permissions")


def call(method, path, body=None):
    file = Path(os.environ["AO_RUN_FILE"])
    if not file.exists():
        sys.exit("AO daemon is not running")
    connection = HTTPConnection("127.0.0.1", json.loads(file.read_text())["port"])
    connection.request(method, f"/api/v1/{path}", body and json.dumps(body))
    response = connection.getresponse()
    answer = json.load(response)
    if response.status >= 300:
        sys.exit(f"{answer['message']} ({answer['code']})")
    return answer


def main(arguments):
    parser = argparse.ArgumentParser(prog="ao", allow_abbrev=False)
    command = next((name for name in FLAGS if arguments[: name.count(" ") + 1] == name.split()), None)
    if command is None:
        parser.error("unknown command")
    for flag in FLAGS[command].split():
        parser.add_argument(flag.rstrip("!"), **({"action": "store_true"} if flag.endswith("!") else {}))
    given = parser.parse_args(arguments[command.count(" ") + 1 :])
    inside = os.environ.get("AO_SESSION_ID")

    if command == "spawn":
        if not 0 < len(given.name or "") <= 20:
            parser.error("--name is required, and at most 20 characters")
        body = {"projectId": given.project, "harness": given.harness, "prompt": given.prompt, "model": given.model}
        session = call("POST", "sessions", body)["session"]
        print(f"spawned session {session['id']} ({session['status']}) [prompt {len(given.prompt)} B, system 0 B]")
    elif command == "send":
        if not (given.session and given.message):
            parser.error("--session and --message are required")
        call("POST", f"sessions/{given.session}/send", {"message": f"[from {inside}] " * bool(inside) + given.message})
    elif command == "preview":
        if not inside:
            parser.error("AO_SESSION_ID is not set")
        call("POST", f"sessions/{inside}/preview", {"url": given.url})
    elif command == "session get":
        session = call("GET", f"sessions/{given.id}")
        print(json.dumps(session) if given.json else f"id: {given.id}")
    elif command == "project add":
        project = call("POST", "projects", {"path": given.path, "projectId": given.id})["project"]
        print(f"registered project {project['id']} at {project['path']}")
    elif command == "project set-config":
        if given.permission not in PERMISSIONS:
            sys.exit("invalid permissions (INVALID_PROJECT_CONFIG)")
        config = {"defaultBranch": given.default_branch, "permissions": given.permission}
        call("PUT", f"projects/{given.id}/config", {"config": config})
        print(f"updated config for project {given.id}")
    elif given.yes:
        print(f"removed project {call('DELETE', f'projects/{given.id}')['projectId']}")
    else:
        print("aborted")


if __name__ == "__main__":
    main(sys.argv[1:])
