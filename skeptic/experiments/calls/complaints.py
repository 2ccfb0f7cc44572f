"""Where a refusal lists the fields that it complains of, learnt from the refusal of one field."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from skeptic.core.dotted import Json
from skeptic.ledger.exchange import Exchange

_DEEPEST = 6
Place = tuple[str | None, ...]  # members, with None for any item of a list


def _words(value: Json, place: Place = ()) -> Iterator[tuple[Place, str]]:
    """Each text, and each member that holds a list, since `{"name": ["too long"]}` names a field too."""
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, list) and len(place) < _DEEPEST:
        for item in value:
            yield from _words(item, (*place, None))
    elif isinstance(value, dict) and len(place) < _DEEPEST:
        for name, item in value.items():
            if isinstance(item, list) and item:
                yield (*place, ""), name
            yield from _words(item, (*place, name))


@dataclass(frozen=True)
class Complaints:
    place: Place
    always: frozenset[str]  # other words that stand there, such as the "body" of ["body", "name"]

    def named(self, refusal: Exchange) -> set[str]:
        return {word for place, word in _words(refusal.body) if place == self.place} - self.always


def learn(refusal: Exchange, field: str) -> Complaints | None:
    """From a call in which this field alone was wrong. A list that was sent may only be echoed, so it shows nothing."""
    words = list(_words(refusal.body))
    places = {place for place, word in words if word == field}
    if len(places) != 1 or isinstance(refusal.call.body.get(field), list):
        return None
    found = places.pop()
    return Complaints(found, frozenset(word for place, word in words if place == found) - {field})
