"""Whether a sentence is in a language other than English, which no rule here can read."""

from __future__ import annotations

import re

_ENGLISH_WORDS = (
    "the of and to is are be it its this that these for with from by on at as or not if when you your we our can will "
    "may must has have was were which what who how all any each only than then there they an into per"
)
_OTHER_WORDS = (
    # German, Dutch and the Nordic languages
    "der die das und ist sind wird werden nicht ein eine einer mit von auf nach nur bei für zu den dem im oder wenn "
    "het een wordt worden niet van voor zijn bij naar och att är inte på som og ikke til av blir bliver "
    # the Romance languages
    "le la les des du est sont pas une et dans pour sur aux ne que qui el los las es se por para una con del al "
    "il lo gli di che sono viene della os da dos não são em uma um de en si "
    # Polish, Czech, Finnish, Turkish and Indonesian
    "jest nie się na że jsou je ja ei ovat ve bir için bu yang dan akan tidak untuk dengan"
)
_ENGLISH, _OTHER = frozenset(_ENGLISH_WORDS.split()), frozenset(_OTHER_WORDS.split())
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|(?<!\w)'[^']*'|\S*[/_@\d]\S*")
_ENGLISH_SHAPE = re.compile(r"^(wh|th)|(ed|ing|ly|tions?|ness|ght|ould|ous|ful|ck|ay|ow)$")
_OTHER_SHAPE = re.compile(r"[^a-z]|aa|ii|uu|ij|cz|sz|kk|[a-z]{3}(ungen|ung|[aio]|[ao]s|ar|em|kan)$")


def is_foreign(sentence: str) -> bool:
    text = _QUOTED.sub(" ", sentence)
    letters = [each for each in text if each.isalpha()]
    if (
        len(letters) > 3
        and sum(each > "\u036f" and not "\u1e00" <= each <= "\u1eff" for each in letters) > len(letters) / 3
    ):
        return True
    found = re.findall(r"[^\W\d_]+", text)
    # A capital inside a sentence marks a name, which may be from anywhere.
    plain = [each.lower() for place, each in enumerate(found) if not place or each.islower()]
    english = sum(2 * (each in _ENGLISH) or bool(_ENGLISH_SHAPE.search(each)) for each in plain)
    english += "in" in plain  # other languages have it too, so it only breaks a tie: "Amount in euros"
    other = sum(2 * (each in _OTHER) or bool(_OTHER_SHAPE.search(each)) for each in plain)
    return len(found) > 2 and other > max(english, 1 if len(plain) > 3 else 0)
