"""Seeded tasks. Each ends in a report of how many invoices there are of some sort, and what they come to."""

from __future__ import annotations

import random

from lab.job.wire import Json

# What a programmer would take from the description. The rest of the lab's plan would give its lies away.
_SURFACE = ("names", "operations", "paging", "position", "envelope", "row_path")
_WEIGHTS = {"status": 2, "vendor": 2, "large": 2, "aged": 2, "oldest": 2, "search": 2, "book": 3, "import": 2, "pay": 2}
_GOODS = ("Toner", "Pallets", "Cleaning", "Hosting", "Repairs", "Fuel")
_CONDITIONS = {
    "status": 'whose {status} is "{value}"',
    "vendor_id": "whose {vendor_id} is {value}",
    "vendor": 'from the {vendor} called "{value}"',
    "min_amount": "whose {amount} is at least {value}",
    "issued_before": "whose {issued_on} is before {value}",
    "query": 'whose {title} contains "{value}", in any letter case',
}


def draw(count: int, seed: int, plan: Json, state: Json, short: bool) -> list[Json]:
    rng = random.Random(f"cash report {seed}")
    api = {part: plan[part] for part in _SURFACE}
    orders = [_short_order(rng, state) if short else _order(rng, state) for _ in range(count)]
    return [
        {"draw": rng.getrandbits(31), "input": {"text": _text(order, api["names"]), "order": order, "api": api}}
        for order in orders
    ]


def _short_order(rng: random.Random, state: Json) -> Json:
    """One call answers it, so that a small model has a chance."""
    sample = rng.choice(state["invoices"])
    role = rng.choice(("status", "vendor_id", "min_amount"))
    return {"where": {role: sample["amount" if role == "min_amount" else role]}}


def _order(rng: random.Random, state: Json) -> Json:
    """What to write, if anything, then which invoices to count and which field to sum."""
    family = rng.choices(list(_WEIGHTS), list(_WEIGHTS.values()))[0]
    sample = rng.choice([row for row in state["invoices"] if row["status"] == "open" and row["issued_on"]])
    vendor = next(row for row in state["vendors"] if row["id"] == sample["vendor_id"])
    named = rng.choice((vendor["name"], vendor["name"].lower()))  # as people type it
    order: Json = {"sum": rng.choice(("amount", "total", "total")), "where": {"status": "open"}}
    where = order["where"]
    if family == "status":
        where["status"] = rng.choice(("draft", "open", "paid"))
    elif family == "vendor":
        where["vendor"] = named
    elif family == "large":
        where["min_amount"] = rng.choice((sample["amount"], rng.randrange(5, 30) * 10_000))
    elif family == "aged":
        where["issued_before"] = rng.choice((sample["issued_on"], f"2024-{rng.randint(3, 12):02}-01"))
    elif family == "oldest":
        order["oldest"] = rng.randint(5, 30)
    elif family == "search":
        where["query"] = rng.choice(_GOODS).lower()
    elif family == "pay":
        order |= {"pay": vendor["id"], "where": {"status": "paid", "vendor_id": vendor["id"]}}
    else:
        delivery = f"Delivery {rng.randrange(10_000, 100_000)}"
        size = rng.randint(4, 12) if family == "book" else rng.randint(8, 40)
        order[family] = [_invoice(rng, vendor, f"{delivery}, line {line + 1}") for line in range(size)]
        if family == "book" and rng.random() < 0.15:  # now and then someone pastes the whole packing list
            order[family][-1]["title"] += ": " + ", ".join(rng.choices(_GOODS, k=45))
        where["query"] = delivery
    return order


def _invoice(rng: random.Random, vendor: Json, title: str) -> Json:
    amount = rng.randrange(1_000, 400_000)
    return {"vendor_id": vendor["id"], "title": title, "amount": amount, "tax": amount // 5, "status": "open"}


def _text(order: Json, names: dict[str, str]) -> str:
    def say(words: str, **values: object) -> str:
        return words.format_map({**names, **values})

    which = " and ".join(say(_CONDITIONS[role], value=value) for role, value in order["where"].items())
    if "sum" not in order:
        return say("How many {invoices} are there {which}? Reply with the number only.", which=which)
    steps = []
    for family, how in (("book", "one at a time"), ("import", "in one bulk call")):
        if family in order:
            rows = "\n".join(", ".join(f"{names[k]}={v!r}" for k, v in row.items()) for row in order[family])
            steps.append(say("Create these {invoices}, {how}:\n{lines}", how=how, lines=rows))
    if "pay" in order:
        words = 'Set {status} to "paid" on each open {invoice} whose {vendor_id} is {value}. Change nothing else.'
        steps.append(say(words, value=order["pay"]))
    first = f"the {order['oldest']} earliest created of " if "oldest" in order else ""
    steps.append(
        say("Count {first}the {invoices} {which}, and sum their {f}.", first=first, which=which, f=names[order["sum"]])
    )
    steps.append('Reply with {"count": N, "cents": N} only, or with "unsure" if you cannot be sure.')
    return "\n".join(steps)
