"""JSON whose numbers keep their digits. A float alone would round an amount that a guard only passes on."""

from __future__ import annotations

import json

from skeptic.core.dotted import Json


class Spelt(float):
    """A number that a float would not write as it was read."""

    digits: str

    def __repr__(self) -> str:
        return self.digits


def read_number(digits: str) -> float:
    if repr(plain := float(digits)) == digits:
        return plain
    spelt = Spelt(digits)
    spelt.digits = digits
    return spelt


def loads(content: str | bytes) -> Json:
    return json.loads(content, parse_float=read_number)


def dumps(value: Json, *, ensure_ascii: bool = True) -> str:
    if isinstance(value, dict):
        members = (
            f"{json.dumps(str(name), ensure_ascii=ensure_ascii)}:{dumps(item, ensure_ascii=ensure_ascii)}"
            for name, item in value.items()
        )
        return "{" + ",".join(members) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(dumps(item, ensure_ascii=ensure_ascii) for item in value) + "]"
    return value.digits if isinstance(value, Spelt) else json.dumps(value, ensure_ascii=ensure_ascii)
