"""A text filter takes `_` or `%` for a wildcard, or does not find letters outside ASCII."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from skeptic.contract.docs import Docs
from skeptic.contract.model import roles
from skeptic.contract.model.forms import Field
from skeptic.contract.operations import Parameter
from skeptic.contract.schema import Schema
from skeptic.contract.stated import queries as stated
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.predictions import predicts
from skeptic.experiments.checks import Check, Experiment, Fault, History, Probe
from skeptic.experiments.listings.links import kinship
from skeptic.experiments.listings.sample import (
    lacks,
    listings,
    longest_word,
    needs_no_escape,
    parameter_of,
    sample,
    sent_as,
    walk_to,
    with_role,
)
from skeptic.kinds.match_differs import MATCH_DIFFERS
from skeptic.rig import bodies, walks
from skeptic.rig.arguments import leads_elsewhere
from skeptic.rig.session import Inconclusive
from skeptic.rig.values import text_shape
from skeptic.targets.custody.replies import has_key

_ACCENT = "\u00fc"


def text_filters(docs: Docs) -> Iterator[tuple[str, Parameter]]:
    """Those that search, or are about a text of the rows other than an id or a time."""
    for operation, _ in listings(docs):
        row = docs.row_schema(operation)
        fields = row.fields(depth=2) if row else {}
        for each in with_role(docs, operation, "filter", "search"):
            is_free = stated.takes_text(each) and not docs.choices(operation, each.name, each.schema)
            is_of_text = not fields or any(kinship(each, path) and _is_free(own) for path, own in fields.items())
            is_wanted = (
                is_of_text or roles.role_of(each, None) == "search" or docs.promise(operation, each.name, "match")
            )
            if is_free and is_wanted and each.schema.type != "array" and not leads_elsewhere(each):
                yield operation, each


def _is_free(schema: Schema) -> bool:
    return schema.type in ("string", "object", None) and not (schema.enum or schema.format)


def _likeliest(probe: Probe, fields: list[str]) -> list[str]:
    parameter = parameter_of(probe)
    told = stated.fields_mentioned(probe.docs, probe.check.operation, parameter, fields)
    return sorted(fields, key=lambda each: (-kinship(parameter, each), each not in told))


def _can_be_missed(word: str) -> bool:
    """With a doubled last letter, or a 0 where the sign goes, a near miss would rightly match."""
    return len(word) > 4 and word[-1].lower() != word[-2].lower() and word[-3] != "0"


def _patterns(text: str, variant: str) -> list[tuple[str, str, str]]:
    """A sign, a value that only a wildcard lets match, and its twin, which a split into words would match too."""
    word = longest_word(text)
    end = text.index(word) + len(word)
    head, tail = text[: end - 3], text[end - 1 :]
    if variant == "pattern":
        return [("%", f"{text[1:-1]}%", f"{text[1:-1]}zq%")]
    return [
        ("_", f"{head}_{text[end - 2]}{tail}", f"{head}_{tail}"),
        ("%", f"{head}%{tail}", f"{tail}%{head}"),
    ]


@dataclass(frozen=True)
class Wild:
    own_value_finds_the_row: bool
    pattern_finds_it: bool | None = None
    near_miss_finds_it: bool | None = None
    signs: tuple[str, ...] = ()


class Wildcards(Experiment[Wild]):
    name = "wildcards"
    seeks = "match_differs"
    template = "flag_discovery"
    phase = "read"
    calls = 3
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts(
            "a value with `_` or `%` does not find the row", own_value_finds_the_row=True, pattern_finds_it=False
        ),
        "match_differs": predicts(
            "it does, while values that miss as narrowly do not",
            own_value_finds_the_row=True,
            pattern_finds_it=True,
            near_miss_finds_it=False,
        ),
        "loose_match": predicts(
            "it finds a row by values that are only like its own",
            own_value_finds_the_row=True,
            pattern_finds_it=True,
            near_miss_finds_it=True,
        ),
        "no_filtering": predicts("no row is found by its own value", own_value_finds_the_row=False),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        claims = {"literal": "`_` and `%` mean themselves.", "pattern": "A pattern must match the whole value."}
        for operation, each in text_filters(docs):
            if variant := stated.wildcards(docs, operation, each):
                yield self.check(operation, each.name, claims[variant], f"{variant}_text", variant)

    async def run(self, probe: Probe) -> None:
        rows, parameter = await sample(probe, at_least=1), parameter_of(probe)
        found: dict[str, tuple[str, str]] = {}
        for row in rows.pool[:20]:
            for path, own in dotted.leaves(row):
                # Of a text with signs in it, a search is still found by one word.
                text = longest_word(own) if isinstance(own, str) and not needs_no_escape(own) else own
                if needs_no_escape(text) and _can_be_missed(longest_word(text)):
                    found.setdefault(path, (rows.identity(row), text))

        async def finds(label: str, value: str) -> bool:
            return identity in (await walk_to(probe, rows, label, {parameter.name: value}, identity)).ids

        varied = [path for path in found if len({repr(dotted.get(row, path)) for row in rows.listed.rows}) > 1]
        # Where all rows are alike, the near misses still tell a wildcard from a filter that is ignored.
        for path in _likeliest(probe, varied or list(found))[:3]:
            identity, text = found[path]
            probe.seen.clear()
            probe.note(row=identity, signs=[])
            if await finds("own", text):
                break
        else:
            raise Inconclusive("no row is found by its own value", "no_filtering")
        for sign, pattern, twin in _patterns(text, probe.check.variant):
            probe.notes["signs"].append(sign)
            if await finds(f"pattern {sign}", pattern):
                await finds(f"twin {sign}", twin)
                await finds(f"typo {sign}", pattern.replace(sign, "0"))

    def observe(self, history: History) -> Wild:
        own, identity = history.walk("own"), history.notes["row"]
        if identity not in own.ids:
            return Wild(False)

        def finds(label: str) -> bool:
            return not history[label].rejected and not lacks(history.walk(label), own, identity)

        signs = tuple(each for each in history.notes["signs"] if finds(f"pattern {each}"))
        return Wild(
            True, bool(signs), any(finds(f"{miss} {each}") for each in signs for miss in ("twin", "typo")), signs
        )

    def extent(self, history: History, seen: Wild) -> str:
        return "for one row's value"

    def faults(self, history: History, seen: Wild, kind: str) -> Iterator[Fault]:
        observed = f"It takes {' and '.join(f'`{each}`' for each in seen.signs)} for a wildcard."
        if history.check.variant == "pattern":
            observed = "A pattern that does not begin with `%` also matches in the middle of a value."
        advice = "It may list more rows than you asked for, so check each one yourself."
        yield history.saw(MATCH_DIFFERS, observed, detail=MATCH_DIFFERS.detail(field=None, advice=advice))


@dataclass(frozen=True)
class Accented:
    accented_value_finds_the_row: bool
    plain_value_finds_it: bool | None = None


class Accents(Experiment[Accented]):
    """A row of ours ends in an accented letter. It is looked for with that letter, and without."""

    name = "accents"
    seeks = "match_differs"
    template = "flag_discovery"
    phase = "write"
    calls = 3
    auxiliary = True
    rivals: ClassVar = {
        "docs": predicts("the value with its accented letter finds the row", accented_value_finds_the_row=True),
        "match_differs": predicts(
            "it does not, while the part before that letter does, before and after",
            accented_value_finds_the_row=False,
            plain_value_finds_it=True,
        ),
        "no_filtering": predicts(
            "the row is not found by its own value", accented_value_finds_the_row=False, plain_value_finds_it=False
        ),
    }

    def plan(self, docs: Docs) -> Iterator[Check]:
        for operation, each in text_filters(docs):
            if (resource := docs.resource_of(operation)) and resource.create:
                yield self.check(operation, each.name, "It finds text outside ASCII.", "any_letters")
                if promise := docs.promise(operation, each.name, "case_insensitive"):
                    yield self.check(operation, each.name, "The match ignores case.", promise, "case")

    async def run(self, probe: Probe) -> None:
        rows, resource, parameter = probe.rows, probe.resource, parameter_of(probe)
        await rows.plain(resource)
        carriers = bodies.carriers(probe.docs, resource.create or "", rows.recipes[resource.name])
        fields = {each.path: each for each in carriers if not (text_shape(each) or bodies.is_key(each.path, resource))}
        if not fields:
            raise Inconclusive("no field of a row takes free text")
        field = fields[_likeliest(probe, list(fields))[0]]
        key, plain = await probe.session.once(("accented", resource.name, field.path), lambda: _make(probe, field))
        view = rows.finder.view(probe.check.operation, await rows.scope_for(probe.check.operation, "bench"))
        odd = plain + _ACCENT
        if probe.check.variant:
            plain, odd = plain.swapcase(), odd.swapcase()
        probe.note(key=key)
        for label, value in (("first", odd), ("plain", plain), ("accented", odd), ("plain again", plain)):
            listed = await walks.page(probe, view, label, {parameter.name: sent_as(parameter, value)})
            if any(has_key(resource, row, key) for row in listed.rows) == (value == odd):
                return

    def observe(self, history: History) -> Accented:
        def finds(label: str) -> bool:
            return any(has_key(history.resource, row, history.notes["key"]) for row in history.walk(label).rows)

        if finds("first"):
            return Accented(True)
        if not finds("plain"):
            return Accented(False, False)
        if finds("accented"):
            return Accented(True)
        return Accented(False, finds("plain again") and history.walk("accented").complete)

    def extent(self, history: History, seen: Accented) -> str:
        return f"for `{_ACCENT}`"

    def faults(self, history: History, seen: Accented, kind: str) -> Iterator[Fault]:
        observed = f"A row with `{_ACCENT}` in its text is not found by that very text."
        if history.check.variant:
            observed = f"Case is ignored for ASCII letters only: `{_ACCENT.upper()}` does not find `{_ACCENT}`."
        advice = "Send only the ASCII part of a text, and check each row yourself."
        yield history.saw(MATCH_DIFFERS, observed, detail=MATCH_DIFFERS.detail(field=None, advice=advice))


async def _make(probe: Probe, field: Field) -> tuple[Json, str]:
    """The key of a row that was seen to keep its accent, and the text before that."""
    rows, resource, caller = probe.rows, probe.resource, probe.aside()
    plain = str(await rows.fresh(resource.create or "", field))
    row = (await rows.create(caller, resource, values={field.path: plain + _ACCENT})).needed
    if plain + _ACCENT not in repr(await rows.finder.read_back(caller, row, "read")):
        raise Inconclusive("no row was seen to keep an accented letter")
    return row.key, plain
