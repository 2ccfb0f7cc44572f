"""Docs that are not OpenAPI: promises from Markdown or text pages. A line of doubtful subject promises nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skeptic.contract.load.sources import read_file
from skeptic.contract.operations import Contract, Operation, Promise
from skeptic.contract.promises import about_input, about_operation, in_general, inputs
from skeptic.core.errors import InputError
from skeptic.english.promises import prose

LONGEST_PAGE = 2_000_000  # characters

_MENTION = re.compile(
    r"\b(GET|POST|PUT|PATCH|DELETE|HEAD)[`*]{0,2} {1,3}[`*]{0,2}(?:https?://[^/\s]{1,200})?(/[^\s`*?|)\]]*)"
)
_PLACEHOLDER = re.compile(r"\{[^{}/]*\}|<[^<>/]*>|(?<=/):\w+")
_WHOLE_API = re.compile(
    r"(?i)\b(overview|introduction|conventions?|general|basics|rate.?limit\w*|limits|throttling|pagination|paging|"
    r"idempoten\w+|consistency|errors|authentication|getting started)\b"
)
_OF_REPLY = re.compile(r"(?i)^\W*(responses?|returns?|results?|output|reply|examples?)\b")
_ENTRY = re.compile(
    r"(?:[-*+] +)?(?:\*\*|`){0,2}([\w.\[\]-]+)(?:\*\*|`){0,2} ?(\([^()]*\))? ?(?:[:\u2013\u2014]|- )(.*)", re.S
)
_COLUMNS = {"default": "Default: {}.", "max": "Maximum: {}.", "maximum": "Maximum: {}.", "range": "Range: {}."}
_COLUMNS |= {"min": "Minimum: {}.", "minimum": "Minimum: {}.", "max length": "Maximum length: {}."}


@dataclass(frozen=True)
class _Block:
    line: int
    text: str
    kind: str  # "heading", "code", "row" or "text"
    level: int = 0


@dataclass(frozen=True)
class _Subject:
    """What the lines under a heading are about. With no operations and not `whole`, that is unknown."""

    level: int = 0
    operations: tuple[str, ...] = ()
    whole: bool = False
    name: str | None = None  # a parameter that has a heading of its own
    reply: bool = False


def add_pages(contract: Contract, files: Sequence[Path]) -> None:
    for file in files:
        text = read_file(file)
        if not text.strip() or re.match(r"\s*(<!doctype html|<html|%PDF)", text, re.IGNORECASE):
            raise InputError(f"{file} is empty, HTML or PDF. Give --docs a page saved as Markdown or plain text.")
        if len(text) > LONGEST_PAGE:
            raise InputError(
                f"{file} is longer than the limit of {LONGEST_PAGE:,} characters. Give the parts that matter."
            )
        name = file.name if contract.pages.get(file.name, text) == text else str(file)
        if name in contract.pages:
            continue
        contract.pages[name] = text
        found = list(_promises(contract, name, text))
        contract.extra_promises += _undisputed(found)
        if not found:
            contract.warnings.append(f"No promise was read in {name}. Put a line such as `GET /items` in each section.")


def page_text(contract: Contract, operation_key: str) -> str:
    """The parts of the pages that speak of the operation, or of the whole API."""
    return "\n\n".join(
        block.text
        for text in contract.pages.values()
        for block, subject in _tied(contract, text)
        if subject.whole or operation_key in subject.operations
    )


def page_parts(contract: Contract) -> Iterator[tuple[str, str, str, tuple[str, ...]]]:
    """Each block of prose with its source, its heading and its operations, which are none for the whole API."""
    for name, text in contract.pages.items():
        heading = ""
        for block, subject in _tied(contract, text):
            if block.kind == "heading":
                heading = block.text
            elif block.kind != "code" and (subject.whole or subject.operations):
                yield block.text, f"{name}:{block.line}", heading, subject.operations


def _undisputed(promises: list[Promise]) -> list[Promise]:
    groups: dict[tuple[str, str | None, str], list[Promise]] = {}
    for promise in promises:
        groups.setdefault((promise.operation, promise.parameter, promise.type), []).append(promise)
    return [first for first, *others in groups.values() if all(other.value == first.value for other in others)]


def _promises(contract: Contract, file: str, text: str) -> Iterator[Promise]:
    header: list[str] = []
    for block, subject in _tied(contract, text):
        source = f"{file}:{block.line}"
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", block.text.strip().strip("|"))]
        if block.kind != "row":
            header = []
        elif not header:
            header = [cell.lower().strip("*` ") for cell in cells]
            continue
        if subject.whole and block.kind == "text":
            yield from (each for sentence in prose.sentences(block.text) for each in in_general(sentence, source))
        elif len(subject.operations) == 1 and block.kind in ("row", "text"):
            operation = contract.operations[subject.operations[0]]
            if block.kind == "text":
                yield from _from_text(operation, subject, block.text, source)
            elif not subject.reply and (name := cells[0].strip("*` ")) in inputs(operation):
                stated = about_input(operation, name, _row_as_prose(header, cells), source)
                yield from (replace(each, quote=block.text.strip()) for each in stated)


def _from_text(operation: Operation, subject: _Subject, text: str, source: str) -> list[Promise]:
    entry = _ENTRY.fullmatch(text.strip())
    if entry and entry[1] in inputs(operation):
        return [] if subject.reply else about_input(operation, entry[1], f"{entry[2] or ''}\n\n{entry[3]}", source)
    if entry and "`" in text[: text.index(entry[1])]:
        return []  # of something that the description does not have
    if subject.name:
        return about_input(operation, subject.name, text, source)
    return list(about_operation(operation, text, source))


def _row_as_prose(header: list[str], cells: list[str]) -> str:
    parts = []
    for column, cell in list(zip(header, cells, strict=False))[1:]:
        if column in _COLUMNS and re.search(r"\w", cell) and cell.lower() not in ("n/a", "required"):
            parts.append(_COLUMNS[column].format(cell))
        elif re.search("descr|note|meaning|detail|constraint|comment|purpose|what", column):
            parts.append(cell)
    return "\n\n".join(parts)


def _tied(contract: Contract, text: str) -> Iterator[tuple[_Block, _Subject]]:
    index = _Index(contract)
    stack = [_Subject(whole=True)]
    blocks = list(_blocks(text))
    for position, block in enumerate(blocks):
        mentioned = index.mentioned(block.text)
        if block.kind == "heading":
            while stack[-1].level >= block.level:
                stack.pop()
            stack.append(_under(block, stack[-1], mentioned, index, title=position == 0))
        elif mentioned is not None and _MENTION.match(block.text.lstrip("`*>~ \n").removeprefix("http\n")):
            # A line that starts with the operation opens its section; in an example it only illustrates one.
            if not (block.kind == "code" and stack[-1].operations):
                stack[-1] = _Subject(stack[-1].level, mentioned)
        elif mentioned is not None and block.kind != "code":
            own = stack[-1].operations
            yield block, _Subject(operations=tuple(dict.fromkeys(own + mentioned)) if mentioned else ())
            continue
        elif block.kind == "text" and len(block.text) < 40 and re.search(r"(:|\*\*)$", block.text.strip()):
            stack[-1] = replace(stack[-1], reply=bool(_OF_REPLY.match(block.text)))
        yield block, stack[-1]


def _under(
    heading: _Block, outer: _Subject, mentioned: tuple[str, ...] | None, index: _Index, *, title: bool
) -> _Subject:
    words = heading.text.strip("#`* \t")
    if mentioned is None and words.lower() in index.titles:
        mentioned = tuple(index.titles[words.lower()])
    if mentioned is not None:
        return _Subject(heading.level, mentioned)
    if len(outer.operations) == 1:
        named = words in inputs(index.contract.operations[outer.operations[0]])
        if not named and "`" in heading.text:
            return _Subject(heading.level)
        reply = outer.reply or bool(_OF_REPLY.match(words))
        return _Subject(heading.level, outer.operations, name=words if named and not reply else None, reply=reply)
    of_api = title and ("api" in words.lower().split()[:1] or index.contract.title.lower() in words.lower())
    general = bool(_WHOLE_API.search(words)) and (outer.whole or outer.level <= 1) and not outer.operations
    return _Subject(heading.level, whole=of_api or general)


class _Index:
    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self.paths: dict[tuple[str, str], list[str]] = {}
        self.titles: dict[str, list[str]] = {}
        for key, operation in contract.operations.items():
            self.paths.setdefault((operation.method, _shape(operation.path)), []).append(key)
            for title in {key.lower(), operation.name.lower(), operation.summary.lower().rstrip(".")} - {""}:
                self.titles.setdefault(title, []).append(key)

    def mentioned(self, text: str) -> tuple[str, ...] | None:
        """The operations that the text names: None if it names none, and empty if one is not in the description."""
        keys: list[str] = []
        for method, path in _MENTION.findall(text):
            shape = _shape(path.rstrip(".,;:"))
            found = self.paths.get((method, shape)) or self.paths.get(
                (method, re.sub(r"^(/api)?(/v[\d.]+)?", "", shape))
            )
            if not found:
                return ()
            keys += found
        return tuple(dict.fromkeys(keys)) or None


def _shape(path: str) -> str:
    return _PLACEHOLDER.sub("{}", path).rstrip("/")


def _blocks(text: str) -> Iterator[_Block]:
    lines = text.split("\n")
    at = 0
    while at < len(lines):
        line, start = lines[at], at
        at += 1
        if not line.strip() or re.fullmatch(r"[-|:=* \t]+", line):
            continue
        if line.lstrip().startswith(("```", "~~~")):
            while at < len(lines) and not lines[at].lstrip().startswith(line.lstrip()[:3]):
                at += 1
            at += 1
            yield _Block(start + 1, "\n".join(lines[start:at]), "code")
        elif hashes := re.match(r"(#{1,6}) ", line):
            yield _Block(start + 1, line, "heading", len(hashes[1]))
        elif at < len(lines) and re.fullmatch(r"={3,}|-{3,}", lines[at].strip()):
            yield _Block(start + 1, line, "heading", 1 if "=" in lines[at] else 2)
        elif _is_row(line):
            yield _Block(start + 1, line, "row")
        else:
            while at < len(lines) and _continues(lines[at]) and not _MENTION.fullmatch(line.strip("`* ")):
                at += 1
            yield _Block(start + 1, "\n".join(lines[start:at]), "text")


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|") or line.count(" | ") >= 2


def _continues(line: str) -> bool:
    opens = re.match(r"\s*([-*+] |\d+\. |#{1,6} |```|~~~|`?[\w.]+`?( \([^()]*\))?(:| -) )", line)
    return bool(line.strip()) and not (opens or _is_row(line) or _MENTION.match(line))
