"""The lies, their documented twins, and where a seed puts them."""

from __future__ import annotations

from dataclasses import dataclass, replace

from lab.style import Style

# The field that a filter compares, where their roles differ.
COMPARED = {"min_amount": "amount", "issued_before": "issued_on", "query": "title", "checked_from": "checked_at"}


@dataclass(frozen=True)
class Quirk:
    """One odd behaviour at one place. It is a lie unless the description owns up to it."""

    name: str
    where: str  # an operation ("invoice.list"), or a resource ("invoice") when all its operations share the cause
    part: str = ""  # the role of a field or parameter
    value: float | None = None

    @property
    def resource(self) -> str:
        return self.where.partition(".")[0]


@dataclass(frozen=True)
class Recipe:
    sites: str  # each "where" or "where:part"; seed 0 takes the first
    needs: str  # what it needs to itself, so that it neither masks another quirk nor is masked
    values: tuple[float, ...] = ()


PAGED = "invoice.list vendor.list invoice.search"
ORIGINAL = {
    "page_cap": Recipe("invoice.list invoice.search", "size", (50, 30, 40, 60, 75, 100)),
    "ghost_write": Recipe("invoice.create vendor.create", "outcome", (0.05,)),
    "unknown_filter": Recipe(PAGED, "unknown"),
    "unknown_field": Recipe("invoice.update vendor.replace contact.create", "checks"),
    "truncation": Recipe("invoice:title invoice:memo vendor:notes", "field", (255, 128, 191, 200, 300)),
    "old_dates": Recipe("invoice:issued_on vendor:since", "field", (1970,)),
    "big_amounts": Recipe("invoice:amount vendor:credit_limit", "field", (1_000_000, 500_000, 2_000_000)),
    "late_rows": Recipe("invoice.search vendor.list", "rows", (0.5, 0.3, 0.4, 0.6, 0.7, 0.8)),
    "cursor_expiry": Recipe(PAGED, "position", (1.5, 1.0, 1.25, 1.75, 2.0)),
    "hidden_archived": Recipe("invoice.list:archived invoice.search:archived", "rows field"),
    "archived_404": Recipe("invoice.read:archived", "rows field"),
    "short_batch": Recipe("invoice.batch", "outcome", (20, 10, 15, 25, 30)),
    "sort_by_edit": Recipe("invoice.list invoice.search", "sort"),
    "rate_limit": Recipe("rates.read account.read", "outcome", (10, 8, 12, 15, 18, 20)),
}
FURTHER = {
    "default_size": Recipe(PAGED, "size", (5, 6, 8)),
    "default_value": Recipe("invoice:status vendor:category", "field"),
    "filter_ignored": Recipe("invoice.list:status invoice.list:vendor_id vendor.list:category", "field"),
    "wrong_edge": Recipe("invoice.list:min_amount invoice.list:issued_before", "field"),
    "case_sensitive": Recipe("vendor.list:name invoice.search:query", "rows field"),
    "page_skip": Recipe("vendor.list invoice.search invoice.list", "size position rows sort"),
    "wrong_count": Recipe("vendor.list invoice.list invoice.search", "rows", (3, 2, 7)),
    "case_folded": Recipe("vendor:code contact:city invoice:memo", "field"),
    "write_dropped": Recipe("contact.create:city vendor.create:code invoice.update:memo", "field"),
    "patch_clobbers": Recipe("invoice.update:memo invoice.update:issued_on", "field"),
    "put_merges": Recipe("vendor.replace:notes vendor.replace:code vendor.replace:since", "field"),
    "stale_write": Recipe("vendor.replace invoice.update", "precondition"),
    "key_ignored": Recipe("vendor.create contact.create", "outcome"),
    "deleted_served": Recipe("vendor.read contact.read invoice.search", "rows"),
    "missing_status": Recipe("vendor.read contact.read invoice.read", "rows"),
    "error_as_200": Recipe("contact.create vendor.replace invoice.update", "checks outcome"),
    "milliseconds": Recipe("vendor:created_at contact:created_at", "field"),
    "no_route": Recipe("account.read rates.read", "outcome"),
    "loose_length": Recipe("vendor:code contact:city invoice:memo", "field checks"),
    "tight_length": Recipe("vendor:notes invoice:memo invoice:title", "field checks", (256, 140, 280)),
    "read_marks": Recipe("contact.read:unread", "rows field"),
}
LIES = {**ORIGINAL, **FURTHER, "cross_field": Recipe("invoice:total", "field")}

ASSET_LISTINGS = "asset.list asset.search"
ASSET_TEXTS = "asset:memo asset:location"
ASSET_LIES = {
    "wildcards": Recipe("asset.list:query asset.search:query", "match"),
    "ascii_case": Recipe("asset.list:query asset.search:query", "match"),
    "offset_dropped": Recipe("asset.list:checked_from asset.search:checked_from", "bound"),
    "count_unfiltered": Recipe(ASSET_LISTINGS, "rows"),
    "unstated_cap": Recipe(ASSET_LISTINGS, "size", (100,)),
    "past_end": Recipe(ASSET_LISTINGS, "position"),
    "one_direction": Recipe(ASSET_LISTINGS, "sort"),
    "spaces_trimmed": Recipe(ASSET_TEXTS, "field"),
    "ascii_only": Recipe(ASSET_TEXTS, "field"),
    "lines_joined": Recipe(ASSET_TEXTS, "field"),
    "doubles": Recipe("asset:cycles asset:meter", "field"),
    "zone_dropped": Recipe("asset:checked_at asset:covered_until", "field"),
    "dangling": Recipe("asset.create:vendor_id", "field"),
}
RECIPES = LIES | ASSET_LIES

# The same behaviours, always on and described. None of these is a finding.
TWINS = {
    "trimmed": Recipe("vendor:name contact:name", "field"),
    "page_cap": Recipe("invoice.search invoice.list", "size", (100, 40, 64)),
    "rate_limit": Recipe("account.read rates.read", "outcome", (25, 30)),
    "truncation": Recipe("contact:job_title", "field", (60, 48, 80)),
    "void_left_out": Recipe("invoice.search:status", "rows field"),
    "case_folded": Recipe("contact:city vendor:code", "field"),
    "late_rows": Recipe("contact.list", "rows", (0.3,)),
    "deleted_served": Recipe("contact.read", "rows"),
}


def sites(name: str, recipe: Recipe) -> list[Quirk]:
    return [Quirk(name, where, part) for where, _, part in (site.partition(":") for site in recipe.sites.split())]


def claims(quirk: Quirk, recipe: Recipe) -> set[str]:
    shared = {"field": f"{quirk.resource}:{COMPARED.get(quirk.part, quirk.part)}", "checks": f"{quirk.resource}:checks"}
    return {shared.get(need, f"{quirk.where}:{need}") for need in recipe.needs.split()}


def place(style: Style) -> tuple[dict[str, Quirk], tuple[str, ...], dict[str, Quirk]]:
    """Every lie that can be told under this style, the names of those that start switched on, and the twins."""
    rng = style.rng("lies")
    taken: set[str] = set()

    def options(name: str, recipe: Recipe) -> list[Quirk]:
        value = style.pick(f"value {name} {recipe.sites}", recipe.values) if recipe.values else None
        found = [replace(site, value=value) for site in sites(name, recipe)]
        return rng.sample(found, len(found)) if style.seed else found

    def settle(candidates: list[Quirk], recipe: Recipe) -> Quirk | None:
        free = next((quirk for quirk in candidates if not claims(quirk, recipe) & taken), None)
        if free:
            taken.update(claims(free, recipe))
        return free

    possible = [name for name in LIES if name != "cursor_expiry" or style.position == "cursor"]
    lies: dict[str, Quirk] = {}
    if style.seed == 0:
        lies = {name: options(name, recipe)[0] for name, recipe in ORIGINAL.items()}
        taken.update(*(claims(quirk, LIES[name]) for name, quirk in lies.items()))
    else:
        wanted = rng.randint(14, 18)
        pool = [name for name in possible if name != "cross_field"]
        for name in rng.sample(pool, len(pool)):
            if len(lies) < wanted and (quirk := settle(options(name, LIES[name]), LIES[name])):
                lies[name] = quirk
    drawn = tuple(name for name in LIES if name in lies)

    by_drawn = set(taken)
    for name in possible:
        if name not in lies:
            candidates = options(name, LIES[name])
            lies[name] = settle(candidates, LIES[name]) or candidates[0]

    # A twin keeps clear of the drawn lies, and of the place where its own lie could be switched on.
    taken.intersection_update(by_drawn)
    twins: dict[str, Quirk] = {}
    for name, recipe in TWINS.items():
        candidates = [twin for twin in options(name, recipe) if name not in lies or twin.where != lies[name].where]
        if style.pick(f"twin {name}", (True, True, True, False)) and (twin := settle(candidates, recipe)):
            twins[name] = twin
    return {name: lies[name] for name in possible}, drawn, twins


def place_on_assets(style: Style) -> tuple[dict[str, Quirk], tuple[str, ...], dict[str, Quirk]]:
    """As `place`, from a generator of its own: what a seed draws for the other resources does not depend on it."""
    rng = style.rng("asset lies")
    possible = [name for name in ASSET_LIES if name != "past_end" or style.position != "cursor"]
    wanted = rng.randint(5, 7)
    lies: dict[str, Quirk] = {}
    drawn: list[str] = []
    taken: set[str] = set()
    for name in rng.sample(possible, len(possible)):
        recipe = ASSET_LIES[name]
        free = [site for site in sites(name, recipe) if not claims(site, recipe) & taken]
        site = rng.choice(free or sites(name, recipe))
        lies[name] = replace(site, value=rng.choice(recipe.values or (None,)))
        if free and len(drawn) < wanted:
            drawn.append(name)
            taken |= claims(site, recipe)
    twins = {}
    if "past_end" in lies and rng.random() < 0.75:
        twins["past_end"] = next(site for site in sites("past_end", ASSET_LIES["past_end"]) if site != lies["past_end"])
    return {name: lies[name] for name in possible}, tuple(name for name in possible if name in drawn), twins
