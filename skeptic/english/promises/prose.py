"""Promises in plain words, found by rule. A promise that is misread could become a false accusation, so when a
sentence hedges, gives an example or contradicts another, nothing is read from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from skeptic.core.dotted import Json
from skeptic.english.promises import behaviour, bounds
from skeptic.english.promises import values as prose_values
from skeptic.english.promises.clause import Clause, Topic, Where, rule
from skeptic.english.text import LONGEST_SENTENCE, numbers, plain, sentences

__all__ = ["Stated", "is_hedged", "numbers", "read", "sentences"]

_RULES = (*bounds.RULES, *prose_values.RULES, *behaviour.RULES)
_EXAMPLE = r"(?i)\b(?:e\.g\.|eg\b|for example|for instance|such as|examples?:|, say,)"
_HEDGE = (
    r"\b(recommend(s|ed)?|suggest(s|ed)?|advis(es?|ed|able)|ideally|typical(ly)?|usually|normally|generally|"
    r"in most cases|on average|"
    r"try to|aim (to|for)|best (to|kept|results|performance|practice|effort)|works? best|good (idea|practice|choice)|"
    r"prefer(ably)?|consider|roughly|approximately|(about|around) \d|tends? to|likely|probably|in practice|"
    r"most (clients|callers|users|people|customers)|used to (be|default)|previously|formerly|no longer(?! than)|"
    r"(older|earlier|future|previous) (version|release)s?|in (the )?future|plan(ned)? to|depend(s|ing) on|var(y|ies)|"
    r"not guaranteed|no guarantee|(do not|never) (rely|assume|count on))\b"
)
_OPPOSITES = (("inclusive", "exclusive"), ("case_sensitive", "case_insensitive"), ("consistent", "lag"))


@dataclass(frozen=True)
class Stated:
    type: str
    value: Json
    quote: str  # the sentence


def read(text: str, *, where: Where, name: str = "") -> list[Stated]:
    """At most one promise of each type. `name` is that of the parameter or field that the text describes."""
    return list(_read(text, where, name)) if text else []


@lru_cache(maxsize=4096)  # large descriptions say the same thing hundreds of times
def _read(text: str, where: Where, name: str) -> tuple[Stated, ...]:
    quotes = {quote: plain(quote) for quote in sentences(text) if len(quote) <= LONGEST_SENTENCE}
    topic = Topic(where, name, " ".join(quotes.values()).lower()[:5000])
    found: dict[str, list[Stated]] = {}
    for quote, sentence in quotes.items():
        for clause in _clauses(topic, sentence):
            for each in _RULES:
                for type_, value in each(clause):
                    found.setdefault(type_, []).append(Stated(type_, value, quote))
    return tuple(_settle(found))


def is_hedged(sentence: str) -> bool:
    return bool(rule(_HEDGE).search(sentence.lower()) or rule(_EXAMPLE).search(sentence))


def _clauses(topic: Topic, sentence: str) -> Iterator[Clause]:
    for part in rule(r";\s+|,? (?:but|though|although) (?=we |you |it |most |values )").split(sentence):
        part = rule(rf"\({_EXAMPLE[4:]}[^()]*\)").sub("", part)
        part = rule(_EXAMPLE).split(part)[0]
        lower = "".join(char.lower()[0] for char in part) if not part.isascii() else part.lower()
        if hedge := rule(_HEDGE).search(lower):  # what stands before the hedged phrase still counts
            end = max(lower.rfind(mark, 0, hedge.start()) for mark in (", ", " (", " - "))
            part, lower = part[: max(end, 0)], lower[: max(end, 0)]
        if lower:
            yield Clause(topic, part, lower, sentence.lower())


def _settle(found: dict[str, list[Stated]]) -> Iterator[Stated]:
    kept: dict[str, Stated] = {}
    for type_, claims in found.items():
        # A rule says True of a lag, or of a clamp, when the number is in another sentence.
        claims = [claim for claim in claims if claim.value is not True] or claims if type_ != "default" else claims
        if all(claim.value == claims[0].value for claim in claims):
            kept[type_] = claims[0]
    if (clamp := kept.pop("clamped", None)) and (limit := kept.get("maximum")):
        kept["clamped"] = Stated("clamped", limit.value, clamp.quote)
    if (implied := kept.pop("implied_edge", None)) and not kept.keys() & {"inclusive", "exclusive"}:
        kept[implied.value] = Stated(implied.value, True, implied.quote)
    for pair in _OPPOSITES:
        if kept.keys() >= set(pair):
            kept = {type_: claim for type_, claim in kept.items() if type_ not in pair or type_ == "lag"}
    yield from kept.values()
