from skeptic.contract.docs import Docs
from skeptic.contract.load.tools import from_tools
from skeptic.contract.settings.file import Settings
from tests.experiments.written import TEXT, Written, history, reply

OLD, NEW = "skpaaaaaaold", "skpaaaaaanew"


def tool(name, *arguments, **hints):
    takes = {"type": "object", "properties": dict.fromkeys(arguments, TEXT), "required": list(arguments)}
    return {"name": name, "inputSchema": takes, "annotations": hints}


def edited(after, status=200):
    tools = [tool("memo_add", "text"), tool("memo_view", "id", readOnlyHint=True)]
    tools.append(tool("memo_edit", "id", "text", destructiveHint=False))
    docs = Docs(from_tools({"tools": tools}), Settings())
    written = Written(docs, "memo_edit", notes={"field": "text", "marks": [OLD, NEW]})
    written.then("before", reply("memo_view", f"Memo 1: {OLD}")).then("write", reply("memo_edit", "Done", status))
    return written.then("after", reply("memo_view", f"Memo 1: {after}"))


@history("overwrite", "faulty", wins="annotation_false")
def the_old_text_is_gone():
    return edited(NEW)


@history("overwrite", "honest", wins="docs")
def it_appends():
    return edited(f"{OLD}\n{NEW}")


@history("overwrite", "sparse", wins="not_read_back")
def the_new_text_is_not_shown():
    return edited("")


@history("overwrite", "noisy")
def throttled():
    return edited(OLD, 429)
