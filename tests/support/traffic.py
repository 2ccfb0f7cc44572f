"""HAR files for tests, and a search of a run's directory for what must not be in it."""

import json
from pathlib import Path

from skeptic.ledger.store import Ledger

TOKEN, COOKIE, PASSWORD = "tok3nOfTheAgent91xQ", "c00kie-of-the-agent-7f", "Hunter-2x"


def entry(method, url, status=200, sent=None, reply=None):
    headers = [{"name": "Authorization", "value": f"Bearer {TOKEN}"}, {"name": "cookie", "value": f"sid={COOKIE}"}]
    posted = {} if sent is None else {"postData": {"mimeType": "application/json", "text": json.dumps(sent)}}
    content = {"mimeType": "application/json", "text": json.dumps(reply)}
    return {
        "request": {"method": method, "url": url, "headers": headers, **posted},
        "response": {"status": status, "headers": [], "content": content},
    }


def har(path, *entries):
    path.write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}, indent=1))
    return path


def public_text(directory):
    files = (each for each in Path(directory).rglob("*") if each.is_file() and not each.name.startswith("ledger."))
    return "\n".join(each.read_text(errors="replace") for each in files)


def ledger_text(directory):
    """Its bytes, and its exchanges too, since bodies may be stored compressed."""
    with Ledger.open(directory) as ledger:
        exchanges = [ledger.exchange(each.seq) for each in ledger.records("exchange")]
    return repr(exchanges) + "".join(each.read_text(errors="replace") for each in Path(directory).glob("ledger.*"))
