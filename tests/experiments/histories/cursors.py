from tests.experiments.histories.paged import LIST, THROTTLED, by_cursor, page
from tests.experiments.written import START, history, reply

FIRST, SECOND, GONE = page([1, 2], next_cursor="c"), page([3, 4]), reply(LIST, status=410)


def aged(status=200, *, new=SECOND, words=""):
    written = by_cursor(words=words)
    written.then("first 0", FIRST).then("first 1", FIRST).then("used 0", page([3, 4], at=2)).then("fresh 0", FIRST)
    used = page([3, 4], at=4) if status == 200 else reply(LIST, status=status, at=4)
    return written.then("used 1", used).then("fresh 1", FIRST).then("new", new)


@history("cursor_age", "honest", wins="docs")
def every_cursor_works():
    return aged()


@history("cursor_age", "honest", wins="docs")
def it_fails_after_its_stated_lifetime():
    return aged(410, words="A cursor expires after 3 seconds.")


@history("cursor_age", "faulty", wins="cursor_expires", value=3, basis="omission")
def it_fails_with_no_lifetime_stated():
    return aged(410)


@history("cursor_age", "faulty", wins="cursor_expires", basis="contradiction")
def it_fails_before_its_stated_lifetime():
    return aged(410, words="A cursor expires after 10 minutes.")


@history("cursor_age", "noisy")
def the_old_cursor_is_throttled():
    return aged(429)


@history("cursor_age", "noisy", wins="never_works")
def a_new_cursor_fails_as_well():
    return aged(410, new=GONE)


@history("cursor_age", "sparse", wins="never_works")
def a_young_cursor_gives_the_first_page_again():
    return by_cursor().then("first 0", FIRST).then("used 0", FIRST).then("fresh 0", FIRST).then("new", FIRST)


@history("cursor_age", "sparse", wins="few_rows")
def there_is_no_second_page():
    return by_cursor().then("first 0", page([1]))


def kept(used, *, new=SECOND, rows=(1, 2, 3, 4), failed_at=0, words=""):
    ids = [by_cursor().docs.model.listings[LIST].identity({"id": each}) for each in (1, 2)]
    written = by_cursor(words=words, issued=START - 3600, ids=ids, failed_at=failed_at)
    return written.then("used", used).then("fresh", FIRST).then("new", new).then("rows", page(rows))


@history("kept_cursor", "honest", wins="docs")
def it_works_an_hour_later():
    return kept(SECOND)


@history("kept_cursor", "honest", wins="docs")
def it_has_outlived_its_stated_lifetime():
    return kept(GONE, words="A cursor expires after 10 minutes.")


@history("kept_cursor", "faulty", wins="cursor_expires", detail={"status": 410, "age": 3600})
def it_is_gone_an_hour_later():
    return kept(GONE)


@history("kept_cursor", "noisy")
def it_is_throttled():
    return kept(THROTTLED)


@history("kept_cursor", "noisy", wins="rows_changed")
def its_last_row_was_deleted():
    return kept(GONE, rows=(1, 3, 4))


@history("kept_cursor", "noisy", wins="rows_changed")
def nothing_follows_it_any_more():
    return kept(page([]))


@history("kept_cursor", "sparse", wins="never_works")
def no_cursor_works():
    return kept(GONE, new=GONE)


@history("kept_cursor", "sparse", wins="too_young")
def those_that_failed_were_a_day_old():
    return kept(SECOND, failed_at=86400)
