from skeptic.contract.docs import Docs
from skeptic.contract.load.tools import from_tools
from skeptic.contract.settings.file import Settings
from tests.experiments.written import TEXT, Written, history, reply


def tool(name, *arguments):
    takes = {"type": "object", "properties": dict.fromkeys(arguments, TEXT), "required": list(arguments)}
    return {"name": name, "inputSchema": takes}


def stored(read, control="skpaaaaaaccc", write=200):
    docs = Docs(from_tools({"tools": [tool("put", "slot", "text"), tool("get", "slot")]}), Settings(reads=("get",)))
    written = Written(docs, "put", "text").then("vacancy", reply("get", "Slot skpaaaaaabbb not found"))
    written.then("write", reply("put", "Done", write)).then("read", reply("get", read))
    return written.then("control", reply("get", control))


@history("stored_value", "faulty", wins="write_ignored")
def an_empty_text_reads_as_none():
    return stored("Slot skpaaaaaabbb not found")


@history("stored_value", "faulty", wins="other", operation="get")
def the_read_cannot_decode_it():
    return stored("Error: bad bytes")


@history("stored_value", "honest", wins="docs")
def it_reads_back():
    return stored("")


@history("stored_value", "sparse", wins="not_its_reader")
def nothing_reads_back():
    return stored("Slot skpaaaaaabbb not found", "Slot skpaaaaaaccc not found")


@history("stored_value", "sparse", wins="value_refused")
def refused():
    return stored("", write=400)


@history("stored_value", "noisy")
def throttled():
    return stored("", write=429)
