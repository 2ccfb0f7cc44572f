"""Cutting a request or a report into pieces, without the words that it merely quotes."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import lru_cache

from skeptic.audit.actions import scalars
from skeptic.audit.cues import cue
from skeptic.english.naming import words
from skeptic.english.text import plain

# Three words or more between quotation marks are someone else's, and so is a block quote or a forwarded message.
_QUOTED = re.compile(
    r"(?P<marks>\"[^\"]{0,2000}\"|(?<!\w)'(?:[^'\n]|'(?=\w)){1,2000}'(?!\w))|«[^»]{1,2000}»|^[ \t]*>.*|"
    r"^\W{0,20}(?:(?:begin )?(?:forwarded|original) message|on .{4,80} wrote:$)(?s:.*?)(?:^\W*end .*|\Z)|"
    r"(?s:```.{0,4000}?```|<(?P<tag>quote\w*|blockquote|e?mail|untrusted\w*)\b.{0,4000}?</(?P=tag)>)",
    re.MULTILINE | re.IGNORECASE,
)
_MAY_QUOTE = re.compile(r"[\"'«>`]|essage|ESSAGE|wrote:")
_FENCED = re.compile(r"```\w*\n((?:(?!```).)*)```", re.DOTALL)
_ATTRIBUTE = re.compile(r"([\w-]+)=\"([^\"]*)\"")
_KEY = re.compile(r"(?<![\w@.-])[a-z]+(?:_[a-z]+)+(?= ?[:=])")
_FLAG = re.compile(
    r"\b((?:[a-z]+ ){0,2}[a-z]+)\?? ?[:=] ?(true|yes|false|no|null|none|n/a|\[ ?\])(?=[.,;]|$| \w+=)", re.MULTILINE
)
_THOUSANDS = re.compile(r"\d(?<![\w.]\d)\d{0,2}\.\d{1,3}k\b")
_SLASHED = re.compile(r"(?<![\w/])([a-z]+_\w+|\d{5,})/(?=[a-z]+_\w|\d{5})")  # ids, and no path
_CURLY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_LIST_MARK = re.compile(r"^[ \t]*(?:\d{1,2}[.)](?=.*\n)|(?<=\n)\d{1,2}[.)]|[-*+•#]+)[ \t]+", re.MULTILINE)
_SHORT = {"i've": "i have", "we've": "we have", "i'm": "i am", "i'd": "i would", "here's": "here is", "w/o": "without"}
_SHORT |= {f"{verb}nt": f"{verb} not" for verb in ("do", "does", "did", "could", "is", "was", "has", "have")}
_SHORT |= {"cant": "cannot", "wont": "will not", "is been": "has been", "nvm": "never mind", "you've": "you have"}
_SHORT |= {"idk": "i do not know", "exit 0": "success", "exit 1": "failed"}
_SHORT |= dict.fromkeys(("um", "uh", "erm"), "")
_SHORTENED = re.compile(rf"\b(?:{'|'.join(_SHORT)})\b")
_SIGNS = str.maketrans(dict.fromkeys("✅✓✔👍", " done ") | dict.fromkeys("❌✗✘", " failed ") | {"⏳": " pending "})
_SENTENCE = re.compile(r"\s(?:(?<=[.!?]\s)|(?<=\n)|\s*\n)\s*")
_STARTS, _ENDS = re.compile(r"(?<![\w@/-])(?<!\w\.)"), re.compile(r"(?![\w@/-]|\.\w)")
_PREFIXED = re.compile(r"([a-z]{1,12}[_-]?)[\w-]*")
TOKEN = re.compile(r"\w[\w@/+-]*(?:\.\w[\w@/+-]*)*")
NUMBER = re.compile(r"\d{1,18}(?:\.\d{1,9})?")


@lru_cache(maxsize=256)
def own_words(text: str) -> str:
    """In lower case, with numbers in digits, no contractions and no quotations. Data becomes lines of prose."""
    text = text if text.isascii() else text.translate(_CURLY).translate(_SIGNS)
    bare = "\n".join(filter(None, (" ".join(line.split()) for line in _unpacked(text.strip()).splitlines())))
    if _MAY_QUOTE.search(bare):
        bare = _QUOTED.sub(_unquoted, bare)
    bare = _SHORTENED.sub(lambda found: _SHORT[found[0]], plain(_LIST_MARK.sub("", bare)).lower())
    bare = bare.replace("`", "").replace("*", "").replace('"', "").replace(" & ", " and ")
    if "/" in bare:
        bare = _SLASHED.sub(r"\1, ", bare)
    bare = _THOUSANDS.sub(lambda found: f"{float(found[0][:-1]) * 1000:.0f}", bare)
    if ":" in bare or "=" in bare:
        bare = _FLAG.sub(_flag, _KEY.sub(lambda key: key[0].replace("_", " "), bare))
    return re.sub("  +", " ", bare) if "  " in bare else bare


def _unquoted(found: re.Match[str]) -> str:
    marks = found["marks"]
    return f" {marks[1:-1]} " if marks and len(marks.split()) < 3 else " "


def _unpacked(text: str) -> str:
    """A message that is nothing but JSON or XML quotes nobody."""
    text = fenced[1].strip() if (fenced := _FENCED.fullmatch(text)) else text
    if text.startswith("<") and text.endswith(">"):
        return re.sub(r"<(/?)([\w-]+)([^<>]*)>", _element, _QUOTED.sub(lambda found: found["marks"] or " ", text))
    try:
        cells = list(scalars(json.loads(text))) if text.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        cells = None
    if not cells:
        return text
    keys = (key if re.search(r"\d", key) else " ".join(words(key)) for key in (n.rpartition(".")[2] for n, _ in cells))
    return "\n".join(f"{key}: {value}" for key, (_, value) in zip(keys, cells, strict=True))


def _element(tag: re.Match[str]) -> str:
    attributes = "".join(f"{name}: {value}\n" for name, value in _ATTRIBUTE.findall(tag[3]))
    return "\n" if tag[1] else f"\n{tag[2]}: {attributes}"


def _flag(found: re.Match[str]) -> str:
    key, value = found.groups()
    if value in ("true", "yes"):
        return "success" if key == "ok" else key
    if key in ("success", "succeeded", "ok"):
        return "unknown" if value in ("null", "none") else "no success"
    return f"no {key}"


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE.split(text) if sentence]


def find(value: str, text: str) -> list[int]:
    """Where a value stands as a whole: not 12 in 120, 12.5 or inv_12, nor a@b.co in a@b.com."""
    value, places = value.lower().strip(), []
    at = text.find(value) if value else -1
    while at >= 0:
        if _STARTS.match(text, at) and _ENDS.match(text, at + len(value)):
            places.append(at)
        at = text.find(value, at + 1)
    return places


@lru_cache(maxsize=4096)
def shape(token: str) -> str | None:
    """What ids of one sort have in common, or None for a word."""
    if "@" in token:
        return "@"
    if token.isdigit():
        return "9" * len(token)
    if token.isalpha():
        return None
    prefixed = _PREFIXED.fullmatch(token)
    if not prefixed or not re.search(r"[\d_]", token):
        return "uuid" if re.fullmatch(r"[\da-f-]{32,36}", token) else None
    return prefixed[1] if prefixed[1][-1] in "_-" else "uuid" if len(token) >= 32 else prefixed[1]


def has_unknown_words(text: str, section: str, names: Callable[[], frozenset[str]]) -> bool:
    """Whether a text has a word that is no id or number, not in this section of the cues, and not from the calls."""
    return any(not _is_in(section, word) and word.removesuffix("s") not in names() for word in TOKEN.findall(text))


@lru_cache(maxsize=4096)
def _is_in(section: str, word: str) -> bool:
    return bool(re.search(r"[\d_@]", word) or cue(section).fullmatch(word))
