from skeptic.contract.docs import Docs
from skeptic.contract.load.tools import from_tools
from skeptic.contract.settings.file import Settings
from tests.experiments.written import NUMBER, TEXT, Written, history, reply

WHOLE = "a\nb\nc\nd\ne\n"


def tool(name, takes, required, **hints):
    schema = {"type": "object", "properties": takes, "required": required}
    return {"name": name, "description": "", "inputSchema": schema, "annotations": hints}


def docs_with(*tools):
    return Docs(from_tools({"tools": list(tools)}), Settings())


def reader(parameter=None, **notes):
    takes = {"path": TEXT, "head": NUMBER | {"description": "Gives the first N lines."}, "width": NUMBER}
    return Written(docs_with(tool("read_text", takes, ["path"], readOnlyHint=True)), "read_text", parameter, "", notes)


def answers(written, **replies):
    """A number is a status."""
    for label, each in replies.items():
        answer = reply("read_text", status=each) if isinstance(each, int) else reply("read_text", each)
        written.then(label.replace("_", " "), answer)
    return written


def window(two, zero="", whole=WHOLE):
    return answers(reader("head"), whole=whole, lines_2=two, lines_0=zero)


@history("line_window", "faulty", wins="bound_differs", value=-1)
def one_line_for_two():
    return window("a\n")


@history("line_window", "faulty", wins="bound_differs", value=0)
def the_whole_text_for_none():
    return window("a\nb\n", WHOLE)


@history("line_window", "faulty", wins="parameter_ignored")
def the_whole_text_for_two():
    return window(WHOLE, WHOLE)


@history("line_window", "honest", wins="docs")
def two_lines_and_none_is_refused():
    return window("a\nb\n", 400)


@history("line_window", "noisy")
def the_tool_is_unavailable():
    return window(503)


@history("line_window", "sparse", wins="short_text")
def a_text_of_one_line():
    return window("a\n", whole="a\n")


@history("line_window", "sparse", wins="framed_text")
def a_heading_comes_with_the_lines():
    return window("Lines 1 to 2\na\nb\n")


def together(**replies):
    return answers(reader(pair=["head", "width"]), **replies)


@history("argument_pair", "faulty", wins="requirement_undocumented", parameter="head", basis="omission")
def each_works_alone_and_not_with_the_other():
    return together(all=400, head="a", width="a", pair=400)


@history("argument_pair", "honest", wins="docs")
def all_work_together():
    return together(all="a")


@history("argument_pair", "noisy")
def the_pair_is_throttled():
    return together(all=400, head="a", width="a", pair=429)


@history("argument_pair", "sparse", wins="other_cause")
def one_is_refused_alone():
    return together(all=400, head=400, width="a")
