"""Why a promise has no verdict, and what would give it one."""

from __future__ import annotations

import json
import re

from skeptic.contract.docs import Docs
from skeptic.contract.operations import Promise

CANNOT = "Skeptic cannot test"

_SUBJECTS = {
    "maximum": "a largest value",
    "minimum": "a smallest value",
    "clamped": "a clamp",
    "max_length": "a greatest length",
    "min_length": "a least length",
    "pattern": "a pattern",
    "default": "a default",
    "required": "a requirement",
    "unknown_rejected": "the refusal of unknown names",
    "atomic": "an all-or-nothing write",
    "replaces": "a replacement",
    **dict.fromkeys(("enum", "values"), "a list of values"),
    **dict.fromkeys(("inclusive", "exclusive"), "the edge of a range"),
    **dict.fromkeys(("match", "case_insensitive", "case_sensitive"), "a way of matching"),
}
_OF_ROWS = ("inclusive", "exclusive", "match", "case_insensitive", "case_sensitive", "order", "default")

# A reason that names a flag, a setting, a command or a finding has its remedy already.
_HAS_REMEDY = re.compile(rf"(?<!\w)--\w|skeptic\.toml|\[listings|\[resources|`skeptic |; see [BH]\d|resumes|{CANNOT}")
# The first that fits. {body} and {resource} are the places in skeptic.toml for the operation's resource.
_REMEDIES = (
    (r"is withheld", "if it is safe to call, name it under `allow` in skeptic.toml"),
    (r"is not settled", "`skeptic settle` takes another round"),
    (r"budget ended|no call was answered|got a web page|only queued", "another run may reach it"),
    (r"(got|with|answers|was) 40[13]\b", "credentials with more rights (-H) may be let in"),
    (r"no call of it succeeded|which a value that we chose may explain", "{inputs}"),
    (r"^no operation (creates|deletes|reads)", "if one does, name it under {resource}"),
    (r"rows have no id", "name the field that tells them apart as `id` under [listings] in skeptic.toml"),
    (r"(write|create|update|batch)( call)? was refused|no row of ours could be made", "give valid values under {body}"),
    (r"rows can be listed|needs more than \S+ rows|no cursor was given|no sorted page", "add rows to the target"),
    (
        r"no (two )?rows? (\w+ ){0,4}(has|have|differ|tells|is null)|no filter keeps|every row (has|matches,)",
        "add rows to the target that differ in this",
    ),
)
_NO_REMEDY = f"{CANNOT} it here"


def unplanned(docs: Docs, promise: Promise) -> str:
    """Of a promise that no experiment took up."""
    key, type_ = promise.operation, promise.type
    parameter = docs.operations[key].parameter(promise.parameter) if promise.parameter else None
    resource = docs.resource_of(key)
    subject = _SUBJECTS.get(type_, f"a promise of type `{type_}`")
    if parameter and parameter.location in ("header", "cookie", "path"):
        return f"{CANNOT} {subject} in a {parameter.location} parameter"
    if type_ == "unit":
        return f"{CANNOT} the unit of an input, since a number reads back the same in any unit"
    if docs.is_read(key) and type_ in ("min_length", "max_length"):
        return f"{CANNOT} limits on the length of a read's inputs"
    if docs.is_read(key) and type_ in _OF_ROWS and key not in docs.model.listings:
        return (
            f"{CANNOT} it without rows to compare; if this operation lists rows, describe it under [listings] in "
            "skeptic.toml"
        )
    if type_ == "default" and resource and not docs.is_read(key) and key != resource.create:
        return f"{CANNOT} a default in a write that is no create"
    return f"{CANNOT} {subject} here: none of its experiments fits this {'input' if promise.parameter else 'call'}"


def with_remedy(docs: Docs, operation: str, reason: str) -> str:
    """The reason, followed by what the user could do, or by the word that nothing would help."""
    if _HAS_REMEDY.search(reason):
        return reason
    resource = docs.resource_of(operation)
    if resource is None and "is withheld" in reason:  # experiments write only to rows, so allowing it would not help
        return f"{reason}; {CANNOT} a write that is not to a row"
    name = resource.name if resource else "NAME"
    table = "resources." + (name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name))
    body = f"[{table}.body] in skeptic.toml"
    is_read = operation not in docs.operations or docs.is_read(operation)
    inputs = "--param sets the inputs that it requires" if is_read else f"give valid values under {body}"
    remedy = next((words for pattern, words in _REMEDIES if re.search(pattern, reason)), _NO_REMEDY)
    return f"{reason}; {remedy.format(body=body, resource=f'[{table}] in skeptic.toml', inputs=inputs)}"
