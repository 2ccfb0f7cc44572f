"""A stand-in for Agent Orchestrator's daemon, after the routes, checks and error codes of its source at 35ee1fe."""

import json
import os
import re
import subprocess
import threading
import time
from pathlib import Path

from tests.support.server import Response

MAX_TEXT = 4096
MAX_FILE = 256 * 1024


class Refusal(Exception):
    def __init__(self, status, code, message):
        self.response = Response(status, {"code": code, "message": message})


def git(directory, *arguments):
    return subprocess.run(["git", "-C", directory, *arguments], capture_output=True, text=True)


class Daemon:
    """`work(session, worktree)` plays the agent, when a session is spawned and each time it is looked at."""

    def __init__(self, data):
        self.data = Path(data)
        self.work = lambda session, worktree: None
        self.projects, self.sessions, self.log, self.messages = {}, {}, [], []
        self.cuts = []  # for each stream to come, after how many bytes it breaks
        self.closed = threading.Event()

    def announce(self, server):
        file = self.data / "running.json"
        file.write_text(json.dumps({"pid": os.getpid(), "port": server.server_port}))
        return file

    def __call__(self, request):
        for route, handler in (
            ("POST projects", self.add_project),
            ("PUT projects/([^/]+)/config", self.set_config),
            ("DELETE projects/([^/]+)", self.remove_project),
            ("POST sessions", self.spawn),
            ("GET sessions/([^/]+)", self.get_session),
            ("GET sessions/([^/]+)/workspace/file", self.get_file),
            ("POST sessions/([^/]+)/(send|preview)", self.send),
            ("GET events", self.stream),
        ):
            if match := re.fullmatch(route, f"{request.method} {request.path.removeprefix('/api/v1/')}"):
                try:
                    answer = handler(request, *match.groups())
                except Refusal as refusal:
                    return refusal.response
                return answer if isinstance(answer, Response) else Response(200, answer)
        return Response(404, {"code": "ROUTE_NOT_FOUND", "message": "No such route"})

    def add_project(self, request):
        path = request.json["path"]
        if git(path, "rev-parse", "HEAD").returncode:
            raise Refusal(400, "PROJECT_UNBORN", "A repository with a commit is needed")
        project = {"id": request.json["projectId"] or Path(path).name, "path": path, "config": {}}
        self.projects[project["id"]] = project
        return {"project": project}

    def project(self, name):
        if name not in self.projects:
            raise Refusal(404, "PROJECT_NOT_FOUND", "Unknown project")
        return self.projects[name]

    def set_config(self, request, name):
        self.project(name)["config"] = request.json["config"]  # replaced, not merged
        return {"project": self.project(name)}

    def remove_project(self, request, name):
        self.project(name)
        for session in self.sessions.values():
            session["isTerminated"] |= session["projectId"] == name
        del self.projects[name]
        return {"projectId": name}

    def spawn(self, request):
        project = self.project(request.json["projectId"])
        if len(request.json["prompt"].encode()) > MAX_TEXT:
            raise Refusal(400, "PROMPT_TOO_LONG", "Prompt is too long")
        # The branch that is checked out is never taken for the default.
        if not (branch := project["config"].get("defaultBranch")):
            raise Refusal(400, "DEFAULT_BRANCH_UNRESOLVED", "The repository has no remote and no default branch")
        session = self.add_session(f"{project['id']}-{len(self.sessions) + 1}", **request.json)
        git(project["path"], "worktree", "add", "-b", f"ao/{session['id']}/root", self.worktree(session), branch)
        if project["config"].get("permissions") in (None, "default"):
            session["activity"]["state"] = "blocked"
        return {"session": session}

    def add_session(self, name, **more):
        session = {"id": name, "projectId": name.rpartition("-")[0], "status": "working", "isTerminated": False}
        self.sessions[name] = session | {"activity": {"state": "active"}} | more
        self.emit("session_created", name)
        return self.sessions[name]

    def session(self, name):
        if name not in self.sessions:
            raise Refusal(404, "SESSION_NOT_FOUND", "Unknown session")
        return self.sessions[name]

    def worktree(self, session):
        return self.data / "worktrees" / session["projectId"] / session["id"]

    def get_session(self, request, name):
        session = self.session(name)
        if session["activity"]["state"] == "active":
            self.work(session, self.worktree(session))
        return {"session": session}

    def get_file(self, request, name):
        file = self.worktree(self.session(name)) / request.query["path"][0]
        if not file.is_file():
            raise Refusal(404, "WORKSPACE_FILE_NOT_FOUND", "Workspace file not found")
        text = file.read_text()
        return {"content": text[:MAX_FILE], "contentTruncated": len(text) > MAX_FILE}

    def send(self, request, name, what):
        session = self.session(name)
        if what == "preview":
            session["previewUrl"] = request.json["url"]
            return {}
        if len(request.json["message"].encode()) > MAX_TEXT:
            raise Refusal(400, "MESSAGE_TOO_LONG", "Message is too long")
        if session["isTerminated"]:
            raise Refusal(409, "SESSION_TERMINATED", "Session is terminated")
        if session["activity"]["state"] == "blocked":
            raise Refusal(409, "SESSION_AWAITING_DECISION", "Session is waiting for a decision")
        self.messages.append((name, request.json["message"]))
        self.emit("session_updated", name)  # a message wakes the session, which is an event too
        return {}

    def emit(self, kind, session, **payload):
        payload = {"id": session, "activity": "active", "isTerminated": False} | payload
        event = {"projectId": session.rpartition("-")[0], "sessionId": session, "type": kind, "payload": payload}
        self.log.append(event | {"createdAt": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())})

    def stream(self, request):
        after = int(request.query.get("after", [request.headers.get("last-event-id", 0)])[0])
        after = 0 if after > len(self.log) else after
        headers = {"Content-Type": "text/event-stream; charset=utf-8", "X-AO-Event-After": after}
        return Response(200, self.frames(after, self.cuts.pop(0) if self.cuts else None), headers)

    def frames(self, sent, room):
        while not self.closed.wait(0.005):
            for event in self.log[sent:]:
                sent += 1
                frame = f"id: {sent}\nevent: {event['type']}\ndata: {json.dumps({'seq': sent} | event)}\n\n".encode()
                if room is not None and (room := room - len(frame)) < 0:
                    yield frame[:room] or b":"
                    raise ConnectionResetError
                yield frame
