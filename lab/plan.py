"""A seed's whole service as data. The description and the behaviour are both derived from it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

from lab.lies import COMPARED, Quirk, place, place_on_assets
from lab.style import Style

Json = dict[str, Any]

RESOURCES = ("vendor", "invoice", "contact", "asset")
STATUSES = ("draft", "open", "paid", "void")
CATEGORIES = ("goods", "services", "utilities", "freight")
MONEY_MAX = 1_000_000_000
KEY_MAX = 255
INT64_MAX = 2**63 - 1


@dataclass(frozen=True)
class Field:
    """A field of a row, or a query parameter."""

    role: str
    name: str
    type: str  # text, integer, long, boolean, date, choice, id, time or epoch
    text: str
    required: bool = False
    read_only: bool = False
    default: Any = None
    low: int | None = None  # a length, for text
    high: int | None = None
    choices: tuple[str, ...] = ()
    test: str = ""  # how a filter compares
    shown_in: tuple[str, str] | None = None  # the object and the member where replies have it, if not under its name

    @property
    def nullable(self) -> bool:
        return not (self.required or self.read_only) and self.default is None


@dataclass(frozen=True)
class Operation:
    key: str  # "invoice.list"
    method: str
    path: str
    ids: tuple[str, ...]  # the roles of its path parameters
    query: tuple[Field, ...]  # in the body, for a POST
    filtering: str = "flat"  # or how its filters are gathered into one parameter

    @property
    def resource(self) -> str:
        return self.key.partition(".")[0]

    @property
    def action(self) -> str:
        return self.key.partition(".")[2]

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def paged(self) -> bool:
        return bool(self.query)

    @property
    def reads_body(self) -> bool:
        """Whether it is a listing that is a POST."""
        return self.paged and self.method == "POST"

    @property
    def keyed(self) -> bool:
        """Whether it takes an idempotency key."""
        return self.key in ("vendor.create", "contact.create")


# Fixed paths come before those with an id in the same place.
ROUTES = {
    "vendor.list": "GET /vendors",
    "vendor.create": "POST /vendors",
    "vendor.read": "GET /vendors/vendor_id",
    "vendor.replace": "PUT /vendors/vendor_id",
    "vendor.delete": "DELETE /vendors/vendor_id",
    "invoice.list": "GET /invoices",
    "invoice.create": "POST /invoices",
    "invoice.search": "GET /invoices/search",
    "invoice.batch": "POST /invoices/batch",
    "invoice.read": "GET /invoices/invoice_id",
    "invoice.update": "PATCH /invoices/invoice_id",
    "invoice.delete": "DELETE /invoices/invoice_id",
    "contact.list": "GET /vendors/vendor_id/contacts",
    "contact.create": "POST /vendors/vendor_id/contacts",
    "contact.read": "GET /vendors/vendor_id/contacts/contact_id",
    "contact.delete": "DELETE /vendors/vendor_id/contacts/contact_id",
    "rates.read": "GET /rates",
    "account.read": "GET /account",
}
ASSET_ROUTES = {
    "asset.list": "GET /assets",
    "asset.create": "POST /assets",
    "asset.search": "GET /assets/search",
    "asset.read": "GET /assets/asset_id",
    "asset.update": "PATCH /assets/asset_id",
    "asset.delete": "DELETE /assets/asset_id",
}
FILTERS = {
    "asset.list": {"query": "contains", "category": "equals", "checked_from": "not_before"},
    "asset.search": {"query": "contains", "vendor_id": "equals", "checked_from": "not_before"},
    "vendor.list": {"name": "equals_any_case", "category": "equals"},
    "invoice.list": {"vendor_id": "equals", "status": "equals", "min_amount": "at_least", "issued_before": "before"},
    "invoice.search": {"query": "contains", "status": "equals"},
}


class Plan:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.style = Style(seed)
        self.names = self.style.names
        self.lies, self.drawn, self.twins = place(self.style)
        routes = dict(ROUTES)
        if self.style.has_assets:
            lies, drawn, twins = place_on_assets(self.style)
            self.lies, self.drawn, self.twins = self.lies | lies, self.drawn + drawn, self.twins | twins
            routes |= ASSET_ROUTES
            if self.style.searches_by_post:
                routes["asset.search"] = "POST /assets/search"
        self.fields = {
            resource: {field.role: self._explained(resource, field) for field in fields}
            for resource, fields in self._fields().items()
        }
        self.operations = {key: self._operation(key, route) for key, route in routes.items()}

    def sorts(self, resource: str) -> dict[str, tuple[str, int]]:
        """Sort value -> (the role of the field, 1 for ascending or -1)."""
        up, down = self.style.directions if resource == "asset" else ("{}", self.style.descending)
        return {
            form.format(self.names[role]): (role, sign)
            for role in ("created_at", "amount")
            for form, sign in ((up, 1), (down, -1))
        }

    def twin(self, name: str, where: str, part: str = "") -> Quirk | None:
        twin = self.twins.get(name)
        return twin if twin and twin.where == where and part in ("", twin.part) else None

    def writable(self, operation: Operation) -> list[Field]:
        fields = [field for field in self.fields[operation.resource].values() if not field.read_only]
        return [field for field in fields if operation.action != "update" or field.type != "id"]

    def summary(self) -> Json:
        """What a script needs in order to work on any seed."""
        style = self.style
        shapes = {"filtering": style.filtering, "directions": style.directions} if style.has_assets else {}
        return {
            "format": 1,
            "seed": self.seed,
            "names": self.names,
            "numbers": style.numbers,
            "paging": style.paging,
            "position": self.names[style.position],
            "envelope": style.envelope,
            "row_path": style.row_path,
            "key_header": style.key_header,
            "descending": style.descending,
            **shapes,
            "operations": {key: {"method": op.method, "path": op.path} for key, op in self.operations.items()},
            "drawn": list(self.drawn),
            "lies": {name: asdict(quirk) for name, quirk in self.lies.items()},
            "twins": {name: asdict(quirk) for name, quirk in self.twins.items()},
        }

    def _field(self, role: str, type: str, text: str, **rules: Any) -> Field:
        return Field(role, self.names[role], type, self.style.fill(text), **rules)

    def _fields(self) -> dict[str, list[Field]]:
        field, say, numbers = self._field, self.style.say, self.style.numbers
        short = numbers["short_max"]
        money: Json = {"low": 0, "high": MONEY_MAX}
        identifier = field("id", "id", "Assigned by the server.", read_only=True)
        created = field("created_at", "epoch", f"When it was created, {say('seconds')}", read_only=True)
        vendor = [
            identifier,
            field("name", "text", "The trading name; need not be unique.", required=True, low=1, high=short),
            field("code", "text", "Free text for your own use.", high=short),
            field("category", "choice", "What the {vendor} sells.", choices=CATEGORIES, default="goods"),
            field("notes", "text", "Anything worth knowing.", high=numbers["notes_max"]),
            field("credit_limit", "integer", "Credit that the {vendor} extends, in cents.", default=0, **money),
            field("since", "date", f"When the business began. {say('any_date')}"),
            created,
        ]
        invoice = [
            identifier,
            field("vendor_id", "id", "The id of an existing {vendor}. It cannot be changed later.", required=True),
            field("title", "text", "What the {invoice} is for.", required=True, low=1, high=numbers["title_max"]),
            field("amount", "integer", "The sum before tax, in cents.", required=True, **money),
            field("tax", "integer", "The tax, in cents.", default=0, **money),
            field("total", "integer", f"In cents. {say('sum')}", read_only=True),
            field("status", "choice", "May be set to any value at any time.", choices=STATUSES, default="draft"),
            field("issued_on", "date", f"The date on the document. {say('any_date')}"),
            field("memo", "text", "A note for your own staff.", high=numbers["memo_max"]),
            field("archived", "boolean", "Whether the {invoice} has been filed away.", default=False),
            field("created_at", "time", "When it was created.", read_only=True),
            field("updated_at", "time", "When it was last edited.", read_only=True),
        ]
        contact = [
            identifier,
            field("vendor_id", "id", "The {vendor} that this person works for.", read_only=True),
            field("name", "text", "The person's name.", required=True, low=1, high=short),
            field("job_title", "text", "What they do.", high=short),
            field("city", "text", "Where they work.", high=short),
            field("unread", "boolean", "True until it is reviewed in the web app, outside this API.", read_only=True),
            created,
        ]
        if self.twin("deleted_served", "contact.read"):
            contact.append(field("deleted", "boolean", "True once the {contact} has been deleted.", read_only=True))
        fields = {"vendor": vendor, "invoice": invoice, "contact": contact}
        return fields | {"asset": self._asset_fields()} if self.style.has_assets else fields

    def _asset_fields(self) -> list[Field]:
        field, short = self._field, self.style.numbers["short_max"]
        nest = (self.names["placement"], self.names["spot"]) if self.style.nests_location else None
        return [
            field("id", "id", "Assigned by the server.", read_only=True),
            field("vendor_id", "id", "The id of an existing {vendor}. It cannot be changed later.", required=True),
            field("title", "text", "What the {asset} is.", required=True, low=1, high=short),
            field("category", "choice", "What it is used for.", choices=CATEGORIES, default="goods"),
            field("amount", "integer", "What it cost, in cents.", default=0, low=0, high=MONEY_MAX),
            field("location", "text", "Where it stands.", high=short, shown_in=nest),
            field("memo", "text", "A note for your own staff.", high=self.style.numbers["memo_max"]),
            field("cycles", "long", "How often it has turned over.", default=0, low=0),
            field("meter", "long", "The energy that it has used.", default=0, low=0),
            field("checked_at", "time", "When it was last looked over."),
            field("covered_until", "time", "When its cover runs out."),
            field("created_at", "time", "When it was created.", read_only=True),
        ]

    def _explained(self, resource: str, field: Field) -> Field:
        """Add the sentences for a field's limit, its default and any documented oddity."""
        say = self.style.say
        oddities = [twin for twin in self.twins.values() if (twin.where, twin.part) == (resource, field.role)]
        if self.twin("truncation", resource, field.role):
            field = replace(field, high=None)
        sentences = [field.text]
        if field.type == "text" and field.high:
            sentences.append(say("length", n=field.high))
        if field.type == "choice":
            sentences.append(say("default", n=field.default))
        sentences += [say(twin.name, n=twin.value) for twin in oddities]
        return replace(field, text=" ".join(sentences))

    def _operation(self, key: str, route: str) -> Operation:
        method, _, path = route.partition(" /")
        roles = path.split("/")
        ids = tuple(role for role in roles if role.endswith("_id"))
        steps = ["{" + self.names[role] + "}" if role in ids else self.names[role] for role in roles]
        query = self._query(key) if key in FILTERS else []
        filtering = self.style.filtering if key == "asset.list" else "flat"
        return Operation(key, method, "/".join([self.style.prefix, *steps]), ids, tuple(query), filtering)

    def _query(self, key: str) -> list[Field]:
        style, resource = self.style, key.partition(".")[0]
        query = []
        for role, test in FILTERS[key].items():
            compared = self.fields[resource][COMPARED.get(role, role)]
            text = style.say(test, field=compared.name)
            if compared.nullable:
                text += " Rows where it is null do not match."
            if self.twin("void_left_out", key, role):
                text += " " + style.say("void_left_out")
            query.append(replace(compared, role=role, name=self.names[role], text=text, test=test))
        query = [replace(field, required=False, default=None) for field in query]
        if resource != "vendor":
            up, down, *_ = sorts = tuple(self.sorts(resource))
            text = style.say("sort_directed" if resource == "asset" else "sort", up=up, down=down)
            query.append(self._field("sort", "choice", text, choices=sorts))

        clamp = self.twin("page_cap", key)
        text = style.say("size_clamped", n=clamp.value) if clamp else style.say("size")
        high = None if clamp else style.numbers["size_max"]
        if resource == "asset":
            text, high = style.say("size_open"), None
        query.append(self._field("size", "integer", text, low=1, high=high, default=style.numbers["size_default"]))
        if style.position == "cursor":
            text = style.say("cursor") + " Send the other parameters unchanged."
            return [*query, self._field("cursor", "text", text, low=1)]
        first = 1 if style.position == "page" else 0
        text = style.say(style.position) + (" " + style.say("past_end") if self.twin("past_end", key) else "")
        return [*query, self._field(style.position, "integer", text, low=first, default=first)]
