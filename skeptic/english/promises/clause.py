"""What a prose rule is shown: one clause, and what the whole description is about."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.english.text import time_unit

Where = Literal["parameter", "operation", "field"]
Claims = Iterator[tuple[str, Json]]

# There are more rules than `re` keeps compiled.
rule: Callable[[str], re.Pattern[str]] = cache(re.compile)

_NEGATION = r"\b(not|never|no|nor|neither|cannot|nothing|none|without|rather than|instead of|unlike|non)\b"
_UNITS = "milliseconds|microseconds|seconds|minutes|hours|days|cents|pence|bytes|grams|kilograms|met(?:re|er)s"
_SIZE_NAME = (
    r"(page |result |row |batch )?(limit|size|count|length)|(\w+ )?per ?page|top|first|last|take|n|num|rows|max|"
    r"pagesize|pagelen|(max|num|number)( of)? (results?|items|rows|records|count|entries|hits|page size)"
)


@dataclass(frozen=True)
class Topic:
    where: Where
    name: str
    text: str  # all of it, plain and in lower case

    @cached_property
    def words(self) -> list[str]:
        return list(naming.words(self.name.rpartition(".")[2]))

    @cached_property
    def stems(self) -> set[str]:
        return {word.removesuffix("s") for word in self.words}

    def named(self, pattern: str) -> bool:
        return bool(rule(rf"\b(?:{pattern})\b").search(" ".join(self.words)))

    @cached_property
    def is_page_size(self) -> bool:
        said = rule(r"^[^.]{0,40}\b(page size|per page|(number of|how many) [\w ]{1,30} (to return|returned))")
        return self.where != "operation" and bool(
            rule(_SIZE_NAME).fullmatch(" ".join(self.words)) or (said.search(self.text) and not self.is_handle)
        )

    @cached_property
    def is_handle(self) -> bool:
        """Whether it names or points at something, so that no number in its description bounds it."""
        return bool(self.words) and self.words[-1] in ("id", "cursor", "token", "key", "uuid", "sid", "url", "marker")

    @cached_property
    def is_count(self) -> bool:
        said = rule(r"^[^.]{0,20}\b(number of|how many|how long|how far)\b|\b(integer|whole number)\b")
        return (
            self.is_page_size
            or self.named("months$|years$|count|num|quantity|qty|max|min")
            or bool(said.search(self.text))
        )

    @cached_property
    def is_list(self) -> bool:
        plural = bool(self.words) and self.words[-1].endswith("s") and not self.words[-1].endswith(("ss", "us"))
        said = rule(r"\b(list|array|comma.separated|separated by commas|comma.delimited|repeat(ed|able)?)\b").search(
            self.text
        )
        return not self.is_count and not self.unit and not self.named("months|years") and (plural or bool(said))

    @cached_property
    def stated_unit(self) -> str | None:
        said = rule(
            rf"(?<!expires )\bin (?:whole |integer |unix |epoch )?({_UNITS}|ms)\b|\(({_UNITS}|ms)\)"
            rf"|(?:^|number of |how many |unix |epoch )({_UNITS})\b|(?<!\d )\b({_UNITS}) since\b"
        )
        found = {"milliseconds" if unit == "ms" else unit for each in said.findall(self.text) for unit in each if unit}
        return found.pop() if len(found) == 1 else None

    @cached_property
    def unit(self) -> str | None:
        """In the singular, from the text or else the name."""
        if self.stated_unit:
            return self.stated_unit.removesuffix("s")
        return next((unit for word in self.words[::-1] if word != "min" and (unit := time_unit(word))), None)


@dataclass(frozen=True)
class Clause:
    topic: Topic
    cased: str
    text: str  # in lower case, letter for letter
    sentence: str  # in lower case

    def find(self, pattern: str) -> re.Match[str] | None:
        return rule(pattern).search(self.text)

    def affirms(self, pattern: str) -> re.Match[str] | None:
        """The first match that is not denied or doubted just before."""
        matches = rule(pattern).finditer(self.text)
        return next((match for match in matches if not self.denied(match) and not self.doubted(match)), None)

    def lead(self, match: re.Match[str]) -> str:
        """The words between the start of the phrase and the match."""
        return str(rule(r"[,:(]| - |\b(?:and|but|so|because)\b").split(self.text[: match.start()])[-1])

    def denied(self, match: re.Match[str]) -> bool:
        near = " ".join(self.lead(match).split()[-7:])
        # "Fields that you do not send" denies nothing about what becomes of them.
        near = rule(r"\b(do|does|did|are|is) not (send|mention|include|pass|provide|specify|supply|say)\b").sub(
            "", near
        )
        return bool(rule(_NEGATION).search(near))

    def doubted(self, match: re.Match[str]) -> bool:
        return bool(rule(r"\b(may|might|could|should|whether|if|sometimes|often)\b").search(self.lead(match)))


Rule = Callable[[Clause], Claims]


def cued(cue: str) -> Callable[[Rule], Rule]:
    """Skips a rule for a clause without the cue. Most clauses promise nothing, and a cue is quick to look for."""
    return lambda full: lambda clause: full(clause) if rule(cue).search(clause.text) else iter(())
