"""English verbs, by what they say of a call. One that is in no set here is doubted wherever the call is its subject."""

from __future__ import annotations

from functools import lru_cache


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Ways to ask for something. "Once it is fetched" and "reading an alert" speak of the call itself.
ASKS = words(
    "read fetch retrieve get view open access download call request return list poll query search look see show "
    "display serve deliver receive reveal visit load invoke hit collect pull pick hand"
)
# What a call does to make its reply, and what is simply true of it.
DESCRIBES = (ASKS - {"open", "collect", "hit", "pick"}) | words(
    "find describe lookup count browse filter inspect check stat paginate obtain preview export estimate calculate "
    "compute ask render print validate peek page walk give tell provide report summarise summarize total resolve grab "
    "locate discover explore enumerate stream watch determine compare quote forecast convert translate identify "
    "examine consult scan produce draw yield answer output contain expose test ping measure simulate suggest price "
    "rank review analyse analyze assess evaluate score tally sum explain state format indicate represent be have do "
    "include exclude omit skip ignore hide sort order group aggregate combine match support accept require need "
    "expect allow let permit limit cap clamp truncate restrict scope respond reply redirect fail succeed throw raise "
    "work behave act default cover reflect lag cache follow mirror differ depend vary mean help offer carry hold keep "
    "come appear exist remain stay belong correspond refer relate point link use take handle honour honor respect "
    "treat interpret parse encode decode express round derive base name know intend design recommend prefer "
    "deprecate document define specify denote select narrow wrap embed nest expand flatten split break bucket mask "
    "redact trim strip normalise normalize compress arrange present wait block refuse reject deny consider assume "
    "guarantee ensure detect distinguish understand learn monitor track trace audit iterate traverse navigate loop "
    "extract gather join average highlight outline detail disclose supply pass populate fill leave put place protect "
    "authenticate authorize authorise throttle index sample echo map tag label annotate situate "
    "suit fit satisfy apply occur happen arrive live sit lie span range go say note want like think try retry "
    "continue repeat prevent avoid tolerate recognise recognize localise localize separate delimit key bound fold "
    "cut shorten pad overlap precede lack miss share reach resemble equal exceed"
)
# Of a reply these describe it. Of the very thing that was asked for they change it: "The message is hidden".
EITHER = words("hide hold block count tell put place tag label take consider treat keep")
# These change something, and are seldom anything but verbs.
ORDERS = words(
    "create add delete remove destroy erase purge wipe flush prune evict expunge clear reset revoke invalidate "
    "regenerate rotate renew consume dequeue enqueue pop drain acknowledge ack redeem allocate assign unassign "
    "reassign increment decrement deduct spend burn send resend notify activate deactivate enable disable approve "
    "cancel terminate kill reboot restart rebuild reindex reload recreate provision initiate execute submit publish "
    "unpublish subscribe unsubscribe unlock overwrite modify alter mutate persist insert append dismiss extend "
    "acquire retire suspend resume reopen restore finalize finalise confirm mint pay prolong shred rewrite wake "
    "enrol enroll withdraw unarchive bump deplete exhaust incur generate save write"
)
# These change something too, and are also the names of things: "Charges made this month".
CHANGES = ORDERS | words(
    "mark set update charge bill debit credit invoice refund transfer lock claim reserve lease archive store record "
    "log flag move email mail text alert trigger start stop launch schedule queue issue advance refresh sync close "
    "complete release register post upload import change edit replace rename toggle switch commit book purchase "
    "expire void end empty zero discard drop touch stamp increase decrease reduce cost meter dispatch fire deploy "
    "install run make build forward ship grant ban disconnect merge capture settle invite reverse"
)
# What a thing does when it is changed: "The link stops working".
BEFALLS = words(
    "become stop cease disappear vanish expire lapse increase decrease rise grow drop advance change move turn flip "
    "switch transition reset leave lose go self-destruct"
)

_IRREGULAR = {word: word for word in words("set reset read put run cut shut split hit")} | dict(
    pair.split(":")
    for pair in words(
        "sent:send resent:resend spent:spend written:write overwritten:overwrite paid:pay made:make built:build "
        "rebuilt:rebuild burnt:burn taken:take seen:see shown:show given:give held:hold kept:keep left:leave "
        "hidden:hide known:know found:find gone:go lost:lose withdrawn:withdraw thrown:throw told:tell drawn:draw "
        "meant:mean broken:break sold:sell frozen:freeze forgotten:forget bought:buy woken:wake torn:tear "
        "struck:strike rung:ring begun:begin undone:undo swept:sweep lent:lend "
    )
)


@lru_cache(maxsize=8192)
def stems(word: str) -> frozenset[str]:
    """Every verb that this word could be a form of."""
    found = {word, _IRREGULAR.get(word, word), *{"is": ["be"], "are": ["be"], "has": ["have"]}.get(word, [])}
    for ending in ("s", "es", "ed", "ing"):
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 1:
            found |= {stem, stem.removesuffix("i") + "y"}
            if ending in ("ed", "ing"):
                found |= {stem + "e", stem[:-1] if stem[-1] == stem[-2] else stem}
    return frozenset(found)


def is_in(word: str, verbs: frozenset[str]) -> bool:
    return not verbs.isdisjoint(stems(word)) or (
        word.startswith(("auto-", "re-", "soft-", "hard-")) and is_in(word.split("-")[1], verbs)
    )


def is_participle(word: str) -> bool:
    return word in _IRREGULAR or (word.endswith("ed") and len(word) > 3)


def is_third_person(word: str) -> bool:
    return len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is", "'s"))
