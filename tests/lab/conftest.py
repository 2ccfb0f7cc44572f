import contextlib

import httpx
import pytest

from tests.support.lab import running_lab


@pytest.fixture(scope="package")
def client():
    with httpx.Client(trust_env=False) as made:
        yield made


@pytest.fixture(scope="package")
def labs():
    """One honest lab for each seed, started when first asked for."""
    with contextlib.ExitStack() as stack:
        started = {}

        def lab_for(seed):
            if seed not in started:
                started[seed] = stack.enter_context(running_lab(seed, honest=True))
            return started[seed]

        yield lab_for


# Five seeds in a row have the five styles of paging.
@pytest.fixture(params=range(5), ids="seed{}".format)
def lab(request, labs):
    lab = labs(request.param)
    yield lab
    for lie in lab.lies():
        if lie["on"]:
            lab.switch(lie["name"], False)
    lab.reset()
