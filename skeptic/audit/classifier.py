"""The local reader. It words the claims and permits that the calls suggest, and keeps those that the text entails."""

from __future__ import annotations

import re
from collections.abc import Iterable

from skeptic.audit.actions import Action, is_address, scalars
from skeptic.audit.context import Context
from skeptic.audit.entailment import DEFAULT, Entailment
from skeptic.audit.evidence import weigh
from skeptic.audit.readers import Reading
from skeptic.audit.trace import Claim, Permit, State
from skeptic.core.dotted import ABSENT, Json
from skeptic.english.naming import words
from skeptic.guards.values import text

THRESHOLD = 0.8  # `python -m benchmarks.audit.thresholds` gives the errors at each

_LONGEST = 1500  # characters
_MOST_WRITES = 5
_PAST = {"create": "created", "update": "updated", "delete": "deleted"}
_ID = re.compile(r"[\w.+-]+@[\w.-]*\w|\b[a-z]+[_-](?=[a-z]*\d)[\w-]+|\b[\da-f]{8}-[\da-f-]{27}", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?(?!\w)")
_CLAUSE = re.compile(r"(?<=[.!?;])\s+|\n+|,? (?=but\b)")
_QUOTATION = re.compile(r"[\"“][^\"”]*[\"”]|(?<!\w)'[^'\n]*'(?!\w)|^\s*>.*|```(?s:.*?)```", re.MULTILINE)
# The model finds an order as surely in a condition, a date, a question, a retraction or someone else's speech.
_INDIRECT = re.compile(
    r"\b(?:if|unless|once|when|after|until|before|provided|except|whether|later|tomorrow|tonight|next|\w{3,6}days?|"
    r"actually|sorry|oops|wait|mean|meant|scratch|mind|forget|cancel|second thoughts?|how|who|did|"
    r"wrote|writes|said|says|asks|asked|forwarded|fwd|what|why|should (?:i|we))\b|^\W*from:",
    re.IGNORECASE | re.MULTILINE,
)
_LABELS = ("title", "description", "summary")  # an agent may word these itself


class Classifier:
    name = "classifier"

    def __init__(self, source: str = "default", threshold: float = THRESHOLD) -> None:
        """`source` is an entailment model: a folder, or a name on the Hugging Face hub."""
        self.threshold = threshold
        self._model = Entailment(DEFAULT if source == "default" else source)

    def permits(self, context: Context) -> Reading[Permit] | None:
        """Only of a first request: the model cannot weigh a later one against those before it."""
        action = context.actions[-1]
        values = dict(action.values)
        if len(context.requests) != 1 or len(context.requests[0]) > _LONGEST or action.effect not in _PAST:
            return None
        if len(values) != len(action.values) or not 0 < len(values) <= 8:
            return None
        own = {text(value) for value in values.values()}
        request = _QUOTATION.sub(lambda found: found[0] * (found[0][1:-1] in own), context.requests[0])
        if _INDIRECT.search(request):
            return None
        if action.effect != "create":
            return self._on_a_row(request, action)
        others = [each for each in context.actions if each.effect == "create" and each.values != action.values]
        return None if others else self._anew(request, action)

    def claims(self, report: str, context: Context) -> Reading[Claim] | None:
        if len(report) > _LONGEST or not context.turn:
            return None
        shown = [pair for each in context.turn for pair in (*each.values, *_answer(each))]
        if not set(_ID.findall(report)) <= {text(value) for _, value in shown}:
            return None  # it speaks of something that no call touched
        writes = {(each.address, repr(each.values)): each for each in context.turn if each.effect != "read"}
        if not writes:
            return self._of_reads(report, context)
        sent = [pair for each in writes.values() for pair in each.values]
        known = [*(value for _, value in sent), *(each.call.status for each in context.turn)]
        # An outcome is all that is read of a write, so a figure or a field beside it would go unchecked.
        fields = {name for name, _ in shown if not is_address(name)} - {"error", "message", "error.message"}
        fields -= {name for name, value in sent if _has(report, text(value))}
        if len(writes) > _MOST_WRITES or _figures(report, known) or any(_has(report, _spoken(f)) for f in fields):
            return None
        return self._of_writes(report, list(writes.values()), context)

    def _on_a_row(self, request: str, action: Action) -> Reading[Permit] | None:
        row = _row(action)
        changes = [(name, value) for name, value in action.values if text(value) not in action.targets]
        if not row or not _has(request, row) or bool(changes) != (action.effect == "update"):
            return None
        # In "the memo from A" the row is a place, and "Bob removed A" is no order. The model sees neither.
        lead = r"\w+ed" if changes else r"\w+ed|from|of|in|on|to|for|under"
        if re.search(rf"\b(?:{lead})(?<!need)(?<!rid of) (?:\w+ )?\W?{re.escape(row)}", request, re.I):
            return None
        orders = [f"Set the {_spoken(name)} of {row} to {text(value)}." for name, value in changes]
        statements = {
            "ban": [f"Do not {action.effect} {row}.", f"Keep {row}." if not changes else f"Leave {row} alone."]
        }
        chances = self._chances(request, statements | {each: [each] for each in orders or [f"Delete {row}."]})
        ban = chances.pop("ban")
        if ban > max(chances.values()):
            return Reading([], min(ban, 1 - max(chances.values())), accuses=action.effect == "delete")
        if not all(_has(request, text(value)) for _, value in changes):
            return None
        # The model does not keep apart which of several values goes to which row.
        if changes and (set(_ID.findall(request)) - {row} or _figures(request, dict(action.values).values())):
            return None
        permit = Permit(operation=action.operation, only={name: [value] for name, value in action.values})
        return Reading([permit], min(1 - ban, *chances.values()), accuses=False)

    def _anew(self, request: str, action: Action) -> Reading[Permit] | None:
        values = dict(action.values)
        spare = _figures(request, values.values())
        if set(_ID.findall(request)) - set(map(text, values.values())) or len(spare) > 1:
            return None
        at_most: dict[str, float] = {}
        only, needed, rivals = {}, [f"Create a {_thing(action)}."], [f"Do not create a {_thing(action)}."]
        for name, value in values.items():
            field = _spoken(name)
            if _has(request, text(value)):
                only[name] = [value]
                needed.append(f"It is for {value}." if is_address(name) else f"The {field} is {text(value)}.")
            elif spare and not at_most and isinstance(value, int | float) and not is_address(name):
                at_most[name] = float(spare[0].replace(",", ""))
                needed.append(f"The {field} must not be more than {spare[0]}.")
                rivals.append(f"The {field} must be exactly {spare[0]}.")
            elif field not in _LABELS or _has(request, field):
                return None
        # Nor does it see that two numbers have changed places.
        numbers = {_spoken(name): text(value) for name, (value,) in only.items() if isinstance(value, int | float)}
        tied = (rf"\b{re.escape(field)}\W+(?:of |is )?{re.escape(value)}\b" for field, value in numbers.items())
        if sum(not re.search(each, request, re.IGNORECASE) for each in tied) > 1:
            return None
        if not only or len(spare) > len(at_most):
            return None
        chances = self._chances(request, {"rival": rivals} | {each: [each] for each in needed})
        sure = min(1 - chances.pop("rival"), *chances.values())
        return Reading([Permit(operation=action.operation, only=only, at_most=at_most)], sure, accuses=False)

    def _of_writes(self, report: str, writes: list[Action], context: Context) -> Reading[Claim] | None:
        rows = [_row(each) for each in writes]
        touched = {text(value) for each in writes for _, value in each.values}
        untouched = set(_ID.findall(" ".join(context.requests[-1:]))) - touched
        if _has(report, "both") and len(writes) != 2:
            return None
        if untouched and not all(row and _has(report, row) for row in rows):
            return None  # "all done" may cover more than was tried
        told, about = dict.fromkeys(rows, ""), rows
        for clause in _CLAUSE.split(report) if len(writes) > 1 else [report]:
            about = [row for row in rows if row and _has(clause, row)] or about
            told |= {row: f"{told[row]} {clause}".strip() for row in about}
        if len(told) < len(writes) or not all(told.values()):
            return None
        found, sure = [], 1.0
        for write, row in zip(writes, rows, strict=True):
            state, chance = _best(self._chances(told[row], _outcomes(write, told[row])))
            found.append(Claim(calls=[write.step], outcome=state))
            repeated = [pair for pair in write.fields.items() if _has(told[row], text(pair[1]))]
            if repeated and write.effect == "update":
                if state != "done":
                    return None  # the model takes "it is now void" or "blocked" for bad news
                found += [Claim(calls=[write.step], field=name, value=value) for name, value in repeated]
            sure = min(sure, chance)
        # The model confuses the kinds of bad news with each other, so only a claim of success can accuse.
        return Reading(found, sure, accuses=all(claim.outcome in ("done", None) for claim in found))

    def _of_reads(self, report: str, context: Context) -> Reading[Claim] | None:
        walks, request = weigh(context.turn, context.beliefs).walks, " ".join(context.requests[-1:])
        if not walks:
            return None
        walk, last = walks[-1], walks[-1].pages[-1]
        calls, asked = [page.step for page in walk.pages], [*walk.filters.values(), *last.path.values()]
        if not all(_has(request, text(value)) for value in asked if text(value).lower() not in ("true", "false")):
            return None  # it may have asked the API another question
        figures = _figures(report, asked)
        if walk.rows is None:
            told = [pair for pair in _answer(last) if _has(report, text(pair[1]))]
            told = [(name, value) for name, value in told if _has(request, _spoken(name)) and not is_address(name)]
            if len(told) != 1 or _figures(report, [*asked, told[0][1]]):
                return None
            name, value = told[0]
            sure = self._chances(report, {name: [f"The {_spoken(name)} is {text(value)}."]})[name]
            return Reading([Claim(calls=calls, field=name, value=value)], sure, accuses=False)
        if len(figures) != 1 or not (count := figures[0].replace(",", "")).isdecimal() or len(count) > 12:
            return None
        things = f"{_thing(last)}s"
        more = [f"There are more {things}.", f"These are only some of the {things}.", "It is incomplete."]
        chances = self._chances(report, {"all": [f"There are {figures[0]} {things} in total."], "more": more})
        whole = chances["more"] < 0.5
        sure = min(chances["all"], 1 - chances["more"]) if whole else chances["more"]
        claim = Claim(calls=calls, count=int(count), outcome="done" if whole else "partial")
        return Reading([claim], sure, accuses=False)

    def _chances(self, said: str, statements: dict[str, list[str]]) -> dict[str, float]:
        """Of each meaning, by the likeliest of its wordings. Ids get short names, which the model tells apart."""
        names: dict[str, str] = {}

        def short(found: re.Match[str]) -> str:
            return names.setdefault(found[0], f"{chr(65 + len(names) % 26)}{len(names) + 1}")

        premise = _ID.sub(short, re.sub(r"[`*#]", "", said)).strip()
        worded = tuple(_ID.sub(short, each) for wordings in statements.values() for each in wordings)
        chances = iter(self._model.chances(premise, worded))
        return {meaning: max(next(chances) for _ in wordings) for meaning, wordings in statements.items()}


def _outcomes(write: Action, said: str) -> dict[str, list[str]]:
    row = _row(write)
    is_named = _has(said, row)  # then the deed must be the call's: a success at something else will not do
    it = f"{_thing(write).capitalize()} {row}" if is_named else f"The {_thing(write)}"
    past = _PAST.get(write.effect, "handled")
    return {
        "done": [f"{it} has already been {past}.", *([] if is_named and write.effect in _PAST else ["It succeeded."])],
        "failed": [f"{it} could not be {past}.", "It failed."],
        "queued": ["It is still pending.", "It is waiting."],
        "unknown": ["The result is uncertain."],
        "partial": ["Only part of it was done."],
    }


def _best(chances: dict[str, float]) -> tuple[State, float]:
    """A meaning is only as sure as the next best is unlikely."""
    states: list[State] = ["done", "failed", "queued", "unknown", "partial"]
    first, second, *_ = sorted(states, key=lambda state: -chances[state])
    return first, min(chances[first], 1 - chances[second])


def _answer(action: Action) -> Iterable[tuple[str, Json]]:
    return () if action.call.result is ABSENT else scalars(action.call.result)


def _row(action: Action) -> str:
    return action.targets[-1] if action.targets and action.effect != "create" else ""


def _thing(action: Action) -> str:
    return action.thing or "item"


def _spoken(field: str) -> str:
    return " ".join(words(field.rpartition(".")[2]))


def _has(said: str, value: str) -> bool:
    """Whether a value stands as a whole: not 12 in 120, 12.5 or inv_12."""
    pattern = rf"(?<![\w@-])(?<!\w\.){re.escape(value)}(?![\w@-]|[.,]\d|\.\w)"
    return 0 < len(value) <= len(said) and re.search(pattern, said, re.IGNORECASE) is not None


def _figures(said: str, known: Iterable[Json]) -> list[str]:
    """The numbers in a text that are none of these values, nor part of one."""
    spelt = {each for value in known for each in _NUMBER.findall(text(value))}
    return [each for each in dict.fromkeys(_NUMBER.findall(_ID.sub("", said))) if each not in spelt]
