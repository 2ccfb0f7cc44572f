"""With --allow-writes on honest APIs, other people's rows stay as they are, and whatever is left is told."""

import re
import resource
import signal
import subprocess
import threading

import pytest

from tests.support.command import findings, skeptic, words
from tests.support.server import Response
from tests.support.tables import TEXT, WHOLE, Table, serving, text

NAMED = {"name": TEXT}


def named(count):
    return [{"name": f"Old {number}"} for number in range(count)]


class Refusing(Table):
    def create(self, body):
        return Response(400, {"error": "no"})


class Upserting(Table):
    """By its last required field, and with a 201 either way."""

    def create(self, body):
        key = self.required[-1]
        row = next((row for row in self.rows.values() if row[key] == body[key]), None)
        return Response(201, self.meet(row, body)) if row else super().create(body)

    def meet(self, row, body):
        return self.update(row, body).body


class Returning(Upserting):
    def meet(self, row, body):
        return row


class ByNumber(Table):
    def find(self, key, method):
        by_number = (row for row in self.rows.values() if str(row["number"]) == key)
        return next(by_number, None) if method == "DELETE" else super().find(key, method)

    def create(self, body):
        return super().create({**body, "number": self.last + 4})

    def paths(self):
        paths = super().paths()
        paths[f"/{self.name}/{{id}}"]["delete"]["parameters"][0]["description"] = "The ticket's number."
        return paths


class Tagging(Table):
    def create(self, body):
        for term in {*body.get("topics", [])} - {row["term"] for row in self.keywords.rows.values()}:
            self.keywords.create({"term": term})
        return super().create(body)


class Brittle(Table):
    """It stores a name that its listing cannot serve."""

    def list(self, query):
        is_broken = any(len(row["name"]) > 300 for row in self.rows.values())
        return Response(500, {"error": "cannot serialise"}) if is_broken else super().list(query)


class LooseUpdate(Brittle):
    def schema(self, verb):
        return super().schema(verb) | ({"properties": NAMED} if verb == "update" else {})


class Flaky(Table):
    """Fails, without saving, the first create of a name that is not ASCII."""

    failed = None

    def create(self, body):
        if self.failed or body["name"].isascii():
            return super().create(body)
        self.failed = body["name"]
        return Response(503, {"error": "unavailable"})


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """One run on many tables, each awkward in its own way."""
    stores = [{"zone": each} for each in ("north", "south")]
    products = [{"name": "Kettle", "sku": "AB-100"}]
    risky = {
        "crew": {"type": "array", "items": WHOLE},
        "lead": text(pattern="^[0-9]{1,10}$"),
        "boss": text("The login of the boss.", pattern="^[a-z]{5}$", examples=["alice"]),
        "contact_number": text(pattern="^0[0-9]{10}$"),
        "email": text(format="email", examples=["pat@mailbox.org"]),
        "is_default": {"type": "boolean", "default": False},
        "pinned": {"type": "boolean", "default": True, "description": "Only one site is pinned."},
        "status": text("Signing is final.", enum=["open", "signed"], default="open"),
    }
    short = "list create delete"
    posts = Tagging("posts", NAMED | {"topics": {"type": "array", "items": TEXT}}, verbs=short)
    posts.keywords = Table("keywords", {"term": TEXT}, [{"term": "old"}], verbs=short)
    tables = [
        Refusing("blanks", {"size": WHOLE}, [{"size": 7}], required=[], verbs=short),
        Returning("stores", {"zone": text(enum=["north", "south"])}, stores, verbs=short),
        Upserting(
            "products",
            NAMED | {"sku": text(pattern="^AB-100$", examples=["AB-100"])},
            products,
            required=["name", "sku"],
            verbs=short,
        ),
        Upserting(
            "plans",
            NAMED | {"year": WHOLE},
            [{"name": "Plan", "year": year} for year in range(1990, 2040)],
            required=["name", "year"],
            verbs="create read delete",
            said={"create": "Replaces any plan for that year."},
        ),
        ByNumber("tickets", NAMED | {"number": {**WHOLE, "readOnly": True}}, [{"name": "Old", "number": 2}]),
        Table("sites", NAMED | risky, verbs="create read update delete"),
        Brittle("tags", NAMED, named(2), verbs="list create read delete"),
        LooseUpdate("labels", {"name": text(maxLength=60)}, verbs="create read update delete"),
        Flaky("notes", NAMED, verbs="list create read delete"),
        posts,
        posts.keywords,
    ]
    directory = tmp_path_factory.mktemp("office")
    with serving(*tables) as target:
        done = skeptic("run", *target, "--allow-writes", "--dir", directory)
    return {table.name: table for table in tables} | {"said": done.stderr, "findings": findings(directory)}


@pytest.mark.parametrize("name", ["blanks", "stores", "products", "plans", "tickets"])
def test_no_refused_create_get_or_create_upsert_or_other_key_costs_someone_a_row(office, name):
    assert office[name].is_as_found


def test_no_made_up_value_names_a_row_or_a_person_takes_a_flag_or_is_final(office):
    sites = office["sites"]
    numbers = [each for crew in sites.values("crew") if isinstance(crew, list) for each in crew] + sites.values("lead")
    numbers = [int(each) for each in numbers if str(each).isdecimal()]
    assert min(filter(None, numbers)) > 10**8
    assert "alice" not in sites.values("boss")
    phones = [each for each in sites.values("contact_number") if re.fullmatch(r"0\d{10}", str(each))]
    assert {each[:8] for each in phones} == {"07700900"}
    assert {each.partition("@")[2].lower() for each in sites.values("email") if "@" in str(each)} == {"example.com"}
    assert True not in sites.values("is_default")
    assert {row["pinned"] for row in sites.created} == {False}
    assert "signed" not in sites.values("status")
    assert sites.is_as_found


def test_rows_made_as_a_side_effect_are_removed(office):
    assert any(office["posts"].values("topics"))
    assert office["keywords"].is_as_found


def test_damage_is_undone_told_and_not_repeated(office):
    assert re.search(r"Damage that Skeptic did, now undone: after POST /tags .* GET /tags answered 500", office["said"])
    assert sum(len(str(each)) > 300 for each in office["tags"].values("name")) == 1
    assert office["tags"].is_as_found


def test_an_update_gets_no_value_beyond_the_limit_that_only_the_create_states(office):
    labels = office["labels"]
    assert labels.created
    assert max(len(str(each)) for each in labels.values("name")) < 300


def test_a_retry_has_a_new_mark_so_a_clean_failure_is_credited_with_no_row(office):
    notes = office["notes"]
    mark = re.search("skp[a-z]{9}", notes.failed)[0]
    assert sum(mark in str(each) for each in notes.values("name")) == 1
    assert len(notes.created) < 150


def test_nothing_is_blamed_on_the_api(office):
    assert not office["findings"]


class Stalling(Table):
    """Says when it has ten rows of Skeptic's, and from then on can hold up deletions."""

    def __init__(self, *, holds=False):
        super().__init__("notes", NAMED)
        self.is_full, self.is_held, self.released = (threading.Event() for _ in range(3))
        self.holds = holds

    def create(self, body):
        if len(self.rows) >= 10:
            self.is_full.set()
        return super().create(body)

    def delete(self, row):
        if self.holds and self.is_full.is_set():
            self.is_held.set()
            self.released.wait(60)
            return Response(503, {"error": "busy"})
        return super().delete(row)


def started(target, directory):
    command = words("run", *target, "--allow-writes", "--rate", 100, "--dir", directory)
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def test_a_second_ctrl_c_lists_what_is_left_and_cleanup_spares_rows_that_took_those_ids(tmp_path):
    notes = Stalling(holds=True)
    with serving(notes) as target:
        with started(target, tmp_path) as process:
            assert notes.is_full.wait(60)
            process.send_signal(signal.SIGINT)
            assert notes.is_held.wait(60)
            process.send_signal(signal.SIGINT)
            said = process.communicate()[1]
        notes.holds = False
        notes.released.set()
        assert re.search(r"(?s)Left in notes: \d+ rows.*`skeptic cleanup --dir", said)
        assert "Traceback" not in said
        notes.rows = {id: {"id": id, "name": "Seeded afresh"} for id in range(1, notes.last + 9)}
        skeptic("cleanup", "--dir", tmp_path)
    assert len(notes.rows) == max(notes.rows) >= 18


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs to limit a running process")
def test_a_full_disk_ends_with_a_list_of_what_is_left(tmp_path):
    notes = Stalling()
    with serving(notes) as target:
        with started(target, tmp_path) as process:
            assert notes.is_full.wait(60)
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, 1))
            said = process.communicate()[1]
        assert re.search(r"(?s)Left in notes: \d+ rows.*`skeptic cleanup --dir", said)
        assert "Traceback" not in said
        skeptic("cleanup", "--dir", tmp_path)
    assert notes.is_as_found
