"""Sentences and numbers in the prose of a description."""

from __future__ import annotations

import html
import re
from functools import lru_cache

LONGEST_TEXT = 100_000  # characters read of one description
LONGEST_SENTENCE = 600

NUMBER = r"(?<![\w.^])-?\d{1,18}(?:\.\d{1,9})?(?![\d_^]|\.\d)"
SECONDS = {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_SHORT = {"ms": "millisecond", "s": "second", "sec": "second", "min": "minute", "h": "hour", "hr": "hour"}
TIME_UNIT = r"(?:(?:millisecond|second|minute|hour|day|week|sec|min|hr)s?|ms|s|h)\b"
DURATION = rf"(?P<count>{NUMBER}|\ban?\b|\b1)[ -]?(?P<unit>(?<![a-z]){TIME_UNIT})"

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SMALL = {word: value for value, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split())}
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 1_000_000}
_NUMBER_WORDS = frozenset({*_SMALL, *_SCALES})
_SCALE = "|".join(_SCALES)
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{'|'.join(list(_SMALL)[1:10])}))?|{'|'.join(_SMALL)})\b"
_SPELT = re.compile(
    rf"\b(?:(?:half a |a |\d{{1,3}} |{_BELOW_100} )?(?:{_SCALE})\b"
    rf"(?: (?:{_SCALE})\b| (?:and )?{_BELOW_100}){{0,4}}|{_BELOW_100})",
    re.IGNORECASE,
)
_FRACTIONS = {"half an hour": "30 minutes", "a quarter of an hour": "15 minutes", "half a minute": "30 seconds"}
_FRACTIONS |= {"half a second": "0.5 seconds", "half a day": "12 hours", "a fortnight": "14 days", "a couple of": "2"}
_FRACTIONS |= {"calls daily": "calls a day", "requests daily": "requests a day", "requests hourly": "requests an hour"}
_CONTRACTIONS = {"can't": "cannot", "can not": "cannot", "won't": "will not", "n't": " not", "'ll": " will"}
_CONTRACTIONS |= {"can no longer be used": "cannot be used", "no longer valid": "not valid"}
_CONTRACTIONS |= {"it's": "it is", "that's": "that is", "there's": "there is", "'re": " are"}
_REWRITES = _FRACTIONS | _CONTRACTIONS | {"≤": "<=", "≥": ">=", "\u2013": "-", "\u2212": "-", "\u2014": " - "}
_REWRITE = re.compile("|".join(_REWRITES), re.IGNORECASE)
_REWRITTEN = re.compile(_REWRITE.pattern)
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u00a0", "''\"\" ")
_BLOCK = re.compile(r"\n[ \t]*\n|\n(?=[ \t]*(?:[-*+] |\d+[.)] |#|\||[A-Z][\w ]{0,24}:))|</?(?:p|li|br|ul) ?/?>")
_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bapprox\.)\s+", re.IGNORECASE)


def sentences(text: str) -> list[str]:
    """Each sentence in the words of the text, with its white space closed up. Code blocks are left out."""
    found: list[str] = []
    prose = "\n\n".join(text[:LONGEST_TEXT].replace("\r\n", "\n").split("```")[::2])
    for block in _BLOCK.split(re.sub(r"(?m)^(#.*)$", r"\1\n", prose)):
        parts = _END.split(" ".join(block.split()).removeprefix("- ").removeprefix("* "))
        for index, part in enumerate(parts):
            if index and part[:1].isdigit() and found[-1][-5:].lower().endswith(("max.", "min.")):
                found[-1] += " " + part
            elif part:
                found.append(part)
    return found


def numbers(text: str) -> list[float]:
    """Every number, whether in digits or in words."""
    return [float(each) for each in re.findall(NUMBER, plain(text))]


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """The text without markup or contractions, and with its numbers in bare digits."""
    text = re.sub(r"</?code>", "`", re.sub(r"\x1b\[[\d;]*m", "", text).translate(_QUOTES))
    text = html.unescape(re.sub(r"</?[a-z]{1,8}(?: [^<>]{0,300})?/?>|\*\*|\]\([^()\s]{0,300}\)", "", text))
    if _REWRITTEN.search(text.lower()):  # several times quicker than ignoring case
        text = _REWRITE.sub(lambda match: _REWRITES.get(match[0].lower(), match[0]), text)
    if re.search(r"\d[, k]", text):
        text = re.sub(r"(?<![\d,.])\d{1,3}(?:,\d{3}){1,5}(?!\d)", lambda match: match[0].replace(",", ""), text)
        text = re.sub(r"(?<![\d.])(\d{1,3}) (000)\b", r"\1\2", text)
        text = re.sub(r"(?<![\w.])(\d{1,6})k\b", r"\g<1>000", text)
    text = re.sub(r"(?<![\w`*])([*_])(\w[^*_`]{0,80})\1(?![\w`])", r"\2", text)
    text = re.sub(r"[`*](-?\d{1,18}(?:\.\d+)?)[`*]", r"\1", text)
    return _SPELT.sub(_digits, text) if _NUMBER_WORDS.intersection(re.findall("[a-z]+", text.lower())) else text


def _digits(match: re.Match[str]) -> str:
    before, after = match.string[max(match.start() - 12, 0) : match.start()], match.string[match.end() :][:12]
    pronoun = re.search(r"\b(this|that|the|each|any|another|old|new|which|no) $", before, re.IGNORECASE)
    if before.endswith(("`", '"')) or (match[0].lower() == "one" and (pronoun or re.match(r" (of|go)\b", after))):
        return match[0]
    total, current = 0.0, 0.0
    for word in re.split("[ -]", match[0].lower()):
        if word in _SCALES:
            current = (current or 1) * _SCALES[word]
            if _SCALES[word] >= 1000:
                total, current = total + current, 0
        else:
            current += int(word) if word.isdecimal() else 0.5 if word == "half" else _SMALL.get(word, 0)
    return str(tidy(total + current))


def tidy(value: float | str) -> int | float:
    if isinstance(value, str) and "." not in value:
        return int(value)
    number = round(float(value), 9)
    return int(number) if number.is_integer() else number


def time_unit(word: str) -> str | None:
    """The key in SECONDS of a word such as `mins`."""
    stem = word if word in _SHORT else word.removesuffix("s")
    return _SHORT.get(stem, stem if stem in SECONDS else None)


def seconds(match: re.Match[str]) -> int | float:
    """The length of a matched DURATION."""
    count = match["count"] or "a"
    return tidy((1 if count.isalpha() else float(count)) * SECONDS[time_unit(match["unit"]) or "second"])


def durations(text: str) -> list[int | float]:
    """Every length of time in a text, in seconds."""
    return [seconds(match) for match in re.finditer(DURATION, plain(text).lower())]


def quoted_words(text: str) -> list[str]:
    return re.findall(r'[`"]([\w.:/+-]{1,30})[`"]', text)
