from tests.experiments.histories.calls import CREATE, FAILURE, LIST, told, tool, tools
from tests.experiments.written import TEXT, Written, docs_of, items


def parameter():
    return Written(docs_of(items(asked={"colour": TEXT})), LIST)


def field():
    paths = items()
    paths["/items"]["post"]["requestBody"]["content"]["application/json"]["schema"]["additionalProperties"] = False
    return Written(docs_of(paths), CREATE)


def argument(**more):
    weather = tool("get_weather", city=TEXT)
    weather["inputSchema"] |= more
    return Written(tools(weather), "get_weather")


for name, start in (("unknown_input", parameter), ("unknown_field", field), ("unknown_argument", argument)):
    told(name, "honest", "docs", "refused", start, ("unknown", 422))
    told(name, "faulty", "unknown_parameter_accepted", "accepted", start, ("unknown", 200))
    told(name, "faulty", "error_in_success", "an error inside", start, ("unknown", 200, FAILURE))
    told(name, "noisy", None, "throttled", start, ("unknown", 429))
    told(name, "sparse", "other_refusal", "forbidden", start, ("unknown", 403))

for name, start in (("unknown_input", parameter), ("unknown_field", field)):
    told(name, "faulty", "status_differs", "a crash", start, ("unknown", 500), ("control", 200), value=500)
    told(name, "noisy", None, "every call crashes", start, ("unknown", 500), ("control", 500))
told("unknown_argument", "honest", "docs", "open", lambda: argument(additionalProperties=True), ("unknown", 200))
told("unknown_argument", "sparse", None, "a right call fails too", argument, ("control", 400), ("unknown", 400))


def lookup():
    return Written(tools(), "get_note")


RIGHT = ("control", 200, "Buy milk")
told("names_nothing", "honest", "docs", "marked", lookup, RIGHT, ("missing", 400))
told("names_nothing", "faulty", "error_in_success", "unmarked", lookup, RIGHT, ("missing", 200, "Error: no note"))
told("names_nothing", "sparse", "any_value", "answered alike", lookup, RIGHT, ("missing", 200, "Buy milk"))
told("names_nothing", "noisy", None, "throttled", lookup, RIGHT, ("missing", 429))
