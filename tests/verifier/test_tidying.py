import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversation_memory import verify
from conversation_memory.text.sentences import split_sentences
from conversation_memory.verifier.spans import read
from conversation_memory.verifier.tidying import tidied
from tests.verifier.cases import FAITHFUL, pair


@pytest.mark.parametrize(
    "case",
    [
        "⟦Um, ⟧we pay⟦, uh,⟧ $49 for⟦, um, uh,⟧ the van.",
        "⟦I, I, ⟧I never got⟦ the,⟧ the refund.",
        "⟦We don't, uh, ⟧we don't ship abroad.",
        "⟦It's, ⟧we sell bread.",
        "⟦We went to, ⟧we moved the shop in May.",
        "The ⟦fi- ⟧finance team approved it.",
        "If it fails,⟦ um,⟧ we stop.",
        "No,⟦ um,⟧ problems came up.",
        "Well, you know, I really think⟦, uh,⟧ the rent is high.",
    ],
)
def test_stumbles_go_and_nothing_else(case):
    line, source = pair(case)
    assert read(source, tidied(source)) == line
    assert verify(line, source)


@pytest.mark.parametrize(
    "sentence",
    [
        "We pay the rent.",
        "We need twenty, uh, five chairs.",
        "We asked Tom, uh, Tim about the van.",
        "The gap is 5 mm wide.",
        "She said uh-uh to the plan.",
        "If it works, it works.",
        "If we have to, we pay.",
        "If we use it, it breaks.",
        "Not that that's bad.",
        "We had had enough.",
        "We flew to Bora Bora in May.",
        "We wanted to, we sold the van.",
        "They, I think, pay for the van.",
        "No, no, we sold the van.",
        "Wir treffen uns um acht.",
        "Temos um problema.",
    ],
)
def test_what_only_looks_like_a_stumble_stays(sentence):
    assert tidied(sentence) is None


@given(st.sampled_from(FAITHFUL), st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), max_size=3))
def test_whatever_is_left_verifies(case, stumbles):
    words = pair(case)[1].split(" ")
    for at, size in stumbles:
        words.insert(at, " ".join(words[at : at + size] or ["uh"]).rstrip(",.") + ",")
    text = " ".join(words)
    source = text[slice(*split_sentences(text)[0])]
    if spans := tidied(source):
        assert verify(read(source, spans), source)
