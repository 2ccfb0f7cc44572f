"""What a tool's name, or failing that its description, suggests that it does."""

from __future__ import annotations

import re

from skeptic.contract.model import paging
from skeptic.contract.operations import Operation
from skeptic.english import naming

_ROLES = {
    "create": "create add new insert make register",
    "put": "write set put save store upsert",
    "update": "update edit modify patch change",
    "replace": "replace",
    "delete": "delete remove destroy",
    "read": "get read fetch retrieve show view describe open lookup",
    "list": "list browse",
    "search": "search find query filter",
}
ROLE_OF = {verb: role for role, verbs in _ROLES.items() for verb in verbs.split()}
READING = ("read", "list", "search")
FILES = ("path", "filename", "filepath")
HANDLES = (*paging.ID_NAMES, *FILES, "title", "identifier")
ACTION = re.compile(r" (\w+)=([\w.-]+)$")  # ends the key of one action of a tool
_FILLER = {"a", "an", "all", "one", "single", "new", "multiple", "many", "batch", "bulk", "tool", "or", *ROLE_OF}
_ALSO_THINGS = {"list", "view", "filter", "query", "store", "set", "change", "patch"}
_OF_ANY_TOOL = ("manage", "manager", "management", "action", "actions", "operation", "operations", "ops", "crud")
_LINKS = ("by", "for", "in", "to", "from")
# A made-up value of such an argument could name something of someone else's, or a place outside the server.
_ADDRESS = re.compile(r"id|uuid|uid|guid|number|index|path|file|filename|dir|directory|folder|repo|repository|ur[il]")


def named(name: str) -> tuple[str, str]:
    """The role and the noun in a name, in either order: create_task, task_create."""
    if action := ACTION.search(name):
        role, noun = named(action[2])
        own = [word for word in naming.words(name[: action.start()]) if word not in (*_FILLER, *_OF_ANY_TOOL)]
        return role, noun or naming.noun("".join(own[-1:])) or "row"
    words = naming.words(name)
    places = [place for place, word in enumerate(words) if word in ROLE_OF]
    if not places:
        return "", ""
    at = places[0]
    # In list_create and todo_list_delete the last word is the verb, and the list is a thing.
    if len(places) > 1 and places[-1] == len(words) - 1 and words[at] in _ALSO_THINGS and words[-1] not in _ALSO_THINGS:
        return ROLE_OF[words[-1]], naming.noun("_".join(words[:-1]))
    cut = next((place for place in range(at, len(words)) if words[place] in _LINKS), None)
    after = words[at + 1 : cut]
    subject = [word for word in after if word not in _FILLER] or [word for word in after if word in _ALSO_THINGS]
    return ROLE_OF[words[at]], naming.noun("_".join(subject or words[:at][-1:]))


def told(tool: Operation) -> tuple[str, str]:
    """The role and the family of a tool, also where only its description has the verb: `hdel` deletes in `h`."""
    role, noun = named(tool.key)
    opening = "".join(re.findall(r"[a-z]+", tool.description[:80].lower())[:1])
    verb = next((form for form in (opening, opening[:-1], opening[:-2]) if form in ROLE_OF), None)
    if role or ACTION.search(tool.key) or verb is None or opening.removeprefix(verb) not in ("", "s", "es"):
        return role, noun
    name = naming.joined(tool.key)
    ending = next((verb[:size] for size in range(len(verb), 2, -1) if name.endswith(verb[:size])), "")
    return ROLE_OF[verb], name.removesuffix(ending)


def handle_in(name: str, noun: str) -> str | None:
    """How an argument names one such thing: `id` for note_id or ids, `name` for noteNames."""
    word = naming.noun(name)
    nouns = [noun, *(noun[cut:] for cut in range(4, len(noun) - 3))]  # a flashcard has a card_name
    own = (each for each in HANDLES if word == each or any(word == short + each for short in nouns))
    return "id" if word == noun else next(own, None)


def is_address(name: str) -> bool:
    return _ADDRESS.fullmatch(naming.singular((naming.words(name) or ("",))[-1])) is not None
