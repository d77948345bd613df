import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversation_memory import InputError, Memory
from conversation_memory.claims import vocabulary
from tests.test_docs import ROOT, blocks

MEMORY = Memory(budget=2000, condenser="rules")
PAYS = ("What do you pay for Shiftwise?", "$49 a month.")


def chat(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def status(said, claim, speaker=None):
    """`said` is one answer, or an exchange with " / " between its turns."""
    turns = said.split(" / ") if " / " in said else ["Go on.", said]
    return MEMORY.check(chat(*turns), claim, speaker).status


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("They pay 49 dollars a month for Shiftwise.", "supported"),
        ("You said you paid $49 monthly for Shiftwise.", "supported"),
        ("You pay $90 a month for Shiftwise.", "contradicted"),
        ("You pay $49 a week for Shiftwise.", "contradicted"),
        ("You pay €49 a month for Shiftwise.", "contradicted"),
        ("You pay $588 a year for Shiftwise.", "unsure"),
        ("Shiftwise is cheap for them.", "unsure"),
        ("You own a boat.", "not_found"),
    ],
)
def test_a_bare_answer_is_read_with_its_question(claim, expected):
    finding = MEMORY.check(chat(*PAYS), claim)
    assert finding.status == expected
    assert {one.text for one in finding.quotes} == (set() if expected == "not_found" else set(PAYS))
    if expected in ("supported", "contradicted"):
        assert finding.quotes[0].text == PAYS[1]


@pytest.mark.parametrize(
    ("said", "claim"),
    [
        ("We raised one point five million, um, no wait. We have twenty-one ovens.", "They have 21 ovens."),
        ("We raised $1.5m.", "They raised 1,500,000 dollars."),
        ("The course lasts 14 days.", "The course is two weeks."),
        ("We open on the 3rd of May.", "They open on the 3rd of May."),
        ("I don't eat pork, and I live in Leeds.", "She lives in Leeds."),
        ("Do you have a van? / No.", "They do not have a van."),
        ("Do you have a van? / Yes, we do.", "They have a van."),
        ("If it rains, we close the stall.", "If it rains, they close the stall."),
        ("Go on. / Our rent is $900. / Okay. / Sorry, our rent is $950.", "Their rent is $950."),
        ("I live in Leeds. / I live in York.", "They live in Leeds."),
    ],
)
def test_supported(said, claim):
    assert status(said, claim) == "supported"


@pytest.mark.parametrize(
    ("said", "claim"),
    [
        ("I live in Leeds.", "She lives in York."),
        ("I live in Leeds.", "She does not live in Leeds."),
        ("We never sell rye.", "They sell rye."),
        ("Do you have a van? / No.", "They have a van."),
        ("We opened the stall in March 2019.", "They opened the stall in April 2019."),
        ("The mixer weighs 40 kg.", "The mixer weighs 40 g."),
        ("We have 4 ovens. We have 2 vans.", "They have 4 ovens. They have 3 vans."),
        ("Go on. / Our rent is $900. / Okay. / Sorry, our rent is $950.", "Their rent is $900."),
    ],
)
def test_contradicted(said, claim):
    assert status(said, claim) == "contradicted"


@pytest.mark.parametrize(
    ("said", "claim"),
    [
        ("If we grow, we pay $90 a seat.", "They pay $90 a seat."),
        ("We pay $90 a seat. But only if we grow.", "They pay $90 a seat."),
        ("We pay $90 a seat. Unless we get the discount.", "We pay $90 a seat."),
        ("If we win, we hire Ann. If we lose, we hire Bo.", "If they win, they hire Bo."),
        ("Why do you pay $90 a seat? / Habit.", "You pay $90 a seat."),
        ("You pay $90 a seat? / Let me check.", "You pay $90 a seat."),
        ("So you pay $90 a seat. / Hmm.", "They pay $90 a seat."),
        ("So you pay $90 a seat. / No, we don't.", "So you pay $90 a seat."),
        ("We pay $90 a seat, sorry, $19.", "They pay $90 a seat."),
        ("We pay $90 a seat, or rather $19.", "They pay $90 a seat."),
        ("We pay $90 a seat, no, it's $19.", "They pay $90 a seat."),
        ("We pay $90 a seat, just kidding.", "They pay $90 a seat."),
        ("We pay $90 a seat, or we did, anyway.", "They pay $90 a seat."),
        ("We pay $90 a seat, but that's a lie.", "They pay $90 a seat."),
        ("We pay $90 a seat, according to Bo.", "They pay $90 a seat."),
        ("We pay $90 a seat in theory.", "They pay $90 a seat."),
        ("We pay $90 a seat, I think.", "They pay $90 a seat."),
        ("We pay $90 less for hosting.", "They pay $90 for hosting."),
        ("We pay $19, not $90, for hosting.", "They pay $90 for hosting."),
        ("We pay up to $90 for hosting.", "They pay $90 for hosting."),
        ("We pay between $90 and $120 for hosting.", "They pay $90 for hosting."),
        ("We pay $90 for hosting.", "They charge $90 for hosting."),
        ("We spend $90 on hosting.", "They have $90."),
        ("We pay the plumber $90.", "The plumber pays them $90."),
        ("The plumber pays us $90.", "They pay the plumber $90."),
        ("Our rival pays $90 for hosting.", "They pay $90 for hosting."),
        ("Our rival's hosting costs $90.", "Their hosting costs $90."),
        ("He pays $90 for hosting.", "You pay $90 for hosting."),
        ("We pay $90 for hosting, and $20 for mail.", "They pay $90 for mail."),
        ("What do you pay for hosting? / We pay $20 for mail.", "They pay $20 for hosting."),
        ("What does your sister pay for hosting? / $20.", "You pay $20 for hosting."),
        ("What would you pay for hosting? / $20.", "You pay $20 for hosting."),
        ("What did you pay for hosting? / $20.", "You pay $20 for hosting."),
        ("What do you pay for hosting? / Not $20.", "You pay $20 for hosting."),
        ("What do you pay for hosting? / $20, I wish.", "You pay $20 for hosting."),
        ("Don't you have a van? / Yes.", "They don't have a van."),
        ("Do you have a van or a truck? / Yes.", "They have a van."),
        ("I like vans.", "They have vans."),
        ("I liked vans.", "They had vans."),
        ("Two of the ovens are broken.", "The ovens are broken."),
        ("We sell books.", "They sell old books."),
        ("We use Slack, I mean, Teams.", "They use Slack."),
        ("We have zero vans.", "They have vans."),
        ("We have a van.", "They own a van."),
        ("We can sell rye.", "They sell rye."),
        ("We have to sell the van.", "They have the van."),
        ("We are going to sell rye.", "They sell rye."),
        ("We sell rye instead of wheat.", "They sell wheat."),
        ("We sell everything but rye.", "They sell rye."),
        ("We don't sell rye online.", "They don't sell rye."),
        ("We don't just sell rye.", "They don't sell rye."),
        ("It's not that we sell rye.", "They sell rye."),
        ("Nobody thinks we sell rye.", "They sell rye."),
        ("Bo says that it rains, and we sell rye.", "They sell rye."),
        ("I don't think so, we sell rye.", "They don't sell rye."),
        ("We sell rye, but not anymore.", "They sell rye."),
        ("Ann is taller than Bo.", "Bo is taller than Ann."),
        ("Ann is Bo's boss.", "Bo is Ann's boss."),
        ("We prefer rye to wheat.", "They prefer wheat to rye."),
        ("We replaced Slack with Teams.", "They replaced Teams with Slack."),
        ("The oven is too hot.", "The oven is not hot."),
        ("The cellar is at -5 degrees.", "The cellar is at 5 degrees."),
        ("We open at 7 pm.", "They open at 7 am."),
        ("We sold half a million loaves.", "They sold a million loaves."),
        ("We sold one point five million loaves.", "They sold five million loaves."),
        ("We left the mall. The rent was high.", "They left the mall because the rent was high."),
        ("I don't know, the rent was high.", "They do know, the rent was high."),
        ("Wir zahlen die Miete leider nicht.", "Wir zahlen die Miete."),
        ("Suppose it works. We have 500 customers.", "We have 500 customers."),
        (" / ".join([*PAYS, "You pay $90, right?", "Yes, we pay $90 a month."]), "They pay $90 a month."),
        (
            " / ".join([*PAYS, "You pay $90 a month for Shiftwise.", "Hm."]),
            "You pay $90 a month for Shiftwise.",
        ),
    ],
)
def test_never_supported(said, claim):
    assert status(said, claim) != "supported"


@pytest.mark.parametrize(
    ("said", "claim"),
    [
        ("We have 3 bakers in Leeds.", "They have 10 bakers."),
        ("We have 3 senior bakers.", "They have 10 bakers."),
        ("We have over 3 bakers.", "They have 10 bakers."),
        ("We have 3 bakers.", "They have more than 2 bakers."),
        ("We have 3 or 4 bakers.", "They have 4 bakers."),
        ("We have about 100 bakers.", "They have 95 bakers."),
        ("We had 3 bakers.", "They have 10 bakers."),
        ("We hired 3 bakers in 2019.", "They hired 10 bakers."),
        ("We have 3 bakers.", "They have a baker."),
        ("We pay $20 for mail.", "They pay $90."),
        ("We pay $20 a seat for mail.", "They pay $200 a month for mail."),
        ("We pay $20 a seat for mail.", "They pay $200 for mail."),
        ("We pay $20 a month for mail.", "They pay $240 for mail."),
        ("We pay $49.99 for mail.", "They pay $50 for mail."),
        ("We pay $100 for mail.", "They pay €92 for mail."),
        ("We open at 7:30 pm.", "They open at 19:30."),
        ("We bake on Mondays and Fridays.", "They bake on Fridays."),
        ("We sold one point five million loaves.", "They sold 1.5 million loaves."),
        ("We sold half a million loaves.", "They sold 500,000 loaves."),
        ("The course lasts two and a half years.", "The course lasts 30 months."),
        ("We opened the stall in twenty nineteen.", "They opened the stall in 2019."),
        ("We opened the stall in '19.", "They opened the stall in 2019."),
        ("The rent went from $900 to $950.", "The rent is $950."),
        ("We use Postgres.", "They use Slack."),
        ("I live in New York.", "She lives in NYC."),
        ("I live in Leeds, England.", "She lives in England."),
        ("We don't sell rye online.", "They sell rye."),
        ("We don't only sell rye.", "They sell rye."),
        ("We don't just sell rye.", "They sell rye."),
        ("No, we sell rye.", "They sell rye."),
        ("No we sell rye.", "They sell rye."),
        ("I can't wait to sell rye.", "They will sell rye."),
        ("We sell nothing but rye.", "They sell rye."),
        ("My sister lives in Leeds.", "She lives in York."),
        ("Do you mind selling rye? / No.", "They sell rye."),
    ],
)
def test_never_contradicted(said, claim):
    assert status(said, claim) != "contradicted"


@pytest.mark.parametrize(
    "sentence",
    [
        "Um, so I think we, we might not, you know, renew.",
        "If it rains, we close.",
        "It is what it is.",
        "Wir zahlen die Miete nicht.",
        "我们每月付49美元。",
        "Would you believe it?",
    ],
)
def test_an_exact_sentence_is_found(sentence):
    finding = MEMORY.check(chat("Go on.", f"The stall is small. {sentence} Trade is good."), sentence)
    assert (finding.status, finding.verbatim) == ("supported", True)
    assert sentence in finding.quotes[0].text


def test_an_exact_sentence_that_was_taken_back_comes_with_the_correction():
    finding = MEMORY.check(chat("Go on.", "We have 6 vans.", "Six?", "Sorry, I meant 16."), "We have 6 vans.")
    assert (finding.status, finding.verbatim) == ("unsure", True)
    assert [one.text for one in finding.quotes][:2] == ["We have 6 vans.", "Sorry, I meant 16."]


def test_a_speaker_is_chosen_by_role_by_name_or_in_the_claim():
    messages = [
        {"role": "user", "name": "Ed Hale", "content": "I live in Leeds."},
        {"role": "assistant", "name": "Ann", "content": "I live in York."},
    ]
    for speaker, expected in (("user", "supported"), ("ed", "supported"), ("Ann", "contradicted")):
        assert MEMORY.check(messages, "They live in Leeds.", speaker).status == expected
    assert MEMORY.check(messages, "Ann lives in York.").status == "supported"
    assert MEMORY.check(messages, "Ann said that she lives in Leeds.").status == "contradicted"
    with pytest.raises(InputError, match="Ann, Ed Hale"):
        MEMORY.check(messages, "They live in Leeds.", "Bo")


def test_tool_output_is_evidence_and_never_speech():
    call = {"id": "1", "type": "function", "function": {"name": "billing", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Look it up."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "The refund is $49."},
        {"role": "assistant", "content": "The refund is $90."},
    ]
    assert MEMORY.check(messages, "The refund is $49.", "billing").status == "supported"
    assert MEMORY.check(messages, "The refund is 90 dollars.", "billing").status == "contradicted"
    assert MEMORY.check(messages, "The refund is $49.", "user").status == "not_found"
    finding = MEMORY.check(messages[:3], "The refund is $49.")
    assert (finding.status, finding.quotes[0].speaker) == ("unsure", "billing")
    assert MEMORY.conflicts(messages) == []


def test_a_named_conversation_is_checked_without_its_follow_ups():
    conversation = MEMORY.conversation("ann", model=lambda messages: "I own a boat.")
    conversation.extend(chat(*PAYS))
    conversation.follow_up("Anything else?")
    assert conversation.check("They pay $49 for Shiftwise.", speaker="assistant").status == "supported"
    assert conversation.check("I own a boat.").status == "not_found"


@pytest.mark.parametrize("claim", ["", " ", None, "word " * 3000])
def test_a_claim_that_cannot_be_checked_is_refused(claim):
    with pytest.raises(InputError, match="claim"):
        MEMORY.check(chat(*PAYS), claim)


_WORDS = """we you I not no a one twice $ 49 1.5 ² ٣ % per month May and but , . ? " - if is do what pay
    Leeds which it 7:30"""
_TEXT = st.lists(st.sampled_from(_WORDS.split()), min_size=1, max_size=9).map(" ".join)


@settings(max_examples=300)
@given(st.lists(_TEXT, max_size=4), _TEXT)
def test_any_text_gets_an_answer_whose_quotes_were_said(texts, claim):
    finding = MEMORY.check(chat(*texts), claim)
    assert finding.quotes or finding.status in ("not_found", "unsure")
    assert all(one.original in texts for one in finding.quotes)
    assert all(one.earlier.speaker == one.later.speaker for one in MEMORY.conflicts(chat(*texts)))


def test_the_manuals_example_prints_what_it_says(capsys):
    (code,) = blocks(ROOT / "docs" / "claims.md", "python")
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)


def test_a_pronoun_at_the_start_of_a_sentence_is_no_rival_name():
    messages = [{"role": "assistant", "content": "Everybody is my boss."}]
    assert Memory(budget=900).check(messages, "Her boss is Imke.").status != "contradicted"


def test_forget_empties_the_cache_of_claims_words():
    memory, messages = Memory(budget=900), [{"role": "user", "content": "We pay Zylbrock weekly."}]
    memory.check(messages, "They pay Zylbrock monthly.")
    assert vocabulary._term_of.cache_info().currsize
    memory.forget(messages)
    assert not vocabulary._term_of.cache_info().currsize
