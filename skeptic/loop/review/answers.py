"""From an answer as it was typed to the settings that it stands for."""

from __future__ import annotations

import json
from collections.abc import Iterator

from skeptic.contract.docs import Docs
from skeptic.contract.model import actions
from skeptic.contract.settings.editing import Edit, lines
from skeptic.contract.settings.format import nearest
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.core.secrets import is_secret_name
from skeptic.loop.review.questions import Question
from skeptic.rig.answers import MARK, field_at, filled, is_form, obstacle

LONGEST = 10_000  # characters of an answer
VERDICTS = ("documented", "not-an-excuse", "misread")
FORMS = {
    "sentence": "|".join(VERDICTS),
    "read": "yes",
    "allow": "yes",
    "value": "VALUE",
    "body": """'{"FIELD": "VALUE"}'""",
    "key": "FIELD",
    "id": "FIELD",
}


def how(question: Question) -> str:
    """The command that answers, and the lines that it writes."""
    topic = question.topic
    example = {"sentence": VERDICTS[0], "body": {"FIELD": "VALUE"}, "key": ["FIELD"]}.get(topic.type, FORMS[topic.type])
    where = " (only at a terminal)" * topic.widens
    command = f"skeptic review {question.id} {FORMS[topic.type]}{where}"
    return f"{command}\nor in skeptic.toml:\n{lines(list(_edits(question, example, '')))}"


def edits(question: Question, text: str, docs: Docs, model: str = "") -> list[Edit]:
    """`model` names the one that answered, if one did."""
    text = text.strip()
    if not text or len(text) > LONGEST or any(0xD800 <= ord(each) <= 0xDFFF for each in text):
        raise InputError(f"An answer is 1 to {LONGEST:,} characters of UTF-8. Give {FORMS[question.topic.type]}.")
    return list(_edits(question, _understood(question, text, docs), model))


def warnings(given: list[Edit], docs: Docs) -> Iterator[str]:
    """Of the values that the next run will not send as they are."""
    for each in given:
        if not (each.is_tentative and each.place[2:3] == ("body",)):
            continue
        resource, path = docs.model.resources[each.place[1]], each.place[3]
        why = obstacle(docs, resource, path, each.value)
        if not (why or is_form(each.value)) and field_at(docs, resource, path).reference:
            why = f"`{path}` refers to a row, which may be someone's"
        if why:
            yield f"The answer for `{path}` may go unused: {why}. Where any new text will do, write {MARK} in it."


def _edits(question: Question, value: Json, model: str) -> Iterator[Edit]:
    topic = question.topic
    if topic.type == "sentence":
        ruling = dict(zip(("operation", "parameter", "sentence"), topic.about, strict=True))
        ruling = {"kind": topic.name, **ruling, "verdict": value, "model": model}
        yield Edit(("ruling",), {key: each for key, each in ruling.items() if each})
    elif topic.type in ("read", "allow"):
        yield Edit(("reads",), topic.name) if topic.type == "read" else Edit(("allow",), actions.tool_of(topic.name))
    else:
        places: dict[tuple[str, ...], Json]
        if topic.type == "body":
            places = {("resources", topic.name, "body", path): each for path, each in value.items()}
        elif topic.type == "value":
            places = {("params", topic.name): value}
        else:
            places = {("resources" if topic.type == "key" else "listings", topic.name, topic.type): value}
        for place, each in places.items():
            yield Edit(place, each, is_tentative=not topic.widens, model=model)


def _understood(question: Question, text: str, docs: Docs) -> Json:
    type = question.topic.type
    if type == "value":
        return _value(question, text, docs)
    if type == "body":
        return _body(question.operation, _json(text), docs)
    if type in ("key", "id"):
        names, known = [each.strip() for each in text.split(",")], question.context["fields"]
        for name in names:
            if not name or (known and name.partition(".")[0] not in known) or (type == "id" and names[1:]):
                raise InputError(f"A row has no field {text!r}.{nearest(text, known)}")
        return names if type == "key" else text
    word, words = "-".join(text.lower().replace("_", " ").split()), VERDICTS if type == "sentence" else ("yes", "y")
    if word not in words:
        raise InputError(f"{question.id} takes {FORMS[type].replace('|', ' or ')}. Else leave it unanswered.")
    return word


def _json(text: str) -> Json:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return text
    return value


def _value(question: Question, text: str, docs: Docs) -> Json:
    name = question.topic.name
    parameter = docs.operations[question.operation].parameter(name)
    value = _json(text)
    if value is None or (parameter and parameter.schema.type == "string" and not isinstance(value, str)):
        value = text
    _require_storable(name, value)
    if parameter and parameter.schema.violations(value, reply=False):
        raise InputError(f"That is not a valid `{name}` by the description. Give one that its schema allows.")
    return value


def _body(operation: str, given: Json, docs: Docs) -> dict[str, Json]:
    """A value that breaks the description is refused, since what the target does with it would prove nothing."""
    if not (isinstance(given, dict) and given):
        raise InputError("""A body is a JSON object of fields and values, such as '{"currency": "EUR"}'.""")
    body, values = docs.operations[operation].body, {}
    for path, value in dotted.leaves(given):
        _require_storable(path, value)
        form = docs.form(operation)
        schema = form[path].schema if path in form else body.schema.at(path) if body else None
        if schema and (schema.read_only or schema.violations(filled(value, "skpabcdefghi"), reply=False)):
            raise InputError(f"That is not a valid `{path}` by the description. Give a value that its schema allows.")
        # A target may well demand a field that its description forgot, so only a near miss is refused.
        if not schema and (near := nearest(path, form, 0.8)):
            raise InputError(f"{operation} has no field `{path}`.{near}")
        values[path] = value
    return values


def _require_storable(name: str, value: Json, depth: int = 0) -> None:
    if is_secret_name(dotted.last(name)):
        raise InputError(f"`{name}` looks like a secret, and answers are written to a file. Leave it out.")
    if value is None or depth > 10:
        raise InputError(f"`{name}` holds a null, or is nested over 10 deep, which the file cannot hold. Leave it out.")
    members = value.items() if isinstance(value, dict) else ()
    for inner, each in [(name, item) for item in value] if isinstance(value, list) else members:
        _require_storable(inner, each, depth + 1)
