"""What a write of ours may take from recorded ones: a word of the API's own vocabulary, or the build of a value."""

from __future__ import annotations

import re
from collections.abc import Iterator

from skeptic.contract import hazards
from skeptic.contract.model.forms import Field
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.rig import leads
from skeptic.rig.traffic.guide import Guide
from skeptic.targets.custody.replies import is_random
from skeptic.targets.masking import looks_random

_TRIES = 3
_WORD = re.compile(r"(?!.*\d{5})(?!\d{4}-\d\d)(?=.*[A-Za-z])\w[\w.:/+-]{0,31}", re.ASCII)
_CODE = re.compile(r"[A-Z0-9]+([-_.:/][A-Z0-9]+)+|[A-Z]+\d+|[A-Z]{2,4}")
_MEMBER = re.compile(r"[A-Za-z_][A-Za-z_]{0,39}\d?")
_PERSONAL = re.compile(
    r"(sur|nick|first|last|full)?name|title|subject|label|summary|description|note|body|text|comment|message|memo|by"
    r"|customer|client|contact|person|employee|manager|approver|patient|guest|buyer|seller|payee|payer|sender"
    r"|email|phone|address|street|city|postcode|postal|zip|birth|dob|gender|ssn|passport|iban|card|pin|otp|plate"
    r"|coupon|voucher|promo|invite|invitation|referral|gift|verification"
)


def leads_for(guide: Guide, operation: str, field: Field, *, is_blamed: bool) -> Iterator[leads.Lead]:
    """`is_blamed`: the server has refused a made-up value in this very field, so it holds no free text."""
    values = guide.values(operation, field.path)
    if field.reference or field.schema.enum:
        return
    words = [each[0] if isinstance(each, list) else each for each in values]
    for word in [each for place, each in enumerate(words) if each not in words[:place]][:_TRIES]:
        is_shared = words.count(word) > 1
        if _is_vocabulary(guide, field, word) and (is_blamed or is_shared or _CODE.fullmatch(str(word))):
            yield {"enum": [word]}
    is_unshaped = field.schema.type in ("object", "array", None) and not (field.schema.items or field.schema).properties
    for value in values[:1] if is_blamed or is_unshaped else ():
        if (
            isinstance(value, str | list | dict)
            and (shape := leads.shape_of(value))
            and _has_plain_members(shape)
            and not _is_of_someone(field)
        ):
            yield shape


def is_common_code(guide: Guide, operation: str, field: Field, word: Json) -> bool:
    """A code may be what one row is called, but not if several different writes have had it."""
    return naming.words(field.name)[-1:] == ("code",) and guide.values(operation, field.path).count(word) > 1


def _is_of_someone(field: Field) -> bool:
    words = [naming.singular(each) for each in naming.words(field.path)]
    is_id = bool({*words[-1:]} & {*naming.ID_WORDS, "ref", "reference"})
    return is_id or hazards.may_name_a_row(field) or hazards.is_phone(field) or any(map(_PERSONAL.fullmatch, words))


def _is_vocabulary(guide: Guide, field: Field, value: Json) -> bool:
    if _is_of_someone(field):
        return False
    if type(value) is int:
        return abs(value) < 10_000 and not hazards.may_be_id(field)
    if not (isinstance(value, str) and _WORD.fullmatch(value)):
        return False
    return not (value.lower() in guide.names or is_random([value]) or looks_random(value))


def _has_plain_members(shape: leads.Lead) -> bool:
    """The keys of a map may themselves be somebody's data."""
    members = shape.get("properties", {})
    inner = [*members.values(), *filter(None, [shape.get("items")])]
    return all(map(is_member_name, members)) and all(map(_has_plain_members, inner))


def is_member_name(path: str) -> bool:
    return all(map(_MEMBER.fullmatch, path.split(".")))
