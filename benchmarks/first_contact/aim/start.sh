#!/usr/bin/env bash
# start.sh PORT WORKDIR: a throwaway Aim experiment tracker (the API behind its UI) on 127.0.0.1:PORT.
# Needs Python 3.11. This version sends no telemetry.
set -euo pipefail
VERSION=3.29.1
port=${1:?usage: start.sh PORT WORKDIR}
work=$(realpath -m "${2:?usage: start.sh PORT WORKDIR}")
root=$(realpath -m "${SERVICES_CACHE:-$HOME/.cache/skeptic-services}/aim-$VERSION")
mkdir -p "$work" "$root"

fetch() {
  flock 9
  [ -e "$root/ready" ] && return
  python3 -m venv --clear "$root/venv"
  "$root/venv/bin/pip" install --quiet --disable-pip-version-check "aim==$VERSION" aimrocks==0.5.2 alembic==1.20.1 \
    fastapi==0.170.7 starlette==1.11.2 pydantic==2.14.4 SQLAlchemy==2.1.10 uvicorn==0.58.0 numpy==2.4.6
  touch "$root/ready"
}
(fetch) 9>"$root.lock" >&2

python3 - "$root" "$work" "$port" <<'PY'
import json
import os
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

root, work, port = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
env = {"PATH": f"{root}/venv/bin:{os.environ['PATH']}", "HOME": str(work), "TZ": "UTC", "OTEL_SDK_DISABLED": "true"}
with (work / "server.log").open("w") as log:
    place = {"cwd": work, "env": env, "stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
    subprocess.run(["aim", "init"], check=True, **place)
    # What `aim up` does, but in one process, so that ending the printed pid ends all of it.
    env.update({"__AIM_ENV_MODE__": "prod", "__AIM_UI_MOUNT_REPO_PATH__": str(work / ".aim")})
    settings = next(root.glob("venv/lib/*/site-packages/aim/web/migrations/alembic.ini"))
    subprocess.run(["alembic", "-c", settings, "upgrade", "head"], check=True, **place)
    serve = ["uvicorn", "aim.web.run:app", "--host", "127.0.0.1", "--port", port, "--no-access-log"]
    server = subprocess.Popen(serve, start_new_session=True, **place)

url = f"http://127.0.0.1:{port}/api"
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(path, body=None):
    data = None if body is None else json.dumps(body).encode()
    with direct.open(urllib.request.Request(url + path, data, {"Content-Type": "application/json"}), timeout=60) as reply:
        return json.load(reply)


try:
    for _ in range(400):
        try:
            call("/tags/")
            break
        except OSError:
            if server.poll() is not None:
                raise
            time.sleep(0.3)
    for team, color in [("vision", "#3366cc"), ("speech", "#cc6633"), ("ranking", "#33aa66")]:
        call("/tags/", {"name": f"{team}-baseline", "color": color, "description": f"Kept by the {team} team"})
        experiment = call("/experiments/", {"name": f"{team}-sweep"})
        call(f"/experiments/{experiment['id']}/note/", {"content": f"Ask the {team} team before a rerun."})
        app = call("/apps/", {"type": "metrics", "state": {"team": team}})
        call("/dashboards/", {"name": f"{team} losses", "description": "Weekly review", "app_id": app["id"]})
        call("/reports/", {"name": f"{team} summary", "description": "First quarter", "code": "# Results"})
except BaseException:
    server.terminate()
    sys.stderr.write((work / "server.log").read_text()[-2000:])
    raise

# Left out: runs, which only the SDK can create and which stream in a binary format, and the project's own settings.
include = ["/apps*", "/dashboards*", "/reports*", "/tags*", "/experiments*"]
print(json.dumps({"url": url, "spec": url + "/openapi.json", "headers": {}, "include": include, "pid": server.pid}))
PY
