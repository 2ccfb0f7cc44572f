from skeptic.experiments.checks import Check
from tests.experiments.histories.calls import LIST, told
from tests.experiments.written import Written, docs_of, items, reply

LIMIT = "The API allows 10 requests per second."
SIGNALLED = f"{LIMIT} A 429 carries Retry-After."


def burst(words=LIMIT):
    return lambda: Written(docs_of(items(), words), LIST, notes={"before": 0, "before_anywhere": 0})


def calls(served, refused=4, **headers):
    return [("burst", 200)] * served + [("burst", reply(LIST, status=429, headers=headers))] * refused


told("burst", "honest", "docs", "never throttled", burst(""), *calls(24, 0))
told("burst", "honest", "docs", "at the limit", burst(SIGNALLED), *calls(10, **{"retry-after": "1"}))
told("burst", "faulty", "rate_limit_differs", "early", burst(), *calls(5), value=5, basis="contradiction")
told("burst", "faulty", "rate_limit_differs", "unstated", burst(""), *calls(5), value=5, basis="omission")
told("burst", "faulty", "rate_limit_differs", "no signal", burst(SIGNALLED), *calls(10), tolerance=1)
told("burst", "noisy", "passing_trouble", "spent beforehand", burst(), *calls(0))
told("burst", "sparse", None, "forbidden", burst(), ("burst", 403))


def pair():
    check = Check("whose_limit", LIST, None, "", "No rate limit is stated.", "unthrottled")
    return Written(docs_of(items()), LIST, check=check).then("second before", reply(LIST))


def turns(last, first, second):
    return ("burst", last), *(("first", each) for each in first), *(("second", each) for each in second)


SERVED, REFUSED, BOTH = (200, 200), (429, 429), (200, 429)
KIND = "rate_limit_differs"
told("whose_limit", "faulty", KIND, "for each", pair, *turns(429, REFUSED, SERVED), detail={"shared": False})
told("whose_limit", "faulty", KIND, "for both", pair, *turns(429, REFUSED, REFUSED), detail={"shared": True})
told("whose_limit", "honest", "docs", "no limit", pair, *turns(200, SERVED, SERVED))
told("whose_limit", "sparse", "refilled", "the allowance comes back", pair, *turns(429, BOTH, SERVED))
told("whose_limit", "noisy", "uneven", "served at times", pair, *turns(429, REFUSED, BOTH))
