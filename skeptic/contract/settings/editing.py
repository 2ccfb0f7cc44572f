"""Writing answers into `skeptic.toml`. Its comments and layout stay, and it is replaced only by a valid file."""

from __future__ import annotations

import codecs
import os
import shutil
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from skeptic.contract.load import sources
from skeptic.contract.operations import Contract
from skeptic.contract.settings.file import check_against, load_settings
from skeptic.contract.settings.format import FORMAT
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError

_NEW = f"# Skeptic's settings, with the answers given to `skeptic review`.\nformat = {FORMAT}\n"
_BY_MODEL = "a model's answer"
_RULED = ("kind", "operation", "parameter", "sentence")


@dataclass(frozen=True)
class Edit:
    place: tuple[str, ...]  # one name alone is a list, to which the value is added
    value: Json
    is_tentative: bool = False
    model: str = ""  # the one that gave it
    is_removal: bool = False


def lines(edits: Sequence[Edit]) -> str:
    """As they would stand in a file of their own."""
    return _edited("", edits).strip()


def edit(path: Path, edits: Sequence[Edit], contract: Contract, start: dict[str, Json]) -> None:
    """`start` is what the file begins with, if it has to be made."""
    path, exists = path.resolve(), path.exists()
    if exists:
        load_settings(path)  # a mistake that was there is told as such
    old, raw = (sources.read_file(path), path.read_bytes()) if exists else (_NEW + tomlkit.dumps(start), b"")
    try:
        text = _edited(old.replace("\r\n", "\n").rstrip("\n") + "\n", edits)
        for each in (each for each in edits if not each.is_removal):
            reduce(getitem, each.place, tomllib.loads(text))  # it stands where it was meant to
    except (TOMLKitError, ValueError, KeyError):
        raise InputError(f"{path} has a layout that Skeptic cannot add to. Add this by hand:\n{lines(edits)}") from None
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        encoding = "utf-8-sig" if raw.startswith(codecs.BOM_UTF8) else "utf-8"
        draft.write_text(text, encoding, newline="\r\n" if b"\r\n" in raw else "\n")
        check_against(load_settings(draft), contract)
        if exists:
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _edited(text: str, edits: Sequence[Edit]) -> str:
    for each in edits:
        document = tomlkit.parse(text)
        if each.is_removal:
            _remove(document, each)
        elif each.place == ("ruling",):
            _rule(document, each.value)
        elif len(each.place) == 1:
            _list(document, each.place[0], each.value, is_wanted=True)
        else:
            _list(document, "tentative", ".".join(each.place), is_wanted=each.is_tentative)
            _set(document, each)
        text = tomlkit.dumps(document)
    return text


def _list(document: Any, key: str, value: str, *, is_wanted: bool) -> None:
    if is_wanted and value not in document.setdefault(key, []):
        document[key].append(value)
    elif not is_wanted and value in document.get(key, ()):
        document[key].remove(value)


def _remove(document: Any, edit: Edit) -> None:
    if edit.place == ("ruling",):
        rulings = document.get("ruling", [])
        for index in reversed(range(len(rulings))):
            if all(rulings[index].get(key) == edit.value.get(key) for key in _RULED):
                del rulings[index]
    elif len(edit.place) == 1:
        _list(document, edit.place[0], edit.value, is_wanted=False)
    else:
        _list(document, "tentative", ".".join(edit.place), is_wanted=False)
        _prune(document, edit.place)


def _prune(table: Any, place: tuple[str, ...]) -> None:
    """With the tables that it leaves empty."""
    name, inner = place[0], place[1:]
    if name in table:
        if inner:
            _prune(table[name], inner)
        if not (inner and table[name]):
            del table[name]


def _rule(document: Any, ruling: dict[str, str]) -> None:
    rulings = document.get("ruling", ())
    same = next((each for each in rulings if all(each.get(key) == ruling.get(key) for key in _RULED)), None)
    if same is not None:
        same.pop("model", None)
        same.update(ruling)
    elif "ruling" in document:
        rulings.append(ruling)
    else:
        document["ruling"] = [ruling]


def _set(document: Any, edit: Edit) -> None:
    table, (*tables, key) = document, edit.place
    for name in tables:
        if name not in table:
            is_inline = isinstance(table, tomlkit.items.InlineTable)
            table[name] = tomlkit.inline_table() if is_inline else tomlkit.table(is_super_table=True)
        table = table[name]
    holder = tomlkit.array()  # within an array, a table is written on one line
    holder.append(edit.value)
    item = tomlkit.value(holder.as_string()[1:-1])
    if isinstance(table, tomlkit.items.InlineTable):  # which can hold no comment
        table[key] = item
        return
    old = table.get(key)
    said = old.trivia.comment.removesuffix(_BY_MODEL).strip("#; ") if isinstance(old, tomlkit.items.Item) else ""
    if comment := "; ".join(filter(None, (said, edit.model and _BY_MODEL))):
        item.comment(comment)
    elif isinstance(old, tomlkit.items.Item):
        old.trivia.comment = old.trivia.comment_ws = ""  # or the new value would inherit the model's mark
    table[key] = item
