#!/usr/bin/env bash
# start.sh WORKDIR: prepare a folder of Word documents and print how to run Office-Word-MCP-Server in it over stdio.
# Needs python3 (3.11 or later). The server takes any path it is given; relative ones stay inside WORKDIR.
set -euo pipefail
VERSION=1.1.11
work=$(realpath -m "${1:?usage: start.sh WORKDIR}")
root=$(realpath -m "${SERVICES_CACHE:-$HOME/.cache/skeptic-services}/mcp-word-$VERSION")
mkdir -p "$root" "$work/home" "$work/documents"

fetch() {
  flock 9
  [ -e "$root/ready" ] && return
  python3 -m venv --clear "$root/venv"
  "$root/venv/bin/pip" install --quiet --disable-pip-version-check "office-word-mcp-server==$VERSION" \
    fastmcp==4.2.12 mcp==2.4.1 pydantic==2.14.4 python-docx==1.2.0 msoffcrypto-tool==6.1.0
  touch "$root/ready"
}
(fetch) 9>"$root.lock" >&2

"$root/venv/bin/python" - "$root" "$work" <<'PY'
import json
import sys

import docx

root, work = sys.argv[1:]
for name, team, text in [
    ("opening-hours", "front-desk", "The reading room closes at six."),
    ("stock-count", "warehouse", "Shelves are counted on the first Monday."),
    ("travel-policy", "finance", "Keep receipts for three months."),
]:
    document = docx.Document()
    document.core_properties.author = team
    document.core_properties.title = name.replace("-", " ").capitalize()
    document.add_heading(document.core_properties.title, 1)
    document.add_paragraph(text)
    for cell, value in zip(document.add_table(1, 2).rows[0].cells, ("Owner", team)):
        cell.text = value
    document.save(f"{work}/documents/{name}.docx")

command = ["env", "-C", f"{work}/documents", f"{root}/venv/bin/word_mcp_server"]
env = {
    "HOME": f"{work}/home",
    "MCP_TRANSPORT": "stdio",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_SHOW_SERVER_BANNER": "false",
    "OTEL_SDK_DISABLED": "true",
}
print(json.dumps({"command": command, "env": env, "options": ["--disposable"]}))
PY
