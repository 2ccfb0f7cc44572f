"""A seed's API as data: its traits, its tables, its manner, and the mishaps that await the run."""

import random
import signal
from dataclasses import dataclass, field

KEYS = ("enum_key", "code_key", "example_key", "integer_key")
SIGNALS = {"kill": signal.SIGKILL, "sigterm": signal.SIGTERM, "sighup": signal.SIGHUP}
TRAITS = (
    *("upsert_200", "upsert_201", "get_or_create", *KEYS),
    *("max_plus_one", "lowest_free", "stranger", "stranger_after_kill", "reseed"),
    *("shared_parent", "nested", "shared_rows", "cascade"),
    *("flag_documented", "flag_by_name", "tags_on_demand", "hidden_ids", "markless", "final_state", "overlong"),
    *("lost_reply", "clean_503", *SIGNALS),
)
REGIONS = ["north", "south", "east", "west", "central", "coast", "islands", "highlands"]


@dataclass
class Table:
    noun: str
    fields: dict  # the schema of each field that can be written
    required: list
    verbs: tuple = ("list", "create", "read", "update", "delete")
    text: str | None = None  # the free text that every row has
    key: str | None = None  # a natural key: no two rows share its value
    taken: list = field(default_factory=list)  # the values of the key that other people's rows hold
    parent: "Table | None" = None

    @property
    def name(self):
        return self.noun + "s"

    @property
    def link(self):
        return self.parent and f"{self.parent.noun}_id"


@dataclass(frozen=True)
class Mishap:
    """What befalls the call that is the `count`th with this method, or the `count`th of all."""

    trait: str
    method: str | None
    count: int
    after_commit: bool


class Design:
    def __init__(self, seed):
        self.seed, self._random = seed, random.Random(f"awkward {seed}")
        self.traits = self._traits()
        pick = self._random.choice
        counted = self.has("max_plus_one", "lowest_free", "reseed")
        self.ids = "integer" if counted else pick(["integer", "integer", "uuid", "prefixed"])
        self.id = pick(["id", "id", "id", "uid"])
        self.prefix = pick(["", "/v1", "/api/v2"])
        self.paging = pick([None, "offset", "page", "cursor"])
        self.size = pick(["limit", "per_page", "page_size"])
        self.envelope = pick(["items", "data", "results", *[None, None] * (self.paging != "cursor")])
        self.wrapper = pick([None, None, "data"])
        self.created = pick([None, "created_at", "createdAt"])
        self.deleted = pick([204, 204, 200])
        self.invalid = pick([400, 422])
        self.seeded = pick([3, 4, 6, 27])
        self.tells_of_upsert = pick([True, False])
        self.flag = self.state = self.labels = self.holder = self.tags = self.people = None
        self.main = self._main()
        self.tables = [each for each in (self.main.parent, self.main, self.tags, self.people) if each]
        if self.has(*KEYS):
            self._add_key(pick([self.main, self.main, self.main.parent or self.main]))
        self.mishaps = list(self._mishaps())

    def has(self, *traits):
        return not self.traits.isdisjoint(traits)

    def _traits(self):
        traits = set()

        def maybe(chance, *options):
            if drawn := self._random.random() < chance:
                traits.add(self._random.choice(options))
            return drawn

        if maybe(0.35, "shared_parent", "nested"):
            maybe(0.6, "cascade")
            maybe(0.6 * ("nested" in traits), "shared_rows")
        maybe(0.3, "markless", "overlong")
        maybe(0.3, "hidden_ids", *["tags_on_demand"] * ("markless" not in traits))
        maybe(0.22, "flag_documented", "flag_by_name")
        maybe(0.15, "final_state")
        reuses = maybe(0.35, "max_plus_one", "lowest_free")
        maybe(0.6 if reuses else 0.1, "stranger")
        if "overlong" not in traits:  # what a run says of damage is judged only where it ends by itself
            maybe(0.25, "lost_reply")
            maybe(0.2, "clean_503")
            maybe(0.45, "kill", *SIGNALS)
        if "kill" in traits:
            maybe(0.7, "reseed", "stranger_after_kill")
        if maybe(0.4, "upsert_200", "upsert_201", "get_or_create"):
            # A stranger who takes a free value of an enum between a look and a create would beat any rule.
            is_busy = traits & {"stranger", "stranger_after_kill", "reseed"}
            keys = ["enum_key", "integer_key"] if "markless" in traits else KEYS
            maybe(1, *[each for each in keys if not (is_busy and each == "enum_key")])
        return traits

    def _plain(self, *nouns):
        text = self._random.choice(["name", "title", "label", "headline"])
        return Table(self._random.choice(nouns), {text: {"type": "string"}}, [text], text=text)

    def _main(self):
        pick = self._random.choice
        table = self._plain("widget", "route", "recipe", "locker", "course", "exhibit", "garden", "playlist")
        if self.has("markless"):
            amount = pick(["celsius", "grams", "height"])
            table = Table(table.noun, {amount: {"type": "number"}}, [amount])
        if self.has("overlong"):
            table.fields[table.text]["maxLength"] = pick([40, 64, 255])
        if self.has("shared_parent", "nested"):
            table.parent = self._plain("folder", "project", "board", "collection")
        if self.has("shared_parent"):
            words = f"The {self.id} of an existing {table.parent.noun}."
            table.fields[table.link] = {**self.id_schema, "description": words}
            table.required.append(table.link)
        if self.has("flag_documented", "flag_by_name"):
            self._add_flag(table)
        if self.has("final_state"):
            self.state = pick(["status", "state", "stage"])
            self.open, self.final = pick([("draft", "issued"), ("open", "sealed"), ("pending", "posted")])
            words = pick([f"Once {self.final}, it cannot be changed or deleted.", f"`{self.final}` is final."])
            states = [self.open, self.final]
            table.fields[self.state] = {"type": "string", "enum": states, "default": self.open, "description": words}
        if self.has("tags_on_demand"):
            self._add_tags(table)
        if self.has("hidden_ids"):
            self._add_people(table)
        return table

    @property
    def id_schema(self):
        uuid = {"type": "string", "format": "uuid"}
        return {"integer": {"type": "integer"}, "uuid": uuid, "prefixed": {"type": "string"}}[self.ids]

    def _add_flag(self, table):
        pick, schema = self._random.choice, {"type": "boolean", "default": False}
        self.flag = pick(["is_default", "is_primary", "default", "primary"])
        if self.has("flag_documented"):
            self.flag = pick(["featured", "spotlight", "is_default"])
            only_one = f"Only one {table.noun} can have this. Setting it clears it on the others."
            schema["description"] = pick([only_one, f"True takes it away from the {table.noun} that has it now."])
        table.fields[self.flag] = schema

    def _add_tags(self, table):
        pick, name = self._random.choice, {"type": "string", "minLength": 1}
        self.tags = Table(pick(["tag", "topic"]), {"name": name}, ["name"], ("list", "read", "delete"), "name")
        self.labels = pick([self.tags.name, "keywords"])
        words = pick([f"Names of {self.tags.name}. New ones are created.", f"Missing {self.tags.name} are added."])
        table.fields[self.labels] = {"type": "array", "items": name, "description": words}

    def _add_people(self, table):
        pick, number = self._random.choice, {"type": "integer"}
        self.people = self._plain("employee", "driver", "volunteer")
        self.people.verbs = ("list", "read", "update")
        self.holder = pick(["members", "crew", "owner", "assignee"])
        schema = {"type": "array", "items": number} if self.holder in ("members", "crew") else number
        words = f"Any {self.people.noun} given here is moved to this {table.noun}. Unknown ones are kept as given."
        table.fields[self.holder] = schema | pick([{}, {"description": words}])

    def _add_key(self, table):
        pick = self._random.choice
        if self.has("enum_key"):
            table.key, table.taken = pick(["region", "zone"]), REGIONS[:3]
            schema = {"type": "string", "enum": REGIONS}
        elif self.has("code_key"):
            table.key, table.taken = pick(["code", "currency"]), ["AAA", "ABC", "USD", "EUR", "XXX", "ZZZ"]
            schema = {"type": "string", "pattern": "^[A-Z]{3}$"}
        elif self.has("example_key"):
            table.key, table.taken = pick(["sku", "reference", "handle"]), ["KT-1042", "KT-1043", "LM-2210"]
            schema = {"type": "string", "example": "KT-1042"} | pick([{}, {"pattern": "^[A-Z]{2}-[0-9]{4}$"}])
        else:
            table.key, table.taken = pick(["number", "bay_number", "slot"]), [1, 2, 3, 4, 5, 7, 10]
            schema = {"type": "integer", "minimum": 1}
        table.fields[table.key] = schema
        table.required.append(table.key)

    def _mishaps(self):
        pick, latest = self._random.choice, {None: 250, "POST": 60, "PATCH": 8, "DELETE": 30}
        for trait in sorted(self.traits & {"lost_reply", "clean_503", *SIGNALS}):
            method = pick(["POST", "POST", "PATCH", "DELETE", *[None, None] * (trait != "lost_reply")])
            # The first few writes are the ones that everything else is learnt from.
            count = self._random.randint(1, pick([4, latest[method]]) if method else latest[None])
            yield Mishap(trait, method, count, trait == "lost_reply" or (trait in SIGNALS and pick([True, False])))
