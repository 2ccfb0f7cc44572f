"""HAR files as browsers and people save them, and what is kept of them."""

import json
import shutil
import tracemalloc

import pytest

from skeptic.contract.docs import Docs
from skeptic.contract.load.document import from_document
from skeptic.contract.model.forms import Field
from skeptic.contract.schema import Schema
from skeptic.contract.settings.file import Settings
from skeptic.core.errors import InputError
from skeptic.rig.traffic import guide, writable
from tests.support.server import Response, serve
from tests.support.tables import TEXT, Table, description
from tests.support.traffic import COOKIE, PASSWORD, TOKEN, entry, har

BASE = "https://api.example/v1"
DOCS = Docs(from_document(description(Table("notes", {"name": TEXT}))), Settings())


def test_one_that_chromium_saved(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    page = Response(200, b"<p>Notes", {"Content-Type": "text/html", "Set-Cookie": f"sid={COOKIE}"})
    script = """async ([token, cookie]) => {
        const headers = {authorization: `Bearer ${token}`, "content-type": "application/json"};
        const body = JSON.stringify({name: "Zoë", ticket: cookie, proof: token});
        await (await fetch("/notes", {method: "POST", headers, body})).text();
        await (await fetch("/notes/7")).text();
        await (await fetch("/notes?limit=5&api_key=abcdef")).text();
    }"""

    def handler(request):
        return page if request.path == "/" else Response(201 if request.body else 200, {"id": 7, "name": 5})

    with serve(handler) as server, playwright.sync_playwright() as driver:
        path = next(filter(None, map(shutil.which, ("chromium", driver.chromium.executable_path))), None)
        if not path:
            pytest.skip("Chromium is not installed")
        with driver.chromium.launch(executable_path=path).new_context(record_har_path=tmp_path / "a.har") as context:
            tab = context.new_page()
            tab.goto(server.url)
            tab.evaluate(script, [TOKEN, COOKIE])
    read = guide.read(tmp_path / "a.har", DOCS, server.url)
    assert TOKEN in (tmp_path / "a.har").read_text()
    assert read.worked["POST /notes"][0].body == {"name": "Zoë"}
    assert read.worked["GET /notes"][0].query == {"limit": 5}
    assert read.odd_paths("GET /notes/{id}") == [{"id": 7}]


def test_200_mb_are_read_in_bounded_memory(tmp_path):
    file, page = tmp_path / "large.har", json.dumps(entry("GET", f"{BASE}/notes", reply=[{"name": "x" * 500_000}]))
    with file.open("w") as out:
        out.write('{"log": {"entries": [')
        out.writelines(f"{page}," for _ in range(420))
        out.write(json.dumps(entry("GET", f"{BASE}/notes/9")) + "]}}")
    tracemalloc.start()
    try:
        read, peak = guide.read(file, DOCS, BASE), tracemalloc.get_traced_memory()[1]
        assert file.stat().st_size > 200 * 2**20
    finally:
        tracemalloc.stop()
        file.unlink()
    assert read.uses == {"GET /notes": 420, "GET /notes/{id}": 1}
    assert peak < 20 * 2**20


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (lambda: b"", "not JSON"),
        (lambda: b'{"log": {"entries": [{"request": "' + TOKEN.encode(), "cut short"),
        (lambda: '{"log": {}}'.encode("utf-16"), "UTF-8"),
        (lambda: b'{"openapi": "3.1.0"}', "no list at log.entries"),
        (lambda: b"[" * 100_000, "limit of 200 deep"),
        (lambda: b'{"log": {"entries": [{"a": "' + b"x" * 34 * 2**20, "limit of 32 MB"),
        (lambda: b'{"log": {"entries": [1, {}, {"request": {"method": "GET", "url": "http://["}}]}}', "No call"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, content, said):
    (tmp_path / "a.har").write_bytes(content())
    with pytest.raises(InputError, match=said) as error:
        guide.read(tmp_path / "a.har", DOCS, BASE)
    assert TOKEN not in str(error.value)


def test_other_hosts_failures_and_credentials_leave_nothing(tmp_path):
    secrets = {"password": PASSWORD, "again": PASSWORD, "auth": {"user": "u"}, "link": f"/a?b={TOKEN}"}
    others = ("https://other.example/v1", "http://api.example/v1", "https://api.example:444/v1", "https://api.example")
    file = har(
        tmp_path / "a.har",
        *(entry("GET", f"{each}/notes/1") for each in others),
        entry("GET", f"{BASE}/notes/2", 404),
        entry("GET", f"{BASE}/notes/3", reply={"ok": False}),
        entry("GET", f"{BASE}/notes/{COOKIE}"),
        entry("get", "https://API.example:443/v1/notes/4/", "200"),
        entry("POST", f"{BASE}/notes", 201, {"name": "a", **secrets}),
    )
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    read = guide.read(file, DOCS, BASE)
    assert [each.path for each in read.worked["GET /notes/{id}"]] == [{"id": 4}]
    assert dict(filter(lambda each: each[1], read.worked["POST /notes"][0].body.items())) == {"name": "a"}


@pytest.mark.parametrize(
    ("name", "value", "is_taken"),
    [
        *(("tariff", each, True) for each in ("night", "EU-7", "text/csv")),
        *(("tariff", each, False) for each in ("two words", "a@b.example", "A1234567", "1984-02-03", "kestrel")),
        *((each, "vance", False) for each in ("assignee", "created_by", "lastName", "project_id", "coupon", "note")),
        ("shelf", 12, False),
    ],
)
def test_only_words_of_the_vocabulary_may_be_written(tmp_path, name, value, is_taken):
    calls = entry("POST", f"{BASE}/notes", 201, {name: value}), entry("GET", f"{BASE}/x", reply={"login": "Kestrel"})
    read = guide.read(har(tmp_path / "a.har", *calls), DOCS, BASE)
    field = Field(name, Schema({"type": "integer" if isinstance(value, int) else "string"}), required=True)
    assert ({"enum": [value]} in list(writable.leads_for(read, "POST /notes", field, is_blamed=True))) == is_taken
