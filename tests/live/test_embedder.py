import pytest

from conversation_memory import Memory
from tests.support.conversations import user, wordy_interview
from tests.support.quoting import dialogue

pytestmark = pytest.mark.live

SAID = "The sailing dinghy is moored down at the harbour."
ASKING = [*dialogue("Go on.", SAID), *wordy_interview(60)[:-1], user("Where is your boat?")]


def test_the_local_model_finds_what_shares_no_word():
    assert Memory(budget=800).prepare(ASKING).report.probe("dinghy") is None
    assert Memory(budget=800, embedder="local").prepare(ASKING).report.probe("dinghy") == "recall"
