"""What the ledger says is on the target because of Skeptic: its rows, its unanswered creates, and any damage."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from skeptic.core.dotted import Json
from skeptic.ledger.store import Ledger, Record
from skeptic.targets.custody.replies import Key, Scope, as_text

RECORDS = ("mark", "intent", "accounted", "object", "removing", "removed", "stuck", "damage", "mended", "swept")


@dataclass(eq=False)
class Row:
    resource: str
    scope: Scope
    data: dict[str, Json] = field(default_factory=dict)  # as last seen
    record: int | None = None  # where the ledger says that it is ours
    gone: bool = False
    doubted: bool = False  # its id may have passed to another row, so its proof must be read again
    marked: bool = True  # it showed a mark when we last wrote it
    born: float | None = None  # the time of creation that it showed
    tried: bool = False  # a deletion of it was sent
    deleted: bool = False  # and answered with a success
    deleted_at: float = 0  # when that answer came, in this sitting
    seen_at: float = 0  # when a call last began whose reply showed its mark
    was_lost: bool = False  # it was taken for gone once, and then found in a listing
    stuck: str = ""  # why it could not be removed

    @property
    def key(self) -> Key:
        return self.scope[self.resource]

    @property
    def own(self) -> bool:
        return self.record is not None

    @property
    def name(self) -> str:
        return f"{self.resource} {'/'.join(as_text(self.key))}"


@dataclass(eq=False)
class Intent:
    """A create that was about to be sent, and whose outcome is not yet accounted for."""

    record: int
    resource: str
    scope: Scope
    body: Json
    marks: list[str]
    at: float
    refused: bool = False  # answered as invalid, so very likely nothing was made
    status: int | None = None  # of its answer, if that was a success
    vacant: bool = False  # its id is of our choosing, and a read found nothing there
    census: int | None = None  # the record of the last whole listing before it
    was_sought: bool = False  # in a listing that was read to its end
    ways: set[str] | None = None  # of asking its listing that the clean-up will try, once it has failed
    is_lost: bool = False  # it succeeded, and first contact could not find its row
    unproved: Key | None = None  # the row that it answered with, if that could not be proved its own
    rows: list[Row] = field(default_factory=list)  # those that it is proved to have made


@dataclass(eq=False)
class Damage:
    record: int
    resource: str
    what: str
    since: int  # the place in the ledger from which failures there are our own doing
    broken: int = 0  # an exchange that showed it, and that works again once it is repaired
    mended: int = 0  # the place at which it was seen to be undone


class Holdings:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.began = ledger.highest_seq()  # what comes after is this sitting's
        self.rows: list[Row] = []
        self.intents: dict[int, Intent] = {}
        self.damages: list[Damage] = []
        self.run_marks: dict[str, Record] = {}  # what the marks of each sitting start with
        self.carried: dict[str, list[str]] = defaultdict(list)  # by mark, the resource of each create that sent it
        self.made: Counter[str] = Counter()  # by resource, ever
        self.unsure: list[str] = []  # what the last clean-up could not settle
        self.is_swept = True  # nothing was created since the listings were last searched
        self.unswept_marks: list[str] = []  # of the sittings that have created something since
        self._live: dict[str, dict[Row, None]] = defaultdict(dict)  # by resource, in the order of their making
        self.count = 0  # of the rows that are there
        self._by_key: dict[tuple[str, tuple[str, ...]], list[Row]] = defaultdict(list)
        self._beneath: dict[tuple[str, tuple[str, ...]], list[Row]] = defaultdict(list)
        self._recall()

    def _recall(self) -> None:
        rows: dict[int, Row] = {}
        for record in self.ledger.records(*RECORDS):
            data = record.data
            scope = {name: tuple(key) for name, key in data.get("scope", {}).items()}
            if record.type == "mark":
                self.run_marks[data["mark"]] = self.run_marks.get(data.get("continues", ""), record)
            elif record.type == "intent":
                known = {name: data[name] for name in ("vacant", "census") if name in data}
                self._expect(
                    Intent(record.seq, data["resource"], scope, data["body"], data["marks"], record.at, **known)
                )
            elif record.type == "accounted":
                self.intents.pop(data["intent"], None)
            elif record.type == "object":
                shown = {name: data[name] for name in ("marked", "born") if name in data}
                rows[record.seq] = Row(data["resource"], scope, record=record.seq, doubted=True, **shown)
                self._name(data["resource"], data.get("named_by", ()))
            elif record.type == "removing":
                rows[data["object"]].tried = True
            elif record.type == "removed":
                rows[data["object"]].gone, rows[data["object"]].deleted = True, data.get("deleted", True)
            elif record.type == "stuck":
                rows[data["object"]].stuck = data["why"]
            elif record.type == "damage":
                self.damages.append(Damage(record.seq, data["resource"], data["what"], data["since"], data["broken"]))
            elif record.type == "mended":
                next(each for each in self.damages if each.record == data["damage"]).mended = record.seq
            else:
                self._swept(data["unsure"], any(not row.gone for row in rows.values()))
        for row in rows.values():
            self._keep(row)

    @property
    def live(self) -> list[Row]:
        return [row for row in self.rows if not row.gone]

    def live_of(self, resource: str) -> list[Row]:
        return list(self._live.get(resource, ()))

    @property
    def has_work(self) -> bool:
        """For a clean-up."""
        is_damaged = any(not each.mended for each in self.damages)
        return bool(self.live or self.intents or self.unsure or is_damaged or not self.is_swept)

    def under(self, parent: Row) -> list[Row]:
        named = self._beneath.get((parent.resource, as_text(parent.key)), ())
        return [row for row in named if not row.gone and parent.scope.items() <= row.scope.items()]

    def row_at(self, name: str, scope: Scope) -> Row | None:
        """Our latest row with this key under these ancestors, deleted or not."""
        for row in reversed(self._by_key.get((name, as_text(scope[name])), [])):
            if all(as_text(row.scope.get(other, key)) == as_text(key) for other, key in scope.items()):
                return row
        return None

    def holds(self, name: str, scope: Scope) -> Row | None:
        row = self.row_at(name, scope) if name in scope else None
        return row if row and not row.gone else None

    def _expect(self, intent: Intent) -> None:
        self.intents[intent.record], self.is_swept = intent, False
        self.unswept_marks = list(dict.fromkeys([*self.unswept_marks, *list(self.run_marks)[-1:]]))
        for mark in intent.marks:
            self.carried[mark].append(intent.resource)

    def _name(self, resource: str, marks: Sequence[str]) -> None:
        """A row made as a side effect has the mark of another resource's write."""
        for mark in marks:
            self.carried[mark].append(resource)

    def account(self, intent: Intent) -> None:
        """Everything that this create made is now on record."""
        if self.intents.pop(intent.record, None):
            self.ledger.append("accounted", {"intent": intent.record})

    def _keep(self, row: Row) -> None:
        self.rows.append(row)
        self._by_key[row.resource, as_text(row.key)].append(row)
        self.made[row.resource] += 1
        for name in row.scope.keys() - {row.resource}:
            self._beneath[name, as_text(row.scope[name])].append(row)
        if not row.gone:
            self._live[row.resource][row] = None
            self.count += 1

    def removing(self, row: Row) -> None:
        row.tried = True
        self.ledger.append("removing", {"object": row.record})

    def removed(self, row: Row) -> None:
        if not row.gone:
            row.gone = True
            del self._live[row.resource][row]
            self.count -= 1
            self.ledger.append("removed", {"object": row.record, "deleted": row.deleted})

    def stuck(self, row: Row, why: str) -> None:
        if row.stuck != why:
            row.stuck = why
            self.ledger.append("stuck", {"object": row.record, "why": why})

    def damaged(self, resource: str, what: str, since: int, broken: int = 0) -> Damage:
        data = {"resource": resource, "what": what, "since": since, "broken": broken}
        self.damages.append(Damage(self.ledger.append("damage", data), resource, what, since, broken))
        return self.damages[-1]

    def mended(self, damage: Damage) -> None:
        damage.mended = self.ledger.append("mended", {"damage": damage.record})

    def swept(self, unsure: list[str]) -> None:
        self.ledger.append("swept", {"unsure": unsure})
        self._swept(unsure, bool(self.live))

    def _swept(self, unsure: list[str], has_rows: bool) -> None:
        self.unsure, self.is_swept = unsure, True
        self.unswept_marks = self.unswept_marks if unsure or has_rows else []
