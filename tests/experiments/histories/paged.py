"""Listings for the histories of pages, counts, cursors, order and defaults."""

from tests.experiments.written import NUMBER, TEXT, Written, docs_of, items, reply

LIST = "GET /items"
OFFSETS = {"limit": NUMBER, "offset": NUMBER}
THROTTLED = reply(LIST, status=429)


def page(rows, query=None, *, at=None, **members):
    """A number stands for the row with that id."""
    data = [{"id": row} if isinstance(row, int) else row for row in rows]
    return reply(LIST, {"data": data, **members}, query=query, at=at)


def by_cursor(asked=None, words="", **notes):
    asked = {"limit": NUMBER, "cursor": TEXT | {"description": words}, **(asked or {})}
    return Written(docs_of(items({"colour": TEXT}, asked, page={"next_cursor": TEXT})), LIST, "cursor", notes=notes)
