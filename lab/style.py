"""What a seed changes on the surface: names, numbers, envelope, paging and wording. Seed 0 takes each first option."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence
from typing import TypeVar

from lab.wording import PHRASES

T = TypeVar("T")

PAGING = ("cursor", "next_link", "page", "offset", "link_header")

# Role -> what the wire may call it. An option may use the roles above it.
NAMES: dict[str, tuple[str, ...]] = {
    "vendor": ("vendor", "supplier", "payee", "merchant", "creditor"),
    "invoice": ("invoice", "bill", "payable", "voucher"),
    "contact": ("contact", "representative", "agent", "liaison"),
    "vendors": ("{vendor}s",),
    "invoices": ("{invoice}s",),
    "contacts": ("{contact}s",),
    "rates": ("exchange-rates", "fx", "currency-rates"),
    "account": ("account", "organisation", "profile"),
    "search": ("search", "find", "lookup"),
    "batch": ("bulk", "batch"),
    "id": ("id",),
    "vendor_id": ("{vendor}_id",),
    "invoice_id": ("{invoice}_id",),
    "contact_id": ("{contact}_id",),
    "name": ("name", "display_name", "full_name"),
    "code": ("code", "reference", "short_label"),
    "category": ("category", "sector", "trade"),
    "notes": ("notes", "remarks", "background"),
    "credit_limit": ("credit_limit", "credit_line", "spend_ceiling"),
    "since": ("since", "founded_on", "trading_since"),
    "title": ("title", "subject", "summary", "description"),
    "amount": ("amount", "net", "subtotal", "net_amount"),
    "tax": ("tax", "vat", "tax_amount"),
    "total": ("total", "gross", "amount_due"),
    "status": ("status", "state", "stage"),
    "issued_on": ("issued_on", "issue_date", "document_date"),
    "memo": ("memo", "comment", "internal_note"),
    "archived": ("archived", "shelved", "retired"),
    "job_title": ("job_title", "position", "occupation"),
    "city": ("city", "town", "office"),
    "unread": ("unread", "unseen", "is_new"),
    "deleted": ("deleted", "removed"),
    "created_at": ("created_at", "created", "creation_time"),
    "updated_at": ("updated_at", "modified", "last_edited"),
    "size": ("page_size", "limit", "per_page", "max_results"),
    "cursor": ("cursor", "after", "page_token", "continuation"),
    "page": ("page", "page_number"),
    "offset": ("offset", "skip"),
    "sort": ("sort", "order_by", "sort_by"),
    "query": ("q", "query", "text"),
    "min_amount": ("min_{amount}", "{amount}_gte", "{amount}_from"),
    "issued_before": ("issued_before", "dated_before", "{issued_on}_lt"),
    "flag": ("include_{archived}", "show_{archived}", "with_{archived}"),
    "rows": ("data", "items", "results", "records"),
    "meta": ("meta", "pagination", "page_info"),
    "count": ("total_count", "count", "total_results"),
    "more": ("has_more", "more", "has_next"),
    "next_cursor": ("next_cursor", "next_token", "next_page_token"),
    "next_link": ("next", "next_url"),
}
# The first round of paging styles has three resources. Later seeds add assets, which come in less usual shapes.
FIRST_WITH_ASSETS = len(PAGING)
ASSET_NAMES: dict[str, tuple[str, ...]] = {
    "asset": ("asset", "fixture", "machine", "appliance"),
    "assets": ("{asset}s",),
    "asset_id": ("{asset}_id",),
    "location": ("location", "room", "kept_in"),
    "placement": ("placement", "whereabouts", "housing"),
    "spot": ("spot", "area", "caption"),
    "cycles": ("cycles", "revolutions", "pulses"),
    "meter": ("meter", "joules", "throughput"),
    "checked_at": ("checked_at", "inspected_at", "last_serviced"),
    "covered_until": ("covered_until", "warranty_ends", "lease_ends_at"),
    "checked_from": ("{checked_at}_from", "{checked_at}_gte", "min_{checked_at}"),
    "filter": ("filter", "where", "criteria"),
}
FILTERING = ("flat", "deep_object", "json")
NUMBERS: dict[str, tuple[int, ...]] = {
    "size_max": (500, 200, 250, 1000),
    "size_default": (20, 10, 12, 15),
    "title_max": (2000, 1000, 1500, 4000),
    "notes_max": (1000, 600, 800),
    "memo_max": (500, 750, 1200),
    "short_max": (120, 100, 150),
    "batch_max": (100, 50, 80),
    "refusal": (400, 422),
}


class Style:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        # Neighbouring seeds differ in paging, so that any five in a row cover every style.
        self.paging = PAGING[seed % len(PAGING)]
        self.position = self.paging if self.paging in ("page", "offset") else "cursor"
        self.prefix = self.pick("prefix", ("", "/v1", "/api/v2"))
        self.integer_ids = self.pick("integer_ids", (False, False, True))
        self.descending = self.pick("descending", ("-{}", "{}:desc", "{}_desc"))
        self.key_header = self.pick("key_header", ("Idempotency-Key", "X-Idempotency-Key"))
        self.numbers = {name: self.pick(name, options) for name, options in NUMBERS.items()}
        self.has_assets = seed >= FIRST_WITH_ASSETS
        self.filtering = FILTERING[seed % len(FILTERING)]
        self.directions = self.pick("directions", (("{}:asc", "{}:desc"), ("{} asc", "{} desc"), ("+{}", "-{}")))
        self.nests_location = self.pick("nests_location", (True, True, False))
        # A link cannot carry a body.
        self.searches_by_post = self.paging not in ("next_link", "link_header")
        self.names = self._names()
        self.row_path = self.pick("row_path", ("", "", "data"))
        self.envelope = self._envelope()

    def rng(self, purpose: str) -> random.Random:
        """One generator for each purpose, so that a new choice leaves the other choices of a seed alone."""
        return random.Random(f"{self.seed}:{purpose}")

    def pick(self, purpose: str, options: Sequence[T]) -> T:
        return options[0] if self.seed == 0 else self.rng(purpose).choice(options)

    def fill(self, text: str, **extra: object) -> str:
        filled = text.format_map({**self.names, **self.numbers, **extra})
        return re.sub(r"\b([Aa]) (?=[aeio])", r"\1n ", filled)

    def say(self, promise: str, **extra: object) -> str:
        return self.fill(self.pick(f"say {promise}", PHRASES[promise]), **extra)

    def _names(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for role, options in (NAMES | ASSET_NAMES if self.has_assets else NAMES).items():
            names[role] = self.pick(f"name {role}", options).format_map(names)
        if self.pick("camel", (False, False, True)):
            return {role: re.sub(r"_(.)", lambda match: match[1].upper(), name) for role, name in names.items()}
        return names

    def _envelope(self) -> dict[str, str]:
        """Where a page keeps each part, as dotted paths. With Link headers the page is a bare array."""
        if self.paging == "link_header":
            return {"rows": "", "count": "X-Total-Count", "next": "Link"}
        inside = self.pick("nested", ("", self.names["meta"] + "."))
        parts = {"rows": self.names["rows"], "count": inside + self.names["count"], "more": inside + self.names["more"]}
        if self.position == "cursor":
            parts["next"] = inside + self.names["next_cursor" if self.paging == "cursor" else "next_link"]
        return parts
