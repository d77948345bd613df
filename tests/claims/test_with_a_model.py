import asyncio

import pytest

from conversation_memory import InputError, Memory, ProviderError
from tests.support.readers import Reader, long_interview

SAID = "the till takes a cut, it's forty nine dollars a month"


def checked(claim, model, speaker="assistant", budget=8000):
    return Memory(budget=budget).check(long_interview(SAID), claim, speaker, model)


@pytest.mark.parametrize("budget", [600, 8000])
def test_the_model_decides_and_code_quotes(budget):
    finding = checked("Card payments cost them $49 monthly.", Reader("till"), budget=budget)
    assert (finding.status, finding.quotes[0].text, finding.quotes[0].turn) == ("supported", SAID, 4)
    assert (finding.reading.calls == 1) == (budget == 8000)


@pytest.mark.parametrize(
    ("claim", "model"),
    [
        ("Card payments cost them $90 monthly.", Reader("till")),
        ("Card payments cost them €49 monthly.", Reader("till")),
        ("Card payments cost them $49 a week.", Reader("till")),
        ("They were asked about a week.", Reader(r"And week 3\?")),
        ("Card payments cost money.", Reader("till", passages=[])),
        ("Card payments cost money.", Reader("till", passages=[999])),
        ("Card payments are free.", Reader("till", passages=[], verdict="contradicted")),
    ],
)
def test_a_verdict_that_its_passages_cannot_carry_is_unsure(claim, model):
    assert checked(claim, model).status == "unsure"


def test_a_one_that_is_no_figure_needs_no_evidence():
    assert checked("No one likes the fee for card payments.", Reader("till")).status == "supported"


def test_a_model_cannot_deny_words_that_were_said():
    assert checked(SAID, Reader("nothing")).status == "unsure"
    assert checked("They own a boat.", Reader("nothing")).status == "not_found"


def test_a_useless_model_leaves_the_rules_finding_and_a_dead_one_is_an_error():
    finding = checked(SAID, lambda messages: "Sure!")
    assert finding.status == "supported" and finding.reading.failure

    def dead(messages):
        raise ProviderError("Down.")

    with pytest.raises(ProviderError, match="Down"):
        checked(SAID, dead)


def test_what_was_not_read_cannot_be_called_never_said():
    def model(messages):
        if "till" in messages[-1]["content"]:
            raise ProviderError("Down.")
        return Reader("nothing")(messages)

    finding = checked("Card payments cost money.", model, budget=600)
    assert finding.status == "unsure" and 4 in finding.reading.unread


@pytest.mark.parametrize("budget", [600, 8000])
def test_a_drift_is_found_across_parts(budget):
    first, later = "my aunt owns the building", "we rent the place from the council"
    (conflict,) = Memory(budget=budget).conflicts(long_interview(first, later), Reader("aunt|council"))
    assert (conflict.earlier.text, conflict.later.text, conflict.kind) == (first, later, "other")


def test_two_speakers_do_not_conflict():
    assert Memory(budget=8000).conflicts(long_interview("my aunt"), Reader(r"aunt|week 9\?")) == []


def test_a_search_for_drift_that_breaks_off_is_an_error():
    def model(messages):
        if "week 40 we" in messages[-1]["content"]:
            raise ProviderError("Down.")
        return Reader("aunt")(messages)

    with pytest.raises(ProviderError, match="did not read turns"):
        Memory(budget=600).conflicts(long_interview("my aunt"), model)


def test_async_forms_and_named_conversations_use_their_model():
    async def model(messages):
        return Reader("till|council")(messages)

    memory, messages = Memory(budget=8000), long_interview(SAID, "the council pays")
    conversation = memory.conversation("c", model=model)
    conversation.extend(messages)
    assert asyncio.run(conversation.acheck("Cards cost money.")).status == "supported"
    assert asyncio.run(memory.acheck(messages, "Cards cost money.", model=model)).status == "supported"
    assert (
        len(asyncio.run(conversation.aconflicts()))
        == len(asyncio.run(memory.aconflicts(messages, model)))
        == 1
    )
    assert conversation.check("Cards cost money.").reading is None
    with pytest.raises(InputError, match="async"):
        memory.check(messages, "Cards cost money.", model=model)
