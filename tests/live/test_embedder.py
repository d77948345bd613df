import pytest

from conversation_memory import Memory
from tests.support.conversations import user, wordy_interview
from tests.support.quoting import dialogue

pytestmark = pytest.mark.live

SAID = "The sailing dinghy is moored down at the harbour."
ASKING = [*dialogue("Go on.", SAID), *wordy_interview(60)[:-1], user("Where is your boat?")]


def test_the_local_model_finds_what_shares_no_word():
    for embedder in (None, "local"):
        recalled = Memory(budget=800, embedder=embedder).prepare(ASKING).report.recall
        assert any("dinghy" in quote.text for quote in recalled) == bool(embedder)
