import pytest

from conversation_memory import Memory
from tests.recall.test_dense import ASKING

pytestmark = pytest.mark.live


def test_the_local_model_finds_what_shares_no_word():
    assert Memory(budget=800).prepare(ASKING).report.probe("dinghy") is None
    assert Memory(budget=800, embedder="local").prepare(ASKING).report.probe("dinghy") == "recall"
