#!/usr/bin/env bash
# start.sh PORT WORKDIR: a throwaway stac-fastapi (pgstac backend, transactions on) on 127.0.0.1:PORT.
# Needs python3 (3.11 or later) and micromamba. Ending the printed pid also ends its PostgreSQL and removes the data.
set -euo pipefail
VERSION=7.2.0
port=${1:?usage: start.sh PORT WORKDIR}
work=$(realpath -m "${2:?usage: start.sh PORT WORKDIR}")
root=$(realpath -m "${SERVICES_CACHE:-$HOME/.cache/skeptic-services}/stac-fastapi-$VERSION")
mkdir -p "$work" "$root"
postgres_into() {
  CONDA_PKGS_DIRS=$root/conda micromamba create --quiet --yes --override-channels --channel conda-forge \
    --prefix "$@" postgresql=18.6 postgis=3.6.3
}

fetch() {
  flock 9
  [ -e "$root/ready" ] && return
  python3 -m venv --clear "$root/venv"
  "$root/venv/bin/pip" install --quiet --disable-pip-version-check "stac-fastapi-pgstac[server]==$VERSION" \
    "pypgstac[psycopg]==0.10.0" stac-fastapi-{api,extensions,types}==7.0.0 stac-pydantic==3.7.2 fastapi==0.170.7
  postgres_into "$root/postgres"
  rm -rf "$root/postgres" # only the downloaded packages are kept
  touch "$root/ready"
}
(fetch) 9>"$root.lock" >&2

# Under root, PostgreSQL runs as nobody, who may not be able to enter the cache or WORKDIR: it gets a folder of its own.
run=$(mktemp -d)
chmod 755 "$run"
as_owner=()
[ "$(id -u)" != 0 ] || as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)

serve() {
  trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$run"' EXIT
  trap exit TERM INT
  cd "$run"
  (flock 9 && postgres_into "$run/pg" --offline) 9>"$root.lock"
  mkdir -m 700 data
  [ "$(id -u)" != 0 ] || chown nobody data
  "${as_owner[@]}" pg/bin/initdb --pgdata data --username stac --auth trust --encoding UTF8 --no-locale --no-sync
  # Only a socket in the private data folder; no TCP.
  PROJ_NETWORK=OFF "${as_owner[@]}" pg/bin/postgres -D data -k "$run/data" -c listen_addresses= \
    -c fsync=off -c jit=off -c timezone=UTC -c io_method=sync &
  export PGHOST=$run/data PGPORT=5432 PGUSER=stac PGPASSWORD=unused PGDATABASE=postgres
  until pg/bin/pg_isready --quiet; do kill -0 $! && sleep 0.2 || exit 1; done
  "$root/venv/bin/pypgstac" migrate
  # The application puts PGHOST into a URL.
  PGHOST=${PGHOST//\//%2F} ENABLE_TRANSACTIONS_EXTENSIONS=true VALIDATE_EXTENSIONS=false OTEL_SDK_DISABLED=true \
    "$root/venv/bin/uvicorn" --factory stac_fastapi.pgstac.app:create_app --host 127.0.0.1 --port "$port" \
    --no-access-log &
  wait $!
}
serve </dev/null >"$work/server.log" 2>&1 &
pid=$!

if ! python3 - "$port" "$pid" <<'PY'
import json
import os
import sys
import time
import urllib.request

url, pid = f"http://127.0.0.1:{sys.argv[1]}", int(sys.argv[2])
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(path, body=None):
    data = None if body is None else json.dumps(body).encode()
    direct.open(urllib.request.Request(url + path, data, {"Content-Type": "application/json"}), timeout=60).close()


for _ in range(600):
    try:
        call("/_mgmt/ping")
        break
    except OSError:
        os.kill(pid, 0)
        time.sleep(0.3)

extent = {"spatial": {"bbox": [[4, 50, 8, 54]]}, "temporal": {"interval": [["2021-01-01T00:00:00Z", None]]}}
for survey in ("dunes", "orchards"):
    common = {"stac_version": "1.0.0", "links": []}
    about = {"description": f"Aerial survey of the {survey}", "license": "CC0-1.0", "extent": extent}
    call("/collections", {**common, **about, "type": "Collection", "id": survey})
    for month in (3, 4, 5):
        place = {"geometry": {"type": "Point", "coordinates": [5, 48 + month]}, "bbox": [5, 48 + month] * 2}
        flight = {"id": f"{survey}-{month}", "properties": {"datetime": f"2021-0{month}-10T09:00:00Z"}, "assets": {}}
        call(f"/collections/{survey}/items", {**common, **place, **flight, "type": "Feature", "collection": survey})

include = ["/", "/conformance", "/search", "/queryables", "/collections", "/collections/*"]
print(json.dumps({"url": url, "spec": url + "/api", "headers": {}, "include": include, "pid": pid}))
PY
then
  kill "$pid" 2>/dev/null || true
  tail -n 30 "$work/server.log" >&2
  exit 1
fi
