#!/usr/bin/env bash
# start.sh PORT WORKDIR: a throwaway Agno AgentOS on SQLite, with no agent and no model, on 127.0.0.1:PORT.
# Needs python3 (3.11 or later).
set -euo pipefail
VERSION=3.1.10
port=${1:?usage: start.sh PORT WORKDIR}
work=$(realpath -m "${2:?usage: start.sh PORT WORKDIR}")
root=$(realpath -m "${SERVICES_CACHE:-$HOME/.cache/skeptic-services}/agno-$VERSION")
mkdir -p "$work" "$root"

fetch() {
  flock 9
  [ -e "$root/ready" ] && return
  python3 -m venv --clear "$root/venv"
  "$root/venv/bin/pip" install --quiet --disable-pip-version-check "agno[os,sqlite]==$VERSION" \
    fastapi==0.170.7 starlette==1.11.2 pydantic==2.14.4 SQLAlchemy==2.1.10 uvicorn==0.58.0
  touch "$root/ready"
}
(fetch) 9>"$root.lock" >&2

cat >"$work/service.py" <<'PY'
from agno.db.sqlite import SqliteDb
from agno.os import AgentOS

app = AgentOS(id="example", db=SqliteDb(id="main", db_file="agno.db"), telemetry=False).get_app()
PY

python3 - "$root" "$work" "$port" <<'PY'
import json
import os
import secrets
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

root, work, port = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
secret = secrets.token_hex(16)
quiet = {"AGNO_TELEMETRY": "false", "OTEL_SDK_DISABLED": "true"}
with (work / "server.log").open("w") as log:
    server = subprocess.Popen(
        [root / "venv/bin/uvicorn", "service:app", "--host", "127.0.0.1", "--port", port, "--no-access-log"],
        cwd=work,
        env={"PATH": os.environ["PATH"], "HOME": str(work), "TZ": "UTC", "OS_SECURITY_KEY": secret, **quiet},
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )

url = f"http://127.0.0.1:{port}"
headers = {"Authorization": f"Bearer {secret}"}
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(path, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url + path, data, {**headers, "Content-Type": "application/json"})
    direct.open(request, timeout=60).close()


try:
    for _ in range(400):
        try:
            call("/health")
            break
        except OSError:
            if server.poll() is not None:
                raise
            time.sleep(0.3)
    for team, topic, text in [
        ("front-desk", "hours", "Closes the reading room at six."),
        ("warehouse", "stock", "Counts the shelves on the first Monday."),
        ("finance", "travel", "Wants receipts kept for three months."),
    ]:
        call("/memories", {"user_id": team, "memory": text, "topics": [topic]})
        session = {"session_id": f"{team}-{topic}", "session_name": f"About {topic}", "session_state": {"step": 1}}
        call("/sessions?type=agent", {**session, "user_id": team, "agent_id": "office-helper"})
        call("/learnings", {"learning_type": "user_profile", "user_id": team, "content": {"note": text}})
except BaseException:
    server.terminate()
    sys.stderr.write((work / "server.log").read_text()[-2000:])
    raise

# Left out: everything that runs an agent, needs a model, fetches a URL or migrates the database.
include = ["/sessions", "/sessions/{session_id}", "/sessions/{session_id}/rename", "/sessions/{session_id}/runs"]
include += ["/memories", "/memories/{memory_id}", "/memory_topics", "/user_memory_stats", "/learnings*"]
print(json.dumps({"url": url, "spec": url + "/openapi.json", "headers": headers, "include": include, "pid": server.pid}))
PY
