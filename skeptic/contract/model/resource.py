"""One thing that an API keeps, and the operations that act on it."""

from __future__ import annotations

from dataclasses import dataclass, field

from skeptic.core.listing import Listing

# What only experiments find out about a resource, or use. The rest is guessed from the docs, and a user can correct it.
LEARNT = frozenset(
    {"places", "unshown", "in_words", "whole", "nothing", "branch", "surprises", "receipt", "ending", "edits"}
)


@dataclass
class Resource:
    name: str
    create: str | None = None
    read: str | None = None
    updates: list[str] = field(default_factory=list)
    delete: str | None = None
    lists: list[str] = field(default_factory=list)
    batches: dict[str, str] = field(default_factory=dict)  # operation: the field that holds its entries
    # The fields of a row that fill the last parameters of its own path, in order.
    key: list[str] = field(default_factory=list)
    envelope: str = ""  # where the row is in a reply about one row
    wrapper: str = ""  # where the row is in a request
    parents: list[str] = field(default_factory=list)  # resources in the path of the create, outermost first
    references: dict[str, str] = field(default_factory=dict)  # body field: the resource whose id it takes
    places: dict[str, str] = field(default_factory=dict)  # field: where in a row it came back, if not under its name
    unshown: list[str] = field(default_factory=list)  # fields of the create whose marks came back in no place
    in_words: list[str] = field(default_factory=list)  # fields whose marks came back in a read that is prose
    whole: str = ""  # the field whose value was seen to be the whole reply of a read
    nothing: str | None = None  # the success with which a read answered for a free name, its marks blanked
    receipt: list[str] = field(default_factory=list)  # where the 202 of a create was seen to have the key
    ending: str = ""  # what a name of our choice must end in, such as ".md"
    edits: list[str] = field(default_factory=list)  # tools that change a row in other terms than its fields
    branch: int = 0  # which of the alternative bodies of its create is sent
    # Fields of a create that were refused as the docs have them: "missing", "unknown", "value" or "reference".
    surprises: dict[str, str] = field(default_factory=dict)

    @property
    def operations(self) -> list[str]:
        single = [key for key in (self.create, self.read, self.delete) if key]
        return list(dict.fromkeys([*single, *self.updates, *self.lists, *self.batches, *self.edits]))


@dataclass
class Model:
    """The resource model: guessed from the description, then corrected by what replies show."""

    resources: dict[str, Resource] = field(default_factory=dict)
    listings: dict[str, Listing] = field(default_factory=dict)  # by operation
    # For each operation and path parameter: the resource that it names, and which part of that one's key it is.
    bindings: dict[str, dict[str, tuple[str, int]]] = field(default_factory=dict)

    def resource_of(self, operation: str) -> Resource | None:
        return next((each for each in self.resources.values() if operation in each.operations), None)
