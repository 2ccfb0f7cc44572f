#!/usr/bin/env bash
# start.sh WORKDIR: prepare a small Obsidian vault and print how to run MCPVault on it over stdio. Needs Node.js 20.
set -euo pipefail
VERSION=0.16.0
work=$(realpath -m "${1:?usage: start.sh WORKDIR}")
root=$(realpath -m "${SERVICES_CACHE:-$HOME/.cache/skeptic-services}/mcp-vault-$VERSION")
mkdir -p "$root" "$work/home" "$work/vault/Recipes" "$work/vault/Meetings"

fetch() {
  flock 9
  [ -e "$root/ready" ] && return
  npm install --prefix "$root" --ignore-scripts --no-fund --no-audit "@bitbonsai/mcpvault@$VERSION"
  touch "$root/ready"
}
(fetch) 9>"$root.lock" >&2

# note PATH AUTHOR TAG TEXT
note() { printf -- '---\nauthor: %s\ntags:\n  - %s\n---\n%s\n' "$2" "$3" "$4" >"$work/vault/$1"; }
note Welcome.md Ines household "Start with [[Lentil soup]]."
note "Recipes/Lentil soup.md" Ines cooking "Simmer red lentils with cumin for half an hour."
note Recipes/Flatbread.md Tomas cooking "Flour, yoghurt and salt, in a dry pan."
note Meetings/Allotment.md Tomas garden "The shed key stays with the treasurer."

# HOME and XDG_DATA_HOME keep the "system" trash inside WORKDIR.
python3 - "$root" "$work" <<'PY'
import json
import sys

root, work = sys.argv[1:]
command = [f"{root}/node_modules/.bin/mcpvault", f"{work}/vault"]
env = {"HOME": f"{work}/home", "XDG_DATA_HOME": f"{work}/home/data"}
print(json.dumps({"command": command, "env": env, "options": ["--disposable"]}))
PY
