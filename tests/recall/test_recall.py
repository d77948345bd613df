import os
import subprocess
import sys

import pytest

from conversation_memory import Memory
from tests.support.conversations import assistant, filler, text_of, tool_round, user, wordy_interview
from tests.support.promises import check_promises
from tests.support.quoting import dialogue, recalled

TALK = filler(20, competing=0)
PRICE = dialogue("What does the help desk cost?", "We pay $49 per seat for Zendesk.")
CLOSING = dialogue("Shall we proceed?", "Gladly.")


def among(*planted):
    """Each exchange, with other talk before and after it."""
    return [
        *TALK[:4],
        *(message for at, part in enumerate(planted) for message in (*part, *filler(6, at, 0))),
    ]


def best_for(history, question):
    return Memory(budget=500).search(history, question)[0].text


@pytest.mark.parametrize(
    ("said", "question"),
    [
        ("I was restoring lanterns all winter.", "Did you restore a lantern?"),
        ("I bought it in the spring.", "What did you buy?"),
        ("My greyhound sleeps all day.", "How is your greyhond?"),
        ("We run 6 lorries.", "Was it six?"),
        ("We stopped all advertising.", "What about your adverts?"),
        ("I took a road trip to the coast.", "Where was your roadtrip?"),
        ("我们的仓库在苏州，租金是每月八千元。", "仓库的租金是多少？"),
        ("私の猫はタマという名前です。", "猫の名前は何ですか？"),
        ("Наш склад находится в Казани.", "Где склад?"),
    ],
)
def test_finds_the_words_in_another_form(said, question):
    assert [quote.text for quote in recalled(among(dialogue("Go on.", said)), question).quotes].count(
        said
    ) == 1


def test_an_answer_is_found_by_the_question_before_it():
    history = among(dialogue("Which instrument did you learn as a child?", "Mostly the oboe, for six years."))
    assert "Mostly the oboe" in recalled(history, "What instrument was it that you learned?").text


def test_a_name_in_the_question_prefers_that_speaker():
    history = among(
        [user("I keep bees on the roof of the old mill.", name="Ines")],
        [user("I keep bees behind the school in the valley.", name="Tobias")],
    )
    assert "roof" in best_for(history, "Where does Ines keep bees?")
    assert "school" in best_for(history, "Where does Tobais keep bees?")


def test_passages_stand_in_spoken_order_with_speaker_and_day():
    history = among(
        [user("The kiln arrived.", name="Mei", time="2024-03-05T09:30:00Z")],
        [user("The kiln cracked, the poor kiln.", name="Mei", time="2024-06-01T18:00:00Z")],
    )
    text = recalled(history, "When did your kiln crack?").text
    first = text.index("[2024-03-05]\nMei (user): “The kiln arrived.”")
    assert first < text.index("[2024-06-01]\nMei (user): “The kiln cracked")


def test_a_date_in_the_question_finds_that_day():
    days = [
        [user(f"I cooked {dish}.", time=f"2024-05-{day} 19:00")] for day, dish in ((11, "dal"), (21, "pho"))
    ]
    assert best_for(among(*days), "What did I cook on 11 May?") == "I cooked dal."


def test_a_long_answer_is_cut_to_the_relevant_sentence_and_what_limits_it():
    padding = " ".join(message["content"] for message in TALK[1:8:2])
    answer = f"{padding} We ship lanterns to Norway. But only if the buyer prepays. {padding}"
    quotes = recalled(among(dialogue("Go on.", answer)), "Do you ship lanterns to Norway?").quotes
    [quote] = [quote for quote in quotes if quote.original == answer]
    assert "We ship lanterns to Norway. But only if the buyer prepays." in quote.text
    assert len(quote.text) < len(answer) / 4


@pytest.mark.parametrize(
    "change",
    [
        "Zendesk went up to $65 last week.",
        "Zendesk wrote to us. They want $65 from January.",
        "I got the seat price wrong earlier. The right figure is $65.",
        "That $49 has become $65.",
    ],
)
def test_a_fact_comes_with_its_later_change(change):
    text = recalled(among(PRICE, dialogue("Any news?", change)), "How expensive is your help desk?").text
    assert text.index("$49") < text.index("$65")


def test_of_two_like_mentions_the_later_is_favoured():
    history = among(*([user(f"The canteen serves {dish}.")] for dish in ("stew", "soup")))
    assert best_for(history, "What does our canteen offer?") == "The canteen serves soup."


NUMBERED = [
    m for n, thing in enumerate(["ochre", "teal", "mauve", "umber"]) for m in dialogue(f"Colour {n}?", thing)
]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What was your very first answer?", "ochre"),
        ("Go back to question 3, please.", "mauve"),
        ("Repeat your 2nd reply.", "teal"),
        ("What did you say to my fourth question?", "umber"),
        ("What did you say at the start of our conversation?", "ochre"),
        ("What did you say 22 questions ago?", "mauve"),
        ("第3个问题你是怎么回答的？", "mauve"),
    ],
)
def test_a_position_gets_that_turn(question, answer):
    assert f"“{answer}”" in recalled([*NUMBERED, *TALK], question).text


def test_questions_are_counted_past_a_greeting_and_on_the_side_that_asks():
    history = dialogue(
        "Hello.", "Where were you born?", "Leeds.", "What was your trade?", "Welding.", "Thanks."
    )
    assert "Welding." in recalled([*history, *TALK], "What did I answer to your second question?").text


def test_a_false_claim_brings_back_what_was_said():
    assert "$49" in recalled(among(PRICE), "You said the help desk was $90, right?").text


@pytest.mark.parametrize("short", ["and the year?", "Which year?", "When was that?"])
def test_a_short_message_borrows_from_the_turn_before(short):
    history = among(dialogue("Go on.", "We adopted Linear as our tracker in 2021."))
    assert "2021" in recalled(history, short, window=dialogue("Which tracker do you use?", "Linear.")).text
    assert "2021" not in recalled(history, short, window=CLOSING).text


@pytest.mark.parametrize(
    "message",
    [
        "Thanks!",
        "Okay, great.",
        "How far is it to Mongolia?",
        "Okay, thanks. Let's carry on.",
        "Write a haiku.",
        "",
    ],
)
def test_nothing_is_added_when_nothing_is_relevant(message):
    history = among(PRICE, dialogue("Go on.", "We needed working capital."))
    assert recalled(history, message, window=PRICE).text == ""


def test_the_best_passage_is_repeated_from_the_record_but_not_from_the_window():
    history = [*among(PRICE), *filler(20), user("What does the help desk cost you?")]
    prepared = Memory(budget=1200).prepare(history)
    assert prepared.report.probe("$49") == "record"
    assert text_of(prepared.messages[-1:]).count("$49") == 1
    assert not recalled(TALK, "What does the help desk cost you?", window=[*PRICE, *CLOSING]).text


def test_a_fact_that_the_record_dropped_is_recalled_and_flagged():
    history = [
        *wordy_interview(5)[:-1],
        *dialogue("Go on.", f"{TALK[1]['content']} {TALK[3]['content']} The key is behind the boiler."),
        *wordy_interview(80)[:-1],
    ]
    history.append(user("Where do you hide your key?"))
    prepared = Memory(budget=800).prepare(history)
    assert prepared.report.probe("behind the boiler") == "recall"
    assert (prepared.report.turns[5].fate, prepared.report.turns[5].recalled) == ("dropped", True)
    check_promises(history, prepared.messages, prepared.report, 800)
    assert Memory(budget=800, recall=False).prepare(history).report.probe("behind the boiler") is None


@pytest.mark.parametrize(("budget", "cap"), [(600, 150), (2000, 1000), (8000, 4000)])
def test_recall_takes_at_most_what_the_caller_allows(budget, cap):
    history = [
        *wordy_interview(400)[:-1],
        user("What did you pay in Townb and Townc?"),
    ]
    assert cap / 3 < Memory(budget=budget, recall=cap).prepare(history).report.tokens["recall"] <= cap


def test_recall_stays_the_same_through_tool_rounds():
    memory, history = Memory(budget=1500), [*wordy_interview(80)[:-1], user("What did you pay in Townc?")]
    tools = [{"type": "function", "function": {"name": "look"}}]
    first = memory.prepare(history, tools=tools).report.recall
    for label in "ab":
        history += tool_round(label, "Towne and Townf were paid too.")
        assert first and memory.prepare(history, tools=tools).report.recall == first
    assert Memory(budget=1500).prepare(history, tools=tools).report.recall == first


def test_a_warm_cache_gives_what_a_cold_one_does():
    fixes = [dialogue("Any news?", f"Sorry, I misspoke: the Town{town} order was $7.") for town in "bk"]
    history, memory = (
        [*wordy_interview(30)[:-1], *fixes[0], *filler(12), *fixes[1], *filler(12, 1)],
        Memory(budget=900),
    )
    for end in range(20, len(history), 6):
        request = [*history[:end], user("What did you pay in Townb and Townk?")]
        assert memory.prepare(request).messages == Memory(budget=900).prepare(request).messages
    # The index now reaches further than a larger budget evicts.
    assert memory.prepare(request, budget=2500).messages == Memory(budget=2500).prepare(request).messages


def test_the_hash_seed_changes_nothing():
    program = (
        "from conversation_memory import Memory; from tests.support.conversations import *;"
        "print(Memory(budget=900, counter=lambda t: len(t) // 4).prepare("
        "[*filler(60), *wordy_interview(40), user('What did billing cost you with Ines?')]).messages)"
    )
    outputs = {
        subprocess.run(
            [sys.executable, "-c", program],
            env=os.environ | {"PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


def test_a_common_term_in_a_very_long_history_finds_the_latest():
    history = [user(f"The ferry log entry is {n}.") for n in range(1200)]
    assert "is 1199." in recalled([*history, assistant("Noted.")], "What is in our ferry log?").text


def test_a_change_is_recalled_even_if_it_leans_on_a_sentence_that_the_notes_carry():
    history = among(PRICE, dialogue("Go on.", "The vendor wrote in March. They want $65 for Zendesk."))
    assert "They want $65" in recalled(history, "What does your help desk cost?", carrying="March").text


def test_a_remark_that_leans_on_the_notes_is_quoted_with_what_it_leans_on():
    history = among(dialogue("Go on.", "The scanner broke. It was a nuisance for the whole night shift."))
    text = recalled(history, "What about your scanner?", carrying="scanner").text
    assert "The scanner broke. It was a nuisance" in text


def test_a_single_evicted_message_can_be_searched():
    assert "$49" in recalled(PRICE[1:], "What does Zendesk cost?").text
