"""Ordinary values for a field: what a careful caller would send."""

from __future__ import annotations

import math
import random
import re
import string
import uuid
from datetime import UTC, datetime, timedelta

from skeptic.contract import hazards, patterns
from skeptic.contract.docs import Docs
from skeptic.contract.model.forms import Field, is_of_texts
from skeptic.contract.schema import Schema
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.english.text import quoted_words

# Of several lengths and in no order, so that sorting them as text, or not at all, shows.
_NUMBERS = (7, 31, 4, 120, 58, 9, 15, 240, 2, 83)
_BY_NAME = {
    r"colou?r": ("#1f6feb", "#2da44e", "#bf3989"),
    r"currency(code)?": ("EUR", "USD", "GBP"),
    r"country(code)?": ("DE", "US", "GB"),
    r"(language|lang|locale)(code)?": ("en", "de", "fr"),
    r"timezone|tz": ("Europe/Berlin", "UTC", "Europe/London"),
    r"postcode|postalcode|zip(code)?": ("10115", "20095", "80331"),
}
_ENDS = {"end", "ends", "until", "to", "due", "expires", "expiry", "out", "finish", "deadline", "return", "closes"}
_PAST = {"birth", "born", "dob", "founded", "hired", "published", "purchased", "acquired", "occurred"}
_DEPTH = 8
_WIDE = 3  # the depth to which a list gets more items than it must have
_FARTHEST = 2**31 - 1  # a number that may be an id is one that no counter has reached


class Values:
    def __init__(self, docs: Docs, operation: str) -> None:
        self.docs, self.operation = docs, operation

    def limit(self, field: Field, type: str) -> Json:
        value = self.docs.promised(self.operation, field.path, type)
        keywords = {"max_length": ("maxLength", "maxItems"), "min_length": ("minLength", "minItems")}
        if value is None and type in keywords:
            return next((n for keyword in keywords[type] if (n := field.schema.get(keyword)) is not None), None)
        return getattr(field.schema, type, None) if value is None else value

    def choices(self, field: Field) -> list[Json]:
        if field.schema.type == "boolean":
            return [True, False]
        listed = self.docs.choices(self.operation, field.path, field.schema)
        resource = self.docs.resource_of(self.operation)
        if not listed and field.is_state and resource and resource.create:
            twin = self.docs.form(resource.create).get(field.path)
            return list(twin.schema.enum or []) if twin else []
        return listed

    def options(self, field: Field, turn: int, mark: str, depth: int = 0) -> list[Json]:
        """Values to try for a field, likeliest to be accepted first. Another turn gives other values."""
        schema = _first_branch(field.schema)
        if schema.type == "array":
            return self._lists(field, schema, turn, mark, depth)
        if choices := self.choices(field) or schema.enum:
            return [choices[(turn + step) % len(choices)] for step in range(min(len(choices), 4))]
        if schema.type == "object":
            key = next(
                (key for each in schema.examples if is_of_texts(schema) and isinstance(each, dict) for key in each),
                "skeptic",
            )
            least = self.complete({}, schema, turn, mark, depth + 1)
            return [least] if least or schema.closed else [{key: self._entry(field, schema, turn, mark, depth)}, {}]
        far = _FARTHEST - random.Random(f"{mark}{turn}").randrange(10**8)
        if schema.type in ("integer", "number") and "[]" not in field.path and hazards.may_be_id(field):
            return [2025550100 + far % 100 if hazards.is_phone(field) else far, 0]
        if schema.pattern and hazards.takes_digits_as_id(field) and _takes_only_digits(schema.pattern, far):
            return [str(far)]
        if schema.type in ("integer", "number"):
            return [*self._numbers(field, turn), *schema.examples[:1], 1]
        texts = self._texts(field, schema, turn, mark)
        shortest, longest = self.limit(field, "min_length") or 0, self.limit(field, "max_length") or math.inf
        fitting = [text.ljust(min(shortest, 5000), "x") for text in texts if len(text) <= longest]
        return fitting or [mark[::-1][: int(longest)]]

    def _entry(self, field: Field, schema: Schema, turn: int, mark: str, depth: int) -> Json:
        """A value for a map."""
        node = schema.get("additionalProperties")
        values = schema.view(node, schema.source("additionalProperties")) if isinstance(node, dict) else Schema({})
        if depth > _DEPTH or _first_branch(values).type in ("string", None):
            return mark
        return self.options(Field(field.path, values, required=True), turn, mark, depth + 1)[0]

    def _lists(self, field: Field, schema: Schema, turn: int, mark: str, depth: int) -> list[Json]:
        if schema.get("prefixItems") and depth <= _DEPTH:
            return [self._tuple(field, schema, turn, mark, depth), *schema.examples[:1]]
        least = schema.get("minItems", 0)
        count = min(max(least, min(self.limit(field, "max_length") or 2, 2 if depth <= _WIDE else 1)), 50)
        made, item = self.items(field, count, turn, mark, depth), _first_branch(schema.items or Schema({}))
        if count == least and (item.type in ("integer", "number") or item.format in ("date", "date-time")):
            made.sort(key=lambda each: (isinstance(each, str), each))  # so many and no fewer may be a range
        # Items may have to agree with each other, which one alone always does.
        single = [made[:1]] if item.type in ("array", "object") and least < 2 <= len(made) else []
        points = [_fractions(count, turn)] if item.type == "number" else []
        return [made, *single, *points, *schema.examples[:1], []]

    def _tuple(self, field: Field, schema: Schema, turn: int, mark: str, depth: int) -> list[Json]:
        nodes, source = schema.get("prefixItems")[:50], schema.source("prefixItems")
        members = [schema.view(node, f"{source}/{place}") for place, node in enumerate(nodes)]
        if all(each.type == "number" and each.minimum is None and each.maximum is None for each in members):
            return _fractions(len(members), turn)
        fields = [Field(field.path, each, required=True) for each in members]
        return [self.options(each, turn + place, f"{mark}{place}", depth + 1)[0] for place, each in enumerate(fields)]

    def items(self, field: Field, count: int, turn: int, mark: str, depth: int = 0) -> list[Json]:
        schema = _first_branch(field.schema).items or field.schema.items or Schema({"type": "string"})
        item = Field(field.path + "[]", schema, required=True)
        if schema.type in ("integer", "number") and hazards.may_be_id(hazards.item_of(field), in_list=True):
            return [_FARTHEST - random.Random(f"{mark}{turn}{place}").randrange(10**8) for place in range(count)]
        if depth > _DEPTH:
            return []
        made = [self.options(item, turn + place, f"{mark}{place}", depth + 1)[0] for place in range(count)]
        return list(dict.fromkeys(made)) if schema.enum else made

    def complete(self, body: Json, schema: Schema, turn: int, mark: str, depth: int = 0) -> Json:
        """Add the members that a present object must have."""
        if not isinstance(body, dict) or depth > _DEPTH:
            return body
        body = dict(body)
        for name, member in schema.properties.items():
            if name in body:
                body[name] = self.complete(body[name], member, turn, mark, depth + 1)
            elif depth and name in schema.required and not member.read_only:
                body[name] = self.options(Field(name, member, required=True), turn, mark, depth + 1)[0]
        return body

    def _numbers(self, field: Field, turn: int) -> list[Json]:
        words = set(naming.words(field.name))
        low, high = self.limit(field, "minimum"), self.limit(field, "maximum")
        is_time = words & {"at", "timestamp"} or re.search(r"(?i)\b(unix|epoch)\b", field.schema.description)
        if is_time and (high is None or high > 2 * 10**9):
            scale = 1000 if self.docs.promised(self.operation, field.path, "unit") == "milliseconds" else 1
            return [int(moment(field.name, turn).timestamp()) * scale]
        low, high = -math.inf if low is None else low, math.inf if high is None else high
        pool: list[float] = [2001 + n % 20 for n in _NUMBERS] if "year" in words else list(_NUMBERS)
        pool = [n for n in pool if low <= n <= high]
        if len(pool) < 3:
            start = low if low > -math.inf else high - 100
            width = min(high - start, 100)
            pool = [start + width * share for share in (0.5, 0.25, 0.75, 0.125, 0.875)]
        step = field.schema.get("multipleOf") or (1 if field.schema.type == "integer" or high - low > 4 else 0.125)
        stepped = [round(round(n / step) * step, 6) for n in pool]
        stepped = [int(n) if n == int(n) else n for n in stepped if low <= n <= high] or [low]
        # A minimum and a maximum in one row must not cross.
        if words & {"min", "minimum", "max", "maximum"} and len(stepped) > 3:
            lower, upper = sorted(stepped)[: len(stepped) // 2], sorted(stepped)[len(stepped) // 2 :]
            stepped = lower if words & {"min", "minimum"} else upper
        return [stepped[turn % len(stepped)]]

    def _texts(self, field: Field, schema: Schema, turn: int, mark: str) -> list[str]:
        name, examples = naming.joined(field.name), [each for each in schema.examples if isinstance(each, str)]
        shape = text_shape(field)
        if shape in ("date", "date-time"):
            times = (moment(field.name, turn), moment(field.name, turn, flip=True))
            return [write_time(each, shape) for each in times]
        shaped = {
            "email": f"{mark}@example.com",
            "uri": f"https://example.com/{mark}",
            "hostname": f"{mark}.example.com",
            "uuid": str(uuid.uuid4()),
            "ipv4": f"192.0.2.{turn % 250 + 1}",
            "time": f"{9 + turn % 8:02}:00:00",
            "decimal": f"{_NUMBERS[turn % len(_NUMBERS)]}.{'0' * (schema.places or 2)}",
        }.get(shape or "")
        guessed = [pool[turn % len(pool)] for pattern, pool in _BY_NAME.items() if re.fullmatch(pattern, name)]
        if (self.limit(field, "max_length") or 0) >= 24 and not (examples or schema.description or schema.pattern):
            guessed = [] if name in ("color", "colour") else guessed  # room for words, and no word of a format
        if hazards.is_phone(field) and not shaped:
            numbers = [each.replace("##", f"{(turn * 7 + sum(mark.encode())) % 100:02}") for each in hazards.PHONES]
            is_named = hazards.is_phone(Field(field.path, Schema({}), field.required))
            guessed = numbers if schema.pattern else numbers[:2] * is_named
        # An example may be the code of a real row, so first comes another of its form.
        examples = [*(_like(each, mark) for each in examples[:1] if not (shaped or guessed)), *examples]
        texts = [shaped, *examples] if shaped else [*guessed, *(examples if guessed else []), mark, *examples]
        if schema.pattern:
            shortest, longest = self.limit(field, "min_length") or 0, self.limit(field, "max_length")
            made = patterns.example(schema.pattern, random.Random(mark), shortest, longest)
            marked = _marked(made, mark, schema.pattern) if made else []
            texts = [shaped or mark, *guessed, mark.upper(), *marked, *([made] if made else []), *examples]
            texts = [text for text in texts if patterns.matches(schema.pattern, text) is not False]
        default = [schema.default] if isinstance(schema.default, str) else []
        quoted = quoted_words(schema.description)
        short = [mark[len(mark) // 2 :]] if texts == [mark] and (self.limit(field, "max_length") or 99) <= 20 else []
        if shape == "email":  # some servers refuse the best-known reserved domain
            texts += [
                f"{mark}@{domain}" for domain in ("example.org", "mail.example", "skeptic.test") if not schema.pattern
            ]
        return [
            each for each in dict.fromkeys([*texts, *default, *quoted[:2], *short]) if not hazards.reaches(field, each)
        ]

    def takes_any_text(self, field: Field) -> bool:
        return field.is_text and self.options(field, 0, "text")[0].startswith("text")

    def other_than(self, field: Field, avoided: list[Json], turn: int, mark: str, style: int = 0) -> Json:
        """An ordinary value that is none of the avoided ones, or ABSENT."""
        for step in range(len(_NUMBERS)):
            options = self.options(field, turn + step, mark)
            value = options[min(style, len(options) - 1)]
            if not any(compare.same(value, each) for each in avoided):
                return value
        return ABSENT


def _first_branch(schema: Schema) -> Schema:
    for _ in range(_DEPTH):
        schema = next(iter(schema.alternatives), schema)
    return schema


def _fractions(count: int, turn: int) -> list[Json]:
    """Rising, so that they make a range or a box; and below 1, so that they are on any map and nobody's id."""
    return [(8 * place + turn % 8 + 1) / 2 ** (8 * count).bit_length() for place in range(count)]


def _marked(text: str, mark: str, pattern: str) -> list[str]:
    """The text with the mark for one of its words, if the pattern has room for it."""
    tries = (text[: word.start()] + mark + text[word.end() :] for word in re.finditer(r"[A-Za-z0-9]+", text[:200]))
    return [each for each in tries if patterns.matches(pattern, each)][:1]


def _takes_only_digits(pattern: str, number: int) -> bool:
    return bool(patterns.matches(pattern, str(number))) and not patterns.matches(pattern, f"skp{number}")


def _like(example: str, mark: str) -> str:
    """Other letters and digits in the same places. A prefix such as `cus_` stays."""
    rng, prefix = random.Random(mark), re.match(r"([a-z]+_)?", example)
    kept = prefix.end() if prefix else 0
    is_hex = re.fullmatch(r"#?[0-9a-f]{6,}", example) is not None
    pools = ("0123456789abcdef",) if is_hex else ("123456789", string.ascii_lowercase, string.ascii_uppercase)
    drawn = (
        next((rng.choice(pool) for pool in pools if each in pool + "0" * pool[0].isdigit()), each)
        for each in example[kept:]
    )
    return example[:kept] + "".join(drawn)


def text_shape(field: Field) -> str | None:
    """The format of a string, declared or plain from its name."""
    declared = "decimal" if field.schema.places else field.schema.format
    if declared or field.schema.type != "string":
        return {"url": "uri", "idn-email": "email", "uuid4": "uuid"}.get(declared or "", declared)
    last = (naming.words(field.name) or ("",))[-1]
    shapes = {"email": "email", "url": "uri", "uri": "uri", "website": "uri", "at": "date-time", "date": "date"}
    return shapes.get(last)


def is_end(name: str) -> bool:
    return bool(set(naming.words(dotted.last(name))) & _ENDS)


def moment(name: str, turn: int, *, flip: bool = False) -> datetime:
    """Each turn has two days to itself, so that bookings do not clash, and an end follows its start."""
    today = datetime.now(UTC).replace(hour=10, minute=0, second=0, microsecond=0)
    days = 20 + 2 * (turn * 37 % 167)
    in_past = bool(set(naming.words(name)) & _PAST) != flip
    start = today - timedelta(days=days) if in_past else today + timedelta(days=days)
    return start + timedelta(days=1) if is_end(name) else start


def write_time(when: datetime, shape: str | None) -> str:
    return when.date().isoformat() if shape == "date" else when.isoformat().replace("+00:00", "Z")
