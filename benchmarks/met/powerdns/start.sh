#!/usr/bin/env bash
# start.sh PORT WORKDIR: a throwaway PowerDNS Authoritative Server on SQLite, its API on 127.0.0.1:PORT.
# Needs Debian 12 with current apt lists. The packages are unpacked into the cache, not installed in the system.
set -euo pipefail
VERSION=4.7.3-2
port=${1:?usage: start.sh PORT WORKDIR}
work=$(realpath -m "${2:?usage: start.sh PORT WORKDIR}")
root=$(realpath -m "${SERVICES_CACHE:-$HOME/.cache/skeptic-services}/powerdns-$VERSION")
mkdir -p "$work" "$root"

unpack() {
  flock 9
  [ -e "$root/ready" ] && return
  cd "$root"
  apt-get download "pdns-server=$VERSION" "pdns-backend-sqlite3=$VERSION" \
    libboost-program-options1.74.0 libluajit-5.1-2 libsodium23
  for package in ./*.deb; do dpkg-deb --extract "$package" . && rm "$package"; done
  touch ready
}
(unpack) 9>"$root.lock" >&2

python3 - "$root" "$work" "$port" <<'PY'
import json
import os
import secrets
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

root, work, port = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
libraries = next(root.glob("usr/lib/*/pdns")).parent
database = sqlite3.connect(work / "pdns.db")
database.executescript((root / "usr/share/pdns-backend-sqlite3/schema/schema.sqlite3.sql").read_text())
database.close()
with socket.socket() as spare:
    spare.bind(("127.0.0.1", 0))
    dns_port = spare.getsockname()[1]

secret = secrets.token_hex(16)
settings = {
    "module-dir": libraries / "pdns",
    "launch": "gsqlite3",
    "gsqlite3-database": work / "pdns.db",
    "gsqlite3-dnssec": "yes",
    "socket-dir": ".",
    "local-address": "127.0.0.1",
    "local-port": dns_port,
    "api": "yes",
    "api-key": secret,
    "webserver-address": "127.0.0.1",
    "webserver-port": port,
    "disable-syslog": "yes",
    # Nothing leaves the machine: no security poll, no zone transfer and no NOTIFY, whatever a zone names.
    "security-poll-suffix": "",
    "primary": "no",
    "secondary": "no",
    "only-notify": "",
    "disable-axfr": "yes",
    "query-local-address": "127.0.0.1",
}
(work / "pdns.conf").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
with (work / "server.log").open("w") as log:
    server = subprocess.Popen(
        [root / "usr/sbin/pdns_server", f"--config-dir={work}"],
        cwd=work,
        env={**os.environ, "LD_LIBRARY_PATH": str(libraries)},
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )

origin = f"http://127.0.0.1:{port}"
headers = {"X-API-Key": secret}
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(path, body=None):
    data = None if body is None else json.dumps(body).encode()
    url = f"{origin}/api/v1/servers/localhost{path}"
    direct.open(urllib.request.Request(url, data, {**headers, "Content-Type": "application/json"}), timeout=20).close()


try:
    for _ in range(200):
        try:
            call("")
            break
        except OSError:
            if server.poll() is not None:
                raise
            time.sleep(0.2)
    for number, owner in enumerate(["bakery", "library", "harbour"], 1):
        zone = f"{owner}.example."
        web = {"name": f"www.{zone}", "type": "A", "ttl": 3600, "records": [{"content": f"192.0.2.{number}"}]}
        about = {"name": zone, "kind": "Native", "account": owner}
        call("/zones", {**about, "nameservers": [f"ns.{zone}"], "rrsets": [web]})
    call("/zones/bakery.example./metadata", {"kind": "X-CONTACT", "metadata": ["Ines"]})
    call("/tsigkeys", {"name": "harbour-transfer", "algorithm": "hmac-sha256"})
    call("/autoprimaries", {"ip": "127.0.0.1", "nameserver": "ns.harbour.example", "account": "harbour"})
except BaseException:
    server.terminate()
    sys.stderr.write((work / "server.log").read_text()[-2000:])
    raise

# Left out: notify and axfr-retrieve, which are meant to contact other servers, and the server's own settings.
base = "/servers/{server_id}"
zone = base + "/zones/{zone_id}"
include = ["/servers", base, base + "/zones", zone]
include += [base + tail for tail in ("/search-data", "/tsigkeys*", "/autoprimaries*")]
include += [zone + tail for tail in ("/export", "/rectify", "/metadata*", "/cryptokeys*")]
service = {"url": origin + "/api/v1", "spec": origin + "/api/docs", "headers": headers, "include": include}
print(json.dumps({**service, "pid": server.pid}))
PY
