import pytest

from conversation_memory import Memory, ProviderError
from conversation_memory.interviews.guide import Guide, Question
from conversation_memory.interviews.probes import usable_probe
from conversation_memory.interviews.progress import Progress
from conversation_memory.interviews.questioning import Questioner

ASKED = ["Welcome. How did your bakery get started?", "Who supplies your flour?"]
ANSWERS = ["I borrowed 9,000 from my aunt and bought an oven.", "There are six of us, from twenty-five."]


@pytest.mark.parametrize(
    ("reply", "probe"),
    [
        ("Why your aunt?", "Why your aunt?"),
        ('<think>Hm?</think>**Interviewer:** "Why 9,000?"\nParticipant: Because.', "Why 9,000?"),
        ("How lovely! I adore bread. Which oven? And why?", "Which oven?"),
        ("You said you borrowed from your aunt. Was that hard?",) * 2,
        ("You said you borrowed from a bank in Leeds. Was that hard?", None),
        ("Why did you borrow 12,000?", None),
        ("Can you tell me how the bakery started?", None),
        ("And who supplies the flour?", None),
        ("<said_earlier> Why?", None),
        ("Walk me through what happened next.",) * 2,
        ("Tell me about the oven.",) * 2,
        ("Tell me about the", None),
        ("With 6 people on the team, who reviews?",) * 2,
        ("With 7 people on the team, who reviews?", None),
        ("With seven people on the team, who reviews?", None),
        ("Was nine thousand enough?",) * 2,
        ("Was 9k enough?",) * 2,
        ("What became of the other 25?",) * 2,
        ("Which one was best?",) * 2,
        ("Thank you for sharing.", None),
        ("", None),
    ],
)
def test_a_probe_is_one_new_question_that_misquotes_nobody(reply, probe):
    assert usable_probe(reply, ASKED, ANSWERS) == probe


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("two thousand five hundred", "2,500", "200,500"),
        ("a hundred and twenty thousand", "120k", "100"),
        ("$1.2 million", "1,200,000", "2 million"),
        ("2,500", "two thousand five hundred", "five hundred"),
    ],
)
def test_a_probe_may_name_a_number_that_was_said_in_another_way(said, right, wrong):
    probes = [usable_probe(f"Was {each} enough?", [], [f"It cost {said}."]) for each in (right, wrong)]
    assert probes == [f"Was {right} enough?", None]


def test_a_probe_in_any_language_quotes_only_what_was_said():
    probes = ["Was heißt „zu teuer“ genau?", "Was heißt „viel zu billig“ genau?"]
    assert [usable_probe(each, [], ["Das war zu teuer."]) for each in probes] == [probes[0], None]


def run(guide, model, answers):
    questioner = Questioner(guide, Memory(budget=400, condenser="rules").wrap(model))
    said, progress, answers = [], Progress(), iter(answers)
    while True:
        question, progress, _ = questioner.next_question(said, Progress.of(progress.as_json()))
        if question is None:
            return [each["content"] for each in said[::2]]
        said += [
            {"role": "user", "content": question},
            {"role": "assistant", "content": next(answers, "Hm.")},
        ]


GUIDE = Guide((Question("Why bread?", probes=("Since when?", "cost"), max_probes=3), Question("Where?")))


@pytest.mark.parametrize("reply", ["", "Why bread?", "Where?", "The interview is over."])
def test_a_useless_model_cannot_derail_the_guide(reply):
    assert run(GUIDE, lambda messages: reply, []) == ["Why bread?", "Since when?", "Where?"]


def test_a_model_that_repeats_itself_is_heard_once():
    assert run(GUIDE, lambda messages: "Which oven?", []) == [
        "Why bread?",
        "Which oven?",
        "Since when?",
        "Where?",
    ]


def test_a_failing_model_stops_a_personas_interview():
    def down(messages):
        raise ProviderError("Down.")

    with pytest.raises(ProviderError):
        run(GUIDE, down, [])


@pytest.mark.parametrize(
    ("answer", "verdict", "skipped"),
    [
        ("Holm Mill supplies our flour.", "Yes.", True),
        ("I worry about who supplies our flour.", "No.", False),
        ("I like rye.", "Yes.", False),
    ],
)
def test_a_question_is_skipped_only_if_words_and_model_agree(answer, verdict, skipped):
    guide = Guide(tuple(Question(text, max_probes=0) for text in ("Why bread?", ASKED[1], "Where?")))
    assert (ASKED[1] not in run(guide, lambda messages: verdict, [answer])) == skipped


def test_probes_can_draw_on_answers_that_left_the_window():
    requests = []
    guide = Guide(tuple(Question(f"Topic {n}?") for n in range(15)))
    filler = ["It was a long and rather ordinary week, with plenty to do in the shop."] * 13
    run(
        guide,
        lambda messages: requests.append(messages) or "",
        [ANSWERS[0], *filler, "My aunt wants it back."],
    )
    assert ANSWERS[0] not in [each["content"] for each in requests[-1]]
    assert ANSWERS[0] in str(requests[-1])
