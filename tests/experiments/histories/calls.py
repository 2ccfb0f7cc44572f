"""What the histories of calls share: small descriptions, and the histories that several experiments have alike."""

from skeptic.contract.docs import Docs
from skeptic.contract.load.tools import from_tools
from skeptic.contract.settings.file import Settings
from tests.experiments.written import TEXT, history, reply

LIST, CREATE = "GET /items", "POST /items"
READ, UPDATE = "GET /items/{id}", "PATCH /items/{id}"
ROW, FAILURE = {"id": 1, "name": "a"}, {"error": "no good"}


def told(experiment, sort, wins, name, start, *calls, **expected):
    """A history in a line. `start` makes the `Written`, and a call is its label, its status and perhaps its body.

    The calls are of the check's own operation, unless an exchange stands in place of the status.
    """

    def write():
        written = start()
        for label, answer, *body in calls:
            is_status = isinstance(answer, int)
            written.then(label, reply(written.operation, *body, status=answer) if is_status else answer)
        return written

    write.__name__ = name.replace(" ", "_")
    history(experiment, sort, wins=wins, **expected)(write)


def tool(name, *, is_read=True, **takes):
    schema = {"type": "object", "properties": takes, "required": list(takes)}
    return {"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": is_read}}


def tools(*more):
    notes = [tool("create_note", is_read=False, title=TEXT), tool("get_note", id=TEXT)]
    notes.append(tool("delete_note", is_read=False, id=TEXT))
    return Docs(from_tools({"tools": [*notes, *more], "serverInfo": {"name": "Notes"}}), Settings())
