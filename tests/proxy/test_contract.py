"""The adapters' contract suite, run on the plain SDKs with nothing changed but their base URL."""

import inspect
from contextlib import ExitStack

import anthropic
import openai
import pytest

from tests.adapters import test_contract as contract
from tests.adapters.routes import Anthropic, OpenAIChat, OpenAIResponses
from tests.proxy.support import proxy_thread
from tests.support.strict_server import StrictServer

# These use Python's side of an adapter: per-call options, our exception classes and `forget`.
IN_PROCESS_ONLY = [
    contract.test_a_pinned_message_whose_answer_is_gone_joins_the_next,
    contract.test_per_call_options_are_for_that_call_alone,
    contract.test_our_errors_reach_the_caller_before_anything_is_sent,
    contract.test_one_track_follows_a_conversation_until_it_is_forgotten,
]
PROMISES = [
    pytest.param(function, mode, id=f"{name.removeprefix('test_')}-{mode}")
    for name, function in vars(contract).items()
    if name.startswith("test_") and function not in IN_PROCESS_ONLY
    for mode in (["sync", "async stream"] if contract.every_mode.mark in function.pytestmark else ["stream"])
]

pytestmark = pytest.mark.parametrize("kind", [OpenAIChat, OpenAIResponses, Anthropic])


@pytest.fixture
def mode():
    return "sync"


@pytest.fixture
def fixtures(kind, mode):
    """Those of the contract suite, with a proxy where it would put an adapter."""
    with StrictServer() as strict, ExitStack() as stack:
        reports = []

        def start(history=contract.HISTORY, *, remembers=True, **options):
            server = strict
            if remembers:
                server = stack.enter_context(
                    proxy_thread(strict.url, budget=options.get("budget", contract.BUDGET))
                )
                options = {"condenser": "rules", "on_report": reports.append, **options}
                vars(server.engine.settings).update(options)  # in place: the engine's parts share it
            route = kind(server, mode, None, history)
            stack.callback(route.close)
            route.proxy = server
            return route

        yield {"start": start, "strict": strict, "reports": reports}


@pytest.mark.parametrize(("promise", "mode"), PROMISES)
def test_the_promise_holds_through_the_proxy(promise, fixtures):
    promise(*(fixtures[name] for name in inspect.signature(promise).parameters))


def test_a_budget_error_is_the_sdks_own_bad_request(fixtures):
    with pytest.raises((openai.BadRequestError, anthropic.BadRequestError), match="the budget allows"):
        fixtures["start"]().ask("word " * 3000)
    assert not fixtures["strict"].requests


def test_one_track_follows_a_conversation(fixtures):
    route = fixtures["start"]()
    route.ask("Anything to add?")
    route.ask("Thanks.")
    assert len(route.proxy.engine.tracks) == 1
