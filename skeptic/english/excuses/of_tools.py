"""Topics on arguments that clash, and on a create under a name that is in use."""

from skeptic.english.excuses.topic import Topic

APART = Topic(
    "field",
    odd=r"either|exclusive|instead|only (1|one)|at most (1|one)|incompatible|conflicts?|overrid|ignored",
    sound=r"together|both|combin|same time|at once",
    about=r"or\b",
)
NAME_IN_USE = Topic(
    "operation",
    odd=r"already|duplicate|exist(s|ing)\b|skip|ignor|overwrit|replac|upsert|same name|merg",
    about=r"already|duplicate|exist|same name|in use|taken",
    scope=r"duplicate|same name|already",
)
