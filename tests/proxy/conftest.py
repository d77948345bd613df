from contextlib import ExitStack

import pytest

from tests.proxy.support import RawUpstream, proxy_thread


@pytest.fixture
def upstream():
    with RawUpstream() as running:
        yield running


@pytest.fixture
def start():
    """Starts a proxy for the rest of the test. Unless asked, it condenses by rules and so calls no model."""
    with ExitStack() as stack:

        def starting(url, **settings):
            return stack.enter_context(
                proxy_thread(url, **{"budget": 1000, "condenser": "rules", **settings})
            )

        yield starting


@pytest.fixture
def proxy(start, upstream):
    return start(upstream.url)
