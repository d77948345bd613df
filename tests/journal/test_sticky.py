from datetime import date

import pytest

from conversation_memory import Memory


def journal_of(*texts, role="user", **settings):
    journal = Memory(budget=2000).journal("j", **settings)
    for day, text in enumerate(texts, 1):
        journal.add(text, at=date(2025, 1, day), role=role)
    return journal


@pytest.mark.parametrize(
    "again",
    [
        "i am allergic to penicillin",
        "Remember, I’m allergic to penicillin!",
        "By the way, I'm allergic to penicillin.",
        "Don't forget that I am allergic to penicillin.",
        "I'm allergic to penicillin, so the dentist chose another drug.",
        "Went to the dentist at noon. I'm allergic to penicillin. Bought 3 stamps.",
    ],
)
def test_a_fact_said_on_three_days_sticks_in_its_own_words(again):
    fact = "I'm allergic to penicillin."
    (note,) = journal_of(fact, again, fact).sticky_notes()
    assert (note.text, note.own, [day.day for day in note.days]) == (fact, False, [1, 2, 3])


@pytest.mark.parametrize(
    ("fact", "other"),
    [
        ("I'm allergic to penicillin.", "I'm not allergic to penicillin."),
        ("I'm allergic to penicillin.", "My sister is allergic to penicillin."),
        ("I'm allergic to penicillin.", "I was allergic to penicillin."),
        ("I'm allergic to penicillin.", "Maybe I'm allergic to penicillin."),
        ("I'm allergic to penicillin.", "I'm allergic to penicillin?"),
        ("I'm allergic to penicillin.", "I'm allergic to penicillin. Just kidding."),
        ("I'm allergic to penicillin.", "I'm allergic to penicillin, so they said."),
        ("The rent is $900.", "The rent is €900."),
        ("The rent is $9.00.", "The rent is $900."),
        ("The freezer is at 4 degrees.", "The freezer is at -4 degrees."),
        ("Ana owes Bo money.", "Bo owes Ana money."),
        ("I have few friends here.", "I have a few friends here."),
        ("I take vitamin A daily.", "I take vitamin daily."),
        ("I did not leave Acme.", "I did not leave Acme because of the pay."),
        ("The van is red. It costs $500.", "The kiln is old. It costs $500."),
    ],
)
def test_another_statement_does_not_count_as_a_third_day(fact, other):
    assert journal_of(fact, other, fact).sticky_notes() == []


def test_three_times_on_two_days_or_by_both_sides_is_not_enough():
    journal = journal_of("I live in Ghent.", "I live in Ghent.")
    journal.add("I live in Ghent.", at="2025-01-02T20:00")
    journal.add("I live in Ghent.", at="2025-01-03", role="assistant")
    assert journal.sticky_notes() == []


def test_a_models_courtesies_do_not_stick_but_its_figures_do():
    journal = journal_of(
        *["I hope you have a lovely evening. The backup runs at 02:00."] * 3, role="assistant"
    )
    assert [note.text for note in journal.sticky_notes()] == ["The backup runs at 02:00."]


@pytest.mark.parametrize(
    "fact",
    ["Allergic to penicillin.", "It takes me 40 minutes to get to work.", "Tell nobody my code is 7731."],
)
def test_a_terse_fact_sticks_and_the_next_days_news_is_no_correction_of_it(fact):
    journal = journal_of(fact, fact, fact, "Actually we moved the audit meeting to noon.")
    assert [line.text for line in journal.context(now="2025-06-01", core=False).lines] == [fact]


def test_greetings_do_not_stick():
    assert journal_of(*["Good morning, Mel! Thanks a lot. Hey Mel."] * 3).sticky_notes() == []


def test_a_corrected_fact_is_quoted_with_its_correction():
    journal = journal_of(*["Our studio rent is $900."] * 3, "Correction: our studio rent is $950 now.")
    *_, fact, correction = journal.context(now="2025-06-01", core=False).text.split("\n")
    assert fact.endswith("said on 2025-01-01, 2025-01-02, 2025-01-03] User: “Our studio rent is $900.”")
    assert correction == "[2025-01-04] User: “Correction: our studio rent is $950 now.”"


def test_categories_are_the_users_to_define():
    said = ["I'm allergic to penicillin. I prefer trains to planes."] * 3
    journal = journal_of(*said, categories={"Health": ["penicillin", "blood pressure"]})
    assert [note.category for note in journal.sticky_notes()] == ["health", "preferences"]


def test_notes_can_be_added_and_removed():
    journal = journal_of(*["I live in Ghent."] * 3)
    journal.rollup("2025-06-01")
    own = journal.add_sticky("Call me Bea.", "manners", at="2025-01-05")
    assert "[manners; noted on 2025-01-05] User: “Call me Bea.”" in journal.context(now="2025-06-01").text
    assert [note.id for note in journal.sticky_notes()] == [own, "1.1"]
    for note in journal.sticky_notes():
        journal.remove_sticky(note.id)
    journal.add("I live in Ghent.", at="2025-06-01")
    assert journal.sticky_notes() == []
    assert "Bea" not in journal.context(now="2025-06-01").text
    assert journal.status("2025-06-01").due == 0


def test_the_relevant_note_comes_first_when_room_is_short():
    facts = ["Our rent in Ghent is $900.", "I dislike the smell of coriander.", "We hired Ravi in 2019."]
    journal = journal_of(*[" ".join(facts)] * 3)
    for query, fact in zip(("How much is rent?", "Add coriander?", "Who is Ravi?"), facts, strict=True):
        lines = journal.context(70, now="2025-06-01", core=False, query=query).lines
        assert [line.text for line in lines if line.tier == "sticky"] == [fact]
